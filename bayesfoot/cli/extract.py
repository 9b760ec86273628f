"""The command that makes a kick table from tracking and events."""

import logging
from pathlib import Path
from typing import Annotated
from urllib.parse import quote

from cyclopts import Parameter

from bayesfoot.cli.options import TableFile
from bayesfoot.cli.seasons import SeasonOptions, show_parts
from bayesfoot.errors import InputError
from bayesfoot.files import check_writable, plan_results

log = logging.getLogger(__name__)

Files = Annotated[list[Path], Parameter(consume_multiple=(1, None))]


def extract(
    *,
    tracking: Files,
    events: Files,
    provider: str | None = None,
    events_provider: str | None = None,
    pitch: tuple[float, float] | None = None,
    by_shirt: bool = False,
    shirts: Path | None = None,
    out: TableFile = None,
    folder: Path | None = None,
    running: SeasonOptions = SeasonOptions(),
) -> None:
    """Synchronise events with tracking, and make a kick table of the passes.

    Parameters
    ----------
    tracking
        Files, folders or zips of tracking, with their metadata.
    events
        Files, folders or zips of the same matches' events.
    provider
        Whose tracking to read: table, tracab, secondspectrum, skillcorner, sportec, metrica, pff,
        statsperform, hawkeye or signality. By default it is recognised.
    events_provider
        Whose events these are. By default it is recognised.
    pitch
        The length and width in metres, where the tracking doesn't state them; 105 68 by default.
    by_shirt
        Pair the two files' players by shirt number, where their ids differ.
    shirts
        A table of `player, shirt` for a file that has no shirt numbers. Implies --by-shirt.
    folder
        Write a Parquet table for each match here. Other commands then hold one at a time.
    """
    if out and folder:
        raise InputError("Give --out for one table, or --folder for one a match.")
    if folder:
        check_writable(_table_of("", folder))

    from bayesfoot.data.events.reading import read_events
    from bayesfoot.data.tracking.reading import list_tracking
    from bayesfoot.reporting.tables import write_table
    from bayesfoot.seasons.extraction import extractor, logged_matches

    with running.season() as season:
        found = list_tracking(tracking, provider, pitch=pitch)
        logged = read_events(events, events_provider)
        matches = logged_matches(found, logged)
        if folder:
            names = logged["match"].unique()  # a lone match takes the events' name
            names = names if len(names) == 1 else {match.name for match in matches}
            plan_results(*(_table_of(name, folder) for name in names))
        with season.tables(matches, extractor(by_shirt, shirts)) as tables:
            if folder is None:
                show_parts(tables, out)
                return
            for table in tables:
                write_table(table, _table_of(table["match"].iloc[0], folder))
            log.info(f"Wrote a table for each match in {folder}")


def _table_of(match: str, folder: Path) -> Path:
    # A match's name is the user's text, and may hold a slash or start with a dot.
    return folder / f"match-{quote(match, safe=' ')}.parquet"
