"""Playing a new match out: its goals, and then the possessions between them.

Between two goals, and within a half hour, nothing changes. Each side then scores at a steady rate:
its possessions, times their chance of a shot, times that shot's chance of a goal. So a match is
played from goal to goal, and the score feeds back into all three.
"""

from dataclasses import dataclass
from itertools import product
from typing import Self

import numpy as np
import pandas as pd
from scipy.special import expit

from bayesfoot.data.counts import MOST_LEAD, PHASES, STATE
from bayesfoot.errors import InputError
from bayesfoot.possession.lengths.clock import scatter
from bayesfoot.possession.lengths.distribution import LengthDistribution
from bayesfoot.possession.simulation.forecaster import NewMatch

# By the first side's lead, and then the half hour. Nobody is sent off.
STATES = pd.DataFrame(product(range(-MOST_LEAD, MOST_LEAD + 1), [0], range(PHASES)), columns=STATE)
FULL_TIME = 94  # minutes, with the usual added time


@dataclass(frozen=True)
class Rates:
    """What each side would have in a whole match that stayed in one state, by (side, draw, state).

    `scored` counts the shots that are goals, and `goals` also the opponents' own goals.
    """

    match: NewMatch
    lengths: list[LengthDistribution]
    possessions: np.ndarray
    shots: np.ndarray
    scored: np.ndarray
    goals: np.ndarray

    @classmethod
    def of(cls, match: NewMatch, rng: np.random.Generator) -> Self:
        values, played = match.values, match.forecaster.played
        if not played.sides.size:
            raise InputError(
                f"{match.forecaster.title} has no match in which both teams had the ball."
            )
        leads = np.outer([1, -1], STATES["lead"])
        lengths = [match.lengths(side, STATES.assign(lead=leads[side])) for side in (0, 1)]
        # The clock is of whole matches, so the half hours are averaged.
        mean = np.array([one.mean_length for one in lengths])
        mean = mean.reshape(2, -1, PHASES).mean(axis=-1).repeat(PHASES).reshape(mean.shape)
        lines = ("split_slope", "split_home", "sd_split", "clock_level", "clock_slope", "sd_clock")
        slope, home, sd_split, level, pace, sd_clock = (values[name][:, None] for name in lines)
        today = rng.normal(home * match.at_home, scatter(sd_split))
        split = today + slope * np.log(mean[0] / mean[1])
        share = expit([split, -split])
        longer = (share * mean).sum(axis=0) / played.usual_length
        possessions = share * np.exp(rng.normal(level, scatter(sd_clock))) * longer**pace
        shots = possessions * [one.shot_chance for one in lengths]
        scored = shots * [match.conversion(side, leads[side]) for side in (0, 1)]
        goals = scored + shots * values["own_goal_rate"][:, None]
        return cls(match, lengths, possessions, shots, scored, goals)

    def play_goals(
        self,
        rng: np.random.Generator,
        minute: float = 0,
        score: tuple[int, int] = (0, 0),
        replays: int = 1,
    ) -> tuple[np.ndarray, np.ndarray]:
        """Final scores by (side, match), and the share of a match spent in each state.

        Each draw is played `replays` times. Time is measured in possessions, so that each half hour
        has its real share of them.
        """
        ends = self.match.forecaster.played.phases.cumsum()
        draw = np.arange(self.goals.shape[1]).repeat(replays)
        time = np.full(len(draw), np.interp(minute, [0, 30, 60, FULL_TIME], [0, *ends]))
        goals, spent = np.outer(score, np.ones_like(draw)), np.zeros((len(draw), len(STATES)))
        while len(on := np.flatnonzero(time < ends[-1])):
            now = time[on]
            phase, lead = ends.searchsorted(now, side="right"), goals[0, on] - goals[1, on]
            state = (lead.clip(-MOST_LEAD, MOST_LEAD) + MOST_LEAD) * PHASES + phase
            waits = rng.standard_exponential((2, len(on))) / self.goals[:, draw[on], state]
            time[on] = until = np.minimum(now + waits.min(axis=0), ends[phase])
            goals[:, on] += now + waits == until
            spent[on, state] += until - now
        return goals, spent

    def play(
        self, long: int, rng: np.random.Generator, minute: float, score: tuple[int, int]
    ) -> dict[str, np.ndarray]:
        """Totals by (draw, side): the final `goals`, and all else from the `minute` on."""
        goals, spent = self.play_goals(rng, minute, score)
        tried, scored, given = (
            np.vecdot(rate, spent) for rate in (self.shots, self.scored, self.goals)
        )
        shots = rng.binomial(goals - np.c_[list(score)], scored / given)
        shots += rng.poisson(tried - scored)

        counts = (self.possessions * spent + rng.random(self.possessions.shape)).astype(int)
        p_k, b, w = (
            np.repeat([getattr(one, name) for one in self.lengths], counts.ravel())
            for name in ("p_k", "b", "w")
        )
        keep = np.where(rng.random(len(w)) < w, p_k, b).clip(1e-9)
        length = 1 + (rng.standard_exponential(len(w)) / -np.log(keep)).astype(int)
        owner = np.arange(goals.size).repeat(counts.sum(axis=-1).ravel())
        drawn = {"possessions": None, "actions": length, "long_possessions": length >= long}
        totals = {
            name: np.bincount(owner, weights, goals.size).reshape(goals.shape)
            for name, weights in drawn.items()
        }
        # Possessions that ran long by chance leave time for fewer, as the clock says.
        expected = (counts * [one.mean_length for one in self.lengths]).sum(axis=(0, 2))
        longer = (totals["actions"].sum(axis=0) + 1) / (expected + 1)
        pace = longer ** self.match.values["clock_slope"]
        totals = {name: np.rint(pace * total).astype(int) for name, total in totals.items()}
        return {
            name: total.T for name, total in (totals | {"shots": shots, "goals": goals}).items()
        }
