"""The passes that were on: for each team-mate, the best kick to him, and what it is worth."""

from collections.abc import Iterator
from contextlib import AbstractContextManager
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from bayesfoot.batch import Season
from bayesfoot.data.kicks.reading import Kicks, KickSources
from bayesfoot.errors import InputError
from bayesfoot.inference.fits import FitSource
from bayesfoot.inference.intervals import DEFAULT_INTERVAL, estimate
from bayesfoot.passing.fits import DEFAULT_FIT
from bayesfoot.passing.lookup import named_passes
from bayesfoot.passing.matches import kick_matches, read_match
from bayesfoot.passing.measures.search import Trials, best_kicks
from bayesfoot.passing.measures.value import bound, value_draws
from bayesfoot.passing.measures.value_constants import DEFAULT_CONSTANTS, Constants, StateValue
from bayesfoot.passing.models.protocol import in_batches
from bayesfoot.passing.models.struck.posterior import StruckPosterior
from bayesfoot.passing.situations import OPPONENT, TEAMMATE, Situations, contenders

DRAWS = 100
BATCH = 8  # passes, each with some thousand trials
NO_OFFSIDE = ("throw_in", "goal_kick", "corner")
COLUMNS = ["match", "pass", "target", "vx", "vy", "vz", "p", "p_poor", "p_good", "value"]
COLUMNS += ["p_low", "p_high", "value_low", "value_high", "value_typical", "p_typical"]


class Options(NamedTuple):
    """`table` has a row for each option, and `typical` its value under kick error, by draw."""

    table: pd.DataFrame
    typical: np.ndarray


def options(
    kicks: KickSources,
    fit: FitSource = DEFAULT_FIT,
    *,
    match: str | None = None,
    pass_id: str | None = None,
    constants: Constants = DEFAULT_CONSTANTS,
    interval: float = DEFAULT_INTERVAL,
    seed: int | None = None,
    season: Season | None = None,
) -> pd.DataFrame:
    """Finds, for each pass and each team-mate who isn't offside, the likeliest kick to him.

    Parameters
    ----------
    kicks
        Kick tables: files, folders or zips, a DataFrame, or what `read_kicks` returns.
    fit
        A fit of a pass model, its path, or a bundled one's name.
    match, pass_id
        Only the passes of this match, and only the one with this id.
    constants
        What a place on the pitch is worth: `epl-2017`, `published`, or a fit by `fit_value`.
    interval
        The probability that each interval holds.
    seed
        Changes the simulated variation between matches. Without it, every run is the same.
    season
        Where to compute the matches; on all this machine's cores by default.

    Returns
    -------
    pandas.DataFrame
        A row for each option: `match, pass, target`; the kick `vx, vy, vz`; its chance `p` and its
        `value`, with intervals; `p_poor, p_good, p_typical, value_typical` under kick error; and
        the pass's `period, time, team, player, x, y`.

    Examples
    --------
    >>> passes.options(passes.example())[["target", "p", "value"]]
    """
    settings = (match, pass_id, constants, interval, seed, season or Season())
    with option_tables(kicks, fit, *settings) as tables:
        return pd.concat(tables, ignore_index=True)


def option_tables(
    kicks: KickSources,
    fit: FitSource,
    match: str | None,
    pass_id: str | None,
    constants: Constants,
    interval: float,
    seed: int | None,
    season: Season,
) -> AbstractContextManager[Iterator[pd.DataFrame]]:
    """`options` a match at a time, since a season has millions."""
    work = bound(pass_options, fit, constants, interval, seed)
    if pass_id is not None:
        kicks = named_passes(read_match(kicks, match), match, pass_id)
    return season.tables(kick_matches(kicks, match), work)


def offside(situations: Situations) -> np.ndarray:
    """Which players are beyond the halfway line, the ball and the second-last opponent."""
    s, x = situations, situations.players[:, 0]
    order = np.lexsort([np.where(s.side == OPPONENT, x, -np.inf), s.kick])
    second_last = x[order[np.maximum(s.first_player[1:] - 2, 0)]]
    second_last = np.where(s.takers[:, OPPONENT] >= 2, second_last, np.inf)
    line = np.maximum(np.maximum(second_last, s.launch[:, 0]), 0)
    return (s.side == TEAMMATE) & (x > line[s.kick])


