"""An automaton's log-likelihood on counts, with its gradient from the same sweep."""

from pathlib import Path
from zlib import crc32

import numpy as np
from numba import njit

from bayesfoot.physics.compiling import inlined, kernel

SOURCE_DIGEST = crc32(
    b"".join(
        Path(__file__).with_name(f"{name}.py").read_bytes() for name in ("kernel", "likelihood")
    )
)
ROOT_HALF = np.array(np.sqrt(0.5)).view(np.int64).item()  # as bits
SERIES = tuple(2 / n for n in range(17, 0, -2))


@inlined
def _log(x: float) -> float:
    """Of x > 0, within 1e-15. Unlike the library's, it compiles to SIMD."""
    bits = np.float64(x).view(np.int64)
    power = (bits - ROOT_HALF) >> 52
    rest = np.int64(bits - (power << 52)).view(np.float64)
    s, total = (rest - 1) / (rest + 1), 0.0
    for coefficient in SERIES:
        total = total * (s * s) + coefficient
    return float(np.int32(power) * np.log(2) + s * total)


@njit(fastmath={"reassoc"})
def _sum(values: np.ndarray) -> float:
    """Their sum, in whatever order is fastest."""
    total = 0.0
    for i in range(len(values)):
        total += values[i]
    return total


@kernel
def binomials(
    log_odds: np.ndarray, shift: np.ndarray, bounds: np.ndarray, counts: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each segment's log-likelihood of one choice, and the total's slopes in two arguments.

    `log_odds` is by (team, cell). Each team's segments lie together, between its `bounds`. `counts`
    is flat, by (cell, taken or faced, segment). The inner loops compile to SIMD.
    """
    teams, cells = log_odds.shape
    table = np.ascontiguousarray(counts).reshape(cells, 2, len(shift))
    total, by_shift, by_log_odds = (
        np.zeros(len(shift)),
        np.zeros(len(shift)),
        np.zeros((teams, cells)),
    )
    factors, slopes = np.exp(shift), np.empty(len(shift))
    for team in range(teams):
        a, b = bounds[team], bounds[team + 1]
        factor, own, by_own, slope = factors[a:b], total[a:b], by_shift[a:b], slopes[a:b]
        own_shift = shift[a:b].copy()
        for cell in range(cells):
            taken, faced, level = table[cell, 0, a:b], table[cell, 1, a:b], log_odds[team, cell]
            odds = np.exp(level)
            for i in range(len(own)):
                own[i] += taken[i] * (level + own_shift[i]) - faced[i] * _log(1 + odds * factor[i])
            for i in range(len(own)):
                slope[i] = taken[i] - faced[i] * (1 - 1 / (1 + odds * factor[i]))
                by_own[i] += slope[i]
            by_log_odds[team, cell] = _sum(slope)
    return total, by_log_odds, by_shift


@kernel
def rising_factorials(
    theta: np.ndarray, which: np.ndarray, step: np.ndarray, times: np.ndarray
) -> tuple[float, np.ndarray]:
    """Σ times × log(theta[which] + step), and its slopes in `theta`."""
    factors, terms, slopes = np.empty(len(which)), np.empty(len(which)), np.zeros(len(theta))
    for i in range(len(which)):
        factors[i] = theta[which[i]] + step[i]
    for i in range(len(which)):
        terms[i] = times[i] * _log(factors[i])
        factors[i] = times[i] / factors[i]
    for i in range(len(which)):
        slopes[which[i]] += factors[i]
    return _sum(terms), slopes
