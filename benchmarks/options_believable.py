"""Searches every pass, and asks whether the options are believable.

python benchmarks/options_believable.py KICKS [FOLDER_FOR_PICTURES]
"""

import sys
import time
from pathlib import Path

import numpy as np

from bayesfoot.data.kicks.reading import read_kicks
from bayesfoot.passing.fits import DEFAULT_FIT, struck_posterior
from bayesfoot.passing.measures.options import pass_options
from bayesfoot.passing.measures.search import is_screened
from bayesfoot.passing.measures.value_constants import PUBLISHED_VALUE
from bayesfoot.passing.situations import Situations, contenders
from bayesfoot.reporting.figures.options import plot_options
from bayesfoot.reporting.figures.style import save_figure

KEY, MARKED, FREE, FAR, SAFE = ["match", "pass"], 2.0, 8.0, 30.0, 0.7
RECEIVERS = "received and role == 'teammate'"


def main(source: str, folder: str | None = None) -> None:
    kicks, start = read_kicks(source), time.perf_counter()
    options = pass_options(kicks, struck_posterior(DEFAULT_FIT), PUBLISHED_VALUE)
    seconds = time.perf_counter() - start
    print(f"{len(kicks)} passes, {len(options)} options: {seconds:.0f} s")

    balls = kicks.passes[KEY].join(kicks.passes[["x", "y"]].add_suffix("_ball"))
    players = kicks.players.join(balls, on="kick")
    mates = players[players["role"] == "teammate"].rename(columns={"player": "target"})
    table = options.merge(mates, on=[*KEY, "target"])
    pairs = table.reset_index().merge(players[players["role"] == "opponent"], on="kick")
    gaps = np.hypot(pairs["x_x"] - pairs["x_y"], pairs["y_x"] - pairs["y_y"])
    marker = gaps.groupby(pairs["index"]).min()
    distance = np.hypot(table["x"] - table["x_ball"], table["y"] - table["y_ball"])

    ranks = table.groupby("kick")["p"].rank(ascending=False)[table["received"]]
    print(f"{len(ranks)} real receivers, of {mates['received'].sum()}, were offered")
    screened = is_screened(Situations.of(kicks), 1.0, 9.8)[contenders(kicks).eval(RECEIVERS)]
    print(f"real complete passes that the search would avoid as blocked: {screened.mean():.1%}")
    print(f"the likeliest option: {(ranks <= 1).mean():.0%}; top three: {(ranks <= 3).mean():.0%}")
    print(f"by chance, top three: {(3 / table.groupby('kick').size()).mean():.0%}")
    for name, rows in (
        ("marked within 2 m and over 30 m away", (marker < MARKED) & (distance > FAR)),
        ("no opponent within 8 m and under 30 m away", (marker > FREE) & (distance < FAR)),
    ):
        p = table.loc[rows, "p"]
        print(f"{name}: {len(p)}, median p {p.median():.2f}, above {SAFE}: {(p > SAFE).mean():.1%}")

    for number in np.random.default_rng(0).choice(len(kicks), 20 if folder else 0, replace=False):
        own = options.merge(kicks.passes.loc[[number], KEY])
        save_figure(plot_options(kicks.take([number]), own), Path(str(folder), f"{number}.png"))


if __name__ == "__main__":
    main(*sys.argv[1:])
