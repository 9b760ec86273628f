"""Second Spectrum: a frame a line, with metadata as XML, as JSON of two ages, or both."""

import re

from bayesfoot.data.events.columns import Pitch
from bayesfoot.data.providers import tracab
from bayesfoot.data.providers.feeds import Delivery, Feed, Provider, Reader
from bayesfoot.data.providers.frames import Frames, Place, json_frames, squads
from bayesfoot.data.providers.records import Id, Record, read_record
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
    sides = squads(*_team_names(metadata.description or ""))
    older, newer = (
        (metadata.homePlayers, metadata.awayPlayers),
        (metadata.homeTeam, metadata.awayTeam),
    )
    for side, players, team in zip(sides, older, newer, strict=True):
        side.prefix = f"{side.team} "  # a player with only a shirt is `Reds 9`
        for one in players or (team or _Team()).players or ():
            ids = (one.optaId, (one.externalIds or _Ids()).optaId, one.ssiId, one.id)
            side.add(ids, one.name, one.number, one.position)
    frames = Frames()
    for frame in json_frames(delivery.file, _Frame):
        ball = frame.ball.xyz if frame.ball else None
        frames.begin(frame.period, frame.gameClock, ball, frame.live is not False)
        for side, targets in zip(sides, (frame.homePlayers, frame.awayPlayers), strict=True):
            for target in targets or ():
                frames.see(side.player(target.number, target.playerId), target.xyz)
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


PROVIDER = Provider("secondspectrum", tracking=(Reader(FRAMES, read, (tracab.METADATA, METADATA)),))
