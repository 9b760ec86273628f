"""The event table: a row per event, the same whichever provider logged the match."""

import logging
from collections.abc import Iterable, Iterator
from itertools import chain
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

import pandas as pd

from bayesfoot.data.events.joining import Batch, join_matches
from bayesfoot.data.events.table import read_event_table
from bayesfoot.data.providers.feeds import EventReader
from bayesfoot.data.providers.finding import Found, find
from bayesfoot.data.providers.registry import TABLE
from bayesfoot.data.sources import as_paths
from bayesfoot.data.tables.formats import DATAFRAME
from bayesfoot.errors import InputError

if TYPE_CHECKING:
    from kloppy.domain import EventDataset

logger = logging.getLogger(__name__)

type EventSource = str | Path | pd.DataFrame | EventDataset
type EventSources = EventSource | Iterable[EventSource]


def read_events(sources: EventSources, provider: str | None = None) -> pd.DataFrame:
    """Read files, folders, zips, DataFrames and kloppy datasets into one event table.

    A file's provider is recognised from its content, unless `provider` names it, and its line-ups
    are found among the sources or beside it. A match that is given twice counts once.

    Rows are in the order of play. `time` is in seconds from the start of the period. `x` and `y`
    are in metres from the centre spot, with the acting team attacking towards +x.
    """
    listed = listed_sources(sources)
    if not listed:
        raise InputError("No event files were given.")
    paths = [source for source in listed if isinstance(source, Path)]
    in_memory = (_from_memory(source) for source in listed if not isinstance(source, Path))
    return join_matches(chain(_from_files(find(paths, "events", provider)), in_memory))


def listed_sources(sources: EventSources) -> list[Any]:
    """One source or many as a list, in which a file is a Path."""
    is_one = isinstance(sources, str | pd.DataFrame) or hasattr(sources, "metadata")
    listed = sources if isinstance(sources, Iterable) and not is_one else [sources]
    return [
        as_paths(Path(source))[0] if isinstance(source, str | PathLike) else source
        for source in listed
    ]


def _from_memory(source: object) -> Batch:
    if isinstance(source, pd.DataFrame):
        return Batch(DATAFRAME, TABLE, read_event_table(source))
    from bayesfoot.data.events.from_kloppy import read_dataset  # kloppy is slow to import

    place = "the kloppy dataset"
    return Batch(place, *read_dataset(source, place))


def _from_files(found: Found) -> Iterator[Batch]:
    for file in found.tables:
        yield Batch(file.place, TABLE, read_event_table(file))
    for number, (provider, delivery) in enumerate(found.deliveries, start=1):
        if number % 100 == 0:
            logger.info("Reading match %d of %d.", number, len(found.deliveries))
        yield Batch(delivery.place, provider, cast(EventReader, delivery.reader).read(delivery))
