"""From a PyMC model to a posterior that has been through the diagnostics."""

import json
import logging
import secrets
import sys
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from importlib.metadata import version
from math import ceil
from typing import Any

import numpy as np
import nutpie
import pymc as pm
import xarray as xr

from bayesfoot.errors import InputError
from bayesfoot.inference import diagnostics
from bayesfoot.inference.hierarchy import POOLS, best_centring
from bayesfoot.inference.spec import ModelSpec

log = logging.getLogger(__name__)

LIBRARIES = ("bayesfoot", "pymc", "pytensor", "nutpie", "arviz", "numba", "numpy", "xarray")
SAMPLE_STATS = ("diverging", "energy", "logp", "depth", "n_steps", "step_size", "mean_tree_accept")
MOST_DRAWN, MOST_KEPT = 16, 3  # times the draws that were asked for


@dataclass(frozen=True)
class Sampler:
    """The settings of a first attempt, which `sample` lengthens or hardens if it must."""

    draws: int = 1000
    tune: int = 400
    chains: int = 4
    target_accept: float = 0.85
    seed: int = field(default_factory=lambda: secrets.randbits(31))
    adaptation: str = "diag"  # "low_rank" also learns correlations, and suits small models
    maxdepth: int = 10

    def __post_init__(self) -> None:
        for name, least in (("draws", 10), ("tune", 10), ("chains", 2), ("seed", 0)):
            if not least <= getattr(self, name) < 2**63:
                raise InputError(f"{name} must be at least {least}, and below 2^63.")
        if not 0 < self.target_accept < 1:
            raise InputError("target_accept must lie between 0 and 1.")

    def given(self, **settings: Any) -> "Sampler":
        """These settings with a user's choices in place; None is no choice."""
        return replace(self, **{k: v for k, v in settings.items() if v is not None})

    def attempts(self) -> list["Sampler"]:
        harder = [
            replace(
                self,
                draws=self.draws * times,
                tune=self.tune * times,
                target_accept=max(self.target_accept, accept),
                maxdepth=max(self.maxdepth, 10),
            )
            for times, accept in ((2, 0.95), (3, 0.99))
        ]
        return [self, *harder]


def top_level(spec: ModelSpec, name: str, **kwargs: Any) -> Any:
    """Adds the variable `name` to the open PyMC model, with the prior from the model's file."""
    prior = spec.priors[name]
    return getattr(pm, prior.dist)(name, **prior.parameters, **kwargs)


def sample(
    compiled: Any, spec: ModelSpec, reported: Sequence[str], sampler: Sampler, *, pilot: bool = True
) -> xr.DataTree:
    """Samples until the diagnostics pass or the attempts run out; `attrs["problems"]` tells which.

    Chains that are only too short are made longer, and any other fault starts a harder attempt.
    Without a `pilot` run, the first attempt is non-centred.
    """
    if pilot and POOLS in compiled.coords:
        compiled = compiled.with_data(centring=tuned_centring(compiled, sampler.seed))
    attempt, *harder = sampler.attempts()
    runs: list[xr.DataTree] = []
    while True:
        log.info(f"Sampling {attempt.chains} chains of {attempt.tune} + {attempt.draws} draws")
        runs.append(_run(compiled, attempt))
        for times in (1, MOST_KEPT)[: len(runs)]:  # no larger a fit than it takes
            fit = _joined(runs, most=times * sampler.draws)
            fit.attrs["reported"] = json.dumps(list(reported))
            if not (found := "; ".join(diagnostics.problems(fit))):
                break
        if not found:
            break
        drawn = sum(run["posterior"].sizes["draw"] for run in runs)
        if diagnostics.only_too_short(fit) and drawn < MOST_DRAWN * sampler.draws:
            log.info(f"The chains are too short so far, and are made longer: {found}")
            accept = max(attempt.target_accept, 0.95)  # one divergence would waste all the runs
            attempt = replace(attempt, draws=drawn, target_accept=accept, seed=attempt.seed + 1)
        elif harder:
            log.info(f"Starting again with more care, because of: {found}")
            attempt, runs = harder.pop(0), []
        else:
            break
        if POOLS in compiled.coords:
            compiled = compiled.with_data(centring=_centring_from(fit, compiled))
    _add_priors(fit, spec, np.random.default_rng(sampler.seed))
    if POOLS in compiled.coords:  # as the model has it, or PyMC warns that its data have changed
        pools = list(compiled.coords[POOLS])
        centring = xr.DataArray(np.zeros(len(pools)), {POOLS: pools})
        fit["constant_data"] = xr.Dataset({"centring": centring})
    fit.attrs |= {
        "problems": found,
        "model": spec.name,
        "specification": spec.to_json(),
        "seed": sampler.seed,
        "sampler": json.dumps(vars(attempt) | {"draws": fit["posterior"].sizes["draw"]}),
        "versions": json.dumps({name: version(name) for name in LIBRARIES}),
    }
    return fit


def tuned_centring(compiled: Any, seed: int) -> np.ndarray:
    """How far to centre each of the model's pools of effects, from a short pilot run."""
    halfway = compiled.with_data(centring=np.full(len(compiled.coords[POOLS]), 0.5))
    pilot = Sampler(chains=2, tune=120, draws=80, target_accept=0.8, seed=seed)
    return _centring_from(_run(halfway, pilot), compiled)


def _centring_from(fit: xr.DataTree, compiled: Any) -> np.ndarray:
    return np.array([best_centring(fit.posterior[name]) for name in compiled.coords[POOLS]])


def _run(compiled: Any, sampler: Sampler) -> xr.DataTree:
    # A blocking call would swallow Ctrl-C and return half a trace as if it were whole.
    running = nutpie.sample(
        compiled,
        **vars(sampler),
        blocking=False,
        save_warmup=False,
        progress_bar=log.isEnabledFor(logging.INFO) and sys.stderr.isatty(),
    )
    try:
        trace = running.wait()
    except KeyboardInterrupt:
        running.cancel()
        raise
    posterior = trace["posterior"].to_dataset()
    total = diagnostics.TOTAL_LOG_LIKELIHOOD
    stats = trace["sample_stats"].to_dataset()[list(SAMPLE_STATS)].assign({total: posterior[total]})
    return xr.DataTree.from_dict({"posterior": posterior.drop_vars(total), "sample_stats": stats})


def _joined(runs: list[xr.DataTree], most: int) -> xr.DataTree:
    """Each chain's runs end to end, thinned to `most` draws unless that might hide a divergence."""
    if len(runs) == 1:
        return runs[0]
    drawn = sum(run["posterior"].sizes["draw"] for run in runs)
    step = 1 if runs[-1]["sample_stats"]["diverging"].any() else ceil(drawn / most)
    groups = {}
    for name in runs[0].children:
        group = xr.concat([run[name].to_dataset().thin(draw=step) for run in runs], "draw")
        groups[name] = group.assign_coords(draw=np.arange(group.sizes["draw"]))
    return xr.DataTree.from_dict(groups)


def _add_priors(fit: xr.DataTree, spec: ModelSpec, rng: np.random.Generator) -> None:
    """Adds the `prior` and `log_prior` groups, for the top level of the hierarchy."""
    posterior = fit["posterior"].to_dataset()
    draws, densities = {}, {}
    for name, prior in spec.priors.items():
        if name in posterior:
            values = posterior[name]
            draws[name] = values.copy(data=prior.distribution.rvs(values.shape, random_state=rng))
            densities[name] = values.copy(data=prior.distribution.logpdf(values))
    fit["prior"], fit["log_prior"] = xr.Dataset(draws), xr.Dataset(densities)
