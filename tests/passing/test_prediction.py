"""One chance for one pass, and its posterior draws."""

import threading

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scenes import random_frames

from bayesfoot import passes
from bayesfoot.batch import THREADS
from bayesfoot.passing.models.protocol import in_batches


def scene(mate=(18, 0), opponent=(2, 0), ball=(0, 0), name="1", **more):
    """A ball struck straight at a team-mate, with everybody at rest."""
    velocity = 14 * np.subtract(mate, ball) / np.hypot(*np.subtract(mate, ball))
    people = {"passer": np.subtract(ball, (0.5, 0)), "teammate": mate, "opponent": opponent}
    rows = [(role, role, *place, 0, 0) for role, place in people.items()]
    table = pd.DataFrame([("ball", None, *ball, *velocity), *rows])
    table.columns = ["role", "player", "x", "y", "vx", "vy"]
    return table.assign(
        match="m", intended=(table["role"] == "teammate") * 1, **{"pass": name} | more
    )


@pytest.fixture(scope="module")
def mixed():
    """Simulated tracked passes and freeze frames in turn, and a typed scene."""
    table = random_frames(24, seed=2).sort_values("pass", kind="stable", key=lambda n: n.str[-1])
    return pd.concat([table, scene(name="typed")], ignore_index=True)


def test_each_pass_is_judged_by_the_model_that_suits_it(mixed):
    together = passes.predict(mixed).set_index("pass")
    for name, model in (("3", "extended"), ("20", "meant"), ("typed", "extended")):
        alone = passes.predict(mixed[mixed["pass"] == name]).set_index("pass")
        assert alone["model"].item() == model
        pd.testing.assert_frame_equal(together.loc[[name]], alone, atol=1e-5, check_dtype=False)


def test_a_mixed_table_is_scored_pass_by_pass(mixed):
    played = mixed[mixed["pass"] != "typed"]
    played = played.assign(received=(played["player"] == "p0") * 1)
    overall = passes.score(played).iloc[0]
    assert overall["model"] == "extended and meant"
    assert overall["mean_p"] == pytest.approx(passes.predict(played)["p"].mean())


@pytest.mark.parametrize("meant", [False, True])
def test_a_typed_time_changes_nothing(meant):
    untimed, timed = (passes.predict(scene(**more), meant=meant) for more in ({}, {"time": 754}))
    pd.testing.assert_frame_equal(untimed.drop(columns="time"), timed.drop(columns="time"))
    assert timed["p"].item() < 0.45


@pytest.mark.parametrize("meant", [False, True])
def test_a_receiver_beyond_the_touchline_is_rated_lower(meant):
    scenes = [scene((20, y), (19, 31), (0, 30), name=y) for y in (30, 32, 33.5, 37)]
    *on_pitch, beyond = passes.predict(pd.concat(scenes), meant=meant)["p"]
    assert beyond < min(on_pitch) - 0.2


@pytest.mark.parametrize("position_error", [0, 1])
def test_the_draws_have_predicts_means_and_intervals_and_add_up(mixed, position_error):
    draws = passes.draws(mixed, position_error=position_error)
    for by, name in (("pass", "p"), ("player", "p_player")):
        table = passes.predict(mixed, by=by, position_error=position_error)
        assert list(draws[by]) == list(table[by])
        assert_allclose(draws[name].mean("draw"), table["p"], atol=1e-5)
        ends = draws[name].quantile([0.05, 0.95], "draw")
        assert_allclose(ends.T, table[["p_low", "p_high"]], atol=1e-5)
    ours = draws["p_player"].where(draws["role"] == "teammate", 0)
    for shares, total in ((ours, draws["p"]), (draws["p_player"], 1 - draws["p_out"])):
        by_pass = shares.groupby("player_pass").sum().sel(player_pass=draws["pass"])
        assert_allclose(by_pass, total, atol=0.01 if position_error else 1e-5)


@pytest.mark.parametrize("name", ["3", "20", "typed"])
def test_the_draws_of_a_pass_are_the_same_alone_as_in_a_table(mixed, name):
    together, alone = passes.draws(mixed), passes.draws(mixed[mixed["pass"] == name])
    assert_allclose(together["p"].sel({"pass": [name]}), alone["p"], atol=2e-5)
    own = together["p_player"].isel(player=together["player_pass"] == name)
    assert_allclose(own, alone["p_player"], atol=2e-5)


@pytest.mark.parametrize("meant", [False, True])
@pytest.mark.parametrize("more", [{}, {"frame_age": 0.0}])
def test_a_paired_difference_is_sure_where_the_intervals_overlap(meant, more):
    near, far = (
        passes.draws(scene(opponent=(12, y), **more), meant=meant)["p"] for y in (2.5, 2.6)
    )
    assert near.quantile(0.95) > far.quantile(0.05)
    assert (far - near).quantile(0.05) > 0


def test_batches_keep_to_the_threads_that_a_worker_is_allowed():
    def work(batch):
        threading.Event().wait(0.01)
        return threading.get_ident()

    for allowed in (1, 3):
        usual = THREADS.set(allowed)
        try:
            assert len(set(in_batches(work, 12, 1))) == allowed
        finally:
            THREADS.reset(usual)


def test_a_frame_with_no_team_mate_has_no_chance_and_no_receiver():
    frame = scene(visible=1).drop(columns=["vx", "vy"]).query("role != 'teammate'")
    found = passes.predict(frame).iloc[0]
    assert found[["p", "p_low", "p_high"]].tolist() == [0, 0, 0]
    assert pd.isna(found["receiver"])
