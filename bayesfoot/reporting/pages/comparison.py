"""The report of a comparison of models: their ranking, and their tails against the data."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from bayesfoot.possession.lengths.comparison import Comparison
from bayesfoot.possession.lengths.effects import FAMILIES
from bayesfoot.reporting.figures import style
from bayesfoot.reporting.figures.style import (
    BLUE,
    GREEN,
    GREY,
    INK,
    ORANGE,
    PURPLE,
    short_name,
    styled,
)
from bayesfoot.reporting.pages.page import Report, render
from bayesfoot.text import counted

CLEAR_GAP = 4  # standard errors
HEAD = 12  # actions
COLOURS = (BLUE, ORANGE, GREEN, PURPLE, "#c49a1a", "#c2477f", GREY)


def comparison_report(comparison: Comparison) -> Report:
    table, figure = comparison.table, plot_tails(comparison)
    remarks = _remarks(table.dropna(subset="elpd"))
    html = render(
        "comparison.html",
        comparison=comparison,
        table=table,
        tails=figure,
        remarks=remarks,
        long_ones=_long_possessions(comparison),
    )
    return Report(html, table, table, figure, remarks)


@styled
def plot_tails(comparison: Comparison) -> Figure:
    """The paper's Figures 1 and 5: each sound model against the data. Markov models are solid."""
    shares = comparison.shares
    reaching, seen = _reaching(shares), shares.index[shares["observed"] > 0]
    markov = {one.spec.name for one in comparison.models if one.spec.family in FAMILIES}
    figure = Figure(figsize=(10, 4.4))
    head, tail = figure.subplots(1, 2, width_ratios=(2, 3))
    for ax, curves in ((head, shares.loc[:HEAD]), (tail, reaching.loc[: seen.max() + 1])):
        for i, name in enumerate(comparison.table.dropna(subset="elpd")["model"]):
            line, colour = "-" if name in markov else "--", COLOURS[i % len(COLOURS)]
            ax.plot(curves[name], line, color=colour, lw=1.4, label=short_name(name))
        observed = curves.loc[curves.index.isin(seen), "observed"]
        ax.plot(observed, "o", color=INK, markersize=3.2, label="observed")
        ax.set_xlabel("Actions, x")
        ax.grid(axis="y")
    head.set(title="Short possessions", ylabel="Share with x actions", ylim=(0, None))
    tail.set(title="The tail", ylabel="Share with x actions or more", yscale="log")
    tail.set_ylim(reaching.loc[seen.max(), "observed"] / 4, 1.3)
    tail.minorticks_off()
    for ax in (head, tail):
        ax.yaxis.set_major_formatter(style.in_percent)
    figure.legend(*tail.get_legend_handles_labels(), loc="outside lower center", ncols=8)
    return figure


def _reaching(shares: pd.DataFrame) -> pd.DataFrame:
    return shares[::-1].cumsum()[::-1]


def _long_possessions(comparison: Comparison) -> pd.DataFrame:
    """How many possessions reach each of a few lengths, as observed and as each model expects."""
    order = ["observed", *comparison.table.dropna(subset="elpd")["model"]]
    counts = _reaching(comparison.shares).loc[[5, 10, 20, 30, 40], order]
    table = np.round(counts.T * comparison.design.loss.sum()).astype(int)
    return table.add_suffix(" or more").rename_axis(index="Actions").reset_index()


def _remarks(ranked: pd.DataFrame) -> list[str]:
    remarks = []
    if len(ranked) > 1:
        best, second = ranked.iloc[0], ranked.iloc[1]
        is_clear = -second["elpd_diff"] > max(CLEAR_GAP * second["dse"], CLEAR_GAP)
        remarks.append(
            f"{best['model']} predicts a left-out possession best, "
            f"{-second['elpd_diff']:,.1f} ahead of "
            f"{second['model']} with a standard error of {second['dse']:,.1f}: "
            + ("a clear lead." if is_clear else "too close to be sure of.")
            + " The rest of its match is known, so this is no forecast of new matches."
        )
    doubtful = ranked[ranked["high_k"] > 0]
    return remarks + [
        f"The score of {name} is doubtful for {counted(count, 'possession')}, "
        "whose Pareto k is too high."
        for name, count in zip(doubtful["model"], doubtful["high_k"], strict=True)
    ]
