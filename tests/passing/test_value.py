"""What the ball and a pass are worth, against closed forms, plain sums and real passes."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from bayesfoot import InputError, passes, read_events, read_kicks
from bayesfoot.matchday.story import Story
from bayesfoot.passing.bundling import open_passes
from bayesfoot.passing.fits import DEFAULT_FIT, meant_posterior, struck_posterior
from bayesfoot.passing.measures.passers.ratings import PassLog
from bayesfoot.passing.measures.value.fitting import ball_states, fit_states
from bayesfoot.passing.measures.value.model import BallState, state_value
from bayesfoot.passing.measures.value.table import (
    as_played,
    lane_stakes,
    meant_stakes,
    pass_values,
    struck_stakes,
)
from bayesfoot.passing.models.meant.lanes import Lanes
from bayesfoot.passing.situations import Scenes, Situations

FLAG = 52.5 + 34j


@pytest.fixture(scope="module")
def f():
    return state_value()


@pytest.fixture(scope="module")
def struck():
    return struck_posterior(DEFAULT_FIT).mean()


@pytest.fixture(scope="module")
def meant():
    return meant_posterior().mean()


def worth(f, place, **how):
    return f.at(BallState(np.array([place], complex), FLAG, **how)).item()


def scene(ball=10, target=30 + 8j, opponents=(22 + 6j, 35 - 4j), got=None, **columns):
    launch = 14 * (target - ball) / abs(target - ball)
    launch = {"vx": launch.real, "vy": launch.imag, "frame_age": 0.0}
    people = [("passer", "P", ball), ("teammate", "T", target)]
    people += [("opponent", f"O{i}", place) for i, place in enumerate(opponents)]
    rows = [{"role": "ball", "x": ball.real, "y": ball.imag, **launch, **columns}]
    for role, name, place in people:
        flags = {"received": int(name == got), "intended": int(name == "T"), "vx": 0, "vy": 0}
        rows.append({"role": role, "player": name, "x": place.real, "y": place.imag, **flags})
    return read_kicks(pd.DataFrame(rows).assign(match="m", **{"pass": "1"}))


def chance_of_goal(distance):
    return 0.4 * np.exp(-0.1 * distance) + 0.01


def simulated_events(spells=30_000, touches=1):
    """The sides take turns to have the ball at a random place, and shoot from there."""
    rng = np.random.default_rng(3)
    distance = rng.uniform(4, 90, spells)
    goal = rng.random(spells) < chance_of_goal(distance)
    events = pd.DataFrame({"team": np.arange(spells) % 2, "x": 52.5 - distance, "goal": goal})
    events = events.loc[events.index.repeat(touches)].reset_index(drop=True)
    is_last = events.index % touches == touches - 1
    kind = np.where(is_last, "shot", "touch")
    events = events.assign(type=kind, goal=events["goal"] & is_last, time=events.index)
    return events.assign(match="m", period=1, y=0.0)


def fitted(events):
    return fit_states(ball_states(events))


def test_the_fit_finds_goals_for_less_the_worth_of_the_next_possession():
    fit = fitted(simulated_events())
    assert not fit.attrs["problems"]
    usual = chance_of_goal(np.linspace(4, 90, 999)).mean()
    theirs = usual / (2 - usual)  # since it is `usual`, less itself whenever there is no goal
    distance = np.array([8, 30, 70])
    expected = chance_of_goal(distance) - (1 - chance_of_goal(distance)) * theirs
    found = state_value(fit).expected(
        BallState(52.5 - distance[:, None], FLAG, is_won=True), 1, 1000
    )
    assert (abs(found.mean(axis=0) - expected) < 3 * found.std(axis=0)).all()
    assert (found.std(axis=0) < [0.015, 0.003, 0.002]).all()


def test_the_touches_of_a_spell_count_once():
    few, many = (state_value(fitted(simulated_events(8_000, n))) for n in (2, 9))
    assert many.draws["b"].std() == pytest.approx(few.draws["b"].std(), rel=0.25)


@pytest.mark.parametrize("released", ["format-1", "format-2"])
def test_a_released_fit_is_drawn_and_values_a_pass(released):
    path = Path(__file__).parents[1] / "saved_fits" / released / "value.nc"
    seen = passes.plot_constants(path).axes[-1].lines[-1].get_ydata()
    assert seen[:3].mean() > seen[-3:].mean() + 0.02
    assert passes.value(scene(got="T"), constants=path)["added"].item() > 0


def test_too_few_goals_are_refused():
    with pytest.raises(InputError, match="a fit needs 20"):
        fitted(simulated_events(100))


def test_a_spell_lasts_through_its_restarts_and_takes_penalties_and_own_goals():
    play = "A pass,B out,A throw_in,B interception,B foul,A shot,B kick_off,B own_goal,B kick_off"
    events = pd.DataFrame([event.split() for event in play.split(",")], columns=["team", "type"])
    events = events.assign(match="m", period=1, time=events.index, x=20.0, y=5.0)
    states = ball_states(events.assign(goal=events["type"] == "shot"))
    assert states[["type", "spell", "goals", "is_handed_over"]].to_numpy().tolist() == [
        ["pass", 0, 0, True],
        ["throw_in", 0, 0, True],
        ["interception", 1, -1, False],
        ["kick_off", 2, -1, False],
        ["kick_off", 3, 0, False],
    ]


def test_the_bundled_surface_is_sensible_at_the_extremes(f):
    assert 0.25 < worth(f, 49) < 0.6
    assert 0.01 < worth(f, FLAG) < 0.04
    assert -0.04 < worth(f, -48, is_won=True) < worth(f, -48) < 0.005
    laid_off, crossed = (worth(f, 44, came_from=np.array([at])) for at in (38 + 3j, 48 + 30j))
    assert crossed < 0.6 * laid_off
    assert worth(f, 80 + 50j) == worth(f, FLAG)


def test_a_draw_to_first_order_is_close_to_the_draw_itself(f):
    ball = BallState(np.array([[-40 + 5j], [10], [44 + 3j]]), FLAG, np.array([[20 + 25j]]))
    each = [{name: x[[i]] for name, x in f.draws.items()} for i in range(1000)]
    exact = np.array([replace(f, draws=draw).at(ball)[:, 0] for draw in each])
    error = f.expected(ball, 1, 1000) - exact
    assert (error.std(axis=0) < 0.15 * exact.std(axis=0)).all()


def test_a_struck_ball_is_valued_where_each_side_gets_it(f, struck):
    one = Situations.of(scene(ball=10 + 20j, target=25 + 31j, opponents=(20 + 24j, 35 - 4j)))
    prepared, along = struck.chances_by_node(one)
    course = 10 + 20j + prepared.nodes.distance.ravel() * (15 + 11j) / abs(15 + 11j)
    stray, start, chances = struck.strays(one)[1][0], np.array([10 + 20j]), struck.chances(one)
    expected = along[0, 0] @ f.at(BallState(course, FLAG, start))
    expected += stray[0] * worth(f, 25 + 31j, came_from=start)
    expected += chances.complete.item() * f.for_room(np.array(25 + 31j), FLAG, abs(5 + 7j))
    expected -= along[0, 1:].sum(axis=0) @ f.at(BallState(-course, FLAG, is_won=True))
    expected -= stray[1:] @ [worth(f, -at, is_won=True) for at in (20 + 24j, 35 - 4j)]
    expected -= chances.out.item() * worth(f, -(10 + 14 * 15 / 11 + 34j), restart="throw_in")
    assert chances.out.item() > 0.005
    assert struck_stakes(f, struck, one).value.item() == pytest.approx(expected, abs=2e-6)


def test_the_published_constants_charge_a_struck_ball_at_the_kick(struck):
    one = Situations.of(scene())
    stakes = struck_stakes(state_value("published"), struck, one)
    assert_allclose(
        stakes.failure, (stakes.complete - 1) * (0.93 * np.exp(-0.14 * 62.5) + 0.02), 1e-4
    )


def test_a_typed_ball_that_is_blocked_is_lost_at_the_blocker(f, struck):
    kicks = scene(ball=-35, target=-10, opponents=(-32,), frame_age=np.nan)
    p = struck.chances(kicks).complete.item()
    expected = p * worth(f, -10) - (1 - p) * worth(f, 32, is_won=True)
    assert p < 0.5
    assert pass_values(kicks, struck, f)["value"].item() == pytest.approx(expected, abs=0.003)


def test_the_published_constants_value_an_option_by_equation_11(meant):
    lanes = Lanes.of(Scenes.of(scene()))
    fates, published = meant.fates(lanes), state_value("published")
    there, theirs, here = 0.93 * np.exp(-0.14 * np.array([abs(22.5 - 8j), 62.5, 42.5])) + 0.02
    expected = fates.arrives * there - (1 - fates.arrives) * theirs
    assert_allclose(lane_stakes(published, lanes, fates).value, expected, atol=1e-7)
    assert_allclose(published.before(as_played(scene())), here, atol=1e-7)


def test_added_follows_the_outcome_and_gain_does_not(f, meant):
    endings = [{}, {"got": "T"}, {"got": "O0"}, {"outcome": "out", "end_x": 53, "end_y": 9}]
    table = pd.concat([pass_values(scene(**ending), meant, f) for ending in endings])
    assert table["gain"].nunique() == 1
    unknown, complete, lost, out = table["added"] + table["value"] - table["gain"]
    fed = worth(f, 30 + 8j, came_from=np.array([10 + 0j]))
    assert np.isnan(unknown)
    assert complete == pytest.approx(fed + f.for_room(np.array(30 + 8j), FLAG, abs(8 + 2j)))
    assert lost == pytest.approx(-worth(f, -22 - 6j, is_won=True))
    assert out == pytest.approx(-f.mean["goal_kick"])


def test_a_marked_receiver_is_worth_less(f, meant):
    marked, free = (scene(opponents=(at,), got="T") for at in (31 + 8j, 45 + 20j))
    marked, free = (pass_values(kicks, meant, f)["added"].item() for kicks in (marked, free))
    assert marked < free - 0.01


def test_a_ball_is_looser_the_higher_it_is(f):
    def before(**ball):
        return f.before(as_played(scene(**ball))).item()

    assert before(z=1.5) == before(header=1) < before(z=0.8) < before(z=0.2) == before()
    assert before(z=2, type="throw_in") == before(type="throw_in")


@pytest.mark.parametrize("kind", ["corner", "goal_kick", "kick_off"])
def test_a_restart_is_worth_what_it_is_wherever_its_taker_was_placed(f, meant, kind):
    for ball in (52 + 33j, 43 + 3j, 14 - 4j):
        row = pass_values(scene(ball, target=46 + 1j, type=kind), meant, f).iloc[0]
        assert row["value"] - row["gain"] == pytest.approx(f.mean[kind])


def test_a_corner_comes_from_the_flag_wherever_its_taker_was_placed(f, meant):
    corners = (scene(ball, 46 + 1j, type="corner", got="T") for ball in (52 + 33j, 43 + 3j))
    seen, estimated = (pass_values(corner, meant, f)["added"].item() for corner in corners)
    assert seen == estimated


def test_a_header_adds_the_same_on_the_match_page_and_in_passers(f):
    events = pd.DataFrame({"player": [*"abcd"], "x": [20, 30, 38, -40], "end_x": [30, 38, 44, 0]})
    events = events.assign(match="m", period=1, time=events.index, y=2, end_y=2, type="pass")
    events = events.assign(team=["A", "A", "A", "B"], success=[1, 1, 0, 1], kind="head")
    events = read_events(events)
    page = Story(events, ["A", "B"]).passes(f)["added"]
    header = worth(f, 30 + 2j, came_from=np.array([20 + 2j])) - worth(f, 20 + 2j, is_won=True)
    assert page.iloc[0] == pytest.approx(header)
    assert PassLog.of(events, f).passes["added"][:2].tolist() == page.tolist()


def test_real_set_pieces_gain_nothing_on_average(f, meant, shared_data):
    def set_pieces(file):
        table = pd.read_parquet(file)
        balls = table[(table["role"] == "ball") & (table["period"] < 3)]
        return table[table["pass"].isin(balls["pass"][~balls["type"].isin(["pass", "cross"])])]

    files = sorted((shared_data / "worldcup-2022").glob("*.parquet"))[::2]
    kicks = read_kicks(pd.concat(map(set_pieces, files), ignore_index=True))
    gains = pass_values(kicks, meant, f)["gain"].groupby(kicks.passes["type"]).mean()
    assert len(gains) == 5
    assert gains.abs().max() < 0.005


@pytest.fixture(scope="module")
def real_passes(shared_data):
    """Three World Cup matches that no constant was measured on, and the A-League's."""
    cup = sorted((shared_data / "worldcup-2022").glob("*.parquet"))[3::4]
    return open_passes(cup[:3], shared_data / "aleague", shared_data / "aleague-intended.csv")


