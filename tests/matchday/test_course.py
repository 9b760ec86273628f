from dataclasses import replace

import numpy as np
import pytest

from bayesfoot.matchday import course
from bayesfoot.matchday.baseline import PlayBaseline


def test_a_planted_link_between_the_course_and_the_day_is_recovered(monkeypatch):
    usual = PlayBaseline.of("epl-2017")
    counts, before = course.counts_of(usual.fit), course.keeping_slopes(usual)
    cells = counts.by_state.loc[counts.by_state.index.repeat(counts.by_state.eval("shot + loss"))]
    lead = cells.groupby(["match", "team"])["lead"].transform("mean")
    kept = (cells["length"] - 1) * np.exp(0.2 * lead) + np.random.default_rng(0).random(len(cells))
    cells = cells.assign(length=1 + kept.astype(int), shot=0, loss=1, censored=0)
    monkeypatch.setattr(course, "counts_of", lambda _: replace(counts, by_state=cells))
    assert course.keeping_slopes(usual) - before == pytest.approx([0.2, 0], abs=0.02)
