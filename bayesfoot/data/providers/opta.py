"""Opta: F24 events, and F7 line-ups for the names. Stats Perform's MA3 is the same log."""

from bisect import bisect
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import datetime
from itertools import zip_longest
from math import floor, inf, nan
from statistics import median_low
from typing import Any
from xml.etree.ElementTree import Element

import numpy as np
import pandas as pd

from bayesfoot.data.events.columns import (
    KICK_OFF_MINUTES,
    KICK_OFF_SECONDS,
    PASSES,
    PITCH_LENGTH,
    PITCH_WIDTH,
)
from bayesfoot.data.notices import refusal, tell
from bayesfoot.data.providers.feeds import Delivery, Feed, KloppyEvents, Provider, Reader
from bayesfoot.data.providers.records import (
    Record,
    attributes,
    epoch_seconds,
    event_records,
    id_of,
    missing,
    positive,
    read_xml,
    text_at,
)
from bayesfoot.data.providers.rows import (
    Person,
    Row,
    Sheet,
    event_table,
    first_of,
    full_name,
    merged,
    position_of,
    small_number,
)

PLAYER_OFF, PLAYER_ON, CARD, GOAL, START, SET_UP, NEW_FORMATION = 18, 19, 17, 16, 32, 34, 40
_AFTER_INTERVAL = {10: 2, 11: 3, 12: 4, 13: 5}
_SHOT_TIMESTAMP = 374
_CLOCKS_AGREE = 10.0  # seconds
_HOUR = 3600.0


# The line of each of a formation's eleven places, and the ids and names of the formations.
_FORMATIONS = {
    "GDDMDDMMFFM": {2: "442", 3: "41212", 15: "4222", 21: "4132", 22: "4240", 23: "4312"},
    "GDDMDDMMFMM": {4: "433", 5: "451", 6: "4411", 7: "4141", 8: "4231", 9: "4321"},
    "GDDDDDMMFFM": {10: "532"},
    "GDDDDDMMFMM": {11: "541"},
    "GMMDDDMMFFM": {12: "352"},
    "GMMDDDMMFMM": {13: "343", 16: "3511", 19: "3142", 20: "31213", 24: "3241", 25: "3331"},
    "GMMDDDMMFFF": {17: "3421"},
    "GMMDDDMMMFF": {18: "3412"},
}
_LINES = {
    str(key): lines for lines, named in _FORMATIONS.items() for key in (*named, *named.values())
}
_ROLE_NUMBERS = {"1": "G", "2": "D", "3": "M", "4": "F"}
ROLES = 44
_PLAYERS, _SHIRTS, _FORMATION, _PLACES = 30, 59, 130, 131

# Types of event.
_PASS, _OFFSIDE_PASS, _SAVED, _TOUCH = 1, 2, 15, 61
_GOALS = (GOAL, 38)  # in a live feed, 38 is a goal that awaits its details, and 39 a shot
_SHOTS = (13, 14, 39, _SAVED, *_GOALS)
_CARD_EVENTS = (CARD, 47)  # 47 is a card that was rescinded after the match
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
    *(PLAYER_OFF, PLAYER_ON, START, NEW_FORMATION),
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

F24 = Feed(
    "Opta F24 events",
    ("Game", "Game.Event", "Event.type_id"),
    telltale="Event.type_id",
    match="Game.id",
    teams="Event.team_id",
)
F7 = Feed(
    "Opta F7 line-ups",
    ("SoccerDocument", "MatchData.TeamData", "TeamData.PlayerLineUp"),
    match="SoccerDocument.uID",
    teams="TeamData.TeamRef",
    id_prefixes="ft",
)


class Qualifier(Record):
    qualifier_id: int
    value: Any = None


