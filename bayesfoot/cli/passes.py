"""The commands about passes."""

from pathlib import Path
from typing import Annotated, Literal

from cyclopts import App, Parameter

from bayesfoot.cli import measures
from bayesfoot.cli.extract import extract
from bayesfoot.cli.options import (
    FigureFile,
    FitFile,
    Force,
    Interval,
    PageFile,
    Sampling,
    Seed,
    TableFile,
)
from bayesfoot.cli.passers import passers
from bayesfoot.cli.report import print_answer
from bayesfoot.errors import InputError

Meant = Annotated[
    bool,
    Parameter(
        help="Judge each pass as meant, before it is struck: the default without velocities."
    ),
]

app = App(name="passes", help="Fit a pass model, and predict, score and value passes with it.")
app.command(extract)
app.command(passers)
app.command(measures.players)
app.command(measures.value)
app.command(measures.fit_value)
app.command(measures.options)
app.command(measures.decisions)


@app.command
def fit(
    kicks: list[Path],
    /,
    *,
    model: str | None = None,
    out: FitFile = None,
    report: PageFile = None,
    table: TableFile = None,
    plot: FigureFile = None,
    interval: Interval = 0.9,
    force: Force = False,
    sampling: Sampling = Sampling(),
) -> None:
    """Fit a pass model, check it, and write its report.

    Parameters
    ----------
    kicks
        Files, folders or zips of kick tables, or of events for the model `events`.
    model
        `extended`, `paper`, `meant`, `events`, or your edited TOML file. The default is
        `extended`, or `meant` for passes without velocities.
    out
        Where to save the fit. By default, fits/passes.nc.
    report
        Where to write the report. By default, in reports/ under the fit's name.
    """
    from bayesfoot.passing.sources import kicks_to_fit

    given = kicks if model else kicks_to_fit(kicks)  # a bad file needn't wait for PyMC to load

    from bayesfoot.passing.fitting import analysis_of
    from bayesfoot.reporting.outputs import Outputs, fit_and_report

    analysis = analysis_of(given, model)
    outputs = Outputs(report, table, plot, interval)
    print_answer(*fit_and_report(analysis, out, outputs, force=force, **vars(sampling)), interval)


@app.command
def predict(
    kicks: list[Path] | None = None,
    /,
    *,
    example: bool = False,
    fit: str | None = None,
    meant: Meant = False,
    by: Literal["pass", "player"] = "pass",
    match: str | None = None,
    pass_id: Annotated[str | None, Parameter(name="--pass")] = None,
    move: list[tuple[str, float, float]] | None = None,
    interval: Interval = 0.9,
    position_error: float = 1.0,
    seed: Seed = None,
    out: TableFile = None,
    plot: FigureFile = None,
) -> None:
    """Say how likely each pass is to arrive, who gets it, and how sure that is.

    Parameters
    ----------
    kicks
        Files, folders or zips of kick tables.
    example
        Use a made-up through ball in place of kick tables.
    fit
        A saved fit, or a bundled one: `aleague-2024`, `worldcup-aleague` or `spearman-2017`.
    by
        A row for each pass, or for each player who might receive it.
    match
        Only the passes of this match.
    pass_id
        Only the pass with this id. The picture needs a single pass.
    move
        PLAYER DX DY: move a player, or the ball, by so many metres, and give the change in the
        chance. It may be repeated.
    position_error
        The error in tracked positions, in metres on each axis. It widens the intervals.
    """
    if bool(kicks) == example:
        raise InputError("Give either kick tables or --example.")

    from bayesfoot import passes, read_kicks
    from bayesfoot.cli.printing import draw, show
    from bayesfoot.passing.selection import named_passes

    chosen = named_passes(read_kicks(kicks) if kicks else passes.example(), match, pass_id)
    settings: dict = {"interval": interval, "position_error": position_error, "seed": seed}
    if move:
        settings["move"] = {name: (dx, dy) for name, dx, dy in move}
        if len(settings["move"]) < len(move):
            raise InputError("Move each player once.", see=["move"])
    if plot:
        draw(passes.plot_pass(chosen, fit, meant=meant, **settings), plot)
    show(passes.predict(chosen, fit, meant=meant, by=by, **settings), out)


@app.command
def score(
    kicks: list[Path],
    /,
    *,
    fit: str | None = None,
    meant: Meant = False,
    held_out: bool = False,
    model: str | None = None,
    paper_filter: Annotated[bool | None, Parameter(negative="--no-paper-filter")] = None,
    seed: Seed = None,
    out: TableFile = None,
    plot: FigureFile = None,
) -> None:
    """Score a pass model against what happened, beside the base rate.

    Parameters
    ----------
    kicks
        Files, folders or zips of kick tables, with their outcomes.
    fit
        A saved fit, or a bundled one: `aleague-2024`, `worldcup-aleague` or `spearman-2017`.
    held_out
        In place of a fit, refit a model with each match held out in turn.
    model
        The model to refit: `extended`, `paper`, `meant`, or your edited TOML file.
    paper_filter
        Score only the passes that the paper would keep. The default for a held-out `paper`.
    """
    from bayesfoot import passes
    from bayesfoot.cli.printing import draw, show

    card = passes.evaluate(
        kicks,
        fit,
        meant=meant,
        held_out=held_out,
        model=model,
        paper_filter=paper_filter,
        seed=seed,
    )
    if plot:
        draw(passes.plot_scores(card), plot)
    show(card.scores, out)
