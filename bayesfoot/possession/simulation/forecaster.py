"""The one account of a new match: the predictive distribution of a possession fit."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal, Self

import numpy as np
import pandas as pd
import xarray as xr
from scipy.special import expit

from bayesfoot.data.counts import STATE, Counts
from bayesfoot.data.leagues import COUNTED_LEAGUES, LEAGUES
from bayesfoot.errors import InputError, unknown
from bayesfoot.inference.draws import flat_draws
from bayesfoot.inference.fits import FitSource, load_fit
from bayesfoot.inference.spec import ModelSpec, load_spec
from bayesfoot.inference.storage import spec_of
from bayesfoot.possession.context import FACTORS, new_match_effects, term_matrix
from bayesfoot.possession.groups import team_names, terms_of
from bayesfoot.possession.lengths.clock import Played, scatter
from bayesfoot.possession.lengths.design import cells_with_scores, counts_of
from bayesfoot.possession.lengths.distribution import LengthDistribution
from bayesfoot.possession.lengths.effects import (
    distribution_from_logits,
    finishing,
    finishing_at,
    following_control,
    in_states,
    logits_from_effects,
    varying_by,
)
from bayesfoot.possession.lengths.replicates import draw_totals, moments
from bayesfoot.possession.published.table import is_of_table

type Venue = Literal["home", "away", "neutral"]

AT_HOME = {"home": 1, "away": -1, "neutral": 0}
DRAWS = 2000  # of the posterior
PART_OF_A_MATCH = "By their `period` and `time`, the fit's matches last only part of the 90 minutes"
_TABLES = {league.name for league in LEAGUES} - {*COUNTED_LEAGUES}
EFFECT_DRAWS = 400


@dataclass(frozen=True)
class Forecaster:
    """`draws` are of what lasts from one match to the next, and `terms` are those of the state."""

    fit: xr.DataTree
    spec: ModelSpec
    draws: Mapping[str, np.ndarray]
    terms: Sequence[str]
    played: Played

    @classmethod
    def of(cls, fit: FitSource) -> Self:
        if isinstance(fit, str | Path) and str(fit) in _TABLES:
            raise _only_a_table(str(fit))
        fit = load_fit(fit, kind="possession")
        if is_of_table(fit):
            raise _only_a_table(fit.attrs["title"])
        posterior, counts = fit["posterior"].data_vars, counts_of(fit)
        lasting = [str(name) for name, values in posterior.items() if "side" not in values.dims]
        spec, draws, terms = spec_of(fit), flat_draws(fit, DRAWS, variables=lasting), terms_of(fit)
        if "sd_clock" not in spec.priors:
            spec, draws, terms = completed(fit, counts, draws)
        if "p_goal" not in draws:
            draws |= league_finishing(counts, len(draws["league_p_k"]), fit.attrs["seed"])
        return cls(fit, spec, draws, terms, Played.of(counts))

    @property
    def title(self) -> str:
        return str(self.fit.attrs["title"])

    @property
    def teams(self) -> list[str]:
        return team_names(self.fit)

    @property
    def caveat(self) -> str:
        """What a user should know of the fit's goals, if anything."""
        said = [] if self.played.phases.all() else [f"{PART_OF_A_MATCH}, and so do its new ones."]
        if "side_goals" not in self.fit["data"]:
            said.append(
                "The fit's events show no goals, so every team finishes at an assumed rate."
            )
        elif "p_goal" not in self.draws:
            said.append(
                "This fit doesn't tell teams apart by their finishing, so all have the league's. "
                "A new fit of the model mixture does."
            )
        return " ".join(said)

    def place_of(self, team: str) -> int | None:
        for names, name in ((self.teams, team), (map(str.casefold, self.teams), team.casefold())):
            if name in (known := list(names)):
                return known.index(name)
        return None

    def new_match(
        self, team: str, opponent: str, venue: str, count: int, rng: np.random.Generator
    ) -> "NewMatch":
        """`count` draws of a match, with `team` at the `venue`. A stranger is any of the league.

        Each draw has the same posterior draw in every match, so matches add up to a season.
        """
        if venue not in AT_HOME:
            raise unknown("venue", venue, AT_HOME)
        chosen = np.arange(count) * len(self.draws["league_p_k"]) // count
        places, values = [self.place_of(name) for name in (team, opponent)], {}

        def of_both(effects: np.ndarray, spread: np.ndarray) -> np.ndarray:
            both = [rng.normal(0, spread) if at is None else effects[chosen, at] for at in places]
            return np.column_stack(both)

        for name, draws in self.draws.items():
            spread = "sd_" + name.removeprefix("residual_").replace("_effect", "")
            if draws.ndim == 2 and spread in self.draws:  # pooled effects, by team
                values[name] = of_both(draws, self.draws[spread][chosen])
            else:
                values[name] = draws[chosen]
        for name in varying_by(self.spec, "match"):
            values[f"match_effect_{name}"] = new_match_effects(values, name, np.array([1, 0]), rng)
        return NewMatch(self, values | following_control(values), AT_HOME[venue])


