"""The commands about possession."""

import atexit
import gc
from pathlib import Path

import bayesfoot
from bayesfoot.cli import options
from bayesfoot.cli.options import Fixtures, Provider, Since, TableFile, Until
from bayesfoot.cli.printing import draw, say, show
from bayesfoot.cli.report import Fitting


def leagues(*, out: TableFile = None) -> None:
    """List the bundled leagues, with their evidence and its source."""
    show(bayesfoot.leagues(), out)


def possessions(
    events: list[Path],
    /,
    *,
    provider: Provider = None,
    fixtures: Fixtures = None,
    since: Since = None,
    until: Until = None,
    out: TableFile = None,
) -> None:
    """Cut events into possessions.

    Parameters
    ----------
    events
        Files, folders or zips of events.
    """
    show(bayesfoot.possessions(events, provider, fixtures=fixtures, since=since, until=until), out)


def fit(
    *,
    league: str | None = None,
    events: options.Paths = None,
    provider: Provider = None,
    fixtures: Fixtures = None,
    since: Since = None,
    until: Until = None,
    split: list[tuple[str, str]] | None = None,
    model: str | None = None,
    team: str | None = None,
    fitting: Fitting = Fitting(),
) -> None:
    """Fit a possession model, check it, and write its report.

    Parameters
    ----------
    league
        A bundled league (see `bayesfoot leagues`). With --events, only a name for the fit.
    events
        Your own files, folders or zips of events.
    split
        TEAM DATE: fit the team's matches before that day, and from it on, as two teams', for
        `bayesfoot contrast`. It may be repeated.
    model
        `mixture` (the default for events), `adjusted`, `simple`; an automaton: `zones`,
        `positional`, `divided`, `players`; or your own TOML file.
    team
        The team whose players are the states, for --model players.
    """
    from bayesfoot.possession.dates import Dates

    # PyMC and Matplotlib make millions of lasting objects. Sweeping them is a tenth of a fit.
    gc.set_threshold(200_000, 100)

    from bayesfoot.possession.fitting import analysis_of

    atexit.register(gc.freeze)  # nor are they swept on the way out
    dates = Dates.of(since, until, split)
    fitting.run(analysis_of(model, league, events, provider, team, fixtures, dates))


def form(
    fit: Path,
    team: str,
    /,
    *,
    out: TableFile = None,
    plot: options.FigureFile = None,
    interval: options.Interval = 0.9,
) -> None:
    """Give a team's keep and shot rates match by match, allowing for the opponent and the state.

    Parameters
    ----------
    fit
        A saved fit of possession, whose matches have dates. A league's name won't do.
    team
        One of the fit's teams.
    """
    loaded = bayesfoot.load_fit(fit, kind="possession")
    table = bayesfoot.form(loaded, team, interval)
    if out:
        show(table, out)
    else:
        say(f"{loaded.attrs['title']}, with {interval * 100:g}% intervals", style="bold")
        for name, spell in table.groupby("team", sort=False):
            keep, shots = spell[["usual_keep_rate", "usual_p_s"]].iloc[0]
            say(f"{name}: usually a keep_rate of {keep:.3f}, and a p_s of {shots:.4f}.")
        say("The observed rates are as it happened. The others are against an average opponent.")
        say()
        shown = table.drop(columns=["match", "team", "usual_keep_rate", "usual_p_s"])
        show(shown.dropna(axis="columns", how="all").astype({"date": "str"}), folded=True)
    if plot:
        draw(bayesfoot.plot_form(loaded, team, interval), plot)
