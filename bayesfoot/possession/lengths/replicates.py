"""The random method of the length models, and the observed matches played again with it."""

from collections.abc import Iterator, Mapping

import numpy as np
import xarray as xr

from bayesfoot.inference.checks import CHECK_DRAWS
from bayesfoot.inference.draws import flat_draws, in_batches
from bayesfoot.inference.spec import ModelSpec
from bayesfoot.inference.storage import spec_of
from bayesfoot.possession.lengths.design import Design, counts_of
from bayesfoot.possession.lengths.distribution import LengthDistribution
from bayesfoot.possession.lengths.effects import distribution_from_effects, effects_of
from bayesfoot.possession.replicates import LAST_BIN, Replicates, binned

BATCH = 4  # draws; a season's chances then stay in the processor's cache


def draw_endings(
    lengths: LengthDistribution, possessions: np.ndarray, longest: int, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Drawn and expected possessions by (..., length, shot or loss). The last length is open."""
    x = np.arange(1, longest + 1).reshape(-1, *[1] * np.ndim(lengths.p_k))
    reached = lengths.survival(x)
    shot = lengths.shot_hazard(x) * reached
    shot[-1] = lengths.p_s * lengths.mean_length - shot[:-1].sum(axis=0)
    loss = -np.diff(reached, axis=0, append=0) - shot
    chances = np.stack([np.moveaxis(part, 0, -1) for part in (shot, loss)], axis=-1).clip(0, 1)
    drawn = rng.multinomial(possessions, chances.reshape(*chances.shape[:-2], -1))
    return drawn.reshape(chances.shape), chances * possessions[..., None, None]


def played_again(
    spec: ModelSpec,
    design: Design,
    draws: Mapping[str, np.ndarray],
    longest: int,
    rng: np.random.Generator,
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """`draw_endings` for every side, a few draws at a time."""
    possessions = design.by_side(design.shot + design.loss).astype(int)
    for batch in in_batches(draws, BATCH):
        sides = distribution_from_effects(spec, batch, np, **design.levels())
        yield draw_endings(sides, possessions, longest, rng)


def replicate_lengths(fit: xr.DataTree) -> Replicates:
    rng = np.random.default_rng(fit.attrs["seed"])
    spec, design, draws = spec_of(fit), Design.of(counts_of(fit)), flat_draws(fit, CHECK_DRAWS)
    plays_for = np.eye(len(design.teams))[design.team].T
    by_team = [
        [plays_for @ part.reshape(len(part), len(design.team), -1) for part in batch]
        for batch in played_again(spec, design, draws, LAST_BIN, rng)
    ]
    replicated, expected = np.hstack(by_team).reshape(2, -1, len(design.teams), LAST_BIN, 2)

    # The fitted match effects follow each match's keep rate, so they could never miss its spread.
    for level, parameter in effects_of(spec):
        if level == "match":
            name = f"match_effect_{parameter}"
            draws[name] = rng.normal(0, draws[f"sd_match_{parameter}"][:, None], draws[name].shape)
    new_matches = distribution_from_effects(spec, draws, np, **design.levels())
    endings = np.column_stack([design.shot, design.loss])
    possessions = design.by_side(endings.sum(axis=1)).astype(int)
    return Replicates(
        design.teams,
        design.team,
        possessions,
        design.by_side(endings.sum(axis=1) * design.length),
        total_actions(new_matches, possessions, rng),
        binned(design.team[design.side], design.length, endings, len(design.teams)),
        replicated,
        expected,
    )


def total_actions(
    lengths: LengthDistribution, possessions: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """A sum of geometric lengths is negative binomial: here a Poisson with a gamma mean."""
    settled = rng.binomial(possessions, lengths.w)
    mean_kept = rng.gamma(settled, lengths.p_k / (1 - lengths.p_k))
    mean_kept += rng.gamma(possessions - settled, lengths.b / (1 - lengths.b))
    return possessions + rng.poisson(mean_kept)
