"""The log-likelihoods of the length models and of the automata, on counts, with their gradients.

Each takes a weight for each side and one flat vector of parameters, and then its counts. It returns
each side's log-likelihood, and the gradient of their weighted sum.

They work in single precision, with inner loops over segments that compile to SIMD. A segment's
error is about 1e-5.
"""

from math import factorial
from pathlib import Path
from zlib import crc32

import numpy as np
from numba import njit
from numpy import float32 as single

from bayesfoot.physics.compiling import kernel

SOURCE_DIGEST = crc32(Path(__file__).read_bytes())
CERTAIN = 25.0  # in log-odds; a product of three such odds still fits in single precision
FLOOR = single(1e-15)  # subnormal numbers are slow
ONE, HALF = single(1), single(0.5)
LOG_2, PER_LOG_2 = single(np.log(2)), single(1 / np.log(2))
ROOT_HALF = np.array(np.sqrt(0.5), single).view(np.int32).item()  # as bits
LOG_SERIES = tuple(single(2 / n) for n in (9, 7, 5, 3, 1))
EXP_SERIES = tuple(single(1 / factorial(n)) for n in range(6, -1, -1))
_fused = njit(forceinline=True, error_model="numpy", fastmath={"contract"})  # multiply-adds


@_fused
def _log(x: single) -> single:
    """Unlike the library's, this and `_exp` let a loop run on several segments at once."""
    bits = single(x).view(np.int32)
    power = np.int32(np.int32(bits - ROOT_HALF) >> 23)
    rest = np.int32(bits - (power << 23)).view(single)
    s, total = (rest - ONE) / (rest + ONE), single(0)
    for coefficient in LOG_SERIES:
        total = total * (s * s) + coefficient
    return single(power) * LOG_2 + s * total


@_fused
def _exp(log_odds: single) -> single:
    x = min(max(single(log_odds), single(-CERTAIN)), single(CERTAIN))
    power = np.floor(x * PER_LOG_2 + HALF)
    rest, total = x - power * LOG_2, single(0)
    for coefficient in EXP_SERIES:
        total = total * rest + coefficient
    return total * np.int32((np.int32(power) + 127) << 23).view(single)


@njit(fastmath={"reassoc"})
def _sum(values: np.ndarray) -> single:
    """Their sum, in whatever order is fastest."""
    total = single(0)
    for i in range(len(values)):
        total += values[i]
    return total


