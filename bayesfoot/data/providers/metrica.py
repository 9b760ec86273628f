"""Metrica: events in JSON, and tracking as a CSV for each team or as EPTS text with metadata."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from io import BytesIO
from math import nan
from typing import Annotated, Any, NamedTuple
from xml.etree.ElementTree import Element, SubElement, tostring

import pandas as pd
from msgspec import Meta, field

from bayesfoot.data.events.columns import PASSES, USUAL_PITCH, Pitch
from bayesfoot.data.providers.feeds import Delivery, Feed, KloppyEvents, Provider, Reader
from bayesfoot.data.providers.flat import raw_entries
from bayesfoot.data.providers.kloppy_events import loaded_by, qualifiers_of
from bayesfoot.data.providers.kloppy_tracking import from_kloppy
from bayesfoot.data.providers.records import (
    Entity,
    Point,
    Record,
    attributes,
    event_records,
    identify,
    key_of,
    missing,
    positive,
    read_xml,
    text_at,
    xy_of,
)
from bayesfoot.data.providers.rows import (
    Person,
    Row,
    Sheet,
    changing_ends,
    event_table,
    facing_forward,
    first_of,
    merged,
    position_of,
    small_number,
)
from bayesfoot.data.tracking.assembly import PLAYER_TYPES
from bayesfoot.data.tracking.match import Tracking, pitch_of

_PERIODS = ("first_half", "second_half", "first_extra_half", "second_extra_half")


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

EVENTS = Feed(
    "Metrica events",
    ("type.name", "start.time|start.frame", "period", "team", "subtypes"),
    columns=("type.name", "start.time", "period", "team.id"),
)
METADATA = Feed("Metrica EPTS metadata", ("Metadata", "Metadata.GlobalConfig|Metadata.Players"))
EPTS_FRAMES = Feed("Metrica EPTS frames", opening=r"\d+:(-?\d+\.\d*|NaN)?,")
_CSV_HEAD = r"[^\n]*\n[^\n]*\nPeriod,Frame,"
HOME_FRAMES = Feed("Metrica home frames", opening=rf",,,Home,{_CSV_HEAD}")
AWAY_FRAMES = Feed("Metrica away frames", opening=rf",,,(?!Home,){_CSV_HEAD}")


class Metadata(NamedTuple):
    """`starts` are in seconds on the events' clock. `rightwards` attacks that way first."""

    sheet: Sheet
    pitch: Pitch
    starts: dict[int, float]
    rightwards: str | None


def parse_metadata(root: Element, match: str) -> Metadata:
    teams = {team.attrib["id"]: team for team in root.iterfind(".//Teams/Team[@id]")}
    players = {
        player.attrib["id"]: Person(
            text_at(player, "Name"),
            small_number(text_at(player, "ShirtNumber")),
            position_in(_parameters(player)),
        )
        for player in root.iterfind(".//Players/Player[@id]")
    }
    sheet = Sheet(
        match,
        {key: name for key, team in teams.items() if (name := text_at(team, "Name"))},
        players,
        attributes(root.find(".//Score")).get("idLocalTeam"),
        text_at(root, ".//Session/Start"),
    )
    length, width, rate = (
        positive(text_at(root, f".//{path}"))
        for path in ("FieldSize/Width", "FieldSize/Height", "FrameRate")
    )
    frames = _parameters(root.find(".//GlobalConfig"))
    starts = {
        period: frame / rate
        for period, name in enumerate(_PERIODS, start=1)
        if rate and (frame := positive(frames.get(f"{name}_start")))
    }
    facing = {_parameters(t).get("attack_direction_first_half"): key for key, t in teams.items()}
    pitch = pitch_of(length, width) or USUAL_PITCH
    return Metadata(sheet, pitch, starts, facing.get("left_to_right"))


def position_in(parameters: Mapping[str, Any]) -> str | None:
    is_first = str(parameters.get("position_index")) == "0"
    return position_of(str(parameters.get("position_type"))) or ("goalkeeper" if is_first else None)


def for_kloppy(root: Element) -> bytes:
    """The metadata with stand-ins for what kloppy insists on and we don't use."""
    for player in root.iterfind(".//Players/Player"):
        for shirt in player.findall("ShirtNumber"):
            player.remove(shirt)
        SubElement(player, "ShirtNumber").text = "0"
    for parameters in root.iterfind(".//MatchParameters"):
        parameters.clear()  # the score
    return tostring(root)


