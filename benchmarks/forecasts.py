"""Fits the first half of a league by date, with the state and without, and predicts the second.

Prints how much better the state predicts the possessions, given their states, and how each model
fares in the check by state. Then, for `simulate`, the coverage of the 90% intervals, and the root
mean squared error beside those of the league's and the team's own first-half averages. The fits
are kept in FOLDER.

    python benchmarks/forecasts.py LEAGUE [FOLDER]
"""

import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import xarray as xr
from scipy.special import logsumexp

from bayesfoot.data.counts import OUTCOMES, Counts, of_matches
from bayesfoot.data.leagues import league_counts
from bayesfoot.inference.draws import flat_draws
from bayesfoot.inference.fits import load_fit, save_fit
from bayesfoot.inference.spec import ModelSpec, load_spec
from bayesfoot.inference.storage import spec_of
from bayesfoot.possession.context import new_match_effects, partners
from bayesfoot.possession.data import PossessionData, gather_data
from bayesfoot.possession.lengths.effects import stateless, varying_by
from bayesfoot.possession.lengths.game_state import game_state_check
from bayesfoot.possession.lengths.model import LengthAnalysis
from bayesfoot.possession.model import of_sides
from bayesfoot.possession.simulation.forecaster import Forecaster
from bayesfoot.possession.simulation.matches import LONG_ENOUGH, match_table, play_fixture

ROUNDS = 8  # of new match effects, for each posterior draw


def halves(season: Counts) -> list[Counts]:
    """Split between two days, so that no later match informs an earlier one."""
    early = season.sides["date"] <= season.sides["date"].quantile(0.5, interpolation="lower")
    return [of_matches(season, season.sides["match"][half]) for half in (early, ~early)]


def fitted(data: PossessionData, spec: ModelSpec, path: Path) -> xr.DataTree:
    if not path.exists():
        save_fit(LengthAnalysis(data, spec).sample(seed=1), path)
    return load_fit(path)


def log_scores(fit: xr.DataTree, later: Counts) -> np.ndarray:
    """Of each match: its likelihood, averaged over the posterior and over new match effects."""
    spec, partner, rng = spec_of(fit), partners(later.sides), np.random.default_rng(0)
    model = LengthAnalysis(PossessionData("", "", "", later), spec).pymc_model()
    log_likelihood, draws, found = of_sides(model, []), flat_draws(fit), []
    for _ in range(ROUNDS):
        for name in varying_by(spec, "match"):
            draws[f"match_effect_{name}"] = new_match_effects(draws, name, partner, rng)
        (sides,) = log_likelihood(draws)
        found.append((sides + sides[:, partner])[:, partner > np.arange(len(partner))])
    return logsumexp(every := np.concatenate(found), axis=0) - np.log(len(every))


def totals(counts: Counts) -> pd.DataFrame:
    """What `simulate` predicts, as it happened, with a row for each side."""
    cells = counts.cells
    begun = cells[list(OUTCOMES)].sum(axis="columns")
    by_cell = cells[["match", "team"]].assign(
        possessions=begun,
        actions=begun * cells["length"],
        long_possessions=begun * (cells["length"] >= LONG_ENOUGH),
        shots=cells["shot"],
    )
    sides = counts.sides.merge(by_cell.groupby(["match", "team"], as_index=False).sum())
    both = sides.groupby("match")["actions"].transform("sum")
    return sides.assign(share_of_actions=sides["actions"] / both)


def forecasts(fit: xr.DataTree, later: pd.DataFrame, *, know_venue: bool) -> pd.DataFrame:
    forecaster, tables = Forecaster.of(fit), []
    for host in later[later["home"]].itertuples():
        venue = "home" if know_venue else "neutral"
        matches = play_fixture(forecaster, host.team, host.opponent, venue, count=1000)
        tables.append(match_table(matches).assign(match=host.match))
    return later[["match", "team"]].merge(pd.concat(tables))


def row(name: str, earlier: pd.DataFrame, later: pd.DataFrame, *made: pd.DataFrame) -> str:
    seen, by_team = later[name], earlier.groupby("team")[name].mean()
    cells = [f"{seen.between(one[f'{name}_low'], one[f'{name}_high']).mean():.1%}" for one in made]
    guesses = [*(one[name] for one in made), earlier[name].mean(), later["team"].map(by_team)]
    cells += [f"{np.sqrt(np.mean((seen - guess) ** 2)):#.3g}" for guess in guesses]
    return f"| {name} | {' | '.join(cells)} |"


def main(league: str, folder: str = "fits") -> None:
    data = gather_data(league)
    first, second = halves(league_counts(league))
    data, spec = replace(data, observed=first), load_spec("mixture", ["mixture"])
    fit = fitted(data, spec, Path(folder) / f"{league}-first-half.nc")
    without = fitted(data, stateless(spec), Path(folder) / f"{league}-first-half-stateless.nc")
    gain = log_scores(fit, second) - log_scores(without, second)
    error = gain.std(ddof=1) * np.sqrt(len(gain))
    print(f"The state adds {gain.sum():.0f} ± {error:.0f} to the log score.")
    for name, one in (("With", fit), ("Without", without)):
        verdicts = game_state_check(one)["verdict"].value_counts().to_dict()
        print(f"{name} it, the check by state: {verdicts}")
    earlier, later = totals(first), totals(second)
    made = [forecasts(fit, later, know_venue=known) for known in (True, False)]
    print(f"Fitted to {len(earlier) // 2} matches, and tested on {len(later) // 2}.\n")
    print("| | coverage | without venue | RMSE | without venue | league's mean | team's mean |")
    print("|---" * 7 + "|")
    for name in ("shots", "share_of_actions", "possessions", "long_possessions", "actions"):
        print(row(name, earlier, later, *made))


if __name__ == "__main__":
    main(*sys.argv[1:])