class Event(Record):
    """As F24 names the fields. What only some types need is asked for where it is used."""

    type_id: int
    period_id: int
    id: str | int | None = None
    min: int | None = None
    sec: int | None = None
    timestamp: str | None = None
    team_id: str | int | None = None
    player_id: str | int | None = None
    player_name: str | None = None
    outcome: int | None = None
    x: float | None = None
    y: float | None = None
    qualifiers: Sequence[Qualifier] = ()

    @property
    def team(self) -> str | None:
        return id_of(self.team_id)

    @property
    def player(self) -> str | None:
        return id_of(self.player_id)

    @property
    def details(self) -> dict[int, Any]:
        return {qualifier.qualifier_id: qualifier.value for qualifier in self.qualifiers}

    def lacks(self, field: str, place: str) -> Exception:
        name = type(self).__struct_encode_fields__[self.__struct_fields__.index(field)]
        return missing(place, self.id, name)


def in_order(events: Sequence[Event], place: str) -> list[tuple[int, float, Event]]:
    """The period and time of each event of play, by the match clock and then the file's order."""
    periods, intervals = defaultdict(list), defaultdict(list)
    for event in events:
        if event.period_id in KICK_OFF_MINUTES:
            periods[event.period_id].append(event)
        elif event.type_id in (CARD, PLAYER_OFF, PLAYER_ON, NEW_FORMATION):
            intervals[_AFTER_INTERVAL.get(event.period_id)].append((0.0, event))
    return [
        (period, time, event)
        for period in sorted(periods)
        for time, event in (*intervals[period], *_timed(periods[period], period, place))
    ]


def _timed(events: list[Event], period: int, place: str) -> list[tuple[float, Event]]:
    starts = [event for event in events if event.type_id == START]
    # Youth matches have shorter halves.
    kick_off = next((_clock(e) for e in starts if _clock(e) >= 0), KICK_OFF_SECONDS[period])
    clocks = [_clock(event) - kick_off for event in events]
    stamps = [_stamp(event) for event in events]
    if len(events) > 1 and not any(stamp % 60 > 0 for stamp in stamps):  # a spreadsheet cut them
        stamps = [nan] * len(events)
    start = _start([_stamp(event) for event in starts], stamps, clocks)
    stamps = [stamp - start for stamp in stamps]
    for number, (event, clock, stamp) in enumerate(zip(events, clocks, stamps, strict=True)):
        if clock >= 0:
            continue
        if stamp > -inf:
            clocks[number] = max(floor(stamp), 0)
        elif clock < 0 or event.type_id == START:
            clocks[number] = 0
        else:
            raise event.lacks("min" if event.min is None else "sec", place)
    order = sorted(range(len(events)), key=clocks.__getitem__)
    times = _never_backwards([clocks[n] for n in order], [stamps[n] for n in order])
    return [(time, events[number]) for time, number in zip(times, order, strict=True)]


def _start(stated: list[float], stamps: list[float], clocks: list[float]) -> float:
    """When the period began: as stated, unless most timestamps say otherwise."""
    pairs = zip(stamps, clocks, strict=True)
    implied = [stamp - clock for stamp, clock in pairs if clock >= 0 and stamp > -inf]
    if not implied:
        return next(iter(stated), nan)
    usual = median_low(implied)
    # The clock drops the fraction of a second, so the earliest of the usual ones is nearest.
    earliest = min(start for start in implied if start > usual - 1)
    return next((start for start in stated if abs(start - usual) <= _CLOCKS_AGREE), earliest)


def _never_backwards(clocks: list[float], stamps: list[float]) -> list[float]:
    """The timestamps, which are finer. Where two cross, the one further from its clock gives way.

    For an event that was added afterwards the timestamp may be when that was done.
    """
    pairs = enumerate(zip(clocks, stamps, strict=True))
    lags = {n: stamp - clock for n, (clock, stamp) in pairs if abs(stamp - clock) <= _CLOCKS_AGREE}
    usual = median_low(lags.values()) if lags else 0.0
    times = [stamps[n] if n in lags else float(clock) for n, clock in enumerate(clocks)]
    settled: list[int] = []
    for number in sorted(range(len(times)), key=lambda n: abs(lags.get(n, inf) - usual)):
        at = bisect(settled, number)
        earliest = times[settled[at - 1]] if at else 0.0
        latest = times[settled[at]] if at < len(settled) else inf
        times[number] = min(max(times[number], earliest), latest)
        settled.insert(at, number)
    return times


