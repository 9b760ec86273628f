"""What Wyscout's files hold, as types. Fields that aren't named here are skipped."""

from collections.abc import Mapping
from functools import lru_cache
from math import nan
from typing import Any, Literal

import msgspec

from bayesfoot.data.events.columns import PITCH_LENGTH, PITCH_WIDTH
from bayesfoot.data.providers.common.markup import parse_json
from bayesfoot.data.providers.common.records import CamelRecord, event_records, record, xy_of
from bayesfoot.data.sources import SourceFile

type MatchPeriod = Literal["1H", "2H", "E1", "E2", "1E", "2E", "P"]
type Keyed[T] = dict[str, T] | list[Any] | None  # an empty object is written as `[]`
type Listed[T] = list[T | None] | str | None  # the publisher writes an empty list as "null"

PERIODS = {"1H": 1, "2H": 2, "E1": 3, "E2": 4, "1E": 3, "2E": 4, "P": 5}
NOWHERE = (nan, nan)
_PLACEHOLDERS = ((0, 0), (100, 100))


class Point(msgspec.Struct, frozen=True, gc=False):
    """Percentages of the pitch, from the acting team's own goal line and left touchline."""

    x: float | None = None
    y: float | None = None


class Team(CamelRecord):
    wy_id: int | None = None
    name: str | None = None
    official_name: str | None = None


class Role(CamelRecord):
    code2: str | None = None


class Player(CamelRecord):
    wy_id: int | None = None
    short_name: str | None = None
    first_name: str | None = None
    last_name: str | None = None
    role: Role | None = None


class TeamEntry(CamelRecord):
    team: Team | None = None


class PlayerEntry(CamelRecord):
    player: Player | None = None


class Selected(CamelRecord):
    player_id: int | None = None
    shirt_number: int | str | None = None
    red_cards: int | str | None = None  # the minute, not a count


class Substitution(CamelRecord):
    player_in: int | None = None
    player_out: int | None = None
    minute: int | str | None = None


class Formation(CamelRecord):
    lineup: Listed[Selected] = None
    bench: Listed[Selected] = None
    substitutions: Listed[Substitution] = None


class TeamData(CamelRecord):
    side: str | None = None
    score: int | str | None = None
    score_et: int | str | None = msgspec.field(name="scoreET", default=None)
    formation: Formation | list[Any] | None = None


class Match(CamelRecord):
    wy_id: int | None = None
    dateutc: str | None = None
    teams_data: Keyed[TeamData] = None


class Swap(CamelRecord):
    """Who came on and went off at one moment. The two lists aren't in one order."""

    on: Listed[Selected] = msgspec.field(name="in", default=None)
    off: Listed[Selected] = msgspec.field(name="out", default=None)


class MatchFile[Event](CamelRecord):
    events: list[Event]
    match: Match | None = None
    teams: Keyed[TeamEntry | None] = None
    players: Keyed[Listed[PlayerEntry]] = None
    substitutions: Keyed[Keyed[Keyed[Swap]]] = None  # by team, period and second


def keyed[T](entries: Keyed[T]) -> Mapping[str, T]:
    return entries if isinstance(entries, dict) else {}


def listed[T](entries: Listed[T]) -> list[T]:
    return [entry for entry in entries if entry] if isinstance(entries, list) else []


@lru_cache(maxsize=4096)
def id_of(number: int | None) -> str | None:
    """Player 0 is nobody, and team 0 is neither."""
    return str(number) if number else None


@lru_cache(maxsize=32_768)  # the percentages are whole
def metres(point: Point | None, at_flag: bool = False) -> tuple[float, float]:
    """What has no recorded place, such as a goal kick or a blocked cross, is put at a flag."""
    x, y = xy_of(point)
    if (x, y) in _PLACEHOLDERS and not at_flag:
        return NOWHERE
    return (x - 50) * PITCH_LENGTH / 100, (50 - y) * PITCH_WIDTH / 100


def read_match_file(file: SourceFile, event: Any) -> MatchFile[Any]:
    """A match with its names, or a bare array of events."""
    shape: Any = MatchFile[event] | list[event]
    text = file.text()
    try:
        # Straight into types, which is what makes a season quick. Some exports quote numbers.
        content = msgspec.json.decode(text, type=shape, strict=False)
    except (msgspec.DecodeError, RecursionError):
        raw = parse_json(file.place, text)  # again, slowly, to name the event that is at fault
        events = raw.get("events") if isinstance(raw, dict) else raw
        event_records(events if isinstance(events, list) else [], event, file.place, "id")
        content = record(raw, shape, file.place)
    return MatchFile(content) if isinstance(content, list) else content
