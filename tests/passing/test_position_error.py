"""The error in tracked positions widens intervals, and does nothing else."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scenes import random_kicks, random_table

from bayesfoot import InputError, passes, read_kicks
from bayesfoot.passing.position_error import jittered

FITS = ["aleague-2024", "spearman-2017", "worldcup-aleague"]


def test_a_jitter_has_the_size_asked_for_and_spares_typed_passes():
    table = random_table(2, seed=0)
    kicks = read_kicks(table.assign(time=table["time"].where(table["pass"] == "0")))
    moved = jittered(kicks, 0.7, np.random.default_rng(0), copies=500)
    for name in ("passes", "players"):
        before, after = (getattr(k, name)[["x", "y"]].to_numpy() for k in (kicks, moved))
        tracked, typed = np.split(after.reshape(500, -1, 2) - before, 2, axis=1)
        assert_allclose(tracked.std(axis=0), 0.7, rtol=0.15)
        assert not typed.any()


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