def for_options(posterior: StruckPosterior) -> StruckPosterior:
    """Fewer draws, and a pitch with edges, which `paper` lacks and a search would exploit."""
    spec = posterior.model.spec
    for name in ("ground_speed", "lofted_speed", "lofted_vz"):
        if len(limits := spec.constants[name]) != 2 or limits[0] > limits[1]:
            raise InputError(f"Model {spec.name}: {name} must be [least, most], not {limits}.")
    bounded = replace(spec, constants={"line_margin": 0.0, **spec.constants})
    every = max(1, len(posterior.values["sigma"]) // DRAWS)
    values = {name: draws[::every] for name, draws in posterior.values.items()}
    return StruckPosterior(replace(posterior.model, spec=bounded), values)


def trials_of(kicks: Kicks, posterior: StruckPosterior) -> tuple[Trials, np.ndarray]:
    """The search's setting, and the rows of the team-mates who may be passed to."""
    situations, kind = Situations.of(kicks), kicks.passes["type"]
    by_foot = ~(kicks.passes["header"] | kind.eq("throw_in")).to_numpy(bool)
    barred = offside(situations) & ~kind.isin(NO_OFFSIDE).to_numpy()[situations.kick]
    targets = np.flatnonzero((situations.side == TEAMMATE) & ~barred)
    return Trials(posterior.mean(), situations, by_foot), targets


def find_options(
    kicks: Kicks, posterior: StruckPosterior, state_value: StateValue, interval: float
) -> Options:
    """For a batch of passes. The table's index is each target's row in `contenders`."""
    trials, targets = trials_of(kicks, posterior)
    if not len(targets):
        return Options(pd.DataFrame(), np.empty((len(posterior.values["sigma"]), 0)))
    passes, best = trials.situations.kick[targets], best_kicks(trials, targets)
    ideal = trials.kicked(passes, best)
    chances = posterior.chances(ideal)
    values = value_draws(posterior, ideal, state_value)[0]

    errors, weights = _kick_errors(posterior)
    struck = (best[:, None] * (1 + errors * [0, 1, 1]) + errors * [1, 0, 0]).reshape(-1, 3)
    each = np.repeat(targets, len(weights))
    cloud = trials.kicked(trials.situations.kick[each], struck)
    mishit = trials.posterior.chances(cloud)
    reached = mishit.received[0, trials.place_of(each, cloud)].reshape(len(targets), -1)
    mean = reached @ weights
    spread = np.sqrt((reached - mean[:, None]) ** 2 @ weights)
    worth = value_draws(trials.posterior, cloud, state_value)[0].reshape(len(targets), -1)
    typical = values + worth @ weights - worth[:, weights.argmax()]

    table = kicks.passes[["match", "pass"]].iloc[passes].set_axis(targets)
    table = table.assign(
        target=contenders(kicks)["player"].to_numpy()[targets],
        **dict(zip(("vx", "vy", "vz"), ideal.launch[:, 3:].T, strict=True)),
        **estimate("p", chances.received[:, trials.place_of(targets, ideal)], interval),
        p_poor=(mean - spread).clip(0),
        p_good=(mean + spread).clip(max=1),
        **estimate("value", values, interval),
        value_typical=typical.mean(axis=0),
        p_typical=mishit.complete.reshape(len(targets), -1) @ weights,
    )
    return Options(table, typical)


def _kick_errors(posterior: StruckPosterior) -> tuple[np.ndarray, np.ndarray]:
    """Gauss-Hermite nodes for errors in (direction, speed, vz), and their weights.

    The heaviest node is no error at all.
    """
    constants = posterior.model.spec.constants
    (angle, by_angle), (power, by_power) = map(np.polynomial.hermite_e.hermegauss, (5, 3))
    angle, power = np.meshgrid(
        angle * np.radians(constants["kick_error_degrees"]), power * constants["kick_error_power"]
    )
    weights = np.outer(by_power, by_angle).ravel()
    return np.column_stack([angle.ravel(), power.ravel(), power.ravel()]), weights / weights.sum()


def pass_options(
    kicks: Kicks,
    posterior: StruckPosterior,
    state_value: StateValue,
    interval: float = DEFAULT_INTERVAL,
) -> pd.DataFrame:
    """`options` for passes in memory."""
    posterior = for_options(posterior)

    def tabled(batch: np.ndarray) -> pd.DataFrame:
        part = kicks.take(batch)
        table = find_options(part, posterior, state_value, interval).table
        of_pass = Situations.of(part).kick[table.index.to_numpy(int)]
        return part.with_context(table.reindex(columns=COLUMNS).set_axis(of_pass))

    tables = list(in_batches(tabled, len(kicks), BATCH))
    return pd.concat([table for table in tables if len(table)] or tables, ignore_index=True)
