"""What `extended` adds to the paper: named ways in which the ball's state acts on the players.

A term is a parameter times a feature, added to one or both sides' log λ, lead or log σ at each
moment of the pass. A model has the terms for which its file has a prior.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np

from bayesfoot.passing.situations import OPPONENT, TEAMMATE, Situations
from bayesfoot.physics.reception import LOG_RATE, LOG_SIGMA

BOTH = (TEAMMATE, OPPONENT)
# Real flights are not always as modelled, so a feature stops growing where the data thin out.
HIGHEST, LATEST, OLDEST = 4.0, 6.0, 1.0  # m, s, s


@dataclass(frozen=True)
class Nodes:
    """The ball at the nodes of some passes. Each array has a row per chunk of nodes."""

    situations: Situations
    kick: np.ndarray
    time: np.ndarray
    distance: np.ndarray
    height: np.ndarray
    speed: np.ndarray

    def of_kick(self, by_pass: np.ndarray) -> np.ndarray:
        return by_pass[self.kick, None]


@dataclass(frozen=True)
class Term:
    channel: int
    sides: tuple[int, ...]
    feature: Callable[[Nodes], np.ndarray]


def loft(situations: Situations) -> np.ndarray:
    """log(1 + the height in metres that the kick would reach without drag)."""
    z, vz = situations.launch[:, 2].clip(0), situations.launch[:, 5].clip(0)
    return np.log1p(z + vz**2 / (2 * 9.8))


TERMS: Mapping[str, Term] = {
    # Errors in the kick and in the chase build up, so σ grows from its value at one second.
    "sigma_growth": Term(LOG_SIGMA, BOTH, lambda at: np.log((at.time.clip(0, LATEST) + 0.3) / 1.3)),
    # Positions that were carried forward from an earlier frame are less sure.
    "sigma_staleness": Term(
        LOG_SIGMA, BOTH, lambda at: at.of_kick(at.situations.frame_age.clip(0, OLDEST))
    ),
    "height_cost": Term(LOG_RATE, BOTH, lambda at: -at.height.clip(0, HIGHEST)),
    # A ball that has been in the air is still hard to bring down when it lands.
    "loft_cost": Term(LOG_RATE, (TEAMMATE,), lambda at: -at.of_kick(loft(at.situations))),
    "loft_cost_opponent": Term(LOG_RATE, (OPPONENT,), lambda at: -at.of_kick(loft(at.situations))),
    # Opponents face a forward pass and contest it; a back pass they mostly let go.
    "forward_contest": Term(
        LOG_RATE, (OPPONENT,), lambda at: at.of_kick(at.situations.heading[:, 0])
    ),
}
