"""The least time in which a player can reach a spot (the paper's equation 2).

The player accelerates in one direction for a time 2c, and runs straight on once at top speed.
Wherever that leads, coasting for c would also lead there, if it were followed by running at the
final velocity u. For a spot at d and a first velocity v, that gives

    u = (d − v c) / m,   where m = max(c, |d − v c| / top speed),   and the time is c + m.

The run is possible when |u − v| ≤ 2 c a_max, and the least such c is the answer. It is exact
up to top speed, and on straight runs. A turn at top speed is up to 0.1 s quicker on a
curve, since the player then sheds less speed; `_saved_by_curving` takes that off.
"""

from typing import NamedTuple

import numpy as np

from bayesfoot.physics.compiling import inlined, kernel
from bayesfoot.physics.simd import Mask, Simd, full, load, maximum, minimum, sqrt, store, where

EXACT, ROUGH = 6, 3  # halvings of the bracket, for errors of about 1e-5 s and 1e-3 s
SECANTS = 2

# A batch of runs is an array (rows, FIELDS, WIDTH). The caller fills in the spot, as seen from the
# player, and the velocity, and reads the TIME. The other fields are the search's.
X, Y, VX, VY, TIME, _PACE, _LOW, _HIGH, _SHORT_LOW, _SHORT_HIGH = range(10)
FIELDS = 10


class MotionLimits(NamedTuple):
    v_max: float  # m/s; a player who is already faster keeps that speed as the limit
    a_max: float  # m/s²


@inlined
def _attempt(runs: np.ndarray, at: int, c: Simd, a_max: float) -> tuple[Simd, Simd, Simd]:
    """For this c: m, the square of the change of course that is needed, and what can be managed."""
    vx, vy = load(runs, at + VX), load(runs, at + VY)
    left_x, left_y = load(runs, at + X) - vx * c, load(runs, at + Y) - vy * c
    m = maximum(c, sqrt(left_x * left_x + left_y * left_y) * load(runs, at + _PACE))
    turn_x, turn_y = left_x - vx * m, left_y - vy * m
    return m, turn_x * turn_x + turn_y * turn_y, 2 * a_max * c * m


@inlined
def _will_do(runs: np.ndarray, at: int, c: Simd, a_max: float) -> Mask:
    _, needed2, managed = _attempt(runs, at, c, a_max)
    return needed2 <= managed * managed


@inlined
def _shortfall(runs: np.ndarray, at: int, c: Simd, a_max: float) -> tuple[Simd, Simd]:
    """The time for this c, and how far the acceleration falls short of it."""
    m, needed2, managed = _attempt(runs, at, c, a_max)
    return c + m, sqrt(needed2) - managed


@inlined
def _bracket(runs: np.ndarray, at: int, limits: MotionLimits) -> None:
    """Bounds c so that only the least solution lies between the bounds.

    A spot just ahead of a runner can be reached in passing, then not at all, and then again after
    turning round. Passing needs the least acceleration at c = `passing`. If that will do, the
    answer lies below it; if not, passing is impossible.
    """
    x, y, vx, vy = load(runs, at + X), load(runs, at + Y), load(runs, at + VX), load(runs, at + VY)
    speed2, distance2, closing = vx * vx + vy * vy, x * x + y * y, x * vx + y * vy
    speed = sqrt(speed2)
    top = maximum(speed, limits.v_max)
    store(runs, at + _PACE, 1 / top)
    ahead = 9 * closing * closing - 8 * speed2 * distance2
    passing = 2 * distance2 / (3 * closing + sqrt(maximum(ahead, 0)))
    in_passing = (ahead > 0) & (closing > 0) & _will_do(runs, at, passing, limits.a_max)
    fastest = minimum(top, sqrt(speed2 + 2 * limits.a_max * sqrt(distance2)))
    enough = (speed + fastest) * (0.50005 / limits.a_max)  # even for a spot right behind
    high = where(in_passing, passing, where(distance2 > 0, enough, 0))
    store(runs, at + _LOW, full(0))
    store(runs, at + _HIGH, high)


@inlined
def _saved_by_curving(runs: np.ndarray, at: int, c: Simd, time: Simd, a_max: float) -> Simd:
    """In seconds. The form is that of small turns, and its two constants are fitted to numerical
    optimal control. It is 0 unless the run both turns and reaches top speed.
    """
    pace, per_m = load(runs, at + _PACE), 1 / (time - c + 1e-9)
    across = load(runs, at + X) * load(runs, at + VY) - load(runs, at + Y) * load(runs, at + VX)
    turn, change = across * per_m * pace * pace, 2 * a_max * c * pace  # in units of top speed
    return turn * turn * (time - 2 * c) * per_m * (0.30 - 0.04 * change * change) * c


@kernel
def solve_runs(runs: np.ndarray, count: int, limits: MotionLimits, halvings: int) -> None:
    """Fills in the TIME of the first `count` rows of runs.

    The rows take each step in turn, because one row alone would wait on its own square roots.
    """
    rows = range(0, count * FIELDS, FIELDS)
    for at in rows:
        _bracket(runs, at, limits)
    for _ in range(halvings):
        for at in rows:
            low, high = load(runs, at + _LOW), load(runs, at + _HIGH)
            middle = 0.5 * (low + high)
            will_do = _will_do(runs, at, middle, limits.a_max)
            store(runs, at + _LOW, where(will_do, low, middle))
            store(runs, at + _HIGH, where(will_do, middle, high))
    for at in rows:
        for end, field in ((_LOW, _SHORT_LOW), (_HIGH, _SHORT_HIGH)):
            store(runs, at + field, _shortfall(runs, at, load(runs, at + end), limits.a_max)[1])
    for step in range(SECANTS):
        for at in rows:
            low, short_low = load(runs, at + _LOW), load(runs, at + _SHORT_LOW)
            high, short_high = load(runs, at + _HIGH), load(runs, at + _SHORT_HIGH)
            share = minimum(maximum(short_low / (short_low - short_high + 1e-20), 0), 1)
            c = low + share * (high - low)
            time, short = _shortfall(runs, at, c, limits.a_max)
            too_soon = short > 0
            store(runs, at + _LOW, where(too_soon, c, low))
            store(runs, at + _HIGH, where(too_soon, high, c))
            store(runs, at + _SHORT_LOW, where(too_soon, short, short_low))
            store(runs, at + _SHORT_HIGH, where(too_soon, short_high, short))
            if step == SECANTS - 1:
                store(runs, at + TIME, time - _saved_by_curving(runs, at, c, time, limits.a_max))
