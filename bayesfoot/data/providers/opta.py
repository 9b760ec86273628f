"""Opta: F24 events, and F7 line-ups for the names. Stats Perform's MA3 is the same log."""

from bisect import bisect
from collections import defaultdict
from collections.abc import Iterator
from itertools import zip_longest
from math import inf
from statistics import median_low
from typing import Any

import numpy as np
import pandas as pd

from bayesfoot.data.events.columns import KICK_OFF_MINUTES
from bayesfoot.data.notices import tell
from bayesfoot.data.providers.feeds import Delivery, Feed, Reader
from bayesfoot.data.providers.records import NOWHERE, Record, read_record
from bayesfoot.data.providers.rows import Meaning, Row, Sheet, by_markings, first_of, position_of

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

# Each field as F24 names it, and as MA3 does.
_TYPE, _PERIOD, _TEAM = "type_id|typeId", "period_id|periodId", "team_id|contestantId"
_MINUTE, _SECOND, _STAMP = "min|timeMin", "sec|timeSec", "timestamp|timeStamp"

# Types of event. Deleted ones (43), and those that a review overturned (84), aren't among them.
_PASS, _OFFSIDE_PASS, _INTERCEPTIONS, _SAVED, _CARD, _TOUCH = 1, 2, (8, 74), 15, 17, 61
_PLAYER_OFF, _PLAYER_ON, _START, _SET_UP, _NEW_FORMATION = 18, 19, 32, 34, 40
_GOALS = (16, 38)  # in a live feed, 38 is a goal that awaits its details, and 39 a shot
_SHOTS = (13, 14, 39, _SAVED, *_GOALS)
_CARD_EVENTS = (_CARD, 47)  # 47 is a card that was rescinded after the match
_CONTESTS = {3: "dribble", 7: "tackle", 44: "aerial", 67: "loose_ball"}
_FOR_BOTH_SIDES = {4: "foul", 5: "out", 6: "out"}  # the side that gains by it has outcome 1
_KEEPERS = {10: "save", 41: "save"} | dict.fromkeys((11, 52, 54), "keeper_pick_up")
_PLAIN = {12: "clearance", 49: "recovery", 57: "foul", 27: "whistle", 68: "whistle", 45: "tackle"}
_PLAIN |= {20: "player_off", 21: "player_on", _PLAYER_OFF: "player_off"}
_ON_THE_BALL = (_PASS, _OFFSIDE_PASS, 3, *_SHOTS, 49, _TOUCH)
_IN_INTERVALS = (_CARD, _PLAYER_OFF, _PLAYER_ON, _NEW_FORMATION)
_READ = {*_ON_THE_BALL, *_CONTESTS, *_FOR_BOTH_SIDES, *_KEEPERS, *_PLAIN, *_INTERCEPTIONS}
_READ |= {*_CARD_EVENTS, *_IN_INTERVALS, _START}

# Qualifiers. Of several in one table, the first applies.
_LONG, _CROSS, _DISALLOWED, _OWN_GOAL, _BLOCKED, _BY_DEFENDER = "1", "2", "8", "28", "82", "94"
_END_X, _END_Y, _CHIPPED, _RESCINDED, _COACH = "140", "141", "155", "171", "283"
_PLAYERS, _ROLES, _SHIRTS, _FORMATION, _PLACES = "30", "44", "59", "130", "131"
_EXPECTED_GOALS, _STRUCK_AT = "321", "374"
_PASSES = {"6": "corner", **dict.fromkeys(("5", "26", "9"), "free_kick"), "107": "throw_in"}
_PASSES |= {"279": "kick_off", "124": "goal_kick", _CROSS: "cross"}
_KINDS = dict.fromkeys(("107", "123"), "hand") | dict.fromkeys(("3", "15", "168"), "head")
_KINDS |= dict.fromkeys((_CHIPPED, "74", "157", "199"), "high")
_BODY_PARTS = {"15": "head", "21": "head", "20": "foot", "72": "foot"}
_DIRECT_KICKS = {"9": "penalty", "26": "free_kick"}
_CARDS = {"33": "red", "32": "red", "31": "yellow"}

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
_LINES = {str(key): lines for lines, ids in _FORMATIONS.items() for key in (*ids, *ids.values())}
_ROLE_NUMBERS = {"1": "G", "2": "D", "3": "M", "4": "F"}
_AFTER_INTERVAL: dict[int | None, int] = {10: 2, 11: 3, 12: 4, 13: 5}
_CLOCKS_AGREE, _HOUR = 10.0, 3600.0  # s
# From the centre spot, on its scale of 0 to 100.
_MARKINGS = np.r_[0, 9, 29.6, 33, 38.5, 44.2, 50, 150], np.r_[0, 4.8, 13.2, 28.9, 50, 150]


