"""The top-down length distributions that the paper sets its Markov models against, all on x ≥ 1.

`log_probability` takes NumPy arrays. `log_likelihood` is its sum over a design's possessions, in
PyTensor, with each side's parameters; every ending in that design must be a loss.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pytensor.tensor as pt
from scipy.special import gammaln

from bayesfoot.possession.lengths.design import Design

CUT_OFF = 100  # actions; Benford's law has no finite sum without one


@dataclass(frozen=True)
class Poisson:
    """Of the actions after the first, whose mean is `extra`."""

    extra: Any

    def log_probability(self, x: np.ndarray) -> np.ndarray:
        return (x - 1) * np.log(self.extra) - self.extra - gammaln(x)

    def log_likelihood(self, design: Design) -> Any:
        possessions, later_actions = _totals(design)
        by_side = later_actions * pt.log(self.extra) - possessions * self.extra
        return by_side.sum() - design.loss @ gammaln(design.length)


@dataclass(frozen=True)
class NegativeBinomial:
    """Of the actions after the first, whose mean is `extra`. A `shape` of 1 is geometric."""

    extra: Any
    shape: Any

    def log_probability(self, x: np.ndarray) -> np.ndarray:
        ways = gammaln(x - 1 + self.shape) - gammaln(self.shape) - gammaln(x)
        go_on = self.extra / (self.extra + self.shape)
        return ways + (x - 1) * np.log(go_on) + self.shape * np.log1p(-go_on)

    def log_likelihood(self, design: Design) -> Any:
        possessions, later_actions = _totals(design)
        go_on = self.extra / (self.extra + self.shape)
        by_side = later_actions * pt.log(go_on) + possessions * self.shape * pt.log1p(-go_on)
        # Γ(x − 1 + shape) / Γ(shape) is the product of (shape + j) for j < x − 1, and logarithms
        # are far cheaper than gamma functions and their slopes.
        counts = np.zeros((len(design.team), design.length.max() + 1))
        counts[design.segment, design.length] = design.loss
        reaching = counts[:, ::-1].cumsum(axis=1)[:, ::-1][:, 2:]
        side, j = np.nonzero(reaching)
        ways = (reaching[side, j] * pt.log(self.shape[side] + j)).sum()
        return by_side.sum() + ways - design.loss @ gammaln(design.length)


@dataclass(frozen=True)
class Pareto:
    """The whole part of a Pareto variable that starts at 1, given that it is within the cut-off."""

    alpha: Any

    def log_probability(self, x: np.ndarray) -> np.ndarray:
        within = 1 - (CUT_OFF + 1) ** -self.alpha
        return np.log((x**-self.alpha - (x + 1) ** -self.alpha) / within)

    def log_likelihood(self, design: Design) -> Any:
        possessions, _ = _totals(design)
        reached = -self.alpha * design.total(design.loss * np.log(design.length))
        within = pt.log(1 - pt.exp(-self.alpha * np.log(CUT_OFF + 1)))
        ended = pt.log(1 - pt.exp(-self.alpha[design.segment] * np.log1p(1 / design.length)))
        return (reached - possessions * within).sum() + (design.loss * ended).sum()


@dataclass(frozen=True)
class Benford:
    """The limit of `Pareto` as alpha goes to 0."""

    def log_probability(self, x: np.ndarray) -> np.ndarray:
        return np.log(np.log1p(1 / x) / np.log(CUT_OFF + 1))


CLASSICAL: dict[str, Any] = {
    "poisson": Poisson,
    "negative-binomial": NegativeBinomial,
    "pareto": Pareto,
    "benford": Benford,
}


def _totals(design: Design) -> tuple[np.ndarray, np.ndarray]:
    """Each side's possessions, and their actions after the first."""
    return design.total(design.loss), design.total(design.loss * (design.length - 1))