@kernel
def of_lengths(
    weights: np.ndarray,
    parameters: np.ndarray,
    side: np.ndarray,
    state: np.ndarray,
    lead: np.ndarray,
    step: np.ndarray,
    reached: np.ndarray,
    counts: np.ndarray,
    sums: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """The log-likelihood of possessions' lengths and endings.

    With S(x) = P(length ≥ x), f(x) = P(length = x) and h the shot hazard, a possession of length x
    has probability h S(x) if it ends in a shot, f(x) − h S(x) if it is lost, and S(x) if it is
    censored. Each is a settled possession's probability, which needs only `sums`, times 1 + the
    odds that it was a scrappy one, which needs a logarithm for each length.

    Parameters
    ----------
    parameters
        Log-odds: what each step adds to shot_share; by side p_k, w, shot_share, b_ratio and the
        reaction to the lead; and what each state adds to the first three of those.
    side, state, lead
        By segment. The segments with the longest possessions come first.
    step, reached
        By length: its step of shot_share, and how many segments have a possession so long.
    counts
        Possessions by (length, not lost or lost, segment that reached that length), flat.
    sums
        By segment: the actions that kept the ball, the possessions, and each step's shots and ends.
    """
    sides, size, steps = len(weights), len(side), len(sums) // 2 - 1
    by_side, gradient = np.zeros(sides), np.zeros(len(parameters))
    if not weights.any():
        return by_side, gradient
    own, states = steps + 5 * sides, (len(parameters) - steps - 5 * sides) // 3
    of_side, of_state = parameters[steps:own].reshape(5, sides), parameters[own:].reshape(3, states)
    rows = np.zeros((14, size), single)
    p_k, w, shot, ratio, keeping, scrappy = rows[0], rows[1], rows[2], rows[3], rows[4], rows[5]
    sooner, total, by_w, by_ratio = rows[6], rows[7], rows[8], rows[9]
    by_sooner, by_shot, finished, weight = rows[10], rows[11], rows[12], rows[13]
    for i in range(size):
        reaction, weight[i] = of_side[4, side[i]] * lead[i], weights[side[i]]
        p_k[i] = of_side[0, side[i]] + of_state[0, state[i]] + reaction
        w[i] = of_side[1, side[i]] + of_state[1, state[i]] + reaction
        shot[i], ratio[i] = of_side[2, side[i]] + of_state[2, state[i]], of_side[3, side[i]]
    kept, begun = sums[0], sums[1]
    for i in range(size):
        keeping[i], odds = _exp(p_k[i]), _exp(ratio[i])
        ratio[i], sooner[i] = odds / (ONE + odds), keeping[i] / (ONE + odds)
    for i in range(size):
        scrappy[i] = odds = _exp(-w[i])
        total[i], by_w[i] = -begun[i] * _log(ONE + odds), begun[i] * odds / (ONE + odds)

    # A loss speaks for scrappy, which ends more often, by a factor for each step. A shot or a
    # whistle says nothing either way, and has the last row of factors.
    shooting, factors = np.empty((steps, size), single), np.ones((steps + 1, size), single)
    for j in range(steps):
        share, factor, rise = shooting[j], factors[j], single(parameters[j])
        for i in range(size):
            share[i] = _exp(shot[i] + rise)
            factor[i] = ONE + sooner[i] * (ONE + share[i])
    were_scrappy, end = np.zeros((steps + 1, size), single), 0
    for x in range(len(step)):
        for j in (steps, step[x]):
            count, factor, were = counts[end : end + reached[x]], factors[j], were_scrappy[j]
            end += reached[x]
            for i in range(len(count)):
                odds = scrappy[i] * factor[i]
                total[i] += count[i] * _log(ONE + odds)
                expected = count[i] * odds / (ONE + odds)
                were[i] += expected
                by_ratio[i] += expected * single(x)
        for i in range(reached[x]):
            scrappy[i] = scrappy[i] * ratio[i] + FLOOR

    for j in range(steps):
        shots, ends, share, factor = sums[2 + j], sums[2 + steps + j], shooting[j], factors[j]
        were, rise = were_scrappy[j], single(parameters[j])
        for i in range(size):
            total[i] += shots[i] * (shot[i] + rise) - ends[i] * _log(ONE + share[i])
            finished[i] += ends[i]
            by_w[i] -= were[i]
        for i in range(size):
            by_factor = were[i] * sooner[i] / factor[i]
            by_sooner[i] += by_factor * (ONE + share[i])
            were[i] = shots[i] + (by_factor - ends[i] / (ONE + share[i])) * share[i]
            by_shot[i] += were[i]
        for i in range(size):
            were[i] *= weight[i]
        gradient[j] = _sum(were)
    by_p_k, were = scrappy, were_scrappy[steps]  # the first row is free again
    for i in range(size):
        total[i] -= (kept[i] + finished[i]) * _log(ONE + ONE / keeping[i]) + finished[i] * p_k[i]
        by_w[i], by_shot[i] = weight[i] * (by_w[i] - were[i]), weight[i] * by_shot[i]
    for i in range(size):
        by_keeping = (kept[i] - finished[i] * keeping[i]) / (ONE + keeping[i])
        by_p_k[i] = weight[i] * (by_keeping + by_sooner[i])
        by_ratio[i] = weight[i] * (by_ratio[i] * (ONE - ratio[i]) - by_sooner[i] * ratio[i])
    to_side, to_state = gradient[steps:own].reshape(5, sides), gradient[own:].reshape(3, states)
    for i in range(size):
        at, slopes = side[i], (by_p_k[i], by_w[i], by_shot[i])
        for k in range(3):
            to_side[k, at] += slopes[k]
            to_state[k, state[i]] += slopes[k]
        to_side[3, at] += by_ratio[i]
        to_side[4, at] += (slopes[0] + slopes[1]) * lead[i]
        by_side[at] += total[i]
    return by_side, gradient


@kernel
def of_choices(
    weights: np.ndarray,
    parameters: np.ndarray,
    segment: np.ndarray,
    side: np.ndarray,
    counts: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """The log-likelihood of an automaton's two binary choices, in the order that they were made.

    Parameters
    ----------
    parameters
        Log-odds by (choice, team, cell), and then what is added to them by (choice, segment).
    segment, side
        By (team, slot): each of a team's segments, and its side. Spare slots have no counts.
    counts
        By (choice, team, cell, taken or faced, slot).
    """
    by_side, gradient = np.zeros(len(weights)), np.zeros(len(parameters))
    if not weights.any():
        return by_side, gradient
    choices, teams, cells, _, slots = counts.shape
    first, rows = choices * teams * cells, np.empty((6, slots), single)
    shift, factor, weight, slope, total, by_shift = (
        rows[0],
        rows[1],
        rows[2],
        rows[3],
        rows[4],
        rows[5],
    )
    for choice, team in np.ndindex(choices, teams):
        shifts = first + choice * (len(parameters) - first) // choices
        for i in range(slots):
            shift[i], weight[i] = parameters[shifts + segment[team, i]], weights[side[team, i]]
        for i in range(slots):
            factor[i], total[i], by_shift[i] = _exp(shift[i]), 0, 0
        for cell in range(cells):
            at = (choice * teams + team) * cells + cell
            level, odds = single(parameters[at]), _exp(parameters[at])
            for i in range(slots):
                taken, faced = counts[choice, team, cell, 0, i], counts[choice, team, cell, 1, i]
                total[i] += taken * (level + shift[i]) - faced * _log(ONE + odds * factor[i])
                slope[i] = weight[i] * (taken - faced * odds * factor[i] / (ONE + odds * factor[i]))
                by_shift[i] += slope[i]
            gradient[at] = _sum(slope)
        for i in range(slots):
            gradient[shifts + segment[team, i]] += by_shift[i]
            by_side[side[team, i]] += total[i]
    return by_side, gradient


@kernel
def of_routes(
    weights: np.ndarray,
    theta: np.ndarray,
    which: np.ndarray,
    step: np.ndarray,
    sign: np.ndarray,
    parameter: np.ndarray,
    last: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """The Dirichlet-multinomial log-likelihood of routes, in the order that they were taken.

    It is the sum of ± log Γ(θ + n) / Γ(θ) over each side's counts n. That ratio is the product of
    (θ + j) for j < n, so all matches share the same few factors.

    Parameters
    ----------
    which, step, sign
        By factor: its θ, its j, and -1 if it divides. Each θ's begin with a blank, of sign 0.
    parameter, last
        By (side, route): its θ, and its last factor.
    """
    by_side, gradient = np.zeros(len(weights)), np.zeros(len(theta))
    if not weights.any():
        return by_side, gradient
    logs, slopes = np.empty(len(which), single), np.empty(len(which), single)
    for i in range(len(which)):
        slopes[i] = theta[which[i]] + step[i]
    for i in range(len(which)):
        logs[i], slopes[i] = sign[i] * _log(slopes[i] + FLOOR), sign[i] / (slopes[i] + FLOOR)
    log_sum, slope_sum = 0.0, 0.0
    for i in range(len(which)):
        log_sum, slope_sum = (log_sum + logs[i], slope_sum + slopes[i]) if sign[i] else (0.0, 0.0)
        logs[i], slopes[i] = log_sum, slope_sum
    for side in range(len(weights)):
        total, weight = 0.0, weights[side]
        for route in range(last.shape[1]):
            total += logs[last[side, route]]
            gradient[parameter[side, route]] += weight * slopes[last[side, route]]
        by_side[side] = total
    return by_side, gradient
