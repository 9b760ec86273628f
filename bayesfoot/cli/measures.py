"""The commands that measure players, passes and choices with a pass model."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from cyclopts import Parameter, validators

import bayesfoot
from bayesfoot import passes
from bayesfoot.cli import options as shared
from bayesfoot.cli.options import Constants, FitPair, KickFiles, PositionError, SeasonOptions
from bayesfoot.cli.printing import SeededResults, draw, say, show
from bayesfoot.cli.report import Shown, default_path
from bayesfoot.errors import InputError
from bayesfoot.files import claiming

if TYPE_CHECKING:
    import pandas as pd

log = logging.getLogger(__name__)


@Parameter(name="*")
@dataclass(frozen=True)
class Measuring(SeededResults):
    """The options that every measure has."""

    running: SeasonOptions = SeasonOptions()

    @contextmanager
    def arguments(self, **own: Any) -> Iterator[dict[str, Any]]:
        """A command's `own` arguments for the library, with those that all measures take."""
        with self.running.season() as season:
            yield own | {"interval": self.interval, "seed": self.seed, "season": season}

    def present(self, table: "pd.DataFrame", *, is_drawn: bool = True) -> None:
        """Show a table, in brief if it is for the screen, and draw its ranking."""
        from bayesfoot.passing.measures.by_player import no_order

        brief = table.drop(columns=table.filter(regex="(_sd|_id|_above_raw|other_teams)$").columns)
        show(table if self.out else brief if "pass" in table else _in_brief(brief), self.out)
        if "rank" in table and (sentence := no_order(table)):
            log.warning(sentence)
        draw(self.plot if is_drawn else None, lambda: passes.plot_ranking(table))


