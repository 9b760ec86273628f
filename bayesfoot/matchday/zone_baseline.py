"""How often a team's moves usually break down in each zone, pooled from counts with no sampler.

Each zone has its own logistic regression, since a press or a lead doesn't move all zones alike.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd
import xarray as xr

from bayesfoot.data.leagues import find_league
from bayesfoot.errors import InputError
from bayesfoot.inference.logistic import Regression, pooled_logistic
from bayesfoot.inference.spec import load_spec
from bayesfoot.inference.storage import spec_of
from bayesfoot.matchday.course import COURSE, SD_SLOPE, courses
from bayesfoot.possession.automata.automaton import AUTOMATA, Automaton
from bayesfoot.possession.automata.bundled import built_in, league_transitions
from bayesfoot.possession.automata.chain import LOSS
from bayesfoot.possession.automata.transitions import BY_PHASE, Transitions
from bayesfoot.possession.context import term_matrix


@dataclass(frozen=True)
class ZoneBaseline:
    """By zone, the log-odds that an action is lost. `terms` are those of the game's state.

    Unless the match is of the season of these `sides`, every team is a stranger.
    """

    automaton: Automaton
    title: str
    source: str
    teams: list[str]
    opponents: list[str]
    terms: list[str]
    zones: dict[str, Regression]
    sides: pd.DataFrame
    is_same_season: bool = True

    @classmethod
    def of(cls, fit: xr.DataTree) -> "ZoneBaseline":
        """From the counts that an automaton was fitted to."""
        automaton = Automaton.of(spec_of(fit))
        if not (automaton.is_football and {"x"} <= set(automaton.columns) <= {"x", "y", "type"}):
            raise InputError(
                f"The states of {automaton.name} aren't areas of the pitch. A match needs a fit "
                "of `zones`, or of your own areas by `x` and `y`."
            )
        return cls.pooled(Transitions.of(fit), automaton, fit.attrs["title"], fit.attrs["source"])

    @classmethod
    def of_league(cls, name: str) -> "ZoneBaseline":
        league, automaton = find_league(name), built_in("zones")
        return cls.pooled(
            league_transitions(league, automaton), automaton, league.title, league.source
        )

    @classmethod
    def pooled(
        cls, data: Transitions, automaton: Automaton, title: str = "", source: str = ""
    ) -> "ZoneBaseline":
        context, priors = data.context, load_spec("zones", AUTOMATA).priors
        level, state = priors["sd_league"].distribution, priors["state_keep"].distribution
        spreads = (priors[f"sd_{name}_keep"].distribution for name in ("team", "opponent", "match"))
        course = courses(
            data.segments, context.side, data.segments[BY_PHASE].sum(axis=1).to_numpy()
        )
        regression = partial(
            pooled_logistic,
            pools=[
                np.eye(len(data.teams))[context.team[context.side]],
                np.eye(len(context.opponents))[context.opponent[context.side]],
            ],
            terms=np.c_[np.ones(len(context.side)), context.matrix, course[context.side]],
            unit=context.side,
            sd_terms=np.repeat(
                [level.mean(), state.std(), SD_SLOPE], [1, len(context.terms), len(COURSE)]
            ),
            scales=np.sqrt([spread.moment(2) for spread in spreads]),
        )
        zones = {
            zone: regression(fates[:, LOSS], fates.sum(axis=1))
            for zone, fates in zip(data.states, data.fates.sum(axis=1).swapaxes(0, 1), strict=True)
        }
        names = data.teams, context.opponents, list(context.terms)
        return cls(automaton, title, source, *names, zones, data.sides)

    def knows(self, team: str) -> bool:
        return bool(self._named(self.teams, team).any())

    def log_odds(
        self, zone: str, team: str, opponent: str, states: pd.DataFrame, course: np.ndarray
    ) -> tuple[float, float]:
        """The mean and sd for a new match, whose actions in the zone were in these `states`.

        A stranger is any team of this league.
        """
        fitted = self.zones[zone]
        us, them = self._named(self.teams, team), self._named(self.opponents, opponent)
        row = np.r_[us, them, 1, term_matrix(states, self.terms).mean(axis=0), course]
        is_new = [not us.any(), not them.any(), True]
        variance = row @ fitted.covariance @ row + fitted.spreads**2 @ is_new
        return row @ fitted.mean, np.sqrt(variance)

    def _named(self, names: Sequence[str], name: str) -> np.ndarray:
        is_named = np.array([one.casefold() == name.casefold() for one in names], bool)
        return is_named & self.is_same_season
