"""The commands about expected goals."""

from pathlib import Path
from typing import Literal

from bayesfoot.cli.options import Interval, Provider, TableFile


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
    import bayesfoot
    from bayesfoot.cli.printing import show

    show(bayesfoot.shots(events, provider, by=by, interval=interval), out)


def bundle(folder: Path, /, *, out: Path) -> None:
    """Fit the bundled posterior of expected goals.

    Parameters
    ----------
    folder
        The Wyscout zips, one a league.
    out
        The folder to write to.
    """
    from bayesfoot.possession.shots import bundle_shots

    bundle_shots(folder, out)
