"""A fit's draws as plain arrays."""

from collections.abc import Iterable, Iterator, Mapping

import numpy as np
import xarray as xr

type Draws = Mapping[str, np.ndarray]

LARGE = 200  # elements of a variable


def flat_draws(
    fit: xr.DataTree,
    most: int | None = None,
    dtype: str = "float64",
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
        str(name): values.to_numpy()
        .reshape(total, *values.shape[2:])[chosen]
        .astype(dtype, copy=False)
        for name, values in posterior.data_vars.items()
    }


def in_batches(draws: Draws, size: int) -> Iterator[dict[str, np.ndarray]]:
    for start in range(0, len(next(iter(draws.values()))), size):
        yield {name: values[start : start + size] for name, values in draws.items()}


def correlation(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Pearson's, along the last axis. Importing SciPy's would double a quick command's time."""
    x, y = (one - one.mean(axis=-1, keepdims=True) for one in (x, y))
    return np.vecdot(x, y) / np.sqrt(np.vecdot(x, x) * np.vecdot(y, y))


def rounded(values: xr.DataArray, bits: int = 16) -> xr.DataArray:
    """In float32, with so many significant bits. The zeros after them compress to nothing."""
    dropped, pattern = 24 - bits, values.to_numpy().astype("float32").view("uint32")
    pattern += 1 << (dropped - 1)
    pattern &= 2**32 - 2**dropped
    return values.copy(data=pattern.view("float32"))
