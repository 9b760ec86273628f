"""Holds "with such chances a side wins, draws and loses so often" against real results.

    python benchmarks/match_luck.py EVENTS...

Each match counts once from each side. The last line is the slope and shift that these matches
would give to `bayesfoot.matchday.chances`.
"""

import sys

import numpy as np
import pandas as pd
from scipy.optimize import minimize
from scipy.special import expit, logit

import bayesfoot
from bayesfoot.data.events.score import side_sheets
from bayesfoot.matchday.chances import Luck, rated_shots

BANDS = {"win": [0, 0.1, 0.2, 0.35, 0.5, 0.65, 0.8, 1], "draw": [0, 0.15, 0.25, 0.35, 1]}


def sides_of(source: str) -> list[tuple[Luck, int]]:
    """Each side's chances, and its result: 0, 1 or 2 for a win, a draw or a defeat."""
    events = bayesfoot.read_events(source)
    shots = rated_shots(events)[["match", "team", "xg", "rebound"]].groupby("match")
    sides = side_sheets(events)
    sides["margin"] = 2 * sides["goals"] - sides.groupby("match")["goals"].transform("sum")
    return [
        (Luck.of(shots.get_group(side.match), side.team), 1 - np.sign(side.margin))
        for side in sides.itertuples()
    ]


def main(*sources: str) -> None:
    lucks, results = zip(*(side for source in sources for side in sides_of(source)), strict=True)
    happened = np.eye(3)[list(results)]
    chances = {name: np.array([getattr(x, name) for x in lucks]) for name in ("replayed", "real")}

    def log_loss(p: np.ndarray) -> float:
        return -np.log((p * happened).sum(axis=1).clip(1e-4)).mean()

    print(f"The base rates have a log loss of {log_loss(happened.mean(axis=0)):.3f}")
    for name, p in chances.items():
        print(f"\n{name}: log loss {log_loss(p):.3f}")
        for column, (result, edges) in enumerate(BANDS.items()):
            table = pd.DataFrame({"said": p[:, column], result: happened[:, column]})
            bands = table.groupby(pd.cut(table["said"], edges, include_lowest=True))
            print(bands.mean().assign(sides=bands.size()).round(2))

    def loss_at(line: np.ndarray) -> float:
        win, lose = expit(line[0] * logit(chances["replayed"][:, [0, 2]]) + line[1]).T
        return log_loss(np.c_[win, 1 - win - lose, lose])

    print("Slope and shift:", minimize(loss_at, [1, 0]).x.round(2))


if __name__ == "__main__":
    main(*sys.argv[1:])
