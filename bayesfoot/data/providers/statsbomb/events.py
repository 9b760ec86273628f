"""From StatsBomb's raw events to the event table."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from math import isfinite, nan
from typing import Any

import numpy as np
import pandas as pd

from bayesfoot.data.notices import refusal
from bayesfoot.data.providers.common.records import clock_seconds, event_records, missing
from bayesfoot.data.providers.common.rows import Row, event_table
from bayesfoot.data.providers.common.squads import Person, Sheet, merged, position_of, small_number
from bayesfoot.data.providers.statsbomb import meanings
from bayesfoot.data.providers.statsbomb.records import Entity, Event, Location, word

# The markings' distances from the centre spot, on StatsBomb's pitch of 120 by 80 yards and in
# metres. Places between them are interpolated, so that what was in the box stays in the box.
_ALONG = (0, 10, 38, 42, 48, 54, 60, 120), (0, 9.15, 32.35, 36, 41.5, 47, 52.5, 105)
_ACROSS = (0, 4, 10, 22, 40, 80), (0, 3.66, 9.16, 20.16, 34, 68)
_CLOCK = re.compile(r"\d{1,2}:\d\d:\d\d(\.\d+)?")


def logged_events(raws: Iterable[Any], place: str) -> list[Event]:
    """In StatsBomb's order, which a dictionary or a flat table may have lost."""
    events = event_records(raws, Event, place, "id")
    if all(event.index is not None for event in events):
        events.sort(key=lambda event: event.index or 0)
    once = {
        (event.id or number, event.period, event.timestamp, event.name): event
        for number, event in enumerate(events)
    }
    ids = set()
    for number, event in enumerate(once.values(), start=1):
        if event.id is not None and event.id in ids:  # two events under one id are both kept
            event.id = f"{event.id}-{number}"
        ids.add(event.id)
    return list(once.values())


def match_table(events: Sequence[Event], sheet: Sheet, place: str) -> pd.DataFrame:
    """`sheet` has what other files say. The events supply the names and shirts that it lacks."""
    meanings.fill_gaps(events)
    match = _Match(events, sheet, place)
    rows = [row for number, event in enumerate(events, 1) for row in match.rows(event, number)]
    return event_table(rows, match.sheet(), place)


class _Names:
    """Teams, or players, by id. One that has only a name takes the id that goes with it, if any."""

    def __init__(self, entities: Iterable[Entity | None]) -> None:
        self.by_id: dict[str, str] = {}
        self._ids = {
            one.name: one.id for one in entities if one and one.name and one.id is not None
        }

    def id(self, entity: Entity | None) -> str | None:
        if entity is None or (entity.id is None and not entity.name):
            return None
        name = entity.name or ""
        key = str(self._ids.get(name, name) if entity.id is None else entity.id)
        if name:
            self.by_id[key] = name
        return key


class _Match:
    """Reads a match's events in order, following who plays where."""

    def __init__(self, events: Sequence[Event], sheet: Sheet, place: str) -> None:
        self.given, self.place = sheet, place
        self.teams = _Names(event.team for event in events)
        self.players = _Names(event.player for event in events)
        self.shirts: dict[str | None, int | None] = {}
        self.positions: dict[str | None, str | None] = {}
        self.names_recipients = any(event.pass_ and event.pass_.recipient for event in events)
        self.shot_cell = _cell(events, ("shot",))
        self.cell = _cell(events, ("pass", "carry", "dribble"))

    def sheet(self) -> Sheet:
        named = {key: Person(name) for key, name in self.players.by_id.items()}
        numbered = {key: Person(shirt=shirt) for key, shirt in self.shirts.items() if key}
        players = merged(self.given.players, merged(named, numbered))
        return self.given._replace(teams=self.teams.by_id | self.given.teams, players=players)

    def rows(self, event: Event, number: int) -> Iterator[Row]:
        self._follow(event)
        detail = event.detail
        event_type, success = meanings.meaning(event, self.names_recipients)
        card = meanings.CARDS.get(word(detail.card))
        out = meanings.goes_out(event)
        if not (event_type or card or out):
            return
        row = self._row(event, number)._replace(type=event_type, success=success)
        cell = self.shot_cell if event.name == "shot" else self.cell
        x, y = metres(event.location, cell)
        end_x, end_y = metres(detail.end_location, cell)
        row = row._replace(x=x, y=y)
        if event_type == "shot":
            row = row.shot(word(detail.body_part), word(detail.type), detail.statsbomb_xg)
        if detail.aerial_won:
            yield row.implied("aerial", success=True)
        if event.name == "pass":
            if word(detail.type) == "interception":
                yield row.implied("interception", success=True)
            yield row._replace(
                end_x=end_x,
                end_y=end_y,
                recipient_id=self.players.id(detail.recipient),
                kind=meanings.kind_of_pass(detail),
            )
            if word(detail.outcome) == "pass offside":
                yield row.offside()
        else:
            yield row._replace(
                goal=event_type == "shot" and word(detail.outcome) == "goal",
                recipient_id=self.players.id(detail.replacement),
            )
        if card:
            yield row.implied("card", card=card, x=nan, y=nan)
        if out:
            flight = event.duration if event.duration and isfinite(event.duration) else 0
            where = {"x": end_x, "y": end_y} if event.name in ("pass", "shot") else {}
            yield row.implied("out", time=row.time + flight, **where)

    def _row(self, event: Event, number: int) -> Row:
        label = f"number {number}" if event.id is None else event.id
        team, player = self.teams.id(event.team), self.players.id(event.player)
        if team is None:
            raise missing(self.place, label, "team")
        if event.period is None:
            raise missing(self.place, label, "period")
        if event.timestamp is None:
            raise missing(self.place, label, "timestamp")
        if not _CLOCK.fullmatch(event.timestamp.strip()):
            cause = "`timestamp` isn't a time such as 00:12:34.567"
            raise refusal(f"{self.place}, event {label}", cause)
        return Row(
            f"{self.given.match}-{number}" if event.id is None else str(event.id),
            event.period,
            clock_seconds(event.timestamp),
            None,
            team,
            player,
            position=self.positions.get(player) if player else None,
        )

    def _follow(self, event: Event) -> None:
        """Take positions from the formations and from each event, and pass them to substitutes."""
        for slot in (event.tactics and event.tactics.lineup) or ():
            player = self.players.id(slot.player)
            self.positions[player] = position_of(word(slot.position))
            if (number := small_number(slot.jersey_number)) is not None:
                self.shirts[player] = number
        if event.position and (group := position_of(word(event.position))):
            self.positions[self.players.id(event.player)] = group
        if event.substitution and event.player:
            vacated = self.positions.get(self.players.id(event.player))
            self.positions[self.players.id(event.substitution.replacement)] = vacated


def _cell(events: Sequence[Event], names: tuple[str, ...]) -> float:
    """A place is a cell of a grid: of yards in older matches, and of tenths in newer ones."""
    places = (event.location[:2] for event in events if event.location and event.name in names)
    return 0.1 if any(value and value % 1 > 0 for place in places for value in place) else 1.0


def metres(location: Location | None, cell: float) -> tuple[float, float]:
    x, y, *_ = *(location or []), None, None
    if x is None or y is None:
        return nan, nan
    return _scaled(x - cell / 2 - 60, _ALONG), _scaled(40 + cell / 2 - y, _ACROSS)


@lru_cache(maxsize=8192)
def _scaled(yards: float, markings: tuple[tuple[float, ...], tuple[float, ...]]) -> float:
    return float(np.copysign(np.interp(abs(yards), *markings), yards))
