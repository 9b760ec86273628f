"""What Wyscout's events mean, in v2 and in v3."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from math import nan
from typing import Annotated, Literal

import msgspec
import numpy as np
import pandas as pd

from bayesfoot.data.events.columns import CONTESTS, KICK_OFF_SECONDS, KICKS
from bayesfoot.data.notices import refusal, tell
from bayesfoot.data.providers import rows
from bayesfoot.data.providers.records import Record
from bayesfoot.data.providers.rows import Meaning, Row, Sheet, first_of
from bayesfoot.text import counted

type Code = int | str | None

PERIODS = {"1H": 1, "2H": 2, "E1": 3, "E2": 4, "1E": 3, "2E": 4, "P": 5}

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
_PROTEST, _OFFSIDE = 24, 60
_NO_SUB_EVENT = "with no `subEventId`"

# Tags. Of several in one table, the first applies.
_GOAL, _OWN_GOAL, _HEAD, _WON, _HIGH, _BLOCKED = 101, 102, 403, 703, 801, 2101
_BODY_PARTS = {401: "foot", 402: "foot", _HEAD: "head"}
_HEIGHTS = {_HEAD: "head", _HIGH: "high", 802: "ground"}
_ACCURACY = {1801: True, 1802: False}
_TOUCHES: dict[int, Meaning] = {1302: ("bad_touch", False), 1401: ("interception", True)}
_CARDS = {1701: "red", 1703: "red", 1702: "yellow"}

# The primary types of v3.
_TYPES = {name: name for name in ("throw_in", "free_kick", "corner", "goal_kick", "clearance")}
_TYPES |= {name: name for name in ("interception", "touch", "offside")}
_TYPES |= {"infraction": "foul", "goalkeeper_exit": "keeper_off_line", "fairplay": "whistle"}
_SHOTS = ("shot", "penalty", "postmatch_penalty")
_SHOTS_FACED = ("shot_against", "postmatch_penalty_faced")
_OTHERS = ("pass", "own_goal", "acceleration", "duel", "game_interruption")
_ECHOES = ("received_pass", "pressing_attempt")  # they repeat another event, and are left out
_KNOWN = {*_TYPES, *_SHOTS, *_SHOTS_FACED, *_OTHERS, *_ECHOES}
_CONCEDED = {"conceded_goal", "penalty_conceded_goal", "conceded_postmatch_penalty"}
_KINDS_V3 = {
    "throw_in": "hand",
    "hand_pass": "hand",
    "head_pass": "head",
    "high": "high",
    "low": "ground",
}


# A season has 600,000 events. Decoded straight into these types, they are read five times as fast.
class Tag(msgspec.Struct, frozen=True, gc=False):
    id: int | None


class Point(msgspec.Struct, gc=False):
    x: float = nan
    y: float = nan


_NO_POINT = Point()


class EventV2(msgspec.Struct, rename="camel", gc=False):
    """Some exports have no `eventId` or `subEventId`, and put those numbers in the names."""

    match_period: Literal["1H", "2H", "E1", "E2", "1E", "2E", "P"]
    event_sec: Annotated[float, msgspec.Meta(ge=0, le=86_400)]
    team_id: int
    id: int | str
    tags: tuple[Tag, ...]
    match_id: int | None = None
    player_id: int | None = None
    positions: tuple[Point, ...] = ()
    sub_event_id: Code = None
    sub_event_name: Code = None
    event_id: Code = None
    event_name: Code = None


def as_v2(event: Record) -> EventV2:
    """The slow way, for a table, a dataset, or a file with a fault to name."""
    event.need("eventSec", "teamId").expect("tags").choice("matchPeriod", PERIODS)
    when = event.text("matchPeriod"), event.number("eventSec")
    tags = tuple(Tag(tag.need("id").integer("id")) for tag in event.each("tags"))
    points = tuple(Point(one.number("x"), one.number("y")) for one in event.each("positions"))
    codes = map(event.text, ("subEventId", "subEventName", "eventId", "eventName"))
    team, player = event.integer("teamId"), event.integer("playerId")
    return EventV2(*when, team, event.id, tags, None, player, points, *codes)  # type: ignore[arg-type]


def rows_v2(events: Sequence[EventV2], sheet: Sheet) -> np.ndarray:
    """One match's rows, column by column. Each distinct sub-event and tags is interpreted once."""
    signs: dict[tuple, int] = {}
    said = (
        (e.tags, e.sub_event_id or e.sub_event_name, e.event_id or e.event_name) for e in events
    )
    sign = np.array([signs.setdefault(one, len(signs)) for one in said])
    meanings, sub_events, faults = zip(*(_meaning_v2(*one) for one in signs), strict=True)
    played, sub_event = rows.as_array(meanings)[sign], np.array(sub_events)[sign]
    unknown = Counter[tuple[str, str | None]]()
    for number in np.flatnonzero(np.array(faults, bool)[sign]).tolist():
        if not sub_event[number] and faults[sign[number]] == _NO_SUB_EVENT:
            raise refusal(f"{sheet.place}, event {events[number].id}", "`subEventId` is missing")
        unknown[faults[sign[number]], played["type"][number]] += 1
    _tell_of_unknown(unknown, sheet.place)

    played["event"], played["time"] = [str(e.id) for e in events], [e.event_sec for e in events]
    played["period"] = [PERIODS[e.match_period] for e in events]
    teams, players = np.array([[e.team_id for e in events], [e.player_id or 0 for e in events]])
    for name, numbers in (("team", teams), ("player", players)):
        codes, distinct = pd.factorize(numbers)
        played[name] = np.array([str(n) if n else None for n in distinct.tolist()], object)[codes]
    for name, at in (("start", 0), ("end", 1)):
        points = [e.positions[at] if len(e.positions) > at else _NO_POINT for e in events]
        played[name].real, played[name].imag = [p.x for p in points], [p.y for p in points]
    played["card"][(sub_event == _PROTEST) & (players == 0)] = None  # it comes from the bench
    # Nobody does the same thing twice in one instant. Where Wyscout says so, the first entry is a
    # draft that goes nowhere, and the last has the true outcome.
    keys = np.array([sub_event, teams, players, played["period"], played["time"]])
    order, is_kept = np.lexsort(keys), sub_event > 0
    is_kept[order[:-1]] &= np.diff(keys[:, order]).any(axis=0)
    return played if is_kept.all() else played[is_kept]


