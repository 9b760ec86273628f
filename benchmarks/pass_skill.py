"""`extended` with each match held out, against a rival's held-out predictions, as a Markdown table.

    python benchmarks/pass_skill.py KICKS RIVAL.csv

RIVAL.csv has the columns `match, pass, p`. The first five matches by id are those on which the
model's terms were chosen. The standard error is that of the paired differences, pass by pass.
"""

import sys

import numpy as np
import pandas as pd
from scipy.stats import mannwhitneyu

from bayesfoot.passing.fits import pass_model
from bayesfoot.passing.prediction import predictions
from bayesfoot.passing.scoring import held_out_posteriors
from bayesfoot.passing.selection import judged_passes
from bayesfoot.passing.situations import contenders


def main(source: str, rival: str) -> None:
    kicks = judged_passes(source)
    passes, players = predictions(kicks, held_out_posteriors(kicks, pass_model("extended")))
    theirs = pd.read_csv(rival, dtype={"match": str, "pass": str})
    likeliest = players["p"].groupby(contenders(kicks)["kick"]).idxmax()
    table = passes.merge(theirs, "left", ["match", "pass"], suffixes=("", "_rival")).assign(
        complete=kicks.passes["outcome"] == "complete",
        received=kicks.passes["outcome"] != "out",
        right=contenders(kicks)["received"][likeliest].to_numpy(),
    )
    chosen_on = table["match"].isin(sorted(set(table["match"]))[:5])
    print(
        "| matches | passes | log loss | rival | difference | AUC | receiver | mean p | complete |"
    )
    print("|---" * 9 + "|")
    for name, rows in (
        ("all", table),
        ("chosen on", table[chosen_on]),
        ("others", table[~chosen_on]),
    ):
        y = rows["complete"]
        ours, other = (-np.log(rows[p].where(y, 1 - rows[p])) for p in ("p", "p_rival"))
        auc = mannwhitneyu(rows["p"][y], rows["p"][~y]).statistic / (y.sum() * (~y).sum())
        print(
            f"| {name} | {len(rows):,} | {ours.mean():.3f} | {other.mean():.3f} "
            f"| {(ours - other).mean():+.3f} ± {(ours - other).sem():.3f} | {auc:.3f} "
            f"| {rows['right'][rows['received']].mean():.3f} "
            f"| {rows['p'].mean():.3f} | {y.mean():.3f} |"
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
