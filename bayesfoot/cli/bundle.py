"""The commands that recompute what ships inside the package."""

from pathlib import Path

from cyclopts import App

app = App(name="bundle", help="Recompute the bundled data from its sources (for maintainers).")


@app.command
def leagues(folder: Path, /, *, out: Path) -> None:
    """Count the possessions of the bundled leagues, and the automata's transitions.

    Parameters
    ----------
    folder
        The Wyscout zips, one a league, and results.csv.
    out
        The folder to write to.
    """
    from bayesfoot.possession.automata.bundled import bundle_transitions
    from bayesfoot.possession.counting import bundle_leagues

    bundle_leagues(folder, out)
    bundle_transitions(folder, out)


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


@app.command
def meant(frames: Path, tracked: Path, intended: Path, /, *, out: Path) -> None:
    """Fit the bundled posterior of the pass as meant, worldcup-aleague.

    Parameters
    ----------
    frames
        The kick tables of the 2022 World Cup's freeze frames.
    tracked
        The kick tables of the open A-League matches.
    intended
        A CSV of `match, pass, intended`, which names those passes' targets.
    out
        The folder to write to.
    """
    from bayesfoot.passing.bundling import bundle_meant

    bundle_meant(frames, tracked, intended, out)


@app.command
def value(folder: Path, /, *, out: Path) -> None:
    """Fit the bundled constants of pass value, epl-2017.

    Parameters
    ----------
    folder
        The Wyscout zips, of which epl-2017.zip is read.
    out
        The folder to write to.
    """
    from bayesfoot.passing.measures.value.fitting import bundle_value

    bundle_value(folder, out)


@app.command
def fits(folder: Path, /, *, out: Path) -> None:
    """Slim each bundled league's fit of possession.

    Parameters
    ----------
    folder
        The folder that holds each LEAGUE.nc, as `bayesfoot fit` names it.
    out
        The folder to write to.
    """
    from bayesfoot.possession.lengths.bundling import bundle_fits

    bundle_fits(folder, out)


@app.command
def shots(folder: Path, /, *, out: Path) -> None:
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