@lru_cache(maxsize=4096)
def _meaning_v2(tagged: tuple[Tag, ...], sub_event: Code, event: Code) -> tuple[Row, int, str]:
    """What such events' rows share, their sub-event, and what is unknown about them."""
    tags = {tag.id for tag in tagged}
    known, family = _code(sub_event, _SUB_EVENTS), _code(event, _EVENTS)
    fault = f"with the unknown sub-event {sub_event}" if sub_event else _NO_SUB_EVENT
    if not (code := known or (family and _EVENTS[family][1])):
        return Row(), 0, fault
    event_type = _SUB_EVENTS[code][1]
    # A drawn duel is tagged accurate for both sides, but only one can have won it.
    meaning: Meaning = event_type, _WON in tags if code in _DUELS else first_of(_ACCURACY, tags)
    if _OWN_GOAL in tags or (event_type == "save" and _GOAL in tags):
        meaning = "own_goal" if _OWN_GOAL in tags else "goal_conceded", False
    elif event_type == "touch":
        meaning = first_of(_TOUCHES, tags) or meaning
    is_low = code in _CROSSES and _BLOCKED not in tags
    kind = first_of(_HEIGHTS, tags) or ("ground" if is_low else None)
    kind = "high" if _HIGH in tags and _KINDS.get(code) == "ground" else _KINDS.get(code, kind)
    row = Row(
        type=meaning[0],
        success=meaning[1],
        goal=_GOAL in tags and meaning[0] not in ("own_goal", "goal_conceded"),
        kind=kind if known else None,
        card=first_of(_CARDS, tags),
        body_part=first_of(_BODY_PARTS, tags),
        set_piece=_DIRECT_KICKS.get(code),
    )
    return row, code, "" if known or code == _OFFSIDE else fault


def _code(stated: Code, table: dict[int, tuple[str, str]] | dict[int, tuple[str, int]]) -> int:
    """Its number, whether that or its name is given. It is 0 if the table has neither."""
    text = str(stated).strip().lower().removesuffix(".0")
    return next((code for code, (name, _) in table.items() if text in (str(code), name)), 0)


def _tell_of_unknown(unknown: Counter[tuple[str, str | None]], place: str) -> None:
    for (fault, taken_for), number in unknown.items():
        fate = f"read as `{taken_for}`" if taken_for else "left out"
        tell(f"{place}: {counted(number, 'event')} {fault}, {fate}.")


def id_in(record: Record, path: str) -> str | None:
    """Player 0 is nobody, and team 0 is neither."""
    return None if (key := record.text(path)) == "0" else key


