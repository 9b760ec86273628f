"""Counts of possessions as the integer arrays that the models index with."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import xarray as xr

from bayesfoot.data.counts import OUTCOMES, Counts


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


def counts_to_groups(counts: Counts) -> dict[str, xr.Dataset]:
    """The counts as a fit keeps them, so that its checks and its report need nothing else."""
    design = Design.of(counts)
    cells = {name: ("cell", getattr(design, name)) for name in ("length", *OUTCOMES)}
    sides = {f"side_{name}": ("side", column.to_numpy()) for name, column in counts.sides.items()}
    return {
        "observed_data": xr.Dataset(cells | {"cell_side": ("cell", design.side)}),
        "constant_data": xr.Dataset(sides),
    }


def counts_of(fit: xr.DataTree) -> Counts:
    """The counts that a possession model was fitted to."""
    sides = fit["constant_data"].to_dataset().to_dataframe().reset_index(drop=True)
    sides = sides.rename(columns=lambda name: name.removeprefix("side_"))
    cells = fit["observed_data"].to_dataset().to_dataframe().reset_index(drop=True)
    keys = sides.loc[cells.pop("cell_side"), ["match", "team", "opponent"]].reset_index(drop=True)
    return Counts(cells=keys.join(cells), sides=sides)
