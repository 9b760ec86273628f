"""The passes that were on: for each team-mate, the best kick to him, and what it is worth."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from bayesfoot.data.kicks.reading import Kicks
from bayesfoot.errors import InputError
from bayesfoot.inference.intervals import DEFAULT_INTERVAL, estimate
from bayesfoot.passing.measures.search import Trials, best_kicks
from bayesfoot.passing.measures.value import StateValue, value_draws
from bayesfoot.passing.models.struck.posterior import PassPosterior, in_batches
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


def offside(situations: Situations) -> np.ndarray:
    """Which players are beyond the halfway line, the ball and the second-last opponent."""
    s, x = situations, situations.players[:, 0]
    order = np.lexsort([np.where(s.side == OPPONENT, x, -np.inf), s.kick])
    second_last = x[order[np.maximum(s.first_player[1:] - 2, 0)]]
    second_last = np.where(s.takers[:, OPPONENT] >= 2, second_last, np.inf)
    line = np.maximum(np.maximum(second_last, s.launch[:, 0]), 0)
    return (s.side == TEAMMATE) & (x > line[s.kick])


def for_options(posterior: PassPosterior) -> PassPosterior:
    """Fewer draws, and a pitch with edges, which `paper` lacks and a search would exploit."""
    spec = posterior.formula.spec
    for name in ("ground_speed", "lofted_speed", "lofted_vz"):
        if len(limits := spec.constants[name]) != 2 or limits[0] > limits[1]:
            raise InputError(f"Model {spec.name}: {name} must be [least, most], not {limits}.")
    bounded = replace(spec, constants={"line_margin": 0.0, **spec.constants})
    every = max(1, len(posterior.values["sigma"]) // DRAWS)
    values = {name: draws[::every] for name, draws in posterior.values.items()}
    return PassPosterior(replace(posterior.formula, spec=bounded), values)


def trials_of(kicks: Kicks, posterior: PassPosterior) -> tuple[Trials, np.ndarray]:
    """The search's setting, and the rows of the team-mates who may be passed to."""
    situations, kind = Situations.of(kicks), kicks.passes["type"]
    by_foot = ~(kicks.passes["header"] | kind.eq("throw_in")).to_numpy(bool)
    barred = offside(situations) & ~kind.isin(NO_OFFSIDE).to_numpy()[situations.kick]
    targets = np.flatnonzero((situations.side == TEAMMATE) & ~barred)
    return Trials(posterior.mean(), situations, by_foot), targets


def find_options(
    kicks: Kicks, posterior: PassPosterior, state_value: StateValue, interval: float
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


def _kick_errors(posterior: PassPosterior) -> tuple[np.ndarray, np.ndarray]:
    """Gauss-Hermite nodes for errors in (direction, speed, vz), and their weights.

    The heaviest node is no error at all.
    """
    constants = posterior.formula.spec.constants
    (angle, by_angle), (power, by_power) = map(np.polynomial.hermite_e.hermegauss, (5, 3))
    angle, power = np.meshgrid(
        angle * np.radians(constants["kick_error_degrees"]), power * constants["kick_error_power"]
    )
    weights = np.outer(by_power, by_angle).ravel()
    return np.column_stack([angle.ravel(), power.ravel(), power.ravel()]), weights / weights.sum()


def pass_options(
    kicks: Kicks,
    posterior: PassPosterior,
    state_value: StateValue,
    interval: float = DEFAULT_INTERVAL,
) -> pd.DataFrame:
    """A row for each team-mate who isn't offside. See docs/options.md for the columns."""
    posterior = for_options(posterior)

    def tabled(batch: np.ndarray) -> pd.DataFrame:
        return find_options(kicks.take(batch), posterior, state_value, interval).table

    table = pd.concat(in_batches(tabled, len(kicks), BATCH), ignore_index=True)
    return table.reindex(columns=COLUMNS)
