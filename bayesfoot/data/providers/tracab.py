"""Tracab: frames as DAT or JSON, in centimetres, and metadata in three forms."""

from collections.abc import Iterator
from html import unescape
from typing import Any

from bayesfoot.data.events.columns import Pitch
from bayesfoot.data.providers.feeds import Delivery, Feed, Reader
from bayesfoot.data.providers.frames import Frames, axes, home_and_away, lines_of
from bayesfoot.data.providers.records import Record
from bayesfoot.data.sources import decoded
from bayesfoot.data.tracking.match import Tracking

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
_TEAMS = {1: "home", 0: "away"}  # the other numbers are officials and spare tracks


def pitch_in(metadata: Record) -> Pitch | None:
    in_metres = metadata.pitch("match.fPitchXSizeMeters", "match.fPitchYSizeMeters")
    return in_metres or metadata.pitch("PitchLongSide", "PitchShortSide", _CENTIMETRE)


def _phases(metadata: Record) -> Iterator[tuple[int, float, float]]:
    """Each period, with its first and its last frame."""
    for one in metadata.each("match.period"):
        yield one.integer("iId") or 0, one.number("iStartFrame"), one.number("iEndFrame")
    for n in range(1, 6):
        yield n, metadata.number(f"Phase{n}StartFrame"), metadata.number(f"Phase{n}EndFrame")


def _from_line(line: str) -> tuple[int, list[Any], str, list[list[Any]]]:
    number, targets, ball = line.split(":")[:3]
    cells = (target.split(",") for target in targets.split(";") if target)
    of_ball, people = ball.split(";")[0].split(","), [[one[0], *one[2:5]] for one in cells]
    return int(number), of_ball[:3] if ball else [], ball and of_ball[5], people


def _from_json(frame: dict[str, Any]) -> tuple[int, list[Any], str, list[list[Any]]]:
    ball, keys = (frame.get("BallPosition") or [{}])[0], ("JerseyNumber", "X", "Y")
    people = [[one.get("Team", -1), *map(one.get, keys)] for one in frame["PlayerPositions"] or ()]
    return int(frame["FrameCount"]), axes(ball, "XYZ"), ball.get("BallStatus"), people


def read_frames(delivery: Delivery, pitch: Pitch | None) -> Tracking:
    metadata = delivery.record(METADATA)
    if not (rate := metadata.number("FrameRate|match.iFrameRateFps")) > 0:
        raise metadata.fault("the frame rate is missing")
    teams = {"home": metadata["HomeTeam"], "away": metadata["AwayTeam"]}
    names = (unescape(team.text("ShortName|LongName") or "") for team in teams.values())
    frames = Frames(sheet := home_and_away(delivery.sheet(), *names))
    sheet.pitch, phases = pitch_in(metadata), [one for one in _phases(metadata) if one[2] > 0]
    for side, team in teams.items():
        for one in team.each("Players.Player|Players.item|Players"):
            name = unescape(one.joined("FirstName", "LastName"))
            key, role = one.text("PlayerID|PlayerId"), one.text("StartingPosition")
            sheet.add_player(key, name, one.text("JerseyNo"), role, side)
    is_json = decoded(delivery.file.head(100)).lstrip().startswith("{")
    with lines_of(delivery.file, wrapper="FrameData" * is_json) as lines:
        for number, ball, status, people in map(_from_json if is_json else _from_line, lines):
            for period, first, _ in (one for one in phases if one[1] <= number <= one[2]):
                frames.begin(period, (number - first) / rate, ball, status != "Dead")
                for team_number, shirt, x, y in people:
                    frames.see((x, y), _TEAMS.get(int(team_number)), shirt=shirt)
    return frames.tracking(pitch, _CENTIMETRE)


READERS = [Reader("tracking", FRAMES, read_frames, (METADATA,))]
