"""What Wyscout v2 files hold, as types. Fields that aren't named here are skipped."""

from typing import Annotated, Any, Literal

import msgspec

from bayesfoot.data.event_columns import PITCH_LENGTH, PITCH_WIDTH
from bayesfoot.data.event_markup import read_markup
from bayesfoot.data.sources import SourceFile
from bayesfoot.errors import InputError

MatchPeriod = Literal["1H", "2H", "E1", "E2", "1E", "2E", "P"]


# Records hold no cycles, so the garbage collector needn't track a season's millions of them.
class Record(msgspec.Struct, rename="camel", gc=False):
    pass


class Tag(Record):
    id: int


class Point(Record):
    """Percentages of the pitch, from the acting team's own goal line and left touchline."""

    x: float
    y: float

    @property
    def metres(self) -> tuple[float, float]:
        return (self.x - 50) * PITCH_LENGTH / 100, (50 - self.y) * PITCH_WIDTH / 100


class Event(Record):
    id: int
    match_id: int
    match_period: MatchPeriod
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


def decode(file: SourceFile, shape: Any, version: int = 2) -> Any:
    """The file's JSON as `shape`, or an error that says where it departs from it."""
    content = read_markup(file)
    try:
        # Not strict, since some exports put numbers in quotes.
        return msgspec.json.decode(content, type=shape, strict=False)
    except msgspec.ValidationError as error:
        raise InputError(f"{file.place}: this isn't a Wyscout v{version} file. {error}.") from error
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise InputError(f"{file.place}: the file is cut short or isn't JSON. {error}.") from error
