"""The joint likelihood of length and outcome, on counts.

With S(x) = P(length ≥ x), f(x) = P(length = x) and h the shot hazard, a possession of length x
has probability h S(x) if it ends in a shot, f(x) − h S(x) if it is lost, and S(x) if it is
censored. Each of the three is a settled possession's probability times (1 + the odds that it was
a scrappy one). The first factor needs only a few sums for each side, which leaves one logarithm
for each cell, and none for each possession.

The counts enter the open PyMC model as data, so that a simulation study can compile it once.
"""

from typing import Any

import numpy as np
import pymc as pm
import pytensor.tensor as pt

from bayesfoot.possession.lengths.design import Design
from bayesfoot.possession.lengths.distribution import LengthDistribution


def log_likelihood(law: LengthDistribution, design: Design, *, scrappy: bool) -> Any:
    """Of all the cells, given each side's law. Without `scrappy`, w must be 1."""
    step = np.searchsorted(law.steps, design.length, side="right") - 1
    shares = pt.stack(law.shot_shares, axis=1)  # by side and step
    total = _if_settled(law, shares, design, step)
    return total + _scrappy_part(law, shares, design, step) if scrappy else total


def length_log_likelihood(law: LengthDistribution, design: Design, *, scrappy: bool) -> Any:
    """Of the lengths alone, for a law without shots and a design whose endings are all losses."""
    total, no_shots = _settled_lengths(law, design), np.zeros((len(design.team), 1))
    return total + _scrappy_part(law, no_shots, design, 0 * design.length) if scrappy else total


def _if_settled(law: LengthDistribution, shares: Any, design: Design, step: np.ndarray) -> Any:
    def by_side_and_step(counts: np.ndarray) -> np.ndarray:
        return np.stack([design.by_side(counts * (step == j)) for j in range(len(law.steps))], 1)

    shots = pm.Data("shots", by_side_and_step(design.shot))
    losses = pm.Data("losses", by_side_and_step(design.loss))
    endings = (shots * pt.log(shares) + losses * pt.log1p(-shares)).sum()
    return _settled_lengths(law, design) + endings


def _settled_lengths(law: LengthDistribution, design: Design) -> Any:
    ended = design.shot + design.loss
    begun = ended + design.censored
    lengths = (
        pm.Data("begun", design.by_side(begun)) * pt.log(law.w)
        + pm.Data("kept", design.by_side(begun * (design.length - 1))) * pt.log(law.p_k)
        + pm.Data("ended", design.by_side(ended)) * pt.log1p(-law.p_k)
    )
    return lengths.sum()


def _scrappy_part(law: LengthDistribution, shares: Any, design: Design, step: np.ndarray) -> Any:
    odds = (1 - law.w) / law.w
    # The odds fall by b / p_k with each action. That ratio is the same in all of a team's matches.
    _, a_side_of_team, team = np.unique(design.team, return_index=True, return_inverse=True)
    longest = design.length.max()
    log_ratio = pt.log(law.b / law.p_k)[pm.Data("a_side_of_team", a_side_of_team), None]
    fall = pt.exp(log_ratio * pm.Data("earlier_actions", np.arange(longest, dtype=float))).ravel()
    fall_at = team[design.side] * longest + design.length - 1
    # A loss speaks for scrappy, which ends more often. A shot or a whistle says nothing either way.
    loss_odds = odds[:, None] * (((1 - law.b) / (1 - law.p_k))[:, None] - shares) / (1 - shares)

    def cells(name: str, counts: np.ndarray, odds_table: Any, odds_at: np.ndarray) -> Any:
        columns = {"count": counts.astype(float), "odds": odds_at, "fall": fall_at}
        count, at, length = (pm.Data(f"{name}_{k}", v[counts > 0]) for k, v in columns.items())
        # Halved, or PyTensor would turn this into log1p, which is slower.
        halved = pt.log(0.5 + (odds_table / 2)[at] * fall[length])
        return (count * halved).sum() + count.sum() * np.log(2)

    total = cells("loss", design.loss, loss_odds.ravel(), design.side * len(law.steps) + step)
    if (others := design.shot + design.censored).any():
        total += cells("other", others, odds, design.side)
    return total
