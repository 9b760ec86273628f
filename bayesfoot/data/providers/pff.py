"""PFF FC: events, each with a freeze frame of both teams, and tracking from broadcast video."""

from collections import Counter
from collections.abc import Iterator
from math import nan
from typing import NamedTuple

import pandas as pd

from bayesfoot.data.events.columns import (
    KICK_OFF_SECONDS,
    SHEET,
    SHOOT_OUT_PERIOD,
    STOPPAGES,
    USUAL_PITCH,
    Pitch,
)
from bayesfoot.data.notices import refusal
from bayesfoot.data.providers.feeds import (
    Delivery,
    Feed,
    FramedPass,
    FreezeFrames,
    Provider,
    Reader,
    Standing,
)
from bayesfoot.data.providers.flat import raw_entries
from bayesfoot.data.providers.frames import Frames, Squad, json_frames, squads
from bayesfoot.data.providers.records import (
    CamelRecord,
    Id,
    Point,
    Record,
    event_records,
    id_of,
    missing,
    read_json,
    read_record,
    record,
)
from bayesfoot.data.providers.rows import Person, Row, Sheet, event_table, position_of, small_number
from bayesfoot.data.tracking.match import Tracking, pitch_of
from bayesfoot.errors import InputError

METADATA = Feed("PFF metadata", marks=("$.homeTeamStartLeft|$.homeTeamKit",), match="$.id")
ROSTERS = Feed("PFF rosters", marks=("$.shirtNumber", "$.positionGroupType|$.started"))

_ACTORS = {
    "PA": "passer",
    "CR": "crosser",
    "SH": "shooter",
    "CL": "clearer",
    "RE": "rebounder",
    "TC": "touch",
}
_AFTER_PLAY = ("SUB", "FOUL", "ON", "OFF")

_RESTARTS = {"C": "corner", "F": "free_kick", "G": "goal_kick", "K": "kick_off", "T": "throw_in"}
_PLAIN = {"CL": "clearance", "RE": "touch", "TC": "touch"}
_CARDS = {"Y": "yellow", "S": "red", "R": "red"}
_DIRECT_KICKS = {"P": "penalty", "F": "free_kick"}
_FEET = ("L", "R", "LB", "RB")  # with the back heels
_HANDS = ("TWOHANDS", "RH", "LH")
_OVER_A_PLAYER = ("A", "H")  # the ball's highest point: above the head, or level with it
_ON_TARGET = ("G", "S", "L")  # a goal, saved, or cleared off the line
_NOT_PLAYED = STOPPAGES | SHEET | {"save", "advantage"}

# `S` is a stoppage. The rest, such as `U` for a cross that nobody touched, end as play shows.
_OUTCOMES = {"C": "complete", "D": "intercepted", "B": "intercepted", "O": "out", "S": None}

_KICK_OFFS = ("FIRSTKICKOFF", "SECONDKICKOFF", "THIRDKICKOFF", "FOURTHKICKOFF")
# Whether the ball is in play from such an event on. OTB is any action on the ball.
_IN_PLAY = {"OUT": False, "END": False, "OTB": True, **dict.fromkeys(_KICK_OFFS, True)}

FRAMES = Feed("PFF frames", marks=("$.periodElapsedTime", "$.period"), match="$.gameRefId")
EVENTS = Feed(
    "PFF events",
    marks=("$.gameEventId", "$.gameEvents|$.possessionEvents"),
    columns=("gameeventid", "eventtime"),
    match="$.gameId",
)


class Spot(CamelRecord):
    """A player or the ball in a freeze frame, in metres from the centre spot as on the day."""

    x: float | None = None
    y: float | None = None
    player_id: Id | None = None
    position_group_type: str | None = None
    visibility: str | None = None

    @property
    def place(self) -> complex | None:
        return None if self.x is None or self.y is None else complex(self.x, self.y)


