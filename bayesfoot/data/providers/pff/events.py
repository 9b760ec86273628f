"""From PFF's events to the event table. docs/providers.md lists what each becomes."""

from collections.abc import Iterator
from math import nan

import pandas as pd

from bayesfoot.data.events.columns import SHEET, SHOOT_OUT_PERIOD, STOPPAGES
from bayesfoot.data.providers.common.records import Id, id_of, missing
from bayesfoot.data.providers.common.rows import Row, event_table
from bayesfoot.data.providers.pff.log import Entry, Log
from bayesfoot.data.providers.pff.records import Event, FoulRecord

_RESTARTS = {"C": "corner", "F": "free_kick", "G": "goal_kick", "K": "kick_off", "T": "throw_in"}
_PLAIN = {"CL": "clearance", "RE": "touch", "TC": "touch"}
_CARDS = {"Y": "yellow", "S": "red", "R": "red"}
_DIRECT_KICKS = {"P": "penalty", "F": "free_kick"}
_FEET = ("L", "R", "LB", "RB")  # with the back heels
_HANDS = ("TWOHANDS", "RH", "LH")
_OVER_A_PLAYER = ("A", "H")  # the ball's highest point: above the head, or level with it
_ON_TARGET = ("G", "S", "L")  # a goal, saved, or cleared off the line
_NOT_PLAYED = STOPPAGES | SHEET | {"save", "advantage"}


def match_table(log: Log) -> pd.DataFrame:
    rows: list[Row] = []
    for number, entry in enumerate(log.entries):
        game = entry.event.game_events
        if game.game_event_type == "SUB":
            off, on = game.player_off_id, id_of(game.player_on_id)
            if off is None:
                raise missing(log.place, entry.id, "playerOffId")
            row = _row(log, entry, "substitution", off)
            rows.append(row._replace(recipient_id=on, x=nan, y=nan))
        elif game.game_event_type in ("OFF", "ON"):
            if player := game.player_off_id or game.player_on_id or game.player_id:
                row = _row(log, entry, "player_off", player)._replace(x=nan, y=nan)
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
    x, y = _seen_by(log, team, entry.period, entry.event.place_of(player))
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
            yield _row(log, entry, "save", action.keeper_player_id)._replace(
                event=f"save-{entry.id}", success=True
            )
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
            yield _row(log, entry, event_type, player)._replace(
                event=f"{entry.id}-{number}", success=str(player) == str(winner)
            )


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
