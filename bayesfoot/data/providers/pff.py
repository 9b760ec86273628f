"""PFF FC: events, each with a freeze frame of both teams, and tracking from broadcast video."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from bayesfoot.data.events import columns
from bayesfoot.data.events.columns import KICK_OFF_SECONDS, SHOOT_OUT_PERIOD, STOPPAGES, Pitch
from bayesfoot.data.providers import feeds, rows
from bayesfoot.data.providers.feeds import Delivery, Feed, Reader, Standing
from bayesfoot.data.providers.frames import Frames, axes, lines_of
from bayesfoot.data.providers.records import NOWHERE, Record
from bayesfoot.data.providers.rows import Person, Row, Sheet
from bayesfoot.data.tracking.match import Tracking

EVENTS = Feed(
    "PFF events",
    marks=("$.gameEventId", "$.gameEvents|$.possessionEvents"),
    columns=("gameeventid", "eventtime"),
    match="$.gameId",
)
FRAMES = Feed("PFF frames", marks=("$.periodElapsedTime", "$.period"), match="$.gameRefId")
METADATA = Feed("PFF metadata", marks=("$.homeTeamStartLeft|$.homeTeamKit",), match="$.id")
ROSTERS = Feed("PFF rosters", marks=("$.shirtNumber", "$.positionGroupType|$.started"))

_ACTIONS = {  # who does each, and our type
    **{"pa": ("passer", "pass"), "cr": ("crosser", "cross"), "sh": ("shooter", "shot")},
    **{"cl": ("clearer", "clearance"), "re": ("rebounder", "touch"), "tc": ("touch", "touch")},
}
_AFTER_PLAY = ("sub", "foul", "on", "off")
_PLACED = ("otb", "out")  # OTB is any action on the ball
_CHALLENGERS = {"homeDuel": "", "awayDuel": "", "dribbler": "dribble", "challenger": "tackle"}
_RESTARTS = {"c": "corner", "f": "free_kick", "g": "goal_kick", "k": "kick_off", "t": "throw_in"}
_CARDS = {"y": "yellow", "s": "red", "r": "red"}
_DIRECT_KICKS = {"p": "penalty", "f": "free_kick"}
_FEET = ("l", "r", "lb", "rb")  # with the back heels
_KINDS = {"TWOHANDS": "hand", "RH": "hand", "LH": "hand", "HE": "head"}
_HEIGHTS = {"a": "high", "h": "high", "": None}  # its highest point: above the head, or level
_ON_TARGET = ("g", "s", "l")  # a goal, saved, or cleared off the line
_PLAYED = columns.TYPES - STOPPAGES - columns.SHEET - {"save", "advantage"}
# `S` is a stoppage. The rest, such as `U` for a cross that nobody touched, end as play shows.
_OUTCOMES = {
    "c": "complete",
    "d": "intercepted",
    "b": "intercepted",
    "o": "out",
    "s": None,
    "": None,
}
_RECEIVERS = {"complete": "receiverPlayerId", "intercepted": "defenderPlayerId|blockerPlayerId"}
_OUTCOME = "passOutcomeType|crossOutcomeType"


class _Entry(NamedTuple):
    """One thing that is done in a player's spell on the ball, or a break in play.

    `name` is the type of its `game` event, and `kind` that of its `action`. `spots` are the players
    in its freeze frame, with their teams as their roles, and their places as on the day.
    """

    record: Record
    period: int
    time: float
    game: Record
    name: str
    action: Record
    kind: str
    spots: list[Standing]

    @property
    def is_void(self) -> bool:
        """It came after the whistle."""
        return bool(self.record.flag("possessionEvents.nonEvent|gameEvents.initialNonEvent"))

    @property
    def is_offside(self) -> bool:
        """The flag is logged on the pass. `M` is an offence that the officials missed."""
        offence = self.record.word("fouls.finalOffenseType|fouls.onFieldOffenseType")
        return offence == "o" and self.record.word("fouls.foulType") not in ("a", "m")

    @property
    def actor(self) -> str | None:
        own = self.kind in _ACTIONS and self.action.text(f"{_ACTIONS[self.kind][0]}PlayerId")
        return own or self.game.text("playerId")

    def spot(self, player: str | None) -> Standing:
        """The player, or else the ball, whose place is often metres out."""
        own = (spot for spot in self.spots if player and spot.player_id == player)
        return next(own, None) or Standing("", self.record["ball"].point())


def _sheet(delivery: Delivery) -> tuple[Sheet, Record]:
    sheet, metadata = delivery.sheet(), delivery.record(METADATA).need("homeTeam.id", "awayTeam.id")
    for side in ("homeTeam", "awayTeam"):
        sheet.add_team(metadata.text(f"{side}.id"), metadata.text(f"{side}.name"))
    sheet.home, sheet.date = metadata.text("homeTeam.id"), metadata.text("date")
    # A stadium's pitch may have been changed, so the one laid last before the match.
    for one in sorted(metadata.each("stadium.pitches"), key=lambda one: one.word("startDate")):
        if not sheet.pitch or one.word("startDate") <= metadata.word("date"):
            sheet.pitch = one.pitch("length", "width")
    for one in delivery.record(ROSTERS).each():
        if (team := one.need("team.id").text("team.id")) not in sheet.teams:
            raise one.fault("these are the rosters of another match")
        key, name, shirt = one.texts("player.id", "player.nickname", "shirtNumber")
        sheet.add_player(key, name, shirt, one.text("positionGroupType"), team)
    return sheet, metadata


def _timed(events: list[Record]) -> Iterator[tuple[Record, int, float]]:
    """What is logged in an interval is put at the start of the next period."""
    starts, ended, period = dict[int, float](), set(), 1
    last = max((event.integer("gameEvents.period") or 0 for event in events), default=0)
    for event in events:
        game = event.need("gameEvents.gameEventType", "eventTime")["gameEvents"]
        name, video = game.word("gameEventType"), event.number("eventTime")
        if name not in _AFTER_PLAY or game.text("period") in rows.PERIODS:
            period = game.choice("period", rows.PERIODS)
        if name == "end":
            ended.add(period)
        elif period in ended and period < last and name in _AFTER_PLAY:
            yield event, period + 1, 0.0
        elif period in ended and period == last and game.word("setpieceType") == "p":
            yield event, SHOOT_OUT_PERIOD, video - starts.setdefault(SHOOT_OUT_PERIOD, video)
        elif name in _AFTER_PLAY:
            yield event, period, max(video - starts.get(period, video), 0.0)
        elif period not in ended:
            # A file that begins after the kick-off shows that by the match clock.
            played = np.fmax(game.number("startGameClock") - KICK_OFF_SECONDS[period], 0)
            start = event.number("startTime|eventTime") - played
            start = video if name.endswith("kickoff") else start
            yield event, period, max(video - starts.setdefault(period, start), 0.0)


class _Log:
    def __init__(self, delivery: Delivery) -> None:
        self.sheet, metadata = _sheet(delivery)
        self.entries: list[_Entry] = []
        ids, events = set(), delivery.events(id_path="possessionEventId|gameEventId")
        for number, event in enumerate(events, start=1):
            event.id += f"-{number}" * (event.id in ids)
            ids.add(event.id)
        for event, period, time in _timed(events):
            game, action = event["gameEvents"], event["possessionEvents"]
            name, kind = game.word("gameEventType"), action.word("possessionEventType")
            spots = list(self._spots(event))
            self.entries.append(_Entry(event, period, time, game, name, action, kind, spots))
        # The goalkeepers show the direction. Some matches' metadata has extra time backwards.
        votes: Counter[int] = Counter()
        for entry in self.entries:
            for spot in (spot for spot in entry.spots if spot.position == "goalkeeper"):
                is_home = spot.role == self.sheet.home
                votes[entry.period] += np.sign(spot.place.real) * (-1 if is_home else 1)
        starts = map(metadata.flag, ("homeTeamStartLeft", "homeTeamStartLeftExtraTime"))
        stated = [0, *(-way if left is False else way for left in starts for way in (1, -1)), 1]
        self._home_attacks = [np.sign(votes[n] or said) for n, said in enumerate(stated)]

    def _spots(self, event: Record) -> Iterator[Standing]:
        for side, team in zip(("homePlayers", "awayPlayers"), self.sheet.teams, strict=False):
            for one in event.each(side):
                key, place = one.text("playerId"), one.point("x", "y")
                if key not in self.sheet.players:
                    self.sheet.add_player(key, team=team)
                position = rows.position_of(one.text("positionGroupType"))
                position = position or self.sheet.players.get(key or "", Person()).position
                if place == place:
                    is_seen = one.word("visibility") != "estimated"
                    yield Standing(team, place, position, key, is_seen)

    def direction(self, team: str | None, period: int) -> int:
        """1 if the team attacks towards +x, and otherwise −1."""
        return self._home_attacks[period] * (1 if team == self.sheet.home else -1)

    def place(self, entry: _Entry, player: str | None, team: str | None) -> complex:
        """Where the player is, or else the ball, as that team sees the pitch."""
        return entry.spot(player).place * self.direction(team, entry.period)

    def row(self, entry: _Entry, event_type: str, player: str | None) -> Row:
        if not (team := self.sheet.players.get(player or "", Person()).team):
            cause = f"no `player` of the rosters or the freeze frames has the `id` {player}"
            raise entry.record.fault(cause if player else "`playerId` is missing")
        row = Row(entry.record.id, entry.period, entry.time, event_type, team, player)
        start, position = self.place(entry, player, team), entry.spot(player).position
        return row._replace(start=start, position=position)

    def table(self) -> pd.DataFrame:
        played: list[Row] = []
        for number, entry in enumerate(self.entries):
            game = entry.game
            if entry.name == "sub":
                row = self.row(entry, "substitution", game.need("playerOffId").text("playerOffId"))
                played.append(row._replace(recipient=game.text("playerOnId")))
            elif entry.name in ("off", "on"):
                if player := game.text("playerOffId|playerOnId|playerId"):
                    played.append(self.row(entry, f"player_{entry.name}", player))
            elif entry.name == "out":
                self._stop_play(entry, played, number > 0 and self.entries[number - 1].is_void)
            elif not entry.is_void:
                played += self._played(entry, self.entries[number + 1 : number + 2])
            foul = entry.record["fouls"]  # what is `final` stood after any review
            if culprit := foul.text("finalCulpritPlayerId|onFieldCulpritPlayerId"):
                row, given = self.row(entry, "foul", culprit), foul.word("foulType")
                if given != "m":
                    called = "advantage" if given == "a" else "foul"
                    played.append(row.implied("offside" if entry.is_offside else called))
                if card := _CARDS.get(foul.word("finalFoulOutcomeType")):
                    played.append(row.implied("card", card=card))
        return self.sheet.table(played)

    def _played(self, entry: _Entry, following: list[_Entry]) -> Iterator[Row]:
        action, set_piece = entry.action, entry.game.word("setpieceType")
        part, (_, event_type) = action.word("bodyType"), _ACTIONS.get(entry.kind, ("", ""))
        row = self.row(entry, event_type, entry.actor) if event_type else Row()
        if row.type in ("pass", "cross"):
            outcome, height = action.word(_OUTCOME), action.word("highPointType")
            is_complete = None if outcome in ("", "s") else outcome == "c"
            kind = "hand" if set_piece == "t" else _KINDS.get(part.upper())
            # A pass's end isn't logged, so it is where the next event is.
            ends = (one for one in following if one.period == entry.period and one.name in _PLACED)
            yield row._replace(
                type=_RESTARTS.get(set_piece, row.type),
                success=not entry.is_offside and is_complete,
                end=next((self.place(one, one.actor, row.team) for one in ends), NOWHERE),
                recipient=action.text("receiverPlayerId|targetPlayerId"),
                kind=kind or _HEIGHTS.get(height, "ground"),
            )
        elif row.type == "shot":
            outcome = action.need("shotOutcomeType").word("shotOutcomeType")
            row = row._replace(success=outcome in _ON_TARGET, goal=outcome == "g")
            body_part = ("foot" if part in _FEET else "head") if part else None
            yield row._replace(body_part=body_part, set_piece=_DIRECT_KICKS.get(set_piece))
            if outcome == "s" and (keeper := action.text("keeperPlayerId")):
                yield self.row(entry, "save", keeper).implied("save", success=True)
        elif entry.kind == "ch":  # a row for each of the two players; nobody wins by a foul
            is_foul = action.word("challengeOutcomeType") == "f"
            winner = None if is_foul else action.text("challengeWinnerPlayerId")
            duel = "aerial" if action.word("challengeType") == "a" else "loose_ball"
            for number, (side, own) in enumerate(_CHALLENGERS.items(), start=1):
                if player := action.text(f"{side}PlayerId"):
                    row = self.row(entry, own or duel, player)
                    yield row._replace(event=f"{row.event}-{number}", success=player == winner)
        elif row.type:
            yield row

    def _stop_play(self, entry: _Entry, played: list[Row], is_void: bool) -> None:
        """The ball is out, the whistle has gone, or a side has scored: perhaps with no shot."""
        cause = entry.game.word("outType")
        scorer = dict(zip("ha", self.sheet.teams, strict=False)).get(cause)
        touches = (n for n in reversed(range(len(played))) if played[n].type in _PLAYED)
        if (last := next(touches, None)) is None:
            return
        touch, is_told = played[last], any(row.goal and row.team == scorer for row in played[-4:])
        if scorer and not (is_void or is_told or entry.period == SHOOT_OUT_PERIOD):
            played[last] = touch._replace(goal=touch.team == scorer)
            played += [] if touch.team == scorer else [touch.implied("own_goal", success=False)]
        elif not scorer and not any(row.type in STOPPAGES for row in played[last:]):
            row = Row(
                entry.record.id, entry.period, entry.time, "whistle" if cause == "w" else "out"
            )
            played.append(row._replace(team=touch.team, start=self.place(entry, None, touch.team)))

    def framed(self, entry: _Entry, following: list[_Entry]) -> feeds.FramedPass:
        passer = self.row(entry, "pass", entry.actor)
        turn, players = self.direction(passer.team, entry.period), []
        for spot in entry.spots:
            role = "teammate" if spot.role == passer.team else "opponent"
            role = "passer" if spot.player_id == passer.player else role
            players.append(spot._replace(role=role, place=spot.place * turn))
        unstated = "out" if any(one.name == "out" for one in following) else "intercepted"
        outcome = _OUTCOMES.get(entry.action.word(_OUTCOME), unstated)
        outcome = "offside" if entry.is_offside else outcome
        receiver = entry.action.text(_RECEIVERS[outcome]) if outcome in _RECEIVERS else None
        target, ball = entry.action.text("targetPlayerId"), entry.spot(None).place * turn
        return feeds.FramedPass(players, outcome, target, receiver, ball if ball == ball else None)


def read_events(delivery: Delivery) -> pd.DataFrame:
    return _Log(delivery).table()


def read_freeze_frames(delivery: Delivery) -> feeds.FreezeFrames:
    log = _Log(delivery)
    passes = {
        entry.record.id: log.framed(entry, log.entries[number + 1 : number + 2])
        for number, entry in enumerate(log.entries)
        if entry.kind in ("pa", "cr") and not entry.is_void
    }
    pitch = log.sheet.pitch or columns.USUAL_PITCH
    return feeds.FreezeFrames(log.table(), passes, log.sheet.players, pitch)


def read_frames(delivery: Delivery, pitch: Pitch | None) -> Tracking:
    frames, in_play = Frames(sheet := _sheet(delivery)[0]), False
    with lines_of(delivery.file, as_json=True) as lines:
        for frame in lines:
            name = (frame.get("game_event") or {}).get("game_event_type") or ""
            in_play = name.endswith(("OTB", "KICKOFF")) or (in_play and name not in ("OUT", "END"))
            if frame["period"] is None or (time := frame["periodElapsedTime"]) is None:
                continue
            frames.begin(frame["period"], time, axes(frame.get("ballsSmoothed")), in_play)
            for side, team in zip(("home", "away"), sheet.teams, strict=False):
                for one in frame.get(f"{side}PlayersSmoothed") or ():
                    is_seen = one.get("visibility") != "ESTIMATED"
                    place = one.get("x"), one.get("y")
                    frames.see(place, team, shirt=one.get("jerseyNum"), visible=is_seen)
    tracking = frames.tracking(pitch)
    # Some matches' extra time is delivered turned round. As in kloppy, it starts as play did.
    starts = tracking.periods.keys() & {1, 3}
    if len({tracking.direction(tracking.teams[0], period) for period in starts}) == 2:
        late = slice(tracking.periods[3].start, None)
        tracking.xy[late] *= -1
        tracking.ball[late, :2] *= -1
    return tracking


READERS = [
    Reader("events", EVENTS, read_events, (METADATA, ROSTERS)),
    Reader("tracking", FRAMES, read_frames, (METADATA, ROSTERS)),
    Reader("freeze frames", EVENTS, read_freeze_frames, (METADATA, ROSTERS)),
]