def _clock(event: Event) -> float:
    known = event.min is not None and event.sec is not None and max(event.min, event.sec) < _HOUR
    return 60 * max(event.min or 0, -1) + max(event.sec or 0, -1) if known else nan


def _stamp(event: Event) -> float:
    """A goal is stamped as the ball goes in, and a qualifier says when it was struck."""
    stamp = _seconds(event.timestamp)
    if event.type_id == GOAL:
        # The qualifier is in London's time, which may be an hour from the timestamp's.
        early = (stamp - _seconds(event.details.get(_SHOT_TIMESTAMP)) + _HOUR / 2) % _HOUR
        if abs(early - _HOUR / 2) <= _CLOCKS_AGREE:
            return stamp - (early - _HOUR / 2)
    return stamp


def _seconds(timestamp: object) -> float:
    with suppress(ValueError, OverflowError):
        return epoch_seconds(datetime.fromisoformat(str(timestamp)))
    return nan


def position_in(role: object, formation: object = None, place: object = None) -> str | None:
    """By the player's place in the formation, or else by the role that is stated."""
    lines = _LINES.get(str(formation).replace("-", ""), "G")
    number = small_number(place) or 0
    line = lines[number - 1] if 1 <= number <= len(lines) else str(role)
    return position_of(_ROLE_NUMBERS.get(line, line))


def lined_up(event: Event) -> dict[str, Person]:
    """The squad that a team's set-up, or its change of formation, lists."""
    details = event.details
    lists: Sequence[list[str]] = [
        [entry.strip() for entry in str(details.get(key) or "").split(",")]
        for key in (_PLAYERS, _SHIRTS, ROLES, _PLACES)
    ]
    return {
        player: Person(None, small_number(shirt), position_in(role, details.get(_FORMATION), place))
        for player, shirt, role, place in zip_longest(*lists)
        if player
    }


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
        if event.type_id == SET_UP:
            people |= lined_up(event)
    names = {e.player: Person(e.player_name) for e in events if e.player and e.player_name}
    play = in_order([event for event in events if event.type_id in _READ], place)
    day = next((event.timestamp for *_, event in play if event.timestamp), None)
    players = merged(merged(sheet.players, people), names)
    sheet = sheet._replace(players=players, date=sheet.date or day)
    return event_table(_rows(play, sheet, place), sheet, place)


def from_dataset(loaded: KloppyEvents) -> pd.DataFrame:
    dataset, sheet, _, place = loaded
    # kloppy keeps no events for the periods' starts, nor for the players who come on.
    events = [
        Event(START, period.id, f"start-{period.id}", timestamp=str(period.start_timestamp))
        for period in dataset.metadata.periods
    ]
    for event in dataset.events:
        if raw := event.raw_event:
            events.append(_from_raw(raw))
            if player := getattr(event, "replacement_player", None):
                events.append(on := _from_raw(raw))
                on.type_id, on.id, on.player_id = PLAYER_ON, f"on-{raw.id}", player.player_id
                role = getattr(getattr(event, "position", None), "name", None)
                on.qualifiers = [Qualifier(ROLES, role)]
    return match_table(events, sheet, place)


def _from_raw(raw: Any) -> Event:
    when = raw.time_min, raw.time_sec, str(raw.timestamp)
    event = Event(raw.type_id, raw.period_id, raw.id, *when, raw.contestant_id, raw.player_id)
    event.outcome, event.x, event.y = raw.outcome, raw.x, raw.y
    event.qualifiers = [Qualifier(*item) for item in raw.qualifiers.items()]
    return event


