import warnings

import arviz as az
import numpy as np
import pymc as pm
import pytensor
import pytensor.tensor as pt
import pytest
from pytensor.gradient import verify_grad
from scenes import posterior_at, random_kicks, with_simulated_results
from standard_workflow import QUICK

from bayesfoot import passes
from bayesfoot.passing.models.observed import UNCOMPILED
from bayesfoot.passing.op import OutcomeProbability, reception_data, reception_log_likelihood
from bayesfoot.passing.situations import Situations
from bayesfoot.physics.reception import GROUP, TARGET, shares

NAMES = ("sigma", "lam", "lead", "weights", "clean", "floor")
PASSES = 12


def problem(family, groups):
    """Passes whose target is the second likeliest player, or the touchline if that is likely."""
    rng, situations = np.random.default_rng(0), Situations.of(random_kicks(PASSES, seed=3))
    posterior = posterior_at(family)
    grid, contest, _ = posterior.model.prepare(situations)
    chances = posterior.chances(situations)
    went_out = (chances.out[0] > 0.05).astype(np.int64)
    second = chances.received.reshape(PASSES, -1).argsort()[:, -2] + situations.first_player[:-1]
    contest.players[second, TARGET] = 1 - went_out
    contest.players[:, GROUP] = np.arange(len(contest.players)) % groups
    point = [rng.uniform(*limits, groups) for limits in ((0.35, 0.6), (2, 5), (-0.2, 0.2))]
    point += [rng.normal(0.3, 0.2, len(contest.terms)), np.full(PASSES, 0.9), np.full(PASSES, 0.1)]

    def total(*parameters):
        named = dict(zip(NAMES, parameters, strict=False))
        return reception_log_likelihood(grid, contest, went_out, **named)

    return total, point, (situations, grid, contest, went_out)


@pytest.mark.parametrize(("family", "groups"), [("paper", 1), ("paper", 14), ("extended", 3)])
def test_the_gradient_passes_verify_grad(family, groups):
    total, point, (*_, went_out) = problem(family, groups)
    assert went_out.any() == (family == "extended")
    point = point if family == "extended" else point[:3]
    tolerances = {"eps": 2e-4, "abs_tol": 0.02, "rel_tol": 0.004}  # the sums are in float32
    verify_grad(total, point, rng=np.random.default_rng(0), mode="FAST_COMPILE", **tolerances)


def test_the_gradient_is_right_when_passes_weigh_differently():
    _, point, (_, *data) = problem("extended", 3)

    def by_pass(*parameters):  # verify_grad weighs its elements at random
        return OutcomeProbability()(*parameters, *reception_data(*data).values())[0]

    tolerances = {"eps": 2e-4, "abs_tol": 0.02, "rel_tol": 0.004}
    verify_grad(by_pass, point[:4], rng=np.random.default_rng(0), mode="FAST_COMPILE", **tolerances)


def test_the_likelihood_is_that_of_the_predictions():
    total, point, (situations, grid, contest, went_out) = problem("extended", 3)
    received, out, _ = shares(grid, contest, *(values[None] for values in point[:4]))
    chance = np.bincount(situations.kick, received[0] * contest.players[:, TARGET])
    expected = np.log(0.9 * (chance + out[0] * went_out) + 0.1).sum()
    assert total(*point).eval(mode="FAST_COMPILE") == pytest.approx(expected, abs=1e-4)


def test_numba_runs_it_without_python_and_agrees():
    total, point, _ = problem("paper", 2)
    sigma = pt.dvector()
    outputs = [value := total(sigma, 4.3), pytensor.grad(value, sigma)]
    with warnings.catch_warnings():
        warnings.filterwarnings("error", message=".*object mode")
        compiled = pytensor.function([sigma], outputs, mode="NUMBA")
    plain = pytensor.function([sigma], outputs, mode="FAST_COMPILE")
    for ours, theirs in zip(compiled(point[0]), plain(point[0]), strict=True):
        np.testing.assert_allclose(ours, theirs, rtol=1e-6)


def test_too_few_parameters_for_the_groups_are_refused():
    total, _, _ = problem("paper", 14)
    with pytest.raises((ValueError, AssertionError), match="14"):
        total(np.full(2, 0.45), 4.3).eval(mode="FAST_COMPILE")


