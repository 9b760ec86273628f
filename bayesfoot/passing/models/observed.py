"""What the observed variables of any pass model give: replicates, and the groups that LOO needs."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pymc as pm
import pytensor
import xarray as xr
from pymc.model.transform.conditioning import remove_value_transforms

from bayesfoot.inference.analysis import add_pointwise
from bayesfoot.inference.draws import flat_draws

# A few thousand evaluations in Python take less time than compiling would. Python's mode
# can't add over 32 terms at once, so sums are left as they were written.
UNCOMPILED = pytensor.compile.Mode("py", "fast_compile").excluding("local_add_canonizer")
BLOCKS, LEAST_IN_BLOCK = 100, 4
PRECISION = 1 / 32  # of a block's log-likelihood, which then compresses well
UNIT = "a block of passes: with n blocks, every nth pass"


def simulated_completions(
    model: pm.Model, fit: xr.DataTree, most: int | None = None, *, new_matches: bool = False
) -> Iterator[np.ndarray]:
    """For each draw, which passes the model's own random method completes."""
    dims = model.named_vars_to_dims
    given = [v for v in model.free_RVs if not (new_matches and "match" in dims.get(v.name, ()))]
    seed = [int(fit.attrs["seed"]), int(new_matches)]
    return (drawn > 0 for (drawn,) in _by_draw(given, model.observed_RVs[:1], fit, most, seed))


def blocks_of(passes: int, matches: int) -> np.ndarray:
    """Each pass's block. A block samples the whole data, so that it has little say in any one
    parameter, which is what PSIS-LOO needs. Matches bring parameters, and so more blocks.
    """
    return np.arange(passes) % max(1, min(passes // LEAST_IN_BLOCK, max(BLOCKS, 2 * matches)))


def add_blocks(fit: xr.DataTree, model: pm.Model, block: np.ndarray, complete: np.ndarray) -> None:
    """Adds ArviZ's groups by block, so that they give no pass away and don't grow with the data."""
    plain, dims = remove_value_transforms(model), model.named_vars_to_dims
    blocks = block[np.concatenate([model.coords[dims[v.name][0]] for v in model.observed_RVs])]
    logps = _by_draw(plain.value_vars, plain.logp(plain.observed_RVs, sum=False), fit)
    totals = np.array([np.bincount(blocks, np.concatenate(logp)) for logp in logps])
    replicated = [np.bincount(block, drawn) for drawn in simulated_completions(model, fit)]
    # ArviZ pairs the groups by name, though the likelihood is of all that was observed.
    add_pointwise(
        fit,
        "completed",
        "block",
        UNIT,
        observed=np.bincount(block, complete).astype(np.int32),
        predicted=np.array(replicated, np.int32),
        log_likelihood=np.round(totals / PRECISION) * PRECISION,
    )
    constants = fit["constant_data"].to_dataset() if "constant_data" in fit else xr.Dataset()
    fit["constant_data"] = constants.assign(passes=("block", np.bincount(block)))


def _by_draw(
    given: Sequence[Any],
    outputs: Sequence[Any],
    fit: xr.DataTree,
    most: int | None = None,
    seed: list[int] | None = None,
) -> Iterator[list[np.ndarray]]:
    # PyMC's own loops keep every pass of every draw, which for a season is gigabytes.
    evaluate = pm.compile(given, outputs, seed, mode=UNCOMPILED, on_unused_input="ignore")
    draws = flat_draws(fit, most, variables=[variable.name for variable in given])
    return map(evaluate, *(draws[variable.name] for variable in given))
