"""Typed and searched balls face blocks, and measured ones have got past them."""

from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scenes import posterior_at, random_table, with_simulated_results

import bayesfoot
from bayesfoot import InputError, passes, read_kicks
from bayesfoot.inference.spec import load_spec
from bayesfoot.passing.fits import meant_posterior, pass_posterior
from bayesfoot.passing.measures.search import Trials, best_kicks
from bayesfoot.passing.models.struck.blocks import FITTED
from bayesfoot.passing.situations import Situations

STRUCK = ["aleague-2024", "spearman-2017"]


@cache
def typical(fit):
    return pass_posterior(fit).mean()


def lane(*opponents, mate=18.0, **ball):
    """A ball along the x axis to a team-mate, past standing opponents."""
    rows = [{"role": "ball", "x": 0, "y": 0, "vx": 14, "vy": 0} | ball]
    people = [("passer", -1, 0), ("teammate", mate, 0), ("opponent", 50, 30)]
    for number, (role, x, y) in enumerate(people + [("opponent", *at) for at in opponents]):
        rows.append({"role": role, "player": f"p{number}", "x": x, "y": y, "vx": 0, "vy": 0})
    return read_kicks(pd.DataFrame(rows).assign(match="m", **{"pass": "1"}))


def chance(kicks, fit="aleague-2024"):
    return typical(fit).chances(kicks).complete[0]


def with_an_opponent(table, along, across, velocity):
    """One more in each pass, placed from the ball along its heading."""
    balls = table[table["role"] == "ball"]
    heading = np.exp(1j * np.arctan2(balls["vy"], balls["vx"]))
    place = (balls["x"] + 1j * balls["y"] + (along + 1j * across) * heading).to_numpy()
    motion = {"x": place.real.clip(-55, 55), "y": place.imag.clip(-36, 36)}
    motion |= {"vx": velocity[0], "vy": velocity[1]}
    extra = balls[["match", "pass"]].assign(role="opponent", player="extra", **motion)
    return read_kicks(pd.concat([table, extra], ignore_index=True))


def test_the_constants_are_those_of_the_bundled_fit():
    for name, (mean, sd) in FITTED.items():
        draws = meant_posterior().values[name]
        assert mean == pytest.approx(draws.mean(), abs=draws.std() / 2), name
        assert sd == pytest.approx(draws.std(), rel=0.4), name


@pytest.mark.parametrize("fit", STRUCK)
def test_a_standing_opponent_on_the_line_at_least_halves_a_typed_ground_ball(fit):
    rng, table = (
        np.random.default_rng(0),
        random_table(400, seed=1).drop(columns=["frame_age", "vz"]),
    )
    is_ball = table["role"] == "ball"
    pace = np.hypot(*table.loc[is_ball, ["vx", "vy"]].to_numpy().T) / rng.uniform(2, 35, 400)
    table.loc[is_ball, ["vx", "vy"]] /= pace[:, None]
    # A team-mate who can take the ball before it gets to the opponent is another matter.
    balls = table[["x", "y"]].where(is_ball).ffill()
    near = np.hypot(*(table[["x", "y"]] - balls).to_numpy().T) < 14
    table = table[~(near & (table["role"] == "teammate"))]
    blocked = with_an_opponent(table, rng.uniform(1.5, 6, 400), 0, (0, 0))
    before = chance(read_kicks(table), fit)
    assert (before > 0.5).sum() > 40
    assert (chance(blocked, fit) <= before / 2 + 1e-4).all()


@pytest.mark.parametrize("fit", [*STRUCK, "worldcup-aleague"])
@pytest.mark.parametrize("typed", [True, False])
def test_another_opponent_never_helps(fit, typed):
    rng, table = np.random.default_rng(2), random_table(600, seed=3, a_side=4)
    table["intended"] = (table["player"] == "p0").astype(int).where(table["role"] == "teammate")
    table = table.drop(columns="frame_age") if typed else table
    where = rng.uniform(-3, 30, 600), rng.normal(0, 1, 600) * rng.choice([0.3, 2, 10], 600)
    more = with_an_opponent(table, *where, rng.normal(0, 2, (2, 600)))
    change = chance(more, fit) - chance(read_kicks(table), fit)
    assert change.min() < -0.2
    assert change.max() <= 0.01


