"""The figures of a possession fit."""

import numpy as np
import pandas as pd
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, MaxNLocator

from bayesfoot.inference.fits import FitSource, load_fit
from bayesfoot.inference.intervals import DEFAULT_INTERVAL
from bayesfoot.possession.answers.teams import rank_probabilities, team_table
from bayesfoot.possession.groups import terms_of
from bayesfoot.possession.published.table import TableReplicates, is_of_table, table_of
from bayesfoot.reporting.figures import style
from bayesfoot.reporting.figures.game_state import standard_state
from bayesfoot.reporting.figures.style import (
    BLUE,
    GREEN,
    GREY,
    INK,
    ORANGE,
    panels,
    short_name,
    styled,
)
from bayesfoot.text import printable

TITLES = {
    "keep_rate": "Average keep rate",
    "p_k": "Late keep rate, p_k",
    "p_s": "Shots per action, p_s",
    "b": "Short-run keep rate, b",
}
CURVE_LABELS = {"length": "Share of possessions", "shot": "Chance of a shot within x"}
TEAMS_ACROSS, TABLES_SHOWN = 5, 30


@styled
def plot_teams(fit: FitSource, interval: float = DEFAULT_INTERVAL) -> Figure:
    """Draw a forest plot of every team's keep rates and shot rate.

    Parameters
    ----------
    fit
        A fit of possession, or its path.
    interval
        The probability that each interval holds.

    Returns
    -------
    matplotlib.figure.Figure
        A panel for each rate.

    Examples
    --------
    >>> bayesfoot.plot_teams("fits/epl-2017.nc").savefig("teams.png")
    """
    fit = load_fit(fit, kind="possession")
    wide, narrow = team_table(fit, interval), team_table(fit, interval * 5 / 9)
    quantities = [name for name in TITLES if name in wide]
    figure = Figure(figsize=(10, 1.3 + 0.235 * len(wide)))
    axes = figure.subplots(1, len(quantities), sharey=True)
    for ax, name in zip(axes, quantities, strict=True):
        ax.axvline(wide[name].mean(), color=GREY, linewidth=0.6, linestyle="--")
        for table, width in ((wide, 1.2), (narrow, 3.6)):
            ax.hlines(table.index, table[f"{name}_low"], table[f"{name}_high"], BLUE, lw=width)
        ax.plot(wide[name], wide.index, "o", color="white", mec=BLUE, markersize=4.5)
        if is_of_table(fit) and name in table_of(fit):
            published = table_of(fit).loc[wide["team"], name]
            ax.plot(published, wide.index, "x", color=ORANGE, markersize=5)
        ax.set_title(TITLES[name])
        ax.xaxis.set_major_locator(MaxNLocator(4))
        style.named_rows(ax, wide["team"])
    key = f"Means with {interval * 500 / 9:.0f}% and {interval * 100:g}% intervals"
    key += "; crosses are the published values" * is_of_table(fit)
    if standard := standard_state(terms_of(fit)):
        key += f", {standard}"
    style.footnote(figure, f"{printable(fit.attrs['title'])}. {key}.")
    return figure


@styled
def plot_ranks(fit: xr.DataTree) -> Figure:
    """The probability of each rank, by the keep rate that orders the table, and by shots."""
    tables = {name: rank_probabilities(fit, name) for name in ("keep_rate", "p_s")}
    teams = len(tables["p_s"])
    figure = Figure(figsize=(10, 1.2 + 0.2 * teams))
    axes = figure.subplots(1, 2)
    shades = LinearSegmentedColormap.from_list("ranks", [(0, "white"), (0.35, BLUE), (1, INK)])
    for ax, (name, table) in zip(axes, tables.items(), strict=True):
        mesh = ax.pcolormesh(table.columns, range(teams), table, cmap=shades, vmin=0, vmax=1)
        ax.set(title=TITLES[name], xlabel="Rank")
        ax.set_xticks([1, *range(5, teams + 1, 5)] if teams > 8 else table.columns)
        style.named_rows(ax, table.index)
        ax.grid(False)
    figure.colorbar(mesh, ax=axes, label="Probability", shrink=0.7, aspect=30)
    return figure


@styled
def plot_league_curves(curves: pd.DataFrame) -> Figure:
    """The paper's Figures 5 and 6, for the whole league."""
    figure = Figure(figsize=(10, 3.7))
    league = curves[curves["team"].isna()]
    titles = {"length": "How long possessions last", "shot": "How soon they bring a shot"}
    for ax, (curve, title) in zip(figure.subplots(1, 2), titles.items(), strict=True):
        _curve(ax, league[league["curve"] == curve], dot=3.5)
        ax.set(title=title, xlabel="Actions, x", ylabel=CURVE_LABELS[curve])
    figure.axes[0].legend()
    return figure


