"""Wyscout v2 events in the event table's terms. docs/providers.md has the mapping."""

from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from typing import Annotated, NamedTuple

import msgspec

from bayesfoot.data.events.columns import AIMED_PASSES, PASSES
from bayesfoot.data.notices import tell
from bayesfoot.data.providers.common.records import CamelRecord, missing
from bayesfoot.data.providers.common.rows import Row, first_of
from bayesfoot.data.providers.wyscout.records import (
    NOWHERE,
    PERIODS,
    MatchPeriod,
    Point,
    id_of,
    metres,
)
from bayesfoot.text import counted

type Code = int | str | None

_SUB_EVENTS = {  # Wyscout's name, and our type
    10: ("air duel", "aerial"),
    11: ("ground attacking duel", "dribble"),
    12: ("ground defending duel", "tackle"),
    13: ("ground loose ball duel", "loose_ball"),
    20: ("foul", "foul"),
    21: ("hand foul", "foul"),
    22: ("late card foul", "foul"),
    23: ("out of game foul", "foul"),
    24: ("protest", "foul"),
    25: ("simulation", "foul"),
    26: ("time lost foul", "foul"),
    27: ("violent foul", "foul"),
    30: ("corner", "corner"),
    31: ("free kick", "free_kick"),
    32: ("free kick cross", "free_kick"),
    33: ("free kick shot", "shot"),
    34: ("goal kick", "goal_kick"),
    35: ("penalty", "shot"),
    36: ("throw in", "throw_in"),
    40: ("goalkeeper leaving line", "keeper_off_line"),
    50: ("ball out of the field", "out"),
    51: ("whistle", "whistle"),
    60: ("offside", "offside"),
    70: ("acceleration", "dribble"),
    71: ("clearance", "clearance"),
    72: ("touch", "touch"),
    80: ("cross", "cross"),
    81: ("hand pass", "pass"),
    82: ("head pass", "pass"),
    83: ("high pass", "pass"),
    84: ("launch", "pass"),
    85: ("simple pass", "pass"),
    86: ("smart pass", "pass"),
    90: ("reflexes", "save"),
    91: ("save attempt", "save"),
    100: ("shot", "shot"),
}
_EVENTS = {  # Wyscout's name, and the plainest sub-event, which stands in for an unknown one
    1: ("duel", 13),
    2: ("foul", 20),
    3: ("free kick", 31),
    4: ("goalkeeper leaving line", 40),
    5: ("interruption", 51),
    6: ("offside", 60),
    7: ("others on the ball", 72),
    8: ("pass", 85),
    9: ("save attempt", 91),
    10: ("shot", 100),
}
_DUELS = {10, 11, 12, 13}
_CROSSES = {30, 32, 80}  # tagged if they are high, unlike free kicks and goal kicks
_KINDS = {36: "hand", 81: "hand", 82: "head", 83: "high", 84: "high", 85: "ground", 86: "ground"}
_DIRECT_KICKS = {33: "free_kick", 35: "penalty"}
_BODY_PARTS = {401: "foot", 402: "foot", 403: "head"}
_PROTEST, _OFFSIDE = 24, 60

_GOAL, _OWN_GOAL, _HEAD, _WON, _HIGH, _LOW = 101, 102, 403, 703, 801, 802
_MISSED_BALL, _INTERCEPTION, _ACCURATE, _INACCURATE, _BLOCKED = 1302, 1401, 1801, 1802, 2101
_CARDS = {1701: "red", 1703: "red", 1702: "yellow"}  # the first that applies


class Tag(msgspec.Struct, frozen=True, gc=False):
    id: int


class Event(CamelRecord):
    match_period: MatchPeriod
    event_sec: Annotated[float, msgspec.Meta(ge=0, le=86_400)]
    team_id: int
    tags: tuple[Tag, ...]
    id: int | str | None = None
    match_id: int | None = None
    player_id: int | None = None
    positions: list[Point | None] | None = None
    # Some exports have no `eventId` or `subEventId`, and put those numbers in the names.
    event_id: Code = None
    event_name: Code = None
    sub_event_id: Code = None
    sub_event_name: Code = None


class _Meaning(NamedTuple):
    code: int
    is_guessed: bool
    type: str
    success: bool | None
    goal: bool
    has_end: bool
    kind: str | None
    card: str | None
    of_shot: tuple[str | None, str | None, None]  # its body part, set piece and expected goals


