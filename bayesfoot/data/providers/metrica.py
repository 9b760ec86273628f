"""Metrica: events in JSON, and tracking as a CSV for each team or as EPTS text with metadata."""

from collections.abc import Iterator, Mapping
from functools import partial
from io import BytesIO
from math import nan
from typing import Any
from xml.etree.ElementTree import SubElement, tostring

import pandas as pd

from bayesfoot.data.events.columns import PASSES, USUAL_PITCH, Pitch
from bayesfoot.data.providers import rows
from bayesfoot.data.providers.datasets import from_kloppy, loaded_by, qualifiers_of
from bayesfoot.data.providers.feeds import Delivery, Feed, Reader
from bayesfoot.data.providers.records import Record, read_xml
from bayesfoot.data.providers.rows import Meaning, Row, Sheet, first_of
from bayesfoot.data.tracking.match import Tracking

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

_PERIODS = ("first_half", "second_half", "first_extra_half", "second_extra_half")
_KICKS = ("pass", "ball lost", "ball out", "shot")
_SET_PIECES = {"corner kick": "corner", "free kick": "free_kick", "throw in": "throw_in"}
_SET_PIECES |= {"kick off": "kick_off", "goal kick": "goal_kick", "penalty": "free_kick"}  # passed
_RECOVERIES = {"saved": "save", "blocked": "block", "interception": "interception"}
_CHALLENGES = {"aerial": "aerial", "dribble": "dribble", "tackle": "tackle"}
_LONGEST_WAIT_FOR_KICK_OFF = 60.0  # seconds


def _rows(events: list[Record], sheet: Sheet) -> Iterator[Row]:
    set_piece, cards, pitch = "", dict[str, str](), sheet.pitch or USUAL_PITCH
    for event in events:
        name = event.need("type.name").word("type.name")
        if name in ("set piece", "card", "challenge"):
            event.need("subtypes")
        said = {one.need("name").word("name") for one in event.each("subtypes")}
        player = sheet.add_player(*event.texts("from.id", "from.name"))
        if name == "set piece":
            set_piece = next((word for word in _SET_PIECES if word in said), "")
        if name not in (*_KICKS, "recovery", "challenge", "card"):
            continue
        event_type, success = _meaning(event.need("start.time", "team.id"), name, said, set_piece)
        if name == "card":  # a second yellow may be logged as both
            earlier = cards.get(key := player or event.id)
            cards[key] = "yellow" if said == {"yellow"} and not earlier else "red"
            event_type = None if earlier == "red" else "card"
        row = Row(
            event.id,
            event.choice("period", rows.PERIODS),
            event.number("start.time"),
            event_type,
            sheet.add_team(*event.texts("team.id", "team.name")),
            player,
            success,
            goal=name == "shot" and "goal" in said,
            start=rows.from_fractions(event["start"].point(), pitch),
            end=rows.from_fractions(event["end"].point(), pitch),
            recipient=sheet.add_player(*event.texts("to.id", "to.name")),
            kind=first_of({"throw_in": "hand", "head": "head"}, {event_type, *said}),
            card=cards.get(player or event.id),
            body_part="head" if "head" in said else "foot",
            set_piece=rows.direct_kick_of(set_piece),
        )
        yield row
        if event_type and "offside" in said and name in _KICKS[:3]:
            yield row.offside()
        if name == "ball out" and event_type != "own_goal":
            yield row.implied("out", time=max(row.time, event.number("end.time")), start=row.end)
        set_piece = "" if name in _KICKS else set_piece


def _meaning(event: Record, name: str, said: set[str], set_piece: str) -> Meaning:
    won = "won" in said
    if name == "shot":
        return "shot", bool(said & {"goal", "saved"})
    if name == "recovery":
        return first_of(_RECOVERIES, said) or "recovery", None
    if name == "challenge" and ("fault" in said or ("advantage" in said and not won)):
        return None if won else "foul" if "fault" in said else "advantage", None
    if name == "challenge":
        return first_of(_CHALLENGES, said) or "loose_ball", won
    # Metrica logs a ball that was stolen or handled as it does a failed pass.
    travelled = name == "pass" or event["end.x"]
    fits = {
        "own_goal": "goal" in said,
        _SET_PIECES.get(set_piece, "goal_kick"): set_piece or "goal kick" in said,
        "foul": "hand ball" in said,
        None: said == {"end half"} or name == "card",
        "clearance": "clearance" in said,
        "bad_touch": said & {"theft", "forced"} or not (travelled or said),
        "cross": "cross" in said,
    }
    kick = next((kick for kick in fits if fits[kick]), "pass")
    is_complete = kick in PASSES and name == "pass" and "offside" not in said
    return kick, None if kick in ("foul", None) else is_complete


