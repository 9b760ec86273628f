"""What having the ball is worth, in goals. Places are complex, x + iy, and the attack is to +x."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from scipy.special import expit

RESTARTS = ("throw_in", "free_kick", "corner", "goal_kick", "kick_off")
# A worth is the sum of these, each times its term in `Ball.terms`,
ADDED = (
    *("c", "upfield", "touchline", "own_end", "won", "won_near_own_goal"),
    *RESTARTS,
)
# and the threat, which is `a` times the exponential of such a sum of these.
IN_THREAT = ("b", "angle", "threat_fed", "threat_long", "threat_crossed", "threat_won")
NAMES = ("a", *IN_THREAT, *ADDED)


class Ball(NamedTuple):
    """Where a side has the ball, and how it came by it. The parts are arrays that broadcast."""

    place: np.ndarray
    corner_flag: Any  # half the pitch's length and width
    came_from: np.ndarray | None = None  # the place of the team-mate's pass, or NaN
    is_won: Any = False  # from the opponents, with this touch
    is_throw_in: Any = False
    is_free_kick: Any = False
    is_corner: Any = False
    is_goal_kick: Any = False
    is_kick_off: Any = False

    @classmethod
    def restart(cls, place: np.ndarray, corner_flag: np.ndarray) -> "Ball":
        """After the other side put the ball out, over the line that is nearest to `place`."""
        by_touchline = corner_flag.imag - abs(place.imag) < corner_flag.real - abs(place.real)
        return cls(
            place.real + 1j * corner_flag.imag,
            corner_flag,
            is_throw_in=by_touchline,
            is_corner=~by_touchline & (place.real > 0),
            is_goal_kick=~by_touchline & (place.real <= 0),
        )

    def terms(self) -> tuple[dict[str, Any], dict[str, Any], Any]:
        """The terms of `ADDED` and of `IN_THREAT`, and 0 where the place doesn't matter, or 1."""
        end, side = self.corner_flag.real, self.corner_flag.imag
        x, y = self.place.real.clip(-end, end), np.minimum(abs(self.place.imag), side)
        is_placed = np.logical_not(self.is_corner | self.is_goal_kick | self.is_kick_off)
        to_goal = np.sqrt((end - x) ** 2 + y**2)
        added = {
            "c": is_placed,
            "upfield": is_placed * x / end,
            "touchline": is_placed * -((y / side) ** 2),
            "own_end": is_placed * -np.exp((x + end) / -20),
            "won": -np.float32(self.is_won),
            "won_near_own_goal": self.is_won * -np.exp(np.sqrt((end + x) ** 2 + y**2) / -20),
        }
        added |= {name: getattr(self, f"is_{name}") for name in RESTARTS}
        threat = {"b": -to_goal, "angle": -(y**2) / (to_goal + 3), "threat_won": self.is_won}
        if self.came_from is not None:
            is_fed, start = ~np.isnan(self.came_from), np.nan_to_num(self.came_from)
            length = abs(self.place - start)
            # By its shape and not by a provider's label, which no unplayed pass has.
            from_wide = expit((start.real - end + 27.5) / 3) * expit((abs(start.imag) - 14) / 2.5)
            threat["threat_fed"] = is_fed
            threat["threat_long"] = is_fed * np.tanh(length / 30)
            threat["threat_crossed"] = is_fed * from_wide * expit((length - 10) / 2)
        return added, threat, is_placed


