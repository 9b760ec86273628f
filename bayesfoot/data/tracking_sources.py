"""Finding the tracked matches in what a user points at, and loading them one at a time."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from pathlib import PurePath
from typing import TYPE_CHECKING, cast

import pandas as pd

from bayesfoot.data.cells import letters
from bayesfoot.data.sources import Sources, as_paths
from bayesfoot.data.table_files import DATAFRAME, SUFFIXES
from bayesfoot.data.tracking import Tracking
from bayesfoot.data.tracking_assembly import Pitch
from bayesfoot.data.tracking_files import TrackingFile, tracking_files
from bayesfoot.data.tracking_providers import PROVIDERS, Delivery, deliveries, recognise
from bayesfoot.data.tracking_table import is_tracking_table, matches_in_table, read_tracking_table
from bayesfoot.errors import InputError, unknown
from bayesfoot.text import counted, printable

if TYPE_CHECKING:
    from kloppy.domain import TrackingDataset

type TrackingSources = Sources | pd.DataFrame | TrackingDataset | Tracking

TABLE = "table"
_DATASET = "the kloppy dataset"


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
    """Read one match from files, folders or zips, a DataFrame or a kloppy dataset.

    `match` picks one of several. `pitch` is the length and width in metres, for a source that
    doesn't state them. `provider` keeps to one provider's files, or to our own `table`.
    """
    matches = {found.match: found for found in list_tracking(sources, provider, pitch=pitch)}
    if match is None and len(matches) > 1:
        listed = printable(", ".join(list(matches)[:5]))
        raise InputError(f"The tracking has {counted(len(matches), 'match')} ({listed}). Name one.")
    if match is not None and str(match) not in matches:
        raise unknown("match", str(match), matches)
    return matches[next(iter(matches)) if match is None else str(match)].load()


def list_tracking(
    sources: TrackingSources, provider: str | None = None, *, pitch: Pitch | None = None
) -> list[TrackedMatch]:
    """The matches in the sources, from the heads of providers' files and tables' `match` column.

    A match whose companion file is missing is listed, and fails when it is loaded.
    """
    if provider is not None:
        provider = letters(provider)
        if provider not in (TABLE, *PROVIDERS):
            raise unknown("tracking provider", provider, (TABLE, *PROVIDERS))
    if isinstance(sources, Tracking):
        return [TrackedMatch(sources.match, sources.source, partial(_itself, sources))]
    if isinstance(sources, pd.DataFrame):
        return [
            TrackedMatch(match, DATAFRAME, partial(read_tracking_table, [sources], match, pitch))
            for match in matches_in_table(sources)
        ]
    if hasattr(sources, "metadata"):
        from bayesfoot.data.tracking_kloppy import from_kloppy  # a table doesn't need kloppy

        if not hasattr(sources, "frames"):
            raise InputError("This kloppy dataset isn't of tracking.")
        dataset = cast("TrackingDataset", sources)
        match = str(dataset.metadata.game_id or "match")
        load = partial(from_kloppy, dataset, match, _DATASET, pitch)
        return [TrackedMatch(match, _DATASET, load)]
    return _in_files(sources, provider, pitch)


def _in_files(sources: Sources, provider: str | None, pitch: Pitch | None) -> list[TrackedMatch]:
    paths = as_paths(sources)
    if not paths:
        raise InputError("No tracking files were given.")
    files = {(file.path, file.member): file for path in paths for file in tracking_files(path)}
    named = {str(path) for path in paths}
    recognised, tables = [], []
    for file in files.values():
        if provider != TABLE and not file.name.endswith(".parquet") and (known := recognise(file)):
            recognised.append(known)
        elif provider in (None, TABLE) and _is_table(file, file.place in named):
            tables.append(file)
    matches = [
        TrackedMatch(found.match, found.frames.place, partial(_load_delivery, found, pitch))
        for found in deliveries(recognised, provider)
    ]
    matches += _in_tables(tables, pitch)
    if not matches:
        sought = provider or f"a tracking table, or files from {', '.join(PROVIDERS)}"
        places = ", ".join(map(str, paths[:3]))
        raise InputError(f"{places}: no frames of tracking were found. Looked for: {sought}.")
    first: dict[str, TrackedMatch] = {}
    for found in matches:
        if (earlier := first.setdefault(found.match, found)) is not found:
            raise InputError(
                f"{found.source}: match {printable(found.match)} is also in {earlier.source}. "
                "Give only one of them."
            )
    return matches


def _is_table(file: TrackingFile, was_named: bool) -> bool:
    """A folder may hold other tables too. A file that was named is read, or refused with cause."""
    suffix = PurePath(file.name).suffix.lower()
    if was_named:
        return suffix in (*SUFFIXES, ".pq", ".txt")
    return suffix in SUFFIXES and is_tracking_table(file.as_source())


def _in_tables(files: list[TrackingFile], pitch: Pitch | None) -> Iterator[TrackedMatch]:
    parts = defaultdict(list)
    for file in files:
        for match in matches_in_table(file.as_source()):
            parts[match].append(file)
    for match, held_in in parts.items():
        sources = [file.as_source() for file in held_in]
        yield TrackedMatch(
            match, held_in[0].place, partial(read_tracking_table, sources, match, pitch)
        )


def _load_delivery(delivery: Delivery, pitch: Pitch | None) -> Tracking:
    from bayesfoot.data.tracking_kloppy import from_kloppy

    return from_kloppy(delivery.open(), delivery.match, delivery.frames.place, pitch)


def _itself(tracking: Tracking) -> Tracking:
    return tracking
