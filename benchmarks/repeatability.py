"""How well does each player measure repeat between alternate matches of a team, within position?

It also counts how often players are given an order when they are made equal by shuffling passes.

python benchmarks/repeatability.py DATA [FOLDER in which to keep the rated passes]
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd

from bayesfoot import read_kicks
from bayesfoot.inference.pooling import Pooling
from bayesfoot.passing.bundling import is_sound
from bayesfoot.passing.measures import by_player
from bayesfoot.passing.measures.decisions import pass_decisions
from bayesfoot.passing.measures.efficiency import (
    KINDS,
    count_columns,
    efficiency_table,
    reception_tallies,
)
from bayesfoot.passing.measures.options import Models
from bayesfoot.passing.measures.value.table import pass_values

LEAST_PASSES = {"aleague": 10, "worldcup-2022": 30}  # in each half
LEAST_EXPECTED = {"receiving": 5, "interception": 2}


def rated(folder):
    """A row for each pass, and each match's receptions."""
    models = Models.of(None, "epl-2017", 0, None)
    models = models._replace(struck=models.struck.mean(), meant=models.meant.mean())
    passes, receptions = [], []
    for file in sorted(folder.iterdir()):
        kicks = read_kicks(file)
        kicks = kicks.take(is_sound(kicks))
        posterior = models.struck if kicks.passes["vx"].notna().any() else models.meant
        values = pass_values(kicks, posterior, models.state_value)[["value", "gain", "added"]]
        passes.append(pass_decisions(kicks, models).join(values))
        receptions.append(reception_tallies(kicks, posterior))
    return pd.concat(passes, ignore_index=True), pd.concat(receptions, ignore_index=True)


def halves(rows):
    is_odd = rows.groupby("team")["match"].rank(method="dense") % 2 == 1
    rows = by_player.identified(rows)
    return rows[is_odd], rows[~is_odd]


def repeat(tables, name, amount, least):
    """Of the raw measure: pooling would put the amount of data into both halves' estimates."""
    one, two = (t[t[amount] >= least].set_index(["position", "player", "team"]) for t in tables)
    both = pd.concat([one[f"{name}_raw"], two[f"{name}_raw"]], axis=1, join="inner").dropna()
    within = both - both.groupby("position").transform("mean")
    r = within.corr().iloc[0, 1]
    error = (len(both) - both.index.get_level_values("position").nunique() - 2) ** -0.5
    low, high = np.tanh(np.arctanh(r) + 1.645 * error * np.array([-1, 1]))
    each = pd.concat([t.loc[both.index, amount] for t in (one, two)]).median()
    print(f"  {name}: {len(both)} players, {each:.0f} {amount}, {r:.2f} [{low:.2f}, {high:.2f}]")


def coverage(receptions, keys):
    """How often two halves' ratios differ by less than the 90% that their noise allows.

    That is without the variation between matches, and then with it.
    """
    rows = by_player.identified(receptions, across_teams=False)
    rows["half"] = rows.groupby("team")["match"].rank(method="dense") % 2
    table = rows.groupby([*keys, "half"], dropna=False).sum(numeric_only=True)
    for kind, (_, count) in KINDS.items():
        within, whole = Pooling.of(rows, [*keys, "half"]).count_variances(
            rows[count_columns(count)]
        )
        share = pd.Series(within / whole, table.index).unstack()
        seen, mean, variance = (table[count + x].unstack() for x in ("", "_expected", "_variance"))
        variance = variance.mul((seen.sum(axis=1) / mean.sum(axis=1)).clip(0.1, 1), axis=0)
        apart = (seen / mean).diff(axis=1)[1].abs()[(mean >= LEAST_EXPECTED[kind]).all(axis=1)]
        inside = [
            (apart < 1.645 * (noise / mean**2).sum(axis=1)[apart.index] ** 0.5).mean()
            for noise in (variance, variance / share)
        ]
        print(f"    {kind}, {len(apart)} {keys[0]}s: {inside[0]:.0%}, or {inside[1]:.0%}")


def means(passes, name):
    return by_player.mean_table(by_player.identified(passes), [name], 0.9)


def ordered(table):
    return table.groupby("position")["rank"].count() > 0


def report(passes, receptions, least):
    tables = [efficiency_table(half) for half in halves(receptions)]
    for kind, (_, count) in KINDS.items():
        repeat(tables, kind, f"{count}_expected", LEAST_EXPECTED[kind])
    print("    ordered:", ordered(efficiency_table(receptions)).to_dict())
    coverage(receptions, ["player", "team"])
    coverage(receptions, ["team"])
    values = by_player.mean_table(passes, ["value"], 0.9, "team")
    for table in efficiency_table(receptions, "team"), values:
        print(f"    teams ordered by {table.columns[3]}: {table['rank'].notna().any()}")
    rng = np.random.default_rng(0)
    for name in ("execution", "regret", "value", "gain", "added"):
        if (rows := passes.dropna(subset=name).reset_index(drop=True)).empty:
            continue
        repeat([means(half, name) for half in halves(rows)], name, "passes", least)
        if name not in ("regret", "gain"):
            continue
        above = f"{name}_above"
        tables = [means(half, above) for half in halves(rows)]
        repeat(tables, above, "passes", least)
        if len(rows) > 10_000:
            print("    goalkeepers alone:", end="")
            keepers = [table[table["position"] == "goalkeeper"] for table in tables]
            repeat(keepers, above, "passes", least)
        rows["is_odd"] = rows.groupby(["team", "player"]).cumcount() % 2
        print("    between alternate passes instead:", end="")
        repeat([means(half, above) for _, half in rows.groupby("is_odd")], above, "passes", least)
        table = means(rows, above)
        print("    ordered:", ordered(table).to_dict())
        place, shuffled = rows.groupby([rows["x"] // 10.5, rows["y"].abs() // 11.5])[name], []
        for _ in range(10):
            equal = rows.assign(**{name: place.transform(lambda x: rng.permutation(x.to_numpy()))})
            shuffled.extend(ordered(means(equal, above)))
        print(f"    ordered when shuffled within zones: {sum(shuffled)} of {len(shuffled)}")


if __name__ == "__main__":
    data, *kept = map(Path, sys.argv[1:])
    for source, least in LEAST_PASSES.items():
        files = [folder / f"{source}.pkl" for folder in kept]
        found = pd.read_pickle(files[0]) if files and files[0].exists() else rated(data / source)
        for file in files:
            pd.to_pickle(found, file)
        print(f"{source}: {found[0]['match'].nunique()} matches, {len(found[0]):,} passes")
        report(*found, least)
