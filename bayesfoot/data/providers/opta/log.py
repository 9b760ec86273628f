"""Opta's log of a match, which F24 and MA3 hold under different names, and its clock."""

from bisect import bisect
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime
from math import floor, inf, nan
from statistics import median_low
from typing import Any

from bayesfoot.data.events.columns import KICK_OFF_MINUTES, KICK_OFF_SECONDS
from bayesfoot.data.providers.common.records import Record, epoch_seconds, id_of, missing

PLAYER_OFF, PLAYER_ON, CARD, GOAL, START, SET_UP, NEW_FORMATION = 18, 19, 17, 16, 32, 34, 40
_AFTER_INTERVAL = {10: 2, 11: 3, 12: 4, 13: 5}
_SHOT_TIMESTAMP = 374
_CLOCKS_AGREE = 10.0  # seconds
_HOUR = 3600.0


class Qualifier(Record):
    qualifier_id: int
    value: Any = None


class Event(Record):
    """As F24 names the fields. What only some types need is asked for where it is used."""

    type_id: int
    period_id: int
    id: str | int | None = None
    min: int | None = None
    sec: int | None = None
    timestamp: str | None = None
    team_id: str | int | None = None
    player_id: str | int | None = None
    player_name: str | None = None
    outcome: int | None = None
    x: float | None = None
    y: float | None = None
    qualifiers: Sequence[Qualifier] = ()

    @property
    def team(self) -> str | None:
        return id_of(self.team_id)

    @property
    def player(self) -> str | None:
        return id_of(self.player_id)

    @property
    def details(self) -> dict[int, Any]:
        return {qualifier.qualifier_id: qualifier.value for qualifier in self.qualifiers}

    def lacks(self, field: str, place: str) -> Exception:
        name = type(self).__struct_encode_fields__[self.__struct_fields__.index(field)]
        return missing(place, self.id, name)


def in_order(events: Sequence[Event], place: str) -> list[tuple[int, float, Event]]:
    """The period and time of each event of play, by the match clock and then the file's order."""
    periods, intervals = defaultdict(list), defaultdict(list)
    for event in events:
        if event.period_id in KICK_OFF_MINUTES:
            periods[event.period_id].append(event)
        elif event.type_id in (CARD, PLAYER_OFF, PLAYER_ON, NEW_FORMATION):
            intervals[_AFTER_INTERVAL.get(event.period_id)].append((0.0, event))
    return [
        (period, time, event)
        for period in sorted(periods)
        for time, event in (*intervals[period], *_timed(periods[period], period, place))
    ]


def _timed(events: list[Event], period: int, place: str) -> list[tuple[float, Event]]:
    starts = [event for event in events if event.type_id == START]
    # Youth matches have shorter halves.
    kick_off = next((_clock(e) for e in starts if _clock(e) >= 0), KICK_OFF_SECONDS[period])
    clocks = [_clock(event) - kick_off for event in events]
    stamps = [_stamp(event) for event in events]
    start = _start([_stamp(event) for event in starts], stamps, clocks)
    stamps = [stamp - start for stamp in stamps]
    for number, (event, clock, stamp) in enumerate(zip(events, clocks, stamps, strict=True)):
        if clock >= 0:
            continue
        if stamp > -inf:
            clocks[number] = max(floor(stamp), 0)
        elif clock < 0 or event.type_id == START:
            clocks[number] = 0
        else:
            raise event.lacks("min" if event.min is None else "sec", place)
    order = sorted(range(len(events)), key=clocks.__getitem__)
    times = _never_backwards([clocks[n] for n in order], [stamps[n] for n in order])
    return [(time, events[number]) for time, number in zip(times, order, strict=True)]


def _start(stated: list[float], stamps: list[float], clocks: list[float]) -> float:
    """When the period began: as stated, unless most timestamps say otherwise."""
    pairs = zip(stamps, clocks, strict=True)
    implied = [stamp - clock for stamp, clock in pairs if clock >= 0 and stamp > -inf]
    if not implied:
        return next(iter(stated), nan)
    usual = median_low(implied)
    # The clock drops the fraction of a second, so the earliest of the usual ones is nearest.
    earliest = min(start for start in implied if start > usual - 1)
    return next((start for start in stated if abs(start - usual) <= _CLOCKS_AGREE), earliest)


def _never_backwards(clocks: list[float], stamps: list[float]) -> list[float]:
    """The timestamps, which are finer. Where two cross, the one further from its clock gives way.

    For an event that was added afterwards the timestamp may be when that was done.
    """
    pairs = enumerate(zip(clocks, stamps, strict=True))
    lags = {n: stamp - clock for n, (clock, stamp) in pairs if abs(stamp - clock) <= _CLOCKS_AGREE}
    usual = median_low(lags.values()) if lags else 0.0
    times = [stamps[n] if n in lags else float(clock) for n, clock in enumerate(clocks)]
    settled: list[int] = []
    for number in sorted(range(len(times)), key=lambda n: abs(lags.get(n, inf) - usual)):
        at = bisect(settled, number)
        earliest = times[settled[at - 1]] if at else 0.0
        latest = times[settled[at]] if at < len(settled) else inf
        times[number] = min(max(times[number], earliest), latest)
        settled.insert(at, number)
    return times


def _clock(event: Event) -> float:
    known = event.min is not None and event.sec is not None and max(event.min, event.sec) < _HOUR
    return 60 * max(event.min or 0, -1) + max(event.sec or 0, -1) if known else nan


def _stamp(event: Event) -> float:
    """A goal is stamped as the ball goes in, and a qualifier says when it was struck."""
    stamp = _seconds(event.timestamp)
    if event.type_id == GOAL:
        # The qualifier is in London's time, which may be an hour from the timestamp's.
        early = (stamp - _seconds(event.details.get(_SHOT_TIMESTAMP)) + _HOUR / 2) % _HOUR
        if abs(early - _HOUR / 2) <= _CLOCKS_AGREE:
            return stamp - (early - _HOUR / 2)
    return stamp


def _seconds(timestamp: object) -> float:
    with suppress(ValueError, OverflowError):
        return epoch_seconds(datetime.fromisoformat(str(timestamp)))
    return nan
