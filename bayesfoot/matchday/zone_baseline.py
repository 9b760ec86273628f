"""How often a team's moves usually break down in each zone, pooled from counts with no sampler."""

from dataclasses import dataclass

import numpy as np
import xarray as xr
from scipy.special import expit, logit, softmax

from bayesfoot.data.leagues import find_league
from bayesfoot.errors import InputError
from bayesfoot.inference.priors import Prior
from bayesfoot.inference.spec import load_spec
from bayesfoot.inference.storage import spec_of
from bayesfoot.possession.automata.automaton import AUTOMATA, Automaton
from bayesfoot.possession.automata.bundled import built_in, league_transitions
from bayesfoot.possession.automata.chain import LOSS
from bayesfoot.possession.automata.context import Context
from bayesfoot.possession.automata.transitions import Transitions

GRID, SWEEPS = 40, 5


@dataclass(frozen=True)
class ZoneBaseline:
    """The `mean` and `sd` of a match's log-odds that an action is lost, by team and zone.

    They are against an average opponent, in a level game on neutral ground.
    """

    automaton: Automaton
    title: str
    source: str
    teams: list[str]
    mean: np.ndarray
    sd: np.ndarray

    @classmethod
    def of(cls, fit: xr.DataTree) -> "ZoneBaseline":
        """From the counts that an automaton was fitted to."""
        automaton = Automaton.of(spec_of(fit))
        if not (automaton.is_football and {"x"} <= set(automaton.columns) <= {"x", "y", "type"}):
            raise InputError(
                f"The states of {automaton.name} aren't areas of the pitch. A match needs a fit "
                "of `zones`, or of your own areas by `x` and `y`."
            )
        data = Transitions.of(fit)
        return cls(automaton, fit.attrs["title"], fit.attrs["source"], data.teams, *pooled(data))

    @classmethod
    def of_league(cls, name: str) -> "ZoneBaseline":
        league, automaton = find_league(name), built_in("zones")
        data = league_transitions(league, automaton)
        return cls(automaton, league.title, league.source, data.teams, *pooled(data))

    def place_of(self, team: str) -> int | None:
        names = [name.casefold() for name in self.teams]
        return names.index(team.casefold()) if team.casefold() in names else None

    def predictive(self, team: str, count: int, rng: np.random.Generator) -> np.ndarray:
        """Log-odds by (draw, zone). A stranger is any team of this league."""
        place = self.place_of(team)
        teams = rng.integers(len(self.teams), size=count) if place is None else [place] * count
        return rng.normal(self.mean[teams], self.sd[teams])


def pooled(data: Transitions) -> tuple[np.ndarray, np.ndarray]:
    """The mean and sd of a new match's log-odds, by team and zone.

    In each zone, matches are normal about their team and teams about the league. With the counts'
    likelihood taken as normal too, only the two spreads need a grid.
    """
    priors = load_spec("zones", AUTOMATA).priors
    seen, weight = _net_of_context(data, priors["sd_opponent_keep"], priors["state_keep"])
    quantiles = (np.arange(GRID) + 0.5) / GRID
    # From here on, arrays are by (spread of teams, spread of matches, team or side, zone).
    of_teams = priors["sd_team_keep"].distribution.ppf(quantiles)[:, None, None, None] ** 2
    of_matches = priors["sd_match_keep"].distribution.ppf(quantiles)[:, None, None] ** 2
    plays_for = np.eye(len(data.teams))[data.team_of_side].T

    own = weight / (1 + weight * of_matches)
    precision = (plays_for @ own).clip(1e-9)
    average = plays_for @ (own * seen) / precision
    misfit = own * (seen - average[:, data.team_of_side]) ** 2 + np.log1p(weight * of_matches)

    between = precision / (1 + precision * of_teams)
    certainty = between.sum(axis=-2, keepdims=True) + priors["sd_league"].distribution.mean() ** -2
    league = (between * average).sum(axis=-2, keepdims=True) / certainty
    apart = between * (average - league) ** 2 + np.log1p(precision * of_teams)
    deviance = misfit.sum(-2, keepdims=True) + apart.sum(-2, keepdims=True) + np.log(certainty)
    posterior = softmax(-deviance / 2, axis=(0, 1))

    pull = 1 / (1 + precision * of_teams)  # towards the league
    means = pull * league + (1 - pull) * average
    variances = pull * of_teams + pull**2 / certainty + of_matches
    mean = (posterior * means).sum(axis=(0, 1))
    return mean, np.sqrt((posterior * (variances + (means - mean) ** 2)).sum(axis=(0, 1)))


def _net_of_context(
    data: Transitions, opponents: Prior, states: Prior
) -> tuple[np.ndarray, np.ndarray]:
    """By (side, zone): the log-odds of a loss, less what opponent and state add; and its precision.

    Newton's steps on a logistic regression, for the teams' levels and for the context by turns.
    """
    context, team = Context.of(data), data.team_of_segment
    actions, lost = data.fates.sum(axis=(1, 3)), data.fates[..., LOSS].sum(axis=1)
    terms = np.hstack([np.eye(len(context.opponents))[context.opponent], context.matrix])
    spreads = [opponents.distribution.moment(2), states.distribution.moment(2)]
    ridge = 1 / np.repeat(spreads, [len(context.opponents), len(context.terms)])
    plays_for, effects = np.eye(len(data.teams))[team].T, np.zeros(len(ridge))
    overall = (lost.sum(axis=0) + 0.5) / (actions.sum(axis=0) + 1)
    level = np.tile(logit(overall), (len(data.teams), 1))

    def residuals() -> tuple[np.ndarray, np.ndarray]:
        chance = expit(level[team] + (terms @ effects)[:, None])
        return lost - actions * chance, actions * chance * (1 - chance)

    for _ in range(SWEEPS):
        excess, weight = residuals()
        # Drawn a little towards the league, so that a zone with no loss has a finite level.
        level += (plays_for @ excess - (level - logit(overall))) / (plays_for @ weight + 1)
        excess, weight = (one.sum(axis=1) for one in residuals())
        curvature = terms.T @ (weight[:, None] * terms) + np.diag(ridge)
        effects += np.linalg.solve(curvature, terms.T @ excess - ridge * effects)
    excess, weight = map(data.by_side, residuals())
    return level[data.team_of_side] + excess / weight.clip(1e-9), weight
