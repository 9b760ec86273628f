"""Fits each league's first matches, and scores its forecasts of all the rest.

    python benchmarks/match_results.py DATA FOLDER [LEAGUE...]

DATA is the folder of Wyscout's zips, with results.csv and odds.csv. The fits are kept in FOLDER.
Matches are in the order of their dates and ids. The rival is a Poisson regression on goals alone,
with each team's attack and defence drawn towards the league's. The odds are only a yardstick.
"""

import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.stats import skellam

import bayesfoot
from bayesfoot.data.counts import of_matches
from bayesfoot.data.leagues import COUNTED_LEAGUES
from bayesfoot.inference.mode import normal_approximation
from bayesfoot.possession.answers.positions import results_of
from bayesfoot.possession.fitting import analysis_of
from bayesfoot.possession.simulation.play import Rates

SHARES = {"first half": 0.5, "first 15%": 0.15}
CHANCES = ["p_home", "p_draw", "p_away"]
SPREAD = 0.25  # of the rival's attack and defence
BAND = 200  # matches, at least


def fitted(league: str, matches: pd.Series, path: Path):
    if not path.exists():
        analysis = analysis_of(None, league)
        data = replace(analysis.data, observed=of_matches(analysis.data.observed, set(matches)))
        bayesfoot.save_fit(replace(analysis, data=data).sample(seed=1), path)
    return bayesfoot.load_fit(path)


def from_goals_alone(earlier: pd.DataFrame, later: pd.DataFrame) -> np.ndarray:
    both = pd.concat([earlier, later])
    sides = pd.DataFrame({"for": [*both.home, *both.away], "against": [*both.away, *both.home]})
    x = pd.get_dummies(sides).assign(level=1, home=sides.index < len(both)).to_numpy(float)
    is_known = np.tile(np.arange(len(both)) < len(earlier), 2)
    seen, goals = x[is_known], np.r_[earlier.home_goals, earlier.away_goals]
    prior = np.r_[np.full(x.shape[1] - 2, SPREAD**-2), 0, 0]

    def log_density(weights: np.ndarray) -> tuple:
        mean = np.exp(seen @ weights)
        slope = (goals - mean) @ seen - prior * weights
        return None, slope, (seen.T * mean) @ seen + np.diag(prior)

    mode = normal_approximation(log_density, 0 * prior, tolerance=1e-4, longest_step=0.5).mode
    margin = skellam(*np.exp(x[~is_known] @ mode).reshape(2, -1))
    return np.c_[margin.sf(0), margin.pmf(0), margin.cdf(-1)]


def happened(matches: pd.DataFrame) -> np.ndarray:
    margin = matches["home_goals"] - matches["away_goals"]
    return np.c_[margin > 0, margin == 0, margin < 0]


def ranked_probability_score(chances, matches: pd.DataFrame) -> np.ndarray:
    gaps = np.asarray(chances) - happened(matches)
    return (gaps[:, 0] ** 2 + gaps[:, 2] ** 2) / 2


def half_time_scores(data: Path, league: str, matches: pd.DataFrame, folder: Path) -> np.ndarray:
    if not (path := folder / f"{league}-half-time.csv").exists():
        events = bayesfoot.read_events(data / f"{league}.zip", fixtures=data / "results.csv")
        bayesfoot.match_sheets(events[events["period"] == 1]).to_csv(path)
    scores = pd.read_csv(path, dtype={"match": str}).set_index("match").loc[matches["match"]]
    return scores[["home_goals", "away_goals"]].to_numpy()


def at_half_time(forecast: bayesfoot.Forecast, scores: np.ndarray) -> np.ndarray:
    rng, chances = np.random.default_rng(0), []
    for (home, away), score in zip(forecast.fixtures.to_numpy(), scores, strict=True):
        rates = Rates.of(forecast.forecaster.new_match(home, away, "home", 1000, rng), rng)
        margin = np.subtract(*rates.play_goals(rng, 45, tuple(score), replays=4)[0])
        chances.append([np.mean(margin > 0), np.mean(margin == 0), np.mean(margin < 0)])
    return np.array(chances)


def print_bands(when: str, chances: np.ndarray, matches: pd.DataFrame) -> None:
    """Each match gives two stated chances of a win, one for each side."""
    seen = happened(matches)
    wins = pd.DataFrame({"stated": chances[:, ::2].ravel(), "happened": seen[:, ::2].ravel()})
    edges = [0, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.8, 1]
    bands = wins.groupby(pd.cut(wins["stated"], edges, include_lowest=True))
    table = bands.mean().assign(sides=bands.size()).query(f"sides >= {BAND}")
    worst = (table["stated"] - table["happened"]).abs().max()
    print(f"Wins {when}, at most {worst:.3f} off:\n{table.round(3).to_string()}")
    print(f"Draws: {chances[:, 1].mean():.3f} stated, and {seen[:, 1].mean():.3f} happened.\n")


def points_covered(forecast: bayesfoot.Forecast, league: str) -> pd.Series:
    season = results_of(bayesfoot.load_fit(league), "")
    won = happened(season) @ [[3, 0], [1, 1], [0, 3]]
    points = pd.Series(won.ravel()).groupby(season[["home", "away"]].to_numpy().ravel()).sum()
    table = forecast.table().set_index("team")
    return points[table.index].between(table["final_points_low"], table["final_points_high"])


def main(data: str, folder: str, *leagues: str) -> None:
    played = pd.read_csv(Path(data, "results.csv")).sort_values(["date", "match"])
    played["match"] = played["match"].astype(str)
    odds = pd.read_csv(Path(data, "odds.csv"), dtype={"match": str}).set_index("match")
    for name, share in SHARES.items():
        rows, half_time, covered = [], [], []
        for league in leagues or COUNTED_LEAGUES:
            season = played[played["league"] == league]
            earlier, later = season[: (cut := int(share * len(season)))], season[cut:]
            fit = fitted(league, earlier["match"], Path(folder, f"{league}-{share}.nc"))
            forecast = bayesfoot.Forecast.of(fit, later[["home", "away"]])
            ours, implied = forecast.matches()[CHANCES], 1 / odds.loc[later["match"]].to_numpy()
            rivals = {
                "ours": ours,
                "goals alone": from_goals_alone(earlier, later),
                "market": implied / implied.sum(axis=1, keepdims=True),
            }
            scores = {rival: ranked_probability_score(p, later) for rival, p in rivals.items()}
            rows.append(later.assign(**scores, **ours.set_axis(later.index)))
            covered.append(points_covered(forecast, league))
            if share == 0.5:
                breaks = half_time_scores(Path(data), league, later, Path(folder))
                half_time.append(at_half_time(forecast, breaks))
        every, inside = pd.concat(rows), pd.concat(covered)
        table = every.groupby("league")[list(rivals)].mean()
        table.loc["all"] = every[list(rivals)].mean()
        print(f"From the {name}, {len(every)} matches:\n{table.round(4).to_string()}")
        for rival in ("goals alone", "market"):
            gap = every["ours"] - every[rival]
            print(f"Ours less {rival}: {gap.mean():+.4f} ± {gap.sem():.4f}")
        print(f"90% intervals hold the final points of {inside.sum()} of {len(inside)} teams.\n")
        print_bands("before the match", every[CHANCES].to_numpy(), every)
        if half_time:
            print_bands("at half time", np.vstack(half_time), every)


if __name__ == "__main__":
    main(*sys.argv[1:])
