"""From passing lanes to the kernel's arrays: the ball's paths, and the players who can matter."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from bayesfoot.passing.models.meant.lanes import Lanes
from bayesfoot.passing.models.meant.terms import TERMS, features
from bayesfoot.passing.situations import NOWHERE
from bayesfoot.physics import meant
from bayesfoot.physics.player import MotionLimits
from bayesfoot.physics.simd import WIDTH

# The edges of the nodes: evenly up to the receiver, then close together around there, then beyond.
_APPROACH, _BEFORE, _BEYOND = (
    np.array(x, np.float32) for x in (np.linspace(0, 1, 7), [-0.5, 0], [0.5, 1.1, 2, 3.5])
)
_HOPELESS = -5.0  # standard deviations late, even with no delay: such an opponent is left out
_HIGHEST = 4.0  # m; a higher ball is no harder to play
_BLOCKER_HEIGHT = 1.7  # m


@dataclass(frozen=True)
class PreparedLanes:
    """The kernel's `races`, in which options with as many opponents are side by side.

    `place` is each option's among them. `slots` has, by (option, player), the opponents' slots in
    the kernel's order, and `in_race` by (block, player) which of them the kernel has.
    """

    races: meant.Races
    features: np.ndarray
    place: np.ndarray
    slots: np.ndarray
    in_race: np.ndarray
    is_tracked: np.ndarray

    def arrivals(self, coefficients: np.ndarray) -> np.ndarray:
        """By (draw, option)."""
        return meant.arrivals(self.races, np.ascontiguousarray(coefficients, float))[:, self.place]

    def interceptions(self, coefficients: np.ndarray) -> np.ndarray:
        """By (option, opponent's slot), for one draw."""
        shares = np.zeros((*self.in_race.shape, WIDTH), np.float32)
        shares[self.in_race] = meant.interceptions(self.races, coefficients)
        ranked = shares.transpose(0, 2, 1).reshape(-1, shares.shape[1])[self.place, 1:]
        return np.take_along_axis(ranked, self.slots.argsort(axis=1), axis=1)


def prepare(lanes: Lanes, constants: Mapping[str, float]) -> PreparedLanes:
    mates, opponents = lanes.scenes.teammates, lanes.scenes.opponents
    limits = MotionLimits(constants["v_max"], constants["a_max"])
    aside = np.minimum(0.3 * np.exp(-0.3 * lanes.log_length), 0.5)  # twice the usual error
    turn = lanes.heading.conj()[:, None]
    places, velocities = lanes.along(opponents.place), opponents.velocity * turn
    slack = _rough_slack(lanes, places + 0.5 * velocities, aside, constants)
    slots, rivals = np.argsort(-slack, axis=1), (slack > _HOPELESS).sum(axis=1)
    places, velocities = (np.take_along_axis(x, slots, axis=1) for x in (places, velocities))
    places[np.arange(slots.shape[1]) >= rivals[:, None]] = NOWHERE
    places = np.hstack([lanes.along(lanes.of_target(mates.place)[:, None]), places])
    velocities = np.hstack([lanes.of_target(mates.velocity)[:, None] * turn, velocities])

    order = np.argsort(rivals, kind="stable")
    padded = np.append(order, order[-1:].repeat(-len(order) % WIDTH))

    def in_blocks(*fields: np.ndarray) -> np.ndarray:
        table = np.stack(fields, axis=-1, dtype=np.float32)[padded]
        return np.ascontiguousarray(np.moveaxis(table.reshape(-1, WIDTH, *table.shape[1:]), 1, -1))

    players = 1 + rivals[padded].reshape(-1, WIDTH).max(axis=1)
    in_race, first = np.arange(places.shape[1]) < players[:, None], np.append(0, players.cumsum())
    nodes, table = in_blocks(*_nodes(lanes, constants)), features(lanes)
    motion = in_blocks(places.real, places.imag, velocities.real, velocities.imag)[in_race]
    rays = in_blocks(np.cos(aside), np.sin(aside))
    races = meant.Races(
        first,
        in_blocks(aside, ~lanes.scenes.is_typed),
        nodes,
        in_blocks(*_blockers(lanes, places, velocities, constants))[in_race],
        meant.times_to_intercept(first, nodes, rays, motion, limits),
        in_blocks(*table.T),
        np.array([term.channel for term in TERMS.values()]),
    )
    return PreparedLanes(races, table, order.argsort(), slots, in_race, lanes.scenes.has_velocities)


def _travel(metres: np.ndarray, constants: Mapping[str, float]) -> np.ndarray:
    """The seconds that a ball takes against drag, if it sets off at 1 m/s."""
    return np.expm1(constants["drag"] * metres) / constants["drag"]


def _height(lanes: Lanes, metres: np.ndarray, constants: Mapping[str, float]) -> np.ndarray:
    """Of a lofted ball, which lands a metre beyond the aim."""
    length = lanes.length[:, None]
    flown = metres / (length + 1)
    return (4 * constants["lofted_rise"] * length * flown * (1 - flown)).clip(0, _HIGHEST)


def _nodes(lanes: Lanes, constants: Mapping[str, float]) -> tuple[np.ndarray, ...]:
    length = lanes.length[:, None]
    around = 1.5 + 0.1 * length
    short_of = np.minimum(around, 0.4 * length)
    edges = np.hstack(
        [_APPROACH * (length - short_of), length + _BEFORE * short_of, length + _BEYOND * around]
    )
    metres = (edges[:, 1:] + edges[:, :-1]) / 2
    inside = lanes.inside(lanes.scenes.ball[:, None] + lanes.heading[:, None] * metres)
    # The line is soft, since neither the ball's path nor the places are exact.
    in_play = np.where(metres < length, 1, expit(1 + inside / 1.5))
    # But a ball for somebody who stands beyond it is out once it crosses.
    in_play *= np.exp(lanes.off_pitch[:, None] * inside.clip(max=0))
    travel, dwell = _travel(metres, constants), np.diff(_travel(edges, constants))
    return metres, travel, dwell, _height(lanes, metres, constants), in_play


def _blockers(
    lanes: Lanes, places: np.ndarray, velocities: np.ndarray, constants: Mapping[str, float]
) -> tuple[np.ndarray, ...]:
    passing = places + velocities * (places.real / 12).clip(0, 0.5)  # as a usual ball gets there
    along = passing.real
    between = expit(along / 0.5) * expit((lanes.length[:, None] - along) / 0.7)
    low_enough = 1 / (1 + (_height(lanes, along, constants) / _BLOCKER_HEIGHT) ** 4)
    return along.clip(0), passing.imag, between, between * low_enough


def _rough_slack(
    lanes: Lanes, places: np.ndarray, aside: np.ndarray, constants: Mapping[str, float]
) -> np.ndarray:
    """How early each opponent can meet a usual ground ball, in standard deviations."""
    length = lanes.length[:, None]
    metres = places.real.clip(0, 1.15 * length + 2)
    time = _travel(metres, constants) / (3.1 * np.sqrt(length))
    run = np.maximum(abs(places - metres) - aside[:, None] * metres / 2, 0)
    getting_going = constants["v_max"] / (2 * constants["a_max"])
    return (time - run / constants["v_max"] - getting_going) / (0.3 * np.hypot(1, time))
