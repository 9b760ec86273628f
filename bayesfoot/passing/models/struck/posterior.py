"""Draws of a struck ball's parameters, and the probabilities that they give."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from bayesfoot.data.kicks.reading import Kicks
from bayesfoot.passing.models.protocol import Chances, summed
from bayesfoot.passing.models.struck.blocks import Blocks
from bayesfoot.passing.models.struck.physics import Prepared, StruckPhysics, loft
from bayesfoot.passing.position_error import JITTERS, errors_of
from bayesfoot.passing.situations import OPPONENT, TEAMMATE, Situations
from bayesfoot.physics.likelihood import receiver_probabilities
from bayesfoot.physics.mesh import Resolution
from bayesfoot.physics.reception import Jitters, shares


@dataclass(frozen=True)
class StruckPosterior:
    """`values` have a first axis of draws, and their match effects are those of a single match."""

    model: StruckPhysics
    values: Mapping[str, np.ndarray]

    def mean(self) -> "StruckPosterior":
        """One set of parameters: the posterior mean, in a typical match."""
        values = {
            name: draws.mean(axis=0, keepdims=True) * (not name.startswith("match_effect"))
            for name, draws in self.values.items()
        }
        return StruckPosterior(self.model, values)

    def blocks(self, s: Situations) -> Blocks:
        """The blocks that each ball has still to face, unless its launch was measured in flight."""
        is_past = ~s.is_searched & (s.is_measured | self.model.all_are_measured)
        return Blocks.of(
            s, is_past, self.model.to_line(s), self.model.ball, len(self.values["sigma"])
        )

    def chances(self, kicks: Kicks | Situations, resolution: Resolution | None = None) -> Chances:
        blocks = self.blocks(Situations.of(kicks) if isinstance(kicks, Kicks) else kicks)
        return self._chances(blocks, self.model.prepare(blocks.copies, resolution))

    def chances_and_jitters(self, kicks: Kicks, metres: float) -> tuple[Chances, Chances]:
        blocks = self.blocks(Situations.of(kicks))
        s, prepared = blocks.copies, self.model.prepare(blocks.copies)
        nodes, slot = prepared.nodes, np.arange(len(s.kick)) - s.first_player[s.kick]
        ball = nodes.of_kick(s.launch[:, :2]) + nodes.of_kick(s.heading) * nodes.distance[..., None]
        errors = (errors_of(1 + slot) - errors_of(0)) * (metres * ~s.is_typed[s.kick, None])
        errors = np.stack([errors.real, errors.imag], axis=1, dtype=np.float32)
        jitters = Jitters(errors, s.players, np.dstack([nodes.time, ball]), self.model.limits)
        typical = self.mean()
        moved = typical._chances(typical.blocks(blocks.passes), prepared, jitters)
        return self._chances(blocks, prepared), moved

    def _chances(
        self, blocks: Blocks, prepared: Prepared, jitters: Jitters | None = None
    ) -> Chances:
        (grid, contest, _), skills, copies = prepared, self.skills(), blocks.copies
        if jitters is not None:
            skills = [skill.repeat(JITTERS, axis=0) for skill in skills]
            received, left, _ = shares(grid, contest, *skills, jitters=jitters)
        elif len(skills[0]) > 1:
            received, left, _ = shares(grid, contest, *skills)
        else:  # one draw would fill only one of that kernel's lanes
            given = *(skill[0] for skill in skills), grid.goes_out, *grid, *contest
            received, left = np.atleast_2d(*receiver_probabilities(*given))
        clean, stray_to_player, stray_out = self.strays(copies)
        received *= clean.T[copies.kick].T
        received += stray_to_player
        is_cut = np.isfinite(copies.cut)
        out = left * clean * ~is_cut + stray_out
        if is_cut.any():  # all that nobody else gets is the blocker's
            taken = summed(received, copies.kick) + out
            received[:, blocks.blockers_in_copies] += (1 - taken[:, is_cut]).clip(0)
        received, s = blocks.by_player(received), blocks.passes
        complete = summed(received, s.kick, s.side == TEAMMATE).clip(0, 1)
        return Chances(received, blocks.by_pass(out), complete)

    def chances_by_node(self, situation: Situations) -> tuple[Prepared, np.ndarray]:
        """For one pass, (draws, players, nodes): where each receives it, if nobody blocks it."""
        prepared = self.model.prepare(situation)
        received = shares(prepared.grid, prepared.contest, *self.skills(), by_node=True).received
        return prepared, received * self.strays(situation)[0][..., None]

    def skills(self) -> list[np.ndarray]:
        """The integrator's σ, λ, lead and weights, with a row for each draw."""
        skills = self.model.skills(self.values, np).values()
        return [np.array(skill.reshape(len(skill), -1), order="C") for skill in skills]

    def strays(self, situations: Situations) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """By draw, the chance that each pass keeps to its course, that each player gets a ball
        that didn't, and that such a ball goes out. A blocked ball strays to no team-mate.
        """
        s, counts = situations, np.maximum(situations.takers, 1, dtype=np.float32)
        strays = self.model.strays(self.values, loft(s), s.takers, np)
        ours, theirs, out = (np.asfortranarray(stray, np.float32) for stray in strays)
        each = ours * np.isinf(s.cut) / counts[:, TEAMMATE], theirs / counts[:, OPPONENT]
        return 1 - ours - theirs - out, np.hstack(each).T[s.kick + len(s) * s.side].T, out
