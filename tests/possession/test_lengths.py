import json
from pathlib import Path

import arviz as az
import numpy as np
import pandas as pd
import pymc as pm
import pytensor
import pytest
import xarray as xr
from scipy import stats
from simulated import simulated_league

from bayesfoot.inference.spec import load_spec
from bayesfoot.possession.counting import count_possessions
from bayesfoot.possession.data import PossessionData
from bayesfoot.possession.lengths import classical
from bayesfoot.possession.lengths.comparison import (
    LENGTH_FAMILIES,
    Comparison,
    ScoredDistribution,
    finished_lengths,
    leave_one_out,
    length_model,
    log_probability,
)
from bayesfoot.possession.lengths.effects import effects_of, parameters_of, without_shots

X = np.arange(1, 101)


@pytest.fixture(scope="module")
def counts():
    played, _ = simulated_league("mixture", seed=1, teams=3, possessions=25)
    played.loc[:2, "outcome"] = "censored"
    played.loc[3, "length"] = 101
    return count_possessions(played)


def spec_for(family):
    return without_shots(load_spec(family, LENGTH_FAMILIES))


def made_up_draws(spec, design, shape):
    rng = np.random.default_rng(0)
    draws = {f"league_{name}": rng.uniform(0.6, 0.7, shape) for name in parameters_of(spec)}
    for level, name in effects_of(spec):
        size = len(design.team if level == "match" else design.teams)
        draws[f"{level}_effect_{name}"] = rng.normal(0, 0.1, (*shape, size))
    return draws


@pytest.mark.parametrize(
    ("distribution", "expected"),
    [
        (classical.Poisson(2.4), stats.poisson(2.4, loc=1).pmf(X)),
        (classical.NegativeBinomial(2.4, 0.6), stats.nbinom(0.6, 0.6 / 3, loc=1).pmf(X)),
        (classical.NegativeBinomial(3.0, 1.0), stats.geom(0.25).pmf(X)),
        (classical.Pareto(0.9), np.diff(stats.truncpareto(0.9, 101).cdf([*X, 101]))),
        (classical.Benford(), np.diff(stats.loguniform(1, 101).cdf([*X, 101]))),
    ],
)
def test_the_classical_distributions_are_scipys(distribution, expected):
    np.testing.assert_allclose(np.exp(distribution.log_probability(X)), expected, rtol=1e-8)


@pytest.mark.parametrize("family", [name for name in LENGTH_FAMILIES if name != "benford"])
def test_the_likelihood_from_sums_is_that_of_each_possession(family, counts):
    spec, design = spec_for(family), finished_lengths(counts)
    model, draw = length_model(design, spec), made_up_draws(spec, design, ())
    plain = pytensor.compile.Mode(linker="py", optimizer=None)
    densities = [pm.logp(rv, model.rvs_to_values[rv]).sum() for rv in model.observed_RVs]
    (total,) = [*model.potentials, *densities]
    total = total.eval({model[k]: v for k, v in draw.items()}, mode=plain)
    by_cell = log_probability(spec, draw, design.levels(design.segment), design.length)
    assert total == pytest.approx(design.loss @ by_cell, rel=1e-6)  # the kernel is in float32
    assert not [name for name in model.named_vars if "shot" in name]


def test_weighted_chunks_give_arvizs_comparison_of_every_possession(counts):
    design, distributions, expanded = finished_lengths(counts), [], {}
    side, length = np.repeat(design.segment, design.loss), np.repeat(design.length, design.loss)
    for family in ("pareto", "mixture", "negative-binomial"):
        spec = spec_for(family)
        draws = made_up_draws(spec, design, (2, 200))
        fit = az.from_dict({"posterior": draws})
        fit.attrs = {"specification": spec.to_json(), "reported": json.dumps(list(draws))}
        distributions.append(
            ScoredDistribution(spec, "", leave_one_out(fit, design, chunk=400 * 30))
        )
        each = log_probability(spec, draws, design.levels(side), length)
        fit["log_likelihood"] = xr.Dataset({"length": (("chain", "draw", "possession"), each)})
        expanded[family] = az.loo(fit, pointwise=True)
    assert len(design.segment) > 60  # several chunks

    ours = Comparison(PossessionData("", "", "", counts), design, distributions, 0).table.set_index(
        "model"
    )
    theirs = az.compare(expanded, round_to="none")
    assert list(ours.index) == list(theirs.index)
    for column in ("elpd", "elpd_diff", "dse"):
        np.testing.assert_allclose(ours[column], theirs[column], atol=1e-8)
    for family, scores in expanded.items():
        assert ours.loc[family, "pareto_k"] == pytest.approx(scores.pareto_k.max().item())
        assert ours.loc[family, "high_k"] == (scores.pareto_k > scores.good_k).sum().item()


def test_what_is_left_out_is_told_and_a_failed_model_has_no_numbers(counts):
    failed = [ScoredDistribution(spec_for("poisson"), "3 divergent transitions")]
    comparison = Comparison(PossessionData("", "", "", counts), finished_lengths(counts), failed, 0)
    assert "same 296 possessions" in comparison.sentence
    assert "3 cut short by the end of a period, and 1 of more than 100" in comparison.sentence
    assert pd.isna(comparison.table.set_index("model").loc["poisson"]).all()
    assert list(comparison.shares) == ["observed"]


def test_the_command_ranks_the_true_distribution_first(run):
    rng = np.random.default_rng(0)
    length = 1 + rng.poisson(2.4, 600)
    team = np.repeat(np.resize(["Reds", "Blues"], len(length)), length)
    events = pd.DataFrame({"team": team, "time": range(len(team))})
    events.assign(match="simulated", period=1, type="pass").to_csv("events.csv", index=False)
    command = "compare --events events.csv --models benford poisson --out c.csv --seed 1"
    done = run(*command.split())
    assert done.status == 0
    table = pd.read_csv("c.csv", index_col="model")
    assert list(table.index) == ["poisson", "benford"]
    true = stats.poisson(2.4, loc=1).logpmf(length[:-1]).sum()
    assert table.loc["poisson", "elpd"] == pytest.approx(true, abs=5)
    assert "599 possessions" in Path("reports/events-compare.html").read_text()


def test_a_published_table_cannot_be_compared(run):
    done = run("compare", "--league", "epl-2012")
    assert (done.status, "needs events" in done.err) == (2, True)
