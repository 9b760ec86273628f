"""The random method of the length models, and the observed matches played again with it."""

from collections.abc import Mapping

import numpy as np
import xarray as xr

from bayesfoot.inference.checks import CHECK_DRAWS
from bayesfoot.inference.draws import flat_draws, in_batches
from bayesfoot.inference.spec import ModelSpec
from bayesfoot.inference.storage import spec_of
from bayesfoot.possession.lengths.design import counts_of, partners, require_whole
from bayesfoot.possession.lengths.distribution import LengthDistribution
from bayesfoot.possession.lengths.effects import varying_by
from bayesfoot.possession.lengths.kernel import expected_endings
from bayesfoot.possession.lengths.segments import Segments, terms_of
from bayesfoot.possession.replicates import LAST_BIN, Replicates, binned

BATCH = 4  # draws; a season's chances then stay in the processor's cache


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
    parts = np.broadcast_arrays(lengths.p_k, lengths.b, lengths.w, *lengths.shot_shares)
    p_k, b, w, *shares = (np.array(part, float, order="C") for part in parts)
    step = np.searchsorted(lengths.steps, np.arange(1, longest + 1), side="right") - 1
    totals = np.bincount(group, possessions).astype(int)
    expected = expected_endings(p_k, b, w, np.array(shares), step, possessions, group, len(totals))
    chances = (expected / totals.clip(1)[:, None, None]).clip(0, 1)
    drawn = rng.multinomial(totals, chances.reshape(*chances.shape[:2], -1))
    return drawn.reshape(chances.shape), expected


def replicate_lengths(fit: xr.DataTree) -> Replicates:
    require_whole(fit)
    rng, spec, counts = np.random.default_rng(fit.attrs["seed"]), spec_of(fit), counts_of(fit)
    segments, draws = Segments.for_terms(counts, terms_of(fit)), flat_draws(fit, CHECK_DRAWS)
    design, possessions = segments.sides, segments.possessions
    by_team = [
        draw_endings(
            segments.distribution(spec, batch), possessions, segments.design.team, LAST_BIN, rng
        )
        for batch in in_batches(draws, BATCH)
    ]
    # A team that never had the ball may be missing from the end.
    replicated, expected = drawn = np.zeros((2, len(draws["p_k"]), len(design.teams), LAST_BIN, 2))
    drawn[:, :, : design.team.max() + 1] = np.hstack(by_team)

    # The fitted match effects follow each match's keep rate, so they could never miss its spread.
    for name in varying_by(spec, "match"):
        own = rng.normal(size=draws[f"match_effect_{name}"].shape)
        draws[f"match_effect_{name}"] = new_match_effects(draws, name, own, partners(counts.sides))
    endings = np.column_stack([design.shot, design.loss])
    return Replicates(
        design.teams,
        design.team,
        segments.by_side(possessions),
        design.by_side(endings.sum(axis=1) * design.length),
        side_totals(segments, spec, draws, rng)[0],
        binned(design.team[design.side], design.length, endings, len(design.teams)),
        replicated,
        expected,
    )


def new_match_effects(
    draws: Mapping[str, np.ndarray], name: str, normal: np.ndarray, partner: np.ndarray
) -> np.ndarray:
    """A parameter's effects by (draw, side), from independent standard `normal` values."""
    correlation = draws.get(f"corr_match_{name}", np.zeros(1))[:, None]
    correlation = correlation * (partner < np.arange(len(partner)))
    paired = correlation * normal[:, partner] + np.sqrt(1 - correlation**2) * normal
    return draws[f"sd_match_{name}"][:, None] * paired


def moments(lengths: LengthDistribution) -> np.ndarray:
    """A possession's mean actions after the first, their variance less that mean, and its shots."""
    settled, scrappy, w = lengths.p_k / (1 - lengths.p_k), lengths.b / (1 - lengths.b), lengths.w
    kept = w * settled + (1 - w) * scrappy
    excess = 2 * (w * settled**2 + (1 - w) * scrappy**2) - kept**2
    return np.array([kept, excess, lengths.p_s * (1 + kept)])


def draw_totals(
    summed: np.ndarray, possessions: np.ndarray | int, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """The actions and the shots of so many possessions, from the sum of their `moments`.

    A sum of geometric lengths is negative binomial, and this one has the same mean and variance.
    """
    kept, excess, shots = summed.clip(1e-12)
    actions = possessions + rng.poisson(rng.gamma(kept**2 / excess, excess / kept))
    return actions, rng.binomial(possessions, (shots / np.maximum(possessions, 1)).clip(0, 1))


def side_totals(
    segments: Segments, spec: ModelSpec, draws: Mapping[str, np.ndarray], rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """`draw_totals` by (draw, side)."""
    summed = [
        segments.by_side(moments(segments.distribution(spec, batch)) * segments.possessions)
        for batch in in_batches(draws, BATCH)
    ]
    return draw_totals(np.hstack(summed), segments.by_side(segments.possessions), rng)
