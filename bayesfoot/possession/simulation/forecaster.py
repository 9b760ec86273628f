"""The one account of a new match: the predictive distribution of a possession fit."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
import xarray as xr

from bayesfoot.data.counts import MOST_LEAD, PHASES, STATE
from bayesfoot.data.leagues import COUNTED_LEAGUES, LEAGUES
from bayesfoot.errors import InputError, unknown
from bayesfoot.inference.draws import flat_draws
from bayesfoot.inference.fits import FitSource, load_fit
from bayesfoot.inference.spec import ModelSpec
from bayesfoot.inference.storage import spec_of
from bayesfoot.possession.context import new_match_effects, term_matrix
from bayesfoot.possession.groups import team_names, terms_of
from bayesfoot.possession.lengths.clock import Played, scatter
from bayesfoot.possession.lengths.design import counts_of
from bayesfoot.possession.lengths.distribution import LengthDistribution
from bayesfoot.possession.lengths.effects import (
    LEVELS,
    distribution_from_logits,
    effects_of,
    in_states,
    logits_from_effects,
)
from bayesfoot.possession.lengths.replicates import draw_totals, moments
from bayesfoot.possession.published.table import is_of_table
from bayesfoot.possession.simulation.completing import completed

type Venue = Literal["home", "away", "neutral"]

AT_HOME = {"home": 1, "away": -1, "neutral": 0}
DRAWS = 2000  # of the posterior
ROOM = 3  # no simulated match has more than this many times the usual number of possessions
_TABLES = {league.name for league in LEAGUES} - {*COUNTED_LEAGUES}
# Those of a free-running match, in which nobody is sent off.
OPEN_STATES = pd.DataFrame(
    product(range(-MOST_LEAD, MOST_LEAD + 1), [0], range(PHASES)), columns=STATE
)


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
        return cls(fit, spec, draws, terms, Played.of(counts))

    @property
    def title(self) -> str:
        return str(self.fit.attrs["title"])

    @property
    def teams(self) -> list[str]:
        return team_names(self.fit)

    def place_of(self, team: str) -> int | None:
        for names, name in ((self.teams, team), (map(str.casefold, self.teams), team.casefold())):
            if name in (known := list(names)):
                return known.index(name)
        return None

    def new_match(
        self, team: str, opponent: str, venue: str, count: int, rng: np.random.Generator
    ) -> "NewMatch":
        """`count` draws of a match, with `team` at the `venue`. A stranger is any of the league."""
        if venue not in AT_HOME:
            raise unknown("venue", venue, AT_HOME)
        chosen = np.resize(rng.permutation(len(self.draws["league_p_k"])), count)
        values = {name: draws[chosen] for name, draws in self.draws.items()}
        places = [self.place_of(name) for name in (team, opponent)]

        def of_both(effects: str, spread: str) -> np.ndarray:
            both = [
                rng.normal(0, values[spread]) if place is None else values[effects][:, place]
                for place in places
            ]
            return np.column_stack(both)

        for level, name in effects_of(self.spec):
            values[f"{level}_effect_{name}"] = (
                new_match_effects(values, name, np.array([1, 0]), rng)
                if level == "match"
                else of_both(f"{level}_effect_{name}", f"sd_{level}_{name}")
            )
        if "reaction" in values:
            values["reaction"] = of_both("reaction", "sd_reaction")
        return NewMatch(self, values, AT_HOME[venue])


@dataclass(frozen=True)
class NewMatch:
    """`values` are the model's variables by draw, for a league of the two sides, 0 and 1."""

    forecaster: Forecaster
    values: Mapping[str, np.ndarray]
    at_home: int

    def lengths(self, side: int, states: pd.DataFrame) -> LengthDistribution:
        """By (draw, state), for a table like that of `states_of`."""
        spec, terms = self.forecaster.spec, self.forecaster.terms
        index = {
            level: np.full(len(states), 1 - side if level == "opponent" else side)
            for level in LEVELS
        }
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

    def play(self, long: int, rng: np.random.Generator) -> dict[str, np.ndarray]:
        """Totals by (draw, side), from possessions played in turn until the time is up.

        Shots become goals, and each possession has the score and the time at which it begins.
        """
        values, played = self.values, self.forecaster.played
        if not played.sides.size:
            raise InputError(
                f"{self.forecaster.title} has no match in which both teams had the ball."
            )
        both = [self.lengths(side, OPEN_STATES) for side in (0, 1)]
        # By (parameter, draw, side, state).
        table = np.stack([[one.p_k, one.b, one.w, *one.shot_shares] for one in both], axis=2)
        is_level = (OPEN_STATES["lead"] == 0).to_numpy()
        ours, theirs = (one.mean_length[:, is_level].mean(axis=1) for one in both)
        split = values["split_slope"] * np.log(ours / theirs) + values["split_home"] * self.at_home
        our_share = 1 / (1 + np.exp(-rng.normal(split, scatter(values["sd_split"]))))
        usual_turns = np.exp(rng.normal(values["clock_level"], scatter(values["sd_clock"])))

        names, count = ("possessions", "actions", "long_possessions", "shots", "goals"), len(split)
        totals = {name: np.zeros(2 * count, int) for name in names}
        table, first_side = table.reshape(len(table), -1), 2 * np.arange(count)
        elapsed, actions, kick_off = np.zeros(count), np.zeros(count), rng.random(count)
        for turn in range(1, int(ROOM * played.possessions.sum(axis=0).mean()) + 1):
            if not (is_on := elapsed < 1).any():
                break
            side = first_side + ((our_share * turn + kick_off) % 1 >= our_share)
            lead = (totals["goals"][side] - totals["goals"][side ^ 1]).clip(-MOST_LEAD, MOST_LEAD)
            phase = (elapsed * PHASES).astype(int).clip(0, PHASES - 1)
            state = side * len(OPEN_STATES) + (lead + MOST_LEAD) * PHASES + phase
            p_k, b, w, *shares = table.take(state, axis=1)
            length, is_shot = _possession(LengthDistribution(p_k, b, w, shares, both[0].steps), rng)
            is_goal = is_shot & (rng.random(count) < values["conversion"])
            for name, more in zip(
                names, (1, length, length >= long, is_shot, is_goal), strict=True
            ):
                totals[name][side] += more * is_on
            actions += length
            pace = (actions / turn / played.usual_length) ** values["clock_slope"]
            elapsed = np.where(is_on, (turn + 0.5) / (usual_turns * pace), 1)
        return {name: total.reshape(count, 2) for name, total in totals.items()}


def _only_a_table(name: str) -> InputError:
    return InputError(
        f"{name} is a published table, which doesn't say how much matches differ. A match needs a "
        f"fit of events, or one of {', '.join(COUNTED_LEAGUES)}."
    )


def _possession(lengths: LengthDistribution, rng: np.random.Generator) -> tuple[Any, Any]:
    """Its length, and whether it ends in a shot."""
    kind, luck, ending = rng.random((3, len(lengths.w)))
    keep = np.where(kind < lengths.w, lengths.p_k, lengths.b)
    length = 1 + (np.log1p(-luck) / np.log(keep)).astype(int)
    return length, ending < lengths.shot_given(length)
