"""What a possession report says and draws, without sampling."""

import re
from pathlib import Path

import arviz as az
import numpy as np
import pandas as pd
import pytest
from fitted_leagues import fitted
from scipy.special import logit

import bayesfoot
from bayesfoot.inference.diagnostics import prior_sensitivity
from bayesfoot.possession.automata import answers
from bayesfoot.possession.context import allowed_for
from bayesfoot.reporting.figures.possession import standard_state
from bayesfoot.reporting.figures.sampler import plot_mixing
from bayesfoot.reporting.pages.fit_report import build_report
from bayesfoot.reporting.pages.page import check_summary
from bayesfoot.reporting.pages.possession import _effect, in_football_units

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


def test_the_page_claims_only_clear_effects_and_names_the_missing_terms():
    said = _effect(in_football_units(effects()).iloc[0])
    assert "4.0 points higher, and its shots per action are not clearly different" in said
    assert standard_state(["one down"]) == "at a level score"
    assert "no term for the numbers, the venue or the time" in allowed_for(["one down"])


def test_an_effect_that_is_unclear_in_both_ways_is_said_once():
    said = _effect(in_football_units(effects().assign(keeping_low=-0.1)).iloc[0])
    assert said.endswith("neither a side's keeping nor its shooting is clearly different.")


@pytest.fixture(scope="module")
def report():
    return build_report(bayesfoot.load_fit(OLD_FIT))


def test_the_chances_of_the_ranks_have_the_tables_order(report):
    heat = re.search(r'(?s)<table class="heat.*?</table>', report.html)[0]
    drawn = re.findall('<th scope="row">(.*?)<', heat)
    assert len(drawn) == len(report.table)
    assert report.table.set_index("team").loc[drawn, "rank"].is_monotonic_increasing


def test_the_screen_leads_with_the_rate_that_orders_it_and_explains_each_column(report):
    rates = [name for name in report.headline.columns[1:] if not name.endswith(("_low", "_high"))]
    assert report.headline[rates[0]].is_monotonic_decreasing
    assert [line.partition(":")[0] for line in report.remarks[: len(rates)]] == rates
    assert rates[0] == "keep_rate"


def test_a_fit_without_the_state_says_so(report):
    assert "This fit has no terms for the score" in report.html
    assert "level score" not in report.html


def test_finishing_is_told_only_by_a_fit_that_has_it(report):
    assert "Goals per shot" not in report.html
    with_goals = build_report(fitted("goals")[0])
    table = with_goals.table.set_index("team")
    best, chance = table["p_goal"].idxmax(), table["p_goal"].max()
    assert f"if it is by <strong>{best}</strong>, at {chance:.1%}" in with_goals.html
    assert f"<strong>{table['p_concede'].idxmin()}</strong> concede from" in with_goals.html
    assert with_goals.figure.axes[-1].get_title() == "Goals per shot"


def test_a_checks_dot_is_on_its_bar_only_if_the_observed_value_is_in_its_interval(report):
    checks = bayesfoot.check(OLD_FIT).query("team.isna() and observed.notna()")
    dots = re.findall(r'class="check"><i style="left: (\d+)%', report.html)[: len(checks)]
    assert len(dots) == len(checks) > 0
    for dot, row in zip(dots, checks.itertuples(), strict=True):
        along = (row.observed - row.expected_low) / (row.expected_high - row.expected_low)
        assert int(dot) == pytest.approx(np.clip(35 + 30 * along, 0, 100), abs=0.51)  # as page.css


def test_the_summary_of_checks_names_a_few_failures_and_counts_many():
    verdicts = ["passes", "untested", "rejected", "rejected", *["doubtful"] * 6]
    checks = pd.DataFrame({"check": ["a", "b", "tail", "tail", *"cdefgh"], "verdict": verdicts})
    said = "Checks of teams: 1 of 9 pass, 6 doubtful, 2 rejected (tail for 2)."
    assert check_summary("of teams", checks) == said


def test_rank_plots_lead_with_the_worst_mixed_element_and_have_a_line_a_chain():
    fit = bayesfoot.load_fit(OLD_FIT).copy(deep=True)
    steps = fit["posterior"]["shot_step"].load()
    steps[0, :, 1] += 5
    ax, chains = plot_mixing(fit).axes[0], steps.sizes["chain"]
    assert ax.texts[0].get_text() == "shot_step[5]"
    assert len(ax.lines) == 3 * chains
    assert all(np.ptp(line.get_xdata()) > 0.9 for line in ax.lines)
    # The chain that lies above all the others has none of the draws below theirs.
    assert ax.lines[0].get_ydata().min() == pytest.approx(1 / chains - 1, abs=0.02)


@pytest.mark.parametrize(("kind", "cause"), [("value", "value"), ("shots", "expected goals")])
def test_a_kind_of_fit_without_a_report_is_refused(kind, cause):
    fit = bayesfoot.load_fit(OLD_FIT.with_name("value.nc"))
    fit.attrs["kind"] = kind
    with pytest.raises(bayesfoot.InputError, match=f"A fit of {cause} has no report"):
        build_report(fit)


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