def _rows(play: list[tuple[int, float, Event]], sheet: Sheet, place: str) -> Iterator[Row]:
    events = [event for *_, event in play]
    positions = {key: person.position for key, person in sheet.players.items()}
    coming_on = _replacements(events)
    logs_height = any(_CHIPPED in event.details for event in events)
    for number, (period, time, event) in enumerate(play):
        details = event.details
        if event.type_id == NEW_FORMATION:
            listed = lined_up(event).items()
            positions |= {key: person.position for key, person in listed if person.position}
        elif event.type_id == PLAYER_ON and (role := position_in(details.get(ROLES))):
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
            is_rescinded = event.type_id != CARD or _RESCINDED in details
            # To withdraw a red card after the match doesn't give the side its player back.
            if not is_rescinded or card == "red":
                yield row._replace(card=card)
        elif event_type == "player_off":
            yield row
        elif event_type == "substitution":
            if (player := coming_on.get(number)) and not positions.get(player):
                positions[player] = row.position
            change = "substitution" if number in coming_on else "player_off"
            yield row._replace(type=change, recipient_id=player)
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
        if kind == CARD and not details.keys() & {*_CARDS, _RESCINDED}:
            raise missing(place, event.id, "qualifier 31, 32 or 33")
        return "card", None
    if kind == _TOUCH:
        return "bad_touch" if won is False else "touch", None
    if kind == _DRIBBLED_PAST:
        return "tackle", False
    if kind == PLAYER_OFF:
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
        for kind in (PLAYER_OFF, PLAYER_ON)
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


def _read(delivery: Delivery) -> pd.DataFrame:
    games = list(read_xml(delivery.file).iter("Game"))
    if not games:
        raise refusal(delivery.place, f"this isn't {F24.title}, since `Game` is missing")
    lineups = delivery.get(F7)
    # A second leg's F7 holds the first leg's line-ups too.
    documents = list(read_xml(lineups).iter("SoccerDocument")) if lineups else []
    tables = []
    for game in games:
        if len(games) > 1 and "id" not in attributes(game):
            raise refusal(delivery.place, "it holds several games, and one's `id` is missing")
        match = attributes(game).get("id", delivery.match)
        ours = (one for one in documents if _id(one, "uID") in (match, None))
        sheet = _sheet(match, attributes(game), next(ours, Element("SoccerDocument")))
        if not sheet.teams:
            tell(f"{delivery.place}: no {F7.title} name its teams, so ids are used.")
        raws = map(_raw, game.iter("Event"))
        events = event_records(raws, Event, delivery.place)
        tables.append(match_table(events, sheet, delivery.place))
    return pd.concat(tables, ignore_index=True)


def _raw(event: Element) -> dict[str, object]:
    fields = attributes(event)
    seconds, point, milliseconds = fields.get("timestamp", "").partition(".")
    if point:  # they aren't padded: `14.39` is 14.039
        fields["timestamp"] = f"{seconds}.{milliseconds.zfill(3)}"
    return {**fields, "qualifiers": [attributes(qualifier) for qualifier in event.iter("Q")]}


def _sheet(match: str, game: dict[str, str], document: Element) -> Sheet:
    teams = {game.get(f"{s}_team_id"): game.get(f"{s}_team_name") for s in ("home", "away")}
    for team in document.iterfind("Team"):
        teams[_id(team, "uID")] = text_at(team, "Name") or teams.get(_id(team, "uID"))
    names = {_id(player, "uID"): _name(player) for player in document.iterfind("Team/Player")}
    players = {key: Person(name) for key, name in names.items() if key}
    for side in document.iter("TeamData"):
        for player in side.iter("MatchPlayer"):
            role = player.get("SubPosition") or player.get("Position")
            position = position_in(role, side.get("Formation"), player.get("Formation_Place"))
            if key := _id(player, "PlayerRef"):
                shirt = small_number(player.get("ShirtNumber"))
                players[key] = Person(names.get(key), shirt, position)
    home = _id(document.find(".//TeamData[@Side='Home']"), "TeamRef") or game.get("home_team_id")
    day = text_at(document, "MatchData/MatchInfo/Date")
    named = {key: name for key, name in teams.items() if key and name}
    day = day.partition("T")[0] if day else game.get("game_date")
    return Sheet(match, named, players, home, day)


def _id(element: Element | None, attribute: str) -> str | None:
    """F7 puts a letter before the ids that F24 uses."""
    return attributes(element).get(attribute, "").lstrip("fpt") or None


def _name(player: Element) -> str | None:
    parts = (text_at(player, f"PersonName/{part}") for part in ("First", "Last"))
    return full_name(*parts) or text_at(player, "PersonName/Known")


PROVIDER = Provider("opta", events=(Reader(F24, _read, (F7,)),), from_dataset=from_dataset)
