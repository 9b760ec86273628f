"""Fits of simulated leagues, made once for all the tests that need one."""

from functools import cache

import numpy as np
from once import once
from simulated import league_with_goals, simulated_league
from simulated_chains import EXAMPLES, random_matrices, simulated_events

import bayesfoot
from bayesfoot.inference.spec import load_spec
from bayesfoot.possession.automata.bundled import built_in
from bayesfoot.possession.counting import count_possessions
from bayesfoot.possession.data import PossessionData
from bayesfoot.possession.fitting import analysis_of
from bayesfoot.possession.lengths.effects import FAMILIES
from bayesfoot.possession.lengths.model import LengthAnalysis


@cache
def simulated(model):
    """The analysis, what was simulated, and the truth."""
    if model == "goals":
        possessions = league_with_goals()
        counts = count_possessions(possessions)
        sheets = possessions.groupby(["match", "team"]).agg({"home": "first", "goals": "sum"})
        counts.sides[["home", "goals"]] = sheets.reset_index(drop=True)
        data = PossessionData("simulated", "Simulated", "Simulated", counts)
        return LengthAnalysis(data, load_spec("mixture", FAMILIES)), possessions, None
    if model in FAMILIES:
        possessions, truth = simulated_league(model, seed=FAMILIES.index(model))
        data = PossessionData("simulated", "Simulated", "Simulated", count_possessions(possessions))
        return LengthAnalysis(data, load_spec(model, FAMILIES)), possessions, truth
    rng, states = np.random.default_rng(3), EXAMPLES[model]
    matrices = random_matrices(built_in(model).allowed(list(states)), 4, rng)
    if model == "divided":
        # A duel that nobody plays before or after is in no possession, so the share
        # that start one can't be recovered.
        matrices[:, 0, 1:3] = 0.01, 0.99
    if model == "zones":
        # Teams that often shot from their own third would seem to attack either way.
        matrices[:, 1:4, -2] /= 20
        matrices /= matrices.sum(axis=-1, keepdims=True)
    events = simulated_events(matrices, states, rng, rounds=2)
    team = "Team 2" if model == "players" else None
    return analysis_of(model, None, events, team=team), events, matrices


@once
def fitted(model):
    analysis, played, truth = simulated(model)
    return analysis.sample(seed=1), played, truth


@once
def fitted_table():
    return bayesfoot.fit("epl-2012", seed=1)


@once
def fitted_half_season():
    return bayesfoot.fit("epl-2017", until="2017-12-31", seed=1)


def save_the_workflows_fits():
    """The files that docs/workflow.md names, in the current folder."""
    players, events, _ = fitted("players")
    events.to_csv("season.csv", index=False)
    season = bayesfoot.fit(events="season.csv", seed=1)
    fits = {"season": season, "season-team-2-players": players, "epl-2012": fitted_table()}
    for name, fit in fits.items():
        bayesfoot.save_fit(fit, f"fits/{name}.nc", force=True)