@dataclass(frozen=True)
class NewMatch:
    """`values` are the model's variables by draw, for a league of the two sides, 0 and 1."""

    forecaster: Forecaster
    values: Mapping[str, np.ndarray]
    at_home: int

    def lengths(self, side: int, states: pd.DataFrame) -> LengthDistribution:
        """By (draw, state), for a table like that of `states_of`."""
        spec, terms = self.forecaster.spec, self.forecaster.terms
        index = {level: np.repeat(at, len(states)) for level, at in _levels(side).items()}
        matrix = term_matrix(states.assign(at_home=self.at_home * (1 - 2 * side)), terms)
        logits = logits_from_effects(spec, self.values, np, **index)
        logits = in_states(logits, self.values, matrix, [side], states["lead"])
        return distribution_from_logits(spec, logits, self.values, np)

    def replay(
        self, side: int, states: pd.DataFrame, rng: np.random.Generator
    ) -> dict[str, np.ndarray]:
        """A side's `actions` and `shots` by draw, given the state of each of its possessions."""
        counted = states[STATE].value_counts(sort=False).reset_index()
        summed = moments(self.lengths(side, counted)) @ counted["count"].to_numpy()
        return dict(zip(("actions", "shots"), draw_totals(summed, len(states), rng), strict=True))

    def conversion(self, side: int, lead: np.ndarray) -> np.ndarray:
        """The chance that a shot scores, by (draw, lead). The shot may be a penalty."""
        values = self.values
        level = finishing(values, np, **_levels(side))
        usual = expit(level + finishing_at(values, lead))
        share, penalty = values["penalty_share"][:, None], values["penalty_conversion"][:, None]
        return (1 - share) * usual + share * penalty


def _levels(side: int) -> dict[str, list[int]]:
    return {"team": [side], "opponent": [1 - side], "match": [side]}


def _only_a_table(name: str) -> InputError:
    return InputError(
        f"{name} is a published table, which doesn't say how much matches differ. A match needs a "
        f"fit of events, or one of {', '.join(COUNTED_LEAGUES)}."
    )


