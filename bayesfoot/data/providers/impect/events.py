"""Impect's events and substitutions as rows of the event table."""

import re
from collections.abc import Iterator, Sequence
from math import nan
from typing import Any

from msgspec import UNSET

from bayesfoot.data.events.columns import KICK_OFF_MINUTES, KICK_OFF_SECONDS, KICKS
from bayesfoot.data.notices import refusal
from bayesfoot.data.providers.common.records import event_records, id_of, missing, xy_of
from bayesfoot.data.providers.common.rows import Row
from bayesfoot.data.providers.common.squads import position_of
from bayesfoot.data.providers.impect.records import Clock, Event, Place, Player, Shot, Squad

_TYPES: dict[str, tuple[str, bool | None]] = {
    "BLOCK": ("block", None),
    "CLEARANCE": ("clearance", None),
    "FOUL": ("foul", None),
    "GK_CATCH": ("keeper_pick_up", True),
    "GK_SAVE": ("save", True),
    "GROUND_DUEL": ("tackle", True),
    "INTERCEPTION": ("interception", True),
    "LOOSE_BALL_REGAIN": ("recovery", None),
    "OFFSIDE": ("offside", None),
    "OUT": ("out", None),
    "OWN_GOAL": ("own_goal", False),
    "REFEREE_INTERCEPTION": ("whistle", None),
}
_PASSES = ("PASS", "KICK_OFF", "THROW_IN", "FREE_KICK", "GOAL_KICK", "CORNER")
_ON_THE_BALL = ("RECEPTION", "DRIBBLE", "PASS", "SHOT")  # its `DRIBBLE` is a carry
_CARDS = {"YELLOW_CARD": "yellow", "SECOND_YELLOW_CARD": "red", "RED_CARD": "red"}
_KINDS = {"HAND": "hand", "THROW_IN": "hand", "HEAD": "head", "HEADER": "head"} | {
    **dict.fromkeys(("LOW_PASS", "LOW_CROSS"), "ground"),
    **dict.fromkeys(("HIGH_CROSS", "DIAGONAL_PASS", "CHIPPED_PASS", "SHORT_AERIAL_PASS"), "high"),
}
_BENCH = "BANK"
_CLOCK = re.compile(r"(\d{1,3}):(\d\d?(?:\.\d+)?)")  # twice in "45:00.0000 (+01:12.5000)"
_PERIOD_SECONDS = 10_000  # `gameTimeInSec` starts each period at the next multiple
_SAME_CHANGE = 30.0  # seconds between a player's going off and his substitute's coming on
_LONGEST_FLIGHT = 10.0  # seconds
_HALF_GOAL, _CROSSBAR = 3.66, 2.44


def event_rows(raws: Sequence[Any], squads: Sequence[str], place: str) -> list[Row]:
    rows: list[Row] = []
    for number, event in enumerate(event_records(raws, Event, place, "id"), start=1):
        label = str(number if event.id is None else event.id)
        where = f"{place}, event {label}"
        player = event.player if isinstance(event.player, Player) else Player()
        x, y = _point(event.start)
        row = Row(
            label,
            *_moment(event.game_time, event.period_id, where),
            None,
            None if event.squad_id is UNSET else id_of(event.squad_id),
            id_of(player.id),
            x=x,
            y=y,
            position=position_of(player.position),
        )
        is_goal = event.action_type == "GOAL"
        own = [*_duel(event, row, squads), _with_type(event, row, place)]
        needs_team = is_goal or any(one.type not in (None, "whistle", "out") for one in own)
        if row.team_id is None and (
            needs_team or (event.squad_id is UNSET and own[-1].type == "out")
        ):
            raise missing(place, label, "squadId")
        rows += [one for one in own if one.type]
        if is_goal:
            _count_goal(row, rows)
    # The loser of a duel is named without his position.
    positions: dict[str | None, str | None] = {}
    for number, row in enumerate(rows):
        if row.position:
            positions[row.player_id] = row.position
        elif row.player_id:
            rows[number] = row._replace(position=positions.get(row.player_id))
    return rows


def _with_type(event: Event, row: Row, place: str) -> Row:
    name, action = event.action_type, str(event.action)
    if name == "FREE_KICK" and not (event.pass_ or event.shot or "FREE_KICK" in action):
        raise missing(place, row.event, "pass` or `shot")
    direct = name == "FREE_KICK" and not event.pass_ and (event.shot or "DIRECT" in action)
    if name in ("SHOT", "PENALTY_KICK") or direct:
        goal = event.result == "SUCCESS"
        row = row.shot(event.body_part_extended or event.body_part, f"{name} {action}")
        return row._replace(success=goal or _on_target(event), goal=goal)
    if name in _CARDS:  # one whose player is null is a coach's
        card = row._replace(type="card", card=_CARDS[name], x=nan, y=nan)
        return row if event.player is None else card
    if name in _PASSES or name == "CLEARANCE":
        receiver = event.pass_.receiver if event.pass_ else None
        end_x, end_y = _point(event.end)
        recipient = id_of(receiver.player_id) if receiver and receiver.type == "TEAMMATE" else None
        row = row._replace(end_x=end_x, end_y=end_y, recipient_id=recipient)
    if name in _PASSES:
        signs = (name, event.body_part_extended, event.body_part, action)
        return row._replace(
            type="cross" if name == "PASS" and action.endswith("CROSS") else name.lower(),
            success=event.result == "SUCCESS" if event.result else None,
            kind=next((_KINDS[sign] for sign in signs if sign in _KINDS), None),
        )
    event_type, success = _TYPES.get(name, (None, None))
    return row._replace(type=event_type, success=success)


