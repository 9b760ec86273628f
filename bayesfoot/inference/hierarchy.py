"""Partial pooling: sets of effects whose spread is itself estimated."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pymc as pm
import xarray as xr

POOLS = "pool"


@dataclass(frozen=True)
class Pool:
    """Normal(0, spread) effects over `dims`.

    With `zero_sum` they add up to 0 along the last one, so that the level above is their mean.
    Where some have far less data than others, `informed` (0 to 1) scales each one's centring.
    `added_to` gives what they are added to, from the model's earlier variables. Effects that the
    data pin down are then sampled as that sum, or the level above could only move with all of them.
    """

    name: str
    spread: Any
    dims: str | tuple[str, ...]
    zero_sum: bool = False
    informed: Any = None
    added_to: Callable[[], Any] | None = None


def add_pools(pools: Sequence[Pool]) -> None:
    """Adds all of a model's pooled effects to the open PyMC model, each under its name.

    The model's data `centring` changes only the space that NUTS explores: 0 (non-centred) suits
    effects that the data barely inform, and 1 those that they pin down. `sample` sets it from a
    pilot run, so that one match and a whole season are both easy to sample.
    """
    pm.modelcontext(None).add_coord(POOLS, [pool.name for pool in pools])
    centring = pm.Data("centring", np.zeros(len(pools)), dims=POOLS)
    for i, pool in enumerate(pools):
        centred = centring[i] if pool.informed is None else centring[i] * pool.informed
        name, scale = f"{pool.name}_raw", pool.spread**centred
        if pool.zero_sum:
            raw = pm.ZeroSumNormal(name, sigma=scale, dims=pool.dims)
        elif pool.added_to:
            shift = centred * pool.added_to()
            raw = pm.Normal(name, shift, scale, dims=pool.dims) - shift
        else:
            raw = pm.Normal(name, sigma=scale, dims=pool.dims)
        pm.Deterministic(pool.name, raw * pool.spread ** (1 - centred), dims=pool.dims)


def best_centring(effects: xr.DataArray) -> float:
    """The share of the effects' spread that the data have resolved.

    The spread is taken at its low end: one that may be near zero makes a funnel when centred.
    """
    draws = effects.to_numpy().reshape(effects.sizes["chain"] * effects.sizes["draw"], -1)
    least_variance = np.quantile((draws**2).mean(axis=1), 0.05)
    unresolved = draws.var(axis=0).mean()
    return float(1 - unresolved / least_variance) if least_variance > unresolved else 0.0
