"""Finishing, whole matches and seasons: on simulated leagues, by closed forms, on a real one."""

import logging
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from fitted_leagues import fitted, fitted_half_season, simulated
from scipy import stats
from scipy.special import expit, logit
from simulated import AHEAD, FINISHERS, FINISHING, play

import bayesfoot
from bayesfoot.data.counts import of_matches
from bayesfoot.data.leagues import league_counts
from bayesfoot.inference.draws import flat_draws
from bayesfoot.inference.marginal import pointwise
from bayesfoot.possession.answers.positions import TableRule
from bayesfoot.possession.counting import count_events
from bayesfoot.possession.lengths.clock import Played
from bayesfoot.possession.lengths.design import counts_of, counts_to_groups
from bayesfoot.possession.simulation.forecaster import Forecaster, league_finishing
from bayesfoot.possession.simulation.matches import play_fixture
from bayesfoot.possession.simulation.play import STATES, Rates

SAVED = Path(__file__).parents[1] / "saved_fits"


def test_goals_and_penalties_are_counted_by_the_score_before_them():
    rows = [
        ("Reds", "shot", True, "penalty"),
        ("Blues", "kick_off", False, None),
        ("Reds", "shot", False, "penalty"),
        ("Blues", "goal_kick", False, None),
        ("Blues", "own_goal", False, None),
        ("Blues", "kick_off", False, None),
        ("Blues", "shot", True, None),
    ]
    events = pd.DataFrame(rows, columns=["team", "type", "goal", "set_piece"])
    counts = count_events(bayesfoot.read_events(events.assign(match=1, period=1, time=range(7))))
    shots = counts.by_state.query("shot > 0")[["team", "lead", "goal", "penalty", "penalty_goal"]]
    expected = [["Blues", -2, 1, 0, 0], ["Reds", 0, 1, 1, 1], ["Reds", 1, 0, 1, 0]]
    assert shots.to_numpy().tolist() == expected
    assert counts.sides["goals"].tolist() == [1, 2]


def typed_match(match, periods=(1, 2), **columns):
    """Each side has a possession of a pass and a shot, in each quarter of an hour."""
    play = [(team, kind) for team in ("Reds", "Blues") for kind in ("pass", "shot")]
    rows = [
        (match, period, start + i, *action)
        for period in periods
        for start in range(0, 2700 if period < 3 else 900, 900)
        for i, action in enumerate(play)
    ]
    return pd.DataFrame(rows, columns=["match", "period", "time", "team", "type"]).assign(**columns)


def test_a_match_whose_goals_were_not_logged_is_no_goalless_draw(caplog):
    scored = typed_match("a", goal=lambda rows: rows.index == 1)
    sources = [scored, typed_match("b", goal=False), typed_match("c")]
    counts = count_events(bayesfoot.read_events(sources))
    np.testing.assert_array_equal(counts.sides["goals"], [0, 1, 0, 0, np.nan, np.nan])
    assert "in match c, the score is unknown" in caplog.text
    model = bayesfoot.pymc_model(events=sources)
    assert model.rvs_to_values[model["finishes"]].data.sum(axis=(0, 1)).tolist() == [1, 24]
    conversion = league_finishing(counts, 100_000, 0)["conversion"].mean()
    assert conversion == pytest.approx((4 + 1) / (36 + 24), rel=0.01)


def test_too_many_goalless_matches_are_pointed_out(caplog):
    events = pd.concat([typed_match(match) for match in "abcdefgh"], ignore_index=True)
    events = bayesfoot.read_events(events.assign(goal=events.index == 1))
    count_events(events.query("match < 'd'"))
    assert "count as 0-0" not in caplog.text
    count_events(events)
    assert "7 of 8 matches show no goal, and count as 0-0" in caplog.text


def test_extra_time_does_not_lengthen_a_new_match():
    events = bayesfoot.read_events([typed_match("a"), typed_match("b", (1, 2, 3, 4))])
    played = Played.of(count_events(events))
    assert played.possessions.sum(axis=0).tolist() == [12, 16]
    np.testing.assert_allclose(played.lines()["clock"].observed, np.log(12))
    np.testing.assert_allclose(played.phases, 1 / 3)


def test_the_likelihood_of_finishing_is_that_of_each_shot():
    (fit, possessions, _), model = fitted("goals"), simulated("goals")[0].pymc_model()
    draws = flat_draws(fit, 1)
    (found,) = pointwise(model, [model["finishes"]], [])(draws)
    shots = possessions.query("outcome == 'shot' and not penalty")
    draw = {name: values[0] for name, values in draws.items()}
    team, opponent = (shots[side].str[-1].astype(int) for side in ("team", "opponent"))
    by_lead = np.insert(draw["finishing_lead"], 2, 0)[shots["lead"].clip(-2, 2) + 2]
    odds = logit(draw["p_goal"][team]) + draw["opponent_effect_finishing"][opponent] + by_lead
    each = pd.Series(stats.bernoulli.logpmf(shots["goal"].astype(int), expit(odds)), shots.index)
    by_side = each.reindex(possessions.index).groupby([possessions["match"], possessions["team"]])
    np.testing.assert_allclose(found[0], by_side.sum(), atol=1e-3)