def _match_table(
    events: list[Record], sheet: Sheet, starts: Mapping[int, float], first: str | None
) -> pd.DataFrame:
    """`starts` are on the events' clock. The team `first` attacks rightwards in the first half."""
    table = sheet.table(_rows(events, sheet))
    # The clock runs on through the match, and the metadata may be that of a clip.
    earliest = table.groupby("period")["time"].transform("min")
    start = table["period"].map(starts).astype(float)
    is_prompt = (earliest - start).round(3).between(0, _LONGEST_WAIT_FOR_KICK_OFF)
    table = table.assign(time=(table["time"] - start.where(is_prompt, earliest)).round(3))
    return rows.facing_forward(table, rows.changing_ends(first, sheet))


def _parameters(record: Record) -> Record:
    found = {one.text("Name"): one["Value"].value for one in record.within("ProviderParameter")}
    return Record(found, record.place)


def _position(parameters: Record) -> str | None:
    by_index = "goalkeeper" if parameters.text("position_index") == "0" else None
    return rows.position_of(parameters.text("position_type")) or by_index


def _sheet(delivery: Delivery, metadata: Record) -> Sheet:
    sheet, session = delivery.sheet(), metadata["Sessions.Session"]
    match = session["MatchParameters|"]
    sheet.date, sheet.home = session.text("Start"), match.text("Score.idLocalTeam")
    sheet.pitch = session["FieldSize|MatchParameters.FieldSize"].pitch("Width", "Height")
    for team in metadata.each("Teams.Team"):
        sheet.add_team(team.text("id"), team.text("Name"))
    for one in metadata.each("Players.Player"):
        key, name, shirt = one.texts("id", "Name", "ShirtNumber")
        sheet.add_player(key, name, shirt, _position(_parameters(one)))
    return sheet


def read_events(delivery: Delivery) -> pd.DataFrame:
    metadata = delivery.record(METADATA, optional=True)["Metadata|"]
    frames, teams = _parameters(metadata["GlobalConfig.0"]), metadata.each("Teams.Team")
    rate = metadata.number("GlobalConfig.FrameRate") or nan
    starts = {n: frames.number(f"{name}_start") / rate for n, name in enumerate(_PERIODS, 1)}
    ways = {_parameters(one).word("attack_direction_first_half"): one.text("id") for one in teams}
    events = delivery.events("data", "index")
    return _match_table(events, _sheet(delivery, metadata), starts, ways.get("left_to_right"))


def from_dataset(dataset: Any, sheet: Sheet) -> pd.DataFrame:
    raws: dict[object, Any] = {}  # kloppy repeats a kick's for the ball's going out
    for event in (event for event in dataset.events if event.raw_event):
        raw = event.raw_event
        marks = {one.replace("_", " ").lower() for one in qualifiers_of(event)}
        for name in _SET_PIECES.keys() & marks:  # it keeps a set piece only as a mark on the kick
            raws[name, raw["index"]] = raw | {"type": "SET PIECE", "subtypes": name}
        raws[raw["index"]] = raw
    for player in (player for team in dataset.metadata.teams for player in team.players):
        sheet.add_player(player.player_id, role=_position(Record(player.attributes, sheet.place)))
    periods = dataset.metadata.periods
    starts = {period.id: pd.Timedelta(period.start_timestamp).total_seconds() for period in periods}
    events = Record([*raws.values()], sheet.place).entries(id_path="index")
    return _match_table(events, sheet, starts, None)


def read_csv_frames(delivery: Delivery, pitch: Pitch | None) -> Tracking:
    from kloppy import metrica  # slow to import

    files = [delivery.file, delivery.need(AWAY_FRAMES)]
    dataset = loaded_by(metrica.load_tracking_csv, files, HOME_FRAMES.title, coordinates="metrica")
    return from_kloppy(dataset, delivery.sheet(), pitch)


def read_epts_frames(delivery: Delivery, pitch: Pitch | None) -> Tracking:
    from kloppy import metrica  # slow to import

    # kloppy insists on shirts, a score and a pitch of whole metres. Those come from the sheet, so
    # it is given no session, and a shirt that nobody wears.
    root = read_xml(delivery.need(METADATA))
    for player in root.iterfind(".//Players/Player"):
        player[:] = [part for part in player if part.tag != "ShirtNumber"]
        SubElement(player, "ShirtNumber").text = "1000"
    for session in root.iterfind(".//Session"):
        session.clear()
    load = partial(metrica.load_tracking_epts, BytesIO(tostring(root)))
    dataset = loaded_by(load, [delivery.file], EPTS_FRAMES.title, coordinates="metrica")
    return from_kloppy(dataset, _sheet(delivery, delivery.record(METADATA)["Metadata|"]), pitch)


READERS = [
    Reader("events", EVENTS, read_events, (METADATA,)),
    Reader("tracking", HOME_FRAMES, read_csv_frames, (AWAY_FRAMES,)),
    Reader("tracking", EPTS_FRAMES, read_epts_frames, (METADATA,)),
]
