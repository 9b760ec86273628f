"""Where everybody is when each pass is played. Places and velocities are complex: x + iy."""

from dataclasses import dataclass, fields, replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from bayesfoot.data.kicks.reading import Kicks
from bayesfoot.passing.position_error import errors_of
from bayesfoot.passing.situations import is_typed

NOWHERE = 500 + 500j  # the place of a slot that no player fills
_DEAD_BALLS = ("free_kick", "goal_kick", "kick_off")


class Side(NamedTuple):
    """One side's players by (pass, slot). `row` is each one's in `contenders`, or −1."""

    row: np.ndarray
    place: np.ndarray
    velocity: np.ndarray  # 0 where it isn't known
    is_keeper: np.ndarray
    is_unseen: np.ndarray  # the place is the provider's estimate

    @classmethod
    def of(cls, players: pd.DataFrame, passes: int) -> "Side":
        kick = players["kick"].to_numpy()
        slot = np.arange(len(kick)) - np.searchsorted(kick, kick)

        def laid_out(values: np.ndarray, empty: np.generic) -> np.ndarray:
            table = np.full((passes, slot.max(initial=0) + 1), empty)
            table[kick, slot] = values
            return table

        return cls(
            laid_out(players.index.to_numpy(), np.intp(-1)),
            laid_out(_complex(players, "x", "y"), np.complex64(NOWHERE)),
            laid_out(np.nan_to_num(_complex(players, "vx", "vy")), np.complex64(0)),
            laid_out((players["position"] == "goalkeeper").to_numpy(), np.False_),
            laid_out(~players["visible"].to_numpy(bool, na_value=True), np.False_),
        )

    @property
    def soon(self) -> np.ndarray:
        """Where each will be in half a second, which is about where a ball is taken."""
        return self.place + 0.5 * self.velocity

    @property
    def is_there(self) -> np.ndarray:
        return self.place != NOWHERE

    def take(self, passes: np.ndarray) -> "Side":
        return Side(*(part[passes] for part in self))

    def with_unseen(self, places: np.ndarray) -> "Side":
        """With one more slot, for a player who has no row: at these places, or `NOWHERE`."""
        more = np.broadcast_arrays(-1, places, 0, False, places != NOWHERE)
        pairs = zip(self, more, strict=True)
        return Side(*(np.column_stack([part, new.astype(part.dtype)]) for part, new in pairs))


@dataclass(frozen=True)
class Scenes:
    """By pass. Nothing of the kick itself, or of what followed, is here."""

    ball: np.ndarray
    height: np.ndarray
    corner_flag: np.ndarray  # half the pitch's length and width
    passer_velocity: np.ndarray
    is_header: np.ndarray
    is_throw_in: np.ndarray
    is_corner: np.ndarray
    is_dead_ball: np.ndarray
    has_velocities: np.ndarray
    is_typed: np.ndarray  # its positions are exact
    teammates: Side
    opponents: Side

    @classmethod
    def of(cls, kicks: Kicks) -> "Scenes":
        passes, is_passer = kicks.passes, kicks.players["role"] == "passer"
        players = kicks.players[~is_passer].reset_index(drop=True)
        is_ours = players["role"] == "teammate"
        return cls(
            _complex(passes, "x", "y"),
            passes["z"].to_numpy(np.float32),
            _complex(passes, "pitch_length", "pitch_width") / 2,
            np.nan_to_num(_complex(kicks.players[is_passer], "vx", "vy")),
            passes["header"].to_numpy(bool),
            (passes["type"] == "throw_in").to_numpy(),
            (passes["type"] == "corner").to_numpy(),
            passes["type"].isin(_DEAD_BALLS).to_numpy(),
            np.bincount(players["kick"], players["vx"].notna(), len(passes)) > 0,
            is_typed(kicks),
            Side.of(players[is_ours], len(passes)),
            Side.of(players[~is_ours], len(passes)),
        )

    def __len__(self) -> int:
        return len(self.ball)

    def take(self, passes: np.ndarray) -> "Scenes":
        """These passes, by number; one may be taken many times."""
        parts = {field.name: getattr(self, field.name) for field in fields(self)}
        return Scenes(**{name: part.take(passes) for name, part in parts.items()})

    def jittered(self, metres: float, jitter: np.ndarray) -> "Scenes":
        """Moves each tracked pass's ball and players by its own one of the fixed jitters."""
        rows = np.hstack([self.teammates.row, self.opponents.row])
        first = rows.min(axis=1, keepdims=True, where=rows >= 0, initial=rows.max(initial=0))
        errors = errors_of(np.arange(rows.shape[1] + 1))
        size = (metres * ~self.is_typed)[:, None]

        def moved(side: Side) -> Side:
            error = size * (side.row >= 0) * errors[(1 + side.row - first).clip(0), jitter[:, None]]
            return side._replace(place=side.place + error.astype("complex64"))

        ball = self.ball + (size[:, 0] * errors[0, jitter]).astype("complex64")
        return replace(
            self, ball=ball, teammates=moved(self.teammates), opponents=moved(self.opponents)
        )


def _complex(table: pd.DataFrame, real: str, imaginary: str) -> np.ndarray:
    return (table[real].to_numpy(float) + 1j * table[imaginary].to_numpy(float)).astype("complex64")
