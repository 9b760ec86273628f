"""Do passers' ratings repeat, predict the second half of a season, and agree with PFF's grades?

    python benchmarks/passer_ratings.py league EVENTS FIRST.nc SECOND.nc
    python benchmarks/passer_ratings.py frames WORLD_CUP FOLDER

A season's halves are its matches by date, and the World Cup's are each team's alternate matches.
A fit that isn't at its path, or in FOLDER, is made and kept there.
"""

import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from event_model import effect_draws
from scipy.special import expit

from bayesfoot import read_events
from bayesfoot.batch import Season
from bayesfoot.passing.measures.passers.ratings import PARTS, PassLog, Ratings, parts_of
from bayesfoot.passing.models.events import difficulty

MEASURES = ["above", "above_raw", "own", "difficulty", "added_above"]


def rated(played, path):
    given, save = (path, None) if Path(path).exists() else (None, path)
    ratings = Ratings.of(played, fit := played.fitted(given, save, False, 1))
    table = ratings.table(0.9).set_index("player_id")
    table["above_raw"] = 100 * (table["completed"] - table["expected"]) / table["passes"]
    return fit, ratings, table


def correlation(one, other, *groups):
    both = pd.concat([one, other], axis=1, join="inner", keys=[0, 1]).dropna()
    grouped = both.groupby([group[both.index] for group in groups])
    r = (both - grouped.transform("mean")).corr().iloc[0, 1]
    error = (len(both) - grouped.ngroups - 2) ** -0.5
    low, high = np.tanh(np.arctanh(r) + 1.645 * error * np.array([-1, 1]))
    return f"{r:.2f} [{low:.2f}, {high:.2f}]"


def repeats(first, second, least):
    ids = first.index[first["passes"] >= least].intersection(
        second.index[second["passes"] >= least]
    )
    one, two = first.loc[ids], second.loc[ids]
    each = pd.concat([one["passes"], two["passes"]]).median()
    print(f"{len(ids)} players with {least} passes in each half (median {each:.0f})")
    for name in MEASURES:
        print(f"  {name}: {correlation(one[name], two[name], one['position'])}")
    among = correlation(one["above_raw"], two["above_raw"], one["position"], one["team"])
    print(f"  above_raw, among team-mates in one position: {among}")


def predicts(fit, first, later):
    """Nothing of the second half is seen, not even by the model of difficulty."""
    passes, odds = later.passes, difficulty.log_odds(fit, later.passes)
    who, ids = pd.factorize(passes["player_id"])
    count, completed = np.bincount(who), np.bincount(who, passes["complete"])
    levels, cell = effect_draws(fit, passes, ["position"], most=500)
    came = 100 * (completed - np.bincount(who, expit(odds + levels.mean(axis=0)[cell]))) / count
    before = first.reindex(ids)
    few = before["passes"].between(20, 200).to_numpy() & (count >= 20)
    guesses = {"pooled": before["above"], "raw": before["above_raw"], "zero": 0 * before["above"]}
    errors = (f"{k} {np.sqrt(((v - came)[few] ** 2).mean()):.2f}" for k, v in guesses.items())
    print(f"{few.sum()} players with 20 to 200 passes, RMS error per 100: {', '.join(errors)}")

    shifts, cell = effect_draws(fit, passes, most=500)
    rng = np.random.default_rng(0)
    drawn = [np.bincount(who, rng.random(len(who)) < expit(odds + one[cell])) for one in shifts]
    low, high = np.quantile(drawn, [0.05, 0.95], axis=0)
    is_in = (low <= completed) & (completed <= high)
    for least in (20, 200):
        some = before["passes"].notna().to_numpy() & (count >= least)
        print(f"90% intervals cover {is_in[some].mean():.1%} of {some.sum()} with {least} or more")


