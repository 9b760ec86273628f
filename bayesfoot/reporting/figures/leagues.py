"""Leagues side by side, and a league's rates against its final table."""

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from bayesfoot.inference.intervals import DEFAULT_INTERVAL
from bayesfoot.possession.answers.contrasts import QUANTITIES, Contrast
from bayesfoot.possession.answers.standings import RATES, Standings
from bayesfoot.reporting.figures import style
from bayesfoot.reporting.figures.possession import TITLES
from bayesfoot.reporting.figures.style import BLUE, GREY, ORANGE, short_name, styled
from bayesfoot.text import printable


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
    figure = Figure(figsize=(10, 1.3 + 0.5 * len(table)))
    axes = figure.subplots(1, len(QUANTITIES), sharey=True)
    for ax, name in zip(axes, QUANTITIES, strict=True):
        ax.hlines(table.index, table[f"{name}_low"], table[f"{name}_high"], colours, linewidth=3)
        ax.scatter(table[name], table.index, 22, "white", edgecolors=colours, zorder=3)
        for row, entry in enumerate(contrast.entries if has_teams else []):
            teams = entry.draws[name].mean(axis=0)
            ax.plot(teams, np.full(len(teams), row + 0.24), "|", color=GREY, markersize=6)
        ax.set_title(TITLES[name])
        ax.xaxis.set_major_locator(MaxNLocator(4))
        style.named_rows(ax, table["name"])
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
    table, correlations = standings.table(interval), standings.correlations(interval)
    figure = Figure(figsize=(10, 1.6 + 0.235 * len(table)))
    axes = figure.subplots(1, len(RATES), sharey=True)
    for ax, rate, fit in zip(axes, RATES, correlations.itertuples(), strict=True):
        rank = f"rank_{rate}"
        colours = np.where(table[f"against_{rate}"] == "", BLUE, ORANGE).tolist()
        ax.plot(standings.places, table.index, "--", color=GREY, linewidth=0.7)
        ax.hlines(table.index, table[f"{rank}_low"], table[f"{rank}_high"], colours, linewidth=1.6)
        ax.scatter(table[rank], table.index, 22, colours, zorder=3)
        ax.set_title(
            f"{TITLES[rate]}\nrank correlation {fit.correlation:.2f} "
            f"[{fit.correlation_low:.2f}, {fit.correlation_high:.2f}]"
        )
        ax.set_xlabel(f"Rank by {rate}")
        ax.set_xticks([1, *range(5, len(table) + 1, 5)] if len(table) > 8 else table.index + 1)
        style.named_rows(
            ax, [f"{short_name(team)}  {at}" for team, at in standings.positions.items()]
        )
    key = f"Median ranks with {interval * 100:g}% intervals. The dashed line is the final table"
    style.footnote(figure, f"{printable(standings.title)}. {key}; orange is out of line.")
    return figure
