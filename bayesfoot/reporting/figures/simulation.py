"""The pictures of a simulated fixture, and of a simulated season."""

import numpy as np
import pandas as pd
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from bayesfoot.inference.intervals import DEFAULT_INTERVAL, estimate
from bayesfoot.possession.simulation.season import Forecast
from bayesfoot.reporting.figures import style
from bayesfoot.reporting.figures.style import BLUE, GREY, INK, ORANGE, short_names, styled
from bayesfoot.text import printable

BINS, SCORES = 40, 10


@styled
def plot_matches(matches: xr.Dataset, interval: float = DEFAULT_INTERVAL) -> Figure:
    """Draw the simulated matches of one fixture.

    Parameters
    ----------
    matches
        From `simulate_matches`.
    interval
        The probability that each interval holds.

    Returns
    -------
    matplotlib.figure.Figure
        The likeliest scores, and both sides' histograms.
    """
    titles = {
        "possessions": "Possessions",
        "share_of_actions": "Share of actions",
        "long_possessions": f"Possessions of {matches.attrs['long']}+ actions",
        "shots": "Shots",
    }
    teams = short_names(map(str, matches["team"].to_numpy()))
    figure = Figure(figsize=(10, 5.6))
    scores, *axes = figure.subplot_mosaic([["scores"] * len(titles), list(titles)]).values()
    _likeliest_scores(scores, matches["goals"].to_numpy(), teams)
    for ax, (name, title) in zip(axes, titles.items(), strict=True):
        values = matches[name].to_numpy()
        edges = _bin_edges(values)
        shares = [np.histogram(side, edges)[0] for side in values.T]
        for i, colour in enumerate((BLUE, ORANGE)):
            ax.stairs(shares[i] / np.max(shares), edges, fill=True, color=colour, alpha=0.45)
        bars = pd.DataFrame(estimate(name, values, interval), [-0.06, -0.12])
        style.intervals(ax, bars, name, [BLUE, ORANGE])
        ax.set_xlabel("still to come" * bool(matches.attrs["minute"]))
        ax.set(title=title, yticks=[], ylim=(-0.18, 1.03))
        ax.spines["left"].set_visible(False)
        ax.xaxis.set_major_locator(MaxNLocator(5, integer=True))
    axes[1].xaxis.set_major_formatter(style.in_percent)
    key = f"Bars are {interval * 100:g}% intervals around the mean"
    legend = figure.legend(axes[0].patches, teams, loc="outside lower center", ncols=2, title=key)
    legend.get_title().set_color(GREY)
    figure.suptitle(printable(matches.attrs["title"]), fontsize=11)
    return figure


def _likeliest_scores(ax: Axes, goals: np.ndarray, teams: list[str]) -> None:
    scores, counts = np.unique(goals, axis=0, return_counts=True)
    order = np.argsort(-counts)[:SCORES]
    scores, chances = scores[order], counts[order] / len(goals)
    colours = np.array([BLUE, GREY, ORANGE])[1 + np.sign(scores[:, 1] - scores[:, 0])]
    bars = ax.bar([f"{ours}-{theirs}" for ours, theirs in scores], chances, color=colours)
    ax.bar_label(bars, fmt="{:.0%}", padding=2)
    wins, losses = (goals > goals[:, ::-1]).mean(axis=0)
    results = (
        f"{teams[0]} win {wins:.0%}, draw {1 - wins - losses:.0%}, {teams[1]} win {losses:.0%}"
    )
    ax.set(title=f"{results}. The likeliest scores:", yticks=[], ylim=(0, 1.15 * chances[0]))
    ax.spines["left"].set_visible(False)


@styled
def plot_forecast(forecast: Forecast) -> Figure:
    """Draw each team's chance of finishing in each place.

    Parameters
    ----------
    forecast
        From `Forecast.of`.

    Returns
    -------
    matplotlib.figure.Figure
        A row for each team, by its expected points. Chances are in per cent.
    """
    places, table = forecast.places(), forecast.table()
    figure = Figure(figsize=(max(8, 3 + 0.36 * len(places)), 1.3 + 0.3 * len(places)))
    ax = figure.subplots()
    ax.imshow(places**0.5, cmap="Blues", vmin=0, vmax=1, aspect="auto")
    for (row, place), chance in np.ndenumerate(places):
        if chance > 0.005:
            label = style.chance(chance).removesuffix("%")
            colour = "white" if chance > 0.35 else INK
            ax.text(place, row, label, ha="center", va="center", fontsize=8, color=colour)
    rows = range(len(places))
    ax.set_yticks(rows, short_names(places.index))
    ax.set_xticks(rows, places.columns)
    ax.set(title=printable(forecast.title), xlabel="Final place, with its chance in per cent")
    points = ax.secondary_yaxis("right", ylabel="Points now → expected at the end")
    points.set_yticks(rows, [f"{t.points} → {t.final_points:.0f}" for t in table.itertuples()])
    for one in (ax, points):
        one.tick_params(length=0)
        one.spines[:].set_visible(False)
    return figure


def _bin_edges(values: np.ndarray) -> np.ndarray:
    """Each bin of counts holds as many whole numbers as the next."""
    low, high = np.quantile(values, [0.001, 0.999], method="nearest")
    if not np.issubdtype(values.dtype, np.integer):
        return np.linspace(low, high, BINS + 1)
    width = 1 + (high - low) // BINS
    return np.arange(low, high + width + 1, width) - 0.5
