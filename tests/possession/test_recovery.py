"""Each model, fitted to a league simulated from it."""

from dataclasses import replace

import arviz as az
import numpy as np
import pandas as pd
import pymc as pm
import pytest
import xarray as xr
from fitted_leagues import fitted, fitted_table, simulated
from scipy.stats import kstest
from simulated import LEAGUE, SHOT_STEPS, SPREADS
from standard_workflow import QUICK, through_the_workflow

import bayesfoot
from bayesfoot.inference.diagnostics import reported
from bayesfoot.possession.counting import count_possessions
from bayesfoot.possession.lengths.design import counts_to_groups

MODELS = [
    "mixture",
    *(pytest.param(name, marks=pytest.mark.slow) for name in ("simple", "adjusted")),
]


@pytest.mark.parametrize("family", MODELS)
def test_the_fit_recovers_the_parameters(family):
    fit, _, truth = fitted(family)
    assert fit.attrs["problems"] == ""
    table = bayesfoot.team_table(fit).set_index("team").loc[truth.index]
    names = [name for name in truth if name in table]
    inside = [truth[name].between(table[f"{name}_low"], table[f"{name}_high"]) for name in names]
    assert np.mean(inside) >= 0.75
    assert table["p_k"].corr(truth["p_k"]) > 0.9
    assert (table["p_k_high"] - table["p_k_low"]).max() < 0.06

    top = {f"league_{name}": level for name, level in LEAGUE.items()} | SPREADS
    for name, true in (top | {"shot_step": [*SHOT_STEPS.values()]}).items():
        if name in fit["posterior"]:
            low, high = fit["posterior"][name].quantile([0.001, 0.999], ["chain", "draw"])
            assert ((low < true) & (true < high)).all(), name


@pytest.mark.parametrize("family", MODELS)
def test_the_checks_pass_the_true_model(family):
    checks = bayesfoot.check(fitted(family)[0])
    assert len(checks) == 5 * 13
    assert (checks.loc[checks["team"].isna(), "p_value"] > 0.01).all()
    assert (checks["verdict"] == "rejected").sum() <= 2


@pytest.mark.parametrize("family", MODELS)
def test_the_predictive_bands_hold_the_data(family):
    curves = bayesfoot.curves(fitted(family)[0]).query("x <= 15")
    assert curves["observed"].between(curves["p_low"], curves["p_high"]).mean() > 0.85


def lone_actions(rows):
    return rows.assign(length=rows["length"].mask(rows.index % 5 == 0, 1))


def long_spells(rows):
    return rows.assign(length=rows["length"].mask(rows.index % 40 == 0, 25))


def early_shots(rows):
    return rows.assign(outcome=rows["outcome"].mask(rows.index % 25 == 0, "shot"))


def erratic(rows):
    return rows.assign(length=rows["length"] * np.where(rows["match"].astype(int) % 2, 1, 4))


@pytest.mark.parametrize(
    ("fault", "check"),
    [
        (lone_actions, "one action"),
        (lone_actions, "length histogram"),
        (long_spells, "long tail"),
        (early_shots, "shot within x"),
        (erratic, "spread between matches"),
    ],
)
def test_each_check_finds_its_planted_fault_in_that_team_alone(fault, check):
    fit, possessions, _ = fitted("mixture")
    spoilt, theirs = possessions.copy(), possessions["team"] == "Team 03"
    spoilt[theirs] = fault(spoilt[theirs])
    fit = fit.copy()
    fit["data"] = xr.merge(counts_to_groups(count_possessions(spoilt)))
    checks = bayesfoot.check(fit).dropna(subset="team")
    rejected = checks[(checks["check"] == check) & (checks["verdict"] == "rejected")]
    assert list(rejected["team"]) == ["Team 03"]


def test_rank_probabilities_add_up_both_ways():
    fit, _, truth = fitted("mixture")
    ranks = bayesfoot.rank_probabilities(fit, "p_k")
    np.testing.assert_allclose([ranks.sum(axis=0), ranks.sum(axis=1)], 1)
    assert ranks.loc[truth["p_k"].idxmin(), 1] == 0
    assert ranks.loc[truth["p_k"].idxmax(), [1, 2, 3]].sum() > 0.9


