import numpy as np
import pytest
from numpy.testing import assert_allclose

from bayesfoot.possession.lengths.distribution import LengthDistribution

X = np.arange(1, 600)


def test_simple_is_equations_1_and_3():
    p_k, p_s = 0.794, 0.017
    distribution = LengthDistribution.simple(p_k, p_s / (1 - p_k))
    assert_allclose(distribution.length_probability(X), (1 - p_k) * p_k ** (X - 1))
    assert_allclose(distribution.shot_within(X), p_s * (1 - p_k**X) / (1 - p_k))
    assert_allclose([distribution.p_s, distribution.keep_rate], [p_s, p_k])


def test_adjusted_is_equation_2():
    unscaled = 0.794**X + 0.685**X
    assert_allclose(
        LengthDistribution.adjusted(0.794, 0.685, 0.1).length_probability(X),
        unscaled / unscaled.sum(),
    )


@pytest.mark.parametrize("seed", range(20))
def test_closed_forms_are_their_sums(seed):
    rng = np.random.default_rng(seed)
    p_k, ratio, w, *shares = rng.uniform(0.05, 0.93, 6)
    distribution = LengthDistribution(p_k, p_k * ratio, w, shares, (1, 3, 5))
    hazard = (1 - p_k) * np.select([X >= 5, X >= 3], shares[:0:-1], shares[0])
    shots = hazard * distribution.survival(X)
    assert_allclose(distribution.length_probability(X).sum(), 1)
    assert_allclose(distribution.mean_length, X @ distribution.length_probability(X))
    assert_allclose(distribution.shot_hazard(X), hazard)
    assert_allclose(distribution.shot_within(X), shots.cumsum())
    assert_allclose(distribution.p_s, shots.sum() / distribution.survival(X).sum())
    assert (shots[:100] <= distribution.length_probability(X[:100])).all()
