"""Kick tables from tracking and events, or from freeze frames, for one match or a season."""

import logging
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import quote

import pandas as pd

from bayesfoot.batch import Match, Season
from bayesfoot.data.events.columns import Pitch
from bayesfoot.data.events.reading import EventSources, read_events
from bayesfoot.data.kicks.extraction import Extraction, extract_kicks
from bayesfoot.data.kicks.extraction.account import Account
from bayesfoot.data.kicks.extraction.identities import ShirtTable, read_shirts
from bayesfoot.data.kicks.freeze_frames import FramedMatch, list_framed
from bayesfoot.data.kicks.reading import Kicks, read_kicks
from bayesfoot.data.sources import listed_sources
from bayesfoot.data.tracking.reading import TrackedMatch, TrackingSources, list_tracking
from bayesfoot.errors import InputError, unknown
from bayesfoot.files import check_writable, command, plan_results, replacing
from bayesfoot.text import printable

log = logging.getLogger(__name__)


def extract(
    tracking: TrackingSources | None = None,
    events: EventSources | None = None,
    *,
    provider: str | None = None,
    events_provider: str | None = None,
    pitch: Pitch | None = None,
    by_shirt: bool = False,
    shirts: ShirtTable | None = None,
    season: Season | None = None,
) -> pd.DataFrame:
    """Makes the kick table of any number of matches, by synchronising events with tracking.

    With no tracking, it is made from the events' freeze frames, and has no velocities.
    What became of each match's passes is logged. `extract_kicks` returns that account for one
    tracked match.

    Parameters
    ----------
    tracking
        Files, folders or zips of tracking, a DataFrame, or a kloppy dataset.
    events
        The same matches' events. Alone, they are the files of PFF, or of StatsBomb with its 360.
    provider, events_provider
        Whose tracking and whose events these are. By default each is recognised.
    pitch
        The length and width in metres, where the tracking doesn't state them.
    by_shirt
        Pair the two sources' players by shirt number, where their ids differ.
    shirts
        A table of `player, shirt` for a source that has no shirt numbers. Implies `by_shirt`.
    season
        Where to compute the matches; on all this machine's cores by default.

    Returns
    -------
    pandas.DataFrame
        The kick table: a row for the ball and for each player, at each pass.
    """
    options = {"provider": provider, "pitch": pitch, "by_shirt": by_shirt, "shirts": shirts}
    matches, _ = _matches(tracking, events, events_provider, options)
    return (season or Season()).table(matches, pd.DataFrame)


def kick_tables(
    tracking: TrackingSources | None,
    events: EventSources,
    *,
    events_provider: str | None,
    season: Season,
    **options: Any,
) -> AbstractContextManager[Iterator[pd.DataFrame]]:
    """`extract` a match at a time."""
    matches, _ = _matches(tracking, events, events_provider, options)
    return season.tables(matches, pd.DataFrame)


@command(extracting=True)
def extract_to_folder(
    tracking: TrackingSources | None,
    events: EventSources,
    folder: str | Path,
    *,
    events_provider: str | None = None,
    season: Season | None = None,
    **options: Any,
) -> list[Path]:
    """Writes a kick table for each match, so that a season is never in memory at once.

    Parameters
    ----------
    tracking, events, events_provider, season, options
        As for `extract`.
    folder
        Where to write. Each file is `match-NAME.parquet`.

    Returns
    -------
    list of pathlib.Path
        The files that were written.
    """

    def file_of(match: str) -> Path:
        # A match's name is the user's text, and may hold a slash or start with a dot.
        return Path(folder) / f"match-{quote(match, safe=' ')}.parquet"

    check_writable(file_of(""))
    matches, names = _matches(tracking, events, events_provider, options)
    plan_results(*map(file_of, names))
    written = []
    with (season or Season()).tables(matches, pd.DataFrame) as tables:
        for match, table in (part for whole in tables for part in whole.groupby("match")):
            written.append(file_of(match))
            with replacing(written[-1]) as unfinished:
                table.to_parquet(unfinished, index=False)
    return written


