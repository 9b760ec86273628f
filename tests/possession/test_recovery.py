"""Each model, fitted to a league simulated from it."""

import arviz as az
import numpy as np
import pytest
import xarray as xr
from fitted_leagues import fitted, fitted_table, simulated
from simulated import LEAGUE, SHOT_STEPS, SPREADS
from standard_workflow import through_the_workflow

import bayesfoot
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
    for drawn in (lengths, fit["posterior_predictive"]["actions_per_possession"]):
        # Effects from the prior would give 0, and without the matches' own it is under 0.9.
        assert np.corrcoef(drawn.mean(("chain", "draw")), seen)[0, 1] > 0.95
        assert drawn.mean() == pytest.approx(seen.mean(), rel=0.01)
    assert len(bayesfoot.check(few)) == 5 * 13  # PyMC has replaced `observed_data`

    scores = az.loo(fit)
    assert (scores.pareto_k > 0.7).mean() < 0.02
    assert 10 < scores.p < 100  # the lasting effects, and not the hundreds of matches'


def test_the_published_table_goes_through_the_workflow(tmp_path):
    fit, model = fitted_table(), bayesfoot.pymc_model("epl-2012")
    fit, few = through_the_workflow(fit, model, tmp_path / "fit.nc", "league_p_k")
    for predictive in (few["posterior_predictive"], fit["posterior_predictive"]):
        assert (predictive["table_p_k"] - fit["posterior"]["p_k"]).std() == pytest.approx(
            0.008, rel=0.05
        )  # the table's assumed error; effects from the prior would more than double it
    assert 3 < az.loo(fit).p < 10  # it has seven parameters, apart from the teams' own
    assert bayesfoot.standings(few)["position"].tolist() == list(range(1, 21))
