"""Wyscout: v2 and v3 events, and the lists of matches, teams and players that go with them."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from itertools import zip_longest
from typing import Any

import msgspec
import numpy as np
import pandas as pd

from bayesfoot.data.events.columns import PERIOD_SPAN, USUAL_PITCH
from bayesfoot.data.notices import refusal
from bayesfoot.data.providers.feeds import Delivery, Feed, Reader, by_match
from bayesfoot.data.providers.records import NOWHERE, Record, parse_json, read_record
from bayesfoot.data.providers.rows import Sheet, from_fractions, small_number
from bayesfoot.data.providers.wyscout import events as meanings
from bayesfoot.data.providers.wyscout.events import PERIODS, EventV2, as_v2, id_in, unescaped
from bayesfoot.data.providers.wyscout.timeline import Change, Timeline
from bayesfoot.data.tables.formats import is_table

V2 = Feed(
    "Wyscout v2 events",
    ("eventSec", "matchPeriod", "tags"),
    columns=("eventsec", "matchperiod", "tags|tags.0.id"),
    telltale="eventSec",
    match="matchId",
)
V3 = Feed(
    "Wyscout v3 events",
    ("matchTimestamp", "matchPeriod", "type.primary"),
    columns=("matchtimestamp", "matchperiod", "type.primary|type"),
    telltale="type.primary",
    match="matchId",
)
# A match whose events show neither version, as when there are none.
UNVERSIONED = Feed(
    "Wyscout events", ("$.events|$.players|$.match", "team.wyId|$.match.wyId"), match="matchId"
)
MATCHES = Feed("Wyscout matches", ("$.teamsData", "$.wyId"), scope="season")
TEAMS, PLAYERS, *UNUSED = (
    Feed(f"Wyscout {name}", ("$.wyId",), file_name=f"{name}.json", scope="season")
    for name in ("teams", "players", "coaches", "referees", "competitions")
)

_ROLES = {"gk": "goalkeeper", "df": "defender", "md": "midfielder", "fw": "forward"}


class _FileV2(msgspec.Struct):
    events: list[EventV2]
    match: Any = None
    teams: Any = None
    players: Any = None
    substitutions: Any = None


def _logs(delivery: Delivery) -> tuple[Record, dict[str, list[Any]]]:
    """The file's other parts, and each match's events. The publisher's array holds a league."""
    if is_table(file := delivery.file):
        return Record(None, file.place), _by_match(read_record(file), delivery.match)
    text = file.text()
    with suppress(msgspec.DecodeError, RecursionError):
        found: Any = msgspec.json.decode(text, type=_FileV2 | list[EventV2], strict=False)
        parts = msgspec.structs.asdict(_FileV2(found) if isinstance(found, list) else found)
        logs = defaultdict(list)
        for event in parts.pop("events"):
            logs[event.match_id].append(event)
        if logs and all(logs):
            return Record(parts, file.place), {str(match): own for match, own in logs.items()}
    content = Record(parse_json(file.place, text), file.place)
    return content, _by_match(content, content.text("match.wyId") or delivery.match)


def _by_match(content: Record, unstated: str) -> dict[str, list[Any]]:
    if not (events := content.entries("events")):
        raise refusal(content.place, "the file holds no events")
    read = (lambda event: event) if events[0]["type|matchTimestamp"] else as_v2
    return {match: list(map(read, own)) for match, own in by_match(events, unstated).items()}


def _rows(events: list[Any], sheet: Sheet, stated: Record, content: Record) -> np.ndarray:
    """`stated` is the match's sheet as Wyscout has it, in the file's `content` or apart."""
    sides = dict(stated.items("teamsData"))
    read = meanings.rows_v2 if isinstance(events[0], EventV2) else meanings.rows_v3
    played = read(events, sheet)
    # Places are percentages, from the team's own goal line and left touchline. What has none,
    # such as a goal kick or a blocked cross, is put at a flag.
    for name, is_at_flag in (("start", played["type"] == "corner"), ("end", False)):
        is_known = is_at_flag | ((played[name] != 0) & (played[name] != 100 + 100j))
        metres = from_fractions(played[name] / 100, USUAL_PITCH)
        played[name] = np.where(is_known, metres, NOWHERE)
    score, sendings_off, sheet.date = {}, [], stated.text("dateutc") or sheet.date
    for team, side in sides.items():
        sheet.home = team if side.word("side") == "home" else sheet.home
        if (goals := small_number(side.text("score"))) is not None:  # `scoreET` is after 120, or 0
            score[team] = max(goals, small_number(side.text("scoreET")) or 0)
        for one in side.each("formation.lineup") + side.each("formation.bench"):
            player = sheet.add_player(id_in(one, "playerId"), shirt=id_in(one, "shirtNumber"))
            if player and (minute := small_number(one.text("redCards"))):  # not a count
                sendings_off.append(Change(team, player, minute=minute))
    return Timeline(played).completed(score, _changes(sides, content), sendings_off, sheet.place)


