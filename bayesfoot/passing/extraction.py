"""Kick tables from tracking and events, or from freeze frames, for one match or a season."""

import logging
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import quote

import pandas as pd

from bayesfoot.batch import Match, Season
from bayesfoot.data.events.columns import Pitch
from bayesfoot.data.events.reading import EventSources, read_events
from bayesfoot.data.kicks.extraction import extract_kicks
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
    options = provider, pitch, by_shirt, shirts
    matches, _ = matches_to_extract(tracking, events, events_provider, *options)
    return (season or Season()).table(matches, pd.DataFrame)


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
    matches, names = matches_to_extract(tracking, events, events_provider, **options)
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
    extraction = extract_kicks(named[0].load(), events, by_shirt=by_shirt, shirts=shirts)
    _require_passes(extraction.kicks, extraction.account.lines(), named[0].source)
    return read_kicks(extraction.kicks), extraction.account


def matches_to_extract(
    tracking: TrackingSources | None,
    events: EventSources | None,
    events_provider: str | None = None,
    provider: str | None = None,
    pitch: Pitch | None = None,
    by_shirt: bool = False,
    shirts: ShirtTable | None = None,
) -> tuple[list[Match[pd.DataFrame]], set[str]]:
    """Returns matches that load as kick tables, and the names that those tables will have."""
    if events is None or not (sources := listed_sources(events)):
        raise InputError("Passes are extracted from events, and none were given.", see=["events"])
    if tracking is None:
        if pitch is not None or shirts is not None or by_shirt:
            raise InputError("A pitch's size and shirt numbers are for tracking.", see=["tracking"])
        if not all(isinstance(source, Path | pd.DataFrame) for source in sources):
            fault = "Without tracking, the events must be a provider's files, with freeze frames."
            raise InputError(fault, see=["tracking"])
        framed = list_framed(sources, events_provider or provider)
        packed = [Match(name, partial(partial, _of_frames, one)) for name, one in framed.items()]
        return packed, set(framed)

    logged = read_events(sources, events_provider)
    names = set(logged["match"].unique())
    if shirts is not None:  # read now, so that a worker needs no file
        shirts = pd.DataFrame(read_shirts(shirts).items(), columns=["player", "shirt"])

    def pack(match: TrackedMatch) -> Callable[[], pd.DataFrame]:
        own = logged[logged["match"] == match.match].reset_index(drop=True)
        # With none of its name, `extract_kicks` tries a lone match, and refuses several.
        if own.empty:
            own = logged if len(names) == 1 else logged.drop_duplicates("match")
        return partial(_of_tracking, match, own, by_shirt=by_shirt, shirts=shirts)

    found = list_tracking(tracking, provider, pitch=pitch)
    # A lone match takes the events' name.
    written = names if len(names) == 1 else {match.match for match in found}
    return [Match(match.match, partial(pack, match)) for match in found], written


def _of_frames(match: FramedMatch) -> pd.DataFrame:
    return _told(*match.extract(), match.copies[0].place)


def _of_tracking(match: TrackedMatch, events: pd.DataFrame, **pairing: Any) -> pd.DataFrame:
    extraction = extract_kicks(match.load(), events, **pairing)
    return _told(extraction.kicks, extraction.account.lines(), match.source)


def _told(table: pd.DataFrame, account: list[str], source: str) -> pd.DataFrame:
    _require_passes(table, account, source)
    for line in account:
        log.info(line)
    return table


def _require_passes(table: pd.DataFrame, account: list[str], source: str) -> None:
    if table.empty:
        causes = " ".join(map(str.strip, account))
        raise InputError(f"{printable(source)}: no pass could be extracted. {causes}")
