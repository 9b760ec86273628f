"""Opta's events in the table's terms, from F24 or MA3. docs/providers.md has the map."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from math import nan
from typing import Any

import numpy as np
import pandas as pd

from bayesfoot.data.events.columns import PASSES, PITCH_LENGTH, PITCH_WIDTH
from bayesfoot.data.providers.common.feeds import KloppyEvents
from bayesfoot.data.providers.common.markup import positive
from bayesfoot.data.providers.common.records import missing
from bayesfoot.data.providers.common.rows import Row, event_table, first_of
from bayesfoot.data.providers.common.squads import Person, Sheet, merged
from bayesfoot.data.providers.opta import log
from bayesfoot.data.providers.opta.lineups import ROLES, lined_up, position_in
from bayesfoot.data.providers.opta.log import Event, Qualifier

# Types of event.
_PASS, _OFFSIDE_PASS, _SAVED, _TOUCH = 1, 2, 15, 61
_GOALS = (log.GOAL, 38)  # in a live feed, 38 is a goal that awaits its details, and 39 a shot
_SHOTS = (13, 14, 39, _SAVED, *_GOALS)
_CARD_EVENTS = (log.CARD, 47)  # 47 is a card that was rescinded after the match
_RETIRES, _RETURNS = 20, 21
_OUT = (5, 6)
_CONTESTS = {3: "dribble", 7: "tackle", 44: "aerial", 67: "loose_ball"}
_FOR_BOTH_SIDES = {4: "foul", 5: "out", 6: "out"}  # the side that gains by it has outcome 1
_KEEPERS = {10: "save", 41: "save"} | dict.fromkeys((11, 52, 54), "keeper_pick_up")
_PLAIN = {8: "interception", 74: "interception", 12: "clearance", 49: "recovery", 57: "foul"}
_WHISTLES = (27, 68)
_DRIBBLED_PAST = 45
_ON_THE_BALL = (_PASS, _OFFSIDE_PASS, 3, *_SHOTS, 49, _TOUCH)
# Not deleted events (43), or goals and cards that a review overturned (84).
_READ = {*_ON_THE_BALL, *_CONTESTS, *_FOR_BOTH_SIDES, *_KEEPERS, *_PLAIN, *_WHISTLES} | {
    *(_DRIBBLED_PAST, *_CARD_EVENTS, _RETIRES, _RETURNS),
    *(log.PLAYER_OFF, log.PLAYER_ON, log.START, log.NEW_FORMATION),
}

# Qualifiers. Of several in one table, the first applies.
_LONG, _CROSS, _DISALLOWED, _OWN_GOAL, _BLOCKED, _BY_DEFENDER = 1, 2, 8, 28, 82, 94
_END_X, _END_Y, _CHIPPED, _RESCINDED, _COACH = 140, 141, 155, 171, 283
_PASSES = {6: "corner", 5: "free_kick", 26: "free_kick", 9: "free_kick", 107: "throw_in"} | {
    279: "kick_off",
    124: "goal_kick",
    _CROSS: "cross",
}
_KINDS = (
    dict.fromkeys((107, 123), "hand")
    | dict.fromkeys((3, 15, 168), "head")
    | dict.fromkeys((_CHIPPED, 74, 157, 199), "high")
)
_BODY_PARTS = {15: "head", 21: "body", 20: "foot", 72: "foot"}
_DIRECT_KICKS, _EXPECTED_GOALS = {9: "penalty", 26: "free_kick"}, 321
_CARDS = {33: "red", 32: "red", 31: "yellow"}


def _scale(units: list[float], metres: list[float], size: float) -> tuple[np.ndarray, np.ndarray]:
    """From the markings between one edge and the middle, a scale that runs on beyond both edges."""
    ours, theirs = np.array([-size, 0, *metres]) - size / 2, np.array([-100, 0, *units])
    return np.r_[theirs, 100 - theirs[::-1]], np.r_[ours, -ours[::-1]]


# Opta's scale puts the boxes, the spot and the circle at fixed numbers, so it isn't even.
_ALONG = _scale([5.8, 11.5, 17, 20.4, 41], [5.5, 11, 16.5, 20.15, 43.35], PITCH_LENGTH)
_ACROSS = _scale([21.1, 36.8, 45.2], [13.84, 24.84, 30.34], PITCH_WIDTH)


def match_table(events: Sequence[Event], sheet: Sheet, place: str) -> pd.DataFrame:
    """The events list the squads too, which fills in what the sheet lacks."""
    people: dict[str, Person] = {}
    for number, event in enumerate(events, start=1):
        event.id = number if event.id is None else event.id
        if event.type_id == log.SET_UP:
            people |= lined_up(event)
    names = {e.player: Person(e.player_name) for e in events if e.player and e.player_name}
    play = log.in_order([event for event in events if event.type_id in _READ], place)
    day = next((event.timestamp for *_, event in play if event.timestamp), None)
    sheet = sheet._replace(
        players=merged(merged(sheet.players, people), names), date=sheet.date or day
    )
    return event_table(_rows(play, sheet, place), sheet, place)


def from_dataset(loaded: KloppyEvents) -> pd.DataFrame:
    dataset, sheet, _, place = loaded
    # kloppy keeps no events for the periods' starts, nor for the players who come on.
    events = [
        Event(log.START, period.id, f"start-{period.id}", timestamp=str(period.start_timestamp))
        for period in dataset.metadata.periods
    ]
    for event in dataset.events:
        if raw := event.raw_event:
            events.append(_from_raw(raw))
            if player := getattr(event, "replacement_player", None):
                events.append(on := _from_raw(raw))
                on.type_id, on.id, on.player_id = log.PLAYER_ON, f"on-{raw.id}", player.player_id
                role = getattr(getattr(event, "position", None), "name", None)
                on.qualifiers = [Qualifier(ROLES, role)]
    return match_table(events, sheet, place)


def _from_raw(raw: Any) -> Event:
    return Event(
        raw.type_id,
        raw.period_id,
        raw.id,
        raw.time_min,
        raw.time_sec,
        str(raw.timestamp),
        raw.contestant_id,
        raw.player_id,
        outcome=raw.outcome,
        x=raw.x,
        y=raw.y,
        qualifiers=[Qualifier(*item) for item in raw.qualifiers.items()],
    )


def _rows(play: list[tuple[int, float, Event]], sheet: Sheet, place: str) -> Iterator[Row]:
    events = [event for *_, event in play]
    positions = {key: person.position for key, person in sheet.players.items()}
    coming_on = _replacements(events)
    logs_height = any(_CHIPPED in event.details for event in events)
    for number, (period, time, event) in enumerate(play):
        details = event.details
        if event.type_id == log.NEW_FORMATION:
            listed = lined_up(event).items()
            positions |= {key: person.position for key, person in listed if person.position}
        elif event.type_id == log.PLAYER_ON and (role := position_in(details.get(ROLES))):
            positions[event.player or ""] = role
        event_type, success = _meaning(event, details, place)
        if event.type_id == _RETURNS:
            yield Row(str(event.id), period, time, None, event.team, event.player)
        if event_type is None:
            continue
        if event.team is None and event_type != "whistle":
            raise event.lacks("team_id", place)
        row = Row(str(event.id), period, time, event_type, event.team, event.player, success)
        row = row._replace(position=positions.get(event.player or ""))
        if event_type == "card":
            card = first_of(_CARDS, details)
            is_rescinded = event.type_id != log.CARD or _RESCINDED in details
            # To withdraw a red card after the match doesn't give the side its player back.
            if not is_rescinded or card == "red":
                yield row._replace(card=card)
        elif event_type == "player_off":
            yield row
        elif event_type == "substitution":
            if (player := coming_on.get(number)) and not positions.get(player):
                positions[player] = row.position
            is_replaced = number in coming_on
            yield (
                row._replace(recipient_id=player)
                if is_replaced
                else row._replace(type="player_off")
            )
        else:
            x, y = _metres(event.x, event.y)
            row = row._replace(x=x, y=y, goal=event.type_id in _GOALS and event_type == "shot")
            if event_type == "shot":
                xg = positive(details.get(_EXPECTED_GOALS))
                row = row.shot(first_of(_BODY_PARTS, details), first_of(_DIRECT_KICKS, details), xg)
            if event_type == "interception":
                row = row._replace(success=_kept(event, events[number + 1 : number + 2]))
            yield _with_flight(row, details, logs_height)
            if event.type_id == _OFFSIDE_PASS:
                yield row.offside()


def _meaning(event: Event, details: dict[int, Any], place: str) -> tuple[str | None, bool | None]:
    kind, won = event.type_id, None if event.outcome is None else event.outcome == 1
    if won is None and kind in (3, 4, 44):  # the possession depends on it
        raise event.lacks("outcome", place)
    if kind in (_PASS, _OFFSIDE_PASS):
        return first_of(_PASSES, details) or "pass", kind == _PASS and won
    if kind in _GOALS and _DISALLOWED in details:
        return None, None
    if kind in _GOALS and _OWN_GOAL in details:
        return "own_goal", False
    if kind in _SHOTS:
        return "shot", kind in _GOALS or (kind == _SAVED and _BLOCKED not in details)
    if kind in _CONTESTS:
        return _CONTESTS[kind], won
    if kind in _FOR_BOTH_SIDES:
        return None if won else _FOR_BOTH_SIDES[kind], None
    if kind in _KEEPERS:
        return ("block", None) if _BY_DEFENDER in details else (_KEEPERS[kind], True)
    if kind == _RETIRES:
        return "player_off", None
    if kind in _CARD_EVENTS and _COACH not in details:
        if kind == log.CARD and not details.keys() & {*_CARDS, _RESCINDED}:
            raise missing(place, event.id, "qualifier 31, 32 or 33")
        return "card", None
    if kind == _TOUCH:
        return "bad_touch" if won is False else "touch", None
    if kind == _DRIBBLED_PAST:
        return "tackle", False
    if kind == log.PLAYER_OFF:
        return "substitution", None
    return "whistle" if kind in _WHISTLES else _PLAIN.get(kind), None


def _with_flight(row: Row, details: dict[int, Any], logs_height: bool) -> Row:
    if row.type not in PASSES:
        return row
    end_x, end_y = _metres(details.get(_END_X), details.get(_END_Y))
    # A log that never marks a chip can't say whether a long ball or a cross stayed down.
    is_low = logs_height or not details.keys() & {_LONG, _CROSS}
    kind = first_of(_KINDS, details) or ("ground" if is_low else None)
    return row._replace(end_x=end_x, end_y=end_y, kind=None if row.type == "clearance" else kind)


def _kept(interception: Event, following: list[Event]) -> bool:
    return not any(
        event.type_id in _OUT or (event.type_id in _ON_THE_BALL and event.team != interception.team)
        for event in following
    )


def _replacements(events: list[Event]) -> dict[int, str | None]:
    """Who comes on, by the number of the event in which a team-mate goes off: the nearest one."""
    off, on = (
        [number for number, event in enumerate(events) if event.type_id == kind]
        for kind in (log.PLAYER_OFF, log.PLAYER_ON)
    )
    found = {}
    for leaving in off:
        ours = (number for number in on if events[number].team == events[leaving].team)
        if (joining := min(ours, key=lambda n: abs(n - leaving - 1), default=None)) is not None:
            found[leaving] = events[joining].player
            on.remove(joining)
    return found


def _metres(x: Any, y: Any) -> tuple[float, float]:
    """An event with no place is logged at (0, 0)."""
    with suppress(TypeError, ValueError):
        if any(point := (float(x), float(y))):
            return float(np.interp(point[0], *_ALONG)), float(np.interp(point[1], *_ACROSS))
    return nan, nan
