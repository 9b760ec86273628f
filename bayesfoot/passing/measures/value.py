"""What a pass is worth (the paper's equations 11 and 12)."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from bayesfoot.data.kicks.reading import Kicks
from bayesfoot.inference.intervals import DEFAULT_INTERVAL, estimate
from bayesfoot.passing.models.struck.posterior import PassPosterior, in_batches
from bayesfoot.passing.situations import TEAMMATE, Situations
from bayesfoot.physics.reception import TARGET, closeness


@dataclass(frozen=True)
class StateValue:
    """Draws of f = a exp(−b d) + c: the worth of having the ball d metres from the goal."""

    a: np.ndarray
    b: np.ndarray
    c: np.ndarray

    def paired_with(self, draws: int) -> "StateValue":
        """As many draws as a pass posterior has; for a single one, the mean."""
        if draws == 1:
            return StateValue(*(x.mean(keepdims=True) for x in (self.a, self.b, self.c)))
        chosen = np.linspace(0, len(self.a) - 1, draws).round().astype(int)
        return StateValue(self.a[chosen], self.b[chosen], self.c[chosen])

    def at(self, distance: np.ndarray) -> np.ndarray:
        """f by (draw, distance)."""
        return self.a[:, None] * np.exp(-self.b[:, None] * distance) + self.c[:, None]


PUBLISHED_VALUE = StateValue(np.array([0.93]), np.array([0.14]), np.array([0.02]))


def value_draws(
    posterior: PassPosterior, situations: Situations, state_value: StateValue
) -> tuple[np.ndarray, np.ndarray]:
    """Each pass's value V, and its gain V − f(the kick), by (draw, pass).

    Success is valued where the model has a team-mate receive it, and failure as the opponents'
    ball at the place of the kick.
    """
    s, skills = situations, posterior.skills()
    f = state_value.paired_with(len(skills[0]))
    courses, contest, moments = posterior.formula.prepare(s)
    contest.players[:, TARGET] = s.side == TEAMMATE
    goal = s.pitch * [0.5, 0]
    from_goal = s.launch[:, :2] - goal
    along = (
        moments.of_kick(from_goal[:, i]) + moments.of_kick(s.heading[:, i]) * moments.distance
        for i in range(2)
    )
    (sigma, lam, lead, weights), to_goal = skills, np.hypot(*along).astype(np.float32)
    share, close = closeness(courses, contest, sigma, lam, lead, weights, to_goal, f.b)

    clean, stray, _ = posterior.strays(s)
    stray = stray * (s.side == TEAMMATE)
    stray_worth = stray * f.at(np.hypot(*(s.players[:, :2] - goal[s.kick]).T))
    success = clean * (f.a[:, None] * close + f.c[:, None] * share)
    success += np.add.reduceat(stray_worth, s.first_player[:-1], axis=1)
    complete = clean * share + np.add.reduceat(stray, s.first_player[:-1], axis=1)
    value = success - (1 - complete) * f.at(np.hypot(*(s.launch[:, :2] + goal).T))
    return value, value - f.at(np.hypot(*from_goal.T))


def pass_values(
    kicks: Kicks,
    posterior: PassPosterior,
    state_value: StateValue,
    interval: float = DEFAULT_INTERVAL,
) -> pd.DataFrame:
    """`match, pass, value, value_low, value_high, gain`."""
    situations = Situations.of(kicks)

    def summarised(batch: np.ndarray) -> pd.DataFrame:
        value, gain = value_draws(posterior, situations.take(batch), state_value)
        return pd.DataFrame(estimate("value", value, interval) | {"gain": gain.mean(axis=0)})

    table = pd.concat(in_batches(summarised, len(kicks)), ignore_index=True)
    return kicks.passes[["match", "pass"]].join(table)
