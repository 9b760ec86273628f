"""Partial pooling: a set of effects whose spread is itself estimated."""

from typing import Any

import numpy as np
import pymc as pm
import xarray as xr

CENTRING = "_centring"


def pooled_effects(name: str, spread: Any, dims: str, *, zero_sum: bool = False) -> Any:
    """Adds Normal(0, spread) effects over `dims` to the open PyMC model.

    With `zero_sum` they add up to 0, so that the level above them is their mean.

    The model's data `{name}_centring` changes only the space that NUTS explores: 0 (non-centred)
    suits effects that the data barely inform, and 1 those that they pin down. `sample` sets it
    from a pilot run, so that one match and a whole season are both easy to sample.
    """
    centring = pm.Data(name + CENTRING, 0.0)
    normal = pm.ZeroSumNormal if zero_sum else pm.Normal
    raw = normal(f"{name}_raw", sigma=spread**centring, dims=dims)
    return pm.Deterministic(name, raw * spread ** (1 - centring), dims=dims)


def best_centring(effects: xr.DataArray) -> float:
    """The share of the effects' spread that the data have resolved.

    The spread is taken at its low end: one that may be near zero makes a funnel when centred.
    """
    draws = effects.to_numpy().reshape(effects.sizes["chain"] * effects.sizes["draw"], -1)
    least_variance = np.quantile((draws**2).mean(axis=1), 0.05)
    unresolved = draws.var(axis=0).mean()
    return float(1 - unresolved / least_variance) if least_variance > unresolved else 0.0
