"""Tracab: frames as DAT or JSON, in centimetres, and metadata in three forms."""

import html
from collections.abc import Iterable, Sequence
from typing import Any
from xml.etree.ElementTree import Element

from bayesfoot.data.events.columns import Pitch
from bayesfoot.data.providers.feeds import Delivery, Feed, Provider, Reader
from bayesfoot.data.providers.frames import Frames, Squad, for_each_line, squads, text_of
from bayesfoot.data.providers.records import (
    Id,
    Record,
    is_xml,
    parse_json,
    read_record,
    read_xml,
    record,
)
from bayesfoot.data.providers.rows import full_name
from bayesfoot.data.sources import SourceFile
from bayesfoot.data.tracking.match import Tracking
from bayesfoot.errors import InputError

FRAMES = Feed(
    "Tracab frames",
    marks=("FrameData.FrameCount", "FrameData.PlayerPositions"),
    opening=r"\d+:(-?\d+,){5}",
)
# Second Spectrum delivers this too.
METADATA = Feed(
    "Tracab-style metadata",
    marks=("fPitchXSizeMeters|PitchLongSide|iFrameRateFps|Phase1StartFrame",),
    match="match.iId|GameID",
)

_CENTIMETRE = 0.01
_TEAMS = {1: 0, 0: 1}  # home and away; the other numbers are officials and spare tracks


class _Target(Record):
    Team: int = -1
    JerseyNumber: Id | None = None
    X: float | None = None
    Y: float | None = None
    Z: float | None = None
    BallStatus: str | None = None


class _JsonFrame(Record):
    FrameCount: int
    PlayerPositions: list[_Target] | None
    BallPosition: list[_Target] | None = None


class _JsonFrames(Record):
    FrameData: list[_JsonFrame]


class _Player(Record):
    PlayerID: Id | None = None
    FirstName: str | None = None
    LastName: str | None = None
    JerseyNo: Id | None = None
    StartingPosition: str | None = None


class _Team(Record):
    ShortName: str | None = None
    LongName: str | None = None
    Players: list[_Player] | None = None


class Metadata(Record):
    """As the JSON has it. The two forms of XML are put in this shape."""

    FrameRate: float | None = None
    PitchLongSide: float | None = None
    PitchShortSide: float | None = None
    HomeTeam: _Team | None = None
    AwayTeam: _Team | None = None
    phases: dict[int, tuple[int, int]] = {}  # noqa: RUF012 (msgspec copies it)

    @property
    def pitch(self) -> Pitch | None:
        if self.PitchLongSide and self.PitchShortSide:
            return round(self.PitchLongSide / 100, 6), round(self.PitchShortSide / 100, 6)
        return None


def read_metadata(file: SourceFile) -> Metadata:
    fields = _fields(read_xml(file), file) if is_xml(file) else read_record(file, dict)
    bounds = {
        n: [fields.get(f"Phase{n}{end}Frame") for end in ("Start", "End")] for n in range(1, 6)
    }
    phases = {number: pair for number, pair in bounds.items() if pair != [None, None]}
    return record(fields | {"phases": phases}, Metadata, file.place)


def _fields(root: Element, file: SourceFile) -> dict[str, Any]:
    def leaves(parent: Element) -> dict[str, Any]:
        return {leaf.tag.replace("Id", "ID"): (leaf.text or "").strip() or None for leaf in parent}

    fields = leaves(root)
    for team in (*root.iter("HomeTeam"), *root.iter("AwayTeam")):
        fields[team.tag] = leaves(team) | {"Players": list(map(leaves, team.findall("Players/*")))}
    for match in root.iter("match"):
        fields["FrameRate"] = match.get("iFrameRateFps")
        for side, axis in (("Long", "X"), ("Short", "Y")):
            name = f"fPitch{axis}SizeMeters"
            metres = (match.get(name) or "0").replace(",", ".")
            fields[f"Pitch{side}Side"] = 100 * record(metres, float, f"{file.place}, `{name}`")
        for period in match.iter("period"):
            for end in ("Start", "End"):
                fields[f"Phase{period.get('iId')}{end}Frame"] = period.get(f"i{end}Frame")
    return fields


def read(delivery: Delivery, pitch: Pitch | None) -> Tracking:
    sheet = delivery.need(METADATA)
    metadata = read_metadata(sheet)
    if not (rate := metadata.FrameRate):
        raise InputError(f"{sheet.place}: the frame rate is missing.")
    phases = [(period, *pair) for period, pair in metadata.phases.items() if any(pair)]
    teams, frames = _squads(metadata), Frames()

    def add(
        number: int, ball: list[Any], status: str | None, people: Iterable[Sequence[Any]]
    ) -> None:
        for period, first, last in phases:
            if first <= number <= last:
                frames.begin(period, (number - first) / rate, ball, status != "Dead")
                for team, shirt, x, y in people:
                    if team in _TEAMS:
                        frames.see(teams[_TEAMS[team]].player(shirt), (x, y))

    def add_line(line: str) -> None:
        number, targets, ball = line.split(":")[:3]
        cells = (target.split(",") for target in targets.split(";") if target)
        people = [(int(one[0]), one[2], float(one[3]), float(one[4])) for one in cells]
        of_ball = ball.split(";")[0].split(",")
        add(int(number), [float(cell) for cell in of_ball[:3] if ball], ball and of_ball[5], people)

    if (text := text_of(delivery.file))[:100].lstrip().startswith("{"):
        content = record(parse_json(delivery.place, text), _JsonFrames, delivery.place)
        for frame in content.FrameData:
            ball = (frame.BallPosition or [_Target()])[0]
            people = [(p.Team, p.JerseyNumber, p.X, p.Y) for p in frame.PlayerPositions or ()]
            add(frame.FrameCount, [ball.X, ball.Y, ball.Z], ball.BallStatus, people)
    else:
        for_each_line(delivery.file, text, add_line)
    return frames.tracking(delivery.match, delivery.place, metadata.pitch or pitch, _CENTIMETRE)


def _squads(metadata: Metadata) -> tuple[Squad, Squad]:
    teams = [metadata.HomeTeam or _Team(), metadata.AwayTeam or _Team()]
    both = squads(*(html.unescape(team.ShortName or team.LongName or "") for team in teams))
    for squad, team in zip(both, teams, strict=True):
        for one in team.Players or ():
            name = html.unescape(full_name(one.FirstName, one.LastName) or "")
            squad.add([one.PlayerID], name, one.JerseyNo, one.StartingPosition)
    return both


PROVIDER = Provider("tracab", tracking=(Reader(FRAMES, read, (METADATA,)),))
