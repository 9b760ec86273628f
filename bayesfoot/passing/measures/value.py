"""What a pass is worth: before its outcome, and after."""

from collections.abc import Callable
from functools import partial
from typing import Literal

import numpy as np
import pandas as pd

from bayesfoot.batch import Season
from bayesfoot.data.events.reading import EventSources, read_events
from bayesfoot.data.kicks.reading import Kicks, KickSources
from bayesfoot.data.sources import Sources
from bayesfoot.errors import InputError
from bayesfoot.inference.fits import FitSource
from bayesfoot.inference.intervals import DEFAULT_INTERVAL, estimate
from bayesfoot.passing.fits import MEANT_FIT, fit_for, meant_posterior, pass_posterior
from bayesfoot.passing.matches import kick_matches
from bayesfoot.passing.measures import squads
from bayesfoot.passing.measures.efficiency import efficiency_table, reception_tallies
from bayesfoot.passing.measures.team_success import read_signs, signs_in_events, with_signs
from bayesfoot.passing.measures.value_constants import DEFAULT_CONSTANTS, Constants, state_value
from bayesfoot.passing.measures.value_stakes import (
    meant_stakes,
    struck_stakes,
    worth_after,
    worth_before,
)
from bayesfoot.passing.measures.value_surface import StateValue
from bayesfoot.passing.models.meant.posterior import MeantPosterior
from bayesfoot.passing.models.meant.scenes import Scenes
from bayesfoot.passing.models.protocol import PassPosterior, in_batches
from bayesfoot.passing.models.struck.posterior import StruckPosterior
from bayesfoot.passing.situations import Situations

type Measure = Callable[[Kicks, PassPosterior, StateValue, float], pd.DataFrame]

VALUES = ("value", "gain")


def value(
    kicks: KickSources,
    fit: FitSource | None = None,
    *,
    meant: bool = False,
    by: Literal["pass", "player", "team"] = "pass",
    constants: Constants = DEFAULT_CONSTANTS,
    teams: Sources | pd.DataFrame | None = None,
    events: EventSources | None = None,
    interval: float = DEFAULT_INTERVAL,
    seed: int | None = None,
    season: Season | None = None,
) -> pd.DataFrame:
    """Values passes in goals: what each stood to gain, less what it risked.

    Parameters
    ----------
    kicks
        Kick tables: files, folders or zips, a DataFrame, or what `read_kicks` returns.
    fit
        A pass fit, its path, or the name of a bundled one: by default `aleague-2024`, or for
        passes as meant, `worldcup-aleague`.
    meant
        Value each pass as it was meant, before it was struck. This is the default for a match
        without velocities.
    by
        A row for each `pass`, or the mean of a `player`'s or a `team`'s.
    constants
        What a place on the pitch is worth: `epl-2017`, `published`, or a fit by `fit_value`.
    teams
        By team, a table of `team` and any of `shots`, `attacking_third_passes` and `standing`, to
        join to the result for `correlations`.
    events
        By team, events in which to count the first two of those.
    interval
        The probability that each interval holds.
    seed
        Changes the simulated variation between matches. Without it, every run is the same.
    season
        Where to compute the matches; on all this machine's cores by default.

    Returns
    -------
    pandas.DataFrame
        By pass: `match, pass, value, value_low, value_high, gain, risk, added`, and the pass's
        `period, time, team, player, x, y`. `gain` is the value less the ball's worth before the
        pass, and `risk` the chance of failing times the worth that it would lose. Those are
        expectations, and `added` is the gain that came about, where the outcome is known. By
        player or team: the mean `value` and `gain` of a pass, each pooled and `_raw`. A team also
        has its total `efficiency`, and a `rank` by value. A player has `gain_above`, the gain
        beyond that usual for his places and position, and a `rank` in his position by it. Ranks
        are missing where the data can't tell the rows apart.

    Examples
    --------
    >>> passes.value(passes.example())[["player", "value", "gain"]]
    """
    squads.check_grouping(by, ("pass", "player", "team"), interval)
    if by != "team" and (teams is not None or events is not None):
        raise InputError(
            "Shots, passes and standing are compared by team, so group by team.", see=["by"]
        )
    if meant:
        posterior: PassPosterior | None = meant_posterior(MEANT_FIT if fit is None else fit)
    else:
        posterior = None if fit is None else pass_posterior(fit, seed)
    work = partial(partial, _of_match, posterior, state_value(constants), interval, seed)
    matches, season = kick_matches(kicks), season or Season()
    if by == "pass":
        return season.table(matches, work(pass_values))
    if by == "player":
        tallies = season.table(matches, work(_value_tallies))
        table = squads.above_usual(tallies, "gain", interval)
        return squads.in_order(table.merge(squads.player_means(tallies, VALUES, interval)))

    signs = None if teams is None else read_signs(teams)
    if events is not None:
        counted = signs_in_events(read_events(events), [match.name for match in matches])
        signs = counted if signs is None else signs.combine_first(counted)
    table = _team_table(season.table(matches, work(_value_and_reception_tallies)), interval)
    return table if signs is None else with_signs(table, signs)


