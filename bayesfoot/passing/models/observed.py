"""What any pass model's likelihood gives: replicates, the groups that LOO needs, and refits."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd
import pymc as pm
import pytensor
import xarray as xr
from pymc.model.transform.conditioning import remove_value_transforms
from scipy import sparse

from bayesfoot.data.kicks.reading import Kicks
from bayesfoot.inference.analysis import add_pointwise
from bayesfoot.inference.compiling import compile_model
from bayesfoot.inference.draws import flat_draws
from bayesfoot.inference.mode import normal_approximation
from bayesfoot.passing.models.protocol import PassModel, as_group

# A few thousand evaluations in Python take less time than compiling would. Python's mode
# can't add over 32 terms at once, so sums are left as they were written.
UNCOMPILED = pytensor.compile.Mode("py", "fast_compile").excluding("local_add_canonizer")
REFIT_DRAWS = 100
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


def completions(groupings: pd.DataFrame, complete: Any, simulated: Iterable[Any]) -> xr.Dataset:
    """By `bin`: its `measure` and `label`, its `passes`, and their `observed` and `replicated`
    completions.

    `groupings` has a row for each pass, and a column for each measure. `simulated` says, for each
    draw, which passes were completed.
    """
    # Passes that share all their groupings are counted together, which is far quicker.
    alike = groupings.groupby([*groupings], dropna=False, observed=True)
    pattern, patterns = alike.ngroup().to_numpy(), alike.size().index.to_frame(index=False)
    bins = pd.concat({name: pd.get_dummies(x) for name, x in patterns.items()}, axis="columns")
    members = sparse.csr_array((bins := bins.loc[:, bins.any()]).to_numpy(float))
    totals = [np.bincount(pattern, one) @ members for one in chain([None, complete], simulated)]
    passes, observed, *replicated = np.array(totals, np.int32)
    table = bins.columns.to_frame(name=["measure", "label"]).assign(
        passes=passes, observed=observed
    )
    return as_group(table, "bin").assign(replicated=(("replicate", "bin"), replicated))


def refits(model: PassModel, kicks: Kicks, folds: np.ndarray, seed: int) -> Iterator[tuple]:
    """Each fold, with a posterior that hasn't seen its passes.

    These take all matches to be alike, because a hierarchy's joint mode overstates its spreads.
    So they give good point predictions, with intervals too narrow for a new match.
    """
    rng, normal = np.random.default_rng(seed), None
    for fold in np.unique(folds):
        seen = kicks.take(folds != fold)
        compiled = compile_model(model.pymc_model(seen, matches_differ=False))
        normal = normal_approximation(compiled.log_density, normal or compiled.initial_point)
        yield fold, model.refitted(compiled.variables(normal.draws(REFIT_DRAWS, rng)), seen, rng)
