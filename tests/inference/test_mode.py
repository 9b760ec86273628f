"""The normal approximation, against posteriors whose mode and curvature are known."""

import numpy as np
import pytest

from bayesfoot.errors import UnsoundFitError
from bayesfoot.inference.mode import find_mode, normal_approximation

MIXING = np.array([[1.0, 0.6], [-0.2, 1.5]])
SHAPES, RATES = np.array([40.0, 900.0]), np.array([2.0, 5.0])


def log_gammas(point):
    """`MIXING @ point` are the logs of two gamma variables."""
    grown = RATES * np.exp(logs := MIXING @ point)
    return SHAPES @ logs - grown.sum(), (SHAPES - grown) @ MIXING, MIXING.T * grown @ MIXING


MODE = np.linalg.solve(MIXING, np.log(SHAPES / RATES))
COVARIANCE = np.linalg.inv(MIXING.T * SHAPES @ MIXING)
KNOWN = {
    "everything": log_gammas,
    "no precision": lambda point: log_gammas(point)[:2],
    "no density": lambda point: (None, *log_gammas(point)[1:]),
}


@pytest.mark.parametrize("known", KNOWN)
def test_it_finds_the_mode_and_the_curvature(known):
    longest = 1 if known == "no density" else np.inf
    found = normal_approximation(KNOWN[known], np.zeros(2), longest_step=longest)
    assert (abs(found.mode - MODE) < 0.05 * found.sd).all()
    np.testing.assert_allclose(found.sd**2, COVARIANCE.diagonal(), rtol=0.03)
    drawn = found.draws(20_000, np.random.default_rng(0))
    np.testing.assert_allclose(np.cov(drawn.T), COVARIANCE, rtol=0.1)


def test_the_mode_of_thousands_of_unknowns():
    shapes = np.linspace(5, 500, 3000)
    mode = find_mode(
        lambda x: (shapes @ x - np.exp(x).sum(), shapes - np.exp(x)), np.zeros(3000), shapes**-0.5
    )
    assert (abs(mode - np.log(shapes)) < 0.02 * shapes**-0.5).all()


@pytest.mark.parametrize(
    ("log_density", "message"),
    [
        # It rises up to a cliff at 1, so the search stops where the slope is still steep.
        (lambda x: (-((x[0] - 5) ** 2) - 100 * (x[0] > 1), 2 * (5 - x)), "didn't converge"),
        (lambda x: (x @ x, 2 * x), "no clear mode"),
        (lambda x: (np.log(x[0] - 1), 1 / (x - 1)), "isn't finite"),
    ],
)
@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_it_refuses_where_it_has_found_no_mode(log_density, message):
    with pytest.raises(UnsoundFitError, match=message):
        normal_approximation(log_density, np.zeros(1))