@pytest.mark.parametrize("fit", STRUCK)
def test_the_chances_add_up_and_owe_nothing_to_other_passes(fit):
    kicks = read_kicks(random_table(200, seed=4, a_side=10).drop(columns="frame_age"))
    s, chances = Situations.of(kicks), typical(fit).chances(kicks)
    assert np.bincount(typical(fit).blocks(s).kick).max() > 2  # some have several blockers
    assert_allclose(np.bincount(s.kick, chances.received[0]) + chances.out[0], 1, atol=1e-5)
    assert_allclose(
        chance(kicks.take(np.arange(199, -1, -7)), fit), chances.complete[0, ::-7], 1e-5
    )


def test_two_blockers_each_get_what_reaches_them():
    """At 30 m/s nobody has time to run, which leaves the formula itself."""
    kicks = lane((5, -0.6), (2, 0.3), mate=30, vx=30)
    shares = np.exp(-0.5 * (np.array([0.6, 0.3]) / FITTED["reach"][0]) ** 2)
    second, first = FITTED["block"][0] * shares
    received = typical("aleague-2024").chances(kicks).received[0]
    assert_allclose(received[-2:], [(1 - first) * second, first], atol=0.015)


def test_what_is_not_blocked():
    free = chance(lane())
    assert chance(lane((2, 0))) < 0.15 * free
    assert chance(lane((2, 0), frame_age=0.0)) > 0.95 * free  # it was measured beyond the opponent
    assert chance(lane((2, 2.5))) > 0.95 * free
    assert chance(lane((-2, 0))) > 0.95 * free
    assert chance(lane((30, 0))) > 0.95 * free  # the team-mate gets it first
    assert chance(lane((8, 0), vz=10)) > 0.9 * chance(lane(vz=10))


def test_a_searched_kick_faces_a_block_that_tracking_dilutes_and_goes_round_it():
    def trials(**ball):
        situations = Situations.of(lane((2, 0), **ball))
        return Trials(typical("aleague-2024"), situations, np.array([True]))

    mate, straight = np.array([0]), np.array([[0, 14.0, 0]])
    typed, tracked = (trials(**ball).chances(mate, straight) for ball in ({}, {"frame_age": 0.0}))
    assert 2 * typed < tracked < 0.5
    assert trials().chances(mate, best_kicks(trials(), mate)) > 3 * typed


def test_a_block_lowers_the_value():
    def worth(*opponents, **ball):
        return passes.value(lane(*opponents, mate=30, **ball), constants="published")["value"][0]

    assert worth() > 0.03
    assert worth((2, 0)) < 0 < worth((2, 0), frame_age=0.0)
    for constants in ("published", "epl-2017"):
        free, blocked = (passes.value(k, constants=constants) for k in (lane(), lane((2, 0))))
        assert blocked["gain"][0] < min(free["gain"][0], 0)


def test_a_fit_to_passes_with_no_frame_age_goes_on_taking_them_as_measured(tmp_path, caplog):
    timed = with_an_opponent(random_table(40, seed=5), 3, 0, (0, 0))
    timed = with_simulated_results(timed, posterior_at("extended"), np.random.default_rng(0))
    timed.passes["frame_age"] = 0.0
    untimed = replace(timed, passes=timed.passes.assign(frame_age=np.nan))
    fit, model = bayesfoot.load_fit("aleague-2024").copy(), typical("aleague-2024").model
    measured = passes.predict(timed, fit, position_error=0)["p"]
    assert abs(passes.predict(untimed, fit)["p"] - measured).max() > 0.2
    assert "40 passes with a result but no `frame_age`" in caplog.text
    assert not model.own_groups({}, timed)
    for name, group in model.own_groups({}, untimed).items():
        fit[name] = group
    assert "no `frame_age` for 40 passes" in caplog.text
    saved = bayesfoot.save_fit(fit, tmp_path / "fit.nc")
    assert_allclose(passes.predict(untimed, saved)["p"], measured, atol=1e-4)


def test_a_model_file_that_names_the_old_rule_is_told_so(tmp_path):
    (path := tmp_path / "own.toml").write_text('family = "paper"\n[constants]\nblock_radius = 1.0')
    with pytest.raises(InputError, match=r"block_radius is no longer used.*Delete it"):
        load_spec(path, ["paper"])
