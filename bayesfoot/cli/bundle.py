"""The commands that recompute what ships inside the package."""

from pathlib import Path

from cyclopts import App

app = App(name="bundle", help="Recompute the bundled data from its sources (for maintainers).")


@app.command
def leagues(folder: Path, /, *, out: Path) -> None:
    """Count the possessions of the bundled leagues.

    Parameters
    ----------
    folder
        The Wyscout zips, one a league, and results.csv.
    out
        The folder to write to.
    """
    from bayesfoot.possession.counting import bundle_leagues

    bundle_leagues(folder, out)


@app.command
def passes(folder: Path, /, *, out: Path) -> None:
    """Fit the bundled posterior, aleague-2024.

    Parameters
    ----------
    folder
        The kick tables of the open A-League matches.
    out
        The folder to write to.
    """
    from bayesfoot.passing.bundling import bundle_passes

    bundle_passes(folder, out)
