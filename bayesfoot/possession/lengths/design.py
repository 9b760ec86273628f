"""Counts of possessions as the integer arrays that the models index with."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import xarray as xr

from bayesfoot.data.counts import OUTCOMES, SIDE, Counts, counts_from, finest_cells
from bayesfoot.errors import InputError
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
        return cls(
            list(teams),
            teams.get_indexer(sides["team"]),
            teams.get_indexer(sides["opponent"]),
            side_of_cells(cells, sides),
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


def side_of_cells(cells: pd.DataFrame, sides: pd.DataFrame) -> np.ndarray:
    keys = ["match", "team"]
    return pd.MultiIndex.from_frame(sides[keys]).get_indexer(pd.MultiIndex.from_frame(cells[keys]))


def partners(sides: pd.DataFrame) -> np.ndarray:
    """The row of each side's opponent, or its own if that never had the ball."""
    found = side_of_cells(sides.assign(team=sides["opponent"]), sides)
    return np.where(found < 0, np.arange(len(sides)), found)


def counts_to_groups(counts: Counts) -> tuple[xr.Dataset, xr.Dataset]:
    """The counts as a fit keeps them: what is observed, and what is constant."""
    cells = finest_cells(counts)
    cells = cells.drop(columns=SIDE).assign(cell_side=side_of_cells(cells, counts.sides))
    small = cells.apply(pd.to_numeric, downcast="integer")
    observed = xr.Dataset({name: ("cell", column.to_numpy()) for name, column in small.items()})
    return observed, xr.Dataset(variables_of(counts.sides, "side"))


def counts_of(fit: xr.DataTree) -> Counts:
    """The counts that a possession model was fitted to."""
    sides, cells = table_in(fit, "side"), table_in(fit, "cell").astype("int64")
    keys = sides.loc[cells.pop("side"), SIDE].reset_index(drop=True)
    return counts_from(keys.join(cells), sides)


def require_whole(fit: xr.DataTree) -> None:
    """Refuses a bundled fit, for work that needs each match's own effects."""
    if league := fit.attrs.get("slimmed"):
        raise InputError(
            f"The bundled fit of {league} leaves out each match's own effects, and this needs "
            f"them. Fit the league, as in bayesfoot.fit('{league}') or with the command `fit`, "
            "and give that fit or its file."
        )
