"""The command that rates and compares passers."""

import logging
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from cyclopts import Parameter, validators

from bayesfoot.cli.measures import Constants, in_brief, present
from bayesfoot.cli.options import (
    FigureFile,
    FitFile,
    Force,
    Interval,
    Names,
    Provider,
    Seed,
    TableFile,
)
from bayesfoot.cli.seasons import SeasonOptions
from bayesfoot.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

log = logging.getLogger(__name__)


def passers(
    sources: list[Path],
    /,
    *,
    fit: str | None = None,
    save: FitFile = None,
    position: Literal["goalkeeper", "defender", "midfielder", "forward"] | None = None,
    team: str | None = None,
    min_passes: Annotated[int, Parameter(validator=validators.Number(gte=0))] = 0,
    compare: Names = None,
    meant_fit: str | None = None,
    constants: Constants = "epl-2017",
    provider: Provider = None,
    interval: Interval = 0.9,
    seed: Seed = None,
    out: TableFile = None,
    plot: FigureFile = None,
    force: Force = False,
    running: SeasonOptions = SeasonOptions(),
) -> None:
    """Rate who completes more passes than they should, or compare players side by side.

    Parameters
    ----------
    sources
        Files, folders or zips of events, or of kick tables.
    fit
        A fit from --save or `passes fit --model events`, so that nothing is sampled. One of other
        events only says how hard these passes are.
    save
        Keep the fit here, for --fit.
    position
        List only this position. No filter changes a rating or a rank.
    team
        List only those who played for this team.
    min_passes
        List only those with so many passes.
    compare
        Two or more players to set side by side, by name, surname or id.
    meant_fit
        For kick tables, a fit of `meant` in place of `worldcup-aleague`.
    """
    if compare and (position or team or min_passes):
        raise InputError("--compare names its players: drop --position, --team and --min-passes.")

    from bayesfoot import passes
    from bayesfoot.cli.printing import draw, say, show

    options: dict = {"save": save, "force": force, "meant_fit": meant_fit, "seed": seed}
    options |= {"constants": constants, "provider": provider, "interval": interval}
    with running.season() as season:
        if compare:
            found = passes.compare_passers(sources, compare, fit, season=season, **options)
            show(found.players if out else _side_by_side(found.players), out)
            if not out:
                say()
                show(in_brief(found.pairs))
            log.info(found.relative_to)
            if plot:
                draw(passes.plot_passers(found), plot)
            return
        options |= {"position": position, "team": team, "min_passes": min_passes}
        table = passes.passers(sources, fit, season=season, **options)
        present(table, out, plot)
        log.info(
            "`own` is the completions per 100 passes beyond an average player's in that position, "
            "and `above` adds the team's part. They rate keeping the ball, and not creating: read "
            "`added_above` beside them."
        )


def _side_by_side(players: "pd.DataFrame") -> "pd.DataFrame":
    """A column for each player."""
    from bayesfoot.reporting.tables import as_text

    names = players["player"]
    names = names.mask(names.duplicated(keep=False), players["player_id"])
    cells = as_text(in_brief(players.drop(columns="player"))).set_axis(list(names))
    return cells.T.reset_index(names="")
