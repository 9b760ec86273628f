"""The event table: a row per event, the same whichever provider logged the match."""

import logging
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache, partial
from itertools import chain
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from bayesfoot.data.event_feeds import (
    TABLE,
    WYSCOUT_V2,
    WYSCOUT_V3,
    FeedFile,
    feed_of,
    provider_called,
)
from bayesfoot.data.event_matches import Batch, join_matches
from bayesfoot.data.event_pairing import lineups_for
from bayesfoot.data.event_search import feeds_beside, find_feeds
from bayesfoot.data.event_tables import read_event_table
from bayesfoot.data.sources import as_paths
from bayesfoot.data.table_files import DATAFRAME
from bayesfoot.data.wyscout import WyscoutMatches
from bayesfoot.data.wyscout_v3 import read_wyscout_v3
from bayesfoot.errors import InputError

if TYPE_CHECKING:
    from kloppy.domain import EventDataset

logger = logging.getLogger(__name__)

type EventSource = str | Path | pd.DataFrame | EventDataset
type EventSources = EventSource | Iterable[EventSource]
type Beside = Callable[[], list[FeedFile]]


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
    found = find_feeds(paths, provider_called(provider) if provider else None)
    return join_matches(chain(_from_files(found, cache(partial(feeds_beside, paths))), in_memory))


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
        return Batch(DATAFRAME, TABLE.provider, read_event_table(source))
    from bayesfoot.data.event_loaders import read_dataset  # kloppy is slow to import

    place = "the kloppy dataset"
    return Batch(place, *read_dataset(source, place))


def _from_files(found: Sequence[FeedFile], beside: Beside) -> Iterator[Batch]:
    events = [known for known in found if known.feed.role == "events"]
    # Every file is paired first, so that a season doesn't fail at its last match.
    through_kloppy = [
        (known, _lineups(known, found, beside, alone=len(events) == 1))
        for known in events
        if known.feed not in (TABLE, WYSCOUT_V2, WYSCOUT_V3)
    ]
    if any(known.feed is WYSCOUT_V2 for known in events):
        yield _wyscout_v2(found, beside)
    for known in events:
        if read := {TABLE: read_event_table, WYSCOUT_V3: read_wyscout_v3}.get(known.feed):
            yield Batch(known.file.place, known.feed.provider, read(known.file))
    if through_kloppy:
        yield from _through_kloppy(through_kloppy, found, beside)


def _lineups(
    events: FeedFile, found: Sequence[FeedFile], beside: Beside, alone: bool
) -> FeedFile | None:
    feed = feed_of(events.feed.provider, "lineups")
    if feed is None:
        return None
    given = [known for known in found if known.feed is feed]
    lineups = lineups_for(events, given, trust_names=not (alone and len(given) == 1))
    lineups = lineups or lineups_for(events, [known for known in beside() if known.feed is feed])
    if lineups is None:
        raise InputError(
            f"{events.file.place}: {events.feed.title} need the {feed.title} of the same match. "
            "Give that file too, or put it beside this one."
        )
    return lineups


def _through_kloppy(
    pairs: Sequence[tuple[FeedFile, FeedFile | None]], found: Sequence[FeedFile], beside: Beside
) -> Iterator[Batch]:
    from bayesfoot.data.event_loaders import impect_names, read_match  # kloppy is slow to import

    @cache
    def names(role: str) -> dict[str, str]:
        return impect_names(found, role) or impect_names(beside(), role)

    for number, (events, lineups) in enumerate(pairs, start=1):
        if number % 20 == 0:
            logger.info("Reading match %d of %d.", number, len(pairs))
        table = read_match(events, lineups)
        if events.feed.provider == "impect":
            table["team"] = table["team_id"].map(names("teams"))
            table["player"] = table["player_id"].map(names("players"))
        yield Batch(events.file.place, events.feed.provider, table)


def _wyscout_v2(found: Sequence[FeedFile], beside: Beside) -> Batch:
    """One batch, since a file may hold a whole league and its names may be in others."""
    matches = WyscoutMatches()
    readers = {
        WYSCOUT_V2: matches.add_events,
        feed_of("wyscout", "teams"): matches.add_teams,
        feed_of("wyscout", "players"): matches.add_players,
    }
    for known in found:
        if known.feed in readers:
            readers[known.feed](known.file)
    for known in beside() if matches.lacks_names else []:
        if known.feed in readers:
            readers[known.feed](known.file)
    return Batch(next(iter(matches.places.values())), "wyscout", matches.table())