def test_simulated_finishing_is_recovered():
    fit = fitted("goals")[0]
    draws = flat_draws(fit)
    true = FINISHING | {"finishing_lead": AHEAD * np.array([-2, -1, 1, 2])}
    true |= {"team_effect_finishing": FINISHERS, "opponent_effect_finishing": 0}
    for name, value in true.items():
        assert (abs(draws[name].mean(axis=0) - value) < 3.5 * draws[name].std(axis=0)).all(), name
    table = bayesfoot.team_table(fit).sort_values("team")
    assert np.corrcoef(table["p_goal"], FINISHERS)[0, 1] > 0.8
    assert (draws["control_team_shot_share"] > 0).mean() > 0.95


def one_draw(forecaster, count, **fixed):
    """Matches of Burnley against Arsenal, at the posterior mean and with no luck of the day."""
    draws = {name: one.mean(axis=0, keepdims=True) for name, one in forecaster.draws.items()}
    draws |= {name: 0 * draws[name] for name in draws if name.startswith(("sd_", *fixed))}
    rng = np.random.default_rng(0)
    match = replace(forecaster, draws=draws).new_match("Burnley", "Arsenal", "home", count, rng)
    return Rates.of(match, rng), rng


@pytest.fixture(scope="module")
def league():
    return Forecaster.of("epl-2017")


@pytest.mark.parametrize(("minute", "score"), [(0, (0, 0)), (60, (1, 0))])
def test_with_no_feedback_the_goals_are_poisson(league, minute, score):
    rates, rng = one_draw(league, 1, state_=0, reaction=0, finishing_lead=0)
    margin = np.subtract(*rates.play_goals(rng, minute, score, replays=100_000)[0]) - score[0]
    left = league.played.phases[2] if minute else 1
    expected = stats.skellam(*left * rates.goals[:, 0, 0]).pmf(range(-3, 4))
    np.testing.assert_allclose([np.mean(margin == n) for n in range(-3, 4)], expected, atol=0.005)


def test_goal_to_goal_agrees_with_playing_every_possession(league):
    """The slow way takes turns, and draws each possession's length, ending and shot."""
    rates, rng = one_draw(league, 6000)
    fast, count = rates.play(10, rng, 0, (0, 0)), 3000
    slow = {name: np.zeros((2, count), int) for name in ("actions", "shots", "goals")}
    time, turn, ends = np.zeros(count), 0, league.played.phases.cumsum()
    leads = np.outer([1, -1], STATES["lead"])
    scoring = [rates.match.conversion(side, leads[side])[0] for side in (0, 1)]
    while (is_on := time < 1).any():
        lead = np.subtract(*slow["goals"]).clip(-2, 2)
        state = 3 * (lead + 2) + np.searchsorted(ends[:2], time)
        turns, turn = rates.possessions[:, 0, state], turn + 1
        is_first = turn * turns[0] / turns.sum(axis=0) % 1 < turns[0] / turns.sum(axis=0)
        for side, one in enumerate(rates.lengths):

            def hazard(x, one=one, state=state):
                shares = np.array(one.shot_shares)[np.digitize(x, [3, 5]), 0, state]
                return (1 - one.p_k[0, state]) * shares

            law = (values[0, state] for values in (one.p_k, one.b, one.w))
            length, outcome = play(*law, hazard, count, rng)
            chance = scoring[side][state] + rates.match.values["own_goal_rate"][0]
            happened = length, outcome == "shot", (outcome == "shot") & (rng.random(count) < chance)
            for total, more in zip(slow.values(), happened, strict=True):
                total[side] += more * (is_on & (is_first != side))
        time += 1 / turns.sum(axis=0)
    for name, tolerance in {"actions": 0.015, "shots": 0.03, "goals": 0.08}.items():
        np.testing.assert_allclose(fast[name].mean(axis=0), slow[name].mean(axis=1), tolerance)
    margins = np.subtract(*fast["goals"].T), np.subtract(*slow["goals"])
    assert margins[0].std() == pytest.approx(margins[1].std(), rel=0.06)


