"""The command that makes a kick table from tracking and events."""

import logging
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from bayesfoot.cli.options import TableFile
from bayesfoot.errors import InputError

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
) -> None:
    """Synchronise events with tracking, and make a kick table of the passes.

    Parameters
    ----------
    tracking
        Files, folders or zips of tracking, with their metadata.
    events
        Files, folders or zips of the same matches' events.
    provider
        Whose tracking to read: table, tracab, secondspectrum, skillcorner, sportec, metrica, pff
        or statsperform. By default it is recognised.
    events_provider
        Whose events these are. By default it is recognised.
    pitch
        The length and width in metres, where the tracking doesn't state them; 105 68 by default.
    by_shirt
        Pair the two files' players by shirt number, where their ids differ.
    shirts
        A table of `player, shirt` for a file that has no shirt numbers. Implies --by-shirt.
    """
    import pandas as pd

    from bayesfoot.cli.printing import show
    from bayesfoot.data.events import read_events
    from bayesfoot.data.extraction import extract_kicks
    from bayesfoot.data.tracking_sources import list_tracking
    from bayesfoot.files import check_writable

    if out:
        check_writable(out)
    matches = list_tracking(tracking, provider, pitch=pitch)
    logged = read_events(events, events_provider)
    tables = []
    for match in matches:
        extraction = extract_kicks(match.load(), logged, by_shirt=by_shirt, shirts=shirts)
        for line in extraction.account.lines():
            log.info(line)
        tables.append(extraction.kicks)
    kicks = pd.concat(tables, ignore_index=True)
    if kicks.empty:
        raise InputError(f"{matches[0].source}: no pass could be extracted.")
    show(kicks, out)
