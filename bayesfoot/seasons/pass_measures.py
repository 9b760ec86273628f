"""Efficiency, value, options and decisions, for any number of matches."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from functools import partial
from typing import Literal, get_args

import pandas as pd

from bayesfoot.data.events.reading import EventSources, read_events
from bayesfoot.data.kicks.reading import Kicks, KickSources
from bayesfoot.data.sources import Sources
from bayesfoot.errors import InputError, unknown
from bayesfoot.inference.fits import FitSource
from bayesfoot.inference.intervals import DEFAULT_INTERVAL, tails
from bayesfoot.inference.spec import ModelSpec, load_spec
from bayesfoot.passing.fits import DEFAULT_FIT, pass_posterior
from bayesfoot.passing.measures import squads
from bayesfoot.passing.measures.decisions import pass_decisions
from bayesfoot.passing.measures.efficiency import Grouping, efficiency_table, reception_tallies
from bayesfoot.passing.measures.options import pass_options
from bayesfoot.passing.measures.team_success import read_signs, signs_in_events, with_signs
from bayesfoot.passing.measures.value import StateValue, pass_values
from bayesfoot.passing.measures.value_constants import DEFAULT_CONSTANTS, Constants, state_value
from bayesfoot.passing.models.struck.pass_model import FAMILIES
from bayesfoot.passing.models.struck.posterior import PassPosterior
from bayesfoot.passing.selection import judged_passes
from bayesfoot.seasons.matches import kick_matches
from bayesfoot.seasons.runner import Season

type Measure = Callable[[Kicks, PassPosterior, StateValue, float], pd.DataFrame]
type Work = Callable[[Kicks], pd.DataFrame]

VALUES, JUDGEMENTS = ("value", "gain"), ("regret", "execution")


def players(
    kicks: KickSources,
    fit: FitSource = DEFAULT_FIT,
    *,
    by: Grouping = "player",
    paper_filter: bool = False,
    interval: float = DEFAULT_INTERVAL,
    seed: int | None = None,
    season: Season | None = None,
) -> pd.DataFrame:
    """`total`, `receiving` and `interception` efficiency, pooled within position, best first.

    Each has its interval and the paper's ratio, `_raw`. Then come the passes `received` and
    `intercepted`, each with the number `_expected` and the `_sd` of that.
    """
    _check(by, get_args(Grouping.__value__), interval)
    kept_by = load_spec("paper", FAMILIES) if paper_filter else None
    work = partial(_receptions, posterior=pass_posterior(fit, seed), paper_filter=kept_by)
    return efficiency_table((season or Season()).table(kick_matches(kicks), work), by, interval)


def value(
    kicks: KickSources,
    fit: FitSource = DEFAULT_FIT,
    *,
    by: Literal["pass", "player", "team"] = "pass",
    constants: Constants = DEFAULT_CONSTANTS,
    teams: Sources | pd.DataFrame | None = None,
    events: EventSources | None = None,
    interval: float = DEFAULT_INTERVAL,
    seed: int | None = None,
    season: Season | None = None,
) -> pd.DataFrame:
    """The value of passes, in goals. By pass: `match, pass, value, value_low, value_high, gain`.

    By player or team: the mean `value` and `gain` of a pass, each pooled and `_raw`. A team also
    has its total `efficiency`, and its `shots`, `attacking_third_passes` and `standing` from the
    table `teams`, or the first two from `events`: see `correlations`.
    """
    _check(by, ("pass", "player", "team"), interval)
    if by != "team" and (teams is not None or events is not None):
        raise InputError("Shots, passes and standing are compared by team: add --by team.")
    bound = partial(_bound, fit=fit, constants=constants, interval=interval, seed=seed)
    matches, season = kick_matches(kicks), season or Season()
    if by == "pass":
        return season.table(matches, bound(pass_values))
    if by == "player":
        tallies = season.table(matches, bound(_value_tallies))
        return squads.ranked(squads.player_means(tallies, VALUES, interval), "value")

    signs = None if teams is None else read_signs(teams)
    if events is not None:
        counted = signs_in_events(read_events(events), [match.name for match in matches])
        signs = counted if signs is None else signs.combine_first(counted)
    table = _team_table(season.table(matches, bound(_value_and_reception_tallies)), interval)
    return table if signs is None else with_signs(table, signs)


def options(
    kicks: KickSources,
    fit: FitSource = DEFAULT_FIT,
    *,
    match: str | None = None,
    constants: Constants = DEFAULT_CONSTANTS,
    interval: float = DEFAULT_INTERVAL,
    seed: int | None = None,
    season: Season | None = None,
) -> pd.DataFrame:
    """For each pass and each team-mate who isn't offside, the kick likeliest to reach him."""
    with option_tables(kicks, fit, match, constants, interval, seed, season or Season()) as tables:
        return pd.concat(tables, ignore_index=True)