def test_a_simulated_season_has_the_real_ones_goals_and_draws():
    sides = league_counts("epl-2017").sides
    hosts = sides[sides["home"]].rename(columns={"home": "is_home"})[::4]
    fixtures = pd.DataFrame({"home": hosts["team"], "away": hosts["opponent"]})
    table = bayesfoot.forecast("epl-2017", fixtures)
    goals = sides.groupby("home")["goals"].mean()
    np.testing.assert_allclose(table[["away_goals", "home_goals"]].mean(), goals, rtol=0.1)
    assert table["p_draw"].mean() == pytest.approx(99 / 380, abs=0.035)
    np.testing.assert_allclose(table[["p_home", "p_draw", "p_away"]].sum(axis="columns"), 1)


def test_the_command_starts_from_a_minute_and_a_score(run):
    def simulated_from(*start):
        run("simulate", "epl-2017", "Burnley", "Arsenal", *start, "--out", "m.csv")
        return pd.read_csv("m.csv").iloc[0]

    level = simulated_from()
    ahead, nearly = (simulated_from("--minute", at, "--score", 1, 0) for at in (60, 90))
    assert level["p_win"] < 0.3 < 0.5 < ahead["p_win"] < 0.88 < nearly["p_win"] < 0.99
    assert ahead["goals_low"] == 1
    assert ahead["possessions"] == pytest.approx(level["possessions"] / 3, rel=0.12)
    for start in (["--minute", 120], ["--minute", "nan"], ["--score", -1, 0]):
        refused = run("simulate", "epl-2017", "Burnley", "Arsenal", *start)
        assert (refused.status, f"(See {start[0]}.)" in refused.err) == (2, True)


def test_a_fit_of_first_halves_says_that_it_plays_no_whole_match(league):
    halves = replace(league, played=replace(league.played, phases=np.array([2, 1, 0]) / 3))
    assert league.caveat == ""
    assert "only part of the 90 minutes" in halves.caveat
    with pytest.raises(bayesfoot.InputError, match="only at kick-off"):
        play_fixture(halves, "Burnley", "Arsenal", minute=70)


def test_a_split_team_plays_as_its_latest_spell(league):
    spells = ["Arsenal (before 2018-01-01)", "Arsenal (since 2018-01-01)"]
    fit = league.fit.copy()
    fit["posterior"] = fit["posterior"].dataset.assign_coords(team=[*spells, *league.teams[2:]])
    for name, spell in (("Arsenal", spells[1]), (spells[0], spells[0])):
        assert play_fixture(replace(league, fit=fit), name, "Burnley", count=2)["team"][0] == spell


@pytest.mark.parametrize("released", ["format-1", "format-2"])
def test_an_older_fit_has_the_leagues_finishing_and_says_so(released, caplog):
    forecaster = Forecaster.of(path := SAVED / released / "possession.nc")
    with caplog.at_level(logging.WARNING):
        bayesfoot.simulate(path, "Arsenal", "Liverpool")
    assert "all have the league's" in caplog.text
    matches = play_fixture(forecaster, "Arsenal", "Liverpool").sum("match")
    seen = forecaster.fit["data"]["side_goals"].sum() / forecaster.played.shots.sum()
    np.testing.assert_allclose(matches["goals"] / matches["shots"], float(seen), rtol=0.08)


def test_places_go_by_points_and_then_by_the_leagues_own_rule():
    sides = np.array([[0, 0, 1, 2], [1, 2, 2, 3]])  # 0 beat 1, but 1 won by more
    goals = np.array([[[1, 0, 5, 0]], [[0, 1, 0, 0]]])
    points, by_margin = TableRule(head_to_head=False).table(sides, goals, 4, per_match=True)
    assert points.tolist() == [[3, 3, 4, 1]]
    assert by_margin.tolist() == [[2, 1, 3, 4]]  # the third team's 4 points are from 3 matches
    by_meetings = TableRule(head_to_head=True).table(sides, goals, 4, per_match=True)[1]
    assert by_meetings.tolist() == [[1, 2, 3, 4]]
    assert TableRule(head_to_head=False).table(sides, goals, 4)[1].tolist() == [[3, 2, 1, 4]]


@pytest.fixture(scope="module")
def half():
    return fitted_half_season()


