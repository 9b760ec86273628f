"""A fit's draws as plain arrays."""

from collections.abc import Iterable

import numpy as np
import xarray as xr


def flat_draws(
    fit: xr.DataTree,
    most: int | None = None,
    *,
    variables: Iterable[str] | None = None,
    group: str = "posterior",
) -> dict[str, np.ndarray]:
    """Each variable with all chains on one first axis, thinned evenly to `most` draws."""
    posterior = fit[group].to_dataset()
    if variables is not None:
        posterior = posterior[list(variables)]
    total = posterior.sizes["chain"] * posterior.sizes["draw"]
    chosen = np.linspace(0, total - 1, min(most or total, total)).astype(int)
    return {
        str(name): values.to_numpy().reshape(total, *values.shape[2:])[chosen].astype(float)
        for name, values in posterior.data_vars.items()
    }