def test_real_clearances_are_charged_what_they_cost(f, meant, real_passes):
    kicks = real_passes.take(
        real_passes.passes.eval("x < -36 and header and outcome != 'complete'")
    )
    stakes = meant_stakes(f, meant, kicks)
    charged = (stakes.failure / (1 - stakes.complete)).mean()
    assert len(kicks) > 30
    assert charged == pytest.approx(np.nanmean(f.after(as_played(kicks))), rel=0.3)


def test_freeze_frames_are_valued_as_meant():
    tracked = scene().to_table()
    frames = passes.value(tracked.drop(columns=["vx", "vy"]))
    assert frames["value_low"].item() < frames["value"].item() < frames["value_high"].item()
    assert (
        passes.value(tracked, meant=True)["value"].item() != passes.value(tracked)["value"].item()
    )
    with pytest.raises(InputError, match="needs a fit of `meant`"):
        passes.value(tracked, "aleague-2024", meant=True)


def test_a_pass_is_judged_the_same_beside_one_without_velocities():
    tracked = scene(got="T").to_table()
    frame = scene(got="O0").to_table().assign(vx=np.nan, vy=np.nan, vz=np.nan, **{"pass": "2"})
    both = pd.concat([frame, tracked], ignore_index=True)
    table = passes.value(both).set_index("pass")
    assert table["model"].to_dict() == {"2": "meant", "1": "extended"}
    assert table.loc["1", "value"] == pytest.approx(passes.value(tracked)["value"].item())
    expected = [passes.players(x)["received_expected"].sum() for x in (both, tracked, frame)]
    assert expected[0] == pytest.approx(expected[1] + expected[2])


def test_real_passes_gain_nothing_on_average(f, struck, meant, real_passes):
    # In extra time, corners are at the wrong end.
    kicks = real_passes.take(real_passes.passes["period"] <= 2)
    is_tracked = kicks.passes["vx"].notna()
    for rows, posterior in ((~is_tracked, meant), (is_tracked, struck), (is_tracked, meant)):
        table = (some := kicks.take(rows)).with_context(pass_values(some, posterior, f))
        size = table["gain"].abs().mean()
        assert abs(table["gain"].mean()) < size / 5
        thirds = table.groupby(np.digitize(table["x"], [-17.5, 17.5]))["gain"].mean()
        assert (thirds.abs() < 0.0025).all()
        assert 0.25 < (table.groupby(["team", "player"])["gain"].mean() > 0).mean() < 0.75
        assert (table.nlargest(100, "risk")["x"] < -17.5).sum() < 60
