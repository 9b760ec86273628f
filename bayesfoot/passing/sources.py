"""Whether passes were given as kick tables or as events, for the work that can take either."""

from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from bayesfoot.data.finding.recognition import recognise
from bayesfoot.data.kicks.columns import COLUMNS
from bayesfoot.data.kicks.reading import Kicks, KickSources, read_kicks
from bayesfoot.data.providers.registry import READERS
from bayesfoot.data.sources import SourceFile, listed_sources, walk
from bayesfoot.data.tables.formats import SUFFIXES, read_header
from bayesfoot.errors import InputError


def has_kicks(given: list) -> bool:
    def is_kicks(part: object) -> bool:
        if isinstance(part, pd.DataFrame) or (
            isinstance(part, SourceFile) and part.suffix in SUFFIXES and recognise(part)
        ):
            header = set(read_header(part, COLUMNS))
            return header >= {"pass", "role"} and bool(header & {"vx", "intended"})
        return isinstance(part, Kicks)

    return any(map(is_kicks, _parts(given)))


def place_of_events(given: list) -> str | None:
    """The first file that holds events."""
    feeds = [one.feed for own in READERS.values() for one in own if one.subject == "events"]
    found = (recognise(part) for part in _parts(given) if isinstance(part, SourceFile))
    return next((f.file.place for f in found if f and f.feed in feeds and not f.lacks), None)


def kicks_to_fit(sources: KickSources) -> Kicks:
    """`read_kicks`, which tells someone who gave events what to add."""
    try:
        return read_kicks(sources)
    except InputError:
        given = listed_sources(sources)
        if has_kicks(given) or not (place := place_of_events(given)):
            raise
        raise InputError(
            f"{place} holds events, not a kick table. To fit them, add the model `events`.",
            see=["model events"],
        ) from None


def _parts(given: list) -> Iterator[object]:
    for one in given:
        yield from walk(one) if isinstance(one, Path) else [one]
