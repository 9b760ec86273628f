"""What a possession report says and draws, without sampling."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.special import logit

import bayesfoot
from bayesfoot.reporting.figures.game_state import in_football_units
from bayesfoot.reporting.figures.sampler import plot_chain_ranks
from bayesfoot.reporting.pages import state_section

OLD_FIT = Path(__file__).parents[1] / "saved_fits" / "format-1" / "possession.nc"


def effects():
    """A goal down, a keep rate of 70% becomes 74%, and 2 shots in 100 actions become 2.2."""
    row = {"factor": "lead", "state": "one down", "against": "level"}
    for end, kept, shot in (("", 0.7, 0.02), ("_low", 0.71, 0.025), ("_high", 0.69, 0.0176)):
        row |= {f"keep_rate{end}": 0.74, f"keeping{end}": logit(0.74) - logit(kept)}
        row |= {f"p_s{end}": 0.022, f"shooting{end}": logit(0.022) - logit(shot)}
    return pd.DataFrame([row])


def test_log_odds_become_points_and_percentages():
    row = in_football_units(effects()).iloc[0]
    assert list(row[["keeping_low", "keeping", "keeping_high"]]) == pytest.approx([3, 4, 5])
    assert list(row[["shooting_low", "shooting", "shooting_high"]]) == pytest.approx([-12, 10, 25])


def test_the_page_claims_only_clear_effects_and_names_the_missing_terms(monkeypatch):
    monkeypatch.setattr(state_section, "game_state_table", lambda *_: effects())
    section = state_section.state_section(bayesfoot.load_fit(OLD_FIT), 0.9)
    (said,) = section["sentences"]
    assert "4.0 points higher, and its shots per action are not clearly different" in said
    assert section["standard"] == "at a level score"
    assert "no term for the numbers, the venue or the time" in section["terms"]


def test_a_fit_without_the_state_says_so(tmp_path):
    page = bayesfoot.write_report(OLD_FIT, tmp_path / "page.html").read_text()
    assert "This fit has no terms for the score" in page
    assert "level score" not in page


def test_rank_plots_lead_with_the_worst_mixed_element_and_have_a_line_a_chain():
    fit = bayesfoot.load_fit(OLD_FIT).copy(deep=True)
    steps = fit["posterior"]["shot_step"].load()
    steps[0, :, 1] += 5
    first = plot_chain_ranks(fit).axes[0]
    assert first.get_title() == "shot_step[5]"
    assert len(first.lines) == steps.sizes["chain"]
    assert all(np.ptp(line.get_xdata()) > 0.9 for line in first.lines)
