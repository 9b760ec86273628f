"""What a pass is worth (the paper's equations 11 and 12)."""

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
from bayesfoot.inference.intervals import DEFAULT_INTERVAL, estimate, tails
from bayesfoot.passing.fits import DEFAULT_FIT, struck_posterior
from bayesfoot.passing.matches import kick_matches
from bayesfoot.passing.measures import squads
from bayesfoot.passing.measures.efficiency import efficiency_table, reception_tallies
from bayesfoot.passing.measures.team_success import read_signs, signs_in_events, with_signs
from bayesfoot.passing.measures.value_constants import (
    DEFAULT_CONSTANTS,
    Constants,
    StateValue,
    state_value,
)
from bayesfoot.passing.models.meant.lanes import Lanes
from bayesfoot.passing.models.meant.posterior import Fates
from bayesfoot.passing.models.protocol import in_batches
from bayesfoot.passing.models.struck.posterior import StruckPosterior
from bayesfoot.passing.situations import TEAMMATE, Situations
from bayesfoot.physics.reception import TARGET, closeness

type Measure = Callable[[Kicks, StruckPosterior, StateValue, float], pd.DataFrame]

VALUES = ("value", "gain")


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
    """Values passes in goals: what each stood to gain, less what it risked.

    Parameters
    ----------
    kicks
        Kick tables: files, folders or zips, a DataFrame, or what `read_kicks` returns.
    fit
        A fit of a pass model, its path, or a bundled one's name.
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
        By pass: `match, pass, value, value_low, value_high, gain`, and the pass's `period, time,
        team, player, x, y`. By player or team: the mean `value` and `gain` of a pass, each pooled
        and `_raw`. A team also has its total `efficiency`.

    Examples
    --------
    >>> passes.value(passes.example())[["player", "value", "gain"]]
    """
    squads.check_grouping(by, ("pass", "player", "team"), interval)
    if by != "team" and (teams is not None or events is not None):
        raise InputError(
            "Shots, passes and standing are compared by team, so group by team.", see=["by"]
        )
    work = partial(bound, fit=fit, constants=constants, interval=interval, seed=seed)
    matches, season = kick_matches(kicks), season or Season()
    if by == "pass":
        return season.table(matches, work(pass_values))
    if by == "player":
        tallies = season.table(matches, work(_value_tallies))
        return squads.ranked(squads.player_means(tallies, VALUES, interval), "value")

    signs = None if teams is None else read_signs(teams)
    if events is not None:
        counted = signs_in_events(read_events(events), [match.name for match in matches])
        signs = counted if signs is None else signs.combine_first(counted)
    table = _team_table(season.table(matches, work(_value_and_reception_tallies)), interval)
    return table if signs is None else with_signs(table, signs)


def bound(
    measure: Measure, fit: FitSource, constants: Constants, interval: float, seed: int | None
) -> Callable[[Kicks], pd.DataFrame]:
    """The measure as a function of one match's passes, which can be sent to a worker."""
    tails(interval)
    draws = {"posterior": struck_posterior(fit, seed), "state_value": state_value(constants)}
    return partial(measure, **draws, interval=interval)  # type: ignore[call-arg]


def value_draws(
    posterior: StruckPosterior, situations: Situations, state_value: StateValue
) -> tuple[np.ndarray, np.ndarray]:
    """Each pass's value V, and its gain V − f(the kick), by (draw, pass).

    Success is valued where the model has a team-mate receive it, and failure as the opponents'
    ball at the place of the kick.
    """
    s, skills = situations, posterior.skills()
    f = state_value.paired_with(len(skills[0]))
    grid, contest, nodes = posterior.model.prepare(s)
    contest.players[:, TARGET] = s.side == TEAMMATE
    goal = s.pitch * [0.5, 0]
    from_goal = s.launch[:, :2] - goal
    along = (
        nodes.of_kick(from_goal[:, i]) + nodes.of_kick(s.heading[:, i]) * nodes.distance
        for i in range(2)
    )
    (sigma, lam, lead, weights), to_goal = skills, np.hypot(*along).astype(np.float32)
    share, close = closeness(grid, contest, sigma, lam, lead, weights, to_goal, f.b)

    clean, stray, _ = posterior.strays(s)
    stray = stray * (s.side == TEAMMATE)
    stray_worth = stray * f.at(np.hypot(*(s.players[:, :2] - goal[s.kick]).T))
    success = clean * (f.a[:, None] * close + f.c[:, None] * share)
    success += np.add.reduceat(stray_worth, s.first_player[:-1], axis=1)
    complete = clean * share + np.add.reduceat(stray, s.first_player[:-1], axis=1)
    value = success - (1 - complete) * f.at(np.hypot(*(s.launch[:, :2] + goal).T))
    return value, value - f.at(np.hypot(*from_goal.T))


def option_values(
    state_value: StateValue, lanes: Lanes, fates: Fates
) -> tuple[np.ndarray, np.ndarray]:
    """The value and the gain of each pass as meant, by (draw, option)."""
    f, ball, goal = state_value.paired_with(1), lanes.scenes.ball, lanes.scenes.corner_flag.real
    received = f.at(abs(fates.received_at - goal[:, None]).ravel()).reshape(fates.receiver.shape)
    value = fates.arrives * (fates.receiver * received).sum(axis=1)
    value -= (1 - fates.arrives) * f.at(abs(ball + goal))
    return value, value - f.at(abs(ball - goal))


def pass_values(
    kicks: Kicks,
    posterior: StruckPosterior,
    state_value: StateValue,
    interval: float = DEFAULT_INTERVAL,
) -> pd.DataFrame:
    """`value` by pass, for passes in memory."""
    situations = Situations.of(kicks)

    def summarised(batch: np.ndarray) -> pd.DataFrame:
        value, gain = value_draws(posterior, situations.take(batch), state_value)
        return pd.DataFrame(estimate("value", value, interval) | {"gain": gain.mean(axis=0)})

    table = pd.concat(in_batches(summarised, len(kicks)), ignore_index=True)
    return kicks.with_context(kicks.passes[["match", "pass"]].join(table))


def _value_tallies(
    kicks: Kicks, posterior: StruckPosterior, state_value: StateValue, interval: float
) -> pd.DataFrame:
    values = pass_values(kicks, posterior, state_value, interval)
    return squads.sums(values[list(VALUES)].join(squads.passers(kicks)), VALUES)


def _value_and_reception_tallies(
    kicks: Kicks, posterior: StruckPosterior, state_value: StateValue, interval: float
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
    return squads.ranked(table, "value")