def _parameters(element: Element | None) -> dict[str, str | None]:
    found = () if element is None else element.iter("ProviderParameter")
    return {text_at(parameter, "Name") or "": text_at(parameter, "Value") for parameter in found}


class _Word(Record):
    name: str


class _Moment(Point, frozen=True):
    time: Annotated[float, Meta(ge=-1e9, le=1e9)] | None = None


class Event(Record):
    type: _Word
    period: int
    start: _Moment
    team: Entity
    index: int | str | None = None
    subtypes: _Word | list[_Word] | None = None
    end: _Moment | None = None
    player: Entity | None = field(default=None, name="from")
    to: Entity | None = None

    @property
    def details(self) -> set[str]:
        words = self.subtypes or []
        return {word.name for word in (words if isinstance(words, list) else [words])}


def match_table(raws: Sequence[Any], metadata: Metadata, place: str) -> pd.DataFrame:
    events, sheet = event_records(raws, Event, place, "index"), metadata.sheet
    people = [party for event in events for party in (event.player, event.to)]
    names = identify(people)
    named = {key: Person(names.get(key, key)) for key in map(key_of, people) if key}
    teams = {str(event.team.id): event.team.name or str(event.team.id) for event in events}
    teams |= {str(event.team.id): event.team.name for event in events if event.team.name}
    sheet = sheet._replace(teams=teams | sheet.teams, players=merged(sheet.players, named))
    table = event_table(_rows(events, metadata.pitch, place), sheet, place)
    # The clock runs on through the match, and the metadata may be that of a clip.
    first = table.groupby("period")["time"].transform("min")
    start = table["period"].map(metadata.starts).astype(float)
    start = start.where((first - start).round(3).between(0, _LONGEST_WAIT_FOR_KICK_OFF), first)
    table = table.assign(time=(table["time"] - start).round(3))
    return facing_forward(table, changing_ends(metadata.rightwards, teams))


def from_dataset(loaded: KloppyEvents) -> pd.DataFrame:
    dataset, sheet, pitch, place = loaded
    raws: dict[object, Any] = {}  # kloppy repeats a kick's for the ball's going out
    for event in dataset.events:
        if raw := event.raw_event:
            # It keeps a set piece only as a qualifier of the kick.
            marks = {mark.replace("_", " ") for mark in qualifiers_of(event)}
            for name in _SET_PIECES.keys() & marks:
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
        player = key_of(event.player)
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
            recipient_id=key_of(event.to),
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


def read_events(delivery: Delivery) -> pd.DataFrame:
    raws = raw_entries(delivery.file, Event, "data")
    file = delivery.get(METADATA)
    metadata = parse_metadata(read_xml(file) if file else Element("main"), delivery.match)
    return match_table(raws, metadata, delivery.place)


def read_csv_frames(delivery: Delivery, pitch: Pitch | None) -> Tracking:
    from kloppy import metrica  # slow to import

    files = [delivery.file, delivery.need(AWAY_FRAMES)]
    dataset = loaded_by(metrica.load_tracking_csv, files, HOME_FRAMES.title, coordinates="metrica")
    return from_kloppy(dataset, delivery.match, delivery.place, pitch)


def read_epts_frames(delivery: Delivery, pitch: Pitch | None) -> Tracking:
    from kloppy import metrica  # slow to import

    root = read_xml(delivery.need(METADATA))
    people = parse_metadata(root, delivery.match).sheet.players
    load = partial(metrica.load_tracking_epts, BytesIO(for_kloppy(root)))
    dataset = loaded_by(load, [delivery.file], EPTS_FRAMES.title, coordinates="metrica")
    tracking = from_kloppy(dataset, delivery.match, delivery.place, pitch)
    listed = pd.DataFrame([people.get(key, Person()) for key in tracking.players["id"]])
    return replace(tracking, players=tracking.players.assign(**listed).astype(PLAYER_TYPES))


PROVIDER = Provider(
    "metrica",
    events=(Reader(EVENTS, read_events, (METADATA,)),),
    tracking=(
        Reader(HOME_FRAMES, read_csv_frames, (AWAY_FRAMES,)),
        Reader(EPTS_FRAMES, read_epts_frames, (METADATA,)),
    ),
    from_dataset=from_dataset,
)
