"""A fit's draws as plain arrays."""

from collections.abc import Iterable, Iterator, Mapping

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


def in_batches(draws: Mapping[str, np.ndarray], size: int) -> Iterator[dict[str, np.ndarray]]:
    for start in range(0, len(next(iter(draws.values()))), size):
        yield {name: values[start : start + size] for name, values in draws.items()}


def rounded(values: xr.DataArray, bits: int = 16) -> xr.DataArray:
    """In float32, with so many significant bits. The zeros after them compress to nothing."""
    mantissa, exponent = np.frexp(values.to_numpy().astype("float32"))
    return values.copy(data=np.ldexp(np.round(mantissa * 2**bits), exponent - bits))
