"""The command that makes a kick table from events, with tracking or freeze frames."""

import logging
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter, validators

from bayesfoot.cli.options import TABLE_ENDINGS, Paths
from bayesfoot.cli.seasons import SeasonOptions, show_parts
from bayesfoot.errors import InputError
from bayesfoot.files import command, plan_results

log = logging.getLogger(__name__)

Files = Annotated[list[Path], Parameter(consume_multiple=(1, None))]


def extract(
    *,
    events: Files,
    tracking: Paths = None,
    provider: str | None = None,
    events_provider: str | None = None,
    pitch: tuple[float, float] | None = None,
    by_shirt: bool = False,
    shirts: Path | None = None,
    out: Annotated[Path | None, Parameter(validator=validators.Path(ext=TABLE_ENDINGS))] = None,
    folder: Path | None = None,
    running: SeasonOptions = SeasonOptions(),
) -> None:
    """Make a kick table of the passes, from events and tracking or from events' freeze frames.

    Parameters
    ----------
    events
        Files, folders or zips of events.
    tracking
        The same matches' tracking, with its metadata. Without it, the events' freeze frames are
        read: StatsBomb's 360, or PFF's.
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
    out
        Write the kick table to this .csv, .parquet, .json or .xlsx file, and don't print it.
    folder
        Write a Parquet table for each match here. Other commands then hold one at a time.
    """
    if out and folder:
        raise InputError("Give --out for one table, or --folder for one a match.")

    from bayesfoot.passing.extraction import extract_to_folder, kick_tables

    options: dict = {"provider": provider, "events_provider": events_provider, "pitch": pitch}
    options |= {"by_shirt": by_shirt, "shirts": shirts}
    with command(extracting=True), running.season() as season:
        plan_results(*filter(None, [out]))
        if folder:
            extract_to_folder(tracking, events, folder, season=season, **options)
            log.info(f"Wrote a table for each match in {folder}")
        else:
            with kick_tables(tracking, events, season=season, **options) as tables:
                show_parts(tables, out)
