"""Draws of a struck ball's parameters, and the probabilities that they give."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from bayesfoot.data.kicks.reading import Kicks
from bayesfoot.passing.models.protocol import Chances
from bayesfoot.passing.models.struck.blocks import Blocks
from bayesfoot.passing.situations import OUT, TEAMMATE, Situations
from bayesfoot.physics.mesh import Resolution
from bayesfoot.physics.reception import shares, shares_by_node

if TYPE_CHECKING:
    from bayesfoot.passing.models.struck.model import Prepared, StruckModel


@dataclass(frozen=True)
class StruckPosterior:
    """`values` have a first axis of draws, and their match effects are those of a single match."""

    model: "StruckModel"
    values: Mapping[str, np.ndarray]

    def mean(self) -> "StruckPosterior":
        """One set of parameters: the posterior mean, in a typical match."""
        values = {
            name: draws.mean(axis=0, keepdims=True) * (not name.startswith("match_effect"))
            for name, draws in self.values.items()
        }
        return StruckPosterior(self.model, values)

    def blocks(self, s: Situations) -> Blocks:
        facing = s.is_searched | (s.is_typed & (not self.model.untimed_are_measured))
        within = np.where(facing, self.model.to_line(s), 0)
        return Blocks.of(s, within, self.model.ball, len(self.values["sigma"]))

    def chances(self, kicks: Kicks | Situations, resolution: Resolution | None = None) -> Chances:
        situations = Situations.of(kicks) if isinstance(kicks, Kicks) else kicks
        blocks = self.blocks(situations)
        copies, is_cut = blocks.copies, np.isfinite(blocks.copies.cut)
        grid, contest, _ = self.model.prepare(copies, resolution)
        received, left = shares(grid, contest, *self.skills())
        clean, stray_to_player, stray_out = self.strays(copies)
        received = received * clean[:, copies.kick] + stray_to_player
        out = left * clean * ~is_cut + stray_out
        if is_cut.any():  # all that nobody else gets is the blocker's
            taken = np.add.reduceat(received, copies.first_player[:-1], axis=1) + out
            received[:, blocks.blockers_in_copies] += (1 - taken[:, is_cut]).clip(0)
        received = blocks.by_player(received)
        ours = received * (situations.side == TEAMMATE)
        complete = np.add.reduceat(ours, situations.first_player[:-1], axis=1).clip(0, 1)
        return Chances(received, blocks.by_pass(out), complete)

    def chances_by_node(self, situation: Situations) -> tuple["Prepared", np.ndarray]:
        """For one pass, (draws, players, nodes): where each receives it, if nobody blocks it."""
        prepared = self.model.prepare(situation)
        received = shares_by_node(prepared.grid, prepared.contest, *self.skills())
        return prepared, received * self.strays(situation)[0][..., None]

    def skills(self) -> list[np.ndarray]:
        """The integrator's σ, λ, lead and weights, with a row for each draw."""
        skills = self.model.skills(self.values, np).values()
        return [np.array(skill.reshape(len(skill), -1), order="C") for skill in skills]

    def strays(self, situations: Situations) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """By draw, the chance that each pass keeps to its course, that each player gets a ball
        that didn't, and that such a ball goes out. A blocked ball strays to no team-mate.
        """
        strays = self.model.strays(self.values, situations, np).astype(np.float32)
        each = strays / np.maximum(situations.takers, 1, dtype=np.float32)
        each[:, np.isfinite(situations.cut), TEAMMATE] = 0
        return 1 - strays.sum(axis=-1), each[:, situations.kick, situations.side], strays[..., OUT]
