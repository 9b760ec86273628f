"""How the state of the game changes keeping and shooting, and whether the model has it right."""

from collections.abc import Iterable

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from scipy.special import expit, logit

from bayesfoot.possession.context import FACTOR_OF
from bayesfoot.reporting.figures import style
from bayesfoot.reporting.figures.style import BLUE, GREY, ORANGE, styled

CHANGES = {
    "keeping": ("Keeping the ball", "Change in the keep rate, percentage points"),
    "shooting": ("Shooting", "Change in shots per action, %"),
}
ENDS = ("", "_low", "_high")
STANDARD = {
    "lead": "at a level score",
    "numbers": "eleven against eleven",
    "venue": "on neutral ground",
}


def standard_state(terms: Iterable[str]) -> str:
    """Where a team's values hold, as far as a model with these terms can say."""
    factors = {FACTOR_OF[term] for term in terms}
    return ", ".join(words for name, words in STANDARD.items() if name in factors)


def in_football_units(effects: pd.DataFrame) -> pd.DataFrame:
    """`game_state_table`, with its changes in log-odds as `CHANGES` has them, and rates in 100s."""
    table = effects[["factor", "state", "against"]].copy()
    keep_rate, p_s = effects["keep_rate"], effects["p_s"]
    for end in ENDS:
        table[f"keep_rate{end}"] = 100 * effects[f"keep_rate{end}"]
        table[f"p_s{end}"] = 100 * effects[f"p_s{end}"]
        kept_otherwise = expit(logit(keep_rate) - effects[f"keeping{end}"])
        table[f"keeping{end}"] = 100 * (keep_rate - kept_otherwise)
        table[f"shooting{end}"] = 100 * (p_s / expit(logit(p_s) - effects[f"shooting{end}"]) - 1)
    return table


@styled
def plot_state_effects(changes: pd.DataFrame) -> Figure:
    """`changes` is `in_football_units`."""
    figure = Figure(figsize=(10, 1 + 0.3 * len(changes)))
    y = _rows(changes)
    for ax, (name, (title, unit)) in zip(figure.subplots(1, 2), CHANGES.items(), strict=True):
        ax.axvline(0, color=GREY, linewidth=0.6, linestyle="--")
        ax.hlines(y, changes[f"{name}_low"], changes[f"{name}_high"], BLUE, linewidth=2)
        ax.plot(changes[name], y, "o", color="white", mec=BLUE, markersize=4.5)
        ax.set(title=title, xlabel=unit)
        ax.xaxis.set_major_formatter(lambda x, _: f"{x:+g}".replace("-", "−") if x else "0")
        _label_rows(ax, y, changes["state"] + ", against " + changes["against"])
    return figure


@styled
def plot_state_check(checks: pd.DataFrame) -> Figure:
    """`checks` is `game_state_check`: what happened in each state, and what the model expects."""
    by_check = checks.groupby("check", sort=False)
    figure = Figure(figsize=(10, 1.2 + 0.26 * by_check.size().max()))
    axes = figure.subplots(1, len(by_check), squeeze=False)[0]
    for ax, (name, rows) in zip(axes, by_check, strict=True):
        y, low, high = _rows(rows), rows["expected_low"], rows["expected_high"]
        ax.hlines(y, low, high, BLUE, linewidth=7, alpha=0.35, label="the model expects (90%)")
        ax.plot(rows["observed"], y, "o", color=ORANGE, markersize=4, label="observed")
        ax.set_title(str(name).capitalize())
        ax.xaxis.set_major_formatter(style.in_percent)
        _label_rows(ax, y, rows["state"])
    figure.legend(*axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=2)
    return figure


def _rows(table: pd.DataFrame) -> np.ndarray:
    """With a gap between one factor's states and the next's."""
    return np.arange(len(table)) + 0.6 * pd.factorize(table["factor"])[0]


def _label_rows(ax: Axes, y: np.ndarray, labels: pd.Series) -> None:
    ax.set_yticks(y, labels.str.capitalize())
    ax.set_ylim(y[-1] + 0.6, -0.6)
    ax.tick_params(axis="y", labelleft=ax is ax.figure.axes[0])
    ax.xaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
    style.as_rows(ax)
