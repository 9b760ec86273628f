"""PFF's tracking from broadcast video, of which the smoothed places are read."""

from bayesfoot.data.providers.common.feeds import Delivery
from bayesfoot.data.providers.common.frames import Frames, Squad, json_frames, squads
from bayesfoot.data.providers.common.records import Id, Record
from bayesfoot.data.providers.pff.sheets import Listed, Metadata, Player, read_sheets
from bayesfoot.data.tracking.match import Pitch, Tracking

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


def read(delivery: Delivery, pitch: Pitch | None) -> Tracking:
    metadata, rosters = read_sheets(delivery)
    home, away = _squads(metadata, rosters)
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
        frames.tracking(delivery.match, delivery.place, metadata.pitch or pitch)
    )


def _with_extra_time_aligned(tracking: Tracking) -> Tracking:
    """Some matches' extra time is delivered turned round. As in kloppy, it starts as play did."""
    starts = tracking.periods.keys() & {1, 3}
    if len({tracking.direction(tracking.teams[0], period) for period in starts}) == 2:
        late = slice(tracking.periods[3].start, None)
        tracking.xy[late] *= -1
        tracking.ball[late, :2] *= -1
    return tracking


def _squads(metadata: Metadata, rosters: list[Listed]) -> tuple[Squad, Squad]:
    home, away = squads(metadata.homeTeam.name, metadata.awayTeam.name)
    for one in rosters:
        squad = home if str(one.team.id) == str(metadata.homeTeam.id) else away
        player = one.player or Player()
        squad.add(player.id, player.nickname, one.shirtNumber, one.positionGroupType)
    return home, away