class GameEvent(CamelRecord):
    """A player's spell on the ball, which several entries may share, or a break in play."""

    game_event_type: str
    period: int | None = None
    start_game_clock: float | None = None
    initial_non_event: bool | None = None
    player_id: Id | None = None
    setpiece_type: str | None = None
    out_type: str | None = None
    player_off_id: Id | None = None
    player_on_id: Id | None = None


class PossessionEvent(CamelRecord):
    """One thing done in that spell. A `non_event` came after the whistle."""

    possession_event_type: str | None = None
    non_event: bool | None = None
    body_type: str | None = None
    high_point_type: str | None = None
    challenge_type: str | None = None
    pass_outcome_type: str | None = None
    cross_outcome_type: str | None = None
    shot_outcome_type: str | None = None
    challenge_outcome_type: str | None = None
    passer_player_id: Id | None = None
    crosser_player_id: Id | None = None
    shooter_player_id: Id | None = None
    clearer_player_id: Id | None = None
    rebounder_player_id: Id | None = None
    touch_player_id: Id | None = None
    target_player_id: Id | None = None
    receiver_player_id: Id | None = None
    defender_player_id: Id | None = None
    blocker_player_id: Id | None = None
    keeper_player_id: Id | None = None
    dribbler_player_id: Id | None = None
    challenger_player_id: Id | None = None
    home_duel_player_id: Id | None = None
    away_duel_player_id: Id | None = None
    challenge_winner_player_id: Id | None = None


class FoulRecord(CamelRecord):
    """What is `final` stood after any review."""

    foul_type: str | None = None
    on_field_culprit_player_id: Id | None = None
    final_culprit_player_id: Id | None = None
    on_field_offense_type: str | None = None
    final_offense_type: str | None = None
    final_foul_outcome_type: str | None = None


class Event(CamelRecord):
    game_events: GameEvent
    event_time: float  # on the video's clock
    game_event_id: Id | None = None
    possession_event_id: Id | None = None
    start_time: float | None = None
    possession_events: PossessionEvent | None = None
    fouls: FoulRecord | None = None
    home_players: list[Spot] | None = None
    away_players: list[Spot] | None = None
    ball: list[Spot] | Spot | None = None

    @property
    def action(self) -> PossessionEvent:
        return self.possession_events or PossessionEvent()

    @property
    def kind(self) -> str | None:
        return self.action.possession_event_type

    @property
    def is_void(self) -> bool:
        stated = self.action.non_event
        return bool(self.game_events.initial_non_event if stated is None else stated)

    @property
    def is_offside(self) -> bool:
        """The flag is logged on the pass. `M` is an offence that the officials missed."""
        foul = self.fouls or FoulRecord()
        offence = foul.final_offense_type or foul.on_field_offense_type
        return offence == "O" and foul.foul_type not in ("A", "M")

    @property
    def actor(self) -> Id | None:
        own = getattr(self.action, f"{_ACTORS.get(self.kind or '')}_player_id", None)
        return own or self.game_events.player_id

    @property
    def spots(self) -> list[Spot]:
        return [*(self.home_players or ()), *(self.away_players or ())]

    def place_of(self, player: Id | None) -> complex | None:
        """The player's own, if that is in the frame, since the ball's is often metres out."""
        own = [spot for spot in self.spots if player and str(spot.player_id) == str(player)]
        balls = [self.ball] if isinstance(self.ball, Spot) else self.ball or []
        return next((spot.place for spot in (*own, *balls) if spot.place is not None), None)


class _Team(Record):
    id: Id
    name: str | None = None


class _Pitch(Record):
    length: float | None = None
    width: float | None = None
    startDate: str | None = None


class _Stadium(Record):
    pitches: list[_Pitch] | None = None


class Metadata(Record):
    homeTeam: _Team
    awayTeam: _Team
    date: str | None = None
    stadium: _Stadium | None = None
    homeTeamStartLeft: bool | None = None
    homeTeamStartLeftExtraTime: bool | None = None

    @property
    def pitch(self) -> Pitch | None:
        """A stadium's pitch may have been changed, so the one laid last before the match."""
        pitches = (self.stadium or _Stadium()).pitches or []
        laid = [one for one in pitches if (one.startDate or "") <= (self.date or "")]
        one = max(laid or pitches[:1], key=lambda one: one.startDate or "", default=_Pitch())
        return pitch_of(one.length, one.width)


