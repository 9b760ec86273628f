"""The commands about possession and shots."""

import atexit
import gc
from pathlib import Path
from typing import Literal

import bayesfoot
from bayesfoot.cli import options
from bayesfoot.cli.options import Provider, Reading, TableFile
from bayesfoot.cli.printing import Results, draw, show
from bayesfoot.cli.report import Fitting


def leagues(*, out: TableFile = None) -> None:
    """List the bundled leagues, with their evidence and its source."""
    show(bayesfoot.leagues(), out)


def possessions(
    events: list[Path], /, *, reading: Reading = Reading(), out: TableFile = None
) -> None:
    """Cut events into possessions.

    Parameters
    ----------
    events
        Files, folders or zips of events.
    """
    show(bayesfoot.possessions(events, **vars(reading)), out)


def fit(
    *,
    league: str | None = None,
    events: options.Paths = None,
    reading: Reading = Reading(),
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
    dates = Dates.of(reading.since, reading.until, split)
    fitting.run(analysis_of(model, league, events, reading.provider, team, reading.fixtures, dates))


def form(fit: Path, team: str, /, *, results: Results = Results()) -> None:
    """Give a team's keep and shot rates match by match, allowing for the opponent and the state.

    Parameters
    ----------
    fit
        A saved fit of possession, whose matches have dates. A league's name won't do.
    team
        One of the fit's teams.
    """
    loaded = bayesfoot.load_fit(fit, kind="possession")
    table = bayesfoot.form(loaded, team, results.interval)
    usual = "{team}: usually a keep_rate of {usual_keep_rate:.3f}, and a p_s of {usual_p_s:.4f}."
    results.show(
        table if results.out else table.dropna(axis="columns", how="all").astype({"date": "str"}),
        loaded.attrs["title"],
        *map(usual.format_map, table.drop_duplicates("team").to_dict("records")),
        "The observed rates are as it happened. The others are against an average opponent.",
        omit=["match", "team", "usual_keep_rate", "usual_p_s"],
    )
    draw(results.plot, lambda: bayesfoot.plot_form(loaded, team, results.interval))


def shots(
    events: list[Path],
    /,
    *,
    by: Literal["shot", "match", "team", "player"] = "shot",
    provider: Provider = None,
    interval: options.Interval = 0.9,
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
