"""Contrasts, standings and simulated matches, from a saved fit of six teams."""

from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import bayesfoot
from bayesfoot.possession.simulation.forecaster import Forecaster
from bayesfoot.possession.simulation.matches import play_fixture

SAVED = Path(__file__).parents[1] / "saved_fits" / "format-1"
FIT, TABLE = SAVED / "possession.nc", SAVED / "table.nc"


@pytest.fixture(scope="module")
def fit():
    return bayesfoot.load_fit(FIT)


@pytest.fixture(scope="module")
def forecaster(fit):
    return Forecaster.of(fit)


def test_two_teams_of_one_fit_keep_their_joint_draws(fit):
    teams, p_s = ["Arsenal", "Liverpool"], fit.posterior["p_s"]
    row = bayesfoot.Contrast.of([fit], teams).differences().set_index("quantity").loc["p_s"]
    assert row["p_higher"] == (p_s.sel(team=teams[0]) > p_s.sel(team=teams[1])).mean()


def test_leagues_that_are_not_like_for_like_say_so(run):
    done = run("contrast", FIT, TABLE, "--pairs", "pairs.csv", "--plot", "leagues.png")
    assert done.status == 0
    assert "not like for like" in done.err
    assert not pd.read_csv("pairs.csv")["like_for_like"].any()


@pytest.mark.parametrize(
    ("league", "known"),
    [
        ("epl-2017", {"Manchester City": 1, "Burnley": 7, "West Bromwich Albion": 20}),
        ("seriea-2017", {"Juventus": 1, "Internazionale": 4, "Lazio": 5}),
    ],
)
def test_positions_are_the_real_final_tables(league, known):
    positions = bayesfoot.Standings.of(league).positions
    assert positions[list(known)].to_dict() == known


def test_the_rank_correlation_is_spearmans(run):
    found, draws = bayesfoot.Standings.of(TABLE), bayesfoot.load_fit(TABLE).posterior["p_k"]
    draws = draws.sel(team=list(found.positions.index)).to_numpy().reshape(-1, 20)
    expected = np.mean([stats.spearmanr(draw, -found.positions).statistic for draw in draws])
    assert found.correlations().loc[0, "correlation"] == pytest.approx(expected)
    done = run("standings", TABLE, "--out", "s.csv", "--plot", "s.png")
    assert done.status == 0
    out_of_line = pd.read_csv("s.csv", index_col="team")["against_p_k"].dropna()
    assert out_of_line.filter(like="Wigan").item() == "finished lower"


def test_your_own_positions_are_checked(run, fit):
    teams = list(fit.posterior["team"].to_numpy())
    pd.DataFrame({"Team": teams[1:], "Position": range(1, 6)}).to_csv("p.csv", sep=";", index=False)
    done = run("standings", FIT, "--positions", "p.csv")
    assert (done.status, f"no position for {teams[0]}" in done.err) == (2, True)


@pytest.mark.parametrize("source", [FIT, "epl-2017"])
def test_simulated_matches_are_the_size_of_real_ones(source):
    forecaster = Forecaster.of(source)
    played, teams = forecaster.played, forecaster.teams
    pairs = zip(teams, np.roll(teams, 1), strict=True)
    matches = [play_fixture(forecaster, *pair, count=100) for pair in pairs]
    for name in ("possessions", "actions", "shots"):
        simulated = np.mean([match[name].mean() for match in matches])
        assert simulated == pytest.approx(getattr(played, name).mean(), rel=0.07)
    np.testing.assert_allclose(matches[0]["share_of_actions"].sum("team"), 1)


def test_long_possessions_leave_fewer_for_both(forecaster):
    match = play_fixture(forecaster, "Manchester City", "Burnley")
    length = match["actions"].sum("team") / match["possessions"].sum("team")
    for side in match["possessions"].T:
        assert np.corrcoef(length, side)[0, 1] < -0.3
    assert abs(match["possessions"].diff("team")).mean() < 25


def test_a_fit_without_the_venue_gets_its_effect_from_its_matches(forecaster):
    played = forecaster.played
    seen = played.shots[played.at_home == 1].mean() / played.shots[played.at_home == -1].mean()
    home, away = (
        play_fixture(forecaster, "Arsenal", "Liverpool", venue, count=1000)["shots"][:, 0].mean()
        for venue in ("home", "away")
    )
    assert float(home / away) == pytest.approx(seen, abs=0.12)


def test_a_new_match_follows_the_states_that_it_is_given():
    rng = np.random.default_rng(0)
    match = Forecaster.of("epl-2017").new_match("Everton", "Strangers", "neutral", 2000, rng)
    level = pd.DataFrame({"lead": 0, "extra_players": 0, "phase": [0, 1, 2] * 55})
    usual, behind, fewer = (
        match.replay(0, level.assign(**state), rng)["actions"].mean()
        for state in ({}, {"lead": -2}, {"extra_players": -1})
    )
    assert behind > 1.1 * usual > 1.2 * fewer


def test_a_bundled_league_answers_by_name_and_says_what_it_lacks(run):
    assert bayesfoot.team_table("epl-2017")["team"][0] == "Manchester City"
    assert bayesfoot.standings("seriea-2017")["team"][0] == "Juventus"
    assert len(bayesfoot.contrast("laliga-2017", "ligue1-2017")) == 2
    done = run("simulate", "bundesliga-2017", "Augsburg", "Freiburg", "--venue", "away")
    assert done.out.startswith("Augsburg away to Freiburg, simulated from Bundesliga 2017-18")
    report = partial(bayesfoot.write_report, path="page.html")
    for needs_matches in (bayesfoot.check, bayesfoot.game_state_check, report):
        with pytest.raises(bayesfoot.InputError, match="leaves out each match's own effects"):
            needs_matches("epl-2017")


def test_the_command_simulates_and_refuses(run):
    done = run(
        "simulate",
        FIT,
        "burnley",
        "Arsenal",
        "--venue",
        "home",
        "--out",
        "m.csv",
        "--plot",
        "m.png",
    )
    table = pd.read_csv("m.csv", index_col="team")
    assert done.status == 0
    assert table.loc["Burnley", "share_of_actions"] < 0.45
    assert (table["shots_low"] < table["shots"]).all()
    for arguments, message in (
        ((FIT, "Burnly", "Arsenal"), "Did you mean 'Burnley'?"),
        ((FIT, "Arsenal", "arsenal"), "can't play itself"),
        ((TABLE, "Arsenal", "Chelsea"), "needs a fit of events"),
        ((SAVED / "automaton.nc", "Arsenal", "Burnley"), "needs a fit of a possession"),
    ):
        refused = run("simulate", *arguments)
        assert (refused.status, message in refused.err) == (2, True)
