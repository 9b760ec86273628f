"""Hawk-Eye: a file of players' centroids and one of the ball for each minute."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime

import msgspec

from bayesfoot.data.events.columns import KICK_OFF_SECONDS, Pitch
from bayesfoot.data.notices import refusal, tell
from bayesfoot.data.providers.feeds import Delivery, Feed, Provider, Reader
from bayesfoot.data.providers.frames import Frames, Place, Tracked, text_of
from bayesfoot.data.providers.records import (
    Entity,
    Id,
    Record,
    is_xml,
    parse_json,
    positive,
    read_record,
    read_xml,
    record,
    text_at,
)
from bayesfoot.data.providers.rows import position_of, small_number
from bayesfoot.data.sources import SourceFile
from bayesfoot.data.tracking.match import Tracking, pitch_of
from bayesfoot.text import counted

_MATCH = "|".join(f"details.match.id.{key}" for key in ("fifaId", "uefaId", "heId"))
CENTROIDS = Feed("Hawk-Eye centroids", ("samples.people.centroid",), match=_MATCH, scope="part")
BALL = Feed("Hawk-Eye ball samples", ("samples.ball",), match=_MATCH, scope="part")
METADATA = Feed(
    "Hawk-Eye metadata", ("$.Stadium.PitchLength|stadium.pitch.length",), scope="season"
)

_PLAYING = ("Outfielder", "Goalkeeper")
_SAME_FRAME = 0.009  # s; frames are 0.02 apart


class _Ids(Record):
    fifaId: Id | None = None
    uefaId: Id | None = None
    heId: Id | None = None

    @property
    def all(self) -> list[str]:
        return [str(one) for one in (self.fifaId, self.uefaId, self.heId) if one]


class _Named(Record):
    id: _Ids = msgspec.field(default_factory=_Ids)
    name: str | None = None


class _Player(Record):
    id: _Ids
    teamId: _Ids
    jerseyNumber: Id | None = None
    role: Entity | None = None
    fullName: str | None = None


class _Details(Record):
    match: _Named | None = None
    competition: _Named | None = None
    teams: list[_Named] | None = None
    players: list[_Player] | None = None


class _Sample(Record):
    time: float
    pos: Place = None
    play: str | None = None


class _Track(Record):
    centroid: list[_Sample] | None = None
    personId: _Ids | None = None
    teamId: _Ids | None = None
    role: Entity | None = None


class _Samples(Record):
    people: list[_Track] | None = None
    ball: list[_Sample] | None = None


class _Sequences(Record):
    segment: int
    minute: int | None = msgspec.field(default=None, name="match-minute")


class _Segment(Record):
    segment: int
    startTimeUTC: datetime | None = None


class _Time(Record):
    startUTC: datetime | None = None


class _Minute(Record):
    details: _Details
    samples: _Samples
    sequences: _Sequences
    segments: list[_Segment] | None = None
    time: _Time | None = None


class _Stadium(Record):
    PitchLength: float | None = None
    PitchWidth: float | None = None


class _Metadata(Record):
    Stadium: _Stadium
    MatchId: Id | None = None


def read(delivery: Delivery, pitch: Pitch | None) -> Tracking:
    delivery.need(BALL)
    kick_offs: dict[int, datetime] = {}
    balls = defaultdict(list)
    for _, minute, start in _minutes(delivery.files[BALL], kick_offs):
        for one in minute.samples.ball or ():
            balls[minute.sequences.segment].append(_Sample(start + one.time, one.pos, one.play))
    for samples in balls.values():
        samples.sort(key=lambda sample: sample.time)
    frames, without_ball, details = Frames(), [], _Details()
    people: dict[str, Tracked] = {}
    for file, minute, start in _minutes(delivery.files[CENTROIDS], kick_offs):
        period, details, found = minute.sequences.segment, minute.details, False
        for time, seen in _by_time(minute, people, file.place).items():
            ball, in_play = _ball_at(balls[period], start + time)
            found |= ball is not None
            frames.begin(period, start + time, ball, in_play)
            for person, place in seen:
                frames.see(person, place)
        without_ball += [] if found else [file.place]
    if without_ball:
        minutes = counted(len(without_ball), "minute")
        tell(f"{without_ball[0]}: the ball is missing for {minutes}, such as this one.")
    return frames.tracking(delivery.match, delivery.place, _pitch(delivery, details) or pitch)


def _minutes(
    files: list[SourceFile], kick_offs: dict[int, datetime]
) -> Iterator[tuple[SourceFile, _Minute, float]]:
    """Each file of play, and the seconds into its period at which it starts."""
    for file in files:
        minute = record(parse_json(file.place, text_of(file)), _Minute, file.place)
        period = minute.sequences.segment
        if period not in KICK_OFF_SECONDS:
            continue  # the warm-up
        for one in minute.segments or ():
            if one.segment == period and one.startTimeUTC:
                kick_offs.setdefault(period, one.startTimeUTC)  # later files may revise it
        # Added time is numbered 45+1, 45+2 and so on, so the time of day is the surer.
        if period in kick_offs and minute.time and minute.time.startUTC:
            yield file, minute, minute.time.startUTC.timestamp() - kick_offs[period].timestamp()
        elif minute.sequences.minute is not None:
            yield file, minute, 60 * (minute.sequences.minute - 1) - KICK_OFF_SECONDS[period]
        else:
            raise refusal(file.place, "`sequences.match-minute` is missing")


def _by_time(
    minute: _Minute, people: dict[str, Tracked], place: str
) -> dict[float, list[tuple[Tracked, Place]]]:
    """`people` gains the minute's players, under each of their ids."""
    listed = minute.details.teams or []
    namesakes = len({team.name for team in listed}) < len(listed)
    teams = {
        key: team.name if team.name and not namesakes else team.id.all[0]
        for team in listed
        for key in team.id.all
    }
    for one in minute.details.players or ():
        if (ids := one.id.all) and (team_ids := one.teamId.all):
            team = teams.get(team_ids[0], team_ids[0])
            position = position_of((one.role or Entity()).name)
            person = Tracked(ids[0], team, one.fullName, small_number(one.jerseyNumber), position)
            people.update(dict.fromkeys(ids, people.get(ids[0], person)))
    if not people:
        raise refusal(place, "`details.players` is missing")
    seen = defaultdict(list)
    for track in minute.samples.people or ():
        if track.role and track.role.name not in _PLAYING:
            continue
        known = [people[key] for key in (track.personId or _Ids()).all if key in people]
        unnamed = [
            Tracked(None, teams[key]) for key in (track.teamId or _Ids()).all if key in teams
        ]
        for who in (known or unnamed)[:1]:
            for sample in track.centroid or ():
                seen[round(sample.time, 3)].append((who, sample.pos))
    return seen