def extract_match(
    tracking: TrackingSources, events: pd.DataFrame, by_shirt: bool, shirts: ShirtTable | None
) -> tuple[Kicks, Account]:
    """The passes of the one match in `events`, from tracking that may hold others too."""
    found, match = list_tracking(tracking), events["match"].iloc[0]
    named = [one for one in found if one.match == match] or found
    if len(named) > 1:
        raise unknown("match in the tracking", match, [one.match for one in found])
    extraction = _extraction(named[0], events, by_shirt, shirts)
    return read_kicks(extraction.kicks), extraction.account


def extracted_matches(
    tracking: TrackingSources,
    events: pd.DataFrame,
    provider: str | None = None,
    pitch: Pitch | None = None,
    by_shirt: bool = False,
    shirts: ShirtTable | None = None,
) -> list[Match[pd.DataFrame]]:
    """Each tracked match, which loads as its kick table."""
    if shirts is not None:  # read now, so that a worker needs no file
        shirts = pd.DataFrame(read_shirts(shirts).items(), columns=["player", "shirt"])

    def pack(match: TrackedMatch) -> Callable[[], pd.DataFrame]:
        own = events[events["match"] == match.match].reset_index(drop=True)
        # With none of its name, `extract_kicks` tries a lone match, and refuses several.
        if own.empty:
            own = events if events["match"].nunique() == 1 else events.drop_duplicates("match")
        return partial(_kick_table, match, own, by_shirt, shirts)

    found = list_tracking(tracking, provider, pitch=pitch)
    return [Match(match.match, partial(pack, match)) for match in found]


def _matches(
    tracking: TrackingSources | None,
    events: EventSources | None,
    events_provider: str | None,
    options: dict[str, Any],
) -> tuple[list[Match[pd.DataFrame]], set[str]]:
    """The matches, and the names that their tables will have."""
    if events is None or not (sources := listed_sources(events)):
        raise InputError("Passes are extracted from events, and none were given.", see=["events"])
    if tracking is not None:
        logged = read_events(sources, events_provider)
        matches = extracted_matches(tracking, logged, **options)
        names = set(logged["match"].unique())  # a lone match takes the events' name
        return matches, names if len(names) == 1 else {match.name for match in matches}
    if any(options.get(name) is not None for name in ("pitch", "shirts")) or options.get(
        "by_shirt"
    ):
        raise InputError("A pitch's size and shirt numbers are for tracking.", see=["tracking"])
    if not all(isinstance(source, Path | pd.DataFrame) for source in sources):
        raise InputError(
            "Without tracking, the events must be a provider's files, with freeze frames.",
            see=["tracking"],
        )
    framed = list_framed(sources, events_provider or options.get("provider"))
    packed = [Match(name, partial(partial, _framed_table, one)) for name, one in framed.items()]
    return packed, set(framed)


def _framed_table(match: FramedMatch) -> pd.DataFrame:
    table, lines = match.extract()
    if table.empty:
        raise _nothing_extracted(match.copies[0].place, lines)
    for line in lines:
        log.info(line)
    return table


def _nothing_extracted(source: str, lines: list[str]) -> InputError:
    account = " ".join(map(str.strip, lines))
    return InputError(f"{printable(source)}: no pass could be extracted. {account}")


def _extraction(
    match: TrackedMatch, events: pd.DataFrame, by_shirt: bool, shirts: ShirtTable | None
) -> Extraction:
    extraction = extract_kicks(match.load(), events, by_shirt=by_shirt, shirts=shirts)
    if extraction.kicks.empty:
        raise _nothing_extracted(match.source, extraction.account.lines())
    return extraction


def _kick_table(*arguments: Any) -> pd.DataFrame:
    extraction = _extraction(*arguments)
    for line in extraction.account.lines():
        log.info(line)
    return extraction.kicks
