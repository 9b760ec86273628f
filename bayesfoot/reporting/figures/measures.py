"""The figures of efficiency, value and decisions."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from bayesfoot.data.events.columns import PITCH_LENGTH, PITCH_WIDTH
from bayesfoot.errors import InputError
from bayesfoot.inference.fits import FitSource, load_fit
from bayesfoot.inference.intervals import DEFAULT_INTERVAL
from bayesfoot.passing.measures.by_player import in_order, no_order
from bayesfoot.passing.measures.team_success import MEASURES, correlations
from bayesfoot.passing.measures.value import model as value
from bayesfoot.reporting.figures import style
from bayesfoot.reporting.figures.pitch import whole_pitch
from bayesfoot.reporting.figures.style import BLUE, GREY, INK, ORANGE, short_names, styled
from bayesfoot.text import counted, printable

TITLES = {
    "own": "Own rating, per 100",
    "above": "With the team's part",
    "added_above": "Goals added, per 100",
    "total": "Total efficiency",
    "receiving": "Receiving efficiency",
    "interception": "Interception efficiency",
    "gain_above": "Gain above the usual",
    "regret_above": "Regret above the usual",
    "value": "Value of a pass, in goals",
    "gain": "Gain over the place of the kick",
    "efficiency": "Total efficiency",
    "regret": "Regret, in goals a pass",
    "execution": "Execution, in goals a pass",
}
SIGN_LABELS = {
    "shots": "Shots",
    "attacking_third_passes": "Passes in the attacking third",
    "standing": "Standing",
}
AT_EACH_END = 15
OF_EACH_POSITION = 5  # at each end

type Line = tuple[str, list[Any]]  # of a ranking: its label, and the table's rows that lie on it


@styled
def plot_ranking(table: pd.DataFrame) -> Figure:
    """A forest plot of a table's estimates and intervals. Of a long table, only its two ends.

    Players are drawn by position. One that has no ranks gets a sentence in place of an order.

    Parameters
    ----------
    table
        What `passers`, `players`, `value` or `decisions` returns.

    Returns
    -------
    matplotlib.figure.Figure
    """
    names = [name for name in TITLES if f"{name}_low" in table]
    names = [name for name in names if table[name].notna().any()] or names[:1]
    key = "Means and intervals." if "pass" in table else "Pooled means and intervals."
    table = table.reset_index(drop=True)
    if "pass" in table:
        table = table.dropna(subset=names[0]).sort_values(names[0], ascending=False)
        if names[0] == "regret":  # the other end is all zeros
            table = table.head(2 * AT_EACH_END)
            key += " Only the largest regrets are drawn."
    if "player" in table and "pass" not in table:
        table = in_order(table.assign(rank=table.get("rank", np.nan)))
        lines = list(_by_position(table))
        for raw in table.filter(like="_raw"):  # they would crowd a shared line
            table[raw] = table[raw].where(table["rank"].notna())
    else:
        lines = _both_ends(_labels(table), AT_EACH_END)
        key += f" {no_order(table)}" if "rank" in table else ""
    heights = [height for height, (_, rows) in enumerate(lines) for _ in rows]
    shown = table.loc[[row for _, rows in lines for row in rows]].set_axis(heights)

    figure = style.forest(shown, {name: TITLES[name] for name in names}, [x for x, _ in lines])
    raw = shown.reindex(columns=[f"{name}_raw" for name in names])
    for ax, name in zip(figure.axes, names, strict=True):
        style.reference(ax, "efficiency" in TITLES[name])  # a ratio, and so against 1
        ax.plot(raw[f"{name}_raw"], heights, "x", color=ORANGE, markersize=4.5)
    for label, (_, rows) in zip(figure.axes[0].get_yticklabels(), lines, strict=True):
        label.set_fontweight("normal" if rows else "bold")
    style.footnote(figure, key + " The crosses are raw." * bool(raw.notna().any(axis=None)))
    return figure


def _by_position(table: pd.DataFrame) -> Iterator[Line]:
    """A heading for each position, and then its ranked players, or all of them if none is."""
    labels = table["rank"].map("{:.0f}. ".format) + _labels(table.drop(columns="position"))
    for position, own in table.fillna({"position": "no position"}).groupby("position", sort=False):
        ranked = own.index[own["rank"].notna()]
        yield f"{style.short_name(str(position))}, {counted(len(ranked) or len(own), 'player')}", []
        if len(ranked):
            yield from _both_ends(labels[ranked], OF_EACH_POSITION)
        else:
            yield "No order: the data can't tell them apart", list(own.index)


def _both_ends(labels: pd.Series, most: int) -> list[Line]:
    lines: list[Line] = [(label, [row]) for row, label in labels.items()]
    if (hidden := len(lines) - 2 * most) > 1:
        lines[most:-most] = [(f"… {hidden:,} more", [])]
    return lines


def _labels(table: pd.DataFrame) -> pd.Series:
    named = ["player", "team", "position"]
    if "pass" in table:
        named = ["player", "pass", *["match"] * (table["match"].nunique() > 1)]
        table = table.assign(**{name: f"{name} " + table[name] for name in named[1:]})
    columns = [
        short_names(cells.astype(object).fillna(""), players=name == "player")
        for name, cells in table.filter(items=named).items()
    ]
    labels = [", ".join(filter(None, row)) or "not given" for row in zip(*columns, strict=True)]
    return pd.Series(labels, table.index, "str")


@styled
def plot_correlations(teams: pd.DataFrame, interval: float = DEFAULT_INTERVAL) -> Figure:
    """The paper's Table 2: each team's raw measures against its shots, passes and standing.

    Parameters
    ----------
    teams
        The table that `correlations` takes.
    interval
        The probability that each interval holds.

    Returns
    -------
    matplotlib.figure.Figure
    """
    found = correlations(teams, interval)
    measures, signs = list(found["measure"].unique()), list(found["against"].unique())
    figure = Figure(figsize=(1.5 + 3.2 * len(signs), 0.6 + 2.8 * len(measures)))
    axes = figure.subplots(len(measures), len(signs), sharex="col", sharey="row", squeeze=False)
    for row in found.to_dict("records"):
        ax = axes[measures.index(row["measure"]), signs.index(row["against"])]
        ax.plot(teams[row["against"]], teams[MEASURES[row["measure"]]], "o", markersize=5)
        ax.set_title("r = {r:.2f} [{r_low:.2f}, {r_high:.2f}]".format_map(row))
        ax.set(xlabel=SIGN_LABELS[row["against"]], ylabel=TITLES[row["measure"]])
        ax.label_outer()
    key = f"A dot for each team. Pearson's correlations, with {interval * 100:g}% intervals."
    style.footnote(figure, key)
    return figure


@styled
def plot_constants(fit: FitSource, interval: float = DEFAULT_INTERVAL) -> Figure:
    """What a fit of value says a place is worth, with the events behind it.

    Parameters
    ----------
    fit
        What `fit_value` returns, its path, or `epl-2017`.
    interval
        The probability that each interval holds.

    Returns
    -------
    matplotlib.figure.Figure
    """
    fit = load_fit(fit, kind="value")
    if "observed_data" not in fit.children:
        raise InputError("The published constants have no events to draw. Give a fit of value.")
    rings = fit["observed_data"].to_dataset().to_dataframe().reset_index()
    f, kinds = value.state_value(fit), rings.groupby("is_won")
    figure = Figure(figsize=(5 * max(len(kinds), 1.4), 6.8))
    maps, curves = figure.subplots(2, len(kinds), height_ratios=[1.2, 1], squeeze=False)
    for column, (is_won, own) in enumerate(kinds):
        _value_map(maps[column], f, bool(is_won))
        own = own.set_index("touches")[["distance", "seen", "fitted"]]
        groups = (own["distance"] // 4).to_numpy()
        wide = own.mul(own.index, axis="index").groupby(groups).sum()
        wide = wide.div(own.index.to_series().groupby(groups).sum(), axis="index")
        ax = curves[column]
        ax.axhline(0, color=GREY, linewidth=0.6)
        ax.plot(wide["distance"], wide["fitted"], color=BLUE, label="Fitted")
        ax.plot(wide["distance"], wide["seen"], "o", color=INK, markersize=3.5, label="Seen")
        ax.set_yscale("symlog", linthresh=0.03)
        ax.set(xlabel="From the goal (m)", ylabel="Goals", xlim=(112, 0), ylim=(-0.04, 0.8))
        ax.set_yticks(ticks := [-0.02, 0, 0.02, 0.1, 0.5], map(str, ticks))
        ax.legend()
    title = printable(fit.attrs["title"])
    figure.suptitle(f"{title}: what the ball is worth, in goals, attacking to the right")
    words = "{constant} = {value:.3f} [{value_low:.3f}, {value_high:.3f}]".format_map
    found = map(words, value.constants_table(fit, interval).dropna().to_dict("records"))
    style.footnote(figure, f"With {interval * 100:g}% intervals: {', '.join(found)}.")
    return figure


def _value_map(ax: Axes, f: value.StateValue, is_won: bool) -> None:
    x, y = np.meshgrid(*(np.linspace(-n / 2, n / 2, 150) for n in (PITCH_LENGTH, PITCH_WIDTH)))
    values = f.at(value.BallState(x + 1j * y, is_won=is_won))
    ax.set_title("The ball just won" if is_won else "On the ball")
    levels = [-0.02, -0.01, 0, 0.01, 0.02, 0.03, 0.05, 0.1, 0.2]
    whole_pitch(ax)
    colours = [ORANGE if level < 0 else BLUE if level else INK for level in levels]
    ax.clabel(ax.contour(x, y, values, levels, colors=colours, linewidths=1), fmt="%g", fontsize=8)
