"""Finding the tracked matches in what a user points at, and loading them one at a time."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from bayesfoot.data.events.columns import Pitch
from bayesfoot.data.finding.search import find
from bayesfoot.data.notices import listed, refusal
from bayesfoot.data.providers.datasets import DATASET, from_kloppy
from bayesfoot.data.providers.registry import TRACKING_TABLE
from bayesfoot.data.providers.rows import Sheet
from bayesfoot.data.sources import Sources, listed_sources
from bayesfoot.data.tracking.match import Tracking
from bayesfoot.data.tracking.table import matches_in_table, read_tracking_table
from bayesfoot.errors import InputError, unknown
from bayesfoot.text import counted

if TYPE_CHECKING:
    from kloppy.domain import TrackingDataset

type TrackingSources = Sources | pd.DataFrame | TrackingDataset | Tracking


@dataclass(frozen=True)
class TrackedMatch:
    """A match that `load()` reads. It can be pickled, and from files it holds only their names."""

    match: str
    source: str
    load: Callable[[], Tracking] = field(repr=False)


def read_tracking(
    sources: TrackingSources,
    provider: str | None = None,
    *,
    match: str | None = None,
    pitch: Pitch | None = None,
) -> Tracking:
    """Load one match's tracking.

    Parameters
    ----------
    sources : path, list of paths, DataFrame or kloppy TrackingDataset
        Files, folders or zips are recognised by content, and metadata is found beside them.
    provider : str, optional
        Read only this provider's files, such as "tracab", or "table" for your own.
    match : str, optional
        Which match, if there are several.
    pitch : (float, float), optional
        The length and width in metres, for a source that doesn't state them.

    Returns
    -------
    Tracking
    """
    matches = {found.match: found for found in list_tracking(sources, provider, pitch=pitch)}
    if match is None and len(matches) > 1:
        raise InputError(
            f"The tracking has {counted(len(matches), 'match')} ({listed(matches, 5)}). Name one."
        )
    if match is not None and str(match) not in matches:
        raise unknown("match", str(match), matches)
    return matches[next(iter(matches)) if match is None else str(match)].load()


def list_tracking(
    sources: TrackingSources, provider: str | None = None, *, pitch: Pitch | None = None
) -> list[TrackedMatch]:
    """List the tracked matches without loading their frames.

    Parameters
    ----------
    sources, provider, pitch
        As for `read_tracking`.

    Returns
    -------
    list of TrackedMatch
        Each has its `match`, its `source` and a method `load()`, and can be pickled. A match
        whose metadata is missing is listed, and fails when it is loaded.
    """
    if not (given := listed_sources(sources)):
        raise InputError("No tracking files were given.")
    files = [one for one in given if isinstance(one, Path | pd.DataFrame)]
    matches = [_loaded(one, pitch) for one in given if not isinstance(one, Path | pd.DataFrame)]
    tables = defaultdict(list)
    for one in find(files, "tracking", provider):
        if one.reader.feed is not TRACKING_TABLE:
            matches.append(TrackedMatch(one.match, one.place, partial(one.reader.read, one, pitch)))
            continue
        for match in matches_in_table(one.file):  # a table may hold several, or a part of one
            tables[match].append(one.file)
    for match, parts in tables.items():
        load = partial(read_tracking_table, parts, match, pitch)
        matches.append(TrackedMatch(match, parts[0].place, load))
    first: dict[str, TrackedMatch] = {}
    for found in matches:
        if (earlier := first.setdefault(found.match, found)) is not found:
            cause = f"match {found.match} is also in {earlier.source}. Give only one of them"
            raise refusal(found.source, cause)
    return matches


def _loaded(source: Any, pitch: Pitch | None) -> TrackedMatch:
    if isinstance(source, Tracking):
        return TrackedMatch(source.match, source.source, partial(_itself, source))
    if not hasattr(source, "frames"):
        raise InputError(f"This {type(source).__name__} isn't a kloppy dataset of tracking.")
    sheet = Sheet(str(source.metadata.game_id or "match"), DATASET)
    return TrackedMatch(sheet.match, DATASET, partial(from_kloppy, source, sheet, pitch))


def _itself(tracking: Tracking) -> Tracking:
    return tracking
