"""What is usual for a side: ordinary matches with this one's teams, venue, score and numbers.

A fit knows what each state of the game does to a side. But a side that is long behind, or down to
ten, is also more likely to be having a bad day. So both baselines allow for the *course* of the
match too, which is a side's mean lead and mean extra players.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property, partial

import numpy as np
import pandas as pd
import xarray as xr

from bayesfoot.data.leagues import COUNTED_LEAGUES, find_league, league_sides
from bayesfoot.errors import InputError
from bayesfoot.inference.logistic import Regression, pooled_logistic
from bayesfoot.inference.spec import load_spec
from bayesfoot.inference.storage import spec_of
from bayesfoot.possession.automata.automaton import AUTOMATA, Automaton
from bayesfoot.possession.automata.bundled import built_in, league_transitions
from bayesfoot.possession.automata.chain import LOSS
from bayesfoot.possession.automata.transitions import BY_PHASE, Transitions
from bayesfoot.possession.context import term_matrix
from bayesfoot.possession.groups import table_in
from bayesfoot.possession.lengths.design import Design, counts_of
from bayesfoot.possession.lengths.effects import varying_by
from bayesfoot.possession.simulation.forecaster import Forecaster

COURSE = ["lead", "extra_players"]
SD_SLOPE = 0.2  # the prior of the course's effects, in log-odds; it matters only with few matches


@dataclass(frozen=True)
class PlayBaseline(Forecaster):
    """The usual keeping and shots. In another season every team is a stranger, by any name."""

    is_same_season: bool = True

    @classmethod
    @cache
    def of_league(cls, name: str) -> "PlayBaseline":
        return cls.of(name)

    @cached_property
    def sides(self) -> pd.DataFrame:
        return table_in(self.fit, "side")

    def place_of(self, team: str) -> int | None:
        return super().place_of(team) if self.is_same_season else None

    @cached_property
    def slopes(self) -> np.ndarray:
        """What the course adds to the log-odds of keeping the ball, beyond the model's account."""
        segments = Design.of(counts_of(self.fit), self.terms, split=True)
        values = {name: draws.mean(axis=0) for name, draws in self.draws.items()}
        for name in varying_by(self.spec, "match"):
            values[f"match_effect_{name}"] = np.zeros(len(segments.team))
        finished, seen = segments.possessions, segments.actions
        expected = segments.distribution(self.spec, values).mean_length * finished
        ends, seen, expected = map(segments.by_side, (finished, seen, expected))
        has_kept = seen > ends
        surprise = np.log((seen - ends)[has_kept] / (expected - ends)[has_kept])
        course = _courses(segments.states, segments.side, finished)[has_kept]
        ridge = np.mean(surprise**2) / SD_SLOPE**2 * np.eye(len(COURSE))
        return np.linalg.solve(course.T @ course + ridge, surprise @ course)


@dataclass(frozen=True)
class ZoneBaseline:
    """The usual log-odds that an action ends a move without a shot, pooled from the counts `data`.

    Each of the `zones` has its own regression, since a press or a lead doesn't move them all alike.
    """

    automaton: Automaton
    data: Transitions
    sides: pd.DataFrame
    zones: dict[str, Regression]
    title: str
    is_same_season: bool = True

    @classmethod
    def of(cls, fit: xr.DataTree) -> "ZoneBaseline":
        """Pool the counts that an automaton was fitted to."""
        automaton = Automaton.of(spec_of(fit))
        if not (automaton.is_football and {"x"} <= set(automaton.columns) <= {"x", "y", "type"}):
            raise InputError(
                f"The states of {automaton.name} aren't areas of the pitch. A match needs a fit "
                "of `zones`, or of your own areas by `x` and `y`."
            )
        return cls.pooled(Transitions.of(fit), automaton, fit.attrs["title"])

    @classmethod
    @cache
    def of_league(cls, name: str) -> "ZoneBaseline":
        league, automaton = find_league(name), built_in("zones")
        return cls.pooled(league_transitions(league, automaton), automaton, league.title)

    @classmethod
    def pooled(cls, data: Transitions, automaton: Automaton, title: str = "") -> "ZoneBaseline":
        context, priors = data.context, load_spec("zones", AUTOMATA).priors
        side, possessions = context.side, data.segments[BY_PHASE].sum(axis=1).to_numpy()
        course = _courses(data.segments, side, possessions)
        sds = priors["sd_league"].distribution.mean(), priors["state_keep"].distribution.std()
        spreads = (priors[f"sd_{name}_keep"].distribution for name in ("team", "opponent", "match"))
        regression = partial(
            pooled_logistic,
            pools=[np.eye(who.max() + 1)[who[side]] for who in (context.team, context.opponent)],
            terms=np.c_[np.ones(len(side)), context.matrix, course[side]],
            unit=side,
            sd_terms=np.repeat([*sds, SD_SLOPE], [1, len(context.terms), len(COURSE)]),
            scales=np.sqrt([spread.moment(2) for spread in spreads]),
        )
        by_zone = zip(data.states, data.fates.sum(axis=1).swapaxes(0, 1), strict=True)
        zones = {zone: regression(fates[:, LOSS], fates.sum(axis=1)) for zone, fates in by_zone}
        return cls(automaton, data, data.sides, zones, title)

    def knows(self, team: str) -> bool:
        return bool(self._named(self.data.teams, team).any())

    def log_odds(
        self, zone: str, team: str, opponent: str, states: pd.DataFrame, course: np.ndarray
    ) -> tuple[float, float]:
        """Return the mean and sd for a new match, whose actions in the zone had these `states`.

        A stranger is any team of this league.
        """
        fitted, context = self.zones[zone], self.data.context
        us, them = self._named(context.teams, team), self._named(context.opponents, opponent)
        row = np.r_[us, them, 1, term_matrix(states, context.terms).mean(axis=0), course]
        is_new = [not us.any(), not them.any(), True]
        variance = row @ fitted.covariance @ row + fitted.spreads**2 @ is_new
        return row @ fitted.mean, np.sqrt(variance)

    def _named(self, names: Sequence[str], name: str) -> np.ndarray:
        return np.array([one.casefold() == name.casefold() for one in names]) & self.is_same_season


def course_of(states: pd.DataFrame) -> np.ndarray:
    """Return a side's course, from the state of each of its possessions."""
    return states[COURSE].mean().to_numpy()


def _courses(states: pd.DataFrame, side: np.ndarray, possessions: np.ndarray) -> np.ndarray:
    """Return every side's course, from segments with so many `possessions` each."""
    totals = states[COURSE].mul(possessions, axis=0).groupby(side).sum().to_numpy()
    return totals / np.bincount(side, possessions).clip(1)[:, None]


def league_of(matches: pd.DataFrame) -> str | None:
    """Return the bundled league that has all these matches, from rows of `match, date, team`.

    A league has a match by its id and a team, or by its date and both teams. Names alone don't
    tell, since a club's women, its youth and its later sides all share one.
    """
    asked = matches[["match", "date", "team"]].drop_duplicates()
    asked["team"] = asked["team"].str.casefold()
    for league in COUNTED_LEAGUES:
        sides = league_sides(find_league(league))
        both = asked.merge(sides, left_on="team", right_on=sides["team"].str.casefold())
        that_day = both.loc[both["date_x"] == both["date_y"], ["match_x", "match_y"]]
        is_held = (both["match_x"] == both["match_y"]) | that_day.duplicated()
        if asked["match"].isin(both.loc[is_held, "match_x"]).all():
            return league
    return None
