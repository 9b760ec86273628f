"""Second Spectrum: a frame a line, with metadata as XML, as JSON of two ages, or both."""

import re

from bayesfoot.data.events.columns import Pitch
from bayesfoot.data.providers import tracab
from bayesfoot.data.providers.feeds import Delivery, Feed, Provider, Reader
from bayesfoot.data.providers.frames import Frames, Place, Tracked, json_frames, squads
from bayesfoot.data.providers.records import Id, Record, read_record
from bayesfoot.data.providers.rows import position_of, small_number
from bayesfoot.data.sources import SourceFile
from bayesfoot.data.tracking.match import Tracking, pitch_of

FRAMES = Feed("Second Spectrum frames", marks=("$.frameIdx", "$.gameClock", "$.homePlayers"))
METADATA = Feed(
    "Second Spectrum metadata",
    marks=("$.pitchLength|$.data.pitchLength", "$.homePlayers|homeTeam.players"),
    match="$.ssiId|$.data.id|$.id",
)


class _Target(Record):
    xyz: Place = None
    playerId: Id | None = None
    number: Id | None = None


class _Frame(Record):
    period: int
    gameClock: float
    homePlayers: list[_Target] | None
    awayPlayers: list[_Target] | None
    ball: _Target | None = None
    live: bool | None = None


class _Ids(Record):
    optaId: Id | None = None


class _Player(Record):
    name: str | None = None
    number: Id | None = None
    position: str | None = None
    optaId: Id | None = None
    ssiId: Id | None = None
    id: Id | None = None
    externalIds: _Ids | None = None


class _Team(Record):
    players: list[_Player] | None = None


class _Metadata(Record):
    """The newer form has teams, inside `data`; the older has `homePlayers` and `awayPlayers`."""

    description: str | None = None
    pitchLength: float | None = None
    pitchWidth: float | None = None
    homePlayers: list[_Player] | None = None
    awayPlayers: list[_Player] | None = None
    homeTeam: _Team | None = None
    awayTeam: _Team | None = None
    data: "_Metadata | None" = None


def read(delivery: Delivery, pitch: Pitch | None) -> Tracking:
    xml, json = _sheets(delivery)
    metadata = _metadata(json)
    pitch = pitch_of(metadata.pitchLength, metadata.pitchWidth) or pitch
    if xml:
        pitch = tracab.read_metadata(xml).pitch or pitch
    home, away = squads(*_team_names(metadata.description or ""))
    sides = (
        _Side(home.team, metadata.homePlayers or (metadata.homeTeam or _Team()).players or []),
        _Side(away.team, metadata.awayPlayers or (metadata.awayTeam or _Team()).players or []),
    )
    frames = Frames()
    for frame in json_frames(delivery.file, _Frame):
        ball = frame.ball.xyz if frame.ball else None
        frames.begin(frame.period, frame.gameClock, ball, frame.live is not False)
        for side, targets in zip(sides, (frame.homePlayers, frame.awayPlayers), strict=True):
            for target in targets or ():
                frames.see(side[target.playerId, target.number], target.xyz)
    return frames.tracking(delivery.match, delivery.place, pitch)


def _sheets(delivery: Delivery) -> tuple[SourceFile | None, SourceFile | None]:
    """Either is enough. XML that merely lies nearby may be Tracab's, of another match."""
    json = delivery.get(METADATA)
    if json and tracab.METADATA in delivery.doubts:
        return None, json
    xml = delivery.get(tracab.METADATA)
    if xml is None or (json and json.named and not xml.named):
        return None, delivery.need(METADATA)
    return xml, json


def _metadata(file: SourceFile | None) -> _Metadata:
    metadata = read_record(file, _Metadata) if file else _Metadata()
    return metadata.data or metadata


def _team_names(description: str) -> tuple[str | None, str | None]:
    """From 'HOME - AWAY : 2024-3-2'. A name may have a hyphen of its own."""
    teams = description.partition(":")[0]
    names = re.split(r"\s+-\s+" if " - " in teams else "-", teams)
    return (names[0].strip(), names[1].strip()) if len(names) == 2 else (None, None)


class _Side(dict[tuple[Id | None, Id | None], Tracked]):
    """A team's players, by the id and the shirt that a frame gives. Either may be missing."""

    def __init__(self, team: str, listed: list[_Player]) -> None:
        self.team = team
        self.by_id: dict[str, Tracked] = {}
        self.by_shirt: dict[int | None, Tracked] = {}
        for one in listed:
            stated = (one.optaId, (one.externalIds or _Ids()).optaId, one.ssiId, one.id)
            self._add([str(key) for key in stated if key], one.number, one.name, one.position)

    def _add(self, ids: list[str], shirt: Id | None, name: str | None, role: str | None) -> Tracked:
        number = small_number(shirt)
        known_as = ids[0] if ids else None if number is None else f"{self.team} {number}"
        person = Tracked(known_as, self.team, name, number, position_of(role))
        self.by_id.update(dict.fromkeys(ids, person))
        if number is not None:
            self.by_shirt[number] = person
        return person

    def __missing__(self, key: tuple[Id | None, Id | None]) -> Tracked:
        player_id, shirt = key
        person = self.by_id.get(str(player_id)) or self.by_shirt.get(small_number(shirt))
        self[key] = person or self._add([str(player_id)] if player_id else [], shirt, None, None)
        return self[key]


PROVIDER = Provider("secondspectrum", tracking=(Reader(FRAMES, read, (tracab.METADATA, METADATA)),))
