"""Passes that share all their effects: one player's, in one match."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from bayesfoot.passing.models.events.table import UNKNOWN

# Each effect, and its dimension.
EFFECTS = {
    "position": "position",
    "passer": "player",
    "team": "team",
    "opponent": "opponent",
    "side": "side",
}


@dataclass(frozen=True)
class Cells:
    """`cell` is each pass's. By effect, `codes` is each cell's place among the `labels`."""

    cell: np.ndarray
    codes: dict[str, np.ndarray]
    labels: dict[str, pd.Index]

    @classmethod
    def of(cls, passes: pd.DataFrame, positions: pd.Series | None = None) -> "Cells":
        """A player's position is the one in `positions`, or else his commonest in these passes."""
        cell = passes.groupby(["match", "team", "player_id"], observed=True).ngroup().to_numpy()
        names = ["match", "team", "opponent", "player_id"]
        first = passes[names].iloc[np.unique(cell, return_index=True)[1]].astype("str")
        played = passes[["player_id", "position"]].astype("str")
        counts = played[played["position"] != UNKNOWN].groupby(list(played)).size()
        usual = counts.sort_values(kind="stable").reset_index().groupby("player_id")["position"]
        position = first["player_id"].map(usual.last()).astype("str").fillna(UNKNOWN)
        if positions is not None:
            position = first["player_id"].map(positions).astype("str").fillna(position)
        columns = {
            "position": position,
            "passer": first["player_id"],
            "team": first["team"],
            "opponent": first["opponent"].fillna(UNKNOWN),
            "side": first["match"] + ": " + first["team"],
        }
        found = {effect: pd.factorize(column, sort=True) for effect, column in columns.items()}
        return cls(cell, {k: v[0] for k, v in found.items()}, {k: v[1] for k, v in found.items()})

    def __len__(self) -> int:
        return len(self.codes["side"])

    @property
    def position_of_passer(self) -> np.ndarray:
        return self.codes["position"][np.unique(self.codes["passer"], return_index=True)[1]]

    def total(self, by_pass: np.ndarray) -> np.ndarray:
        return np.bincount(self.cell, by_pass)