class _Event:
    """`marks` are its qualifiers' values by their ids, and `details` is a record of those."""

    def __init__(self, record: Record) -> None:
        self.record, self.team = record.need(_TYPE, _PERIOD), record.text(_TEAM)
        self.kind, self.period = record.integer(_TYPE) or 0, record.integer(_PERIOD) or 0
        self.player, key = record.text("player_id|playerId"), "qualifierId|qualifier_id"
        qualifiers = record.each("Q|qualifier")
        self.marks = {one.need(key).text(key): one["value"].value for one in qualifiers}
        self.details = Record(self.marks, record.place, ("qualifier",))

    @property
    def stamp(self) -> float:
        """A goal is stamped as the ball goes in, and a qualifier says when it was struck."""
        stamp = self.record.moment(_STAMP)
        struck = self.details.moment(_STRUCK_AT) if self.kind in _GOALS else stamp
        # The qualifier is in London's time, which may be an hour from the timestamp's.
        early = (stamp - struck + _HOUR / 2) % _HOUR - _HOUR / 2
        return stamp - early if abs(early) <= _CLOCKS_AGREE else stamp

    def lined_up(self) -> Iterator[tuple[str, str | None, str | None]]:
        """The id, shirt and position of each player in a set-up or a change of formation."""
        keys, formation = (_PLAYERS, _SHIRTS, _ROLES, _PLACES), self.details.text(_FORMATION)
        lists = ((self.details.text(key) or "").replace(" ", "").split(",") for key in keys)
        for player, shirt, role, place in zip_longest(*lists):
            yield player, shirt, position_in(role, formation, place)


def position_in(role: str | None, formation: str | None, place: str | None) -> str | None:
    """By the player's place in the formation, or else by the role that is stated."""
    lines = _LINES.get(str(formation).replace("-", ""), "G")
    line = {str(number): line for number, line in enumerate(lines, start=1)}.get(place or "", role)
    return position_of(_ROLE_NUMBERS.get(line or "", line))


def _timed(events: list[_Event], period: int) -> list[tuple[float, _Event]]:
    """A period's events with their times, by the match clock and then the file's order."""
    records = [event.record.need(_MINUTE, _SECOND) for event in events]
    clocks = np.array([60 * one.number(_MINUTE) + one.number(_SECOND) for one in records])
    stamps, starts = np.array([e.stamp for e in events]), [e.kind == _START for e in events]
    # Youth matches have shorter halves.
    clocks -= next(iter(clocks[starts]), 60 * KICK_OFF_MINUTES[period])
    if len(events) > 1 and not (stamps % 60 > 0).any():  # a spreadsheet cut them
        stamps[:] = np.nan
    if len(implied := (stamps - clocks)[(clocks >= 0) & ~np.isnan(stamps)]):
        # The period began as stated, unless most timestamps say otherwise. The clock drops the
        # fraction of a second, so the earliest of the usual ones is then nearest.
        usual = median_low(implied)
        stated = stamps[starts][abs(stamps[starts] - usual) <= _CLOCKS_AGREE]
        stamps -= next(iter(stated), implied[implied > usual - 1].min())
    clocks = np.where(clocks >= 0, clocks, np.fmax(np.floor(stamps), 0))
    order = clocks.argsort(kind="stable")
    times = _never_backwards(clocks[order], stamps[order])
    return [(time, events[number]) for time, number in zip(times, order, strict=True)]


def _never_backwards(clocks: np.ndarray, stamps: np.ndarray) -> list[float]:
    """The timestamps, which are finer. Where two cross, the one further from its clock gives way.

    For an event that was added afterwards the timestamp may be when that was done.
    """
    agree = abs(lags := stamps - clocks) <= _CLOCKS_AGREE
    times, settled = np.where(agree, stamps, clocks).tolist(), list[int]()
    doubts = np.where(agree, abs(lags - median_low([*lags[agree]] or [0])), inf)
    for number in doubts.argsort(kind="stable").tolist():
        at = bisect(settled, number)
        earliest = times[settled[at - 1]] if at else 0.0
        latest = times[settled[at]] if at < len(settled) else inf
        times[number] = min(max(times[number], earliest), latest)
        settled.insert(at, number)
    return times


