"""The event table: a row per event, the same whichever provider logged the match."""

import logging
import zlib
from collections.abc import Iterable, Iterator
from itertools import chain
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from bayesfoot.data.events.fixtures import Fixtures, read_fixtures, with_fixtures
from bayesfoot.data.events.flat.forms import HEADINGS, UNREAD, flat_form
from bayesfoot.data.events.flat.kloppy import read_to_df
from bayesfoot.data.events.flat.statsbombpy import read_statsbombpy
from bayesfoot.data.events.joining.batches import Batch, join_matches
from bayesfoot.data.events.score import sheet_table
from bayesfoot.data.events.table import TABLE_COLUMNS, sensible_events
from bayesfoot.data.finding.pairing import match_named
from bayesfoot.data.finding.search import Found, find
from bayesfoot.data.providers.common.kloppy_events import read_dataset
from bayesfoot.data.providers.registry import PROVIDERS, TABLE
from bayesfoot.data.sources import SourceFile
from bayesfoot.data.tables.formats import place_of, read_header
from bayesfoot.data.tables.reading import read_table
from bayesfoot.errors import InputError

if TYPE_CHECKING:
    from kloppy.domain import EventDataset

logger = logging.getLogger(__name__)

type EventSource = str | Path | pd.DataFrame | EventDataset
type EventSources = EventSource | Iterable[EventSource]


def read_events(
    sources: EventSources, provider: str | None = None, *, fixtures: Fixtures | None = None
) -> pd.DataFrame:
    """Read any providers' events into one table. A match that is given twice counts once.

    Parameters
    ----------
    sources : path, DataFrame, kloppy EventDataset, or a list of them
        Files, folders and zips are recognised by content, and line-ups are found beside them.
    provider : str, optional
        Read only this provider's files, such as "opta", or "table" for your own.
    fixtures : path or DataFrame, optional
        A table of `match, date, home`, for files that don't state those two.

    Returns
    -------
    DataFrame
        A row per event, in the order of play. `time` is in seconds from the start of the period.
        `x` and `y` are in metres from the centre spot, with the acting team attacking towards +x.

    Examples
    --------
    >>> events = bayesfoot.read_events("season.zip", fixtures="fixtures.csv")
    """
    listed = listed_sources(sources)
    if not listed:
        raise InputError("No event files were given.")
    listed_fixtures = None if fixtures is None else read_fixtures(fixtures)
    paths = [source for source in listed if isinstance(source, Path)]
    in_memory = (_from_memory(source) for source in listed if not isinstance(source, Path))
    events = join_matches(chain(_from_files(find(paths, "events", provider)), in_memory))
    return events if listed_fixtures is None else with_fixtures(events, listed_fixtures)


def match_sheets(
    events: EventSources, provider: str | None = None, *, fixtures: Fixtures | None = None
) -> pd.DataFrame:
    """List each match with its result and sendings-off.

    Parameters
    ----------
    events, provider, fixtures
        As for `read_events`.

    Returns
    -------
    DataFrame
        `match, date, home, away, home_goals, away_goals, home_sent_off, away_sent_off` and
        `home_known`. Where that is false, `home` is only the first team to appear.
    """
    return sheet_table(read_events(events, provider, fixtures=fixtures))


def listed_sources(sources: EventSources) -> list[Any]:
    """One source or many as a list, in which a file is a Path."""
    is_one = isinstance(sources, str | pd.DataFrame) or hasattr(sources, "metadata")
    listed = sources if isinstance(sources, Iterable) and not is_one else [sources]
    return [
        Path(source).expanduser() if isinstance(source, str | PathLike) else source
        for source in listed
    ]


def _from_memory(source: object) -> Batch:
    if isinstance(source, pd.DataFrame):
        return _from_table(source)
    place = "the kloppy dataset"
    return Batch(place, *read_dataset(source, PROVIDERS, place))


def _from_table(source: SourceFile | pd.DataFrame) -> Batch:
    place, header = place_of(source), read_header(source, HEADINGS)
    if {"pass", "role"} <= set(header) and {"vx", "intended"} & set(header):
        raise InputError(f"{place}: this is a kick table, not an event table.")
    form = flat_form(header)
    if form in UNREAD:
        raise InputError(f"{place}: {UNREAD[form]}.")
    if form == "statsbombpy":
        return Batch(place, "statsbomb", read_statsbombpy(source, header, _match_id(source)))
    if form == "kloppy":
        return Batch(place, TABLE, *sensible_events(read_to_df(source, header, _match_id(source))))
    return Batch(place, TABLE, *sensible_events(read_table(source, TABLE_COLUMNS)))


def _match_id(source: SourceFile | pd.DataFrame) -> str:
    """For a match that states no id: its file's, or one that is the same for the same events."""
    if isinstance(source, SourceFile):
        return match_named(source)
    telling = source.filter(regex="(?i)time|second|^(event_)?id$").astype("str")
    return f"match-{zlib.crc32(telling.to_csv(index=False).encode()):08x}"


def _from_files(found: Found) -> Iterator[Batch]:
    yield from map(_from_table, found.tables)
    for number, (provider, delivery) in enumerate(found.deliveries, start=1):
        if number % 100 == 0:
            logger.info("Reading match %d of %d.", number, len(found.deliveries))
        yield Batch(delivery.place, provider, delivery.reader.read(delivery))
