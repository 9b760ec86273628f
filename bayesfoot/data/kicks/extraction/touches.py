"""The moments at which the ball's velocity changes, as the tracking alone shows them."""

from dataclasses import dataclass

import numpy as np

from bayesfoot.data.kicks.faults import FASTEST_BALL
from bayesfoot.data.tracking.match import Tracking

REACH = 1.5  # m from a player's centre, with the tracking's error
HIGHEST_TOUCH = 3.0  # m; a goalkeeper's hands

_WINDOW = 0.16  # s over which the ball's velocity is taken, before and after
_FAINTEST = 1.0  # m/s of change
_LEAP = 2.0  # m between frames, beyond the fastest kick
_DEPARTURE = 0.7  # s


@dataclass(frozen=True, eq=False)
class Touches:
    """Possible touches, in the order of play. Bounces and the tracker's jitter are among them.

    `distance` and `kick` are (touches, players): each player's metres from the ball, infinite if
    he is absent, and how much this looks like his playing the ball away, up to 1.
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
