"""Kicks as plain arrays. Nothing that is known only after the kick gets past this point.

`Situations` are for a struck ball. `Scenes` are for a pass as meant, and their places and
velocities are complex: x + iy.
"""

from dataclasses import dataclass, fields, replace
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from bayesfoot.data.kicks.columns import MOVED
from bayesfoot.data.kicks.reading import Kicks
from bayesfoot.errors import InputError
from bayesfoot.passing.position_error import errors_of

TEAMMATE, OPPONENT, OUT = range(3)
_NO_OFFSIDE = ("throw_in", "goal_kick", "corner")
_PARTIAL = 10  # a frame with fewer opponents shows only a part of the pitch
NOWHERE = 500 + 500j  # the place of a slot that no player fills
_DEAD_BALLS = ("free_kick", "goal_kick", "kick_off")


def contenders(kicks: Kicks) -> pd.DataFrame:
    """The players who may receive: all but the passer. Arrays by player follow these rows."""
    return kicks.players[kicks.players["role"] != "passer"].reset_index(drop=True)


def is_struck(kicks: Kicks) -> np.ndarray:
    """Whether each pass has the velocities of the ball and all players, as a struck ball needs."""
    unknown = np.bincount(kicks.players["kick"], kicks.players["vx"].isna(), len(kicks))
    return kicks.passes["vx"].notna().to_numpy() & (unknown == 0)


def is_typed(kicks: Kicks) -> np.ndarray:
    """Whether each pass was typed, so that its positions are exact and its frame is whole.

    Extraction writes a `frame_age`, or says of everybody whether they are `visible`. A `time`
    tells nothing, since anybody may type one.
    """
    unsaid = np.bincount(kicks.players["kick"], kicks.players["visible"].isna(), len(kicks))
    return kicks.passes["frame_age"].isna().to_numpy() & (unsaid > 0)


def by_slot(kick: np.ndarray, passes: int, values: np.ndarray, empty: object) -> np.ndarray:
    """Lays players' `values` out by (pass, slot). `kick` has their passes, in rising order."""
    slot = np.arange(len(kick)) - np.searchsorted(kick, kick)
    table = np.full((passes, slot.max(initial=0) + 1, *values.shape[1:]), empty, values.dtype)
    table[kick, slot] = values
    return table