def _changes(sides: dict[str, Record], content: Record) -> list[Change]:
    """The sheet says who replaced whom, and a file's `substitutions` give the second."""
    timed = list(_timed_changes(content))
    clocks = {player: one.clock for one in timed for player in (one.off, one.on) if player}
    listed = [
        Change(team, off, on, small_number(one.text("minute")), clocks.get(off or on or ""))
        for team, side in sides.items()
        for one in side.each("formation.substitutions")
        for off, on in [(id_in(one, "playerOut"), id_in(one, "playerIn"))]
    ]
    return [change for change in dict.fromkeys(listed or timed) if change.off or change.on]


def _timed_changes(content: Record) -> Iterator[Change]:
    for team, periods in content.items("substitutions"):
        for period, swaps in periods.items():
            for second, swap in swaps.items():
                if period in PERIODS and second.isdecimal():
                    off, on = ([id_in(p, "playerId") for p in swap.each(k)] for k in ("out", "in"))
                    clock = PERIODS[period] * PERIOD_SPAN + float(second)
                    yield from (Change(team, *pair, clock=clock) for pair in zip_longest(off, on))


def _by_id(listed: Record) -> dict[str, Record]:
    return {one.word("wyId"): one for one in listed.each()}


def read_events(delivery: Delivery) -> pd.DataFrame:
    (content, logs), tables = _logs(delivery), []
    matches, teams, players = (delivery.lookup(feed, _by_id) for feed in (MATCHES, TEAMS, PLAYERS))
    teams = teams | {key: one["team"] for key, one in content.items("teams") if one["team"]}
    squads = (one["player"] for _, squad in content.items("players") for one in squad.each())
    players = players | {one.word("wyId"): one for one in squads}
    for match, events in logs.items():
        sheet, own = Sheet(match, f"{delivery.place}, match {match}"), content["match"]
        stated = own if own.items("teamsData") else matches.get(match, own)
        played = _rows(events, sheet, stated, content)
        for key in set(played["team"]) & teams.keys():
            sheet.add_team(key, unescaped(teams[key].text("name|officialName")))
        for key in {*played["player"], *played["recipient"]} & players.keys():
            one = players[key]
            name = unescaped(one.text("shortName") or one.joined("firstName", "lastName"))
            sheet.add_player(key, name, role=_ROLES.get(one.word("role.code2")))
        tables.append(sheet.table_of(played))
    return tables[0] if len(tables) == 1 else pd.concat(tables, ignore_index=True)


def from_dataset(dataset: Any, sheet: Sheet) -> pd.DataFrame:
    # kloppy makes two events of some, and its home side is only the team that is listed first.
    raws = {raw["id"]: raw for event in dataset.events if (raw := event.raw_event)}
    logs = _by_match(Record([*raws.values()], sheet.place), sheet.match)
    nothing, tables = Record(None, sheet.place), []
    for match, events in logs.items():
        own = Sheet(match, sheet.place, date=sheet.date)
        played = _rows(events, own, nothing, nothing)
        own.teams = sheet.teams | own.teams  # the events' own names go first
        for one in sheet.players.values():
            own.add_player(one.id, one.name, one.shirt, one.position)
        tables.append(own.table_of(played))
    return pd.concat(tables, ignore_index=True)


READERS = [
    Reader("events", feed, read_events, (MATCHES, TEAMS, PLAYERS)) for feed in (V2, V3, UNVERSIONED)
]
