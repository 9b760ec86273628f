"""SkillCorner: tracking from broadcast video, in its older form (`data`) and its newer."""

from collections import Counter

from bayesfoot.data.events.columns import KICK_OFF_SECONDS, Pitch
from bayesfoot.data.notices import listed, tell
from bayesfoot.data.providers.feeds import Delivery, Feed, Provider, Reader
from bayesfoot.data.providers.frames import Frames, Tracked, json_frames
from bayesfoot.data.providers.records import Id, Point, Record, clock_seconds, read_record
from bayesfoot.data.providers.rows import full_name, position_of, small_number
from bayesfoot.data.tracking.match import Tracking, pitch_of
from bayesfoot.errors import InputError
from bayesfoot.text import counted, printable

FRAMES = Feed("SkillCorner frames", marks=("$.frame", "$.period", "$.player_data|$.data"))
MATCH_DATA = Feed(
    "SkillCorner match data",
    marks=("$.home_team", "$.pitch_length|$.players.trackable_object"),
    match="$.id",
)

_BALL = 55  # its trackable object, where the match data doesn't say


class _Target(Point, frozen=True):
    player_id: Id | None = None
    trackable_object: Id | None = None
    group_name: str | None = None
    is_detected: bool | None = None
    is_visible: bool | None = None


class _Frame(Record):
    period: int | None
    time: str | None = None
    timestamp: str | None = None
    data: list[_Target] | None = None
    player_data: list[_Target] | None = None
    ball_data: _Target | None = None


class _Role(Record):
    acronym: str | None = None


class _Listed(Record):
    id: Id | None = None
    team_id: Id | None = None
    trackable_object: Id | None = None
    first_name: str | None = None
    last_name: str | None = None
    number: Id | None = None
    player_role: _Role | None = None


class _Team(Record):
    id: Id
    name: str | None = None


class _Match(Record):
    home_team: _Team
    away_team: _Team
    players: list[_Listed]
    referees: list[_Listed] | None = None
    ball: _Listed | None = None
    pitch_length: float | None = None
    pitch_width: float | None = None


def read(delivery: Delivery, pitch: Pitch | None) -> Tracking:
    sheet = delivery.need(MATCH_DATA)
    match = read_record(sheet, _Match)
    people = _people(match)
    ball_id = (match.ball and match.ball.trackable_object) or _BALL
    others = {ball_id, None, *(referee.trackable_object for referee in match.referees or ())}
    frames, strangers, known = Frames(), Counter[Id | None](), 0
    for frame in json_frames(delivery.file, _Frame):
        targets = frame.player_data or frame.data
        if frame.period is None or not targets:
            continue
        balls = (t for t in targets if t.trackable_object == ball_id or t.group_name == "balls")
        ball = frame.ball_data or next(balls, _Target())
        frames.begin(frame.period, _seconds(frame, delivery.place), (ball.x, ball.y, ball.z))
        for one in targets:
            person = (
                people.get(("id", one.player_id))
                or people.get(("object", one.trackable_object))
                or people.get(("group", (one.group_name or "").replace("_", " ")))
            )
            if person and one is not ball:
                known += 1
                frames.see(person, (one.x, one.y), False not in (one.is_detected, one.is_visible))
            elif one.player_id or (one.trackable_object not in others and not one.group_name):
                strangers[one.player_id or one.trackable_object] += 1
    if strangers:
        lacks = f"{counted(len(strangers), 'player')} ({listed(strangers, 5)})"
        fault = f"{delivery.place}: {sheet.place} lacks {lacks}"
        if strangers.total() > known / 4:
            raise InputError(f"{fault}. It may be another match's.")
        tell(f"{fault}, whose team is thus unknown. They are left out.")
    pitch = pitch_of(match.pitch_length, match.pitch_width) or pitch
    return frames.tracking(delivery.match, delivery.place, pitch)


def _people(match: _Match) -> dict[tuple[str, Id | None], Tracked]:
    """By each of the ways in which a frame may say who somebody is."""
    home, away = match.home_team, match.away_team
    namesakes = home.name == away.name
    teams = {team.id: str(team.id if namesakes else team.name or team.id) for team in (home, away)}
    people: dict[tuple[str, Id | None], Tracked] = {
        ("group", f"{side} {group}"): Tracked(None, teams[team.id], position=position_of(group))
        for side, team in (("home", home), ("away", away))
        for group in ("team", "goalkeeper")
    }
    for one in match.players:
        if one.team_id is not None and one.team_id in teams:
            person = Tracked(
                str(one.id or one.trackable_object),
                teams[one.team_id],
                full_name(one.first_name, one.last_name),
                small_number(one.number),
                position_of((one.player_role or _Role()).acronym),
            )
            keys = (("id", one.id), ("object", one.trackable_object))
            people.update({key: person for key in keys if key[1] is not None})
    return people


def _seconds(frame: _Frame, place: str) -> float:
    """Since the period began. The clock runs on through the match."""
    clock = frame.timestamp or frame.time or ""
    try:
        return clock_seconds(clock) - KICK_OFF_SECONDS[frame.period or 0]
    except (ValueError, KeyError) as error:
        raise InputError(
            f"{place}: a frame's `timestamp` is '{printable(clock[:40])}' in period "
            f"{frame.period}, which isn't a time in a match."
        ) from error


PROVIDER = Provider("skillcorner", tracking=(Reader(FRAMES, read, (MATCH_DATA,)),))
