"""Whom a pass was meant for, and who got it, where a freeze frame doesn't say.

Places are complex, x + iy, and measured from the ball. benchmarks/freeze_frames.py fits the
constants to passes whose targets were labelled, and measures what they lose.
"""

from typing import Any, NamedTuple

import numpy as np

WIDEST = np.radians(60)  # with no team-mate this near the ball's line, its target is out of view
TEAMMATES = 10
ASTRAY = 5.0  # m, of the ball from the passer, or of a restart from where the laws put it
_NEGLIGIBLE = 0.02
_REACH, _CLEARLY = 6.0, 2.0  # m from a pass's end; times as far for the next player


class Aim(NamedTuple):
    """How far a pass's direction is from its target's, and how far away targets usually are."""

    angle: float = 0.125  # rad
    metres: float = 1.35  # the error in the places, which matters for a near team-mate
    tails: float = 3.0  # Student's degrees of freedom
    power: float = 0.08
    fading: float = 12.2  # m; a team-mate is chosen as distance ** power * exp(-distance / fading)
    # The weight of each team-mate who is out of view, with 50 m of pitch along the ball's line,
    unseen: float = 0.026
    unseen_power: float = 2.6  # and the power of that distance in it

    def log_weights(self, teammates: np.ndarray, direction: float | np.ndarray) -> np.ndarray:
        apart = np.maximum(abs(teammates), 1)
        spread = np.hypot(self.angle, self.metres / apart)
        error = (off_line(teammates, direction) / spread) ** 2
        fit = -(self.tails + 1) / 2 * np.log1p(error / self.tails) - np.log(spread)
        return fit + self.power * np.log(apart) - apart / self.fading

    def unseen_weight(self, missing: int | np.ndarray, ahead: float | np.ndarray) -> np.ndarray:
        return self.unseen * missing * (np.maximum(ahead, 1) / 50) ** self.unseen_power


def to_line(ball: Any, heading: Any, corner_flag: Any) -> Any:
    """The metres to the edge of the pitch. Here the ball is measured from the centre spot."""
    along, across = (
        (part(corner_flag) - np.sign(part(heading)) * part(ball)) / (abs(part(heading)) + 1e-9)
        for part in (np.real, np.imag)
    )
    return np.minimum(along, across)


def off_line(teammates: np.ndarray, direction: float | np.ndarray) -> np.ndarray:
    return abs(np.angle(teammates * np.exp(-1j * direction)))


def is_in_view(teammates: np.ndarray, direction: float) -> bool:
    return bool((off_line(teammates, direction) <= WIDEST).any())


def target_shares(
    teammates: np.ndarray, direction: float, missing: int, ahead: float
) -> np.ndarray:
    """Each one's chance of being the target. A pass's length would give its outcome away.

    What is left over is that of the `missing` team-mates, with `ahead` metres of pitch to be in.
    """
    weights = np.exp(Aim().log_weights(teammates, direction))
    shares = np.append(weights, Aim().unseen_weight(missing, ahead))
    shares *= shares >= _NEGLIGIBLE * weights.max()
    shares = (shares / shares.sum()).round(4)
    shares[shares.argmax()] += 1 - shares.sum()
    return shares[:-1]


def nearest_to_end(players: np.ndarray, end: complex) -> int | None:
    """Which of a side's players got the ball, if only one is near where the pass ended."""
    apart = np.append(abs(players - end), [np.inf, np.inf])
    first, second = apart.argsort()[:2]
    is_clear = apart[first] <= _REACH and apart[second] >= _CLEARLY * apart[first]
    return int(first) if is_clear else None
