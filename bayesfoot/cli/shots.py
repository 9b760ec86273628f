"""The command about expected goals."""

from pathlib import Path
from typing import Literal

import bayesfoot
from bayesfoot.cli.options import Interval, Provider, TableFile
from bayesfoot.cli.printing import show


def shots(
    events: list[Path],
    /,
    *,
    by: Literal["shot", "match", "team", "player"] = "shot",
    provider: Provider = None,
    interval: Interval = 0.9,
    out: TableFile = None,
) -> None:
    """Give each shot's expected goals, or their totals.

    Parameters
    ----------
    events
        Files, folders or zips of events.
    by
        A row for each shot, each side of a match, each team or each player.
    """
    show(bayesfoot.shots(events, provider, by=by, interval=interval), out)
