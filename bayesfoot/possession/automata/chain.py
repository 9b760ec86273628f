"""What follows in closed form from an absorbing Markov chain (López Peña 2014, section 3)."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

START, SHOT, LOSS = 0, -2, -1
STATES = slice(1, -2)


def nodes_of(states: Sequence[str]) -> list[str]:
    """The names of a transition matrix's rows and columns."""
    return ["start", *states, "shot", "loss"]


@dataclass(frozen=True)
class Chain:
    """Transition matrices on the last two axes, in the order of `nodes_of`.

    Each action is a visit to a state, so a possession's length is its number of visits. A shot is
    made in a state like any other action, and leads from there to `shot`.
    """

    matrix: np.ndarray

    @classmethod
    def of(cls, allowed: np.ndarray, links: np.ndarray) -> "Chain":
        """From the probabilities of the allowed links, which are on the last axis."""
        matrix = np.zeros((*links.shape[:-1], *allowed.shape))
        matrix[..., allowed] = links
        matrix[..., SHOT, SHOT] = matrix[..., LOSS, LOSS] = 1
        return cls(matrix)

    def after(self, steps: int) -> np.ndarray:
        """A^r, whose row i says where the ball is r steps after it was at i."""
        return np.linalg.matrix_power(self.matrix, steps)

    def prospects(self) -> tuple[np.ndarray, np.ndarray]:
        """From each state: the expected actions, this one included, and the chance of a shot."""
        shot = self.matrix[..., STATES, SHOT]
        solved = np.linalg.solve(self._leaving(), np.stack([np.ones_like(shot), shot], axis=-1))
        return solved[..., 0], solved[..., 1]

    def visits(self) -> np.ndarray:
        """The expected actions in each state, in one possession."""
        first = self.matrix[..., START, STATES, None]
        return np.linalg.solve(self._leaving().mT, first)[..., 0]

    def totals(self) -> tuple[np.ndarray, np.ndarray]:
        """A possession's mean length, and its chance of ending in a shot."""
        visits = self.visits()
        return visits.sum(axis=-1), np.vecdot(visits, self.matrix[..., STATES, SHOT])

    def endings(self, longest: int) -> tuple[np.ndarray, np.ndarray]:
        """The chances of a shot, and of a loss, at action 1, 2, ... `longest` (the last axis)."""
        onward = np.ascontiguousarray(self.matrix[..., STATES, 1:])
        here, ended = self.matrix[..., START, STATES], []
        for _ in range(longest):
            step = np.einsum("...i,...ij->...j", here, onward)
            here = step[..., :SHOT]
            ended.append(step[..., SHOT:].copy())
        by_action = np.stack(ended, axis=-1)
        return by_action[..., 0, :], by_action[..., 1, :]

    def length_probability(self, longest: int) -> np.ndarray:
        """P(length = x), for x from 1. With one state it is equation 1."""
        return np.add(*self.endings(longest))

    def shot_within(self, longest: int) -> np.ndarray:
        """P(a shot within x actions), for x from 1. With one state it is equation 3."""
        return self.endings(longest)[0].cumsum(axis=-1)

    def _leaving(self) -> np.ndarray:
        """I − Q, whose inverse is the fundamental matrix."""
        between = self.matrix[..., STATES, STATES]
        return np.eye(between.shape[-1]) - between
