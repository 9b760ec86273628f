"""Three questions that follow the race, each a conditional logit on what the race found.

Whom is a pass meant for? If it arrives, does the target get it, or another team-mate? If it is
lost, which opponent gets it, or does it go out? They are fitted after the race, so that they can't
bend it.
"""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from scipy.special import log_softmax, logit, softmax

from bayesfoot.passing.models.meant.lanes import Lanes

if TYPE_CHECKING:
    from bayesfoot.inference.mode import Normal


class Question(NamedTuple):
    """`features` are by (case, candidate, term), and `is_there` by (case, candidate)."""

    terms: list[str]
    features: np.ndarray
    is_there: np.ndarray

    @classmethod
    def of(cls, columns: Mapping[str, Any], is_there: np.ndarray) -> "Question":
        table = np.zeros((*is_there.shape, len(columns)), np.float32)
        for number, column in enumerate(columns.values()):
            table[..., number] = column * is_there
        return cls(list(columns), table, is_there)

    def answered(self, chosen: np.ndarray) -> tuple["Question", np.ndarray]:
        """The cases in which some candidate was `chosen`, and their rows of that."""
        cases = chosen.any(axis=1)
        return Question(self.terms, self.features[cases], self.is_there[cases]), chosen[cases]

    def chances(self, weights: np.ndarray) -> np.ndarray:
        """By (case, candidate), the chance of being the one."""
        return softmax(self._scores(weights), axis=1) * self.is_there

    def fit(self, chosen: np.ndarray, sd: float) -> "Normal":
        """The weights' posterior under a normal prior. `chosen` adds up to 1 in each case."""
        from bayesfoot.inference.mode import normal_approximation  # predicting does without it

        size = len(self.terms)

        def log_density(weights: np.ndarray) -> tuple[float, np.ndarray, np.ndarray]:
            p = np.exp(log_p := log_softmax(self._scores(weights), axis=1))
            centred = self.features - np.einsum("ij,ijk->ik", p, self.features)[:, None]
            spread = (centred * np.sqrt(p)[..., None]).reshape(-1, size)
            return (
                (chosen * log_p).sum(dtype=float) - weights @ weights / (2 * sd**2),
                (chosen - p).ravel() @ self.features.reshape(-1, size) - weights / sd**2,
                spread.T @ spread + np.eye(size) / sd**2,
            )

        return normal_approximation(log_density, np.zeros(size))

    def _scores(self, weights: np.ndarray) -> np.ndarray:
        scores = self.features @ weights.astype(self.features.dtype)
        return np.where(self.is_there, scores, np.float32(-1e9))


def whom_it_is_for(lanes: Lanes, arrives: np.ndarray, offside: np.ndarray, passes: int) -> Question:
    """The cases are passes, and the candidates their team-mates' slots, who all have a lane."""
    s, length, forward = lanes.scenes, lanes.log_length, lanes.heading.real
    ease = logit(arrives.clip(1e-3, 1 - 1e-3))
    opponents = lanes.along(s.opponents.place)
    in_the_way = np.where(abs(opponents) < lanes.length[:, None], abs(np.angle(opponents)), np.pi)
    gap = in_the_way.min(axis=1)
    target_velocity = lanes.of_target(s.teammates.velocity)
    by_option = {
        "log-odds of arriving": ease,
        "log chance of arriving": np.log(arrives.clip(1e-3)),
        "log length": length,
        "log length, under 7 m": (length + 0.75).clip(max=0),
        "log length, over 15 m": length.clip(0),
        "log length, over 30 m": (length - 0.7).clip(0),
        "forward": forward,
        "forward or back, not square": forward**2,
        "far ahead of the team": lanes.advance.clip(0) ** 2,
        "ahead of the team": lanes.advance,
        "near their goal": lanes.goalmouth,
        "a cross": lanes.crossing,
        "near a line": lanes.near_line,
        "marked": lanes.marking,
        "log open angle": np.log(gap + 0.1),
        "open angle": gap.clip(max=1),
        "the goalkeeper": lanes.of_target(s.teammates.is_keeper),
        "offside": offside,
        "log length, under pressure": length * lanes.pressure,
        "forward, under pressure": forward * lanes.pressure,
        "log length, for a header": length * s.is_header,
        "forward, for a header": forward * s.is_header,
        "over 15 m, for a header or throw-in": length.clip(0) * (s.is_header | s.is_throw_in),
        "log length, from deep": length * (s.ball.real < 17 - s.corner_flag.real),
        "log length, from a corner": length * s.is_corner,
        "the way the passer runs": (s.passer_velocity * lanes.heading.conj()).real / 5,
        "the receiver's speed": abs(target_velocity) / 5,
    }
    is_there = np.zeros((passes, s.teammates.row.shape[1]), bool)
    is_there[lanes.kick, lanes.slot] = True
    table = np.zeros((*is_there.shape, len(by_option)), np.float32)
    table[lanes.kick, lanes.slot] = np.stack(list(by_option.values()), axis=1, dtype=np.float32)
    return Question(list(by_option), table, is_there)


