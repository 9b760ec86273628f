"""Draws of `meant`'s parameters, and what they say of passes and of the options that were on."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from bayesfoot.data.kicks.reading import Kicks
from bayesfoot.passing.models.meant import choices
from bayesfoot.passing.models.meant.lanes import Lanes
from bayesfoot.passing.models.meant.races import PreparedLanes, prepare
from bayesfoot.passing.models.meant.scenes import Scenes
from bayesfoot.passing.models.meant.targets import inferred_targets, meant_lanes, stated_targets
from bayesfoot.passing.models.meant.terms import (
    UsualKick,
    coefficients,
    features,
    with_second_balls,
)
from bayesfoot.passing.models.protocol import Chances, PassModel
from bayesfoot.passing.position_error import JITTERS
from bayesfoot.passing.situations import contenders, offside

_GRAVITY = 9.8


class Fates(NamedTuple):
    """What becomes of the pass down each lane. Places are complex, x + iy."""

    arrives: np.ndarray  # (draws, options): with any team-mate
    receiver: np.ndarray  # (options, team-mates' slots), given that it arrives
    winner: np.ndarray  # (options, opponents' slots and then out), given that it doesn't
    received_at: np.ndarray  # as `receiver`
    lost_at: np.ndarray  # as `winner`; the last is where the ball leaves the pitch


@dataclass(frozen=True)
class MeantPosterior:
    """`values` have a first axis of draws, and `weights` are those of each of `choices`."""

    model: PassModel
    values: Mapping[str, np.ndarray]
    weights: Mapping[str, np.ndarray]

    @cached_property
    def coefficients(self) -> np.ndarray:
        return coefficients(self.values, np)

    def mean(self) -> "MeantPosterior":
        """One set of parameters: the posterior mean."""
        values = {name: draws.mean(axis=0, keepdims=True) for name, draws in self.values.items()}
        return replace(self, values=values)

    def prepare(self, lanes: Lanes) -> PreparedLanes:
        return prepare(lanes, self.model.spec.constants)

    def arrives(self, prepared: PreparedLanes) -> np.ndarray:
        """By (draw, option)."""
        won = prepared.arrivals(self.coefficients)
        return with_second_balls(won, self.values, prepared.is_tracked, np)

    def fates(self, lanes: Lanes) -> Fates:
        prepared = self.prepare(lanes)
        receiver = choices.who_receives(lanes).chances(self.weights["receiver"])
        winner = self.who_wins_it(lanes, prepared).chances(self.weights["winner"])
        mates, opponents = lanes.scenes.teammates, lanes.scenes.opponents
        is_target = np.arange(mates.row.shape[1]) == lanes.slot[:, None]
        received_at = np.where(is_target, lanes.aim[:, None], mates.soon)
        lost_at = np.column_stack([opponents.soon, lanes.way_out])
        return Fates(self.arrives(prepared), receiver, winner, received_at, lost_at)

    def choice(self, kicks: Kicks, lanes: Lanes) -> np.ndarray:
        """The chance that a player picks each lane, of those to all the team-mates of `kicks`."""
        by_slot = self.whom_it_is_for(kicks, lanes).chances(self.weights["target"])
        return by_slot[lanes.kick, lanes.slot]

    def targets(self, kicks: Kicks, scenes: Scenes, *, hindsight: bool = False) -> np.ndarray:
        """By (pass, slot), the chance that the pass was meant for that team-mate."""
        shares = stated_targets(kicks, scenes, hindsight=hindsight)
        has_teammates = (scenes.teammates.row >= 0).any(axis=1)
        if len(unstated := np.flatnonzero(~shares.any(axis=1) & has_teammates)):
            some = kicks.take(unstated)
            lanes = Lanes.of(Scenes.of(some))
            log_choice = np.log(self.choice(some, lanes) + 1e-12)
            found = inferred_targets(some, lanes, log_choice, self.coefficients.mean(axis=0))
            shares[unstated, : found.shape[1]] = found
        return shares

    def lanes(self, kicks: Kicks) -> tuple[Lanes, np.ndarray]:
        """The lanes that the passes may have been meant for, with the chance of each."""
        scenes = Scenes.of(kicks)
        return meant_lanes(kicks, scenes, self.targets(kicks, scenes))

    def chances(self, kicks: Kicks) -> Chances:
        return self._chances(kicks, *self.lanes(kicks))

    def chances_and_jitters(self, kicks: Kicks, metres: float) -> tuple[Chances, Chances]:
        lanes, share = self.lanes(kicks)
        moved = self.mean()._chances(kicks, lanes.jittered(metres), share, JITTERS)
        return self._chances(kicks, lanes, share), moved

    def _chances(self, kicks: Kicks, lanes: Lanes, share: np.ndarray, copies: int = 1) -> Chances:
        """`lanes` may hold several copies of each lane, which then come back as rows."""
        fates, players, kick = self.fates(lanes), len(contenders(kicks)), lanes.kick[:, None]
        copy, share = np.arange(copies).repeat(len(share)), np.tile(share, copies)
        arrives, fails = (x * share.astype(np.float32) for x in (fates.arrives, 1 - fates.arrives))

        def onto(draws: np.ndarray, columns: np.ndarray, parts: Any, size: int) -> np.ndarray:
            """Shares each option's draws out among its columns, but for those that are −1."""
            option, slot = np.nonzero(columns >= 0)
            places = option, columns[option, slot] + size * copy[option]
            matrix = sparse.csr_array((parts[option, slot], places), (len(lanes), size * copies))
            return (draws @ matrix).reshape(-1, size)

        return Chances(
            onto(arrives, lanes.scenes.teammates.row, fates.receiver, players)
            + onto(fails, lanes.scenes.opponents.row, fates.winner, players),
            onto(fails, kick, fates.winner[:, -1:], len(kicks)),
            onto(arrives, kick, np.ones_like(kick, np.float32), len(kicks)),
        )

    def usual_kicks(self, lanes: Lanes) -> np.ndarray:
        """By option, `vx, vy, vz` in the style that most players would use."""
        table, mean = features(lanes), self.coefficients.mean(axis=0)
        is_lofted = UsualKick.of(table, np.zeros(len(lanes), bool), mean).log_odds_of_loft > 0
        velocity = np.exp(UsualKick.of(table, is_lofted, mean).log_pace) * lanes.heading
        peak = self.model.spec.constants["lofted_rise"] * lanes.length
        return np.column_stack(
            [velocity.real, velocity.imag, np.sqrt(2 * _GRAVITY * peak) * is_lofted]
        )

    def kick_errors(self, lanes: Lanes) -> tuple[np.ndarray, np.ndarray]:
        """By option, the spread of the direction in radians, and of the pace as a share of it."""
        usual = UsualKick.of(
            features(lanes), np.zeros(len(lanes), bool), self.coefficients.mean(axis=0)
        )
        return np.exp(usual.log_aim_error), np.exp(usual.log_pace_error)

    def whom_it_is_for(self, kicks: Kicks, lanes: Lanes) -> choices.Question:
        arrives = self.mean().arrives(self.prepare(lanes))[0]
        return choices.whom_it_is_for(lanes, arrives, offside(kicks)[lanes.row], len(kicks))

    def who_wins_it(self, lanes: Lanes, prepared: PreparedLanes) -> choices.Question:
        mean = self.coefficients.mean(axis=0)
        won = prepared.arrivals(mean[None])[0]
        return choices.who_wins_it(lanes, prepared.interceptions(mean), won)
