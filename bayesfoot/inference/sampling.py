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
import xarray as xr

from bayesfoot.errors import InputError
from bayesfoot.inference import diagnostics
from bayesfoot.inference.compiling import CompiledModel
from bayesfoot.inference.draws import LARGE, flat_draws, rounded
from bayesfoot.inference.hierarchy import evidence_from
from bayesfoot.inference.mode import curvature
from bayesfoot.inference.spec import ModelSpec

log = logging.getLogger(__name__)

LIBRARIES = ("bayesfoot", "pymc", "pytensor", "nutpie", "arviz", "numba", "numpy", "xarray")
SAMPLE_STATS = ["diverging", "energy", "logp", "depth", "n_steps", "step_size", "mean_tree_accept"]
NUTPIES = ("draws", "tune", "chains", "target_accept", "seed", "adaptation", "maxdepth")
MOST_DENSE = 400  # coordinates; mixing more of them would cost as much as a gradient
CURVATURES = 8  # points at which it is measured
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
    pilot: bool = True  # a short run first, by which the space is reshaped for the sampler
    pilot_tune: int = 60
    pilot_maxdepth: int = 6
    retry: bool = True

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
        return [self, *harder] if self.retry else [self]


def sample(
    compiled: CompiledModel, spec: ModelSpec, reported: Sequence[str], sampler: Sampler
) -> xr.DataTree:
    """Samples until the diagnostics pass or the attempts run out; `attrs["problems"]` tells which.

    Chains that are only too short are made longer, and any other fault starts a harder attempt.
    """
    attempt, *harder = sampler.attempts()
    earlier, runs = _pilot(compiled, sampler) if sampler.pilot else None, []
    while True:
        log.info(f"Sampling {attempt.chains} chains of {attempt.tune} + {attempt.draws} draws")
        runs.append(_run(compiled, attempt, earlier))
        fit = _joined(runs, reported, sampler.draws)
        if len(runs) > 1 and diagnostics.problems(fit):  # no larger a fit than it takes
            fit = _joined(runs, reported, MOST_KEPT * sampler.draws)
        if not (found := "; ".join(diagnostics.problems(fit))) or not sampler.retry:
            break
        drawn, earlier = sum(run["posterior"].sizes["draw"] for run in runs), fit
        if diagnostics.only_too_short(fit) and drawn < MOST_DRAWN * sampler.draws:
            log.info(f"The chains are too short so far, and are made longer: {found}")
            accept = max(attempt.target_accept, 0.95)  # one divergence would waste all the runs
            attempt = replace(attempt, draws=drawn, target_accept=accept, seed=attempt.seed + 1)
        elif harder:
            log.info(f"Starting again with more care, because of: {found}")
            attempt, runs = harder.pop(0), []
        else:
            break
    _add_priors(fit, spec, np.random.default_rng(sampler.seed))
    fit.attrs |= {
        "problems": found,
        "model": spec.name,
        "specification": spec.to_json(),
        "seed": sampler.seed,
        "sampler": json.dumps(vars(attempt) | {"draws": fit["posterior"].sizes["draw"]}),
        "versions": json.dumps({name: version(name) for name in LIBRARIES}),
    }
    return fit


def _pilot(compiled: CompiledModel, sampler: Sampler) -> xr.DataTree:
    short = Sampler(30, sampler.pilot_tune, 2, 0.7, sampler.seed, maxdepth=sampler.pilot_maxdepth)
    return _run(compiled, short)


def _reshaped(compiled: CompiledModel, earlier: xr.DataTree) -> tuple[CompiledModel, np.ndarray]:
    """The same posterior in a space where it is nearly round, and the `earlier` positions there.

    Each pool is standardised given its spread. Then the smallest variables, which are the
    top of a hierarchy and the most entangled, are mixed so as to undo their mean curvature.
    """
    compiled = compiled.with_data(**evidence_from(compiled.model, flat_draws(earlier, 1000)))
    points = compiled.points(flat_draws(earlier, 4 * CURVATURES))
    sizes = np.array([values.size for values in compiled.initial_values])
    is_dense = [sizes[sizes <= size].sum() <= MOST_DENSE for size in sizes]
    dense = np.flatnonzero(np.repeat(is_dense, sizes))
    precision = np.mean([curvature(compiled.log_density, at, dense) for at in points[::4]], axis=0)
    if not (len(dense) and np.isfinite(precision).all()):
        return compiled, points
    # A log spread's curvature may be nil or negative by chance, but its posterior isn't so wide.
    curvatures, directions = np.linalg.eigh(precision)
    root = (directions / np.sqrt(abs(curvatures).clip(0.25))) @ directions.T
    points[:, dense] = np.linalg.solve(root, points[:, dense].T).T
    return compiled.whitened(dense, root), points


def _run(
    compiled: CompiledModel, sampler: Sampler, earlier: xr.DataTree | None = None
) -> xr.DataTree:
    """One run of NUTS, from PyMC's jittered start or else from some `earlier` draws."""
    if earlier is not None:
        compiled, positions = _reshaped(compiled, earlier)

    def start(seed: int) -> np.ndarray:
        rng, usual = np.random.default_rng(seed), compiled.initial_point
        return usual + rng.uniform(-1, 1, len(usual)) if earlier is None else rng.choice(positions)

    # A blocking call would swallow Ctrl-C and return half a trace as if it were whole.
    running = nutpie.sample(
        compiled.for_nutpie(start),
        **{name: getattr(sampler, name) for name in NUTPIES},
        blocking=False,
        save_warmup=False,
        progress_bar=log.isEnabledFor(logging.INFO) and sys.stderr.isatty(),
    )
    try:
        trace = running.wait()
    except KeyboardInterrupt:
        running.cancel()
        raise
    posterior, log_prior = compiled.posterior(trace["posterior"]["position"].to_numpy())
    for name, values in posterior.items():  # large variables are nearly all of a fit's size
        if values[0, 0].size > LARGE:
            posterior[name] = rounded(values)
    every = trace["sample_stats"].to_dataset()
    stats = every[SAMPLE_STATS].assign(
        reached_max_treedepth=every["maxdepth_reached"],
        **{diagnostics.TOTAL_LOG_LIKELIHOOD: every["logp"] - log_prior},
    )
    return xr.DataTree.from_dict({"posterior": posterior, "sample_stats": stats})


def _joined(runs: list[xr.DataTree], reported: Sequence[str], most: int) -> xr.DataTree:
    """Each chain's runs end to end, thinned to `most` draws unless that might hide a divergence."""
    drawn = sum(run["posterior"].sizes["draw"] for run in runs)
    is_whole = len(runs) == 1 or runs[-1]["sample_stats"]["diverging"].any()
    step = 1 if is_whole else ceil(drawn / most)
    groups = {"/": xr.Dataset(attrs={"reported": json.dumps(list(reported))})}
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
