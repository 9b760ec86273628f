"""Tying events to frames: each period's clock first, then each event's own touch."""

from bisect import bisect_right
from operator import attrgetter
from typing import NamedTuple

import numpy as np
import pandas as pd

from bayesfoot.data.kicks.extraction.clocks import (
    AGREEMENT,
    CLEAR_KICK,
    Offsets,
    Timings,
    clear_kicks,
    clock_offsets,
)
from bayesfoot.data.kicks.extraction.touches import Touches
from bayesfoot.data.tracking.match import Tracking

NO_TOUCH = -1

_SEARCH = 6.0  # s on either side of an event's corrected time
_LATENESS_COST = 0.07  # of `Touches.kick`, a second
_WEAKEST_KICK = 0.15
_NEIGHBOURS = 5  # events, with the one in question
_WATCHED = 0.6  # of the frames
_OVERTAKING = 0.2  # s by which a touch must follow the one before it


class _Chain(NamedTuple):
    """Events given touches in order: the last of them, and the chain `before` it."""

    end: float
    worth: float
    event: int
    touch: int
    before: "_Chain | None"


_END, _WORTH = attrgetter("end"), attrgetter("worth")


def synchronise(tracking: Tracking, touches: Touches, events: pd.DataFrame) -> pd.DataFrame:
    """Return these kicks, in the order of play, with where each one is in the tracking.

    They have `period, time`, and `who` as a tracked player. They gain the `offset` in seconds to
    the tracking's clock, and their `touch`, which is a place in `Touches` or `NO_TOUCH`. The
    corrected time may be `covered` by frames, with the ball and the player `visible`, and the kick
    `agrees` if the player clearly kicks the ball about then. `placed` is false where the offset is
    in doubt, as beside a jump; such an event gets no touch.
    """
    offset, touch = np.full(len(events), np.nan), np.full(len(events), NO_TOUCH)
    covered, visible, agrees, placed = np.zeros((4, len(events)), bool)
    for period, frames in tracking.periods.items():
        in_period = np.flatnonzero(events["period"].to_numpy() == period)
        logged, who = (events[name].to_numpy()[in_period] for name in ("time", "who"))
        own, clock = touches.within(frames), tracking.time[frames]
        times, kick = touches.time[own], touches.kick[own]
        offsets = clock_offsets(Timings(logged, who), clear_kicks(times, kick), clock)
        if offsets is None:
            continue
        offset[in_period], placed[in_period], agrees[in_period] = offsets
        expected = logged + offsets.seconds

        frame = frames.start + np.searchsorted(clock, expected).clip(max=len(clock) - 1)
        covered[in_period] = np.abs(tracking.time[frame] - expected) <= AGREEMENT
        seen = np.isfinite(tracking.ball[frame, 0] + tracking.xy[frame, who, 0]) & (who >= 0)
        visible[in_period] = covered[in_period] & seen

        # A clock that was set back has shuffled the events.
        order = np.flatnonzero(offsets.sure)[np.argsort(expected[offsets.sure], kind="stable")]
        chosen = _aligned(expected[order], who[order], times, kick)
        order, chosen = order[chosen != NO_TOUCH], chosen[chosen != NO_TOUCH]
        # Beside a jump or a gap the kick may not be there, and a nearby touch is no stand-in.
        is_plain = np.abs(times[chosen] - expected[order]) <= AGREEMENT
        is_plain &= kick[chosen, who[order]] >= CLEAR_KICK
        kept = is_plain | (_steady(offsets) & _watched(tracking, frames, expected))[order]
        touch[in_period[order[kept]]] = chosen[kept] + own.start
    return events.assign(
        offset=offset, touch=touch, covered=covered, visible=visible, agrees=agrees, placed=placed
    )


def _steady(offsets: Offsets) -> np.ndarray:
    """Whether the offset holds, without doubt or jump, for a few events on either side of each."""
    jumps = np.abs(np.diff(offsets.seconds, prepend=offsets.seconds[0])) > AGREEMENT
    trouble = pd.Series(jumps | ~offsets.sure).rolling(_NEIGHBOURS, 1, center=True).sum()
    return trouble.to_numpy() == 0


def _watched(tracking: Tracking, frames: slice, times: np.ndarray) -> np.ndarray:
    """Whether the ball is tracked, or known to be dead, for most of the moments around each."""
    known = np.isfinite(tracking.ball[frames, 0]) | ~tracking.in_play[frames]
    clock = tracking.time[frames][known]
    first, last = np.searchsorted(clock, [times - AGREEMENT, times + AGREEMENT])
    return (last - first) * tracking.frame_step >= _WATCHED * 2 * AGREEMENT


def _aligned(
    expected: np.ndarray, who: np.ndarray, times: np.ndarray, kick: np.ndarray
) -> np.ndarray:
    """The touches that suit the events best while keeping their order. An event may get none."""
    starts, stops = np.searchsorted(times, [expected - _SEARCH, expected + _SEARCH])
    counts = np.where(who >= 0, stops - starts, 0)
    events = np.arange(len(who)).repeat(counts)
    touches = np.arange(len(events)) + (starts - (counts.cumsum() - counts))[events]
    lateness = np.abs(times[touches] - expected[events])
    worths = (kick[touches, who[events]] - _WEAKEST_KICK) * (1 - _LATENESS_COST * lateness)
    # An event's touches are tried latest first, so that none can follow another of its own.
    order = np.lexsort((-touches, events))
    order = order[worths[order] > 0]

    # The chains worth extending: each ends later than the one before it, and is worth more.
    chains = [_Chain(-np.inf, 0.0, -1, NO_TOUCH, None)]
    options = (values[order].tolist() for values in (events, touches, times[touches], worths))
    for event, touch, time, worth in zip(*options, strict=True):
        before = chains[bisect_right(chains, time - _OVERTAKING, key=_END) - 1]
        chain = _Chain(time, before.worth + worth, event, touch, before)
        place = bisect_right(chains, time, key=_END)
        if chain.worth > chains[place - 1].worth:
            chains[place : bisect_right(chains, chain.worth, key=_WORTH)] = [chain]
    chosen, chain = np.full(len(who), NO_TOUCH), chains[-1]
    while chain.before:
        chosen[chain.event] = chain.touch
        chain = chain.before
    return chosen