def test_the_second_half_of_a_real_season_is_forecast(half):
    found, sides = bayesfoot.Forecast.of(half), league_counts("epl-2017").sides
    sides["margin"] = 2 * sides["goals"] - sides.groupby("match")["goals"].transform("sum")
    sides["points"] = 3 * (sides["margin"] > 0) + (sides["margin"] == 0)
    later = sides[sides["home"] & (sides["date"] > "2017-12-31")].set_index(["team", "opponent"])
    matches = found.matches().set_index(["home", "away"])
    assert set(matches.index) == set(later.index)
    happened = np.c_[later["margin"] > 0, later["margin"] < 0]
    ours, usual = matches.loc[later.index, ["p_home", "p_away"]], happened.mean(axis=0)
    assert np.mean((ours - happened) ** 2) < 0.9 * np.mean((usual - happened) ** 2)

    table, final = found.table().set_index("team"), sides.groupby("team")["points"].sum()
    assert table.loc["Manchester City", ["played", "points"]].tolist() == [21, 59]
    assert table.loc["Manchester City", "p_first"] > 0.95
    inside = final[table.index].between(table["final_points_low"], table["final_points_high"])
    assert inside.sum() >= 17
    np.testing.assert_allclose(table[["p_first", "p_top", "p_bottom"]].sum(), [1, 4, 3])
    np.testing.assert_allclose(found.places().sum(), 1)
    won = 3 * matches[["p_home", "p_away"]].add(matches["p_draw"] / 3, axis="index")
    to_come = won["p_home"].groupby("home").sum() + won["p_away"].groupby("away").sum()
    np.testing.assert_allclose(table["final_points"], table["points"] + to_come[table.index])


def test_standings_follow_from_a_part_of_a_season(half):
    found = bayesfoot.Standings.of(half)
    assert list(found.positions.index[:2]) == ["Manchester City", "Chelsea"]
    assert "points for each match played" in found.basis


def test_listed_matches_that_were_played_count_once(half, run):
    bayesfoot.save_fit(half, "half.nc")
    Path("f.csv").write_text("Home;Away\nArsenal;Leicester\nleicester;Arsenal\n")  # August, and May
    done = run("forecast", "half.nc", "--fixtures", "f.csv", "--by", "team", "--out", "t.csv")
    assert "results of 1 listed match already" in done.err
    gained = pd.read_csv("t.csv", index_col="team").eval("final_points - points")
    assert 2 < gained.sum() < 3
    assert set(gained.index[gained > 0]) == {"Arsenal", "Leicester City"}

    again = pd.DataFrame({"home": "Arsenal", "away": "Leicester", "date": ["2018-06-01"]})
    assert bayesfoot.forecast(half, again, by="team").eval("final_points - points").sum() > 2
    done = run("forecast", "half.nc", "--fixtures", "f.csv", "--plot", "places.svg")
    assert "2 matches to come" in done.out
    assert "Leicester City  Arsenal" in done.out
    assert "Burnley" in Path("places.svg").read_text()


def with_sides(edit):
    """The bundled league, as if its table of sides had been another."""
    fit = bayesfoot.load_fit("epl-2017")
    counts = counts_of(fit)
    sides = edit(counts.sides)
    groups = counts_to_groups(of_matches(replace(counts, sides=sides), sides["match"]))
    fit["data"] = xr.merge(groups)
    return fit


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda s: s.query("team == 'Burnley' or opponent == 'Burnley'"), "38 matches of Burnley"),
        (lambda s: s.assign(date=s["date"].mask(s.index < 2, "2016-12-01")), "more than a year"),
        (lambda s: s.assign(goals=s["goals"].mask(s.index < 2)), "no score is known for match"),
    ],
)
def test_only_one_whole_season_so_far_has_a_final_table(edit, message):
    with pytest.raises(bayesfoot.InputError, match=message):
        bayesfoot.forecast(with_sides(edit), by="team")


@pytest.mark.parametrize("unknown", [["home"], ["home", "date"]])
def test_a_return_match_is_to_come_though_nobody_was_at_home(unknown, caplog):
    fit = with_sides(lambda sides: sides.query("date < '2017-10-15'").drop(columns=unknown))
    met = [("Leicester", "Arsenal", "2018-05-09"), ("Arsenal", "Leicester", "2017-08-11")]
    fixtures = pd.DataFrame(met, columns=["home", "away", "date"])
    for listed in (fixtures, fixtures[:1], fixtures[1:].drop(columns="date")):
        assert (
            2 < bayesfoot.forecast(fit, listed, by="team").eval("final_points - points").sum() < 3
        )
    assert "matches short of a double round robin" in caplog.text


@pytest.mark.parametrize(
    ("fit", "rows", "message"),
    [
        ("epl-2017", "Arsenal,Fulham", "line 2: Unknown team 'Fulham'"),
        ("epl-2017", "Arsenal,arsenal", "line 2: Arsenal can't play itself"),
        ("epl-2017", "Arsenal,", "line 2: `away` is empty"),
        ("epl-2017", "Arsenal,Burnley\n" * 2001, "needs 1 to 2,000 matches"),
        ("epl-2017", None, "a whole season, with no match left"),
        ("epl-2012", None, "is a published table"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_what_cannot_be_forecast_is_explained(run, fit, rows, message):
    Path("f.csv").write_text(f"home,away\n{rows}\n")
    done = run("forecast", fit, *(["--fixtures", "f.csv"] if rows else []))
    assert (done.status, message in done.err) == (2, True), done.err
