"""Partial pooling of one group's members, integrated on a grid: no sampler, nothing to compile.

Each member's own effect is conjugate, so only the group's level and spread need the grid.
"""

import numpy as np
from scipy.special import gammaln, softmax

from bayesfoot.inference.priors import Prior
from bayesfoot.inference.spec import load_spec

DRAWS = 4_000
_LEVELS = np.linspace(-8, 8, 161)  # in standard errors


def pool_ratios(
    count: np.ndarray, expected: np.ndarray, variance: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """By (draw, member), the ratio of events to those expected, from a gamma population.

    A count is a sum of Bernoulli trials, whose `variance` at a ratio of 1 is under a Poisson's.
    The Poisson likelihood is scaled to match it.
    """
    overall = (count.sum() + 0.5) / (expected.sum() + 0.5)
    typical_chance = 1 - variance / np.maximum(expected, 1e-12)
    # Above a ratio of 1 the chances saturate, so the variance isn't taken to shrink further.
    dispersion = np.clip(1 - min(overall, 1) * typical_chance, 0.1, 1)
    count, expected = count / dispersion, expected / dispersion

    priors = load_spec("pooling", ["pooling"]).priors
    (spreads, log_mass), level_prior = _grid(priors["sd_ratio"]), priors["log_ratio"].distribution
    shapes, prior_precision = spreads**-2, 1 / level_prior.var()
    log_levels, log_posterior = np.empty((2, len(shapes), len(_LEVELS)))
    for row, shape in enumerate(shapes):
        weight = 1 / (1 + overall * expected / shape)
        centre = np.log((weight @ count + 0.5) / (weight @ expected + 0.5))
        error = (weight @ count + prior_precision) ** -0.5
        log_levels[row] = centre + error * _LEVELS
        rate = shape / np.exp(log_levels[row])[:, None]
        negative_binomial = gammaln(shape + count) - gammaln(shape) - count * np.log(rate)
        negative_binomial -= (shape + count) * np.log1p(expected / rate)
        log_prior = log_mass[row] + level_prior.logpdf(log_levels[row])
        log_posterior[row] = negative_binomial.sum(axis=1) + log_prior + np.log(error)

    cells = rng.choice(log_posterior.size, DRAWS, p=softmax(log_posterior).ravel())
    level, shape = np.exp(log_levels.ravel()[cells]), shapes[cells // len(_LEVELS), None]
    return rng.gamma(shape + count, 1 / (shape / level[:, None] + expected))


def pool_means(
    count: np.ndarray, mean: np.ndarray, sd: float, rng: np.random.Generator
) -> np.ndarray:
    """By (draw, member), the long-run mean, from a normal population whose level has a flat prior.

    `mean` is of `count` observations, which vary about his long-run mean by `sd`.
    """
    shares, log_mass = _grid(load_spec("pooling", ["pooling"]).priors["sd_mean"])
    noise, spreads = sd**2 / count, (sd * shares[:, None]) ** 2
    weights = 1 / (noise + spreads)
    precision = weights.sum(axis=1)
    centre = weights @ mean / precision
    misfit = (weights * (mean - centre[:, None]) ** 2 - np.log(weights)).sum(axis=1)
    log_posterior = log_mass - (misfit + np.log(precision)) / 2

    rows = rng.choice(len(spreads), DRAWS, p=softmax(log_posterior))
    level = rng.normal(centre[rows], precision[rows] ** -0.5)
    own = spreads[rows] * weights[rows]  # the share of his own mean in his estimate
    return rng.normal(own * mean + (1 - own) * level[:, None], np.sqrt(own * noise))


def effective_counts(
    member: np.ndarray, count: np.ndarray, total: np.ndarray, variance: np.ndarray
) -> np.ndarray:
    """How many independent observations each member's are worth, as those of a match are alike.

    The first three are by member's match, and `variance` is that of one observation, by member.
    """
    counts, alike = np.bincount(member, count), match_variance(member, count, total, variance)
    return counts / (1 + alike * np.bincount(member, count**2) / counts)


def match_variance(
    member: np.ndarray, count: np.ndarray, total: np.ndarray, variance: np.ndarray
) -> float:
    """Of a member's mean between matches, as a share of the `variance` of one observation."""
    counts = np.bincount(member, count)
    mean, size = np.bincount(member, total) / counts, np.bincount(member, count**2) / counts
    scatter = (count * (total / count - mean[member]) ** 2 / variance[member]).sum()
    freedom = len(member) - len(counts)
    shares, log_mass = _grid(load_spec("pooling", ["pooling"]).priors["sd_match"])
    scale = 1 + shares**2 * (counts - size).sum() / max(freedom, 1)  # of a chi-squared `scatter`
    return softmax(log_mass - (freedom * np.log(scale) + scatter / scale) / 2) @ shares**2


def _grid(prior: Prior) -> tuple[np.ndarray, np.ndarray]:
    """Values of a spread, closer together near zero, and the log of each one's prior mass."""
    edges = 5 * prior.distribution.moment(2) ** 0.5 * np.linspace(0, 1, 101) ** 2
    spreads = (edges[1:] + edges[:-1]) / 2
    return spreads, np.log(np.diff(edges)) + prior.distribution.logpdf(spreads)
