"""The commands that measure players, passes and choices with a pass model."""

import logging
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from cyclopts import Parameter

from bayesfoot.cli.options import FigureFile, FitFile, Force, Interval, Paths, Seed, TableFile
from bayesfoot.cli.seasons import SeasonOptions, show_parts
from bayesfoot.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

log = logging.getLogger(__name__)

KICKS_HELP = "Files, folders or zips of kick tables."
KickFiles = Annotated[list[Path], Parameter(help=KICKS_HELP)]
FitPair = Annotated[
    list[str] | None,
    Parameter(
        help="A fit of `meant`, in place of `worldcup-aleague`, or of a struck ball, in place of "
        "`aleague-2024`. Repeat the flag to give one of each.",
    ),
]
PositionError = Annotated[
    float,
    Parameter(help="The error in tracked positions, in metres. It only widens the intervals."),
]
Constants = Annotated[
    str, Parameter(help="What a place is worth: `epl-2017`, `published`, or a file by fit-value.")
]


def players(
    kicks: KickFiles,
    /,
    *,
    fit: str | None = None,
    by: Literal["player", "position", "team"] = "player",
    paper_filter: bool = False,
    interval: Interval = 0.9,
    seed: Seed = None,
    out: TableFile = None,
    plot: FigureFile = None,
    running: SeasonOptions = SeasonOptions(),
) -> None:
    """Compare the passes that players received and intercepted with those expected of them.

    Parameters
    ----------
    fit
        A saved fit, or a bundled one. By default `aleague-2024`, or for a match without
        velocities, `worldcup-aleague`.
    by
        A row for each player, position or team.
    paper_filter
        Count only the passes that the paper would keep.
    """
    from bayesfoot import passes

    with running.season() as season:
        table = passes.players(
            kicks,
            fit,
            by=by,
            paper_filter=paper_filter,
            interval=interval,
            seed=seed,
            season=season,
        )
        present(table, out, plot)


def value(
    kicks: KickFiles,
    /,
    *,
    fit: str | None = None,
    meant: bool = False,
    by: Literal["pass", "player", "team"] = "pass",
    constants: Constants = "epl-2017",
    teams: Path | None = None,
    events: Paths = None,
    correlations: TableFile = None,
    interval: Interval = 0.9,
    seed: Seed = None,
    out: TableFile = None,
    plot: FigureFile = None,
    running: SeasonOptions = SeasonOptions(),
) -> None:
    """Value each pass in goals: what it stood to gain, less what it risked.

    Parameters
    ----------
    fit
        A saved fit, or a bundled one: by default `aleague-2024`, or as meant, `worldcup-aleague`.
    meant
        Value each pass as meant, before it is struck: the default without velocities.
    by
        A row for each pass, or the mean for each player or team.
    teams
        With --by team, a table to correlate with: `team`, and any of `shots`,
        `attacking_third_passes` and `standing`.
    events
        With --by team, events in which to count shots and passes in the attacking third.
    correlations
        Write the correlations here, instead of printing them.
    """
    if correlations and not (teams or events):
        raise InputError("--correlations needs --by team, with --teams or --events.")

    from bayesfoot import passes
    from bayesfoot.cli.printing import draw, say, show

    with running.season() as season:
        table = passes.value(
            kicks,
            fit,
            meant=meant,
            by=by,
            constants=constants,
            teams=teams,
            events=events,
            interval=interval,
            seed=seed,
            season=season,
        )
        if not (teams or events):
            present(table, out, plot)
            return
        present(table, out, None)
        found = passes.correlations(table, interval)
        if not (out or correlations):
            say()
        show(found, correlations)
        if plot:
            draw(passes.plot_correlations(table, interval), plot)


def fit_value(
    events: list[Path],
    /,
    *,
    provider: str | None = None,
    model: str = "value",
    out: FitFile = None,
    table: TableFile = None,
    plot: FigureFile = None,
    interval: Interval = 0.9,
    seed: Seed = None,
    force: Force = False,
) -> None:
    """Fit what a place on the pitch is worth to your own events, for --constants.

    Parameters
    ----------
    events
        Files, folders or zips of events, with their places and goals.
    provider
        Whose events these are. By default it is recognised.
    model
        Your edited copy of value.toml, for other priors.
    out
        Where to save the fit. By default, fits/value.nc.
    seed
        Changes the draws. Without it, every run is the same.
    """
    from bayesfoot.cli.printing import show
    from bayesfoot.reporting.outputs import Outputs, fit_value_and_save

    outputs = Outputs(None, table, plot, interval)
    options: dict = {"model": model, "provider": provider, "seed": seed or 0}
    constants = fit_value_and_save(events, out, outputs, force=force, **options)
    if not table:
        show(constants)