def pass_values(
    kicks: Kicks,
    posterior: PassPosterior,
    state_value: StateValue,
    interval: float = DEFAULT_INTERVAL,
) -> pd.DataFrame:
    """`value` by pass, for passes in memory."""

    def summarised(batch: np.ndarray) -> pd.DataFrame:
        scenes = Scenes.of(some := kicks.take(batch))
        if isinstance(posterior, MeantPosterior):
            stakes = meant_stakes(state_value, posterior, some)
        elif isinstance(posterior, StruckPosterior):
            stakes = struck_stakes(state_value, posterior, Situations.of(some))
        else:
            raise InputError(
                "A pass is valued as it was meant or as it has been struck, so this needs a fit "
                f"of `meant`, `extended` or `paper`, and not of `{posterior.model.spec.family}`."
            )
        before = worth_before(state_value, scenes, len(stakes.value)).mean(axis=0, dtype=float)
        table = pd.DataFrame(estimate("value", stakes.value, interval))
        after = worth_after(state_value, some, scenes, stakes)
        risk = ((1 - stakes.complete) * before - stakes.failure).mean(axis=0)
        return table.assign(gain=table["value"] - before, risk=risk, added=after - before)

    table = pd.concat(in_batches(summarised, len(kicks)), ignore_index=True)
    return kicks.with_context(kicks.passes[["match", "pass"]].join(table))


def _of_match(
    posterior: PassPosterior | None,
    state_value: StateValue,
    interval: float,
    seed: int | None,
    measure: Measure,
    kicks: Kicks,
) -> pd.DataFrame:
    posterior = posterior or pass_posterior(fit_for(kicks, None, meant=False), seed)
    return measure(kicks, posterior, state_value, interval)


def _value_tallies(
    kicks: Kicks, posterior: PassPosterior, state_value: StateValue, interval: float
) -> pd.DataFrame:
    values = pass_values(kicks, posterior, state_value, interval)
    return squads.sums(values[[*VALUES, "match", "x", "y"]].join(squads.passers(kicks)), VALUES)


def _value_and_reception_tallies(
    kicks: Kicks, posterior: PassPosterior, state_value: StateValue, interval: float
) -> pd.DataFrame:
    """A passer's rows, and then a receiver's if the match says who received."""
    parts = [_value_tallies(kicks, posterior, state_value, interval).assign(is_passer=True)]
    if kicks.players["received"].any():
        parts.append(reception_tallies(kicks, posterior).assign(is_passer=False))
    return pd.concat(parts, ignore_index=True)


def _team_table(tallies: pd.DataFrame, interval: float) -> pd.DataFrame:
    table = squads.team_means(tallies[tallies["is_passer"]], VALUES, interval)
    names = {f"total{part}": f"efficiency{part}" for part in ("", "_low", "_high", "_raw")}
    if len(receptions := tallies[~tallies["is_passer"]]):
        efficiency = efficiency_table(receptions, "team", interval).rename(columns=names)
        table = table.merge(efficiency[["team", *names.values()]], on="team", how="left")
    return squads.in_order(table)
