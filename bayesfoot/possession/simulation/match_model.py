"""What a whole match adds to a possession fit, estimated from the fit's own matches.

The fit describes possessions one at a time. It doesn't say how many a match has, whose they are,
or how shots vary from day to day. See docs/simulation.md.
"""

from dataclasses import dataclass

import numpy as np
import xarray as xr

from bayesfoot.errors import InputError
from bayesfoot.inference.draws import flat_draws
from bayesfoot.inference.spec import ModelSpec, load_spec
from bayesfoot.inference.storage import spec_of
from bayesfoot.possession.lengths.design import Design, counts_of
from bayesfoot.possession.lengths.effects import distribution_from_effects, effects_of
from bayesfoot.possession.simulation.match_effects import ROOT_2, JointEffects, sum_and_difference
from bayesfoot.possession.simulation.regression import regress

MATCHES = 4000  # simulated for each fixture
REWEIGHTED_DRAWS = 400
SHOT_DRAWS = 40


@dataclass(frozen=True)
class Played:
    """The fit's matches, by (side, match). `sides` are rows of its design."""

    sides: np.ndarray
    possessions: np.ndarray
    actions: np.ndarray
    shots: np.ndarray
    at_home: np.ndarray  # by match: 1 if the first side is at home, -1 if the second is, or 0

    @classmethod
    def of(cls, fit: xr.DataTree) -> "Played":
        counts = counts_of(fit)
        design, rows = Design.of(counts), counts.sides.groupby("match").indices.values()
        sides = np.transpose([pair for pair in rows if len(pair) == 2])
        if not sides.size:
            raise InputError(f"{fit.attrs['title']} has no match in which both teams had the ball.")
        begun = design.shot + design.loss + design.censored
        totals = (design.by_side(n)[sides] for n in (begun, begun * design.length, design.shot))
        home = counts.sides.reindex(columns=["home"], fill_value=0)["home"].to_numpy(int)
        return cls(sides, *totals, at_home=home[sides[0]] - home[sides[1]])  # type: ignore[misc]