def options(
    kicks: Annotated[list[Path] | None, Parameter(help=KICKS_HELP)] = None,
    /,
    *,
    example: bool = False,
    fit: FitPair = None,
    search: Annotated[bool, Parameter(negative="--no-search")] = True,
    constants: Constants = "epl-2017",
    match: str | None = None,
    pass_id: Annotated[str | None, Parameter(name="--pass")] = None,
    interval: Interval = 0.9,
    position_error: PositionError = 1.0,
    seed: Seed = None,
    out: TableFile = None,
    plot: FigureFile = None,
    running: SeasonOptions = SeasonOptions(),
) -> None:
    """Rate a pass to each team-mate, and find the kick that is likeliest to reach them.

    Parameters
    ----------
    example
        Use a made-up through ball in place of kick tables.
    search
        Search for the best kicks, which takes nearly all of the time, and needs velocities.
    match
        Only the passes of this match.
    pass_id
        Only the pass with this id. The picture needs a single pass.
    """
    if bool(kicks) == example:
        raise InputError("Give either kick tables or --example.")

    from bayesfoot import passes
    from bayesfoot.cli.printing import draw
    from bayesfoot.data.kicks.reading import read_kicks
    from bayesfoot.passing.matches import read_match
    from bayesfoot.passing.measures.options import Models, option_tables
    from bayesfoot.passing.selection import one_pass

    given = kicks or passes.example()
    chosen = one_pass(read_match(given, match), match, pass_id) if plot else given
    settings = (Models.of(fit, constants, position_error, seed), match, pass_id, search, interval)
    with running.season() as season, option_tables(chosen, *settings, season) as tables:
        parts: Any = [next(tables)] if plot else tables
        show_parts(parts if out else map(_usual_pass_first, parts), out)
        if plot:
            draw(passes.plot_options(read_kicks(chosen), parts[0]), plot)


def decisions(
    kicks: KickFiles,
    /,
    *,
    fit: FitPair = None,
    by: Literal["pass", "player"] = "pass",
    constants: Constants = "epl-2017",
    interval: Interval = 0.9,
    position_error: PositionError = 1.0,
    seed: Seed = None,
    out: TableFile = None,
    plot: FigureFile = None,
    running: SeasonOptions = SeasonOptions(),
) -> None:
    """Judge each choice of pass against the best that players try, apart from how it was struck.

    Parameters
    ----------
    by
        A row for each pass, or the mean for each player.
    """
    from bayesfoot import passes

    with running.season() as season:
        table = passes.decisions(
            kicks,
            fit,
            by=by,
            constants=constants,
            interval=interval,
            position_error=position_error,
            seed=seed,
            season=season,
        )
        present(table, out, plot)


def _usual_pass_first(table: "pd.DataFrame") -> "pd.DataFrame":
    """An option's many columns run off a screen, so those that the picture shows lead."""
    first = ["match", "pass", "player", "target", "p_choice", "tried"]
    first += [*table.filter(like="p_typical"), *table.filter(like="value_typical")]
    return table[[*first, *table.columns.drop(first)]]


def in_brief(table: "pd.DataFrame") -> "pd.DataFrame":
    from bayesfoot.reporting.tables import with_intervals

    return with_intervals(table).dropna(axis="columns", how="all")


def present(table: "pd.DataFrame", out: Path | None, plot: Path | None) -> None:
    """Show a table and draw it. On a screen, which is narrow, intervals go beside estimates."""
    from bayesfoot import passes
    from bayesfoot.cli.printing import draw, show
    from bayesfoot.passing.measures.by_player import no_order

    brief = table.drop(columns=table.filter(regex="(_sd|_id|_above_raw|other_teams)$").columns)
    show(table if out else brief if "pass" in table else in_brief(brief), out)
    if "rank" in table and (sentence := no_order(table)):
        log.warning(sentence)
    if plot:
        draw(passes.plot_ranking(table), plot)
