"""The moments at which the ball's velocity changes, and which of them ends each pass."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from bayesfoot.data.kicks.columns import FASTEST_BALL
from bayesfoot.data.tracking.match import Tracking

REACH = 1.5  # m from a player's centre, with the tracking's error
HIGHEST_TOUCH = 3.0  # m; a goalkeeper's hands

_WINDOW = 0.16  # s over which the ball's velocity is taken, before and after
_FAINTEST = 1.0  # m/s of change
_LEAP = 2.0  # m between frames, beyond the fastest kick
_DEPARTURE = 0.7  # s


LONGEST_PASS = 10.0  # s

_KEPT_FOR = 0.6  # s after a touch at which a player who controlled the ball is still with it
_KEPT_WITHIN = 2.0  # m
_FIRM = 2.0  # m/s of change in the ball's velocity
_SAME_SPELL = 2.0  # s at most between a first touch and a kick, if the ball got away between
_LOST_FOR = 1.0  # s without a ball
_CALLED_WITHIN = 0.3  # s
_CLEARLY_OUT = 0.5  # m
_FAR_OUT = 3.0  # m; enough to overrule a source that says the ball is in play
_AT_LINE = 1.0  # m; a ball may be frozen or lost a frame before it crosses


@dataclass(frozen=True, eq=False)
class Touches:
    """Possible touches, in the order of play. Bounces and the tracker's jitter are among them.

    `distance` and `kick` are (touches, players): each player's metres from the ball, infinite if
    absent, and how much this looks like that player's playing the ball away, up to 1.
    `flight` numbers the match's frames by the stretch in which the ball is followed unbroken.
    """

    frame: np.ndarray
    time: np.ndarray
    impulse: np.ndarray
    distance: np.ndarray
    kick: np.ndarray
    flight: np.ndarray

    def within(self, frames: slice) -> slice:
        return slice(*np.searchsorted(self.frame, [frames.start, frames.stop]))


def find_touches(tracking: Tracking) -> Touches:
    ball, time = tracking.ball[:, :2], tracking.time
    stride = _length(np.diff(ball, axis=0))
    unbroken = (np.diff(tracking.run) == 0) & (stride <= FASTEST_BALL * tracking.frame_step + _LEAP)
    flight = np.concatenate([[0], np.cumsum(~unbroken)])
    starts = np.flatnonzero(np.diff(flight, prepend=-1))
    first, last = starts[flight], np.append(starts[1:], len(flight))[flight] - 1

    def velocity(start: np.ndarray, end: np.ndarray) -> np.ndarray:
        return (ball[end] - ball[start]) / np.maximum(time[end] - time[start], 1e-6)[:, None]

    # A ball that appears, as at a restart, counts as having been at rest.
    frames, window = np.arange(len(time)), frames_in(tracking, _WINDOW)
    before = velocity(np.maximum(frames - window, first), frames)
    after = velocity(frames, np.minimum(frames + window, last))
    impulse = np.where(frames < last, _length(after - before), 0)
    # A restart is often marked as in play only once the ball is moving.
    live = tracking.in_play | tracking.in_play[np.minimum(frames + frames_in(tracking, 0.5), last)]
    is_peak = live & (impulse >= _FAINTEST)
    for shift in range(1, (window + 1) // 2 + 1):
        is_peak[shift:] &= (impulse[shift:] > impulse[:-shift]) | (first > frames - shift)[shift:]
        is_peak[:-shift] &= (impulse[:-shift] >= impulse[shift:]) | (last < frames + shift)[:-shift]
    frame = np.flatnonzero(is_peak)

    distance = distances(tracking, frame)
    later = np.minimum(frame + frames_in(tracking, _DEPARTURE), last[frame])
    # A passer whom the camera loses at once is taken to have stood still.
    away = distances(tracking, later)
    away = np.where(np.isfinite(away), away, _length(ball[later] - ball[frame])[:, None])
    speed, speed_before = _length(after[frame]), _length(before[frame])
    struck = (
        0.35 * _saturating(impulse[frame], 6.0)
        + 0.2 * _saturating(speed, 8.0)
        + 0.1 * _saturating(speed - speed_before, 4.0)
    )
    near = 1 / (1 + (distance / (1.2 * REACH)) ** 4)
    reachable = np.where(tracking.ball[frame, 2] > HIGHEST_TOUCH, 0.3, 1.0)
    kick = near * reachable[:, None] * (struck[:, None] + 0.35 * _saturating(away - distance, 2.5))
    return Touches(frame, time[frame], impulse[frame], distance, kick, flight)


def distances(tracking: Tracking, frames: np.ndarray | slice) -> np.ndarray:
    """Each player's metres from the ball, infinite if either is missing."""
    apart = _length(tracking.xy[frames] - tracking.ball[frames, None, :2])
    return np.where(np.isnan(apart), np.inf, apart)


