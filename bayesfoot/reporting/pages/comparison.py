"""The report of a comparison of models: their ranking, and their tails against the data."""

import pandas as pd

from bayesfoot.possession.lengths.comparison import Comparison
from bayesfoot.possession.lengths.effects import FAMILIES
from bayesfoot.reporting.figures.leagues import plot_tails
from bayesfoot.reporting.figures.style import styled
from bayesfoot.reporting.pages.page import Report, render
from bayesfoot.text import counted

CLEAR_GAP = 4  # standard errors
LONG_ONES = [5, 10, 20, 30, 40]  # actions


@styled
def comparison_report(comparison: Comparison) -> Report:
    table, shares = comparison.table, comparison.shares
    ranked = table.dropna(subset="elpd")
    markov = {one.spec.name for one in comparison.models if one.spec.family in FAMILIES}
    figure = plot_tails(shares, {name: name in markov for name in ranked["model"]})
    reaching = shares[::-1].cumsum().loc[LONG_ONES, ["observed", *ranked["model"]]]
    counts = (reaching.T * comparison.design.loss.sum()).round().add_suffix(" or more")
    shown = {"tails": figure, "long_ones": counts.reset_index(names="Actions")}
    remarks = _remarks(ranked)
    html = render("comparison.html", comparison=comparison, remarks=remarks, **shown)
    return Report(html, table, table, figure, remarks)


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
