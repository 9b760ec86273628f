"""The figures of a fit of the pass model for events."""

import numpy as np
import pandas as pd
import xarray as xr
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from bayesfoot.inference.intervals import DEFAULT_INTERVAL
from bayesfoot.reporting.figures.pitch import whole_pitch
from bayesfoot.reporting.figures.style import BLUE, GREY, ORANGE, short_name, styled

FEWEST = 10  # passes in a square that is shaded
_HEADINGS = ("Forward", "Sideways", "Back")


@styled
def plot_surface(surface: xr.Dataset) -> Figure:
    """The mean chance of the passes from each square, by heading if that is known."""
    parts = {"All passes": surface.sum("heading")}
    if surface.attrs["directed"]:
        parts = {name: surface.isel(heading=i) for i, name in enumerate(_HEADINGS)}
    figure = Figure(figsize=(10, 2.6))
    axes = figure.subplots(1, len(parts), squeeze=False)[0]
    for ax, (title, part) in zip(axes, parts.items(), strict=True):
        whole_pitch(ax, 105, 68)
        chance = part["expected"] / part["passes"].where(part["passes"] >= FEWEST)
        mesh = ax.pcolormesh(part["x"], part["y"], chance, vmin=0.3, vmax=1, zorder=0.5)
        ax.set_title(title)
    figure.colorbar(mesh, ax=axes, format=PercentFormatter(1), shrink=0.75, pad=0.01)
    return figure


@styled
def plot_teams(teams: pd.DataFrame) -> Figure:
    figure, rows = Figure(figsize=(10, 1.1 + 0.2 * len(teams))), np.arange(len(teams))
    axes = figure.subplots(1, 2, sharex=True, sharey=True)
    titles = {"own": "Its own passes", "against": "Passes against it"}
    for ax, (name, title), colour in zip(axes, titles.items(), (BLUE, ORANGE), strict=True):
        ax.axvline(0, color=GREY, linewidth=0.8)
        ax.hlines(rows, teams[f"{name}_low"], teams[f"{name}_high"], colour)
        ax.plot(teams[name], rows, "o", color=colour, markersize=4)
        ax.set(title=title, xlabel="Completions added per 100 passes")
        ax.grid(axis="y")
    axes[0].set_yticks(rows, [short_name(name) for name in teams["team"]])
    axes[0].set_ylim(len(teams) - 0.4, -0.6)
    return figure


@styled
def plot_checks(checks: pd.DataFrame) -> Figure:
    """Observed less expected, since the rates differ far more than the model errs."""
    figure = Figure(figsize=(10, 0.9 + 0.19 * -(-len(checks) // 2)))
    halves = np.array_split(np.arange(len(checks)), 2)
    for ax, half in zip(figure.subplots(1, 2, sharex=True), halves, strict=True):
        part, rows = checks.iloc[half], np.arange(len(half))
        low, high, seen = (
            100 * (part[name] - part["expected"])
            for name in ("expected_low", "expected_high", "observed")
        )
        label = f"{DEFAULT_INTERVAL:.0%} of the simulations"
        ax.barh(rows, high - low, 0.6, low, color=BLUE, alpha=0.25, label=label)
        ax.plot(seen, rows, "o", color=ORANGE, markersize=4, label="observed")
        ax.axvline(0, color=GREY, linewidth=0.8)
        ax.set_yticks(rows, list(part["check"]), size=8.5)
        ax.use_sticky_edges = False
        ax.set(ylim=(len(part) - 0.4, -0.6), xlabel="Completions per 100, less those expected")
    figure.legend(*ax.get_legend_handles_labels(), loc="outside lower center", ncols=2)
    return figure