def completed(
    fit: xr.DataTree, counts: Counts, draws: Mapping[str, np.ndarray]
) -> tuple[ModelSpec, dict[str, np.ndarray], list[str]]:
    """The specification, the draws and the terms of the state, as if of `mixture`.

    It is for a model that lacks what a new match needs: `simple`, `adjusted`, or one of 0.1.0. Each
    of `mixture`'s terms is given the normal approximation to its posterior, from the fit's own
    matches and their effects, under `mixture`'s prior. Such a fit knows no state but the venue.
    """
    spec, priors = spec_of(fit), load_spec("mixture", ["mixture"]).priors
    played, size = Played.of(counts), len(draws["league_p_k"])
    rng = np.random.default_rng(fit.attrs["seed"])
    found: dict[str, np.ndarray] = {}

    def update(names: list[str], score: np.ndarray, information: np.ndarray) -> None:
        """Draw the `names`, given the log-likelihood's gradient and curvature at 0."""
        mean, variance = np.transpose([priors[name].distribution.stats() for name in names])
        covariance = np.linalg.inv(information + np.diag(1 / variance))
        drawn = rng.multivariate_normal(covariance @ (score + mean / variance), covariance, size)
        found.update(zip(names, drawn.T, strict=True))

    for name, line in played.lines().items():
        x, y = np.column_stack(list(line.terms.values())), line.observed
        residuals, usual = y - x @ np.linalg.lstsq(x, y)[0], priors[f"sd_{name}"].distribution
        variance = (residuals @ residuals + 3 * usual.median() ** 2) / (len(y) + 1)
        found[f"sd_{name}"] = np.full(size, np.sqrt(variance))
        weight = scatter(np.sqrt(variance)) ** -2
        update(list(line.terms), weight * x.T @ y, weight * x.T @ x)

    names = varying_by(spec, "match")
    fitted = flat_draws(fit, EFFECT_DRAWS, variables=[f"match_effect_{name}" for name in names])
    effects = np.stack(list(fitted.values()), axis=-1)[:, played.sides]  # draw, side, match, name
    variance = np.array([np.mean(draws[f"sd_match_{name}"] ** 2) for name in names])
    scores, matches = effects.mean(axis=0) / variance, played.sides.shape[1]
    unresolved = (effects / variance - scores).reshape(-1, len(names))
    information = np.diag(1 / variance) - unresolved.T @ unresolved / max(len(unresolved), 1)
    sizes, directions = np.linalg.eigh(information)
    information = (directions * sizes.clip(0)) @ directions.T
    update(
        [f"corr_match_{name}" for name in names],
        variance * (scores[0] * scores[1]).sum(axis=0),
        matches * information**2 * np.outer(variance, variance),
    )
    found |= {key: found[key].clip(-0.9, 0.9) for key in found if key.startswith("corr_")}

    venue = played.at_home / 2
    if terms := list(FACTORS["venue"].terms.values()) if venue.any() else []:
        gradient = (venue[..., None] * scores).sum(axis=(0, 1))
        update([f"state_{name}" for name in names], gradient, (venue**2).sum() * information)
        expected = played.possessions * played.shots.sum() / played.possessions.sum()
        gradient, weight = (venue * (played.shots - expected)).sum(), (venue**2 * expected).sum()
        update(["state_shot_share"], np.array([gradient]), np.array([[weight]]))
        found |= {key: found[key][:, None] for key in found if key.startswith("state_")}

    found["sd_match_shot_share"] = np.full(
        size, priors["sd_match_shot_share"].distribution.median()
    )
    varying = {**spec.priors, "sd_match_shot_share": priors["sd_match_shot_share"]}
    return replace(spec, priors=varying), {**draws, **found}, terms


def league_finishing(counts: Counts, size: int, seed: int) -> dict[str, np.ndarray]:
    """Draws for a fit with no finishing, in which all shots have the same chance of a goal.

    That chance takes in penalties and own goals. With no goals in the events, it is the prior's.
    """
    alpha, beta = load_spec("mixture", ["mixture"]).priors["conversion"].parameters.values()
    if "goals" in counts.sides:
        goals, shots = counts.sides["goals"].sum(), cells_with_scores(counts)["shot"].sum()
        alpha, beta = alpha + goals, beta + max(shots - goals, 0)
    absent = ("penalty_share", "penalty_conversion", "own_goal_rate")
    return dict.fromkeys(absent, np.zeros(size)) | {
        "conversion": np.random.default_rng(seed).beta(alpha, beta, size),
        "finishing_lead": np.zeros((size, len(FACTORS["lead"].terms))),
    }
