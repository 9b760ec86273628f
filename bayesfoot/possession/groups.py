"""How a fit of any possession model holds its data, its predictive draws and its likelihood."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from bayesfoot.inference.draws import flat_draws, rounded

PREDICTIVE_DRAWS = 50  # of each chain
SIDE_UNIT = "one team's possessions in one match, with that match's own effects integrated out"


def keep_data(fit: xr.DataTree) -> xr.DataTree:
    """Adds the group `data`, for our own functions: PyMC overwrites the two that it copies."""
    groups = [fit[name].to_dataset() for name in ("observed_data", "constant_data") if name in fit]
    fit["data"] = xr.merge(groups, compat="no_conflicts").drop_dims("pool", errors="ignore")
    return fit


def add_data(fit: xr.DataTree, observed: xr.Dataset, constant: xr.Dataset) -> None:
    fit["observed_data"] = observed
    fit["constant_data"] = fit["constant_data"].to_dataset().merge(constant)
    keep_data(fit)


def add_predictive(
    fit: xr.DataTree,
    dim: str,
    observed: Mapping[str, np.ndarray],
    draw: Callable[[dict[str, np.ndarray], np.random.Generator], Mapping[str, np.ndarray]],
) -> None:
    """Adds `posterior_predictive`: what `draw` gives by (draw, `dim`), for a few of the draws."""
    posterior = fit["posterior"].to_dataset()
    few = posterior.thin(draw=max(posterior.sizes["draw"] // PREDICTIVE_DRAWS, 1))
    draws = flat_draws(xr.DataTree.from_dict({"posterior": few}))
    fit["posterior_predictive"] = _by_draw(
        few, dim, draw(draws, np.random.default_rng(fit.attrs["seed"]))
    )
    # ArviZ wants the same variables in both groups, so the rest stay as coordinates.
    held = fit["observed_data"].to_dataset()
    held = held.set_coords(list(held.data_vars))
    fit["observed_data"] = held.drop_vars(observed, errors="ignore").assign(
        {name: (dim, values) for name, values in observed.items()}
    )


def add_log_likelihood(
    fit: xr.DataTree, name: str, dim: str, values: np.ndarray, unit: str
) -> None:
    group = _by_draw(fit["posterior"].to_dataset(), dim, {name: values})
    fit["log_likelihood"] = group.assign_attrs(unit=unit)


def side_rates(possessions: Any, actions: Any, shots: Any) -> dict[str, np.ndarray]:
    """What a fit keeps of a side's predictive draws. Whole counts would be larger than the fit."""
    return {
        "actions_per_possession": actions / np.maximum(possessions, 1),
        "shots_per_action": shots / np.maximum(actions, 1),
    }


def smallest_counts(counts: np.ndarray) -> np.ndarray:
    """By side, in a type that holds any replicate too. A season's predictive draws are large."""
    most = counts.reshape(len(counts), -1).sum(axis=1).max()
    return counts.astype("int16" if most < 5000 else "int32")


def team_names(fit: xr.DataTree) -> list[str]:
    return [str(team) for team in fit["posterior"]["team"].to_numpy()]


def variables_of(table: pd.DataFrame, dim: str) -> dict[str, tuple]:
    return {f"{dim}_{name}": (dim, column.to_numpy()) for name, column in table.items()}


def table_in(fit: xr.DataTree, dim: str) -> pd.DataFrame:
    """The fit's data that lie along `dim` alone."""
    columns = {str(name): v.to_numpy() for name, v in fit["data"].items() if v.dims == (dim,)}
    return pd.DataFrame(columns).rename(columns=lambda name: name.removeprefix(f"{dim}_"))


def _by_draw(posterior: xr.Dataset, dim: str, flat: Mapping[str, np.ndarray]) -> xr.Dataset:
    shape, dims = (posterior.sizes["chain"], posterior.sizes["draw"], -1), ("chain", "draw", dim)
    group = xr.Dataset({name: (dims, values.reshape(shape)) for name, values in flat.items()})
    return group.map(rounded).assign_coords({d: posterior[d] for d in dims if d in posterior.dims})
