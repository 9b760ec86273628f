"""Contrasts, standings and simulated matches, from a saved fit of six teams."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import bayesfoot
from bayesfoot.data.leagues import league_counts
from bayesfoot.inference.priors import Prior
from bayesfoot.possession.answers.positions import positions_from_scores
from bayesfoot.possession.simulation.match_model import Played
from bayesfoot.possession.simulation.matches import Simulator
from bayesfoot.possession.simulation.regression import regress

SAVED = Path(__file__).parents[1] / "saved_fits" / "format-1"
FIT, TABLE = SAVED / "possession.nc", SAVED / "table.nc"


@pytest.fixture(scope="module")
def fit():
    return bayesfoot.load_fit(FIT)


@pytest.fixture(scope="module")
def simulator(fit):
    return Simulator(fit)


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
    ("league", "head_to_head", "known"),
    [
        ("epl-2017", False, {"Manchester City": 1, "Burnley": 7, "West Bromwich Albion": 20}),
        ("seriea-2017", True, {"Juventus": 1, "Internazionale": 4, "Lazio": 5}),
    ],
)
def test_positions_are_the_real_final_tables(league, head_to_head, known):
    positions = positions_from_scores(league_counts(league).sides, head_to_head=head_to_head)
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


def test_a_regression_on_a_grid_is_least_squares_under_weak_priors():
    rng = np.random.default_rng(0)
    x = rng.normal(size=400)
    line = stats.linregress(x, y := 1 + 2 * x + rng.normal(0, 0.5, 400))
    weak, spread = Prior("Normal", {"mu": 0, "sigma": 99}), Prior("HalfNormal", {"sigma": 1})
    level, slope, sd = regress(y, [(0 * x + 1, weak), (x, weak)], spread, 0, 4000, rng)
    np.testing.assert_allclose(
        [level.mean(), slope.mean()], [line.intercept, line.slope], atol=0.002
    )
    assert slope.std() == pytest.approx(line.stderr, rel=0.06)
    assert sd.mean() == pytest.approx(0.5, abs=0.04)


def test_simulated_matches_are_the_size_of_real_ones(fit, simulator):
    played, teams = Played.of(fit), list(fit.posterior["team"].to_numpy())
    matches = [simulator.play(*pair) for pair in zip(teams, np.roll(teams, 1), strict=True)]
    for name in ("possessions", "actions", "shots"):
        simulated = np.mean([match[name].mean() for match in matches])
        assert simulated == pytest.approx(getattr(played, name).mean(), rel=0.07)
    np.testing.assert_allclose(matches[0]["share_of_actions"].sum("team"), 1)


def test_long_possessions_leave_fewer_for_both(simulator):
    match = simulator.play("Manchester City", "Burnley")
    length = match["actions"].sum("team") / match["possessions"].sum("team")
    for side in match["possessions"].T:
        assert np.corrcoef(length, side)[0, 1] < -0.3
    assert abs(match["possessions"].diff("team")).mean() < 25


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
        ((TABLE, "Arsenal", "Chelsea"), "needs events"),
        ((SAVED / "automaton.nc", "Arsenal", "Burnley"), "needs a fit of a possession"),
    ):
        refused = run("simulate", *arguments)
        assert (refused.status, message in refused.err) == (2, True)
