"""PFF's metadata and rosters, which its events and its tracking share."""

from bayesfoot.data.providers.common.feeds import Delivery, Feed
from bayesfoot.data.providers.common.markup import read_json
from bayesfoot.data.providers.common.records import Id, Record, read_record, record
from bayesfoot.data.tracking.match import Pitch, pitch_of
from bayesfoot.errors import InputError

METADATA = Feed("PFF metadata", marks=("$.homeTeamStartLeft|$.homeTeamKit",), match="$.id")
ROSTERS = Feed("PFF rosters", marks=("$.shirtNumber", "$.positionGroupType|$.started"))


class _Team(Record):
    id: Id
    name: str | None = None


class _Pitch(Record):
    length: float | None = None
    width: float | None = None
    startDate: str | None = None


class _Stadium(Record):
    pitches: list[_Pitch] | None = None


class Metadata(Record):
    homeTeam: _Team
    awayTeam: _Team
    date: str | None = None
    stadium: _Stadium | None = None
    homeTeamStartLeft: bool | None = None
    homeTeamStartLeftExtraTime: bool | None = None

    @property
    def pitch(self) -> Pitch | None:
        """A stadium's pitch may have been changed, so the one laid last before the match."""
        pitches = (self.stadium or _Stadium()).pitches or []
        laid = [one for one in pitches if (one.startDate or "") <= (self.date or "")]
        one = max(laid or pitches[:1], key=lambda one: one.startDate or "", default=_Pitch())
        return pitch_of(one.length, one.width)


class Player(Record):
    id: Id | None = None
    nickname: str | None = None


class Listed(Record):
    team: _Team
    player: Player | None = None
    shirtNumber: Id | None = None
    positionGroupType: str | None = None


def read_sheets(delivery: Delivery) -> tuple[Metadata, list[Listed]]:
    raw = read_json(file := delivery.need(METADATA))
    metadata = record(raw[0] if raw and isinstance(raw, list) else raw, Metadata, file.place)
    rosters = read_record(file := delivery.need(ROSTERS), list[Listed])
    teams = {str(metadata.homeTeam.id), str(metadata.awayTeam.id)}
    if any(str(one.team.id) not in teams for one in rosters):
        raise InputError(f"{file.place}: these are the rosters of another match.")
    return metadata, rosters
