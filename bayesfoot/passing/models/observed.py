"""What the observed variables of any family's PyMC model give: refits, replicates and LOO."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pymc as pm
import pytensor
import pytensor.tensor as pt
import xarray as xr
from pymc.model.transform.conditioning import remove_value_transforms

from bayesfoot.inference.draws import flat_draws
from bayesfoot.inference.hierarchy import POOLS
from bayesfoot.inference.laplace import UNCOMPILED, Laplace

REFIT_DRAWS = 100
BLOCKS, LEAST_IN_BLOCK = 100, 4
PRECISION = 1 / 32  # of a block's log-likelihood, which then compresses well
UNIT = "a block of passes: with n blocks, every nth pass"


def log_likelihood_by_pass(model: pm.Model) -> Any:
    total = pt.zeros(max(len(_passes_of(model, variable)) for variable in model.observed_RVs))
    for variable, logp in zip(
        model.observed_RVs, model.logp(model.observed_RVs, sum=False), strict=True
    ):
        total = total[_passes_of(model, variable)].inc(logp)
    return total


def _passes_of(model: pm.Model, variable: Any) -> np.ndarray:
    return np.array(model.coords[model.named_vars_to_dims[variable.name][0]], int)


def laplace_refits(
    model: pm.Model, folds: np.ndarray, rng: np.random.Generator
) -> Iterator[dict[str, np.ndarray]]:
    """Draws of the free variables, with each fold of passes held out in turn."""
    fitted = pytensor.shared(np.ones(len(folds)))
    # Term by term, since PyMC's own sum fails uncompiled when there are over 32.
    prior = sum(term.sum() for term in model.logp([*model.free_RVs, *model.potentials], sum=False))
    laplace = Laplace(model, prior + (fitted * log_likelihood_by_pass(model)).sum())
    for fold in np.unique(folds):
        fitted.set_value((folds != fold).astype(float))
        yield laplace.draws(REFIT_DRAWS, rng)


def simulated_completions(
    model: pm.Model, fit: xr.DataTree, most: int | None = None, *, new_matches: bool = False
) -> Iterator[np.ndarray]:
    """For each draw, which passes the model's own random method completes."""
    dims = model.named_vars_to_dims
    given = [v for v in model.free_RVs if not (new_matches and "match" in dims.get(v.name, ()))]
    seed = [int(fit.attrs["seed"]), int(new_matches)]
    return _by_draw(given, model.observed_RVs[0] > 0, fit, most, seed)


def blocks_of(passes: int, matches: int) -> np.ndarray:
    """Each pass's block. A block samples the whole data, so that it has little say in any one
    parameter, which is what PSIS-LOO needs. Matches bring parameters, and so more blocks.
    """
    return np.arange(passes) % max(1, min(passes // LEAST_IN_BLOCK, max(BLOCKS, 2 * matches)))


def block_groups(model: pm.Model, fit: xr.DataTree, block: np.ndarray) -> dict[str, xr.Dataset]:
    """ArviZ's groups by block, so that they give no pass away and don't grow with the data."""
    plain, posterior = remove_value_transforms(model), fit["posterior"]
    shape = (posterior.sizes["chain"], posterior.sizes["draw"], -1)

    def group(name: str, values: np.ndarray) -> xr.Dataset:
        coords = {"chain": posterior["chain"].data, "draw": posterior["draw"].data}
        coords = (coords if values.ndim > 1 else {}) | {"block": np.arange(block.max() + 1)}
        return xr.Dataset({name: (tuple(coords), values)}, coords, {"unit": UNIT})

    def totals(by_draw: Iterator[np.ndarray]) -> np.ndarray:
        return np.reshape([np.bincount(block, by_pass) for by_pass in by_draw], shape)

    logp = totals(_by_draw(plain.value_vars, log_likelihood_by_pass(plain), fit))
    likelihood = group("completed", np.round(logp / PRECISION) * PRECISION)
    likelihood["completed"].encoding = {
        "dtype": "int32",
        "scale_factor": PRECISION,
        "_FillValue": 2**31 - 1,
    }
    constants = group("passes", np.bincount(block))
    if "centring" in model:  # or PyMC takes the model for another one, and warns
        constants["centring"] = POOLS, model["centring"].get_value()
    observed = model.rvs_to_values[model.observed_RVs[0]].eval(mode=UNCOMPILED) > 0
    simulated = totals(simulated_completions(model, fit))
    # ArviZ pairs the first three by name, though the likelihood is of all that was observed.
    return {
        "log_likelihood": likelihood,
        "observed_data": group("completed", np.bincount(block, observed).astype(np.int32)),
        "posterior_predictive": group("completed", simulated.astype(np.int32)),
        "constant_data": constants,
    }


def _by_draw(
    given: Sequence[Any],
    output: Any,
    fit: xr.DataTree,
    most: int | None = None,
    seed: list[int] | None = None,
) -> Iterator[np.ndarray]:
    # PyMC's own loops keep every pass of every draw, which for a season is gigabytes.
    evaluate = pm.compile(given, output, seed, mode=UNCOMPILED, on_unused_input="ignore")
    draws = flat_draws(fit, most, variables=[variable.name for variable in given])
    return map(evaluate, *(draws[variable.name] for variable in given))
