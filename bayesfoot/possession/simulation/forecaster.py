"""The one account of a new match: the predictive distribution of a possession fit."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, Self

import numpy as np
import pandas as pd
import xarray as xr
from scipy.special import expit

from bayesfoot.data.counts import STATE
from bayesfoot.data.leagues import COUNTED_LEAGUES, LEAGUES
from bayesfoot.errors import InputError, unknown
from bayesfoot.inference.draws import flat_draws
from bayesfoot.inference.fits import FitSource, load_fit
from bayesfoot.inference.spec import ModelSpec
from bayesfoot.inference.storage import spec_of
from bayesfoot.possession.context import new_match_effects, term_matrix
from bayesfoot.possession.groups import team_names, terms_of
from bayesfoot.possession.lengths.clock import Played
from bayesfoot.possession.lengths.design import counts_of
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
from bayesfoot.possession.simulation.completing import completed, league_finishing

type Venue = Literal["home", "away", "neutral"]

AT_HOME = {"home": 1, "away": -1, "neutral": 0}
DRAWS = 2000  # of the posterior
PART_OF_A_MATCH = "By their `period` and `time`, the fit's matches last only part of the 90 minutes"
_TABLES = {league.name for league in LEAGUES} - {*COUNTED_LEAGUES}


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