@pytest.mark.parametrize("family", MODELS)
def test_pymc_predicts_from_the_fitted_effects_and_arviz_scores_new_matches(family, tmp_path):
    (fit, played, _), model = fitted(family), simulated(family)[0].pymc_model()
    fit, few = through_the_workflow(fit, model, tmp_path / "fit.nc", "league_p_k")
    counts = few["posterior_predictive"]["possessions"].sum("ending")
    assert (counts.sum("actions") == 170).all()
    lengths = counts.dot(counts["actions"]) / 170
    seen = played.groupby(["match", "team"])["length"].mean().to_numpy()
    # Effects from the prior would give 0. The saved draws are of new matches, as LOO-PIT needs,
    # so they can do about as well as least squares on the team and the opponent.
    pairs = played.groupby(["match", "team"], as_index=False)["opponent"].first()
    design = pd.get_dummies(pairs[["team", "opponent"]]).to_numpy(float)
    best = np.corrcoef(design @ np.linalg.lstsq(design, seen)[0], seen)[0, 1]
    for drawn, least in (
        (lengths, 0.95),
        (fit["posterior_predictive"]["actions_per_possession"], best - 0.05),
    ):
        assert np.corrcoef(drawn.mean(("chain", "draw")), seen)[0, 1] > least
        assert drawn.mean() == pytest.approx(seen.mean(), rel=0.01)
    assert kstest(az.loo_pit(fit)["actions_per_possession"], "uniform").pvalue > 0.01
    assert len(bayesfoot.check(few)) == 5 * 13  # PyMC has replaced `observed_data`

    scores = az.loo(fit)
    assert (scores.pareto_k > 0.7).mean() < 0.02
    assert 10 < scores.p < 100  # the lasting effects, and not the hundreds of matches'


def test_the_published_table_goes_through_the_workflow(tmp_path):
    fit, model = fitted_table(), bayesfoot.pymc_model("epl-2012")
    fit, few = through_the_workflow(fit, model, tmp_path / "fit.nc", "league_p_k")
    assert (
        few["posterior_predictive"]["table_p_k"] - fit["posterior"]["p_k"]
    ).std() == pytest.approx(
        0.008, rel=0.05
    )  # the table's assumed error; effects from the prior would more than double it
    new_teams = fit["posterior_predictive"]["published_p_k"]
    assert new_teams.std() == pytest.approx(fit["data"]["table_p_k"].std().item(), rel=0.15)
    assert 3 < az.loo(fit).p < 10  # it has eight parameters, apart from the teams' own
    assert bayesfoot.standings(few)["position"].tolist() == list(range(1, 21))


def test_the_tables_prior_makes_only_possible_teams():
    with bayesfoot.pymc_model("epl-2012"):
        prior = pm.sample_prior_predictive(
            500, random_seed=1, compile_kwargs=QUICK["compile_kwargs"]
        )["prior"]
    assert ((prior["b"] > 0) & (prior["b"] < prior["p_k"])).all()
    assert ((prior["p_s"] > 0) & (prior["p_s"] < 1 - prior["p_k"])).all()


def test_the_table_is_replicated_with_its_own_links_and_keeps_its_order():
    checks = bayesfoot.check(fit := fitted_table()).set_index("check")
    assert checks.loc["correlation of p_k and b", "expected_low"] > 0.98
    assert (checks.loc[checks["team"].isna(), "p_value"] > 0.05).all()
    table = bayesfoot.team_table(fit).set_index("team")
    clearly_above = np.subtract.outer(*[table["published_p_k"].to_numpy()] * 2) > 0.0045
    assert (np.subtract.outer(*[table["p_k"].to_numpy()] * 2)[clearly_above] > 0).all()


def test_a_covariate_with_no_effect_does_not_win():
    def rain(sides):
        return {"p_k": pm.Normal("rain", 0, 0.2) * (sides["match"].astype(int) % 3 == 0).to_numpy()}

    plain, analysis = fitted("mixture")[0], replace(simulated("mixture")[0], extend=rain)
    wet = analysis.sample(seed=1)
    assert "rain" in reported(wet)
    assert abs(wet["posterior"]["rain"].mean()) < 3 * wet["posterior"]["rain"].std() < 0.1
    own = bayesfoot.integrate_match_effects(
        wet.filter(lambda node: node.name == "posterior"), analysis.pymc_model()
    )
    np.testing.assert_array_equal(
        *(one["log_likelihood"]["actions_per_possession"] for one in (own, wet))
    )
    ranked = az.compare({"plain": plain, "rain": own}, round_to="none")
    assert (
        ranked.index[0] == "plain" or abs(ranked["elpd_diff"].iloc[1]) < 2 * ranked["dse"].iloc[1]
    )
    first = wet["posterior"]["offset_p_k"].isel(side=0)
    assert (first["side_match"], first["side_team"]) == tuple(
        analysis.data.observed.sides.iloc[0][["match", "team"]]
    )


def test_an_offset_to_no_parameter_is_refused():
    with pytest.raises(bayesfoot.InputError, match="parameter of mixture"):
        replace(simulated("mixture")[0], extend=lambda sides: {"keep": 0}).pymc_model()