def match_table(records: list[Record], sheet: Sheet) -> pd.DataFrame:
    """The events list the squads too, which fills in what the sheet lacks."""
    periods, intervals = defaultdict(list), defaultdict(list)
    for event in map(_Event, records):
        sheet.add_player(event.player, event.player and event.record.text("playerName"))
        for player, shirt, position in event.lined_up() if event.kind == _SET_UP else ():
            sheet.add_player(player, None, shirt, position)
        if event.kind in _READ and event.period in KICK_OFF_MINUTES:
            periods[event.period].append(event)
            sheet.date = sheet.date or event.record.text(_STAMP)
        elif event.kind in _IN_INTERVALS:
            intervals[_AFTER_INTERVAL.get(event.period)].append((0.0, event))
    play = [
        (period, time, event)
        for period in sorted(periods)
        for time, event in (*intervals[period], *_timed(periods[period], period))
    ]
    return sheet.table(_rows(play))


def _rows(play: list[tuple[int, float, _Event]]) -> Iterator[Row]:
    events = [event for *_, event in play]
    coming_on = _replacements(events)
    logs_height = any(_CHIPPED in event.marks for event in events)
    for number, (period, time, event) in enumerate(play):
        marks, details = event.marks, event.details
        if event.kind == _NEW_FORMATION:
            yield from (Row(player=key, position=role) for key, _, role in event.lined_up())
        elif event.kind == _PLAYER_ON:
            yield Row(player=event.player, position=position_in(details.text(_ROLES), None, None))
        event_type, success = _meaning(event, events[number + 1 : number + 2])
        if event_type not in (None, "whistle"):
            event.record.need(_TEAM)
        # A log that never marks a chip can't say whether a long ball or a cross stayed down.
        is_low = logs_height or not marks.keys() & {_LONG, _CROSS}
        row = Row(event.record.id, period, time, event_type, event.team, event.player, success)
        yield row._replace(
            type="substitution" if number in coming_on else event_type,
            goal=event.kind in _GOALS and event_type == "shot",
            start=_metres(event.record.point()),
            end=_metres(details.point(_END_X, _END_Y)),
            recipient=coming_on.get(number),
            kind=first_of(_KINDS, marks) or ("ground" if is_low else None),
            card=first_of(_CARDS, marks),
            body_part=first_of(_BODY_PARTS, marks),
            set_piece=first_of(_DIRECT_KICKS, marks),
            xg=details.number(_EXPECTED_GOALS),
        )
        if event.kind == _OFFSIDE_PASS:
            yield row.offside()


def _meaning(event: _Event, following: list[_Event]) -> Meaning:
    kind, marks = event.kind, event.marks
    if kind in (3, 4, 44):  # the possession depends on it
        event.record.need("outcome")
    won = None if (outcome := event.record.integer("outcome")) is None else outcome == 1
    if kind in (_PASS, _OFFSIDE_PASS):
        return first_of(_PASSES, marks) or "pass", kind == _PASS and won
    if kind in _GOALS and marks.keys() & {_DISALLOWED, _OWN_GOAL}:
        return None if _DISALLOWED in marks else "own_goal", False
    if kind in _SHOTS:
        return "shot", kind in _GOALS or (kind == _SAVED and _BLOCKED not in marks)
    if kind in _CONTESTS:
        return _CONTESTS[kind], won
    if kind in _FOR_BOTH_SIDES:
        return None if won else _FOR_BOTH_SIDES[kind], None
    if kind in _KEEPERS:
        return ("block", None) if _BY_DEFENDER in marks else (_KEEPERS[kind], True)
    if kind in _INTERCEPTIONS:
        theirs = (one.kind in _ON_THE_BALL and one.team != event.team for one in following)
        return "interception", not (any(theirs) or any(one.kind in (5, 6) for one in following))
    if kind in _CARD_EVENTS and _COACH not in marks:
        is_rescinded, card = kind != _CARD or _RESCINDED in marks, first_of(_CARDS, marks)
        if not (card or is_rescinded):
            raise event.record.fault("`qualifier 31, 32 or 33` is missing")
        # To withdraw a red card after the match doesn't give the side its player back.
        return "card" if card == "red" or not is_rescinded else None, None
    if kind == _TOUCH:
        return "bad_touch" if won is False else "touch", None
    return _PLAIN.get(kind), False if _PLAIN.get(kind) == "tackle" else None  # dribbled past