def who_receives(lanes: Lanes) -> Question:
    """The cases are options that arrive, and the candidates the team-mates' slots."""
    mates = lanes.scenes.teammates
    is_target = np.arange(mates.row.shape[1]) == lanes.slot[:, None]
    columns = {
        "the target": is_target,
        "the target, of a cross or corner": is_target
        * (lanes.crossing + lanes.scenes.is_corner)[:, None],
        "the target, where velocities are known": is_target * lanes.scenes.has_velocities[:, None],
        "log metres from the aim": np.log1p(abs(mates.place - lanes.aim[:, None])) * ~is_target,
        "log metres from the lane": np.log1p(abs(mates.place - lanes.nearest(mates.place)))
        * ~is_target,
    }
    return Question.of(columns, mates.is_there)


def who_wins_it(lanes: Lanes, interceptions: np.ndarray, arrives: np.ndarray) -> Question:
    """The cases are options that fail, and the candidates the opponents' slots, and last, out."""
    s, opponents = lanes.scenes, lanes.scenes.opponents
    places = opponents.soon
    lost = np.maximum(1 - arrives, 1e-4)[:, None]
    from_lane = abs(places - lanes.nearest(places))
    now = lanes.along(opponents.place)
    between = (now.real > 0) & (now.real < lanes.length[:, None])
    # A player who can't find a team-mate still keeps the ball away from the side's own goal.
    in_goalmouth = np.exp(-((abs(places + s.corner_flag.real[:, None]) / 12) ** 2))
    of_opponents = {
        "log share of the race": np.log(interceptions / lost + 0.02),
        "log metres from the passer": np.log1p(abs(places - s.ball[:, None])),
        "log metres from the aim": np.log1p(abs(places - lanes.aim[:, None])),
        "log metres from the lane": np.log1p(from_lane),
        "metres from the lane, in 10s": from_lane.clip(max=40) / 10,
        "in the way, near the ball": between * np.exp(-(now.imag**2) / 2 - now.real.clip(0) / 5),
        "behind the ball": (-now.real).clip(0, 10) / 10,
        "at the aim": np.exp(-abs(now - lanes.length[:, None]) / 3),
        "goal-side of the aim": (places.real - lanes.aim.real[:, None]).clip(-10, 10) / 10,
        "in the passer's goalmouth": in_goalmouth,
        "in that goalmouth, where velocities are known": in_goalmouth * s.has_velocities[:, None],
        "the goalkeeper": opponents.is_keeper,
        "out of view": opponents.is_unseen,
    }
    of_out = {
        "out": np.ones(len(lanes)),
        "out, near a line": lanes.near_line,
        "out, by log length": lanes.log_length,
        "out, for a header": s.is_header,
        "out, by the share of the race": interceptions.sum(axis=1) / lost[:, 0],
    }
    is_out = np.arange(places.shape[1] + 1) == places.shape[1]
    columns = {name: np.pad(values, ((0, 0), (0, 1))) for name, values in of_opponents.items()}
    columns |= {name: values[:, None] * is_out for name, values in of_out.items()}
    return Question.of(columns, np.pad(opponents.is_there, ((0, 0), (0, 1)), constant_values=True))