def parts_hold(one, two):
    """The picture's parts, against what the same players then did there."""
    ids = one.players.index[one.players["passes"] >= 200]
    ids = ids.intersection(two.players.index[two.players["passes"] >= 200])
    parts = one.parts(ids, 0.9).query("passes >= 10")
    overall = pd.Series(one.per_hundred["above"].mean(axis=0), one.players.index)
    parts["overall"] = parts["player_id"].map(overall)
    excess = 100 * (two.passes["complete"] - expit(two.passes["log_odds"]))
    for by, codes in parts_of(two.passes).items():
        keys = [two.passes["player_id"], codes.map(dict(enumerate(PARTS[by]))).rename("part")]
        then = excess.groupby(keys).agg(["mean", "size"]).query("size >= 10")
        both = parts[parts["by"] == by].join(then, on=["player_id", "part"], how="inner")
        clear = both[both["above_low"] * both["above_high"] > 0]
        same = (clear["above"] * clear["mean"] > 0).mean()
        shown, came = ((np.sign(clear["above"]) * clear[name]).mean() for name in ("above", "mean"))
        slope = np.polyfit(both["above"], both["mean"], 1, w=np.sqrt(both["size"]))[0]
        errors = [
            np.sqrt(np.average((both[name] - both["mean"]) ** 2, weights=both["size"]))
            for name in ("above", "overall")
        ]
        print(
            f"By {by}: {len(clear)} of {len(both)} parts coloured, {same:.0%} keep their sign; "
            f"they show {shown:.1f} from zero on average, and {came:.1f} came; "
            f"slope {slope:.2f}; RMS error {errors[0]:.2f}, and {errors[1]:.2f} by overall rating"
        )


def league(events, *paths):
    events = read_events(events)
    matches = events.drop_duplicates("match").sort_values(["date", "match"])["match"]
    is_first = events["match"].isin(matches[: len(matches) // 2])
    halves = [PassLog.of(events[rows], "epl-2017") for rows in (is_first, ~is_first)]
    (fit, one, first), (_, two, second) = map(rated, halves, paths)
    repeats(first, second, 200)
    predicts(fit, first, halves[1])
    parts_hold(one, two)
    return first, second


def frames(folder, fits):
    played = PassLog.of(folder, "epl-2017", season=Season(workers=1))
    passes = played.passes[played.passes["period"] <= 2]  # extra time misnames its players
    is_odd = passes.groupby("team")["match"].rank(method="dense") % 2 == 1
    first, second, whole = (
        rated(replace(played, passes=some.reset_index(drop=True)), Path(fits, f"{name}.nc"))[2]
        for name, some in {"odd": passes[is_odd], "even": passes[~is_odd], "all": passes}.items()
    )
    repeats(first, second, 60)
    excess = (passes["complete"] - expit(passes["log_odds"])).groupby(
        [passes["player_id"], passes["period"]]
    )
    periods = excess.mean().where(excess.size() >= 60).unstack().dropna()
    same = correlation(periods[1], periods[2], whole["position"])
    print(f"  above_raw, between the periods of the same matches ({len(periods)} players): {same}")

    columns = ["match", "pass", "role", "grade"]
    rows = pd.concat(pd.read_parquet(file, columns=columns) for file in Path(folder).iterdir())
    balls = rows[rows["role"] == "ball"].astype({"match": "str", "pass": "str"})
    graded = passes.merge(balls[["match", "pass", "grade"]])
    regulars = whole[whole["passes"] >= 120]
    grade = graded.groupby("player_id")["grade"].mean()
    regulars = regulars.assign(completion=regulars["completed"] / regulars["passes"])
    print(f"With PFF's mean grade of the same passes, {len(regulars)} players with 120 or more")
    for name in ("above", "added_above", "completion"):
        print(f"  {name}: {correlation(regulars[name], grade, regulars['position'])}")
    return whole


if __name__ == "__main__":
    {"league": league, "frames": frames}[sys.argv[1]](*sys.argv[2:])
