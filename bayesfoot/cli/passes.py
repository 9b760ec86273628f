"""The commands about passes."""

import logging
from pathlib import Path
from typing import Annotated, Literal

from cyclopts import App, Parameter, validators

import bayesfoot
from bayesfoot import passes
from bayesfoot.cli import measures
from bayesfoot.cli import options as shared
from bayesfoot.cli.options import TABLE_ENDINGS, Meant, SeasonOptions
from bayesfoot.cli.printing import SeededResults, draw, show
from bayesfoot.cli.report import Fitting
from bayesfoot.errors import InputError
from bayesfoot.files import command, plan_results

log = logging.getLogger(__name__)

app = App(name="passes", help="Fit a pass model, and predict, score and value passes with it.")
for name in ("passers", "players", "value", "fit_value", "options", "decisions"):
    app.command(getattr(measures, name))


@app.command
def extract(
    *,
    events: Annotated[list[Path], Parameter(consume_multiple=(1, None))],
    tracking: shared.Paths = None,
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

    import pandas as pd

    from bayesfoot.passing.extraction import matches_to_extract

    options: dict = {"provider": provider, "events_provider": events_provider, "pitch": pitch}
    options |= {"by_shirt": by_shirt, "shirts": shirts}
    with command(extracting=True), running.season() as season:
        plan_results(*filter(None, [out]))
        if folder:
            passes.extract_to_folder(tracking, events, folder, season=season, **options)
            log.info(f"Wrote a table for each match in {folder}")
        else:
            matches, _ = matches_to_extract(tracking, events, **options)
            with season.tables(matches, pd.DataFrame) as tables:
                show(tables, out)


@app.command
def fit(kicks: list[Path], /, *, model: str | None = None, fitting: Fitting = Fitting()) -> None:
    """Fit a pass model, check it, and write its report.

    Parameters
    ----------
    kicks
        Files, folders or zips of kick tables, or of events for the model `events`.
    model
        `extended`, `paper`, `meant`, `events`, or your edited TOML file. The default is
        `extended`, or `meant` for passes without velocities.
    """
    from bayesfoot.passing.matches import kicks_to_fit

    given = kicks if model else kicks_to_fit(kicks)  # a bad file needn't wait for PyMC to load

    from bayesfoot.passing.fitting import analysis_of

    fitting.run(analysis_of(given, model))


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
    pass_id: shared.PassId = None,
    move: list[tuple[str, float, float]] | None = None,
    position_error: shared.PositionError = 1.0,
    common: SeededResults = SeededResults(),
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
    """
    from bayesfoot.passing.selection import named_passes

    given = bayesfoot.read_kicks(shared.kicks_or_example(kicks, example))
    chosen = named_passes(given, match, pass_id)
    settings: dict = {"meant": meant, "position_error": position_error}
    settings |= {"interval": common.interval, "seed": common.seed}
    if move:
        settings["move"] = {name: (dx, dy) for name, dx, dy in move}
        if len(settings["move"]) < len(move):
            raise InputError("Move each player once.", see=["move"])
    draw(common.plot, lambda: passes.plot_pass(chosen, fit, **settings))
    show(passes.predict(chosen, fit, by=by, **settings), common.out)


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
    seed: shared.Seed = None,
    out: shared.TableFile = None,
    plot: shared.FigureFile = None,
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
    card = passes.evaluate(
        kicks,
        fit,
        meant=meant,
        held_out=held_out,
        model=model,
        paper_filter=paper_filter,
        seed=seed,
    )
    draw(plot, lambda: passes.plot_scores(card))
    show(card.scores, out)
