"""Posterior means with equal-tailed intervals, as table columns."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import numpy.typing as npt

from bayesfoot.errors import InputError

DEFAULT_INTERVAL = 0.9


def tails(interval: float) -> tuple[float, float]:
    """The two quantiles that bound a central interval."""
    if not 0 < interval < 1:
        raise InputError(f"The interval must lie between 0 and 1, like 0.9, not {interval:g}.")
    return (1 - interval) / 2, (1 + interval) / 2


def estimate(name: str, draws: npt.ArrayLike, interval: float) -> dict[str, np.ndarray]:
    """The columns `name`, `name_low` and `name_high`, from draws along the first axis."""
    draws = np.asarray(draws, dtype=float)
    low, high = np.quantile(draws, tails(interval), axis=0)
    return {name: draws.mean(axis=0), f"{name}_low": low, f"{name}_high": high}


def estimates(draws: Mapping[Any, npt.ArrayLike], interval: float) -> dict[str, np.ndarray]:
    """The three columns of `estimate` for each of several quantities."""
    columns = (estimate(name, values, interval) for name, values in draws.items())
    return {name: values for three in columns for name, values in three.items()}
