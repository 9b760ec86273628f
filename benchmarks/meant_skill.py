"""`meant` on matches that it wasn't fitted to, as Markdown tables.

    python benchmarks/meant_skill.py FRAMES TRACKED INTENDED.csv XPASS.csv [RIVAL.csv]

The first three are as for `bayesfoot bundle meant`. Every fourth World Cup match by id was kept out
of all choices: those are predicted by a fit to the other 36, which are held out in four folds. Each
A-League match is held out in turn. XPASS.csv has `match, pass, xpass`, and RIVAL.csv has a
rival's held-out `match, pass, p`.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd

from bayesfoot.passing import scoring
from bayesfoot.passing.bundling import PARTIAL_EVERY, as_filmed, is_sound, open_passes
from bayesfoot.passing.fits import pass_model
from bayesfoot.passing.models.meant.lanes import Lanes
from bayesfoot.passing.models.meant.model import MeantPosterior
from bayesfoot.passing.models.meant.targets import stated_targets
from bayesfoot.passing.models.observed import refits
from bayesfoot.passing.prediction import predictions
from bayesfoot.passing.situations import Scenes, contenders

KEY = ["match", "pass"]


def judged(kicks, posterior: MeantPosterior) -> pd.DataFrame:
    """Each pass's chance, and the ranks that the model gives its target and whoever won it."""
    passes, players = predictions(kicks, posterior)
    who, scenes = contenders(kicks), Scenes.of(kicks)
    lanes = Lanes.of(scenes)
    stated = stated_targets(kicks, scenes)[lanes.kick, lanes.slot] == 1
    choice = pd.Series(posterior.choice(kicks, lanes), lanes.kick)
    theirs = players["p"][who["role"] == "opponent"]
    winner = theirs.groupby(who["kick"]).rank(ascending=False)[who["received"]]
    return passes[[*KEY, "p"]].assign(
        complete=kicks.passes["outcome"] == "complete",
        target_rank=choice.groupby(level=0).rank(ascending=False)[stated],
        winner_rank=winner.set_axis(who["kick"][winner.index]),
    )


def in_view(kicks):
    """The passes to a team-mate in the camera's view, with only the players who are in it."""
    filmed = as_filmed(kicks, 1)
    return filmed.take(filmed.players["visible"].fillna(True).groupby(filmed.players["kick"]).all())


def loss(rows: pd.DataFrame, column: str) -> pd.Series:
    return -np.log(rows[column].where(rows["complete"], 1 - rows[column]).clip(1e-6))


def print_scores(name: str, rows: pd.DataFrame, rival: str) -> None:
    gap = loss(rows, "p") - loss(rows, rival)
    ranks = [
        f"{(rows[column].dropna() <= 1).mean():.0%}, {(rows[column].dropna() <= 3).mean():.0%}"
        for column in ("target_rank", "winner_rank")
    ]
    base = loss(rows.assign(base=rows["complete"].mean()), "base").mean()
    print(
        f"| {name} | {len(rows):,} | {base:.3f} | {loss(rows, 'p').mean():.3f} "
        f"| {loss(rows, rival).mean():.3f} | {gap.mean():+.3f} ± {gap.sem():.3f} "
        f"| {scoring.auc(rows['p'].to_numpy(), rows['complete'].to_numpy()):.3f} "
        f"| {' | '.join(ranks)} |"
    )


def print_bands(name: str, rows: pd.DataFrame, edges) -> None:
    bands = rows.groupby(pd.cut(rows["p"], edges), observed=True)
    cells = [f"{b['p'].mean():.3f} / {b['complete'].mean():.3f} ({len(b):,})" for _, b in bands]
    print(f"| {name} | {' | '.join(cells)} |")


def main(frames: str, tracked: str, intended: str, xpass: str, rival: str | None = None) -> None:
    model = pass_model("meant")
    kicks = model.select(open_passes(Path(frames), Path(tracked), Path(intended)))
    misnamed, kicks = kicks.take(~is_sound(kicks)), kicks.take(is_sound(kicks))
    match, is_tracked = kicks.passes["match"], kicks.passes["vx"].notna()
    cup = sorted(match[~is_tracked].unique())
    is_reserved = match.isin(cup[3::4])

    reserved = kicks.take(is_reserved)
    folds = (~is_reserved).to_numpy(int)
    _, posterior = next(refits(model, as_filmed(kicks, PARTIAL_EVERY), folds, seed=0))
    tables = {
        "reserved": judged(reserved, posterior),
        "in view": judged(in_view(reserved), posterior),
    }
    rest, is_tracked = kicks.take(~is_reserved), is_tracked[~is_reserved].to_numpy()
    number = pd.factorize(rest.passes["match"])[0]
    folds = np.where(is_tracked, 4 + number - number[is_tracked].min(), number % 4)
    by_fold = refits(model, as_filmed(rest, PARTIAL_EVERY), folds, seed=0)
    held = [judged(rest.take(folds == n), posterior) for n, posterior in by_fold]
    tables |= {"chosen on": pd.concat(held[:4]), "A-League": pd.concat(held[4:])}
    tables["World Cup"] = pd.concat([tables["chosen on"], tables["reserved"]])
    tables["with extra time"] = pd.concat([tables["World Cup"], judged(misnamed, posterior)])

    ids = dict.fromkeys(KEY, str)
    rivals = pd.read_csv(xpass, dtype=ids).rename(columns={"xpass": "rival"})
    if rival:
        rivals = pd.concat([rivals, pd.read_csv(rival, dtype=ids).rename(columns={"p": "rival"})])
    print(
        "| matches | passes | base rate | log loss | rival | difference | AUC | target | winner |"
    )
    for name, table in tables.items():
        print_scores(name, table.merge(rivals, "left", KEY), "rival")
    print_scores("xPass's subset", tables["A-League"].merge(rivals, on=KEY), "rival")
    stated = tables["A-League"].dropna(subset="target_rank")
    for edges in (np.linspace(0, 1, 6), np.linspace(0, 1, 11)):
        print("\n| matches | in each band: predicted / completed (passes) |")
        for name, table in (tables | {"A-League, target stated": stated}).items():
            print_bands(name, table, edges)


if __name__ == "__main__":
    main(*sys.argv[1:])