def rows(events: Sequence[Event], place: str) -> list[Row]:
    """One match's events, and the cards that they are tagged with."""
    found: dict[tuple[object, ...], Row] = {}
    unknown: Counter[tuple[Code, str | None]] = Counter()
    for event in events:
        sub_event = event.sub_event_id or event.sub_event_name
        meaning = _meaning(sub_event, event.event_id or event.event_name, event.tags)
        if meaning is None:
            if not sub_event:
                raise missing(place, event.id, "subEventId")
            unknown[sub_event, None] += 1
            continue
        code, is_guessed, event_type, success, goal, has_end, kind, card, of_shot = meaning
        if is_guessed:
            unknown[sub_event, event_type] += 1
        points = event.positions or ()
        x, y = metres(points[0], event_type == "corner") if points else NOWHERE
        end_x, end_y = metres(points[1]) if has_end and len(points) > 1 else NOWHERE
        period, time = PERIODS[event.match_period], event.event_sec
        team, player = id_of(event.team_id), id_of(event.player_id)
        what = (str(event.id), period, time, event_type, team, player, success, goal)
        # Nobody does the same thing twice in one instant. Where Wyscout says so, the first entry
        # is a draft that goes nowhere, and the last has the true outcome.
        row = Row._make((*what, x, y, end_x, end_y, None, kind, None, None, *of_shot))
        found[period, time, team, player, code] = row
        if card and (player or code != _PROTEST):  # nobody's protest comes from the bench
            found[period, time, team, player, card] = row.implied("card", card=card)
    for (sub_event, taken_for), number in unknown.items():
        fault = f"the unknown sub-event {sub_event!r}" if sub_event else "no `subEventId`"
        fate = f"read as `{taken_for}`" if taken_for else "left out"
        tell(f"{place}: {counted(number, 'event')} with {fault}, {fate}.")
    return list(found.values())


@lru_cache(maxsize=4096)
def _meaning(sub_event: Code, event: Code, tagged: tuple[Tag, ...]) -> _Meaning | None:
    tags = {tag.id for tag in tagged}
    known, family = _code(sub_event, _SUB_EVENTS), _code(event, _EVENTS)
    if not (code := known or (family and _EVENTS[family][1])):
        return None
    event_type, success = _outcome(code, tags)
    body_part = first_of(_BODY_PARTS, tags) if event_type == "shot" else None
    return _Meaning(
        code,
        is_guessed=not known and code != _OFFSIDE,
        type=event_type,
        success=success,
        goal=_GOAL in tags and event_type not in ("own_goal", "goal_conceded"),
        has_end=event_type in PASSES,
        kind=_kind(code, tags) if event_type in AIMED_PASSES and known else None,
        card=next((card for tag, card in _CARDS.items() if tag in tags), None),
        of_shot=(body_part, _DIRECT_KICKS.get(code), None),
    )


def _code(stated: Code, table: dict[int, tuple[str, str]] | dict[int, tuple[str, int]]) -> int:
    """Its number, whether that or its name is given. It is 0 if the table has neither."""
    text = str(stated).strip().lower().removesuffix(".0")
    return next((code for code, (name, _) in table.items() if text in (str(code), name)), 0)


def _outcome(code: int, tags: set[int]) -> tuple[str, bool | None]:
    event_type = _SUB_EVENTS[code][1]
    if _OWN_GOAL in tags:
        return "own_goal", False
    if event_type == "save" and _GOAL in tags:
        return "goal_conceded", False
    if event_type == "touch" and _MISSED_BALL in tags:
        return "bad_touch", False
    if event_type == "touch" and _INTERCEPTION in tags:
        return "interception", True
    if code in _DUELS:
        # A drawn duel is tagged accurate for both sides, but only one can have won it.
        return event_type, _WON in tags
    return event_type, True if _ACCURATE in tags else False if _INACCURATE in tags else None


def _kind(code: int, tags: set[int]) -> str | None:
    if code in _KINDS:
        return "high" if _HIGH in tags and _KINDS[code] == "ground" else _KINDS[code]
    if _HEAD in tags:
        return "head"
    if _HIGH in tags:
        return "high"
    return "ground" if _LOW in tags or (code in _CROSSES and _BLOCKED not in tags) else None
