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
NEGLIGIBLE = 1e-12  # odds


@inlined
def _log1p(x: float) -> float:
    """The library's takes twice as long, to keep digits that a sum of counts would lose."""
    return np.log(1 + x) if x > 1e-3 else x * (1 - x * (1 / 2 - x / 3))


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

    `step` is each length's column of `shares`. `counts` is by (side, length, not lost or lost), and
    `ended` by (side, step, shot or loss). `kept` and `begun` count actions and possessions.
    """
    sides, steps = shares.shape
    total, by_p, by_b, by_w = np.empty(sides), np.empty(sides), np.zeros(sides), np.empty(sides)
    by_share, loss_factor, by_factor = np.empty((sides, steps)), np.empty(steps), np.empty(steps)
    for i in range(sides):
        p, odds, ratio = p_k[i], (1 - w[i]) / w[i], b[i] / p_k[i]
        # A loss speaks for scrappy, which ends more often. A shot or a whistle says nothing.
        sooner = (1 - b[i]) / (1 - p)
        for j in range(steps):
            loss_factor[j], by_factor[j] = (sooner - shares[i, j]) / (1 - shares[i, j]), 0.0

        value, by_odds, by_log_ratio, fall = 0.0, 0.0, 0.0, 1.0
        for x in range(counts.shape[1]):
            scrappy, factor = odds * fall, loss_factor[step[x]]
            if scrappy * factor < NEGLIGIBLE:
                break
            others, losses = counts[i, x, 0], counts[i, x, 1]
            value += losses * _log1p(scrappy * factor)
            lost = losses / (1 + scrappy * factor)
            slope = lost * factor
            if others:
                value += others * _log1p(scrappy)
                slope += others / (1 + scrappy)
            by_factor[step[x]] += lost * scrappy
            by_odds += slope * fall
            by_log_ratio += slope * scrappy * x
            fall *= ratio

        finished, by_sooner = 0.0, 0.0
        for j in range(steps):
            share, shots, losses = shares[i, j], ended[i, j, 0], ended[i, j, 1]
            finished += shots + losses
            by_sooner += by_factor[j] / (1 - share)
            value += losses * np.log(1 - share)
            by_share[i, j] = (by_factor[j] * (sooner - 1) / (1 - share) - losses) / (1 - share)
            if shots:
                value += shots * np.log(share)
                by_share[i, j] += shots / share
        total[i] = value + begun[i] * np.log(w[i]) + kept[i] * np.log(p) + finished * np.log(1 - p)
        by_p[i] = (kept[i] - by_log_ratio) / p + (by_sooner * sooner - finished) / (1 - p)
        by_w[i] = (begun[i] - by_odds / w[i]) / w[i]
        if b[i] > 0:
            by_b[i] = by_log_ratio / b[i] - by_sooner / (1 - p)
    return total, by_p, by_b, by_w, by_share
