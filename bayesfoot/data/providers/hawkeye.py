"""Hawk-Eye: a file of players' centroids and one of the ball for each minute."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator
from math import isnan
from typing import Any

from bayesfoot.data.events.columns import KICK_OFF_SECONDS, Pitch
from bayesfoot.data.notices import tell
from bayesfoot.data.providers.feeds import Delivery, Feed, Reader
from bayesfoot.data.providers.frames import Frames, each_frame
from bayesfoot.data.providers.records import Record, read_record
from bayesfoot.data.providers.rows import Sheet
from bayesfoot.data.sources import SourceFile
from bayesfoot.data.tracking.match import Tracking
from bayesfoot.text import counted

_IDS = ("fifaId", "uefaId", "heId")
_MATCH = "|".join(f"details.match.id.{key}" for key in _IDS)
CENTROIDS = Feed("Hawk-Eye centroids", ("samples.people.centroid",), match=_MATCH, scope="part")
BALL = Feed("Hawk-Eye ball samples", ("samples.ball",), match=_MATCH, scope="part")
METADATA = Feed(
    "Hawk-Eye metadata", ("$.Stadium.PitchLength|stadium.pitch.length",), scope="season"
)

_SAME_FRAME = 0.009  # s; frames are 0.02 apart


def read_frames(delivery: Delivery, pitch: Pitch | None) -> Tracking:
    delivery.need(BALL)
    frames, without_ball = Frames(sheet := delivery.sheet()), []
    kick_offs: dict[int, float] = {}
    balls = defaultdict[int, list](list)
    for minute, period, start in _minutes(delivery.files[BALL], kick_offs):
        with each_frame(minute.place, "sample", minute["samples.ball"].value or ()) as samples:
            for one in samples:
                balls[period].append((start + one["time"], one.get("pos"), one.get("play")))
    for own in balls.values():
        own.sort(key=lambda sample: sample[0])
    for minute, period, start in _minutes(delivery.files[CENTROIDS], kick_offs):
        has_ball = False
        with each_frame(minute.place, "frame number", _by_time(minute, sheet).items()) as moments:
            for time, people in moments:
                # While the ball is lost, play stays as it last was.
                after = bisect_left(balls[period], start + time + _SAME_FRAME, key=lambda b: b[0])
                then, ball, play = balls[period][after - 1] if after else (0, None, None)
                ball = ball if start + time - then < _SAME_FRAME else None
                has_ball |= ball is not None
                frames.begin(period, start + time, ball, play != "Out")
                for person in people:
                    frames.see(*person)
        without_ball += [] if has_ball else [minute.place]
        # Some metadata states the competition's id in place of the match's, and some states none.
        ids = (*_ids(minute["details.match.id"]), *_ids(minute["details.competition.id"]), "")
        sheet.pitch = next(filter(None, map(delivery.lookup(METADATA, _pitches).get, ids)), None)
    if without_ball:
        minutes = counted(len(without_ball), "minute")
        tell(f"{without_ball[0]}: the ball is missing for {minutes}, such as this one.")
    return frames.tracking(pitch)


def _minutes(
    files: list[SourceFile], kick_offs: dict[int, float]
) -> Iterator[tuple[Record, int, float]]:
    """Each file of play, its period, and the seconds into that at which it starts."""
    for minute in map(read_record, files):
        period = minute.need("sequences.segment").integer("sequences.segment") or 0
        for one in minute.each("segments"):
            if one.integer("segment") == period and one["startTimeUTC"]:
                # Later files may revise it.
                kick_offs.setdefault(period, one.moment("startTimeUTC"))
        if period in KICK_OFF_SECONDS:  # and not the warm-up
            # Added time is numbered 45+1, 45+2 and so on, so the time of day is the surer.
            if isnan(start := minute.moment("time.startUTC") - kick_offs.get(period, float("nan"))):
                number = minute["sequences"].need("match-minute").number("match-minute")
                start = 60 * (number - 1) - KICK_OFF_SECONDS[period]
            yield minute, period, start


def _by_time(minute: Record, sheet: Sheet) -> dict[float, list[tuple[Any, ...]]]:
    """Each player's place, team and id. The sheet gains the minute's teams and players."""
    for one in (*minute.each("details.teams"), *minute.each("details.players")):
        if ids := _ids(one["id"]):
            sheet.aliases |= dict.fromkeys(ids, key := sheet.aliases.get(ids[0], ids[0]))
            if team := _known(one["teamId"], sheet):
                name, shirt, role = one.texts("fullName", "jerseyNumber", "role.name")
                sheet.add_player(key, name, shirt, role, team)
            elif not one["teamId"]:
                sheet.add_team(key, one.text("name"))
    if not sheet.players:
        raise minute.fault("`details.players` is missing")
    seen = defaultdict(list)
    for track in minute.each("samples.people"):
        if track.word("role.name") in ("outfielder", "goalkeeper", ""):
            person = sheet.players.get(_known(track["personId"], sheet) or "")
            who = (person.team, person.id) if person else (_known(track["teamId"], sheet), None)
            with each_frame(minute.place, "sample", track["centroid"].value or ()) as samples:
                for sample in samples:
                    seen[round(sample["time"], 3)].append((sample.get("pos"), *who))
    return seen


def _ids(record: Record) -> list[str]:
    return [key for key in map(record.text, _IDS) if key]


def _known(record: Record, sheet: Sheet) -> str | None:
    return next(filter(None, map(sheet.aliases.get, _ids(record))), None)


def _pitches(metadata: Record) -> dict[str, Pitch | None]:
    sides = "Stadium.PitchLength|stadium.pitch.length", "Stadium.PitchWidth|stadium.pitch.width"
    return {metadata.text("MatchId|id") or "": metadata.pitch(*sides)}


READERS = [Reader("tracking", CENTROIDS, read_frames, (BALL, METADATA))]
