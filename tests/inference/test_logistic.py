import numpy as np
import pytest
from scipy.special import expit

from bayesfoot.inference.logistic import pooled_logistic


def simulated(rng, teams, units, tries):
    """Each unit has two rows, which differ in a term worth 0.3."""
    unit, terms = np.repeat(range(units), 2), np.c_[np.ones(2 * units), np.tile([0, 1], units)]
    team, effects = unit % teams, rng.normal(0, 0.4, teams)
    log_odds = terms @ [-1, 0.3] + effects[team] + rng.normal(0, 0.25, units)[unit]
    tries = np.full(len(unit), tries)
    found = pooled_logistic(
        rng.binomial(tries, expit(log_odds)),
        tries,
        [np.eye(teams)[team]],
        terms,
        unit,
        sd_terms=np.array([2, 1.0]),
        scales=np.array([0.5, 0.3]),
    )
    return found, np.r_[effects, -1, 0.3]


def test_simulated_effects_and_spreads_are_recovered_with_honest_errors():
    rng = np.random.default_rng(0)
    runs = [simulated(rng, teams=20, units=300, tries=30) for _ in range(20)]
    z = [(found.mean - true) / found.covariance.diagonal() ** 0.5 for found, true in runs]
    assert np.std(z) == pytest.approx(1, abs=0.15)
    np.testing.assert_allclose(np.mean([f.spreads for f, _ in runs], 0), [0.4, 0.25], rtol=0.1)
    assert np.mean([found.mean[-1] for found, _ in runs]) == pytest.approx(0.3, abs=0.025)


def test_with_no_data_it_gives_the_priors():
    found, _ = simulated(np.random.default_rng(0), teams=2, units=4, tries=0)
    np.testing.assert_allclose(found.spreads, [0.5, 0.3])
    np.testing.assert_allclose(found.covariance, np.diag([0.5, 0.5, 2, 1]) ** 2, atol=1e-9)
