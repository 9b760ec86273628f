"""How each pass ends: with the next controlled touch, or with the ball out of play."""

from dataclasses import dataclass

import numpy as np

from bayesfoot.data.kicks.extraction.touches import (
    HIGHEST_TOUCH,
    REACH,
    Touches,
    distances,
    frames_in,
)
from bayesfoot.data.tracking.match import Tracking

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


@dataclass(frozen=True)
class Ending:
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
        # The passer's own jitter, as the ball leaves him, isn't his having it back.
        ahead = ahead[others | self._logged[ahead]]
        if len(controlled := ahead[self._controlled[ahead]]):
            receiver = int(self._toucher[controlled[0]])
            if receiver == passer:
                return Ending(stop, doubt="the ball came back to the passer")
            his = ahead[(self._toucher[ahead] == receiver) & (ahead <= controlled[0])]
            first = his[touches.time[controlled[0]] - touches.time[his] <= _SAME_SPELL][0]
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
        ends = (stopped & under_way) | (
            self._tracking.period[frames] != self._tracking.period[start]
        )
        ends[1:] |= np.diff(self._tracking.time[frames]) > _LOST_FOR
        return start + int(ends.argmax()) - 1 if ends.any() else horizon


def _long_missing(tracking: Tracking) -> np.ndarray:
    missing = np.isnan(tracking.ball[:, 0])
    spell = np.cumsum(~missing)
    return missing & (np.bincount(spell, missing)[spell] > frames_in(tracking, _LOST_FOR))
