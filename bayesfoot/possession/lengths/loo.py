"""PSIS-LOO over possessions, from counts.

The possessions of one cell are exchangeable, so leaving out any of them gives the same score.
A season's 11,500 cells then stand for its 127,000 possessions, and go to ArviZ a chunk at a time.
"""

import warnings
from dataclasses import dataclass

import arviz as az
import numpy as np
import xarray as xr

from bayesfoot.inference.diagnostics import reported
from bayesfoot.inference.draws import flat_draws
from bayesfoot.inference.storage import spec_of
from bayesfoot.possession.lengths.design import Design
from bayesfoot.possession.lengths.length_only import log_probability

CHUNK = 1_000_000  # draws times cells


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
    for start in range(0, len(design.side), width):
        cells = slice(start, start + width)
        levels = design.levels(design.side[cells])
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