def unescaped(name: str | None) -> str | None:
    """The public files escape their accents twice, so JSON decoding leaves one layer."""
    escape = r"\\u(?![dD][89a-fA-F])([0-9a-fA-F]{4})"
    name = re.sub(escape, lambda found: chr(int(found[1], 16)), name or "")
    return name.replace("\N{SOFT HYPHEN}", "").strip() or None  # nobody could type one


def rows_v3(events: Sequence[Record], sheet: Sheet) -> np.ndarray:
    """The events name their teams and players, so an export needs no line-ups."""
    teams = {id_in(event, "player.id"): id_in(event, "team.id") for event in events}
    unknown, found = Counter[tuple[str, str | None]](), {}
    for event in events:
        primary = event.need("type.primary").expect("team").word("type.primary")
        secondary = {one.word("") for one in event["type"].expect("secondary").each("secondary")}
        event_type, success = _meaning_v3(event, primary, secondary)
        if primary not in _KNOWN:
            unknown[f"of the unknown type {primary!r}", event_type] += 1
        if event["team"] or event_type in KICKS | CONTESTS | {"own_goal"}:
            event.need("team.id")
        period, team = event.choice("matchPeriod", PERIODS), id_in(event, "team.id")
        player, recipient = (
            (key := id_in(who, "id")) and sheet.add_player(key, unescaped(who.text("name")))
            for who in (event["player"], event["pass.recipient"])
        )
        is_teammate = recipient != player and teams.get(recipient, team) == team
        # With no height, a pass in open play is v2's simple pass. A restart's isn't logged.
        is_simple = event_type == "pass" and event["pass"]
        height = event.word("pass.height") or ("low" if is_simple else "")
        is_goal = event.flag("shot.isGoal") or secondary & {"goal", "penalty_goal"}
        row = Row(
            event.id,
            period,
            round(event.clock("matchTimestamp") - KICK_OFF_SECONDS[period], 3),
            event_type,
            team and sheet.add_team(team, unescaped(event.text("team.name"))),
            player,
            success,
            goal=bool(is_goal) and event_type in KICKS,
            start=event["location"].point(),
            end=event["pass.endLocation"].point(),
            recipient=recipient if is_teammate else None,
            kind=first_of(_KINDS_V3, {event_type, height, *secondary}),
            card=team and _card(event, player, secondary),
            position=player and rows.position_of(event.text("player.position")),
            body_part=rows.body_part_of(event.text("shot.bodyPart")),
            set_piece=rows.direct_kick_of(primary),
            xg=event.number("shot.xg"),
        )
        found[row[:5]] = row  # once, as pages of an export may overlap
    _tell_of_unknown(unknown, sheet.place)
    return sheet.rows(found.values())


def _meaning_v3(event: Record, primary: str, secondary: set[str]) -> Meaning:
    accurate, is_new = event.flag("pass.accurate"), primary not in _KNOWN
    if primary in (*_ECHOES, "own_goal"):
        return "own_goal" if primary == "own_goal" else None, False
    if primary in _SHOTS_FACED:
        return ("goal_conceded", False) if secondary & _CONCEDED else ("save", True)
    if primary in _SHOTS or secondary & {"shot", "free_kick_shot"} or (is_new and event["shot"]):
        return "shot", event.flag("shot.onTarget")
    # An interception that is played on at once is a pass, as it is in v2.
    is_played_on = primary == "interception" and "pass" in secondary
    if primary == "pass" or is_played_on or (is_new and event["pass"]):
        return "cross" if "cross" in secondary else "pass", accurate
    if primary == "acceleration":
        return "dribble", "loss" not in secondary
    if primary == "game_interruption":
        return "out" if "ball_out" in secondary else "whistle", None
    return _duel(event, secondary) if primary == "duel" else (_TYPES.get(primary), accurate)


def _duel(event: Record, secondary: set[str]) -> Meaning:
    duel, aerial = event["groundDuel"], event["aerialDuel"]
    if aerial or "aerial_duel" in secondary:
        return "aerial", bool(aerial.flag("firstTouch")) if aerial else None
    if "defensive_duel" in (*secondary, duel.word("duelType")):
        return "tackle", duel.flag("recoveredPossession")
    if not duel:
        return "dribble" if "offensive_duel" in secondary else "loose_ball", None
    # Merely keeping the ball is what v2 calls a drawn duel.
    return "dribble", bool(duel.flag("keptPossession") and duel.flag("progressedWithBall"))


def _card(event: Record, player: str | None, secondary: set[str]) -> str | None:
    if player is None and event.word("infraction.type") == "protest_foul":  # from the bench
        return None
    for card in ("red", "yellow"):
        if event.flag(f"infraction.{card}Card") or f"{card}_card" in secondary:
            return card
    return None
