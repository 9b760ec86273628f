"""Comparisons: of leagues, of a league with its final table, and of distributions of length."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from bayesfoot.inference.intervals import DEFAULT_INTERVAL
from bayesfoot.possession.answers.contrasts import QUANTITIES, Contrast
from bayesfoot.possession.answers.standings import RATES, Standings
from bayesfoot.reporting.figures import style
from bayesfoot.reporting.figures.possession import TITLES
from bayesfoot.reporting.figures.style import BLUE, GREY, INK, ORANGE, short_names, styled

HEAD = 12  # actions


@styled
def plot_contrast(contrast: Contrast, interval: float = DEFAULT_INTERVAL) -> Figure:
    """Draw leagues or teams side by side.

    Parameters
    ----------
    contrast
        From `Contrast.of`.
    interval
        The probability that each interval holds.

    Returns
    -------
    matplotlib.figure.Figure
        A panel for each rate.
    """
    table = contrast.table(interval)
    colours = np.where(table["basis"] == table["basis"].iloc[0], BLUE, ORANGE).tolist()
    has_teams = contrast.entries[0].draws["p_k"].shape[1] > 1
    titles = {name: TITLES[name] for name in QUANTITIES}
    figure = style.forest(table, titles, table["name"], colours, row=0.5)
    for ax, name in zip(figure.axes, QUANTITIES, strict=True):
        for row, entry in enumerate(contrast.entries if has_teams else []):
            teams = entry.draws[name].mean(axis=0)
            ax.plot(teams, np.full(len(teams), row + 0.24), "|", color=GREY, markersize=6)
    key = f"Means with {interval * 100:g}% intervals" + "; each tick is a team" * has_teams
    key += ". Orange is not like for like with blue" * bool(contrast.warning)
    style.footnote(figure, f"{key}.")
    return figure


@styled
def plot_standings(standings: Standings, interval: float = DEFAULT_INTERVAL) -> Figure:
    """Draw each team's rank by p_k and p_s against its final position.

    Parameters
    ----------
    standings
        From `Standings.of`.
    interval
        The probability that each interval holds.

    Returns
    -------
    matplotlib.figure.Figure
        A panel for each rate.
    """
    table, places = standings.table(interval), standings.positions
    said = "{}\nrank correlation {correlation:.2f} [{correlation_low:.2f}, {correlation_high:.2f}]"
    found = zip(RATES, standings.correlations(interval).to_dict("records"), strict=True)
    titles = {f"rank_{rate}": said.format(TITLES[rate], **one) for rate, one in found}
    labels = [f"{team}  {at}" for team, at in zip(short_names(places.index), places, strict=True)]
    figure = style.forest(table, titles, labels)
    for ax, rate in zip(figure.axes, RATES, strict=True):
        style.intervals(ax, table[table[f"against_{rate}"] != ""], f"rank_{rate}", ORANGE)
        ax.plot(standings.places, table.index, "--", color=GREY, linewidth=0.7)
        ax.set_xlabel(f"Rank by {rate}")
        ax.set_xticks([1, *range(5, len(table) + 1, 5)] if len(table) > 8 else table.index + 1)
    key = f"Median ranks with {interval * 100:g}% intervals. The dashed line is the final table"
    style.footnote(figure, f"{standings.title}. {key}; orange is out of line.")
    return figure


def plot_tails(shares: pd.DataFrame, is_markov: dict[str, bool]) -> Figure:
    """The paper's Figures 1 and 5: each model's `shares` by length, beside the `observed` ones."""
    reaching, seen = shares[::-1].cumsum()[::-1], shares.index[shares["observed"] > 0]
    figure = Figure(figsize=(10, 4.4))
    head, tail = figure.subplots(1, 2, width_ratios=(2, 3))
    head.set(title="Short possessions", ylabel="Share with x actions")
    tail.set(title="The tail", ylabel="Share with x actions or more", yscale="log")
    for ax, curves in ((head, shares.loc[:HEAD]), (tail, reaching.loc[: seen.max() + 1])):
        for name, is_solid in is_markov.items():
            ax.plot(curves[name], "-" if is_solid else "--", lw=1.4, label=style.short_name(name))
        observed = curves.loc[curves.index.isin(seen), "observed"]
        ax.plot(observed, "o", color=INK, markersize=3.2, label="observed")
        ax.set_xlabel("Actions, x")
        ax.yaxis.set_major_formatter(style.in_percent)
        ax.grid(axis="y")
    head.set_ylim(0, None)
    tail.set_ylim(reaching.loc[seen.max(), "observed"] / 4, 1.3)
    tail.minorticks_off()
    style.legend(figure)
    return figure
