"""Counts of possessions as the integer arrays that the models index with."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import xarray as xr

from bayesfoot.data.counts import OUTCOMES, Counts
from bayesfoot.possession.groups import smallest_counts, table_in, variables_of
from bayesfoot.possession.replicates import LAST_BIN


@dataclass(frozen=True)
class Design:
    """A side is one team in one match, and a cell is one side's possessions of one length."""

    teams: list[str]
    team: np.ndarray  # by side
    opponent: np.ndarray  # by side
    side: np.ndarray  # this and the rest are by cell
    length: np.ndarray
    shot: np.ndarray
    loss: np.ndarray
    censored: np.ndarray

    @classmethod
    def of(cls, counts: Counts) -> "Design":
        sides, cells = counts.sides, counts.cells
        teams = pd.Index(sorted({*sides["team"], *sides["opponent"]}))
        keys = ["match", "team"]
        side = pd.MultiIndex.from_frame(sides[keys]).get_indexer(
            pd.MultiIndex.from_frame(cells[keys])
        )
        return cls(
            list(teams),
            teams.get_indexer(sides["team"]),
            teams.get_indexer(sides["opponent"]),
            side,
            *(cells[column].to_numpy(np.int64) for column in ("length", *OUTCOMES)),
        )

    def levels(self, sides: np.ndarray | slice = slice(None)) -> dict[str, np.ndarray | slice]:
        """Which team, opponent and match effect each of these sides has."""
        return {"team": self.team[sides], "opponent": self.opponent[sides], "match": sides}

    def by_side(self, per_cell: np.ndarray) -> np.ndarray:
        return np.bincount(self.side, per_cell, len(self.team))

    def histograms(self, longest: int = LAST_BIN) -> tuple[np.ndarray, np.ndarray]:
        """Finished possessions by (side, length, shot or loss), and censored by (side, length).

        The lengths run from 1 to `longest`, or to one more than any that was seen.
        """
        counts = np.zeros((len(self.team), max(longest, self.length.max() + 1), 3), int)
        counts[self.side, self.length - 1] = np.column_stack([self.shot, self.loss, self.censored])
        counts = smallest_counts(counts)
        return counts[..., :2].copy(), counts[..., 2].copy()


def counts_to_groups(counts: Counts) -> tuple[xr.Dataset, xr.Dataset]:
    """The counts as a fit keeps them: what is observed, and what is constant."""
    design = Design.of(counts)
    cells = {name: ("cell", getattr(design, name)) for name in ("length", *OUTCOMES)}
    observed = xr.Dataset(cells | {"cell_side": ("cell", design.side)})
    return observed, xr.Dataset(variables_of(counts.sides, "side"))


def counts_of(fit: xr.DataTree) -> Counts:
    """The counts that a possession model was fitted to."""
    sides, cells = table_in(fit, "side"), table_in(fit, "cell")
    keys = sides.loc[cells.pop("side"), ["match", "team", "opponent"]].reset_index(drop=True)
    return Counts(cells=keys.join(cells), sides=sides)
