"""What Wyscout v2 files hold, as types. Fields that aren't named here are skipped."""

from codecs import BOM_UTF8
from typing import Annotated, Any, Literal

import msgspec

from bayesfoot.data.sources import SourceFile
from bayesfoot.errors import InputError


# Records hold no cycles, so the garbage collector needn't track a season's millions of them.
class Record(msgspec.Struct, rename="camel", gc=False):
    pass


class Tag(Record):
    id: int


class Point(Record):
    """Percentages of the pitch, from the acting team's own goal line and left touchline."""

    x: float
    y: float


class Event(Record):
    id: int
    match_id: int
    match_period: Literal["1H", "2H", "E1", "E2", "P"]
    event_sec: Annotated[float, msgspec.Meta(ge=0)]
    team_id: int
    player_id: int
    tags: list[Tag]
    positions: list[Point]
    # Some exports have no `eventId` or `subEventId`, and put those numbers in the names.
    event_id: int | str | None = None
    event_name: int | str | None = None
    sub_event_id: int | str | None = None
    sub_event_name: int | str | None = None


class Team(Record):
    wy_id: int
    name: str


class Role(Record):
    code2: str = ""


class Player(Record):
    wy_id: int
    short_name: str
    role: Role | None = None


class TeamEntry(Record):
    team: Team | None = None


class PlayerEntry(Record):
    player: Player | None = None


class MatchFile(Record):
    events: list[Event]
    teams: dict[str, TeamEntry | None] = {}
    players: dict[str, list[PlayerEntry | None]] = {}


def decode(file: SourceFile, shape: Any) -> Any:
    """The file's JSON as `shape`, or an error that says where it departs from it."""
    try:
        # Not strict, since some exports put numbers in quotes.
        return msgspec.json.decode(file.read().removeprefix(BOM_UTF8), type=shape, strict=False)
    except msgspec.ValidationError as error:
        raise InputError(f"{file.place}: this isn't a Wyscout v2 file. {error}.") from error
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise InputError(f"{file.place}: the file is cut short or isn't JSON. {error}.") from error
