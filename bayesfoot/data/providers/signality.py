"""Signality: a file of frames for each period, with the match's metadata and its venue."""

from bayesfoot.data.events.columns import Pitch
from bayesfoot.data.providers.feeds import Delivery, Feed, Provider, Reader
from bayesfoot.data.providers.frames import Frames, Place, json_frames, squads
from bayesfoot.data.providers.records import Id, Record, read_record
from bayesfoot.data.sources import SourceFile
from bayesfoot.data.tracking.match import Tracking
from bayesfoot.errors import InputError

FRAMES = Feed(
    "Signality frames", marks=("$.match_time", "$.home_team", "$.away_team"), scope="part"
)
METADATA = Feed("Signality metadata", marks=("$.team_home_name|$.team_home_players",), match="$.id")
VENUE = Feed("Signality venue information", marks=("$.pitch_size",), scope="season")

_GOALKEEPER = 1
_MILLISECONDS = 1000
_LONGEST_MATCH = 5 * 3600  # s between the first kick-off and the last
_SAME_KICK_OFF = 60  # s


class _Target(Record):
    position: Place = None
    jersey_number: Id | None = None
    role: int | None = None


class _Frame(Record):
    phase: int
    match_time: float
    home_team: list[_Target] | None
    away_team: list[_Target] | None
    ball: _Target | None = None
    state: str | None = None
    utc_time: float | None = None


class _Player(Record):
    name: str | None = None
    jersey_number: Id | None = None


class _Metadata(Record):
    team_home_name: str | None = None
    team_away_name: str | None = None
    team_home_players: list[_Player] | None = None
    team_away_players: list[_Player] | None = None
    venueId: Id | None = None


class _Venue(Record):
    pitch_size: tuple[float, float]
    id: Id | None = None


def read(delivery: Delivery, pitch: Pitch | None) -> Tracking:
    metadata = read_record(delivery.need(METADATA), _Metadata)
    both = squads(metadata.team_home_name, metadata.team_away_name)
    listed = (metadata.team_home_players, metadata.team_away_players)
    for squad, players in zip(both, listed, strict=True):
        for player in players or ():
            squad.add((), player.name, player.jersey_number, None)
    frames = Frames()
    kick_offs: dict[tuple[SourceFile, int], float] = {}
    for file in delivery.files[FRAMES]:
        for frame in json_frames(file, _Frame):
            time = frame.match_time / _MILLISECONDS
            if time < 0 or not (frame.home_team or frame.away_team):
                continue
            if frame.utc_time:
                kick_offs[file, frame.phase] = frame.utc_time / _MILLISECONDS - time
            ball = frame.ball.position if frame.ball else None
            frames.begin(frame.phase, time, ball, frame.state in ("running", None))
            for squad, targets in zip(both, (frame.home_team, frame.away_team), strict=True):
                for one in targets or ():
                    person = squad.player(one.jersey_number)
                    frames.see(person, one.position)
                    if one.role == _GOALKEEPER and person.id:
                        frames.positions[person] = "goalkeeper"
    _check_one_match(kick_offs)
    venues = delivery.season.lookup(VENUE, _venue)
    is_only = metadata.venueId is None and len(venues) == 1
    venue = next(iter(venues)) if is_only else str(metadata.venueId)
    pitch = venues.get(venue, venues.get(None, pitch))
    return frames.tracking(delivery.match, delivery.place, pitch)


def _venue(file: SourceFile) -> dict[str | None, Pitch]:
    venue = read_record(file, _Venue)
    return {None if venue.id is None else str(venue.id): venue.pitch_size}


def _check_one_match(kick_offs: dict[tuple[SourceFile, int], float]) -> None:
    """The frames state no match, so only their clocks can show that two don't belong together."""
    for (file, period), start in kick_offs.items():
        for (other, other_period), other_start in kick_offs.items():
            if other_start - start > (_SAME_KICK_OFF if period == other_period else _LONGEST_MATCH):
                raise InputError(
                    f"{file.place} and {other.place} are of different matches. Put each match's "
                    "frames and metadata in a folder of its own."
                )


PROVIDER = Provider("signality", tracking=(Reader(FRAMES, read, (METADATA, VENUE)),))
