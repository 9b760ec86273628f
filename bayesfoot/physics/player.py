"""The least time in which a player can reach a spot (the paper's equation 2).

He accelerates in one direction for a time 2c, and runs straight on if that brings him to top
speed. Wherever that takes him, he would also get there by coasting for c and then running at his
final velocity u. For a spot at d and a first velocity v, that gives

    u = (d − v c) / m,   where m = max(c, |d − v c| / top speed),   and the time is c + m.

The run is possible when |u − v| ≤ 2 c a_max, and the least such c is the answer. It is exact
until he reaches top speed, and on straight runs. Beyond that, a curved run is a little quicker.
"""

from typing import NamedTuple

import numpy as np

from bayesfoot.physics import lanes
from bayesfoot.physics.compiling import inlined, kernel
from bayesfoot.physics.lanes import WIDTH, Lanes

HALVINGS, SECANTS = 6, 2


class Legs(NamedTuple):
    v_max: float  # m/s; a player who is already faster keeps his own speed as his limit
    a_max: float  # m/s²


@inlined
def _run(c: Lanes, spot: tuple, velocity: tuple, pace: Lanes, a_max: float) -> tuple[Lanes, Lanes]:
    """The time for this c, and how far the acceleration falls short: at most 0 if it will do."""
    (x, y), (vx, vy) = spot, velocity
    left_x, left_y = x - vx * c, y - vy * c
    m = lanes.maximum(c, lanes.sqrt(left_x * left_x + left_y * left_y) * pace)
    turn_x, turn_y = left_x - vx * m, left_y - vy * m
    return c + m, lanes.sqrt(turn_x * turn_x + turn_y * turn_y) - 2 * a_max * c * m


@inlined
def time_to_reach(x: Lanes, y: Lanes, vx: Lanes, vy: Lanes, legs: Legs) -> Lanes:
    """For spots at (x, y) from the player."""
    spot, velocity = (x, y), (vx, vy)
    speed2, distance2, closing = vx * vx + vy * vy, x * x + y * y, x * vx + y * vy
    top = lanes.maximum(lanes.sqrt(speed2), legs.v_max)
    pace = 1 / top

    # A spot just ahead of a runner can be reached in passing, then not at all, and then again
    # after turning round. Passing needs the least acceleration at c = `passing`; if that will
    # do, the answer lies below it. Either way one root is left in the bracket.
    ahead = 9 * closing * closing - 8 * speed2 * distance2
    passing = 2 * distance2 / (3 * closing + lanes.sqrt(lanes.maximum(ahead, 0)))
    short_there = _run(passing, spot, velocity, pace, legs.a_max)[1]
    in_passing = (ahead > 0) & (closing > 0) & (short_there <= 0)
    low = lanes.full(0)
    high = lanes.where(in_passing, passing, top * (1.001 / legs.a_max))
    short_low = _run(low, spot, velocity, pace, legs.a_max)[1]
    time, short_high = _run(high, spot, velocity, pace, legs.a_max)

    for step in range(HALVINGS + SECANTS):
        share = lanes.full(0.5) if step < HALVINGS else short_low / (short_low - short_high + 1e-20)
        c = low + share * (high - low)
        time, short = _run(c, spot, velocity, pace, legs.a_max)
        too_soon = short > 0
        low, short_low = lanes.where(too_soon, c, low), lanes.where(too_soon, short, short_low)
        high, short_high = lanes.where(too_soon, high, c), lanes.where(too_soon, short_high, short)
    return lanes.where(distance2 > 0, time, 0)


def intercept_times(offsets: np.ndarray, velocities: np.ndarray, legs: Legs) -> np.ndarray:
    """`time_to_reach` for arrays with a row (x, y) for each case."""
    cases = len(offsets)
    columns = np.zeros((4, -(-cases // WIDTH) * WIDTH), np.float32)
    columns[:, :cases] = np.hstack([offsets, velocities]).T
    return _intercept_times(columns, legs)[:cases]


@kernel
def _intercept_times(columns: np.ndarray, legs: Legs) -> np.ndarray:
    times = np.empty(columns.shape[1], np.float32)
    rows = len(times) // WIDTH
    for i in range(rows):
        x, y = lanes.load(columns, i), lanes.load(columns, rows + i)
        vx, vy = lanes.load(columns, 2 * rows + i), lanes.load(columns, 3 * rows + i)
        lanes.store(times, i, time_to_reach(x, y, vx, vy, legs))
    return times
