"""Pitch control: the reception integral for a ball at rest (the paper's section 6.1).

With τ fixed, the integral needs no time steps. Let x = exp((T − τ₀) / s), with τ₀ the least τ, and
a_j = exp((τ₀ − τ_j) / s). The survival is then proportional to Π (1 + a_j x)^(−λs), and player j's
hazard to a_j x / (1 + a_j x). Writing x = (1 − y) / (y Σa) and y = y₀ w^p makes the integrand
nearly a polynomial in w on (0, 1), which a few Gauss nodes integrate.
"""

import numpy as np

from bayesfoot.physics import simd
from bayesfoot.physics.compiling import inlined, kernel
from bayesfoot.physics.player import EXACT, FIELDS, TIME, VX, VY, MotionLimits, X, Y, solve_runs
from bayesfoot.physics.reception import LOGISTIC_SCALE
from bayesfoot.physics.simd import WIDTH, Simd, load, minimum, store

_NODES, _WEIGHTS = np.polynomial.legendre.leggauss(16)
NODES, WEIGHTS = (_NODES + 1) / 2, _WEIGHTS / 2
HUGE = 1e18  # two such products still fit a float32, and the survival is long gone by then


@inlined
def _contenders(
    players: np.ndarray,
    is_ours: np.ndarray,
    x: Simd,
    y: Simd,
    limits: MotionLimits,
    too_late: float,
    guesses: np.ndarray,
    runs: np.ndarray,
) -> tuple[int, int]:
    """Sets up the runs of those who matter at these spots, ours first. Returns how many are ours,
    and how many there are.
    """
    soonest = simd.full(np.inf)
    for j in range(len(players)):
        dx, dy, vx, vy = x - players[j, X], y - players[j, Y], players[j, VX], players[j, VY]
        distance = simd.sqrt(dx * dx + dy * dy + 1e-6)
        top = max(np.sqrt(vx**2 + vy**2), limits.v_max)
        lacking = top - (dx * vx + dy * vy) / distance
        guess = (distance + lacking * lacking * (0.5 / limits.a_max)) * (1 / top)
        store(guesses, j, guess)
        soonest = minimum(guess, soonest)  # in this order, an absent player's NaN is passed over
    ours = count = 0
    for side in (True, False):
        ours = count
        for j in range(len(players)):
            if is_ours[j] == side and simd.any_lane(load(guesses, j) <= soonest + too_late):
                store(runs, count * FIELDS + X, x - players[j, X])
                store(runs, count * FIELDS + Y, y - players[j, Y])
                store(runs, count * FIELDS + VX, simd.full(players[j, VX]))
                store(runs, count * FIELDS + VY, simd.full(players[j, VY]))
                count += 1
    return ours, count


@inlined
def _product(nearness: np.ndarray, first: int, end: int, x: Simd) -> tuple[Simd, Simd]:
    """Π (1 + a x) over some players, and the sum of their a x / (1 + a x), with one division."""
    product, slope = simd.full(1), simd.full(0)
    for k in range(first, end):
        odds = load(nearness, k) * x
        more = odds * product
        slope = minimum(slope + odds * slope + more, HUGE)
        product = minimum(product + more, HUGE)
    return product, slope / product


@inlined
def _our_share(
    runs: np.ndarray,
    ours: int,
    count: int,
    s: float,
    lam: float,
    powers: np.ndarray,
    nearness: np.ndarray,
) -> Simd:
    soonest, crowd = simd.full(np.inf), simd.full(0)
    for k in range(count):
        soonest = minimum(soonest, load(runs, k * FIELDS + TIME))
    for k in range(count):
        store(nearness, k, simd.exp((soonest - load(runs, k * FIELDS + TIME)) * (1 / s)))
        crowd += load(nearness, k)
    first_y = 1 / (1 + crowd * simd.exp(soonest * (-1 / s)))
    won, total = simd.full(0), simd.full(0)
    for node in range(len(NODES)):
        y = first_y * powers[node]
        x = (1 - y) / (y * crowd)
        our_product, our_hazard = _product(nearness, 0, ours, x)
        their_product, their_hazard = _product(nearness, ours, count, x)
        survival = simd.exp(simd.log(our_product * their_product) * (-lam * s))
        weight = survival * (WEIGHTS[node] / NODES[node]) / (1 - y)
        won += weight * our_hazard
        total += weight * (our_hazard + their_hazard)
    return won / total


@kernel
def pitch_control(
    players: np.ndarray,
    is_ours: np.ndarray,
    spots: np.ndarray,
    limits: MotionLimits,
    sigma: np.ndarray,
    lam: np.ndarray,
) -> np.ndarray:
    """The chance that one of our players controls a ball at each spot, by (frame, set, spot).

    `players` is (frames, players, 4) with x, y, vx, vy, and NaN for the absent; a frame with nobody
    gives NaN. `is_ours` is (frames, players). `spots` is float32 (blocks, 2, WIDTH), and is
    quickest where each block's spots are close. `sigma` and `lam` have a value for each set.
    """
    frames, most, blocks = len(players), players.shape[1], len(spots)
    control = np.full((frames, len(sigma), blocks * WIDTH), np.nan, np.float32)
    runs = np.empty((most, FIELDS, WIDTH), np.float32)
    by_player = np.empty((most, WIDTH), np.float32)
    s = LOGISTIC_SCALE * sigma
    powers = np.empty((len(sigma), len(NODES)), np.float32)
    for i in range(len(sigma)):
        powers[i] = np.maximum(NODES ** max(2.5 / (lam[i] * s[i]), 1.5), 1 / HUGE)
    # Someone this far behind the first to arrive has a chance of about 1e-4.
    too_late = (8.5 * np.sqrt(s**2 + 1 / lam**2)).max()
    for frame in range(frames):
        for block in range(blocks):
            x, y = load(spots, 2 * block), load(spots, 2 * block + 1)
            ours, count = _contenders(
                players[frame], is_ours[frame], x, y, limits, too_late, by_player, runs
            )
            if count == 0:
                break
            solve_runs(runs, count, limits, EXACT)
            for i in range(len(sigma)):
                share = _our_share(runs, ours, count, s[i], lam[i], powers[i], by_player)
                store(control, (frame * len(sigma) + i) * blocks + block, share)
    return control
