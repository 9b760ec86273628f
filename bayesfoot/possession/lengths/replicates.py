"""The observed matches, played again under the posterior."""

from dataclasses import dataclass

import numpy as np
import xarray as xr

from bayesfoot.inference.checks import CHECK_DRAWS
from bayesfoot.inference.draws import flat_draws
from bayesfoot.inference.storage import spec_of
from bayesfoot.possession.lengths.design import Design, counts_of
from bayesfoot.possession.lengths.distribution import LengthDistribution
from bayesfoot.possession.lengths.effects import distribution_from_effects, effects_of

LAST_BIN = 40  # histograms have the lengths 1 to 39, and 40 on


@dataclass(frozen=True)
class Histograms:
    """Possessions by length: as observed (team, bin), and replicated and expected (draw, ...)."""

    observed: np.ndarray
    replicated: np.ndarray
    expected: np.ndarray

    def of(self, teams: list[int]) -> "Histograms":
        """These teams' histograms, added up."""
        parts = (self.observed, self.replicated, self.expected)
        return Histograms(*(part[..., teams, :].sum(axis=-2) for part in parts))


@dataclass(frozen=True)
class Replicates:
    """Each side has as many possessions as it really finished; censored ones are left aside."""

    design: Design
    lengths: Histograms
    shots: Histograms
    observed_keep_rate: np.ndarray  # by side
    replicated_keep_rate: np.ndarray  # by draw and side, with new match effects

    def groups(self) -> list[tuple[str | None, list[int]]]:
        """The league (None) and then each team, with the teams that it is made of."""
        teams = self.design.teams
        return [(None, list(range(len(teams)))), *((team, [i]) for i, team in enumerate(teams))]


def replicate(fit: xr.DataTree) -> Replicates:
    """Simulates the data again for `CHECK_DRAWS` draws; the same each time for one fit."""
    rng = np.random.default_rng(fit.attrs["seed"])
    spec, design, draws = spec_of(fit), Design.of(counts_of(fit)), flat_draws(fit, CHECK_DRAWS)
    ended = design.shot + design.loss
    possessions = design.by_side(ended).astype(int)
    sides = design.levels()
    lengths, shots = _histograms(distribution_from_effects(spec, draws, np, **sides), design, rng)

    # The fitted match effects follow each match's keep rate, so they could never miss its spread.
    for level, parameter in effects_of(spec):
        if level == "match":
            name = f"match_effect_{parameter}"
            draws[name] = rng.normal(0, draws[f"sd_match_{parameter}"][:, None], draws[name].shape)
    new_matches = distribution_from_effects(spec, draws, np, **sides)
    with np.errstate(invalid="ignore"):  # a side that finished no possession has no keep rate
        observed = 1 - possessions / design.by_side(ended * design.length)
        replicated = 1 - possessions / total_actions(new_matches, possessions, rng)
    return Replicates(design, lengths, shots, observed, replicated)


def _histograms(
    law: LengthDistribution, design: Design, rng: np.random.Generator
) -> tuple[Histograms, Histograms]:
    """Plays all the possessions of all the sides forward together, an action at a time."""
    plays_for = np.eye(len(design.teams))[design.team]
    total = design.by_side(design.shot + design.loss)
    alive = np.broadcast_to(total.astype(int), law.p_k.shape)
    survival, shot_so_far, bins = np.ones(alive.shape), 0.0, []
    for x in range(1, LAST_BIN + 1):
        if x < LAST_BIN:
            surviving, shot = law.survival(x + 1), law.shot_hazard(x) * survival
        else:
            surviving, shot = 0 * survival, law.p_s * law.mean_length - shot_so_far
        end = survival - surviving
        ended = rng.binomial(alive, _ratio(end, survival))
        shots = rng.binomial(ended, _ratio(shot, end))
        bins.append([part @ plays_for for part in (ended, total * end, shots, total * shot)])
        alive, survival, shot_so_far = alive - ended, surviving, shot_so_far + shot
    ended, expected, shots, expected_shots = np.moveaxis(np.array(bins), 0, -1).clip(0)

    def observed(per_cell: np.ndarray) -> np.ndarray:
        counts = np.zeros((len(design.teams), LAST_BIN))
        place = (design.team[design.side], np.minimum(design.length, LAST_BIN) - 1)
        np.add.at(counts, place, per_cell)
        return counts

    return (
        Histograms(observed(design.shot + design.loss), ended, expected),
        Histograms(observed(design.shot), shots, expected_shots),
    )


def _ratio(part: np.ndarray, whole: np.ndarray) -> np.ndarray:
    """A conditional probability that stays one when its condition has underflowed."""
    return np.clip(part / np.maximum(whole, np.finfo(float).tiny), 0, 1)


def total_actions(
    law: LengthDistribution, possessions: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """A sum of geometric lengths is negative binomial: here a Poisson with a gamma mean."""
    settled = rng.binomial(possessions, law.w)
    mean_kept = rng.gamma(settled, law.p_k / (1 - law.p_k))
    mean_kept += rng.gamma(possessions - settled, law.b / (1 - law.b))
    return possessions + rng.poisson(mean_kept)
