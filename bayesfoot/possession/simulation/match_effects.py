"""How the match effects of a match's two sides go together, and what home adds to them.

The fit takes them for independent, which draws its estimates of them towards independence. So
their joint distribution is estimated by reweighting: a Gibbs sampler picks one of each match's
draws, with weights of that distribution over the fit's prior, and then updates the distribution.

The two sides are exchangeable but for the venue. So their effects' sum (how settled the match is)
and difference (whose day it is) are independent, and each has a covariance of its own.
"""

from dataclasses import dataclass

import numpy as np
from scipy.stats import invwishart

from bayesfoot.inference.spec import ModelSpec
from bayesfoot.possession.simulation.regression import choose

WARM_UP, SWEEPS = 40, 200
ROOT_2 = np.sqrt(2)


def sum_and_difference(first: np.ndarray, second: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Scaled so that this is its own inverse, and keeps the variance of independent values."""
    return (first + second) / ROOT_2, (first - second) / ROOT_2


@dataclass(frozen=True)
class JointEffects:
    """Posterior draws, along the first axis. The others are the parameters that vary by match."""

    home: np.ndarray
    sum_covariance: np.ndarray
    difference_covariance: np.ndarray

    @classmethod
    def estimate(
        cls,
        effects: np.ndarray,
        spreads: np.ndarray,
        at_home: np.ndarray,
        spec: ModelSpec,
        rng: np.random.Generator,
    ) -> "JointEffects":
        """From `effects` by (side, match, draw, parameter) and `spreads` by (draw, parameter).

        `at_home` is 1 where the first side is at home, -1 where the second is, and otherwise 0.
        """
        sums, differences = sum_and_difference(*effects)
        fitted_prior = -(((effects / spreads) ** 2).sum(axis=(0, -1))) / 2
        fitted_prior -= 2 * np.log(spreads).sum(axis=-1)
        weight, (matches, _, size) = spec.constants["independent_matches"], sums.shape
        independent = np.diag((spreads**2).mean(axis=0))
        home_mean, home_variance = spec.priors["keep_home"].distribution.stats()
        venue, every = ROOT_2 * at_home[:, None], np.arange(matches)

        def covariance(values: np.ndarray) -> np.ndarray:
            scatter = weight * independent + values.T @ values
            return np.atleast_2d(invwishart.rvs(weight + size + 1 + matches, scatter, 1, rng))

        home, of_sum, of_difference, kept = np.zeros(size), independent, independent, []
        for _ in range(WARM_UP + SWEEPS):
            joint = _log_normal(sums, of_sum)
            joint += _log_normal(differences - (venue * home)[:, None], of_difference)
            picked = every, choose(joint - fitted_prior, rng)
            of_sum = covariance(sums[picked])
            of_difference = covariance(differences[picked] - venue * home)
            precision = np.linalg.inv(of_difference)
            unsure = np.linalg.inv((venue**2).sum() * precision + np.eye(size) / home_variance)
            pull = precision @ (venue * differences[picked]).sum(axis=0) + home_mean / home_variance
            home = rng.multivariate_normal(unsure @ pull, unsure)
            kept.append((home, of_sum, of_difference))
        return cls(*map(np.array, zip(*kept[WARM_UP:], strict=True)))

    def draw(self, count: int, at_home: int, rng: np.random.Generator) -> np.ndarray:
        """The effects of new matches, by (parameter, match, side)."""
        chosen = rng.integers(len(self.home), size=count)
        sums, differences = (
            np.matvec(np.linalg.cholesky(of)[chosen], rng.normal(size=self.home[chosen].shape))
            for of in (self.sum_covariance, self.difference_covariance)
        )
        differences += ROOT_2 * at_home * self.home[chosen]
        return np.transpose(sum_and_difference(sums, differences))


def _log_normal(values: np.ndarray, covariance: np.ndarray) -> np.ndarray:
    """But for a constant, which the weights don't need."""
    return -np.einsum("...i,...i", values @ np.linalg.inv(covariance), values) / 2
