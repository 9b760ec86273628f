import json

import arviz as az
import numpy as np
import pytest
from scipy import stats
from scipy.signal import lfilter

from bayesfoot.inference.checks import statistic_check
from bayesfoot.inference.diagnostics import convergence, prior_sensitivity, problems

NOISE = np.random.default_rng(0).normal(size=(4, 1000, 3))


def fit_of(draws, divergences=0, **groups):
    diverging = np.arange(draws.shape[0] * draws.shape[1]).reshape(draws.shape[:2]) < divergences
    sample_stats = {"diverging": diverging} | groups.pop("sample_stats", {})
    fit = az.from_dict({"posterior": {"x": draws}, "sample_stats": sample_stats} | groups)
    fit.attrs["reported"] = json.dumps(["x"])
    return fit


def test_independent_draws_are_sound():
    assert problems(fit_of(NOISE)) == []


def test_the_diagnostics_are_arvizs():
    draws = np.exp(lfilter([1], [1, -0.8], NOISE, axis=1)) * np.array([1, 1, 1, 1.3])[:, None, None]
    (found,) = convergence(fit_of(draws)).itertuples()
    assert found.r_hat == pytest.approx(az.rhat(draws).max(), abs=1e-5)
    assert found.ess_bulk == pytest.approx(az.ess(draws, method="bulk").min(), rel=1e-5)


def test_each_kind_of_failure_is_named():
    apart, stuck = NOISE.copy(), NOISE.copy()
    apart[0, :, 2] += 0.5
    stuck[..., 1] = 0
    assert problems(fit_of(NOISE, divergences=1)) == ["1 divergent transition"]
    assert problems(fit_of(apart))[0].startswith("R-hat 1.0")
    assert problems(fit_of(stuck))[0].startswith("R-hat inf")
    assert "tail ESS" in problems(fit_of(NOISE[:, :50]))[-1]


@pytest.mark.parametrize(
    ("prior_sd", "data_sd", "reading"),
    [(10, 0.1, "the data decide"), (0.1, 10, "the prior decides")],
)
def test_prior_sensitivity_in_a_conjugate_model(prior_sd, data_sd, reading):
    x = NOISE[..., 0] / np.hypot(1 / prior_sd, 1 / data_sd)
    fit = fit_of(
        x,
        log_prior={"x": stats.norm.logpdf(x, 0, prior_sd)},
        sample_stats={"total_log_likelihood": stats.norm.logpdf(0, x, data_sd)},
    )
    assert prior_sensitivity(fit)["reading"].item() == reading


def test_a_p_value_is_two_sided_and_says_which_side():
    replicated = stats.norm.ppf(np.linspace(0.0005, 0.9995, 1000))
    assert statistic_check(-1.645, replicated, "x")["p_value"] == pytest.approx(0.1, abs=0.003)
    assert statistic_check(9, replicated, "x")["reading"] == "x is higher than the model expects"
    assert statistic_check(0, np.zeros(1000), "x")["verdict"] == "passes"