def option_tables(
    kicks: KickSources,
    fit: FitSource,
    match: str | None,
    constants: Constants,
    interval: float,
    seed: int | None,
    season: Season,
) -> AbstractContextManager[Iterator[pd.DataFrame]]:
    """`options` a match at a time, since a season has millions."""
    work = _bound(pass_options, fit, constants, interval, seed)
    return season.tables(kick_matches(kicks, match), work)


def decisions(
    kicks: KickSources,
    fit: FitSource = DEFAULT_FIT,
    *,
    by: Literal["pass", "player"] = "pass",
    constants: Constants = DEFAULT_CONSTANTS,
    interval: float = DEFAULT_INTERVAL,
    seed: int | None = None,
    season: Season | None = None,
) -> pd.DataFrame:
    """Each pass's option against the most valuable one (`regret`), and its `execution`.

    By player: the means of those two, pooled within position and `_raw`, least regret first.
    """
    _check(by, ("pass", "player"), interval)
    work = _bound(pass_decisions, fit, constants, interval, seed)
    with (season or Season()).tables(kick_matches(kicks), work) as tables:
        if by == "pass":
            return pd.concat(tables, ignore_index=True)
        judged = (table.dropna(subset=JUDGEMENTS) for table in tables)
        tallies = pd.concat([squads.moments(table, JUDGEMENTS) for table in judged])
        if tallies.empty:
            raise InputError("No pass had a team-mate onside as its target, so none was judged.")
        means = squads.player_means(tallies, JUDGEMENTS, interval)
        return squads.ranked(means, "regret", lowest_first=True)


def _check(by: str, known: tuple[str, ...], interval: float) -> None:
    """Refuses now what would only fail when every match was done."""
    if by not in known:
        raise unknown("way to group passes", by, known)
    tails(interval)


def _bound(
    measure: Measure, fit: FitSource, constants: Constants, interval: float, seed: int | None
) -> Work:
    tails(interval)
    return partial(_measure, measure, pass_posterior(fit, seed), state_value(constants), interval)


def _measure(
    measure: Measure, posterior: PassPosterior, f: StateValue, interval: float, kicks: Kicks
) -> pd.DataFrame:
    return measure(kicks, posterior, f, interval)


def _receptions(
    kicks: Kicks, posterior: PassPosterior, paper_filter: ModelSpec | None = None
) -> pd.DataFrame:
    return reception_tallies(judged_passes(kicks, paper_filter), posterior)


def _value_tallies(
    kicks: Kicks, posterior: PassPosterior, f: StateValue, interval: float
) -> pd.DataFrame:
    values = pass_values(kicks, posterior, f, interval)
    return squads.moments(values.join(squads.passers(kicks)), VALUES)


def _value_and_reception_tallies(
    kicks: Kicks, posterior: PassPosterior, f: StateValue, interval: float
) -> pd.DataFrame:
    """A passer's rows, and then a receiver's if the match says who received."""
    parts = [_value_tallies(kicks, posterior, f, interval).assign(is_passer=True)]
    if kicks.players["received"].any():
        parts.append(_receptions(kicks, posterior).assign(is_passer=False))
    return pd.concat(parts, ignore_index=True)


def _team_table(tallies: pd.DataFrame, interval: float) -> pd.DataFrame:
    table = squads.team_means(tallies[tallies["is_passer"]], VALUES, interval)
    names = {f"total{part}": f"efficiency{part}" for part in ("", "_low", "_high", "_raw")}
    if len(receptions := tallies[~tallies["is_passer"]]):
        efficiency = efficiency_table(receptions, "team", interval).rename(columns=names)
        table = table.merge(efficiency[["team", *names.values()]], on="team", how="left")
    return squads.ranked(table, "value")