def likelihoods(observed):
    """Of the receiver and of completion, each as a function of (σ, λ) with its gradient."""
    at = pt.dvector()
    complete = pm.Bernoulli.dist(observed.completion(sigma=at[0], lam=at[1]))
    totals = observed.log_likelihood(sigma=at[0], lam=at[1]), pm.logp(complete, observed.complete)
    return [pm.compile([at], [x.sum(), pt.grad(x.sum(), at)], mode=UNCOMPILED) for x in totals]


def largest_step(function, start, end, points):
    """The most that the value changes between neighbours, beyond what the gradient says."""
    line = np.linspace(start, end, points)
    values, gradients = map(np.array, zip(*map(function, line), strict=True))
    return abs(np.diff(values) - (gradients[1:] + gradients[:-1]) @ (line[1] - line[0]) / 2).max()


@pytest.fixture(scope="module")
def real_likelihoods(shared_data):
    return likelihoods(passes.Receptions.of(shared_data / "aleague" / "2013725.csv"))


@pytest.fixture(scope="module")
def simulated():
    truth, rng = posterior_at("paper"), np.random.default_rng(0)
    kicks = with_simulated_results(random_kicks(400, seed=1), truth, rng)
    return kicks, passes.Receptions.of(kicks)


@pytest.fixture(scope="module")
def simulated_likelihoods(simulated):
    return likelihoods(simulated[1])


def test_the_likelihood_of_a_real_match_has_no_steps(real_likelihoods):
    """Its freak outcomes are what a cut-off trips on. benchmarks/op_smoothness.py scans wider."""
    for function in real_likelihoods:
        assert largest_step(function, (0.2, 3.5), (0.4, 3.5), 400) < 0.01
        assert largest_step(function, (0.25, 1), (0.25, 7), 400) < 0.01


@pytest.mark.parametrize("at", [(0.2, 7), (0.2656340, 3.5), (0.45, 4.3), (0.8, 1), (0.8, 7)])
def test_the_gradient_agrees_with_finite_differences_on_a_real_match(real_likelihoods, at):
    for function in real_likelihoods:
        slopes = []
        for h in np.diag(at) / 40:  # of fourth order, since near the mode the slope is small
            near, far = (function(at + n * h)[0] - function(at - n * h)[0] for n in (1, 2))
            slopes.append((8 * near - far) / (12 * h.sum()))
        errors, size = (function(at)[1] - slopes) * at, np.hypot(*np.multiply(slopes, at))
        assert abs(errors).max() < 1e-3 * size


@pytest.mark.parametrize("at", [(-0.4, 3), (0, 3), (0.4, -3), (0.4, 0), (np.nan, 3), (0.4, np.inf)])
def test_impossible_parameters_have_no_likelihood(simulated_likelihoods, at):
    assert [function(at)[0] for function in simulated_likelihoods] == [-np.inf] * 2


def test_completion_is_what_predictions_give(simulated):
    kicks, observed = simulated
    p = observed.completion(sigma=0.4, lam=3.5).eval(mode=UNCOMPILED)
    np.testing.assert_allclose(p, posterior_at("paper").chances(kicks).complete[0], atol=2e-4)
    assert 0 < p.min() < p.max() < 1


def test_the_manuals_recipe_reproduces_the_paper_fit(shared_data):
    observed = passes.Receptions.of(shared_data / "aleague", paper_filter=True)
    with pm.Model():
        sigma, lam = pm.LogNormal("sigma", -0.8, 0.5), pm.LogNormal("lam", 1.4, 0.6)
        p = observed.completion(sigma=sigma, lam=lam)
        pm.Bernoulli("complete", p, observed=observed.complete)
        fit = pm.sample(150, tune=100, chains=2, random_seed=1, progressbar=False)
        pm.compute_log_likelihood(fit, **QUICK)
        pm.sample_posterior_predictive(fit, extend_inferencedata=True, random_seed=1, **QUICK)
    # The 90% intervals of `passes fit --model paper`, in docs/results.md.
    assert 0.26 < fit.posterior["sigma"].mean() < 0.30
    assert 3.1 < fit.posterior["lam"].mean() < 4.0
    assert not fit.sample_stats["diverging"].any()
    assert az.loo(fit).elpd / len(observed.passes) == pytest.approx(-0.353, abs=0.005)
    assert fit.posterior_predictive["complete"].mean() == pytest.approx(0.738, abs=0.01)
