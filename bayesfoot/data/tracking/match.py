"""One match's tracking, as arrays."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from bayesfoot.data.clean.scale import beyond_lines
from bayesfoot.data.events.columns import Pitch
from bayesfoot.errors import find_team, unknown
from bayesfoot.text import counted, printable

SMOOTHING = 0.2  # s on either side of a frame
TOP_SPEED = 12.0  # m/s; anything faster is the tracker's error
_JITTER = 0.5  # m that a player may move between frames, beyond what running explains
_GAP = 1.5  # frames


@dataclass(frozen=True, eq=False)
class Tracking:
    """A match in metres from the centre spot, with its frames in the order of play.

    Attributes
    ----------
    period, time, in_play : ndarray
        A value a frame. `in_play` is true throughout if the source doesn't say.
    players : DataFrame
        `id, team, name, shirt, position`, in the order of the second axis of `xy`.
    xy : ndarray of (frames, players, 2)
        NaN for whoever isn't on the pitch or isn't seen.
    ball : ndarray of (frames, 3)
        NaN where it is missing, and in the last column if only its height is.
    visible : ndarray of (frames, players)
        False for whoever is absent, or only the provider's estimate.
    """

    match: str
    period: np.ndarray
    time: np.ndarray
    players: pd.DataFrame
    xy: np.ndarray
    ball: np.ndarray
    in_play: np.ndarray
    pitch_length: float
    pitch_width: float
    source: str
    visible: np.ndarray

    def __len__(self) -> int:
        return len(self.time)

    def __repr__(self) -> str:
        return f"<Tracking: match {printable(self.match)}, {counted(len(self), 'frame')}>"

    @property
    def pitch(self) -> Pitch:
        """The length and the width in metres."""
        return self.pitch_length, self.pitch_width

    @cached_property
    def teams(self) -> list[str]:
        return list(self.players["team"].unique())

    @cached_property
    def side(self) -> np.ndarray:
        """Each player's team, as its place in `teams`."""
        return pd.factorize(self.players["team"])[0]

    @cached_property
    def frame_step(self) -> float:
        """The usual seconds between frames; infinite if no period has two."""
        steps = np.diff(self.time)[np.diff(self.period) == 0]
        return float(np.median(steps)) if len(steps) else np.inf

    @cached_property
    def run(self) -> np.ndarray:
        """A number for each frame, which changes at every gap and every new period."""
        broken = (np.diff(self.period) != 0) | (np.diff(self.time) > _GAP * self.frame_step)
        return np.concatenate([[0], broken.cumsum()])

    @cached_property
    def periods(self) -> dict[int, slice]:
        """Each period's frames."""
        periods, starts, sizes = np.unique(self.period, return_index=True, return_counts=True)
        return {
            int(period): slice(start, start + size)
            for period, start, size in zip(periods, starts, sizes, strict=True)
        }

    def direction(self, team: str, period: int) -> int:
        """1 if the team attacks towards +x in that period, and −1 if towards −x.

        Whoever has the ball, a team stands on average nearer its own goal than its opponents do.
        """
        team = find_team(team, self.teams)
        if period not in self.periods:
            raise unknown("period", str(period), map(str, self.periods))
        x = self.xy[self.periods[period], :, 0]
        x = x[:: max(1, len(x) // 2000)]
        seen = np.bincount(self.side, np.isfinite(x).sum(axis=0), minlength=2)
        mean_x = np.bincount(self.side, np.nansum(x, axis=0), minlength=2) / np.maximum(seen, 1)
        first_attacks_right = mean_x[0] <= mean_x[1]
        return 1 if first_attacks_right == (team == self.teams[0]) else -1

    def velocities(self, frames: ArrayLike) -> np.ndarray:
        """The players' velocities at those frames, as (frames, players, 2).

        Each is the slope of a straight line through the player's places within `SMOOTHING` of the
        frame, as far as those run without a break. It is NaN for a player who is absent, and
        0 for one seen in that frame alone.
        """
        frames = np.arange(len(self))[np.asarray(frames, dtype=int)].reshape(-1)
        here = self.xy[frames]
        present = np.isfinite(here[..., :1])
        count = present.astype(np.float32)
        sum_t, sum_tt = np.zeros_like(count), np.zeros_like(count)
        sum_x, sum_tx = np.zeros_like(here), np.zeros_like(here)
        longest_stride = TOP_SPEED * self.frame_step + _JITTER
        for way in (-1, 1):
            followed, previous = present, here
            for steps in range(1, int(SMOOTHING / self.frame_step + 0.01) + 1):
                wanted = frames + way * steps
                others = wanted.clip(0, len(self) - 1)
                unbroken = (others == wanted) & (self.run[others] == self.run[frames])
                there = self.xy[others]
                stride = there - previous
                # A leap is the tracker changing its mind about who is who.
                ran = np.hypot(stride[..., :1], stride[..., 1:]) <= longest_stride
                followed = followed & ran & unbroken[:, None, None]
                elapsed = (self.time[others] - self.time[frames]).astype(np.float32)
                t = followed * elapsed[:, None, None]
                moved = np.where(followed, there - here, 0)
                count += followed
                sum_t += t
                sum_tt += t * t
                sum_x += moved
                sum_tx += t * moved
                previous = there
        spread = count * sum_tt - sum_t**2
        slope = (count * sum_tx - sum_t * sum_x) / np.where(spread > 0, spread, np.inf)
        speed = np.hypot(slope[..., :1], slope[..., 1:])
        return np.where(present, slope * (TOP_SPEED / np.maximum(speed, TOP_SPEED)), np.nan)

    def beyond_lines(self, places: np.ndarray) -> np.ndarray:
        """How many metres outside the pitch each place is; negative inside it."""
        return beyond_lines(places[..., 0], places[..., 1], self.pitch)
