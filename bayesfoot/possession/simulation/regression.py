"""Small Bayesian regressions over matches, solved on a grid with nothing to compile."""

from collections.abc import Sequence

import numpy as np

from bayesfoot.inference.priors import Prior

GRID = 300


def regress(
    y: np.ndarray,
    terms: Sequence[tuple[np.ndarray, Prior]],
    spread: Prior,
    noise: np.ndarray | float,
    count: int,
    rng: np.random.Generator,
) -> np.ndarray:
    """Posterior draws of y ~ Normal(Σ coefficient × term, √(spread² + noise)).

    Each term is a column, with the normal prior of its coefficient; `noise` is a known variance.
    The result has a row for each coefficient and a last for the spread, with `count` draws each.
    """
    x = np.column_stack([column for column, _ in terms])
    means, variances = np.transpose([prior.distribution.stats() for _, prior in terms])
    gap = y - x @ means
    # The grid is the prior's quantiles, so its points are equally likely before the data.
    spreads = spread.distribution.ppf((np.arange(GRID) + 0.5) / GRID)
    weights = 1 / (spreads[:, None] ** 2 + np.broadcast_to(noise, y.shape))
    precision = (weights[:, None] * x.T) @ x + np.diag(1 / variances)
    covariance, pull = np.linalg.inv(precision), (weights * gap) @ x
    shift = np.matvec(covariance, pull)
    misfit = weights @ gap**2 - np.vecdot(pull, shift)
    evidence = (np.log(weights).sum(axis=1) - np.linalg.slogdet(precision)[1] - misfit) / 2
    chosen = choose(np.broadcast_to(evidence, (count, GRID)), rng)
    scatter = np.matvec(
        np.linalg.cholesky(covariance)[chosen], rng.normal(size=(count, len(terms)))
    )
    return np.vstack([(means + shift[chosen] + scatter).T, spreads[chosen]])


def choose(log_weights: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """One index for each row, in proportion to its weights."""
    running = np.exp(log_weights - log_weights.max(axis=1, keepdims=True)).cumsum(axis=1)
    return (running < rng.random((len(running), 1)) * running[:, -1:]).sum(axis=1)
