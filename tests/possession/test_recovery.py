"""Each model, fitted to a league simulated from it."""

from functools import cache

import numpy as np
import pytest
import xarray as xr
from short_chains import SHORT, lenient
from simulated import LEAGUE, SHOT_STEPS, SPREADS, simulated_league

import bayesfoot
from bayesfoot.possession.counting import count_possessions
from bayesfoot.possession.data import PossessionData
from bayesfoot.possession.fitting import PossessionAnalysis
from bayesfoot.possession.lengths.design import counts_to_groups
from bayesfoot.possession.lengths.effects import FAMILIES

MODELS = [
    "mixture",
    *(pytest.param(name, marks=pytest.mark.slow) for name in ("simple", "adjusted")),
]


@cache
def fitted(family):
    possessions, truth = simulated_league(family, seed=FAMILIES.index(family))
    evidence = PossessionData("simulated", "Simulated", "Simulated", count_possessions(possessions))
    with lenient():
        return PossessionAnalysis.of(evidence, family).sample(**SHORT), possessions, truth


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
    for name, group in counts_to_groups(count_possessions(spoilt)).items():
        fit[name] = xr.DataTree(group)
    checks = bayesfoot.check(fit).dropna(subset="team")
    rejected = checks[(checks["check"] == check) & (checks["verdict"] == "rejected")]
    assert list(rejected["team"]) == ["Team 03"]


def test_rank_probabilities_add_up_both_ways():
    fit, _, truth = fitted("mixture")
    ranks = bayesfoot.rank_probabilities(fit, "p_k")
    np.testing.assert_allclose([ranks.sum(axis=0), ranks.sum(axis=1)], 1)
    assert ranks.loc[truth["p_k"].idxmin(), 1] == 0
    assert ranks.loc[truth["p_k"].idxmax(), [1, 2, 3]].sum() > 0.9
