"""What the shots were worth, and whether they deserved the result."""

from dataclasses import dataclass
from functools import reduce

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from bayesfoot.possession.shots import goal_chances, shot_rows

USUALLY = 2 / 3
# A side that is behind shoots more, so real results are closer than those of replayed shots. These
# turn a replayed log-odds of winning into the real one, and benchmarks/match_luck.py fits them.
SLOPE, SHIFT = 0.79, -0.08


def rated_shots(events: pd.DataFrame) -> pd.DataFrame:
    """Return `shot_rows` with an `xg`: the provider's where there is one, and otherwise ours."""
    shots = shot_rows(events)
    ours = pd.Series(goal_chances(shots).mean(axis=0) if len(shots) else [], shots.index, float)
    return shots.assign(xg=shots["provider_xg"].fillna(ours), goal=shots["goal"].fillna(False))


@dataclass(frozen=True)
class Luck:
    """How often one side wins, draws and loses with a match's chances.

    `replayed` takes every shot again, each on its own. `real` is what happens in real matches.
    """

    replayed: np.ndarray

    @classmethod
    def of(cls, shots: pd.DataFrame, team: str) -> "Luck":
        """From one match's `rated_shots`."""
        is_ours = shots["team"] == team
        scores = np.outer(goal_distribution(shots[is_ours]), goal_distribution(shots[~is_ours]))
        return cls(np.array([np.tril(scores, -1).sum(), scores.trace(), np.triu(scores, 1).sum()]))

    @property
    def real(self) -> np.ndarray:
        win, lose = expit(SLOPE * logit(self.replayed[[0, 2]].clip(0, 1)) + SHIFT)
        return np.array([win, 1 - win - lose, lose])

    def verdict(self, margin: float) -> str:
        """Call a result lucky or not only where the chances usually give a better or worse one."""
        place = 1 - int(np.sign(margin))
        if self.real[:place].sum() >= USUALLY:
            return "Yes: such chances usually bring a better result."
        if self.real[place + 1 :].sum() >= USUALLY:
            return "No, we were fortunate: such chances usually bring a worse result."
        return f"No: a {('win', 'draw', 'defeat')[place]} is an ordinary result for these chances."


def goal_distribution(shots: pd.DataFrame) -> np.ndarray:
    """Return the probability of 0, 1, 2, … goals from one side's shots.

    A shot and its rebounds are one attack, which scores at most once.
    """
    misses = (1 - shots["xg"]).groupby((~shots["rebound"]).cumsum()).prod()
    return reduce(np.convolve, ([miss, 1 - miss] for miss in misses), np.ones(1))
