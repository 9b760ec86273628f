"""The joint likelihood of length and outcome, on counts, with its gradient from the same sweep.

With S(x) = P(length ≥ x), f(x) = P(length = x) and h the shot hazard, a possession of length x
has probability h S(x) if it ends in a shot, f(x) − h S(x) if it is lost, and S(x) if it is
censored. Each of the three is a settled possession's probability times (1 + the odds that it was
a scrappy one). The first factor needs only a few sums for each side, which don't change. The second
needs a logarithm for each length, until the odds have fallen to nothing.
"""

from pathlib import Path
from zlib import crc32

import numpy as np

from bayesfoot.physics.compiling import inlined, kernel

SOURCE_DIGEST = crc32(Path(__file__).read_bytes())
SMALL, NEGLIGIBLE = 1e-3, 1e-12  # odds
TINY = 1e-300  # some models have a b or a shot share of 0
ROOT_HALF = np.array(np.sqrt(0.5)).view(np.int64).item()  # as bits
SERIES = tuple(2 / n for n in range(17, 0, -2))


@inlined
def _log(x: float) -> float:
    """Of x > 0, within 1e-15. Unlike the library's, it lets a loop run on several sides at once."""
    bits = np.float64(x).view(np.int64)
    power = (bits - ROOT_HALF) >> 52
    rest = np.int64(bits - (power << 52)).view(np.float64)
    s, total = (rest - 1) / (rest + 1), 0.0
    for coefficient in SERIES:
        total = total * (s * s) + coefficient
    return float(np.int32(power) * np.log(2) + s * total)


@inlined
def _add(n: np.ndarray, odds: np.ndarray, small: bool, total: np.ndarray, by: np.ndarray) -> None:
    """Adds n log(1 + odds) to `total`, and puts its slope in `by`."""
    if small:
        for i in range(len(n)):
            z = odds[i]
            total[i] += n[i] * z * (1 - z * (1 / 2 - z * (1 / 3)))
            by[i] = n[i] * (1 - z * (1 - z))
    else:
        for i in range(len(n)):
            total[i] += n[i] * _log(1 + odds[i])
            by[i] = n[i] / (1 + odds[i])


@kernel
def side_log_likelihoods(
    p_k: np.ndarray,
    b: np.ndarray,
    w: np.ndarray,
    shares: np.ndarray,
    step: np.ndarray,
    counts: np.ndarray,
    kept: np.ndarray,
    ended: np.ndarray,
    begun: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Each side's log-likelihood, and its slopes in `p_k`, `b`, `w` and the shot `shares`.

    `step` is each length's column of `shares`. `counts` is by (length, not lost or lost, side), and
    `ended` by (step, shot or loss, side), both flat. `kept` and `begun` count actions and
    possessions. The inner loops are short and over sides, so that they compile to SIMD.
    """
    sides, steps = shares.shape
    counts = np.ascontiguousarray(counts).reshape(len(step), 2, sides)
    ended = np.ascontiguousarray(ended).reshape(steps, 2, sides)
    p, w, share = p_k.copy(), w.copy(), shares.T.copy()
    odds, ratio = (1 - w) / w, b / p
    # A loss speaks for scrappy, which ends more often. A shot or a whistle says nothing either way.
    sooner = (1 - b) / (1 - p)
    factors, by_factors = np.empty((steps, sides)), np.zeros((steps, sides))
    for j in range(steps):
        for i in range(sides):
            factors[j, i] = (sooner[i] - share[j, i]) / (1 - share[j, i])

    total, by_odds, by_log_ratio = np.zeros(sides), np.zeros(sides), np.zeros(sides)
    scrappy, if_lost, fall = np.empty(sides), np.empty(sides), np.ones(sides)
    by_scrappy, by_lost = np.empty(sides), np.empty(sides)
    for x in range(len(step)):
        factor, by_factor, large, felt = factors[step[x]], by_factors[step[x]], 0, 0
        for i in range(sides):
            scrappy[i] = odds[i] * fall[i]
            if_lost[i] = scrappy[i] * factor[i]
        for i in range(sides):
            large += if_lost[i] > SMALL
            felt += if_lost[i] > NEGLIGIBLE
        if not felt:
            break
        _add(counts[x, 0], scrappy, large == 0, total, by_scrappy)
        _add(counts[x, 1], if_lost, large == 0, total, by_lost)
        for i in range(sides):
            by_factor[i] += by_lost[i] * scrappy[i]
            by_scrappy[i] += by_lost[i] * factor[i]
        for i in range(sides):
            by_odds[i] += by_scrappy[i] * fall[i]
            by_log_ratio[i] += by_scrappy[i] * scrappy[i] * x
            fall[i] *= ratio[i]

    finished, by_sooner, by_share = np.zeros(sides), np.zeros(sides), np.empty((steps, sides))
    for j in range(steps):
        shots, losses = ended[j, 0], ended[j, 1]
        for i in range(sides):
            total[i] += shots[i] * _log(share[j, i]) + losses[i] * _log(1 - share[j, i])
        finished += shots + losses
        by_sooner += by_factors[j] / (1 - share[j])
        by_share[j] = (by_factors[j] * (factors[j] - 1) - losses) / (1 - share[j])
        by_share[j] += shots / (share[j] + TINY)
    for i in range(sides):
        total[i] += begun[i] * _log(w[i]) + kept[i] * _log(p[i]) + finished[i] * _log(1 - p[i])
    by_p = (kept - by_log_ratio) / p + (by_sooner * sooner - finished) / (1 - p)
    by_b = by_log_ratio / (b + TINY) - by_sooner / (1 - p)
    return total, by_p, by_b, (begun - by_odds / w) / w, by_share.T.copy()
