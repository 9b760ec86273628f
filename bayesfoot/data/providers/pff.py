"""PFF FC: tracking from broadcast video, of which the smoothed places are read."""

from bayesfoot.data.providers.common.feeds import Delivery, Feed, Provider, Reader
from bayesfoot.data.providers.common.frames import Frames, Squad, json_frames, squads
from bayesfoot.data.providers.common.markup import read_json
from bayesfoot.data.providers.common.records import Id, Record, record
from bayesfoot.data.sources import SourceFile
from bayesfoot.data.tracking.match import Pitch, Tracking
from bayesfoot.errors import InputError

FRAMES = Feed("PFF frames", marks=("$.periodElapsedTime", "$.period"), match="$.gameRefId")
METADATA = Feed("PFF metadata", marks=("$.homeTeamStartLeft|$.homeTeamKit",), match="$.id")
ROSTERS = Feed("PFF rosters", marks=("$.shirtNumber", "$.positionGroupType|$.started"))
EVENTS = Feed("PFF events", marks=("$.gameEventId", "$.gameEvents|$.possessionEvents"))

_KICK_OFFS = ("FIRSTKICKOFF", "SECONDKICKOFF", "THIRDKICKOFF", "FOURTHKICKOFF")
# Whether the ball is in play from such an event on. OTB is any action on the ball.
_IN_PLAY = {"OUT": False, "END": False, "OTB": True, **dict.fromkeys(_KICK_OFFS, True)}


class _Target(Record):
    x: float | None = None
    y: float | None = None
    z: float | None = None
    jerseyNum: Id | None = None
    visibility: str | None = None


class _GameEvent(Record):
    game_event_type: str | None = None


class _Frame(Record):
    period: int | None
    periodElapsedTime: float | None
    homePlayersSmoothed: list[_Target] | None = None
    awayPlayersSmoothed: list[_Target] | None = None
    ballsSmoothed: _Target | list[_Target] | None = None
    game_event: _GameEvent | None = None


class _Team(Record):
    id: Id
    name: str | None = None


class _Pitch(Record):
    length: float | None = None
    width: float | None = None
    startDate: str | None = None


class _Stadium(Record):
    pitches: list[_Pitch] | None = None


class _Metadata(Record):
    homeTeam: _Team
    awayTeam: _Team
    date: str | None = None
    stadium: _Stadium | None = None


class _Player(Record):
    id: Id | None = None
    nickname: str | None = None


class _Listed(Record):
    team: _Team
    player: _Player | None = None
    shirtNumber: Id | None = None
    positionGroupType: str | None = None


def read(delivery: Delivery, pitch: Pitch | None) -> Tracking:
    metadata = _metadata(delivery.need(METADATA))
    home, away = _squads(metadata, delivery.need(ROSTERS))
    frames, in_play = Frames(), False
    for frame in json_frames(delivery.file, _Frame):
        if frame.game_event:
            in_play = _IN_PLAY.get(frame.game_event.game_event_type or "", in_play)
        if frame.period is None or frame.periodElapsedTime is None:
            continue
        ball = frame.ballsSmoothed or _Target()
        ball = ball[0] if isinstance(ball, list) else ball
        frames.begin(frame.period, frame.periodElapsedTime, (ball.x, ball.y, ball.z), in_play)
        for squad, targets in (
            (home, frame.homePlayersSmoothed),
            (away, frame.awayPlayersSmoothed),
        ):
            for one in targets or ():
                frames.see(squad[one.jerseyNum], (one.x, one.y), one.visibility != "ESTIMATED")
    return _with_extra_time_aligned(
        frames.tracking(delivery.match, delivery.place, _pitch(metadata) or pitch)
    )


def _with_extra_time_aligned(tracking: Tracking) -> Tracking:
    """Some matches' extra time is delivered turned round. As in kloppy, it starts as play did."""
    team = tracking.teams[0]
    if {1, 3} <= set(tracking.periods) and tracking.direction(team, 1) != tracking.direction(
        team, 3
    ):
        late = slice(tracking.periods[3].start, None)
        tracking.xy[late] *= -1
        tracking.ball[late, :2] *= -1
    return tracking


def _metadata(file: SourceFile) -> _Metadata:
    raw = read_json(file)
    return record(raw[0] if raw and isinstance(raw, list) else raw, _Metadata, file.place)


def _pitch(metadata: _Metadata) -> Pitch | None:
    """A stadium's pitch may have been changed, so the one laid last before the match."""
    pitches = (metadata.stadium or _Stadium()).pitches or []
    laid = [one for one in pitches if (one.startDate or "") <= (metadata.date or "")]
    one = max(laid or pitches[:1], key=lambda one: one.startDate or "", default=_Pitch())
    return (one.length, one.width) if one.length and one.width else None


def _squads(metadata: _Metadata, rosters: SourceFile) -> tuple[Squad, Squad]:
    home, away = squads(metadata.homeTeam.name, metadata.awayTeam.name)
    by_id = {str(metadata.homeTeam.id): home, str(metadata.awayTeam.id): away}
    for one in record(read_json(rosters), list[_Listed], rosters.place):
        if str(one.team.id) not in by_id:
            raise InputError(f"{rosters.place}: these are the rosters of another match.")
        player = one.player or _Player()
        by_id[str(one.team.id)].add(
            player.id, player.nickname, one.shirtNumber, one.positionGroupType
        )
    return home, away


PROVIDER = Provider("pff", tracking=(Reader(FRAMES, read, (METADATA, ROSTERS)),), unused=(EVENTS,))
