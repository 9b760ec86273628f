"""Kicks as plain arrays. Nothing that is known only after the kick gets past this point."""

from dataclasses import dataclass, fields
from functools import cached_property

import numpy as np
import pandas as pd

from bayesfoot.data.kicks.reading import Kicks
from bayesfoot.errors import InputError

TEAMMATE, OPPONENT, OUT = range(3)
_NO_OFFSIDE = ("throw_in", "goal_kick", "corner")
_PARTIAL = 10  # a frame with fewer opponents shows only a part of the pitch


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
            np.asarray(players.get("shift", np.zeros(len(players))))[contends],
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
