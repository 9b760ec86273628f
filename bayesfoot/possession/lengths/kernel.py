"""The joint likelihood of length and outcome, on counts, with its gradient from the same sweep.

With S(x) = P(length ≥ x), f(x) = P(length = x) and h the shot hazard, a possession of length x
has probability h S(x) if it ends in a shot, f(x) − h S(x) if it is lost, and S(x) if it is
censored. Each of the three is a settled possession's probability times (1 + the odds that it was
a scrappy one). The first factor needs only a few sums for each segment, which don't change. The
second needs a logarithm for each length, until the odds have fallen to nothing.

The sweep is in single precision, which is three times as fast. A segment's error is about 1e-5.
"""

from math import factorial
from pathlib import Path
from zlib import crc32

import numpy as np
from numpy import float32 as single

from bayesfoot.physics.compiling import inlined, kernel

SOURCE_DIGEST = crc32(Path(__file__).read_bytes())
CERTAIN = 25.0  # in log-odds; a product of three such odds still fits in single precision
SMALL, NEGLIGIBLE = single(0.05), single(1e-5)  # odds
FLOOR = single(1e-15)  # subnormal numbers are slow
ONE, HALF, THIRD, QUARTER = (single(1 / n) for n in (1, 2, 3, 4))
LOG_2, PER_LOG_2 = single(np.log(2)), single(1 / np.log(2))
ROOT_HALF = np.array(np.sqrt(0.5), single).view(np.int32).item()  # as bits
LOG_SERIES = tuple(single(2 / n) for n in (7, 5, 3, 1))
EXP_SERIES = tuple(single(1 / factorial(n)) for n in range(6, -1, -1))


@inlined
def _log(x: single) -> single:
    """Unlike the library's, this and `_exp` let a loop run on several segments at once."""
    bits = single(x).view(np.int32)
    power = np.int32(np.int32(bits - ROOT_HALF) >> 23)
    rest = np.int32(bits - (power << 23)).view(single)
    s, total = (rest - ONE) / (rest + ONE), single(0)
    for coefficient in LOG_SERIES:
        total = total * (s * s) + coefficient
    return single(power) * LOG_2 + s * total


@inlined
def _exp(log_odds: float) -> single:
    x = single(min(max(log_odds, -CERTAIN), CERTAIN))
    power = np.floor(x * PER_LOG_2 + HALF)
    rest, total = x - power * LOG_2, single(0)
    for coefficient in EXP_SERIES:
        total = total * rest + coefficient
    return total * np.int32((np.int32(power) + 127) << 23).view(single)


