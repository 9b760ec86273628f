"""How long a possession lasts and how it ends, in closed form.

Everything here is plain arithmetic, so the same code serves NumPy arrays and PyTensor variables.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

# What a fit holds for each team; each is an attribute of `LengthDistribution`.
TEAM_QUANTITIES = ("p_k", "keep_rate", "mean_length", "p_s", "b", "w")
# And if its model has finishing: the chance that its shot scores, and that one against it does.
GOAL_QUANTITIES = ("p_goal", "p_concede")


@dataclass(frozen=True)
class LengthDistribution:
    """A share `w` of possessions keeps the ball with chance `p_k` an action; the rest, with `b`.

    López Peña's equation 1 is w = 1, and his equation 2 ties w to p_k and b. From action
    `steps[j]` on, the chance of a shot is (1 − p_k) `shot_shares[j]`.
    """

    p_k: Any
    b: Any
    w: Any
    shot_shares: Sequence[Any]
    steps: Sequence[int] = (1,)

    @classmethod
    def simple(cls, p_k: Any, shot_share: Any) -> "LengthDistribution":
        return cls(p_k, 0 * p_k, 0 * p_k + 1, [shot_share])

    @classmethod
    def adjusted(cls, p_k: Any, b: Any, shot_share: Any) -> "LengthDistribution":
        settled, scrappy = p_k / (1 - p_k), b / (1 - b)
        return cls(p_k, b, settled / (settled + scrappy), [shot_share])

    def survival(self, x: Any) -> Any:
        """P(length ≥ x)."""
        return self.w * self.p_k ** (x - 1) + (1 - self.w) * self.b ** (x - 1)

    def length_probability(self, x: Any) -> Any:
        """P(length = x)."""
        return self.survival(x) - self.survival(x + 1)

    def shot_hazard(self, x: Any) -> Any:
        """The chance that action x is a shot, given that the possession gets that far."""
        return sum(rise * (x >= step) for step, rise in self._hazard_rises())

    def shot_given(self, x: Any) -> Any:
        """The chance that a possession of length x ends in a shot."""
        scrappy = (1 - self.w) * (self.b / self.p_k) ** (x - 1)
        ending = (self.w * (1 - self.p_k) + scrappy * (1 - self.b)) / (self.w + scrappy)
        return self.shot_hazard(x) / ending

    def shot_within(self, x: Any) -> Any:
        """The chance of a shot within x actions; equation 3 in the simple model."""
        return sum(
            rise * (self._actions_from(step) - self._actions_from(x + 1)) * (x >= step)
            for step, rise in self._hazard_rises()
        )

    @property
    def mean_length(self) -> Any:
        return self._actions_from(1)

    @property
    def keep_rate(self) -> Any:
        """The share of all actions after which the possession goes on."""
        return 1 - 1 / self.mean_length

    @property
    def shot_chance(self) -> Any:
        """The chance that a possession ends in a shot."""
        return sum(rise * self._actions_from(step) for step, rise in self._hazard_rises())

    @property
    def p_s(self) -> Any:
        """Expected shots per action."""
        return self.shot_chance / self.mean_length

    def _actions_from(self, x: Any) -> Any:
        """The expected number of actions from the xth on: the sum of the survival."""
        settled = self.w * self.p_k ** (x - 1) / (1 - self.p_k)
        return settled + (1 - self.w) * self.b ** (x - 1) / (1 - self.b)

    def _hazard_rises(self) -> list[tuple[int, Any]]:
        earlier = [0, *self.shot_shares[:-1]]
        return [
            (step, (1 - self.p_k) * (share - before))
            for step, share, before in zip(self.steps, self.shot_shares, earlier, strict=True)
        ]