def players(
    kicks: KickFiles,
    /,
    *,
    fit: str | None = None,
    by: Literal["player", "position", "team"] = "player",
    paper_filter: bool = False,
    common: Measuring = Measuring(),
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
    with common.arguments(by=by, paper_filter=paper_filter) as arguments:
        common.present(passes.players(kicks, fit, **arguments))


def value(
    kicks: KickFiles,
    /,
    *,
    fit: str | None = None,
    meant: shared.Meant = False,
    by: Literal["pass", "player", "team"] = "pass",
    constants: Constants = "epl-2017",
    teams: Path | None = None,
    events: shared.Paths = None,
    correlations: shared.TableFile = None,
    common: Measuring = Measuring(),
) -> None:
    """Value each pass in goals: what it stood to gain, less what it risked.

    Parameters
    ----------
    fit
        A saved fit, or a bundled one: by default `aleague-2024`, or as meant, `worldcup-aleague`.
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

    with common.arguments(meant=meant, by=by, constants=constants) as arguments:
        table = passes.value(kicks, fit, teams=teams, events=events, **arguments)
        common.present(table, is_drawn=not (teams or events))
        if teams or events:
            found = passes.correlations(table, common.interval)
            if not (common.out or correlations):
                say()
            show(found, correlations)
            draw(common.plot, lambda: passes.plot_correlations(table, common.interval))


def fit_value(
    events: list[Path],
    /,
    *,
    provider: shared.Provider = None,
    model: str = "value",
    out: shared.FitFile = None,
    shown: Shown = Shown(),
    seed: shared.Seed = None,
    force: shared.Force = False,
) -> None:
    """Fit what a place on the pitch is worth to your own events, for --constants.

    Parameters
    ----------
    events
        Files, folders or zips of events, with their places and goals.
    model
        Your edited copy of value.toml, for other priors.
    out
        Where to save the fit. By default, fits/value.nc.
    seed
        Changes the draws. Without it, every run is the same.
    """
    path = out or default_path("fits", "value", "nc")
    data = str([one.resolve() for one in events])
    with claiming(filter(None, (path, shown.table, shown.plot)), data):
        fit = passes.fit_value(events, model, provider=provider, seed=seed or 0)
        log.info(fit.attrs["evidence"])
        log.info(f"Wrote {bayesfoot.save_fit(fit, path, force=force)}")
        show(passes.constants_table(fit, shown.interval), shown.table)
        draw(shown.plot, lambda: passes.plot_constants(fit, shown.interval))


def options(
    kicks: Annotated[list[Path] | None, Parameter(help=shared.KICKS_HELP)] = None,
    /,
    *,
    example: bool = False,
    fit: FitPair = None,
    search: Annotated[bool, Parameter(negative="--no-search")] = True,
    constants: Constants = "epl-2017",
    match: str | None = None,
    pass_id: shared.PassId = None,
    position_error: PositionError = 1.0,
    common: Measuring = Measuring(),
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
    from bayesfoot.passing.matches import kick_matches, read_match
    from bayesfoot.passing.measures.options import Models, pass_options
    from bayesfoot.passing.selection import one_pass

    given, plot = shared.kicks_or_example(kicks, example), common.plot
    chosen = one_pass(read_match(given, match), match, pass_id) if plot else given
    models = Models.of(fit, constants, position_error, common.seed)
    work = partial(pass_options, models=models, interval=common.interval, search=search)
    matches = kick_matches(chosen, match, pass_id)
    with common.running.season() as season, season.tables(matches, work) as tables:
        parts: Any = [next(tables)] if plot else tables
        show(parts if common.out else map(_usual_pass_first, parts), common.out)
        draw(plot, lambda: passes.plot_options(bayesfoot.read_kicks(chosen), parts[0]))


def decisions(
    kicks: KickFiles,
    /,
    *,
    fit: FitPair = None,
    by: Literal["pass", "player"] = "pass",
    constants: Constants = "epl-2017",
    position_error: PositionError = 1.0,
    common: Measuring = Measuring(),
) -> None:
    """Judge each choice of pass against the best that players try, apart from how it was struck.

    Parameters
    ----------
    by
        A row for each pass, or the mean for each player.
    """
    with common.arguments(by=by, constants=constants, position_error=position_error) as arguments:
        common.present(passes.decisions(kicks, fit, **arguments))


def passers(
    sources: list[Path],
    /,
    *,
    fit: str | None = None,
    save: shared.FitFile = None,
    position: Literal["goalkeeper", "defender", "midfielder", "forward"] | None = None,
    team: str | None = None,
    min_passes: Annotated[int, Parameter(validator=validators.Number(gte=0))] = 0,
    compare: shared.Names = None,
    meant_fit: str | None = None,
    constants: Constants = "epl-2017",
    provider: shared.Provider = None,
    force: shared.Force = False,
    common: Measuring = Measuring(),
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

    own = {"save": save, "force": force, "meant_fit": meant_fit, "constants": constants}
    with common.arguments(provider=provider, **own) as arguments:
        if compare:
            found = passes.compare_passers(sources, compare, fit, **arguments)
            show(found.players if common.out else _side_by_side(found.players), common.out)
            if not common.out:
                say()
                show(_in_brief(found.pairs))
            log.info(found.relative_to)
            draw(common.plot, lambda: passes.plot_passers(found))
            return
        arguments |= {"position": position, "team": team, "min_passes": min_passes}
        common.present(passes.passers(sources, fit, **arguments))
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
    cells = as_text(_in_brief(players.drop(columns="player"))).set_axis(list(names))
    return cells.T.reset_index(names="")


def _usual_pass_first(table: "pd.DataFrame") -> "pd.DataFrame":
    """An option's many columns run off a screen, so those that the picture shows lead."""
    first = ["match", "pass", "player", "target", "p_choice", "tried"]
    first += [*table.filter(like="p_typical"), *table.filter(like="value_typical")]
    return table[[*first, *table.columns.drop(first)]]


def _in_brief(table: "pd.DataFrame") -> "pd.DataFrame":
    from bayesfoot.reporting.tables import with_intervals

    return with_intervals(table).dropna(axis="columns", how="all")
