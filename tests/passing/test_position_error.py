"""The error in tracked positions widens intervals, and does nothing else."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scenes import random_kicks, random_table

from bayesfoot import InputError, passes, read_kicks
from bayesfoot.passing.fits import pass_posterior
from bayesfoot.passing.position_error import JITTERS, errors_of
from bayesfoot.passing.situations import Scenes

FITS = ["aleague-2024", "spearman-2017", "worldcup-aleague"]


def test_a_jitter_has_the_size_asked_for_and_spares_typed_passes():
    table = random_table(2, seed=0)
    table["frame_age"] = table["frame_age"].where(table["pass"] == "0")
    scenes = Scenes.of(read_kicks(table)).take(np.tile([0, 1], JITTERS))
    moved = scenes.jittered(0.7, np.arange(JITTERS).repeat(2))
    for place in (lambda s: s.ball, lambda s: s.teammates.place, lambda s: s.opponents.place):
        errors = place(moved) - place(scenes)
        assert_allclose([errors[2::2].real.std(axis=0), errors[2::2].imag.std(axis=0)], 0.7, 1e-4)
        assert not errors[1::2].any()
        assert not errors[0].any()


def test_a_struck_balls_jitters_are_near_those_of_scenes_that_are_really_moved():
    kicks, posterior = random_kicks(60, seed=5), pass_posterior("aleague-2024")
    quick, typical = posterior.chances_and_jitters(kicks, 1.0)[1].complete, posterior.mean()
    slot = kicks.players.groupby("kick").cumcount().to_numpy()  # the passer is first
    for jitter in range(4):
        errors = (errors_of(slot) - errors_of(0))[:, jitter]
        players = kicks.players.copy()
        players[["x", "y"]] += np.column_stack([errors.real, errors.imag])
        slow = typical.chances(replace(kicks, players=players)).complete[0]
        assert abs(quick[jitter] - slow).mean() < 0.005
    assert abs(slow - quick[0]).mean() > 0.04


@pytest.mark.parametrize("fit", FITS)
def test_nine_in_ten_middling_chances_stay_in_their_interval(fit):
    table = random_table(120, seed=1)
    table["intended"] = (table["player"] == "p0").astype(int).where(table["role"] == "teammate")
    wide, narrow = (passes.predict(table, fit, position_error=metres) for metres in (1, 0))
    pd.testing.assert_series_equal(wide["p"], narrow["p"])
    table[["x", "y"]] += np.random.default_rng(2).normal(size=(len(table), 2))
    table["x"] = table["x"].clip(-52.5, 52.5)  # many stand on a line, and would look like yards
    p, middling = passes.predict(table, fit, position_error=0)["p"], wide["p"].between(0.2, 0.8)
    after, before = (
        1 - p.between(t["p_low"], t["p_high"])[middling].mean() for t in (wide, narrow)
    )
    assert after < 0.2 < before


@pytest.mark.parametrize("fit", FITS[::2])
def test_an_interval_owes_nothing_to_the_other_passes(fit):
    few, many = random_table(2, seed=3, a_side=4), random_table(2, seed=4).assign(match="other")
    together = passes.predict(pd.concat([many, few]), fit, by="player").query("match != 'other'")
    columns = ["p", "p_low", "p_high"]
    assert_allclose(together[columns], passes.predict(few, fit, by="player")[columns], atol=2e-3)


def test_a_typed_pass_has_none_even_among_tracked_ones():
    typed = passes.example().to_table()
    mixed = passes.predict(pd.concat([typed, random_kicks(1, seed=0).to_table()]))
    columns = ["p", "p_low", "p_high"]
    assert_allclose(mixed[columns][:1], passes.predict(typed, position_error=0)[columns], 1e-5)


@pytest.mark.parametrize("metres", [-1, np.nan, 100])
def test_an_impossible_error_is_refused(metres):
    with pytest.raises(InputError, match="error in the positions"):
        passes.predict(passes.example(), position_error=metres)
