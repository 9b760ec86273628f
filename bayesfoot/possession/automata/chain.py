"""What follows in closed form from an absorbing Markov chain (López Peña 2014, section 3)."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

START, SHOT, LOSS = 0, -2, -1
STATES = slice(1, -2)
FATES = ("kept", "shot", "loss")
KEPT = 0


def nodes_of(states: Sequence[str]) -> list[str]:
    """The names of a transition matrix's rows and columns."""
    return ["start", *states, "shot", "loss"]


def stage_of(action: Any, memory: Sequence[int]) -> Any:
    """Which stage of a possession an action is in, if a new one begins at each of `memory`."""
    return np.searchsorted(memory, action, side="right")


def fates_of(matrix: np.ndarray) -> np.ndarray:
    """Chances or counts by (state, fate), whichever state a kept ball goes to."""
    kept = matrix[..., STATES, STATES].sum(axis=-1, keepdims=True)
    return np.concatenate([kept, matrix[..., STATES, SHOT:]], axis=-1)


@dataclass(frozen=True)
class Chain:
    """Transition matrices on the last two axes, in the order of `nodes_of`.

    Each action is a visit to a state, so a possession's length is its number of visits. A shot is
    made in a state like any other action, and leads from there to `shot`.

    With a `memory`, `by_stage` has the chances by (stage, state, fate), and `matrix` is their
    average. Where a kept ball goes is the same at every stage.
    """

    matrix: np.ndarray
    by_stage: np.ndarray | None = None
    memory: Sequence[int] = ()

    @classmethod
    def of(cls, allowed: np.ndarray, links: np.ndarray) -> "Chain":
        """From the probabilities of the allowed links, which are on the last axis."""
        matrix = np.zeros((*links.shape[:-1], *allowed.shape))
        matrix[..., allowed] = links
        matrix[..., SHOT, SHOT] = matrix[..., LOSS, LOSS] = 1
        return cls(matrix)

    @cached_property
    def routes(self) -> np.ndarray:
        """From the start and from each state, where the ball goes if it is kept."""
        onward = self.matrix[..., :SHOT, STATES]
        return onward / onward.sum(axis=-1, keepdims=True).clip(1e-300)

    def after(self, steps: int, source: int = START) -> np.ndarray:
        """The chance of each node, some steps after the ball was at `source`: a row of A^r."""
        here = np.zeros_like(self._visits)
        if source == START:
            here[0], steps = self.routes[..., START, :], steps - 1
        else:
            here[..., source - 1] = self._timing[..., source - 1]
        ended = np.zeros((*self.matrix.shape[:-2], 2))
        for _ in range(steps):
            moved = np.zeros_like(here)
            for i in np.flatnonzero(here.reshape(len(here), -1).any(axis=1)).tolist():
                ended += np.vecmat(here[i], self._fates[i][..., SHOT:])
                moved[min(i + 1, len(here) - 1)] += self._onward(here[i], self._fates[i])
            here = moved
        return np.concatenate([0 * ended[..., :1], here.sum(axis=0), ended], axis=-1)

    def prospects(self) -> tuple[np.ndarray, np.ndarray]:
        """From each state: the expected actions, this one included, and the chance of a shot."""
        gains = [np.stack([np.ones_like(f[..., SHOT]), f[..., SHOT]], axis=-1) for f in self._fates]
        values = [np.linalg.solve(self._leaving(), gains[-1])]
        for fates, gain in zip(self._fates[-2::-1], gains[-2::-1], strict=True):
            values.insert(0, gain + fates[..., :1] * (self.routes[..., 1:, :] @ values[0]))
        average = (self._timing[..., None] * values).sum(axis=0)
        return average[..., 0], average[..., 1]

    def visits(self) -> np.ndarray:
        """The expected actions in each state, in one possession."""
        return self._visits.sum(axis=0)

    def totals(self) -> tuple[np.ndarray, np.ndarray]:
        """A possession's mean length, and its chance of ending in a shot."""
        shots = np.vecdot(self._visits, [fates[..., SHOT] for fates in self._fates])
        return self.visits().sum(axis=-1), shots.sum(axis=0)

    def endings(self, longest: int) -> tuple[np.ndarray, np.ndarray]:
        """The chances of a shot, and of a loss, at action 1, 2, ... `longest` (the last axis)."""
        here, ended = self.routes[..., START, :], []
        for i in range(longest):
            fates = self._fates[min(i, len(self._fates) - 1)]
            ended.append(np.vecmat(here, fates[..., SHOT:]))
            here = self._onward(here, fates)
        by_action = np.stack(ended, axis=-1)
        return by_action[..., 0, :], by_action[..., 1, :]

    def length_probability(self, longest: int) -> np.ndarray:
        """P(length = x), for x from 1. With one state and no memory it is equation 1."""
        return np.add(*self.endings(longest))

    def shot_within(self, longest: int) -> np.ndarray:
        """P(a shot within x actions), for x from 1. With one state it is equation 3."""
        return self.endings(longest)[0].cumsum(axis=-1)

    @cached_property
    def _fates(self) -> list[np.ndarray]:
        """Of action 1, 2, ... The last is also that of every later action."""
        if self.by_stage is None:
            return [fates_of(self.matrix)]
        actions = np.arange(1, max(self.memory, default=1) + 1)
        return [self.by_stage[..., stage, :, :] for stage in stage_of(actions, self.memory)]

    @cached_property
    def _visits(self) -> np.ndarray:
        """To each state, with the actions of `_fates` on a first axis."""
        visits = [self.routes[..., START, :]]
        for fates in self._fates[:-1]:
            visits.append(self._onward(visits[-1], fates))
        visits[-1] = np.linalg.solve(self._leaving().mT, visits[-1][..., None])[..., 0]
        return np.array(visits)

    @property
    def _timing(self) -> np.ndarray:
        """How far into its possession an action in each state is."""
        visits = self._visits.clip(1e-300)
        return visits / visits.sum(axis=0)

    def _onward(self, here: np.ndarray, fates: np.ndarray) -> np.ndarray:
        return np.einsum("...i,...ij->...j", here * fates[..., KEPT], self.routes[..., 1:, :])

    def _leaving(self) -> np.ndarray:
        """I − Q in the last stage, whose inverse is the fundamental matrix."""
        between = self._fates[-1][..., :1] * self.routes[..., 1:, :]
        return np.eye(between.shape[-1]) - between
