"""Draws of a pass model's parameters, and the probabilities that they give."""

import os
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextvars import ContextVar
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from bayesfoot.passing.models.struck.pass_model import PassModel, Prepared
from bayesfoot.passing.situations import OUT, TEAMMATE, Situations
from bayesfoot.physics.reception import shares, shares_by_node

DRAWS = 500
BATCH = 128  # passes; with all their players' draws, about 5 MB
# A worker that is one of many on its machine sets this to 1.
THREADS = ContextVar("threads", default=os.cpu_count() or 1)


class Chances(NamedTuple):
    """By draw. In each pass, the players' chances and that of going out add up to 1."""

    received: np.ndarray  # (draws, players)
    out: np.ndarray  # (draws, passes)
    complete: np.ndarray  # (draws, passes)


@dataclass(frozen=True)
class PassPosterior:
    """`values` have a first axis of draws, and their match effects are those of a single match."""

    formula: PassModel
    values: Mapping[str, np.ndarray]

    @classmethod
    def for_new_match(
        cls, formula: PassModel, draws: Mapping[str, np.ndarray], rng: np.random.Generator
    ) -> "PassPosterior":
        """Draws new match effects, so that intervals include the variation between matches."""
        values = {name: draws[name] for name in formula.spec.priors}
        for name, sides in (("sigma", ()), ("lam", () if formula.is_paper else (2,))):
            spread = draws[f"sd_match_{name}"]
            effects = rng.normal(0, spread, (*sides, 1, len(spread)))
            values[f"match_effect_{name}"] = effects.T
        return cls(formula, values)

    def mean(self) -> "PassPosterior":
        """One set of parameters: the posterior mean, in a typical match."""
        values = {
            name: draws.mean(axis=0, keepdims=True) * (not name.startswith("match_effect"))
            for name, draws in self.values.items()
        }
        return PassPosterior(self.formula, values)

    def chances(self, situations: Situations, prepared: Prepared | None = None) -> Chances:
        courses, contest, _ = prepared or self.formula.prepare(situations)
        received, out = shares(courses, contest, *self.skills())
        clean, stray_to_player, stray_out = self.strays(situations)
        received = received * clean[:, situations.kick] + stray_to_player
        ours = received * (situations.side == TEAMMATE)
        complete = np.add.reduceat(ours, situations.first_player[:-1], axis=1).clip(0, 1)
        return Chances(received, out * clean + stray_out, complete)

    def chances_by_node(self, situation: Situations) -> tuple[Prepared, np.ndarray]:
        """For one pass, (draws, players, nodes): where each receives it on its course."""
        prepared = self.formula.prepare(situation)
        received = shares_by_node(prepared.courses, prepared.contest, *self.skills())
        return prepared, received * self.strays(situation)[0][..., None]

    def skills(self) -> list[np.ndarray]:
        """The integrator's σ, λ, lead and weights, with a row for each draw."""
        skills = self.formula.skills(self.values, np).values()
        return [np.array(skill.reshape(len(skill), -1), order="C") for skill in skills]

    def strays(self, situations: Situations) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """By draw, the chance that each pass keeps to its course, that each player gets a ball
        that didn't, and that such a ball goes out.
        """
        strays = self.formula.strays(self.values, situations, np).astype(np.float32)
        each = strays / np.maximum(situations.takers, 1, dtype=np.float32)
        return 1 - strays.sum(axis=-1), each[:, situations.kick, situations.side], strays[..., OUT]


def in_batches[T](work: Callable[[np.ndarray], T], passes: int, size: int = BATCH) -> Iterator[T]:
    """`work` on each batch of pass numbers, in order, on every core."""
    batches = np.array_split(np.arange(passes), -(-passes // size))
    pool = ThreadPoolExecutor(THREADS.get())
    try:
        yield from pool.map(work, batches)
    finally:
        pool.shutdown(cancel_futures=True)  # so that Ctrl-C doesn't wait for the whole queue