@kernel
def segment_log_likelihoods(
    p_k: np.ndarray,
    w: np.ndarray,
    b_ratio: np.ndarray,
    shot: np.ndarray,
    rises: np.ndarray,
    step: np.ndarray,
    counts: np.ndarray,
    kept: np.ndarray,
    ended: np.ndarray,
    begun: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Each segment's log-likelihood, and its slopes in the first five arguments, all log-odds.

    `rises` are added to `shot` at each step, and `step` is each length's. `counts` is by (length,
    not lost or lost, segment), and `ended` by (step, shot or loss, segment), both flat. `kept` and
    `begun` count actions and possessions. The inner loops are over segments, and compile to SIMD.
    """
    size, steps = len(p_k), len(rises)
    counts = np.ascontiguousarray(counts).reshape(len(step), 2, size)
    ended = np.ascontiguousarray(ended).reshape(steps, 2, size)
    kept, begun = np.ascontiguousarray(kept), np.ascontiguousarray(begun)
    p_k, w = np.ascontiguousarray(p_k), np.ascontiguousarray(w)
    b_ratio, shot = np.ascontiguousarray(b_ratio), np.ascontiguousarray(shot)

    keeping, scrappy = np.empty(size, single), np.empty(size, single)
    ratio, sooner = np.empty(size, single), np.empty(size, single)
    total, by_w = np.empty(size, single), np.empty(size, single)
    for i in range(size):
        keeping[i], odds = _exp(p_k[i]), _exp(b_ratio[i])
        rest = ONE / (ONE + odds)
        ratio[i], sooner[i] = odds * rest, keeping[i] * rest
    for i in range(size):
        scrappy[i] = odds = _exp(-w[i])
        total[i], by_w[i] = -begun[i] * _log(ONE + odds), begun[i] * odds / (ONE + odds)
    # A loss speaks for scrappy, which ends more often. A shot or a whistle says nothing either way.
    shooting, factors = np.empty((steps, size), single), np.empty((steps, size), single)
    for j in range(steps):
        own, factor, rise = shooting[j], factors[j], rises[j]
        for i in range(size):
            own[i] = _exp(shot[i] + rise)
            factor[i] = ONE + sooner[i] * (ONE + own[i])

    by_log_ratio, by_log_factors = np.zeros(size, single), np.zeros((steps, size), single)
    other, lost = np.empty(size, single), np.empty(size, single)  # how many were scrappy
    for x in range(len(step)):
        factor, by_log_factor = factors[step[x]], by_log_factors[step[x]]
        others, losses, large, felt = counts[x, 0], counts[x, 1], False, False
        for i in range(size):
            large |= scrappy[i] * factor[i] > SMALL
            felt |= scrappy[i] * factor[i] > NEGLIGIBLE
        if not felt:
            break
        if large:
            for i in range(size):
                z, y = scrappy[i], scrappy[i] * factor[i]
                n, m = single(others[i]), single(losses[i])
                total[i] += n * _log(ONE + z) + m * _log(ONE + y)
                other[i], lost[i] = n * z / (ONE + z), m * y / (ONE + y)
        else:
            for i in range(size):
                z, y = scrappy[i], scrappy[i] * factor[i]
                n, m = single(others[i]) * z, single(losses[i]) * y
                total[i] += n * _log_over(z) + m * _log_over(y)
                other[i], lost[i] = n * (ONE - z) * (ONE + z * z), m * (ONE - y) * (ONE + y * y)
        for i in range(size):
            by_w[i] -= other[i] + lost[i]
            by_log_ratio[i] += (other[i] + lost[i]) * single(x)
            by_log_factor[i] += lost[i]
            scrappy[i] = scrappy[i] * ratio[i] + FLOOR

    finished, by_sooner = np.zeros(size, single), np.zeros(size, single)
    by_rises, by_shot = np.empty((steps, size)), np.zeros(size)
    for j in range(steps):
        shots, losses, own, factor = ended[j, 0], ended[j, 1], shooting[j], factors[j]
        by_log_factor, by_rise, rise = by_log_factors[j], by_rises[j], rises[j]
        for i in range(size):
            total[i] += shots[i] * single(shot[i] + rise)
            total[i] -= (shots[i] + losses[i]) * _log(ONE + own[i])
            finished[i] += shots[i] + losses[i]
        for i in range(size):
            by_log_factor[i] *= sooner[i] / factor[i]
            by_sooner[i] += by_log_factor[i] * (ONE + own[i])
        for i in range(size):
            expected = (shots[i] + losses[i]) / (ONE + own[i])
            by_rise[i] = shots[i] + (by_log_factor[i] - expected) * own[i]
            by_shot[i] += by_rise[i]
    whole, by_p_k, by_b_ratio = np.empty(size), np.empty(size), np.empty(size)
    for i in range(size):
        log_p_k = -_log(ONE + ONE / keeping[i])
        whole[i] = total[i] + (kept[i] + finished[i]) * log_p_k - finished[i] * p_k[i]
    for i in range(size):
        by_p_k[i] = (kept[i] - finished[i] * keeping[i]) / (ONE + keeping[i]) + by_sooner[i]
        by_b_ratio[i] = by_log_ratio[i] * (ONE - ratio[i]) - by_sooner[i] * ratio[i]
    return whole, by_p_k, by_w.astype(np.float64), by_b_ratio, by_shot, by_rises


@inlined
def _log_over(z: single) -> single:
    """log(1 + z) / z, for a small z."""
    return ONE - z * (HALF - z * (THIRD - z * QUARTER))


@kernel
def expected_endings(
    p_k: np.ndarray,
    b: np.ndarray,
    w: np.ndarray,
    shares: np.ndarray,
    step: np.ndarray,
    possessions: np.ndarray,
    group: np.ndarray,
    groups: int,
) -> np.ndarray:
    """Possessions by (draw, group, length, shot or loss), from arrays by (draw, segment).

    `shares` has the step first. The last length is open.
    """
    draws, segments = p_k.shape
    last = len(step) - 1
    found = np.zeros((draws, groups, last + 1, 2))
    for d in range(draws):
        for i in range(segments):
            own, keep, scrap = found[d, group[i]], p_k[d, i], b[d, i]
            settled, scrappy = possessions[i] * w[d, i], possessions[i] * (1 - w[d, i])
            for x in range(last):
                shots = (1 - keep) * shares[step[x], d, i] * (settled + scrappy)
                own[x, 0] += shots
                own[x, 1] += settled * (1 - keep) + scrappy * (1 - scrap) - shots
                settled, scrappy = settled * keep, scrappy * scrap
            shots = shares[step[last], d, i] * (settled + scrappy * (1 - keep) / (1 - scrap))
            own[last, 0] += shots
            own[last, 1] += settled + scrappy - shots
    return found
