"""The course of a match: how long a side was ahead or behind, and had more or fewer players.

A model of possession knows what each state does to a side. But a side that is long behind, or down
to ten, was also more likely to be having a bad day, so that is usual too once the course is known.
"""

import numpy as np
import pandas as pd

from bayesfoot.possession.lengths.design import Design, counts_of
from bayesfoot.possession.lengths.effects import varying_by
from bayesfoot.possession.simulation.forecaster import Forecaster

COURSE = ["lead", "extra_players"]
SD_SLOPE = 0.2  # a prior, in log-odds; it matters only for a fit of few matches


def course_of(states: pd.DataFrame) -> np.ndarray:
    """From the state of each of a side's possessions."""
    return states[COURSE].mean().to_numpy()


def courses(states: pd.DataFrame, side: np.ndarray, possessions: np.ndarray) -> np.ndarray:
    """By side, from segments with so many `possessions` each."""
    totals = states[COURSE].mul(possessions, axis=0).groupby(side).sum().to_numpy()
    return totals / np.bincount(side, possessions).clip(1)[:, None]


def keeping_slopes(usual: Forecaster) -> np.ndarray:
    """What the course adds to the log-odds of keeping the ball, beyond the model's own account."""
    segments = Design.of(counts_of(usual.fit), usual.terms, split=True)
    values = {name: draws.mean(axis=0) for name, draws in usual.draws.items()}
    for name in varying_by(usual.spec, "match"):
        values[f"match_effect_{name}"] = np.zeros(len(segments.team))
    finished, seen = segments.possessions, segments.actions
    expected = segments.distribution(usual.spec, values).mean_length * finished
    ends, seen, expected = map(segments.by_side, (finished, seen, expected))
    has_kept = seen > ends
    surprise = np.log((seen - ends)[has_kept] / (expected - ends)[has_kept])
    course = courses(segments.states, segments.side, finished)[has_kept]
    ridge = np.mean(surprise**2) / SD_SLOPE**2 * np.eye(len(COURSE))
    return np.linalg.solve(course.T @ course + ridge, surprise @ course)