@styled
def plot_team_curves(curves: pd.DataFrame, curve: str, teams: list[str]) -> Figure:
    """Figure 5 (`length`) or 6 (`shot`), with a panel for each team."""
    across, height = TEAMS_ACROSS, 1.2 if len(teams) > TEAMS_ACROSS else 2.1
    figure, axes = panels(len(teams), across, height, gap=(0.15, 0.35), margin=(0.85, 0.6))
    rows = curves[(curves["curve"] == curve) & curves["team"].notna()]
    # Shared axes cost Matplotlib time in the square of their number, so limits are set by hand.
    for i, (ax, team) in enumerate(zip(axes, teams, strict=True)):
        _curve(ax, rows[rows["team"] == team], dot=2, limits_from=rows)
        ax.set_title(short_name(team), fontsize=8.5, y=1)
        ax.tick_params(labelleft=i % across == 0, labelbottom=i >= len(teams) - across)
    figure.supxlabel("Actions, x", fontsize=9.5)
    figure.supylabel(CURVE_LABELS[curve], fontsize=9.5, x=0.005)
    return figure


@styled
def plot_noise(noise: pd.DataFrame, teams: list[str]) -> Figure:
    """A fit to a published table, at each assumed size of the table's errors."""
    figure = Figure(figsize=(10, 1.3 + 0.33 * len(teams)))
    axes = figure.subplots(1, 2, sharey=True)
    scales = {0.5: ("half", GREEN), 1.0: ("as assumed", BLUE), 2.0: ("twice", ORANGE)}
    for ax, name in zip(axes, ("p_k", "p_s"), strict=True):
        for shift, (scale, (label, colour)) in zip((-0.24, 0, 0.24), scales.items(), strict=True):
            table = noise[noise["noise_scale"] == scale].set_index("team").loc[teams]
            y = np.arange(len(teams)) + shift
            ax.hlines(y, table[f"{name}_low"], table[f"{name}_high"], colour, linewidth=1.2)
            ax.plot(table[name], y, "o", color=colour, markersize=3, label=f"errors {label}")
        ax.set_title(TITLES[name])
        style.named_rows(ax, teams)
    figure.legend(*axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=3)
    return figure


@styled
def plot_table_check(replicates: TableReplicates) -> Figure:
    """A published table among the tables of new leagues: its teams, and then its statistics."""
    figure, table = Figure(figsize=(10, 6.2)), table_of(replicates.fit)
    grid = figure.add_gridspec(2, height_ratios=[1.1, 1])
    above, below = (figure.add_subfigure(grid[i]) for i in range(2))
    for ax, name in zip(above.subplots(1, 2), ("p_s", "b"), strict=True):
        new = (replicates.tables[column][:TABLES_SHOWN].ravel() for column in ("p_k", name))
        ax.plot(*new, ".", color=BLUE, alpha=0.3, mew=0, label="teams of simulated tables")
        ax.plot(table["p_k"], table[name], "o", color=ORANGE, markersize=4, label="published")
        ax.set(xlabel=TITLES["p_k"], ylabel=TITLES[name])
    ax.legend()
    statistics = replicates.statistics()
    for ax, (name, published, values) in zip(below.subplots(2, 3).flat, statistics, strict=True):
        ax.hist(values, 30, range=np.quantile(values, [0.005, 0.995]), color=BLUE, alpha=0.4)
        ax.axvline(published, color=ORANGE)
        ax.set(title=name, yticks=[])
        ax.xaxis.set_major_locator(MaxNLocator(4))
    return figure


def _curve(
    ax: Axes, rows: pd.DataFrame, dot: float, limits_from: pd.DataFrame | None = None
) -> None:
    extent = rows if limits_from is None else limits_from
    ax.fill_between(rows["x"], rows["p_low"], rows["p_high"], color=BLUE, alpha=0.25, linewidth=0)
    ax.plot(rows["x"], rows["p"], color=BLUE, linewidth=1.1, label="model")
    if rows["observed"].notna().any():
        seen = rows[rows["observed"] > 0]
        ax.plot(seen["x"], seen["observed"], "o", color=ORANGE, markersize=dot, label="observed")
    ax.set_xlim(0, rows["x"].max() + 1)
    ax.set_xticks(range(0, rows["x"].max(), 10))
    if rows["curve"].iloc[0] == "length":
        shares = extent["observed"] if extent["observed"].notna().any() else extent["p"]
        ax.set(yscale="log", ylim=(shares[shares > 0].min() / 2, 1))
        # The default labels of a log axis are formulas, which the house style doesn't parse.
        ax.yaxis.set_major_formatter(style.in_percent)
        ax.yaxis.set_major_locator(LogLocator(numticks=9))
        ax.minorticks_off()
    else:
        ax.set_ylim(0, 1.08 * extent[["p_high", "observed"]].max(axis=None))
        ax.yaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
        ax.yaxis.set_major_formatter(style.in_percent)
    ax.grid(axis="y")