def _replacements(events: list[_Event]) -> dict[int, str | None]:
    """Who comes on, by the number of the event in which a team-mate goes off: the nearest one."""
    on, found = [number for number, event in enumerate(events) if event.kind == _PLAYER_ON], {}
    for leaving in (number for number, event in enumerate(events) if event.kind == _PLAYER_OFF):
        ours = (number for number in on if events[number].team == events[leaving].team)
        if (joining := min(ours, key=lambda n: abs(n - leaving - 1), default=None)) is not None:
            found[leaving] = events[joining].player
            on.remove(joining)
    return found


def _metres(place: complex) -> complex:
    """An event with no place is logged at (0, 0)."""
    return by_markings(place - (50 + 50j), *_MARKINGS) if place else NOWHERE


def read_events(delivery: Delivery) -> pd.DataFrame:
    root, tables = read_record(delivery.file), []
    games = list(root.within("Game")) or [root.need("Game|Event")]
    # A second leg's F7 holds the first leg's line-ups too.
    documents = list(delivery.record(F7, optional=True).within("SoccerDocument"))
    for game in games:
        sheet = delivery.sheet((game.need("id") if games[1:] else game).text("id"))
        for document in [one for one in documents if _id(one, "uID") in (sheet.match, None)][:1]:
            _read_lineups(document, sheet)
        for side in ("home", "away"):
            sheet.add_team(game.text(f"{side}_team_id"), game.text(f"{side}_team_name"))
        sheet.home = sheet.home or game.text("home_team_id")
        sheet.date = sheet.date or game.text("game_date")
        if not any(sheet.teams.values()):
            tell(f"{delivery.place}: no {F7.title} name its teams, so ids are used.")
        for event in (events := game.entries("Event") if game["Event"] else []):
            seconds, point, milliseconds = (event.text("timestamp") or "").partition(".")
            if point:  # they aren't padded: `14.39` is 14.039
                event.value["timestamp"] = f"{seconds}.{milliseconds.zfill(3)}"
        tables.append(match_table(events, sheet))
    return pd.concat(tables, ignore_index=True)


def _read_lineups(document: Record, sheet: Sheet) -> None:
    sheet.date = (document.text("MatchData.MatchInfo.Date") or "").partition("T")[0]
    for team in document.each("Team"):
        sheet.add_team(_id(team, "uID"), team.text("Name"))
        for player in team.each("Player"):
            name = player.joined("PersonName.First", "PersonName.Last")
            sheet.add_player(_id(player, "uID"), name or player.text("PersonName.Known"))
    for side in document.within("TeamData"):
        sheet.home = _id(side, "TeamRef") if side.text("Side") == "Home" else sheet.home
        for one in side.within("MatchPlayer"):
            role, place = one.text("SubPosition|Position"), one.text("Formation_Place")
            position = position_in(role, side.text("Formation"), place)
            sheet.add_player(_id(one, "PlayerRef"), None, one.text("ShirtNumber"), position)


def _id(record: Record, path: str) -> str | None:
    """F7 puts a letter before the ids that F24 uses."""
    return (record.text(path) or "").lstrip("fpt") or None


def from_dataset(dataset: Any, sheet: Sheet) -> pd.DataFrame:
    """kloppy keeps no events for the periods' starts, nor for the players who come on."""
    raws = [
        {"type_id": _START, "period_id": one.id, "timestamp": one.start_timestamp}
        | {"min": KICK_OFF_MINUTES.get(one.id), "sec": 0}
        for one in dataset.metadata.periods
    ]
    for event in (event for event in dataset.events if event.raw_event):
        raw = event.raw_event
        marks = [{"qualifierId": key, "value": value} for key, value in raw.qualifiers.items()]
        when = {"min": raw.time_min, "sec": raw.time_sec}
        raws.append(vars(raw) | when | {"team_id": raw.contestant_id, "Q": marks})
        if player := getattr(event, "replacement_player", None):
            role = {"qualifierId": _ROLES, "value": getattr(event.position, "name", None)}
            coming_on = {"type_id": _PLAYER_ON, "player_id": player.player_id, "Q": role}
            raws.append(raws[-1] | coming_on)
    return match_table(Record(raws, sheet.place).entries(), sheet)


READERS = [Reader("events", F24, read_events, (F7,))]
