"""A hierarchical logistic regression on counts, by normal approximation: nothing to compile."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.special import expit, logit

STEPS = 15


class Regression(NamedTuple):
    """The effects' normal posterior, at the likeliest `spreads`: each pool's, then the units'."""

    mean: np.ndarray
    covariance: np.ndarray
    spreads: np.ndarray


def pooled_logistic(
    hits: np.ndarray,
    tries: np.ndarray,
    pools: Sequence[np.ndarray],
    terms: np.ndarray,
    unit: np.ndarray,
    *,
    sd_terms: np.ndarray,
    scales: np.ndarray,
) -> Regression:
    """The effects are of the columns of each of `pools`, and then of `terms`.

    Every `unit`, such as a side in a match, has an effect too. `scales` are of the spreads'
    half-normal priors. A Newton step for the effects takes turns with an update of the spreads.
    """
    design, sizes = np.hstack([*pools, terms]), [pool.shape[1] for pool in pools]
    by_unit = sparse.eye_array(unit.max() + 1, format="csc")[:, unit]
    pool_of = np.repeat(range(len(scales)), [*sizes, by_unit.shape[0]])
    log_odds = np.full(len(hits), logit((hits.sum() + 0.5) / (tries.sum() + 1)))
    spreads = scales / 2
    for _ in range(STEPS):
        weight = tries * expit(log_odds) * expit(-log_odds)
        response = weight * log_odds + hits - tries * expit(log_odds)
        weighted = weight[:, None] * design
        # The units' effects are independent given the rest, and so are integrated first.
        left = 1 / (by_unit @ weight + spreads[-1] ** -2)
        shared = by_unit @ weighted
        follows, own = left[:, None] * shared, left * (by_unit @ response)
        prior = np.diag(np.r_[np.repeat(spreads[:-1], sizes), sd_terms] ** -2)
        covariance = np.linalg.inv(design.T @ weighted - shared.T @ follows + prior)
        mean = covariance @ (response @ design - own @ shared)
        of_units = own - follows @ mean
        log_odds = design @ mean + of_units[unit]

        pooled = slice(sum(sizes))
        effects = np.r_[mean[pooled], of_units]
        variances = np.r_[
            covariance.diagonal()[pooled], left + np.vecdot(follows @ covariance, follows)
        ]
        informed = np.bincount(pool_of, 1 - variances / spreads[pool_of] ** 2)
        spreads = _likeliest(np.bincount(pool_of, effects**2), informed, scales)
    return Regression(mean, covariance, spreads)


def _likeliest(squares: np.ndarray, informed: np.ndarray, scales: np.ndarray) -> np.ndarray:
    """The mode of a log spread, for effects of which so many are `informed` by the data."""
    half = (informed - 1) / 2
    return scales * np.sqrt(np.sqrt(half**2 + squares / scales**2) - half).clip(1e-3)
