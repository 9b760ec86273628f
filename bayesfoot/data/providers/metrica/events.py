"""Metrica's events in the table's terms. docs/providers.md has the map."""

from collections.abc import Iterator, Sequence
from math import nan
from typing import Annotated, Any

import pandas as pd
from msgspec import Meta, field

from bayesfoot.data.events.columns import PASSES
from bayesfoot.data.providers.common.feeds import KloppyEvents
from bayesfoot.data.providers.common.kloppy_events import qualifiers_of
from bayesfoot.data.providers.common.records import Record, event_records, missing, xy_of
from bayesfoot.data.providers.common.rows import (
    Row,
    changing_ends,
    event_table,
    facing_forward,
    first_of,
)
from bayesfoot.data.providers.common.squads import Person, merged
from bayesfoot.data.providers.metrica.metadata import Metadata, position_in
from bayesfoot.data.tracking.match import Pitch

_KICKS = ("PASS", "BALL LOST", "BALL OUT")
_SET_PIECES = {
    "CORNER KICK": "corner",
    "FREE KICK": "free_kick",
    "PENALTY": "free_kick",  # one that is passed
    "THROW IN": "throw_in",
    "KICK OFF": "kick_off",
    "GOAL KICK": "goal_kick",
}
_RECOVERIES = {"SAVED": "save", "BLOCKED": "block", "INTERCEPTION": "interception"}
_CHALLENGES = {"AERIAL": "aerial", "DRIBBLE": "dribble", "TACKLE": "tackle"}
_LONGEST_WAIT_FOR_KICK_OFF = 60.0  # seconds


class _Word(Record):
    name: str


class _Party(Record):
    id: str | int | None = None
    name: str | None = None

    @property
    def key(self) -> str | None:
        return self.name if self.id is None else str(self.id)


class _Moment(Record):
    time: Annotated[float, Meta(ge=-1e9, le=1e9)] | None = None
    x: float | None = None
    y: float | None = None


class Event(Record):
    type: _Word
    period: int
    start: _Moment
    team: _Party
    index: int | str | None = None
    subtypes: _Word | list[_Word] | None = None
    end: _Moment | None = None
    player: _Party | None = field(default=None, name="from")
    to: _Party | None = None

    @property
    def details(self) -> set[str]:
        words = self.subtypes or []
        return {word.name for word in (words if isinstance(words, list) else [words])}


def match_table(raws: Sequence[Any], metadata: Metadata, place: str) -> pd.DataFrame:
    events, sheet = event_records(raws, Event, place, "index"), metadata.sheet
    people = [party for event in events for party in (event.player, event.to) if party]
    ids_by_name = {party.name: party.id for party in people if party.name and party.id}
    for party in people:
        party.id = party.id or ids_by_name.get(party.name or "")
    named = {party.key: Person(party.name or party.key) for party in people if party.key}
    teams = {str(event.team.id): event.team.name for event in events if event.team.name}
    ids = {str(event.team.id): str(event.team.id) for event in events}
    sheet = sheet._replace(teams=ids | teams | sheet.teams, players=merged(sheet.players, named))
    table = event_table(_rows(events, metadata.pitch, place), sheet, place)
    # The clock runs on through the match, and the metadata may be that of a clip.
    first = table.groupby("period")["time"].transform("min")
    start = table["period"].map(metadata.starts).astype(float)
    start = start.where((first - start).round(3).between(0, _LONGEST_WAIT_FOR_KICK_OFF), first)
    table = table.assign(time=(table["time"] - start).round(3))
    return facing_forward(table, changing_ends(metadata.rightwards, ids))


def from_dataset(loaded: KloppyEvents) -> pd.DataFrame:
    dataset, sheet, pitch, place = loaded
    raws: dict[object, Any] = {}  # kloppy repeats a kick's for the ball's going out
    for event in dataset.events:
        if raw := event.raw_event:
            # It keeps a set piece only as a qualifier of the kick.
            for name in _SET_PIECES.keys() & {
                mark.replace("_", " ") for mark in qualifiers_of(event)
            }:
                set_piece = {"type": {"name": "SET PIECE"}, "subtypes": {"name": name}}
                raws[name, raw["index"]] = raw | set_piece
            raws[raw["index"]] = raw
    positions = {
        str(player.player_id): Person(position=position_in(player.attributes or {}))
        for team in dataset.metadata.teams
        for player in team.players
    }
    periods = dataset.metadata.periods
    starts = {period.id: pd.Timedelta(period.start_timestamp).total_seconds() for period in periods}
    sheet = sheet._replace(players=merged(positions, sheet.players))
    return match_table(list(raws.values()), Metadata(sheet, pitch, starts, None), place)


