"""Blocks, which a typed or searched ball has still to face. A measured launch has got past them.

A pass that may be blocked is a mixture of copies: itself, and for each likely blocker a copy that
is cut at that player. The blocker gets what is left of the copy, so a team-mate who is there first
keeps the ball.
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit, logit, ndtr, ndtri

from bayesfoot.passing.models.protocol import summed
from bayesfoot.passing.situations import OPPONENT, Situations
from bayesfoot.physics.ball import Ball

# `meant`'s posterior means and standard deviations in `worldcup-aleague`, as a test checks.
FITTED = {
    "block": (0.92, 0.04),
    "reach": (0.59, 0.06),
    "reach_backward": (-0.92, 0.12),
    "position_error": (0.54, 0.05),
}
BLOCKER_HEIGHT, RUNS_ON = 1.7, 0.5  # m, and s for which a blocker runs on; as in `meant`
UNLIKELY = 0.03  # of a full block. Less counts as none, which spares a copy for every opponent
SLOWEST = 0.5  # m/s; a slower ball isn't blocked but run for
_HALF_A_BODY = 0.25  # m


@dataclass(frozen=True)
class Blocks:
    """`copies` has the passes themselves, and then a cut copy for each blocker, nearest first."""

    passes: Situations
    copies: Situations
    blockers: np.ndarray  # their rows in the players of `passes`
    weights: np.ndarray  # (draws, copies): that nobody blocks it, or that this player is first to

    @classmethod
    def of(
        cls, s: Situations, is_past: np.ndarray, within: np.ndarray, ball: Ball, draws: int
    ) -> "Blocks":
        """Each ball may be blocked in its first `within` metres. One that `is_past` the opponents
        as they really stood faces only those who were moved, and only as far as that helps them.
        """

        def blocking(rows: np.ndarray, draws: int) -> tuple[np.ndarray, np.ndarray]:
            along, now = _chances(s, rows, 0, ball, draws)
            if (was_passed := is_past[s.kick[rows]]).any():
                then = _chances(s, rows, s.shift[rows], ball, draws)[1] * was_passed
                now = ((now - then) / (1 - then)).clip(0)
            return along, now

        is_quick = np.hypot(*s.launch[:, 3:5].T) >= SLOWEST
        may_block = (s.side == OPPONENT) & (~is_past[s.kick] | (s.shift != 0))
        along, chances = blocking(rows := np.flatnonzero(may_block & is_quick[s.kick]), 1)
        if not len(rows := rows[(chances[0] > 0) & (along < within[s.kick[rows]])]):
            return cls(s, s, rows, np.ones((draws, len(s)), np.float32))
        along, chances = blocking(rows, draws)
        order = np.lexsort([along, s.kick[rows]])
        rows, along, chances = rows[order], along[order], chances[:, order]
        kick, free = s.kick[rows], np.ones((draws, len(s)))
        turn = pd.Series(kick).groupby(kick).cumcount().to_numpy()
        for now in np.arange(turn.max() + 1)[:, None] == turn:
            chances[:, now] *= free[:, kick[now]]
            free[:, kick[now]] -= chances[:, now]
        copies = s.take(np.append(np.arange(len(s)), kick))
        copies = replace(copies, cut=np.append(s.cut, along.clip(0)))
        return cls(s, copies, rows, np.hstack([free, chances], dtype=np.float32))

    @property
    def kick(self) -> np.ndarray:
        """Each copy's pass."""
        return np.append(np.arange(len(self.passes)), self.passes.kick[self.blockers])

    @property
    def blockers_in_copies(self) -> np.ndarray:
        """Each blocker's row in the players of that blocker's copy."""
        return self.copies.first_player[len(self.passes) : -1] + self.passes.slot[self.blockers]

    def by_pass(self, by_copy: np.ndarray) -> np.ndarray:
        """Mixes anything by (draw, copy) into the same by (draw, pass)."""
        return summed(by_copy * self.weights, self.kick) if len(self.blockers) else by_copy

    def by_player(self, in_copies: np.ndarray) -> np.ndarray:
        """The same for anything by (draw, player)."""
        if not len(self.blockers):
            return in_copies
        copy = self.copies.kick
        rows = self.passes.first_player[self.kick[copy]] + self.copies.slot
        return summed(in_copies * self.weights[:, copy], rows)


def _chances(
    s: Situations, rows: np.ndarray, shift: Any, ball: Ball, draws: int
) -> tuple[np.ndarray, ...]:
    """Returns how far the ball has gone as it passes each of these players, moved back by `shift`,
    and by draw their chance of blocking it. That is `meant`'s, for a kick of known direction.
    """
    kick = s.kick[rows]
    x, y, z, vx, vy, vz = s.launch[kick].T
    speed, turn = np.hypot(vx, vy), s.heading[kick] @ [1, -1j]
    start = (s.players[rows, :2] @ [1, 1j] - shift - (x + 1j * y)) * turn
    place, velocity = start, s.players[rows, 2:] @ [1, 1j] * turn
    for _ in range(3):
        time = np.expm1(ball.drag * place.real.clip(0)) / (ball.drag * speed)
        place = start + velocity * np.minimum(time, RUNS_ON)
    along, slowed = place.real, 2 * ball.drag * place.real.clip(0)
    # This closed form takes the drag from the forward speed, which is close for a low ball.
    drop = ball.gravity * (np.expm1(slowed) - slowed) / (2 * ball.drag * speed) ** 2
    height = (z + vz * along.clip(0) / speed - drop).clip(0)

    (block, block_sd), (reach, reach_sd) = FITTED["block"], FITTED["reach"]
    blocks = expit(logit(block) + block_sd / (block * (1 - block)) * _normal_scores(draws, 1))
    narrowing = np.exp(FITTED["reach_backward"][0] * (1 - turn.real.clip(0) ** 2))
    reaches = np.outer(reach * np.exp(reach_sd / reach * _normal_scores(draws, 2)), narrowing)
    error = FITTED["position_error"][0] * ~s.is_typed[kick]
    width = np.hypot(reaches, error)
    exposed = ndtr(along / np.hypot(_HALF_A_BODY, error)) / (1 + (height / BLOCKER_HEIGHT) ** 4)
    share = exposed * reaches / width * np.exp(-0.5 * (place.imag / width) ** 2)
    return along, blocks[:, None] * ((share - UNLIKELY) / (1 - UNLIKELY)).clip(0)


def _normal_scores(draws: int, seed: int) -> np.ndarray:
    """Even quantiles of a standard normal in a fixed, shuffled order. A single one is 0."""
    return np.random.default_rng(seed).permutation(ndtri((np.arange(draws) + 0.5) / draws))