@dataclass(frozen=True)
class Clock:
    """Draws of the line that log(possessions) follows in log(mean length), over both sides."""

    level: np.ndarray
    slope: np.ndarray
    spread: np.ndarray
    usual_length: float

    @classmethod
    def estimate(cls, played: Played, spec: ModelSpec, rng: np.random.Generator) -> "Clock":
        possessions, actions = played.possessions.sum(axis=0), played.actions.sum(axis=0)
        usual, priors = actions.sum() / possessions.sum(), spec.priors
        terms = [
            (np.ones(len(actions)), priors["clock_level"]),
            (np.log(actions / possessions / usual), priors["clock_slope"]),
        ]
        level, slope, sd = regress(np.log(possessions), terms, priors["sd_clock"], 0, MATCHES, rng)
        return cls(level, slope, sd, usual)

    def draw(self, mean_length: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """How many possessions of each mean length, by (match, ...), would fill the match."""
        level = rng.normal(self.level, self.spread)[:, None]
        return np.exp(level) * (mean_length / self.usual_length) ** self.slope[:, None]


@dataclass(frozen=True)
class Split:
    """Possessions nearly alternate, but a side that keeps the ball also restarts more of them."""

    slope: np.ndarray
    home: np.ndarray
    spread: np.ndarray

    @classmethod
    def estimate(cls, played: Played, spec: ModelSpec, rng: np.random.Generator) -> "Split":
        lengths, priors = np.log(played.actions / played.possessions), spec.priors
        terms = [
            (lengths[0] - lengths[1], priors["split_slope"]),
            (played.at_home, priors["split_home"]),
        ]
        odds = played.possessions[0] / played.possessions[1]
        return cls(*regress(np.log(odds), terms, priors["sd_split"], 0, MATCHES, rng))

    def draw(self, mean_length: np.ndarray, at_home: int, rng: np.random.Generator) -> np.ndarray:
        """The first side's share of the possessions, from mean lengths by (match, side)."""
        line = self.slope * np.log(mean_length[:, 0] / mean_length[:, 1]) + self.home * at_home
        return 1 / (1 + np.exp(-rng.normal(line, self.spread)))


@dataclass(frozen=True)
class ShotFactor:
    """Shots over those that the fit expects, as the sum and the difference of the two sides'."""

    sum_slope: np.ndarray
    sum_spread: np.ndarray
    difference_slope: np.ndarray
    home: np.ndarray
    difference_spread: np.ndarray

    @classmethod
    def estimate(
        cls, fit: xr.DataTree, played: Played, spec: ModelSpec, rng: np.random.Generator
    ) -> "ShotFactor":
        levels = Design.of(counts_of(fit)).levels(played.sides.ravel())
        draws, priors, parts = flat_draws(fit, SHOT_DRAWS), spec.priors, []
        on_the_day = distribution_from_effects(spec_of(fit), draws, np, **levels)
        del levels["match"]
        usual = distribution_from_effects(spec_of(fit), draws, np, **levels)
        shape = (-1, *played.sides.shape)
        days = np.log(on_the_day.mean_length / usual.mean_length).reshape(shape)
        count = -(-MATCHES // len(days))
        # A regression for each of several draws carries the fit's own uncertainty into these.
        for day, p_s in zip(days, on_the_day.p_s.reshape(shape), strict=True):
            expected = played.actions * p_s
            noise = (1 / expected - 1 / played.possessions).clip(0).mean(axis=0)  # binomial
            excess = sum_and_difference(*(played.shots / expected - 1))
            terms = [[(column, priors["shot_slope"])] for column in sum_and_difference(*day)]
            terms[1].append((ROOT_2 * played.at_home, priors["shot_home"]))
            both = zip(excess, terms, strict=True)
            parts.append(
                np.vstack([regress(*on, priors["sd_shot"], noise, count, rng) for on in both])
            )
        return cls(*np.hstack(parts)[:, :MATCHES])

    def draw(self, day: np.ndarray, at_home: int, rng: np.random.Generator) -> np.ndarray:
        """By (match, side), as is `day`: the log of the day's mean length over the usual one."""
        day_sum, day_difference = sum_and_difference(*day.T)
        edge = self.difference_slope * day_difference + ROOT_2 * at_home * self.home
        logs = sum_and_difference(
            rng.normal(self.sum_slope * day_sum, self.sum_spread),
            rng.normal(edge, self.difference_spread),
        )
        # Less half its variance, so that the scatter adds no shots on average.
        return np.exp(np.array(logs) - (self.sum_spread**2 + self.difference_spread**2) / 4).T


@dataclass(frozen=True)
class MatchModel:
    effects: JointEffects
    clock: Clock
    split: Split
    shots: ShotFactor

    @classmethod
    def estimate(cls, fit: xr.DataTree, rng: np.random.Generator) -> "MatchModel":
        spec, played = load_spec("simulation", ["simulation"]), Played.of(fit)
        draws, names = flat_draws(fit, REWEIGHTED_DRAWS), varying_by_match(spec_of(fit))
        effects = np.stack([draws[f"match_effect_{name}"].T[played.sides] for name in names], -1)
        spreads = np.stack([draws[f"sd_match_{name}"] for name in names], -1)
        return cls(
            JointEffects.estimate(effects, spreads, played.at_home, spec, rng),
            Clock.estimate(played, spec, rng),
            Split.estimate(played, spec, rng),
            ShotFactor.estimate(fit, played, spec, rng),
        )


def shot_spread(fit: xr.DataTree, count: int, rng: np.random.Generator) -> np.ndarray:
    """Draws of how much a side's shots per action vary by day, as a share of the usual."""
    played, priors = Played.of(fit), load_spec("simulation", ["simulation"]).priors
    levels = Design.of(counts_of(fit)).levels(played.sides.ravel())
    del levels["match"]
    usual = distribution_from_effects(spec_of(fit), flat_draws(fit, SHOT_DRAWS), np, **levels)
    expected = played.actions.ravel() * usual.p_s.mean(axis=0)
    terms = [(np.ones(len(expected)), priors["shot_level"])]
    excess = played.shots.ravel() / expected - 1
    return regress(excess, terms, priors["sd_shot"], 1 / expected, count, rng)[-1]


def varying_by_match(spec: ModelSpec) -> list[str]:
    return [parameter for level, parameter in effects_of(spec) if level == "match"]
