"""Fits the first half of a league by date, and tests `simulate` on the second half.

Prints the coverage of the 90% intervals, and the root mean squared error beside those of the
league's and the team's own first-half averages, as a Markdown table. The fit is kept in FOLDER.

    python benchmarks/forecasts.py LEAGUE [FOLDER]
"""

import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import xarray as xr

from bayesfoot.data.counts import OUTCOMES, Counts
from bayesfoot.data.leagues import league_counts
from bayesfoot.inference.fits import load_fit, save_fit
from bayesfoot.inference.spec import load_spec
from bayesfoot.possession.data import PossessionData, gather_data
from bayesfoot.possession.families import LENGTHS
from bayesfoot.possession.fitting import PossessionAnalysis
from bayesfoot.possession.simulation.matches import LONG_ENOUGH, Simulator, match_table


def halves(season: Counts) -> list[Counts]:
    """Split between two days, so that no later match informs an earlier one."""
    early = season.sides["date"] <= season.sides["date"].quantile(0.5, interpolation="lower")
    return [
        Counts(
            season.cells[season.cells["match"].isin(sides["match"])].reset_index(drop=True),
            sides.reset_index(drop=True),
        )
        for sides in (season.sides[early], season.sides[~early])
    ]


def fitted(data: PossessionData, path: Path) -> xr.DataTree:
    if not path.exists():
        save_fit(
            PossessionAnalysis(LENGTHS, data, load_spec("mixture", ["mixture"])).sample(seed=1),
            path,
        )
    return load_fit(path)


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
    simulator, tables = Simulator(fit), []
    for host in later[later["home"]].itertuples():
        matches = simulator.play(host.team, host.opponent, "home" if know_venue else "neutral")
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
    fit = fitted(replace(data, observed=first), Path(folder) / f"{league}-first-half.nc")
    earlier, later = totals(first), totals(second)
    made = [forecasts(fit, later, know_venue=known) for known in (True, False)]
    print(f"Fitted to {len(earlier) // 2} matches, and tested on {len(later) // 2}.\n")
    print("| | coverage | without venue | RMSE | without venue | league's mean | team's mean |")
    print("|---" * 7 + "|")
    for name in ("shots", "share_of_actions", "possessions", "long_possessions", "actions"):
        print(row(name, earlier, later, *made))


if __name__ == "__main__":
    main(*sys.argv[1:])
