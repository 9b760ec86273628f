"""Tying events to frames: each period's clock first, then each event's own touch."""

from bisect import bisect_right
from dataclasses import dataclass
from operator import attrgetter
from typing import NamedTuple

import numpy as np
import pandas as pd

from bayesfoot.data.kicks.touches import Touches
from bayesfoot.data.tracking.match import Tracking

CLEAR_KICK = 0.6  # of `Touches.kick`
AGREEMENT = 1.5  # s between an event, on the corrected clock, and a clear kick by its player
NO_TOUCH = -1

_BIN = 0.5  # s of offset
_BLOCK = 60.0  # s of the events' clock, within which the offset is one number
_WANDER = 45.0  # s that the offset may stray from the period's commonest
_DRIFT_COST, _JUMP_COST = 1.0, 8.0  # in events that agree: for a second of drift, and at most
_SEARCH = 6.0  # s on either side of an event's corrected time
_LATENESS_COST = 0.07  # of `Touches.kick`, a second
_WEAKEST_KICK = 0.15
_OVERTAKING = 0.2  # s by which a touch must follow the one before it


@dataclass(frozen=True, eq=False)
class Synchronised:
    """A value for each event. `offset` is the seconds that take its time to the tracking's clock.

    `touch` is its place in `Touches`, or `NO_TOUCH`. `visible` says that the ball and the player
    are tracked at the corrected time, and `agrees` that he clearly kicks it about then.
    """

    offset: np.ndarray
    touch: np.ndarray
    covered: np.ndarray
    visible: np.ndarray
    agrees: np.ndarray


class _Chain(NamedTuple):
    """Events given touches in order: the last of them, and the chain `before` it."""

    end: float
    worth: float
    event: int
    touch: int
    before: "_Chain | None"


_END, _WORTH = attrgetter("end"), attrgetter("worth")


def synchronise(tracking: Tracking, touches: Touches, events: pd.DataFrame) -> Synchronised:
    """`events` are kicks in the order of play: `period, time`, and `who` as a tracked player."""
    offset, touch = np.full(len(events), np.nan), np.full(len(events), NO_TOUCH)
    covered, visible, agrees = np.zeros((3, len(events)), bool)
    for period, frames in tracking.periods.items():
        in_period = np.flatnonzero(events["period"].to_numpy() == period)
        logged, who = (events[name].to_numpy()[in_period] for name in ("time", "who"))
        own = touches.within(frames)
        times, kick = touches.time[own], touches.kick[own]
        event, lag = _lags(logged, who, times, kick)
        if not len(lag):
            continue
        offset[in_period] = _clock_offsets(logged, event, lag)
        agrees[in_period[event[np.abs(lag - offset[in_period][event]) <= AGREEMENT]]] = True
        expected = logged + offset[in_period]
        chosen = _aligned(expected, who, times, kick)
        touch[in_period] = np.where(chosen == NO_TOUCH, NO_TOUCH, chosen + own.start)

        clock = tracking.time[frames]
        frame = frames.start + np.searchsorted(clock, expected).clip(max=len(clock) - 1)
        covered[in_period] = np.abs(tracking.time[frame] - expected) <= AGREEMENT
        seen = np.isfinite(tracking.ball[frame, 0] + tracking.xy[frame, who, 0]) & (who >= 0)
        visible[in_period] = covered[in_period] & seen
    return Synchronised(offset, touch, covered, visible, agrees)


def _lags(
    logged: np.ndarray, who: np.ndarray, times: np.ndarray, kick: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Every pair of an event and a clear kick by its player: the event, and the time between."""
    events, lags = [np.empty(0, int)], [np.empty(0)]
    for player in np.unique(who[who >= 0]):
        his = np.flatnonzero(who == player)
        kicked = times[kick[:, player] >= CLEAR_KICK]
        kicked = kicked[np.diff(kicked, prepend=-np.inf) > 2 * _BIN]  # one kick, one vote
        events.append(his.repeat(len(kicked)))
        lags.append((kicked - logged[his, None]).ravel())
    return np.concatenate(events), np.concatenate(lags)


def _clock_offsets(logged: np.ndarray, event: np.ndarray, lag: np.ndarray) -> np.ndarray:
    """Each pair votes for its lag. The offset follows the most votes, and pays to move."""
    bins = np.rint(lag / _BIN).astype(int)
    ordered = np.sort(bins)
    support = sum(
        np.searchsorted(ordered, ordered + width, "right")
        - np.searchsorted(ordered, ordered - width)
        for width in (1, 3)
    )
    reach = round(_WANDER / _BIN)
    offsets = (ordered[np.argmax(support)] + np.arange(-reach, reach + 1)) * _BIN

    blocks, block = np.unique(logged // _BLOCK, return_inverse=True)
    near = np.abs(lag - offsets[reach]) <= _WANDER
    votes = np.zeros((len(blocks), len(offsets)))
    np.add.at(votes, (block[event[near]], np.rint((lag[near] - offsets[0]) / _BIN).astype(int)), 1)
    apart = np.abs(offsets[:, None] - offsets)
    votes = votes @ np.exp(-0.5 * apart.clip(max=6) ** 2)  # loggers are about a second out
    cost = np.minimum(_DRIFT_COST * apart, _JUMP_COST)

    best, came_from = votes[0], []
    for block_votes in votes[1:]:
        options = best - cost
        came_from.append(options.argmax(axis=1))
        best = options.max(axis=1) + block_votes
    path = [best.argmax()]
    for previous in reversed(came_from):
        path.append(previous[path[-1]])
    by_block = offsets[path[::-1]]

    # A jump, such as a cut in the video, seldom falls between two blocks.
    found = by_block[block]
    for step in np.flatnonzero(np.abs(np.diff(by_block)) > 2 * AGREEMENT):
        around = np.flatnonzero((block == step) | (block == step + 1))
        before, after = by_block[step : step + 2]
        fits = [np.isin(around, event[np.abs(lag - at) <= AGREEMENT]) for at in (before, after)]
        cut = np.argmax(np.concatenate([[0], np.cumsum(fits[0].astype(int) - fits[1])]))
        found[around[:cut]], found[around[cut:]] = before, after
    return found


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
