"""The random method of the length models, and the observed matches played again with it."""

from collections.abc import Mapping

import numpy as np
import xarray as xr

from bayesfoot.inference.checks import CHECK_DRAWS
from bayesfoot.inference.draws import flat_draws, in_batches
from bayesfoot.inference.spec import ModelSpec
from bayesfoot.inference.storage import spec_of
from bayesfoot.possession.context import new_match_effects
from bayesfoot.possession.groups import terms_of
from bayesfoot.possession.lengths.design import Design, counts_of, require_whole
from bayesfoot.possession.lengths.distribution import LengthDistribution
from bayesfoot.possession.lengths.effects import varying_by, without_shots
from bayesfoot.possession.replicates import LAST_BIN, Replicates, binned

BATCH = 12  # draws; a season's chances then stay in the processor's cache


def draw_endings(
    lengths: LengthDistribution,
    possessions: np.ndarray,
    group: np.ndarray,
    longest: int,
    rng: np.random.Generator,
) -> tuple[np.ndarray, np.ndarray]:
    """Drawn and expected possessions by (draw, group, length, shot or loss).

    `lengths` is by (draw, segment), and the last length is open. Each possession of a group is
    taken from one of its segments at random.
    """
    p_k, b, w, *shares = np.broadcast_arrays(
        lengths.p_k, lengths.b, lengths.w, *lengths.shot_shares
    )
    members = (group[:, None] == np.arange(group.max() + 1)) * possessions[:, None].astype(w.dtype)
    hazards, settled, scrappy = (1 - p_k) * np.array(shares), w.copy(), 1 - w
    step = np.searchsorted(lengths.steps, np.arange(1, longest + 1), side="right") - 1
    reached, shots = [], []
    for x in range(longest):
        reached.append((going := settled + scrappy) @ members)
        if x == longest - 1:
            going = settled / (1 - p_k) + scrappy / (1 - b)
        shots.append((hazards[step[x]] * going) @ members)
        settled *= p_k
        scrappy = scrappy * b + 1e-20  # subnormal numbers are slow
    ended = -np.diff(np.array(reached, float), axis=0, append=0)
    expected = np.moveaxis(np.stack([shots, ended - shots], axis=-1), 0, 2).clip(0)
    chances = expected.reshape(*expected.shape[:2], -1) + 1e-300
    totals = members.sum(axis=0).astype(int)
    drawn = rng.multinomial(totals, chances / chances.sum(axis=-1, keepdims=True))
    return drawn.reshape(expected.shape), expected


def replicate_lengths(fit: xr.DataTree) -> Replicates:
    require_whole(fit)
    rng, spec = np.random.default_rng(fit.attrs["seed"]), spec_of(fit)
    design = Design.of(counts_of(fit), terms_of(fit))
    draws = flat_draws(fit, CHECK_DRAWS, "float32")
    team = design.team[design.side]
    by_team = [
        draw_endings(design.distribution(spec, batch), design.possessions, team, LAST_BIN, rng)
        for batch in in_batches(draws, BATCH)
    ]
    # A team that never had the ball may be missing from the end.
    replicated, expected = drawn = np.zeros((2, len(draws["p_k"]), len(design.teams), LAST_BIN, 2))
    drawn[:, :, : team.max() + 1] = np.hstack(by_team)

    # The fitted match effects follow each match's keep rate, so they could never miss its spread.
    for name in varying_by(spec, "match"):
        draws[f"match_effect_{name}"] = new_match_effects(draws, name, design.partner, rng)
    return Replicates(
        design.teams,
        design.team,
        design.by_side(design.possessions),
        design.by_side(design.actions),
        side_actions(design, spec, draws, rng),
        binned(
            team[design.segment], design.length, np.c_[design.shot, design.loss], len(design.teams)
        ),
        replicated,
        expected,
    )


def moments(lengths: LengthDistribution, *, shots: bool = True) -> np.ndarray:
    """A possession's mean actions after the first, their variance less that mean, and its shots."""
    settled, scrappy, w = lengths.p_k / (1 - lengths.p_k), lengths.b / (1 - lengths.b), lengths.w
    kept = w * settled + (1 - w) * scrappy
    excess = 2 * (w * settled**2 + (1 - w) * scrappy**2) - kept**2
    return np.array([kept, excess, lengths.shot_chance if shots else 0 * kept])


def draw_totals(
    summed: np.ndarray, possessions: np.ndarray | int, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """The actions and the shots of so many possessions, from the sum of their `moments`.

    A sum of geometric lengths is negative binomial, and this one has the same mean and variance.
    """
    kept, excess, shots = summed.clip(1e-12)
    actions = possessions + rng.poisson(rng.gamma(kept**2 / excess, excess / kept))
    return actions, rng.binomial(possessions, (shots / np.maximum(possessions, 1)).clip(0, 1))


def side_actions(
    design: Design, spec: ModelSpec, draws: Mapping[str, np.ndarray], rng: np.random.Generator
) -> np.ndarray:
    """By (draw, side), in as many possessions as it finished."""
    spec, finished = without_shots(spec), design.possessions.astype("float32")
    summed = [
        design.by_side(moments(design.distribution(spec, batch), shots=False) * finished)
        for batch in in_batches(draws, BATCH)
    ]
    return draw_totals(np.hstack(summed), design.by_side(design.possessions), rng)[0]