@dataclass(frozen=True)
class Situations:
    launch: np.ndarray  # (passes, 6): x, y, z, vx, vy, vz
    pitch: np.ndarray  # (passes, 2): length, width
    frame_age: np.ndarray  # (passes,)
    is_typed: np.ndarray  # (passes,): its positions are exact
    is_measured: np.ndarray  # (passes,): its launch was measured in flight, past any block
    is_searched: np.ndarray  # (passes,): its launch is one that might have been
    cut: np.ndarray  # (passes,): the metres after which a block ends it, or infinity
    first_player: np.ndarray  # (passes + 1,)
    players: np.ndarray  # (players, 4): x, y, vx, vy
    side: np.ndarray  # (players,): TEAMMATE or OPPONENT
    shift: np.ndarray  # (players,): x + iy, by which an edit has moved each from the ball

    @classmethod
    def of(cls, kicks: Kicks) -> "Situations":
        def array(table: pd.DataFrame, *columns: str) -> np.ndarray:
            return np.column_stack([table[column].to_numpy(float) for column in columns])

        if not kicks.are_struck:
            raise InputError(
                f"{kicks.source}: this judges a ball that has been struck, so it needs the "
                "velocities of the ball and of every player. Without them, judge passes as meant."
            )
        passes, players = kicks.passes, kicks.players
        contends = (players["role"] != "passer").to_numpy()
        return cls(
            array(passes, "x", "y", "z", "vx", "vy", "vz"),
            array(passes, "pitch_length", "pitch_width"),
            np.nan_to_num(passes["frame_age"].to_numpy(float)),
            is_typed(kicks),
            passes["frame_age"].notna().to_numpy(),
            np.zeros(len(passes), bool),
            np.full(len(passes), np.inf),
            np.searchsorted(players["kick"].to_numpy()[contends], np.arange(len(passes) + 1)),
            array(players, "x", "y", "vx", "vy")[contends],
            np.where(players["role"] == "opponent", OPPONENT, TEAMMATE)[contends],
            np.nan_to_num(array(players, *MOVED))[contends] @ [1, 1j],
        )

    def __len__(self) -> int:
        return len(self.launch)

    def take(self, passes: np.ndarray) -> "Situations":
        """These passes, by number; one may be taken many times."""
        sizes = np.diff(self.first_player)[passes]
        first = np.concatenate([[0], sizes.cumsum()])
        rows = np.repeat(self.first_player[passes] - first[:-1], sizes) + np.arange(first[-1])
        by_pass = (getattr(self, field.name)[passes] for field in fields(self)[:-4])
        by_player = (part[rows] for part in (self.players, self.side, self.shift))
        return Situations(*by_pass, first, *by_player)  # type: ignore

    @cached_property
    def kick(self) -> np.ndarray:
        """Each player's pass."""
        return np.repeat(np.arange(len(self)), np.diff(self.first_player))

    @cached_property
    def slot(self) -> np.ndarray:
        """Each player's place among the players of that pass."""
        return np.arange(len(self.kick)) - self.first_player[self.kick]

    @cached_property
    def takers(self) -> np.ndarray:
        """(passes, 3): how many team-mates and opponents there are, and 1 for the touchline."""
        counts = np.bincount(3 * self.kick + self.side, minlength=3 * len(self)).reshape(-1, 3)
        counts[:, OUT] = 1
        return counts

    @cached_property
    def heading(self) -> np.ndarray:
        """(passes, 2): the ball's direction on the ground, or 0 for a ball at rest."""
        velocity = self.launch[:, 3:5]
        return velocity / np.maximum(np.hypot(*velocity.T), 1e-9)[:, None]

    def to_line(self, margin: float | np.ndarray) -> np.ndarray:
        """How far each ball travels before it is `margin` beyond a line that it is heading for."""
        room = self.pitch / 2 + margin - np.sign(self.heading) * self.launch[:, :2]
        return (room / np.maximum(np.abs(self.heading), 1e-9)).min(axis=1).clip(0)


def offside(kicks: Kicks) -> np.ndarray:
    """Whether each of `contenders` is a team-mate beyond halfway, the ball and the second-last
    opponent. A goalkeeper whom a camera's frame lacks is taken to be behind the others.
    """
    players, passes = contenders(kicks), kicks.passes
    kick, x = players["kick"].to_numpy(), players["x"].to_numpy(float)
    theirs = (players["role"] == "opponent").to_numpy()
    opponents = np.bincount(kick, theirs, len(passes))
    keepers = np.bincount(kick, theirs & (players["position"] == "goalkeeper"), len(passes))
    keeper_unseen = ~is_typed(kicks) & (keepers == 0) & (opponents < _PARTIAL)
    rank = np.where(keeper_unseen, 1, 2)
    deepest_last = np.lexsort([np.where(theirs, x, -np.inf), kick])
    ends = np.searchsorted(kick, np.arange(len(passes)), side="right")
    line = np.where(opponents >= rank, x[deepest_last[np.maximum(ends - rank, 0)]], np.inf)
    line = np.maximum(np.maximum(line, passes["x"].to_numpy(float)), 0)
    line[passes["type"].isin(_NO_OFFSIDE).to_numpy()] = np.inf
    return ~theirs & (x > line[kick])


class Side(NamedTuple):
    """One side's players by (pass, slot). `row` is each one's in `contenders`, or −1."""

    row: np.ndarray
    place: np.ndarray
    velocity: np.ndarray  # 0 where it isn't known
    is_keeper: np.ndarray
    is_unseen: np.ndarray  # the place is the provider's estimate

    @classmethod
    def of(cls, players: pd.DataFrame, passes: int) -> "Side":
        laid_out = partial(by_slot, players["kick"].to_numpy(), passes)
        return cls(
            laid_out(players.index.to_numpy(), -1),
            laid_out(_complex(players, "x", "y"), NOWHERE),
            laid_out(np.nan_to_num(_complex(players, "vx", "vy")), 0),
            laid_out((players["position"] == "goalkeeper").to_numpy(), False),
            laid_out(~players["visible"].to_numpy(bool, na_value=True), False),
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
        players = contenders(kicks)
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
