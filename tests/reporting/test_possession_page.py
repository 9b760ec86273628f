"""What a possession report says and draws, without sampling."""

from pathlib import Path

import arviz as az
import numpy as np
import pandas as pd
import pytest
from scipy.special import logit

import bayesfoot
from bayesfoot.inference.diagnostics import prior_sensitivity
from bayesfoot.possession.automata import answers
from bayesfoot.reporting.figures.game_state import in_football_units
from bayesfoot.reporting.figures.possession import plot_ranks
from bayesfoot.reporting.figures.sampler import plot_chain_ranks
from bayesfoot.reporting.pages import state_section
from bayesfoot.reporting.pages.fit_report import build_report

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


def test_an_effect_that_is_unclear_in_both_ways_is_said_once(monkeypatch):
    unclear = effects().assign(keeping_low=-0.1)
    monkeypatch.setattr(state_section, "game_state_table", lambda *_: unclear)
    (said,) = state_section.state_section(bayesfoot.load_fit(OLD_FIT), 0.9)["sentences"]
    assert said.endswith("neither a side's keeping nor its shooting is clearly different.")


def test_the_picture_of_ranks_has_the_tables_order():
    fit = bayesfoot.load_fit("epl-2017")
    table = bayesfoot.team_table(fit)
    drawn = [label.get_text() for label in plot_ranks(fit).axes[0].get_yticklabels()]
    assert table.set_index("team").loc[drawn, "rank"].is_monotonic_increasing


def test_the_screen_leads_with_the_rate_that_orders_it_and_explains_each_column():
    report = build_report(bayesfoot.load_fit(OLD_FIT))
    rates = [name for name in report.headline.columns[1:] if not name.endswith(("_low", "_high"))]
    assert report.headline[rates[0]].is_monotonic_decreasing
    assert [line.partition(":")[0] for line in report.remarks[: len(rates)]] == rates
    assert rates[0] == "keep_rate"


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


def test_an_automatons_lead_names_a_leaky_state_beside_a_far_busier_one(monkeypatch):
    """As `divided` is, with one action in fifteen."""
    fit = bayesfoot.load_fit(OLD_FIT.with_name("automaton.nc"))
    states = bayesfoot.state_table(fit)
    rare = states["state"].iloc[-1]
    states["share"] = np.where(states["state"] == rare, 0.06, 0.9)
    states["loss"] = np.where(states["state"] == rare, 0.64, 0.2)
    monkeypatch.setattr(answers, "state_table", lambda *_: states)
    assert f"to be lost from <strong>{rare}</strong>, after 64.0%" in build_report(fit).html


def test_the_prior_sensitivity_is_arvizs():
    fit = bayesfoot.load_fit(OLD_FIT.parents[1] / "format-2" / "table.nc")
    names = ["league_p_k", "sd_team_p_k"]
    ours, theirs = (
        prior_sensitivity(fit, names),
        az.psense_summary(fit, var_names=names, round_to=6),
    )
    for column in ("prior", "likelihood"):
        assert list(ours[column]) == pytest.approx(list(theirs.loc[names, column]), abs=1e-5)


def test_a_published_tables_page_owns_up_to_its_assumed_errors():
    page = build_report(bayesfoot.load_fit(OLD_FIT.with_name("table.nc"))).html
    assert "the assumed errors decide" in page
    assert "the data decide" not in page
    assert "The published table among simulated tables" in page
