"""How a fit of any possession model holds its data."""

import pandas as pd
import xarray as xr


def keep_data(fit: xr.DataTree) -> xr.DataTree:
    """Adds the group `data`, for our own functions: PyMC overwrites the two that it copies."""
    groups = [fit[name].to_dataset() for name in ("observed_data", "constant_data") if name in fit]
    fit["data"] = xr.merge(groups, compat="no_conflicts").drop_dims("pool", errors="ignore")
    return fit


def team_names(fit: xr.DataTree) -> list[str]:
    return [str(team) for team in fit["posterior"]["team"].to_numpy()]


def variables_of(table: pd.DataFrame, dim: str) -> dict[str, tuple]:
    return {f"{dim}_{name}": (dim, column.to_numpy()) for name, column in table.items()}


def table_in(fit: xr.DataTree, dim: str) -> pd.DataFrame:
    """The fit's data that lie along `dim` alone."""
    columns = {str(name): v.to_numpy() for name, v in fit["data"].items() if v.dims == (dim,)}
    return pd.DataFrame(columns).rename(columns=lambda name: name.removeprefix(f"{dim}_"))


def terms_of(fit: xr.DataTree) -> list[str]:
    """The terms of the state that a fit's model has."""
    posterior = fit["posterior"]
    return [str(term) for term in posterior["term"].to_numpy()] if "term" in posterior.dims else []