@dataclass(frozen=True)
class NetValue:
    """Draws of a side's goals for in this possession, less the worth of the opponents' next.

    A draw's worth is taken to first order about the mean's, so that it costs a matrix product.
    """

    draws: Mapping[str, np.ndarray]
    constants: Mapping[str, float]

    @cached_property
    def mean(self) -> dict[str, float]:
        return {name: float(draws.mean()) for name, draws in self.draws.items()}

    def threat(self, terms: Mapping[str, Any]) -> np.ndarray:
        """As a share of `a`."""
        return np.exp(sum(self.mean[name] * term for name, term in terms.items()))

    def worth(self, ball: Ball) -> np.ndarray:
        """At the posterior mean."""
        return self.worth_and_slopes(ball)[0]

    def worth_and_slopes(self, ball: Ball) -> tuple[np.ndarray, dict[str, Any]]:
        """With its derivative by each constant that it depends on."""
        slopes, in_threat, is_placed = ball.terms()
        slopes["a"] = is_placed * self.threat(in_threat)
        worth = np.zeros_like(slopes["a"])
        for name, slope in slopes.items():
            if np.ndim(slope) or slope:
                worth += np.float32(self.mean[name]) * slope
        threat = self.mean["a"] * slopes["a"]
        return worth, slopes | {name: threat * term for name, term in in_threat.items()}

    def at_risk(self, place: np.ndarray, corner_flag: Any) -> np.ndarray:
        """What losing the ball on the spot would cost. Near his own goal, a player clears it."""
        cleared_to = np.maximum(place.real, -corner_flag.real / 3) + 1j * place.imag
        theirs = Ball(-cleared_to, corner_flag, is_won=True)
        return self.worth(Ball(place, corner_flag)) + self.worth(theirs)

    def for_room(
        self, place: np.ndarray, corner_flag: Any, room: np.ndarray, *, is_passer: bool = False
    ) -> np.ndarray:
        """What to add to a worth, for a player who is `room` metres from the nearest opponent."""
        c, name = self.constants, "pressed" if is_passer else "marked"
        share = c[f"un{name}"] - c[name] * np.exp(-room / c["room"])
        return share * self.at_risk(place, corner_flag)

    def expected(self, ball: Ball, chances: Any, draws: int) -> np.ndarray:
        """By (draw, case), the sum over a last axis of chance × worth. One draw is the mean."""
        worth, slopes = self.worth_and_slopes(ball)
        mean = (chances * worth).sum(axis=-1)[None]
        if draws == 1:
            return mean
        chances = np.broadcast_to(chances, worth.shape)
        slopes = {name: slope for name, slope in slopes.items() if np.ndim(slope) or slope}
        summed = np.stack([(chances * slope).sum(axis=-1) for slope in slopes.values()])
        moves = np.column_stack([_spread_over(self.draws[name], draws) for name in slopes])
        return mean + (moves - moves.mean(axis=0)).astype(np.float32) @ summed


@dataclass(frozen=True)
class PaperValue:
    """Draws of the paper's f = a exp(−b d) + c: goals for, with the ball d metres from the goal."""

    a: np.ndarray
    b: np.ndarray
    c: np.ndarray

    @property
    def draws(self) -> dict[str, np.ndarray]:
        return {"a": self.a, "b": self.b, "c": self.c}

    def paired_with(self, draws: int) -> "PaperValue":
        """As many draws as a pass posterior has; for a single one, the mean."""
        if draws == 1:
            return PaperValue(*(x.mean(keepdims=True) for x in self.draws.values()))
        return PaperValue(*(_spread_over(x, draws) for x in self.draws.values()))

    def at(self, distance: np.ndarray) -> np.ndarray:
        """f by (draw, distance)."""
        return self.a[:, None] * np.exp(-self.b[:, None] * distance) + self.c[:, None]

    def worth(self, ball: Ball) -> np.ndarray:
        """At the posterior mean."""
        distance = abs(ball.place - ball.corner_flag.real)
        return self.a.mean() * np.exp(-self.b.mean() * distance) + self.c.mean()

    def for_room(
        self, place: np.ndarray, corner_flag: Any, room: np.ndarray, *, is_passer: bool = False
    ) -> np.ndarray:
        """The paper's f knows only the place."""
        return np.zeros_like(room)

    def expected(self, ball: Ball, chances: Any, draws: int) -> np.ndarray:
        """As for `NetValue`."""
        f, distance = self.paired_with(draws), abs(ball.place - ball.corner_flag.real)
        each = zip(f.a.tolist(), f.b.tolist(), f.c.tolist(), strict=True)
        return np.stack([(chances * (a * np.exp(-b * distance) + c)).sum(-1) for a, b, c in each])


StateValue = NetValue | PaperValue


def _spread_over(values: np.ndarray, draws: int) -> np.ndarray:
    return values[np.linspace(0, len(values) - 1, draws).round().astype(int)]
