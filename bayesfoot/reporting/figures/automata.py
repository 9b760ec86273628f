"""The figures of an automaton's fit, other than its diagram."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import Colormap, LinearSegmentedColormap
from matplotlib.figure import Figure

from bayesfoot.reporting.figures import style
from bayesfoot.reporting.figures.style import BLUE, GREY, INK, ORANGE, short_name, styled

CHANCES = LinearSegmentedColormap.from_list("chances", ["white", BLUE])
SIGNED = LinearSegmentedColormap.from_list("signed", [BLUE, "white", ORANGE])
MOST_NUMBERED = 14  # columns


@styled
def plot_matrix(matrix: pd.DataFrame) -> Figure:
    """A transition matrix; a link that doesn't exist is NaN."""
    rows, columns = matrix.shape
    is_large = columns > MOST_NUMBERED
    figure = Figure(figsize=(10, 1.8 + 0.24 * rows if is_large else 0.9 + 0.4 * rows))
    ax = figure.subplots()
    pattern = "{:.0f}" if is_large else "{:.1f}"
    _cells(ax, 100 * matrix, CHANCES, (0, 100 * matrix.max(axis=None)), pattern)
    ax.set_ylabel("From")
    ax.set_title("To, in per cent", fontweight="normal")
    return figure


@styled
def plot_losses(losses: pd.DataFrame, is_sure: pd.DataFrame) -> Figure:
    """Each team's (a row) chance of a loss in each state (a column), less the league's."""
    figure = Figure(figsize=(10, 1.1 + 0.26 * len(losses)))
    ax = figure.subplots()
    reach = max(100 * losses.abs().max(axis=None), 5)
    _cells(ax, 100 * losses, SIGNED, (-reach, reach), "{:+.1f}", is_sure.to_numpy())
    ax.set_title("Chance that an action loses the ball, less the league's, in percentage points")
    return figure


@styled
def plot_prospects(states: pd.DataFrame) -> Figure:
    """What follows an action in each state, for one team or for the league."""
    titles = {
        "loss": "It loses the ball",
        "actions": "Actions to come",
        "shot_chance": "A shot comes of it",
    }
    figure = Figure(figsize=(10, 0.9 + 0.24 * len(states)))
    rows = np.arange(len(states))
    for ax, (name, title) in zip(figure.subplots(1, 3, sharey=True), titles.items(), strict=True):
        ax.hlines(rows, states[f"{name}_low"], states[f"{name}_high"], BLUE, linewidth=1.6)
        ax.plot(states[name], rows, "o", color="white", mec=BLUE, markersize=4.5)
        ax.set_title(title)
        style.named_rows(ax, states["state"].map(short_name))
        if name != "actions":
            ax.xaxis.set_major_formatter(style.in_percent)
    return figure


def _cells(
    ax: Axes,
    table: pd.DataFrame,
    shades: Colormap,
    limits: tuple[float, float],
    pattern: str,
    is_sure: np.ndarray | None = None,
) -> None:
    values, is_large = table.to_numpy(float), table.shape[1] > MOST_NUMBERED
    down, across = (np.arange(size) for size in values.shape)
    ax.pcolormesh(across, down, values, cmap=shades, vmin=limits[0], vmax=limits[1], ec="white")
    for row, column in np.argwhere(np.abs(values) >= (1.5 if is_large else 0)):
        value, sure = values[row, column], is_sure is not None and is_sure[row, column]
        colour = INK if sure or is_sure is None else GREY
        ax.text(
            column,
            row,
            pattern.format(value).replace("-", "−"),
            color="white" if abs(value) > 0.7 * limits[1] else colour,
            size=7 if is_large else 8.5,
            weight="bold" if sure else "normal",
            ha="center",
            va="center_baseline",
            in_layout=False,
        )
    names = [short_name(name) for name in table.columns]
    is_crowded = max(map(len, names)) * len(names) > 130
    ax.set_xticks(across, names, rotation=90 * is_crowded)
    ax.set_yticks(down, [short_name(name) for name in table.index])
    ax.xaxis.tick_top()
    ax.invert_yaxis()
    ax.tick_params(length=0, labelsize=8.5)
    ax.spines[:].set_visible(False)
