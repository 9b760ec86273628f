"""The figures of efficiency, value and decisions."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from bayesfoot.data.events.columns import PITCH_LENGTH, PITCH_WIDTH
from bayesfoot.errors import InputError
from bayesfoot.inference.fits import FitSource, load_fit
from bayesfoot.inference.intervals import DEFAULT_INTERVAL
from bayesfoot.passing.measures.by_player import in_order, no_order
from bayesfoot.passing.measures.team_success import MEASURES, correlations
from bayesfoot.passing.measures.value.model import (
    CORNER_FLAG,
    BallState,
    StateValue,
    constants_table,
    state_value,
)
from bayesfoot.reporting.figures import style
from bayesfoot.reporting.figures.pitch import whole_pitch
from bayesfoot.reporting.figures.style import BLUE, GREY, INK, ORANGE, short_name, styled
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
    if "player" in table and "pass" not in table:
        return _by_position(table.assign(rank=table.get("rank", np.nan)), names)
    if is_by_pass := "pass" in table:
        table = table.dropna(subset=names[0]).sort_values(names[0], ascending=False)
        if names[0] == "regret":  # the other end is all zeros
            table = table.head(2 * AT_EACH_END)
    hidden = max(len(table) - 2 * AT_EACH_END, 0)
    shown = pd.concat([table.head(AT_EACH_END), table.tail(AT_EACH_END)]) if hidden else table
    rows = np.arange(len(shown))
    rows += bool(hidden) & (rows >= AT_EACH_END)

    figure = Figure(figsize=(4.2 + 2.5 * len(names), 1.3 + 0.23 * (len(shown) + 1)))
    for ax, name in zip(
        figure.subplots(1, len(names), sharey=True, squeeze=False)[0], names, strict=True
    ):
        _intervals(ax, rows, shown, name)
        ax.set_yticks(rows, _labels(shown))
        ax.set_ylim(rows.max(initial=0) + 0.7, -0.7)
        if hidden:
            ax.axhline(AT_EACH_END, color=GREY, linewidth=0.6, linestyle=":")
    key = "Means and intervals." if is_by_pass else "Pooled means and intervals; crosses are raw."
    key += " Only the largest regrets are drawn." * (is_by_pass and names[0] == "regret")
    if "rank" in table:
        key = f"{key}\n{no_order(table)}".strip()
    key += f" The dotted line stands for {counted(hidden, 'more row')}." * bool(hidden)
    style.footnote(figure, key)
    return figure


def _by_position(table: pd.DataFrame, names: list[str]) -> Figure:
    names = [name for name in names if table[name].notna().any()] or names[:1]
    is_placed = table.groupby("position", dropna=False)["rank"].transform("count") > 0
    table = table[table["rank"].notna() | ~is_placed]  # too few passes for a rank among the others
    squads = [own for _, own in in_order(table).groupby("position", dropna=False, sort=False)]
    heights = [
        2 + own["rank"].notna().any() * min(len(own), 2 * OF_EACH_POSITION) for own in squads
    ]
    figure = Figure(figsize=(3.6 + 2.5 * len(names), 1.2 + 0.23 * sum(heights) + 0.4 * len(squads)))
    grid = figure.subplots(
        len(squads), len(names), sharex="col", sharey="row", squeeze=False, height_ratios=heights
    )
    for axes, own in zip(grid, squads, strict=True):
        position = own["position"].fillna("no position").iloc[0]
        heading = f"{short_name(position)}, {counted(len(own), 'player')}"
        if own["rank"].isna().all():
            shown, rows = (
                own.assign(**{f"{name}_raw": np.nan for name in names}),
                np.zeros(len(own)),
            )
            axes[0].set_yticks([0], ["No order: the data can't tell them apart"])
        else:
            order = np.arange(len(own))
            is_end = np.minimum(order, order[::-1]) < OF_EACH_POSITION
            shown, rows = own[is_end], np.arange(is_end.sum(), dtype=float)
            rows[OF_EACH_POSITION:] += 0.7 * (not is_end.all())
            labels = zip(shown["rank"], _labels(shown.drop(columns="position")), strict=True)
            axes[0].set_yticks(rows, [f"{rank}. {label}" for rank, label in labels])
        axes[0].set_ylim(rows.max() + 0.7, -0.7)
        for ax, name in zip(axes, names, strict=True):
            _intervals(ax, rows, shown, name)
            ax.set_title(TITLES[name] if own is squads[0] else "", pad=20)
        axes[0].annotate(
            heading, (0, 1), (-8, 3), "axes fraction", "offset points", ha="right", weight="bold"
        )
    has_raw = table["rank"].notna().any() and any(f"{name}_raw" in table for name in names)
    key = f"Pooled means and intervals{'; crosses are raw' if has_raw else ''}."
    key += " Players who have no order share a line." * bool(table["rank"].isna().any())
    style.footnote(figure, key)
    return figure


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
    f, kinds = state_value(fit), rings.groupby("is_won")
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
    found = map(words, constants_table(fit, interval).dropna().to_dict("records"))
    style.footnote(figure, f"With {interval * 100:g}% intervals: {', '.join(found)}.")
    return figure


def _value_map(ax: Axes, f: StateValue, is_won: bool) -> None:
    x, y = np.meshgrid(*(np.linspace(-n, n, 150) for n in (CORNER_FLAG.real, CORNER_FLAG.imag)))
    values = f.at(BallState(x + 1j * y, is_won=is_won))
    ax.set_title("The ball just won" if is_won else "On the ball")
    levels = [-0.02, -0.01, 0, 0.01, 0.02, 0.03, 0.05, 0.1, 0.2]
    whole_pitch(ax, PITCH_LENGTH, PITCH_WIDTH)
    colours = [ORANGE if level < 0 else BLUE if level else INK for level in levels]
    ax.clabel(ax.contour(x, y, values, levels, colors=colours, linewidths=1), fmt="%g", fontsize=8)


def _intervals(ax: Axes, rows: np.ndarray, table: pd.DataFrame, name: str) -> None:
    is_ratio = "efficiency" in TITLES[name]
    ax.axvline(int(is_ratio), color=GREY, linewidth=0.6, linestyle="--")
    ax.hlines(rows, table[f"{name}_low"], table[f"{name}_high"], BLUE, linewidth=2)
    ax.plot(table[name], rows, "o", color="white", mec=BLUE, markersize=4.5)
    if f"{name}_raw" in table:
        ax.plot(table[f"{name}_raw"], rows, "x", color=ORANGE, markersize=4.5)
    ax.set_title(TITLES[name])
    ax.xaxis.set_major_locator(MaxNLocator(4))
    style.as_rows(ax)


def _labels(table: pd.DataFrame) -> list[str]:
    named = ["player", "team", "position"]
    if "pass" in table:
        named = ["player", "pass", *["match"] * (table["match"].nunique() > 1)]
        table = table.assign(
            **{"pass": "pass " + table["pass"], "match": "match " + table["match"]}
        )
    cells = table[[name for name in named if name in table]].to_numpy()
    return [
        ", ".join(short_name(cell) for cell in row if pd.notna(cell)) or "not given"
        for row in cells
    ]
