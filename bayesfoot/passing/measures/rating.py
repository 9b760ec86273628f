"""A pass to each team-mate, as meant: its chance, its value, and whether players try it.

The model was fitted to passes that were played, so it can vouch only for others like them.
`benchmarks/options_advice.py` prints the evidence for each limit here.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from bayesfoot.data.kicks.reading import Kicks
from bayesfoot.inference.fits import FitSource
from bayesfoot.passing.fits import meant_posterior, struck_and_meant, struck_posterior
from bayesfoot.passing.measures.value.model import Constants, StateValue, state_value
from bayesfoot.passing.measures.value.stakes import lane_stakes
from bayesfoot.passing.models.meant.lanes import Lanes
from bayesfoot.passing.models.meant.posterior import MeantPosterior
from bayesfoot.passing.models.meant.scenes import Scenes
from bayesfoot.passing.models.protocol import DRAWS
from bayesfoot.passing.models.struck.posterior import StruckPosterior
from bayesfoot.passing.offside import offside
from bayesfoot.passing.position_error import (
    JITTERS,
    POSITION_ERROR,
    check_position_error,
    noise,
    widened,
)

RATED_AT_ONCE = 64  # passes, each with ten options in every jitter
LEAST_CHOICE = 0.05  # nine in ten played passes were likelier than this to be picked
LONGEST_KICK, LONGEST_HEADER_OR_THROW = 60.0, 30.0  # m


class Models(NamedTuple):
    """All that options are judged by. `position_error` widens only their intervals."""

    struck: StruckPosterior
    meant: MeantPosterior
    state_value: StateValue
    position_error: float = POSITION_ERROR

    @classmethod
    def of(
        cls,
        fit: FitSource | Sequence[FitSource] | None,
        constants: Constants,
        position_error: float,
        seed: int | None,
    ) -> "Models":
        check_position_error(position_error)
        struck, meant = struck_and_meant(fit)
        posteriors = struck_posterior(struck, seed), meant_posterior(meant)
        return cls(*posteriors, state_value(constants), position_error)


@dataclass(frozen=True)
class RatedOptions:
    """By option, or by (draw, option)."""

    lanes: Lanes
    p: np.ndarray
    value: np.ndarray
    p_draws: np.ndarray
    value_draws: np.ndarray
    p_choice: np.ndarray
    is_offside: np.ndarray

    @classmethod
    def of(cls, kicks: Kicks, models: Models) -> "RatedOptions":
        lanes = Lanes.of(Scenes.of(kicks))
        if not len(lanes):
            none = np.empty(0)
            return cls(lanes, none, none, none[None], none[None], none, none.astype(bool))
        p, value = _rated(lanes, models.meant, models.state_value)
        means = p.mean(axis=0, dtype=float), value.mean(axis=0, dtype=float)
        p_choice = models.meant.choice(kicks, lanes)
        return cls(lanes, *means, p, value, p_choice, offside(kicks)[lanes.row])

    @property
    def is_tried(self) -> np.ndarray:
        """Whether it is like the passes that players are seen to play."""
        scenes = self.lanes.scenes
        longest = np.where(
            scenes.is_header | scenes.is_throw_in, LONGEST_HEADER_OR_THROW, LONGEST_KICK
        )
        return (self.p_choice >= LEAST_CHOICE) & (self.lanes.length <= longest) & ~self.is_offside


def _rated(lanes: Lanes, meant: MeantPosterior, f: StateValue) -> tuple[np.ndarray, np.ndarray]:
    stakes = lane_stakes(f, lanes, meant.fates(lanes))
    return stakes.complete, stakes.value


def interval_draws(
    options: RatedOptions, wanted: np.ndarray, kicks: Kicks, models: Models
) -> tuple[np.ndarray, np.ndarray]:
    """Draws of the chances and values of the options numbered, with the error in the positions.

    The values move together as they do under jitter, so that their differences are right too.
    """
    p, value = options.p_draws[:, wanted], options.value_draws[:, wanted]
    lanes = options.lanes.take(wanted)
    if not models.position_error or lanes.scenes.is_typed.all():
        return p, value
    moved = _rated(lanes.jittered(models.position_error), models.meant.mean(), models.state_value)
    moved_p, moved_value = (x.reshape(JITTERS, -1) for x in moved)
    p, value = (x[np.arange(DRAWS) % len(x)] for x in (p, value))
    return widened(p, moved_p), value + noise(moved_value, DRAWS)
