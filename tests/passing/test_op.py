import warnings

import numpy as np
import pytensor
import pytensor.tensor as pt
import pytest
from pytensor.gradient import verify_grad
from scenes import posterior_at, random_kicks

from bayesfoot.passing.op import ReceptionLogLikelihood, reception_log_likelihood, shared_data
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
        return ReceptionLogLikelihood()(*parameters, *shared_data(*data))[0]

    tolerances = {"eps": 2e-4, "abs_tol": 0.02, "rel_tol": 0.004}
    verify_grad(by_pass, point, rng=np.random.default_rng(0), mode="FAST_COMPILE", **tolerances)


def test_the_likelihood_is_that_of_the_predictions():
    total, point, (situations, grid, contest, went_out) = problem("extended", 3)
    received, out = shares(grid, contest, *(values[None] for values in point[:4]))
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
