"""Wyscout: v2 and v3 events, and the lists of matches, teams and players that go with them."""

import gc
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from types import ModuleType
from typing import Any

import pandas as pd
from msgspec.structs import replace

from bayesfoot.data.providers.common.feeds import Delivery, Feed, KloppyEvents, Provider, Reader
from bayesfoot.data.providers.common.markup import read_json
from bayesfoot.data.providers.common.records import event_records, missing
from bayesfoot.data.providers.common.rows import Row, event_table
from bayesfoot.data.providers.common.squads import Sheet
from bayesfoot.data.providers.wyscout import sheets, v2, v3
from bayesfoot.data.providers.wyscout.cards import with_cards_settled
from bayesfoot.data.providers.wyscout.goals import with_every_goal
from bayesfoot.data.providers.wyscout.records import MatchFile, read_match_file
from bayesfoot.data.providers.wyscout.sheets import Report
from bayesfoot.data.providers.wyscout.timeline import Timeline
from bayesfoot.errors import InputError

V2 = Feed(
    "Wyscout v2 events", ("eventSec", "matchPeriod", "tags"), telltale="eventSec", match="matchId"
)
V3 = Feed(
    "Wyscout v3 events",
    ("matchTimestamp", "matchPeriod", "type.primary"),
    telltale="type.primary",
    match="matchId",
)
# A match whose events show neither version, as when there are none.
UNVERSIONED = Feed(
    "Wyscout events", ("$.events|$.players|$.match", "team.wyId|$.match.wyId"), match="matchId"
)


@contextmanager
def _collector_paused() -> Iterator[None]:
    """Rows hold no cycles and are soon freed, yet looking them over takes a fifth of the time."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


@_collector_paused()
def _read(delivery: Delivery) -> pd.DataFrame:
    feed = delivery.reader.feed
    if feed is UNVERSIONED:
        raw = read_json(delivery.file)
        version = _version(raw.get("events") if isinstance(raw, dict) else None)
    else:
        version = v2 if feed is V2 else v3
    content = read_match_file(delivery.file, version.Event)
    tables = []
    for match, events in _by_match(content, delivery.match, delivery.place).items():
        sheet, report = sheets.of_match(match, replace(content, events=events), delivery.season)
        tables.append(_table(version, events, sheet, report, delivery.place))
    return tables[0] if len(tables) == 1 else pd.concat(tables, ignore_index=True)


def _from_dataset(loaded: KloppyEvents) -> pd.DataFrame:
    dataset, sheet, _, place = loaded
    # kloppy makes two events of some.
    raws = list({raw["id"]: raw for event in dataset.events if (raw := event.raw_event)}.values())
    version = _version(raws)
    content = MatchFile(event_records(raws, version.Event, place, "id"))
    # Its home side is only the team that the file lists first.
    sheet = sheet._replace(home_id=None)
    tables = [
        _table(version, events, sheet._replace(match=match), Report(), place)
        for match, events in _by_match(content, sheet.match, place).items()
    ]
    return pd.concat(tables, ignore_index=True)


def _version(raws: Any) -> ModuleType:
    first = raws[0] if isinstance(raws, list) and raws else None
    return v3 if isinstance(first, dict) and {"type", "matchTimestamp"} & first.keys() else v2


def _by_match(content: MatchFile[Any], otherwise: str, place: str) -> dict[str, list[Any]]:
    """The publisher's array holds a whole league."""
    if not content.events:
        raise InputError(f"{place}: the file holds no events.")
    by_match = defaultdict(list)
    for number, event in enumerate(content.events, start=1):
        if event.id is None:
            event.id = f"number {number}"
        by_match[event.match_id].append(event)
    stated = [match for match in by_match if match]
    if len(stated) <= 1:
        own = content.match and content.match.wy_id
        return {str(next(iter(stated), own or otherwise)): content.events}
    for match, events in by_match.items():
        if not match:
            raise missing(place, events[0].id, "matchId")
    return {str(match): events for match, events in by_match.items()}


def _table(
    version: ModuleType, events: Sequence[Any], sheet: Sheet, report: Report, place: str
) -> pd.DataFrame:
    place = f"{place}, match {sheet.match}"
    rows: list[Row] = version.rows(events, place)
    if version is v3:
        sheet = v3.with_names(sheet, events)
    rows = with_every_goal(rows, report.score, place)
    timeline = Timeline(rows)
    rows = [*timeline.substitutions(report.changes), *with_cards_settled(rows, timeline, report)]
    return event_table(rows, sheet, place, exact=True)  # v2's times are finer than milliseconds


PROVIDER = Provider(
    "wyscout",
    events=tuple(
        Reader(feed, _read, (sheets.MATCHES, sheets.TEAMS, sheets.PLAYERS))
        for feed in (V2, V3, UNVERSIONED)
    ),
    unused=tuple(
        Feed(f"Wyscout {name}", ("$.wyId",), file_name=f"{name}.json", scope="season")
        for name in ("coaches", "referees", "competitions")
    ),
    from_dataset=_from_dataset,
)