class Player(Record):
    id: Id | None = None
    nickname: str | None = None


class Listed(Record):
    team: _Team
    player: Player | None = None
    shirtNumber: Id | None = None
    positionGroupType: str | None = None


def read_sheets(delivery: Delivery) -> tuple[Metadata, list[Listed]]:
    raw = read_json(file := delivery.need(METADATA))
    metadata = record(raw[0] if raw and isinstance(raw, list) else raw, Metadata, file.place)
    rosters = read_record(file := delivery.need(ROSTERS), list[Listed])
    teams = {str(metadata.homeTeam.id), str(metadata.awayTeam.id)}
    if any(str(one.team.id) not in teams for one in rosters):
        raise InputError(f"{file.place}: these are the rosters of another match.")
    return metadata, rosters


class Entry(NamedTuple):
    """An event, with its id and its time in the event table's terms."""

    id: str
    period: int
    time: float
    event: Event


class Log:
    def __init__(self, delivery: Delivery) -> None:
        self.place = delivery.place
        metadata, rosters = read_sheets(delivery)
        raws = raw_entries(delivery.file, Event)
        events = event_records(raws, Event, self.place, "gameEventId")
        self.entries = list(_timed(events, self.place))
        self.pitch = metadata.pitch or USUAL_PITCH
        self.home, self.away = str(metadata.homeTeam.id), str(metadata.awayTeam.id)
        teams = (metadata.homeTeam, metadata.awayTeam)
        names = {str(team.id): team.name for team in teams if team.name}
        self.sheet = Sheet(delivery.match, names, {}, self.home, metadata.date)
        self._teams: dict[str, str] = {}
        for one in rosters:
            if one.player and (key := id_of(one.player.id)):
                self._teams[key] = str(one.team.id)
                shirt, position = small_number(one.shirtNumber), position_of(one.positionGroupType)
                self.sheet.players[key] = Person(one.player.nickname, shirt, position)
        for event in events:
            for team, spots in ((self.home, event.home_players), (self.away, event.away_players)):
                self._teams |= {str(spot.player_id): team for spot in spots or ()}
        self._home_attacks = self._directions(metadata)

    def team_of(self, player: Id | None, entry: Entry) -> str:
        if player is None:
            raise missing(self.place, entry.id, "playerId")
        if str(player) not in self._teams:
            cause = f"no `player` of the rosters or the freeze frames has the `id` {player}"
            raise refusal(f"{self.place}, event {entry.id}", cause)
        return self._teams[str(player)]

    def direction(self, team: str, period: int) -> int:
        """1 if the team attacks towards +x, and otherwise −1."""
        return self._home_attacks[period] * (1 if team == self.home else -1)

    def end_of(self, number: int) -> complex | None:
        """A pass's end isn't logged, so it is where the next event is."""
        period = self.entries[number].period
        for later in self.entries[number + 1 : number + 2]:
            if later.period == period and later.event.game_events.game_event_type in ("OTB", "OUT"):
                return later.event.place_of(later.event.actor)
        return None

    def _directions(self, metadata: Metadata) -> dict[int, int]:
        """The goalkeepers show the home side's. Some matches' metadata has extra time backwards."""
        votes: Counter[int] = Counter()
        for _, period, _, event in self.entries:
            for sign, spots in ((-1, event.home_players), (1, event.away_players)):
                for spot in spots or ():
                    position = self.position(spot.player_id, spot.position_group_type)
                    if spot.x and position == "goalkeeper":
                        votes[period] += sign if spot.x > 0 else -sign
        starts = (metadata.homeTeamStartLeft, metadata.homeTeamStartLeftExtraTime)
        stated = [1 if (starts[n // 2] is not False) == (n % 2 == 0) else -1 for n in range(4)]
        return {
            period: 1 if (votes[period] or said) > 0 else -1
            for period, said in enumerate([*stated, 1], start=1)
        }

    def position(self, player: Id | None, stated: str | None = None) -> str | None:
        """The one that a freeze frame states, or else the rosters'."""
        return position_of(stated) or self.sheet.players.get(str(player), Person()).position


def _timed(events: list[Event], place: str) -> Iterator[Entry]:
    """What is logged in an interval is put at the start of the next period."""
    starts: dict[int, float] = {}
    ended, ids = set(), set()
    last = max((event.game_events.period or 0 for event in events), default=0)
    period = 1
    for number, event in enumerate(events, start=1):
        game, name = event.game_events, str(event.possession_event_id or event.game_event_id or "")
        name = name if name and name not in ids else f"{name}-{number}"
        ids.add(name)
        if game.period in KICK_OFF_SECONDS:
            period = game.period
        elif game.game_event_type not in _AFTER_PLAY:
            raise missing(place, name, "period")
        if game.game_event_type == "END":
            ended.add(period)
        elif period in ended and period < last and game.game_event_type in _AFTER_PLAY:
            yield Entry(name, period + 1, 0.0, event)
        elif period in ended and game.setpiece_type == "P" and period == last:
            start = starts.setdefault(SHOOT_OUT_PERIOD, event.event_time)
            yield Entry(name, SHOOT_OUT_PERIOD, event.event_time - start, event)
        elif period not in ended or game.game_event_type in _AFTER_PLAY:
            if period not in starts and game.game_event_type not in _AFTER_PLAY:
                starts[period] = _start(event, period)
            time = event.event_time - starts.get(period, event.event_time)
            yield Entry(name, period, max(time, 0.0), event)


def _start(first: Event, period: int) -> float:
    """The video's time at kick-off. A file that begins later shows it by the match clock."""
    game = first.game_events
    if game.game_event_type.endswith("KICKOFF"):
        return first.event_time
    played = max((game.start_game_clock or 0) - KICK_OFF_SECONDS[period], 0)
    return (first.start_time or first.event_time) - played


def match_table(log: Log) -> pd.DataFrame:
    rows: list[Row] = []
    for number, entry in enumerate(log.entries):
        game = entry.event.game_events
        if game.game_event_type == "SUB":
            off, on = game.player_off_id, id_of(game.player_on_id)
            if off is None:
                raise missing(log.place, entry.id, "playerOffId")
            rows.append(_row(log, entry, "substitution", off)._replace(recipient_id=on))
        elif game.game_event_type in ("OFF", "ON"):
            if player := game.player_off_id or game.player_on_id or game.player_id:
                row = _row(log, entry, "player_off", player)
                rows.append(row if game.game_event_type == "OFF" else row._replace(type=None))
        elif game.game_event_type == "OUT":
            is_void = number > 0 and log.entries[number - 1].event.is_void
            _stop_play(log, entry, rows, is_void)
        elif not entry.event.is_void:
            rows += _played(log, number)
        rows += _offences(log, entry)
    return event_table(rows, log.sheet, log.place)


def _row(log: Log, entry: Entry, event_type: str, player: Id | None) -> Row:
    team = log.team_of(player, entry)
    place = None if event_type in SHEET else entry.event.place_of(player)
    x, y = _seen_by(log, team, entry.period, place)
    stated = (s.position_group_type for s in entry.event.spots if str(s.player_id) == str(player))
    row = Row(entry.id, entry.period, entry.time, event_type, team, id_of(player), x=x, y=y)
    return row._replace(position=log.position(player, next(stated, None)))


def _seen_by(log: Log, team: str, period: int, place: complex | None) -> tuple[float, float]:
    if place is None:
        return nan, nan
    place *= log.direction(team, period)
    return place.real, place.imag


def _played(log: Log, number: int) -> Iterator[Row]:
    entry = log.entries[number]
    event, action = entry.event, entry.event.action
    if event.kind in ("PA", "CR"):
        yield _pass(log, number)
    elif event.kind == "SH":
        if not (outcome := action.shot_outcome_type):
            raise missing(log.place, entry.id, "shotOutcomeType")
        row = _row(log, entry, "shot", event.actor)
        part = action.body_type and ("foot" if action.body_type in _FEET else "head")
        row = row.shot(part, _DIRECT_KICKS.get(event.game_events.setpiece_type or ""))
        yield row._replace(success=outcome in _ON_TARGET, goal=outcome == "G")
        if outcome == "S" and action.keeper_player_id is not None:
            yield _row(log, entry, "save", action.keeper_player_id).implied("save", success=True)
    elif event.kind == "CH":
        yield from _challenge(log, entry)
    elif event.kind in _PLAIN:
        yield _row(log, entry, _PLAIN[event.kind], event.actor)


def _pass(log: Log, number: int) -> Row:
    entry = log.entries[number]
    event, action = entry.event, entry.event.action
    restart = _RESTARTS.get(event.game_events.setpiece_type or "")
    row = _row(log, entry, restart or ("cross" if event.kind == "CR" else "pass"), event.actor)
    outcome = action.pass_outcome_type or action.cross_outcome_type
    end_x, end_y = _seen_by(log, row.team_id or "", entry.period, log.end_of(number))
    return row._replace(
        success=False if event.is_offside else None if outcome in (None, "S") else outcome == "C",
        end_x=end_x,
        end_y=end_y,
        recipient_id=id_of(action.receiver_player_id or action.target_player_id),
        kind=_kind_of_pass(event),
    )


def _kind_of_pass(event: Event) -> str | None:
    action = event.action
    if event.game_events.setpiece_type == "T" or action.body_type in _HANDS:
        return "hand"
    if action.body_type == "HE":
        return "head"
    if action.high_point_type is None:
        return None
    return "high" if action.high_point_type in _OVER_A_PLAYER else "ground"


def _challenge(log: Log, entry: Entry) -> Iterator[Row]:
    """A row for each of the two players. Nobody wins a challenge that ends in a foul."""
    action = entry.event.action
    winner = None if action.challenge_outcome_type == "F" else action.challenge_winner_player_id
    duel = "aerial" if action.challenge_type == "A" else "loose_ball"
    sides = (
        (duel, action.home_duel_player_id),
        (duel, action.away_duel_player_id),
        ("dribble", action.dribbler_player_id),
        ("tackle", action.challenger_player_id),
    )
    for number, (event_type, player) in enumerate(sides, start=1):
        if player is not None:
            row = _row(log, entry, event_type, player)
            yield row._replace(event=f"{entry.id}-{number}", success=str(player) == str(winner))


def _offences(log: Log, entry: Entry) -> Iterator[Row]:
    foul = entry.event.fouls or FoulRecord()
    culprit = foul.final_culprit_player_id or foul.on_field_culprit_player_id
    if culprit is None:
        return
    row = _row(log, entry, "foul", culprit)
    if entry.event.is_offside:
        yield row.implied("offside")
    elif foul.foul_type != "M":
        yield row.implied("advantage" if foul.foul_type == "A" else "foul")
    if card := _CARDS.get(foul.final_foul_outcome_type or ""):
        yield row.implied("card", card=card, x=nan, y=nan)


def _stop_play(log: Log, entry: Entry, rows: list[Row], is_void: bool) -> None:
    """The ball is out, the whistle has gone, or a side has scored: perhaps with no shot."""
    cause = entry.event.game_events.out_type
    scorer = {"H": log.home, "A": log.away}.get(cause or "")
    touches = (n for n in reversed(range(len(rows))) if rows[n].type not in _NOT_PLAYED)
    if (last := next(touches, None)) is None:
        return
    touch = rows[last]
    if scorer and not is_void and entry.period != SHOOT_OUT_PERIOD:
        if any(row.goal for row in rows[-4:] if row.team_id == scorer):
            return
        if touch.team_id == scorer:
            rows[last] = touch._replace(goal=True)
        else:
            rows[last] = touch._replace(goal=False)
            rows.append(touch.implied("own_goal", success=False))
    elif not scorer and not any(row.type in STOPPAGES for row in rows[last:]):
        x, y = _seen_by(log, touch.team_id or "", entry.period, entry.event.place_of(None))
        event_type = "whistle" if cause == "W" else "out"
        rows.append(Row(entry.id, entry.period, entry.time, event_type, touch.team_id, x=x, y=y))


def framed_passes(log: Log) -> dict[str, FramedPass]:
    return {
        entry.id: _framed(log, number)
        for number, entry in enumerate(log.entries)
        if entry.event.kind in ("PA", "CR") and not entry.event.is_void
    }


def _framed(log: Log, number: int) -> FramedPass:
    entry = log.entries[number]
    event, action = entry.event, entry.event.action
    passer, team = id_of(event.actor), log.team_of(event.actor, entry)
    players = []
    for side, spots in ((log.home, event.home_players), (log.away, event.away_players)):
        for spot in spots or ():
            if (place := spot.place) is not None:
                player = id_of(spot.player_id)
                role = "passer" if player == passer else "teammate" if side == team else "opponent"
                position = log.position(player, spot.position_group_type)
                place *= log.direction(team, entry.period)
                seen = spot.visibility != "ESTIMATED"
                players.append(Standing(role, place, position, player, seen))
    outcome = "offside" if event.is_offside else _outcome(log, number)
    receivers = {
        "complete": action.receiver_player_id,
        "intercepted": action.defender_player_id or action.blocker_player_id,
    }
    receiver = id_of(receivers.get(outcome or ""))
    if (ball := event.place_of(None)) is not None:
        ball *= log.direction(team, entry.period)
    return FramedPass(players, outcome, id_of(action.target_player_id), receiver, ball)


def _outcome(log: Log, number: int) -> str | None:
    action = log.entries[number].event.action
    stated = action.pass_outcome_type or action.cross_outcome_type or "S"
    following = log.entries[number + 1 : number + 2]
    goes_out = any(one.event.game_events.game_event_type == "OUT" for one in following)
    return _OUTCOMES.get(stated, "out" if goes_out else "intercepted")


class _Target(Point, frozen=True):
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


def _read_frames(delivery: Delivery, pitch: Pitch | None) -> Tracking:
    metadata, rosters = read_sheets(delivery)
    sides = _squads(metadata, rosters)
    frames, in_play = Frames(), False
    for frame in json_frames(delivery.file, _Frame):
        if frame.game_event:
            in_play = _IN_PLAY.get(frame.game_event.game_event_type or "", in_play)
        if frame.period is None or frame.periodElapsedTime is None:
            continue
        ball = frame.ballsSmoothed or _Target()
        ball = ball[0] if isinstance(ball, list) else ball
        frames.begin(frame.period, frame.periodElapsedTime, (ball.x, ball.y, ball.z), in_play)
        both = frame.homePlayersSmoothed, frame.awayPlayersSmoothed
        for squad, targets in zip(sides, both, strict=True):
            for one in targets or ():
                person = squad.player(one.jerseyNum)
                frames.see(person, (one.x, one.y), one.visibility != "ESTIMATED")
    tracking = frames.tracking(delivery.match, delivery.place, metadata.pitch or pitch)
    return _with_extra_time_aligned(tracking)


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
        squad.add([player.id], player.nickname, one.shirtNumber, one.positionGroupType)
    return home, away


def _read(delivery: Delivery) -> pd.DataFrame:
    return match_table(Log(delivery))


def _read_freeze_frames(delivery: Delivery) -> FreezeFrames:
    log = Log(delivery)
    return FreezeFrames(match_table(log), framed_passes(log), log.sheet.players, log.pitch)


PROVIDER = Provider(
    "pff",
    events=(Reader(EVENTS, _read, (METADATA, ROSTERS)),),
    tracking=(Reader(FRAMES, _read_frames, (METADATA, ROSTERS)),),
    freeze_frames=(Reader(EVENTS, _read_freeze_frames, (METADATA, ROSTERS)),),
)