def _on_target(event: Event) -> bool | None:
    shot = event.shot or Shot()
    aim = shot.target_point
    if event.action == "BLOCK" or shot.woodwork or (aim is None and event.action_type == "SHOT"):
        return False
    if aim is None or aim.y is None or aim.z is None:
        return None
    return abs(aim.y) < _HALF_GOAL and aim.z < _CROSSBAR


def _duel(event: Event, row: Row, squads: Sequence[str]) -> Iterator[Row]:
    """A duel is logged as a detail of its winner's next touch."""
    name, duel = event.action_type, event.duel
    in_the_air = duel is not None and duel.duel_type == "AERIAL_DUEL"
    if name == "GROUND_DUEL":
        contest = "tackle"
    elif duel and name == "LOOSE_BALL_REGAIN":
        contest = "aerial" if in_the_air else "loose_ball"
        yield row.implied(contest, success=True)
    else:
        if in_the_air or (duel and name in _ON_THE_BALL):
            yield row.implied("aerial" if in_the_air else "dribble", success=True)
        return
    yield row._replace(
        event=f"lost-{row.event}",
        type=contest,
        team_id=next((squad for squad in squads if squad != row.team_id), None),
        player_id=id_of(duel.player_id) if duel else None,
        success=False,
        x=-row.x,
        y=-row.y,
        position=None,
    )


def _count_goal(goal: Row, rows: list[Row]) -> None:
    """`GOAL` follows the shot that scored, but also a cross or a touch that went in."""
    recent = [
        number
        for number, row in enumerate(rows)
        if row.period == goal.period and 0 <= goal.time - row.time <= _LONGEST_FLIGHT
    ]
    if any(rows[number].goal or rows[number].type == "own_goal" for number in recent):
        return
    for number in reversed(recent):
        row = rows[number]
        if row.team_id == goal.team_id and row.type in KICKS:
            rows[number] = row._replace(goal=True, success=row.type == "shot" or row.success)
            return
    rows.append(goal._replace(type="touch", goal=True))


def substitution_rows(squad: Squad, play: Sequence[Row], place: str) -> Iterator[Row]:
    """The line-ups log going off and coming on apart, and a sending-off as going off."""
    where = f"{place}, a substitution of squad {squad.id}"
    moves = sorted(
        (
            (_moment(move.game_time, None, where), move)
            for move in squad.substitutions or ()
            if _BENCH in (move.from_position, move.to_position)
        ),
        key=lambda timed: timed[0],
    )
    sent_off = {row.player_id for row in play if row.card == "red"}
    played = {row.player_id for row in play} - {None}
    waiting = [(moment, move) for moment, move in moves if move.from_position == _BENCH]
    for (period, time), off in moves:
        if off.to_position != _BENCH or id_of(off.player_id) in sent_off - {None}:
            continue
        named = [one for one in waiting if one[1].player_id == (off.exchanged_player_id or UNSET)]
        near = [
            one for one in waiting if one[0][0] == period and abs(one[0][1] - time) <= _SAME_CHANGE
        ]
        if not (named or near) and id_of(off.player_id) in played:
            who = (str(squad.id), id_of(off.player_id))
            yield Row(f"off-{off.player_id}", period, time, "player_off", *who)
        for moment, on in (named or near)[:1]:
            waiting.remove((moment, on))
            yield Row(
                f"substitution-{off.player_id}-{on.player_id}",
                *moment,
                "substitution",
                str(squad.id),
                id_of(off.player_id),
                recipient_id=id_of(on.player_id),
                position=position_of(off.from_position),
            )


def _moment(clock: Clock, period: int | None, where: str) -> tuple[int, float]:
    """The period, and the seconds into it."""
    parts = [60 * int(m) + float(s) for m, s in _CLOCK.findall(clock.game_time or "")]
    seconds = clock.game_time_in_sec
    if seconds is not None and not 0 <= seconds < len(KICK_OFF_MINUTES) * _PERIOD_SECONDS:
        seconds = None
    if not parts and seconds is None:
        raise refusal(where, "`gameTime` is missing, or isn't a time")
    if period is None and parts:  # time added on at 45:00 is the first half's
        shown = parts[0] - (len(parts) > 1)
        period = max(key for key, start in KICK_OFF_MINUTES.items() if 60 * start <= max(shown, 0))
    elif period is None:
        period = int((seconds or 0) // _PERIOD_SECONDS) + 1
    time = sum(parts) - KICK_OFF_SECONDS.get(period, 0)
    return period, time if seconds is None or (parts and time >= 0) else seconds % _PERIOD_SECONDS


def _point(place: Place | None) -> tuple[float, float]:
    return xy_of(place and place.adj_coordinates)
