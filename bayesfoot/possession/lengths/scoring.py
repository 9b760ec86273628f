"""Markov and classical distributions as models of length alone, and their PSIS-LOO scores.

The possessions of one cell are exchangeable, so leaving out any of them gives the same score.
A season's 11,500 cells then stand for its 127,000 possessions, and go to ArviZ a chunk at a time.
"""

import warnings
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import arviz as az
import numpy as np
import pymc as pm
import pytensor.tensor as pt
import xarray as xr

from bayesfoot.data.counts import Counts
from bayesfoot.inference.diagnostics import reported
from bayesfoot.inference.draws import flat_draws
from bayesfoot.inference.spec import ModelSpec
from bayesfoot.inference.storage import spec_of
from bayesfoot.possession.context import total_effect
from bayesfoot.possession.lengths.classical import CLASSICAL, CUT_OFF
from bayesfoot.possession.lengths.design import Design
from bayesfoot.possession.lengths.effects import FAMILIES, distribution_from_effects, parameters_of
from bayesfoot.possession.lengths.model import add_hierarchy, observe_possessions

LENGTH_FAMILIES = (*FAMILIES, *CLASSICAL)
CHUNK = 1_000_000  # draws times cells


def finished_lengths(counts: Counts) -> Design:
    """The possessions that every distribution can score: finished, and within the cut-off.

    How they ended is forgotten, so all of them count as losses.
    """
    cells = counts.cells.assign(loss=lambda c: c["shot"] + c["loss"], shot=0, censored=0)
    kept = cells[(cells["loss"] > 0) & (cells["length"] <= CUT_OFF)]
    return Design.of(replace(counts, cells=kept))


def length_model(design: Design, spec: ModelSpec) -> pm.Model:
    """For a design from `finished_lengths`, and a specification `without_shots`."""
    with pm.Model(coords={"team": design.teams, "side": range(len(design.team))}) as model:
        add_hierarchy(design, spec)
        values, levels = model.named_vars, design.levels()
        if spec.family in CLASSICAL:
            pm.Potential("lengths", _classical(spec, values, pt, levels).log_likelihood(design))
        else:
            observe_possessions(design, spec)
    return model


def log_probability(
    spec: ModelSpec, draws: Mapping[str, np.ndarray], levels: Mapping[str, Any], x: Any
) -> np.ndarray:
    """Of the lengths `x`, which broadcast against (draw, side), for the sides in `levels`."""
    with np.errstate(divide="ignore"):  # far enough into a tail, a probability rounds to 0
        if spec.family in CLASSICAL:
            return _classical(spec, draws, np, levels).log_probability(x)
        return np.log(distribution_from_effects(spec, draws, np, **levels).length_probability(x))


def _classical(
    spec: ModelSpec, values: Mapping[str, Any], xp: Any, levels: Mapping[str, Any]
) -> Any:
    """These distributions' parameters are positive, so their effects act on the log scale."""

    def parameter(name: str) -> Any:
        effect = total_effect(values, name, **levels)
        return values[f"league_{name}"][..., None] * xp.exp(effect)

    return CLASSICAL[spec.family](**{name: parameter(name) for name in parameters_of(spec)})


@dataclass(frozen=True)
class CellScores:
    """For one possession of each cell. A Pareto k above `good_k` marks a doubtful `elpd`."""

    elpd: np.ndarray
    pareto_k: np.ndarray
    good_k: float

    @classmethod
    def exact(cls, log_probabilities: np.ndarray) -> "CellScores":
        """Of a distribution without parameters, which learns nothing from any possession."""
        return cls(log_probabilities, np.full(len(log_probabilities), np.nan), np.inf)


def leave_one_out(fit: xr.DataTree, design: Design, chunk: int = CHUNK) -> CellScores:
    spec, draws, sizes = spec_of(fit), flat_draws(fit), fit["posterior"].sizes
    samples = sizes["chain"] * sizes["draw"]
    ess = az.ess(fit["posterior"].to_dataset()[reported(fit)], method="mean")
    efficiency = np.hstack([values.to_numpy().ravel() for values in ess.values()]).mean() / samples
    elpd, pareto_k, width = [], [], max(1, chunk // samples)
    for start in range(0, len(design.segment), width):
        cells = slice(start, start + width)
        levels = design.levels(design.segment[cells])
        values = log_probability(spec, draws, levels, design.length[cells])
        by_chain = values.reshape(sizes["chain"], sizes["draw"], -1)
        tree = az.from_dict({"log_likelihood": {"length": by_chain}})
        # ArviZ would warn of high Pareto k for each chunk; the comparison's table counts them.
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            scores = az.loo(tree, pointwise=True, reff=efficiency)
        elpd.append(scores.elpd_i.to_numpy())
        pareto_k.append(scores.pareto_k.to_numpy())
    return CellScores(np.concatenate(elpd), np.concatenate(pareto_k), scores.good_k)


def total_and_error(by_cell: np.ndarray, counts: np.ndarray) -> tuple[float, float]:
    """The sum over possessions, and its standard error as ArviZ defines it."""
    total = counts @ by_cell
    return float(total), float(np.sqrt(counts @ (by_cell - total / counts.sum()) ** 2))