def _rows(events: list[Event], pitch: Pitch, place: str) -> Iterator[Row]:
    set_piece = None
    cards: dict[str | None, str] = {}
    for number, event in enumerate(events, start=1):
        name, details = event.type.name, event.details
        index = str(number if event.index is None else event.index)
        if name in ("SET PIECE", "CARD", "CHALLENGE") and not details:
            raise missing(place, index, "subtypes")
        if name == "SET PIECE":
            set_piece = next((word for word in _SET_PIECES if word in details), None)
        if name not in (*_KICKS, "SHOT", "RECOVERY", "CHALLENGE", "CARD"):
            continue
        if event.start.time is None or event.team.id is None:
            raise missing(place, index, "start.time" if event.start.time is None else "team.id")
        x, y = _metres(event.start, pitch)
        player = event.player.key if event.player else None
        row = Row(index, event.period, event.start.time, None, str(event.team.id), player, x=x, y=y)
        if name in _KICKS:
            yield from _kick(row, event, _SET_PIECES.get(set_piece or ""), pitch)
        elif name == "SHOT":
            on_target = bool(details & {"GOAL", "SAVED"})
            row = row.shot("head" if "HEAD" in details else "foot", set_piece)
            yield row._replace(success=on_target, goal="GOAL" in details)
        elif name == "RECOVERY":
            yield row._replace(type=first_of(_RECOVERIES, details) or "recovery")
        elif name == "CHALLENGE":
            yield _challenge(row, details)
        elif (earlier := cards.get(player)) != "red":  # a second yellow may be logged as both
            card = "yellow" if details == {"YELLOW"} and not earlier else "red"
            cards[player or index] = card
            yield row._replace(type="card", card=card, x=nan, y=nan)
        if name in (*_KICKS, "SHOT"):
            set_piece = None


def _challenge(row: Row, details: set[str]) -> Row:
    won = "WON" in details
    if "FAULT" in details:
        return row._replace(type=None if won else "foul")
    if "ADVANTAGE" in details and not won:
        return row._replace(type="advantage")
    return row._replace(type=first_of(_CHALLENGES, details) or "loose_ball", success=won)


def _kick(row: Row, event: Event, restart: str | None, pitch: Pitch) -> Iterator[Row]:
    details, end = event.details, event.end or _Moment()
    end_x, end_y = _metres(end, pitch)
    complete = event.type.name == "PASS" and "OFFSIDE" not in details
    event_type = _kick_type(event, restart)
    if event_type in PASSES:
        kind = "hand" if event_type == "throw_in" else "head" if "HEAD" in details else None
        yield row._replace(
            type=event_type,
            success=complete,
            end_x=end_x,
            end_y=end_y,
            recipient_id=event.to.key if event.to else None,
            kind=None if event_type == "clearance" else kind,
        )
    else:
        yield row._replace(type=event_type, success=None if event_type == "foul" else False)
    if event_type and "OFFSIDE" in details:
        yield row.offside()
    if event.type.name == "BALL OUT" and event_type != "own_goal":
        yield row.implied("out", time=max(end.time or row.time, row.time), x=end_x, y=end_y)


def _kick_type(event: Event, restart: str | None) -> str | None:
    """Metrica logs a ball that was stolen or handled as it does a failed pass."""
    details = event.details
    if "GOAL" in details:
        return "own_goal"
    if restart or "GOAL KICK" in details:
        return restart or "goal_kick"
    if "HAND BALL" in details:
        return "foul"
    if details == {"END HALF"}:
        return None
    if "CLEARANCE" in details:
        return "clearance"
    travelled = event.type.name == "PASS" or (event.end and event.end.x is not None)
    if details & {"THEFT", "FORCED"} or not (travelled or details):
        return "bad_touch"
    return "cross" if "CROSS" in details else "pass"


def _metres(moment: _Moment, pitch: Pitch) -> tuple[float, float]:
    x, y = xy_of(moment)
    return (x - 0.5) * pitch[0], (0.5 - y) * pitch[1]
