"""The conditional logit: which one of several candidates is chosen."""

import numpy as np
from scipy.special import log_softmax, softmax

from bayesfoot.errors import UnsoundFitError

_MOST_STEPS = 50
_CONVERGED = 1e-3  # the gain in log posterior that another step promises


def chances(features: np.ndarray, is_there: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """By (case, candidate), from `features` by (case, candidate, feature)."""
    return softmax(_scores(features, is_there, weights), axis=1) * is_there


def fit_logit(
    features: np.ndarray, is_there: np.ndarray, chosen: np.ndarray, sd: float
) -> tuple[np.ndarray, np.ndarray]:
    """The posterior mode of the weights under a normal prior, and their standard deviations.

    `chosen` adds up to 1 in each case. The posterior is log-concave, so Newton's method finds it.
    """

    def log_posterior(weights: np.ndarray) -> float:
        fit = chosen * log_softmax(_scores(features, is_there, weights), axis=1)
        return fit.sum(dtype=float) - ((weights / sd) ** 2).sum() / 2

    size = features.shape[-1]
    weights, flat = np.zeros(size), features.reshape(-1, size)
    for _ in range(_MOST_STEPS):
        p = chances(features, is_there, weights)
        expected = np.einsum("ij,ijk->ik", p, features)
        spread = ((features - expected[:, None]) * np.sqrt(p)[..., None]).reshape(-1, size)
        precision = spread.T @ spread + np.eye(size) / sd**2
        slope = (chosen - p).ravel() @ flat - weights / sd**2
        step = np.linalg.solve(precision, slope)
        if step @ slope < 2 * _CONVERGED:
            return weights, np.sqrt(np.diag(np.linalg.inv(precision)))
        # Far from the mode, a whole step may overshoot.
        before = log_posterior(weights) if step @ slope > 1 else -np.inf
        while log_posterior(weights + step) < before:
            step /= 2
        weights = weights + step
    raise UnsoundFitError("The model of who gets the ball, or is meant to, didn't converge.")


def _scores(features: np.ndarray, is_there: np.ndarray, weights: np.ndarray) -> np.ndarray:
    return np.where(is_there, features @ weights.astype(features.dtype), np.float32(-1e9))