def _ball_at(samples: list[_Sample], time: float) -> tuple[Place, bool]:
    """Its place, and whether it is in play. While it is lost, play stays as it last was."""
    after = bisect_left(samples, time + _SAME_FRAME, key=lambda sample: sample.time)
    if not after:
        return None, True
    last = samples[after - 1]
    return last.pos if time - last.time < _SAME_FRAME else None, last.play != "Out"


def _pitch(delivery: Delivery, details: _Details) -> Pitch | None:
    """Some metadata states the competition's id in place of the match's, and some states none."""
    pitches = delivery.season.lookup(METADATA, _pitches)
    ids = [key for one in (details.match, details.competition) if one for key in one.id.all]
    return next((pitches[key] for key in (*ids, "") if key in pitches), None)


def _pitches(file: SourceFile) -> dict[str, Pitch]:
    if is_xml(file):
        root = read_xml(file)
        sides = (positive(text_at(root, f"stadium/pitch/{side}")) for side in ("length", "width"))
        metadata = _Metadata(_Stadium(*sides), text_at(root, "id"))
    else:
        metadata = read_record(file, _Metadata)
    pitch = pitch_of(metadata.Stadium.PitchLength, metadata.Stadium.PitchWidth)
    return {str(metadata.MatchId or ""): pitch} if pitch else {}


PROVIDER = Provider("hawkeye", tracking=(Reader(CENTROIDS, read, (BALL, METADATA)),))
