"""Wyscout v3 events in the event table's terms. docs/providers.md has the mapping.

kloppy's reader rounds the clock to seconds and needs line-ups, which an export may lack.
"""

from math import nan
from typing import Annotated, Any

import msgspec
import pandas as pd

from bayesfoot.data.event_columns import KICK_OFF_MINUTES
from bayesfoot.data.sources import SourceFile
from bayesfoot.data.wyscout import NOBODY, PERIODS, unescaped
from bayesfoot.data.wyscout_files import MatchPeriod, Point, Record, decode
from bayesfoot.errors import InputError

_TYPES = {
    **{name: name for name in ("throw_in", "free_kick", "corner", "goal_kick", "clearance")},
    **{name: name for name in ("interception", "touch", "offside", "own_goal")},
    "infraction": "foul",
    "goalkeeper_exit": "keeper_off_line",
    "fairplay": "whistle",
}


class Kind(Record):
    primary: str
    secondary: list[str] = []  # noqa: RUF012 (msgspec copies it)


class Side(Record):
    id: int
    name: str | None = None


class Person(Side):
    position: str | None = None


class Details(Record):
    """What is read of an event's `pass`, `shot`, `groundDuel` or `aerialDuel`."""

    accurate: bool | None = None
    on_target: bool | None = None
    is_goal: bool | None = None
    kept_possession: bool | None = None
    progressed_with_ball: bool | None = None
    recovered_possession: bool | None = None
    first_touch: bool | None = None


class Event(Record):
    id: int
    match_id: int
    match_period: MatchPeriod
    match_timestamp: Annotated[str, msgspec.Meta(pattern=r"^\d+:\d+:\d+(\.\d+)?$")]
    type: Kind
    team: Side | None = None
    player: Person | None = None
    location: Point | None = None
    pass_: Details | None = msgspec.field(name="pass", default=None)
    shot: Details | None = None
    ground_duel: Details | None = None
    aerial_duel: Details | None = None


class Listed(Record):
    player_id: int
    shirt_number: int | None = None


class Formation(Record):
    lineup: list[Listed] | None = None
    bench: list[Listed] | None = None


class TeamData(Record):
    formation: Formation | None = None


class Match(Record):
    teams_data: dict[str, TeamData]


class MatchFile(Record):
    events: list[Event]
    match: Match | None = None


def read_wyscout_v3(file: SourceFile) -> pd.DataFrame:
    content = decode(file, MatchFile | list[Event], version=3)
    if isinstance(content, list):
        content = MatchFile(events=content)
    sides = content.match.teams_data.values() if content.match else []
    shirts = {
        str(listed.player_id): listed.shirt_number
        for side in sides
        if side.formation
        for listed in (side.formation.lineup or []) + (side.formation.bench or [])
    }
    table = match_table(content.events)
    if table.empty:
        raise InputError(f"{file.place}: the file holds no events.")
    return table.assign(shirt=table["player_id"].map(shirts))


def match_table(events: list[Event]) -> pd.DataFrame:
    meanings = ((event, *_meaning(event)) for event in events)
    return pd.DataFrame([_row(event, kind, success) for event, kind, success in meanings if kind])


def _row(event: Event, event_type: str, success: bool | None) -> dict[str, Any]:
    hours, minutes, seconds = map(float, event.match_timestamp.split(":"))
    period = PERIODS[event.match_period]
    minutes += 60 * hours - KICK_OFF_MINUTES[period]
    x, y = event.location.metres if event.location else (nan, nan)
    row = {
        "match": event.match_id,
        "event": event.id,
        "period": period,
        "time": round(60 * minutes + seconds, 3),
        "type": event_type,
        "success": success,
        "goal": event_type == "shot" and bool(event.shot and event.shot.is_goal),
        "x": x,
        "y": y,
        "player_id": None,
    }
    if event.team:
        row |= {"team": unescaped(event.team.name or ""), "team_id": str(event.team.id)}
    if event.player and event.player.id != NOBODY:
        row |= {"player": unescaped(event.player.name or ""), "player_id": str(event.player.id)}
        row["position"] = _position(event.player.position or "")
    return row


def _meaning(event: Event) -> tuple[str | None, bool | None]:
    primary, secondary = event.type.primary, event.type.secondary
    accurate = event.pass_.accurate if event.pass_ else None
    if primary in ("shot", "penalty") or "shot" in secondary:
        return "shot", event.shot.on_target if event.shot else None
    # An interception that is played on at once is a pass, as it is in v2.
    if primary == "pass" or (primary == "interception" and "pass" in secondary):
        return "cross" if "cross" in secondary else "pass", accurate
    if primary == "acceleration":
        return "dribble", "loss" not in secondary
    if primary == "duel":
        return _duel(event)
    if primary == "game_interruption":
        return "out" if "ball_out" in secondary else "whistle", None
    if primary == "shot_against":
        return ("goal_conceded", False) if "conceded_goal" in secondary else ("save", True)
    return _TYPES.get(primary), accurate


def _duel(event: Event) -> tuple[str, bool | None]:
    if event.aerial_duel:
        return "aerial", bool(event.aerial_duel.first_touch)
    duel = event.ground_duel
    if duel is None:
        return "loose_ball", None
    if "defensive_duel" in event.type.secondary:
        return "tackle", duel.recovered_possession
    # Merely keeping the ball is what v2 calls a drawn duel.
    return "dribble", bool(duel.kept_possession and duel.progressed_with_ball)


def _position(code: str) -> str | None:
    """`LCB3` is a defender, `RAMF` and `LW` are midfielders, and `LWF` is a forward."""
    code = code.upper().rstrip("35")
    if code == "GK":
        return "goalkeeper"
    if code.endswith("B"):
        return "defender"
    if code.endswith(("MF", "W")):
        return "midfielder"
    return "forward" if code.endswith(("F", "SS")) else None