def frames_in(tracking: Tracking, seconds: float) -> int:
    return max(1, round(seconds / tracking.frame_step))


def _length(vectors: np.ndarray) -> np.ndarray:
    return np.sqrt(vectors[..., 0] ** 2 + vectors[..., 1] ** 2)


def _saturating(values: np.ndarray, scale: float) -> np.ndarray:
    return np.tanh(np.maximum(values, 0) / scale)


class Ending(NamedTuple):
    """A `receiver`, or the ball `out`, or else the `doubt` that leaves the pass without an end."""

    frame: int
    receiver: int = -1
    out: bool = False
    doubt: str | None = None


class Receptions:
    """A touch is controlled if the player keeps the ball, or if it is a kick that was logged.

    `kicker` has, for each touch, the player whose event it is, or −1.
    """

    def __init__(self, tracking: Tracking, touches: Touches, kicker: np.ndarray) -> None:
        self._tracking, self._touches = tracking, touches
        frame, every = touches.frame, np.arange(len(touches.frame))
        nearest = touches.distance.argmin(axis=1)
        in_reach = touches.distance[every, nearest] <= REACH
        in_reach &= ~(tracking.ball[frame, 2] > HIGHEST_TOUCH) & (touches.impulse >= _FIRM)
        later = np.minimum(frame + frames_in(tracking, _KEPT_FOR), len(tracking) - 1)
        apart = distances(tracking, later)
        kept = (apart[every, nearest] <= _KEPT_WITHIN) & (apart.argmin(axis=1) == nearest)
        kept &= tracking.in_play[later] & (tracking.run[later] == tracking.run[frame])

        self._toucher = np.where(kicker >= 0, kicker, np.where(in_reach, nearest, -1))
        self._logged = kicker >= 0
        self._controlled = self._logged | (in_reach & kept)
        self._beyond = tracking.beyond_lines(tracking.ball)
        self._stopped = ~tracking.in_play | _long_missing(tracking)
        self._stopped |= self._beyond > (_CLEARLY_OUT if tracking.in_play.all() else _FAR_OUT)

    def after(self, touch: int) -> Ending:
        tracking, touches = self._tracking, self._touches
        start, passer = touches.frame[touch], self._toucher[touch]
        horizon = min(start + frames_in(tracking, LONGEST_PASS), len(tracking) - 1)
        stop = self._stop(start, horizon)
        ahead = np.arange(touch + 1, np.searchsorted(touches.frame, stop, "right"))
        others = self._toucher[ahead] != passer
        # The passer's own jitter, as the ball leaves, isn't the ball coming back.
        ahead = ahead[others | self._logged[ahead]]
        if len(controlled := ahead[self._controlled[ahead]]):
            receiver = int(self._toucher[controlled[0]])
            if receiver == passer:
                return Ending(stop, doubt="the ball came back to the passer")
            own = ahead[(self._toucher[ahead] == receiver) & (ahead <= controlled[0])]
            first = own[touches.time[controlled[0]] - touches.time[own] <= _SAME_SPELL][0]
            return Ending(int(touches.frame[first]), receiver)
        if stop == horizon:
            return Ending(stop, doubt=f"nobody controlled the ball within {LONGEST_PASS:g} s")
        # The ball may rebound from a board before it is called dead.
        lately = max(start + 1, stop - frames_in(tracking, _CALLED_WITHIN))
        if (self._beyond[lately : stop + 1 + tracking.in_play[stop + 1]] > -_AT_LINE).any():
            return Ending(stop, out=True)
        if tracking.in_play[stop + 1]:
            return Ending(stop, doubt="the ball was lost from the tracking")
        return Ending(stop, doubt="play stopped before anybody controlled the ball")

    def _stop(self, start: int, horizon: int) -> int:
        """The last frame in which the ball is still going."""
        frames = slice(start, horizon + 1)
        stopped = self._stopped[frames]
        # A restart begins with a ball that is dead, or outside.
        under_way = np.arange(len(stopped)) > stopped.argmin()
        period = self._tracking.period[frames]
        ends = (stopped & under_way) | (period != period[0])
        ends[1:] |= np.diff(self._tracking.time[frames]) > _LOST_FOR
        return start + int(ends.argmax()) - 1 if ends.any() else horizon


def _long_missing(tracking: Tracking) -> np.ndarray:
    missing = np.isnan(tracking.ball[:, 0])
    spell = np.cumsum(~missing)
    return missing & (np.bincount(spell, missing)[spell] > frames_in(tracking, _LOST_FOR))
