"""Kicks that were really struck, as `meant` sees them: their style, their pace and their aim."""

from typing import Any, NamedTuple

import numpy as np
from scipy.special import log_expit

from bayesfoot.data.kicks.reading import Kicks
from bayesfoot.passing.models.meant.lanes import Lanes
from bayesfoot.passing.models.meant.terms import channel_features
from bayesfoot.physics import meant

TAILS = 3  # Student's degrees of freedom: a few kicks go nowhere near where they were meant to
_SLOWEST = 0.5  # m/s


class Launches(NamedTuple):
    """By option. `speed` is NaN where the kick wasn't measured."""

    is_lofted: np.ndarray
    speed: np.ndarray
    angle: np.ndarray  # radians from the lane

    @classmethod
    def of(cls, kicks: Kicks, lanes: Lanes) -> "Launches":
        vx, vy, vz = kicks.passes[["vx", "vy", "vz"]].to_numpy(float)[lanes.kick].T
        velocity = vx + 1j * vy
        return cls(
            vz > 0, np.maximum(abs(velocity), _SLOWEST), np.angle(velocity * lanes.heading.conj())
        )

    def take(self, options: np.ndarray) -> "Launches":
        return Launches(*(part[options] for part in self))


class UsualKick(NamedTuple):
    """How the ball is struck down each lane. Its parts are linear in the coefficients."""

    log_odds_of_loft: Any
    log_pace: Any
    log_pace_error: Any
    log_aim_error: Any

    @classmethod
    def features(cls, table: np.ndarray, is_lofted: np.ndarray) -> "UsualKick":
        """Each part's matrix, by (option, term), for balls of these styles."""
        ground, lofted = (
            channel_features(table, c) for c in (meant.LOG_PACE, meant.LOG_LOFTED_PACE)
        )
        return cls(
            channel_features(table, meant.LOFT),
            np.where(is_lofted[:, None], lofted, ground),
            channel_features(table, meant.LOG_PACE_ERROR),
            channel_features(table, meant.LOG_AIM_ERROR),
        )

    @classmethod
    def of(cls, table: np.ndarray, is_lofted: np.ndarray, coefficients: np.ndarray) -> "UsualKick":
        return cls(*(part @ coefficients for part in cls.features(table, is_lofted)))

    def log_density(self, launches: Launches) -> np.ndarray:
        """The log-density of each launch, but for a constant; 0 for one that wasn't measured."""
        density = log_expit(np.where(launches.is_lofted, 1, -1) * self.log_odds_of_loft)
        pace_error = np.log(launches.speed) - self.log_pace
        errors = (pace_error, self.log_pace_error), (launches.angle, self.log_aim_error)
        for error, log_scale in errors:
            squares = (error / np.exp(log_scale)) ** 2
            density -= log_scale + (TAILS + 1) / 2 * np.log1p(squares / TAILS)
        return np.nan_to_num(density)
