"""The figures of fits of possession: of teams, their matches, and their possessions' lengths."""

from collections.abc import Iterable, Sequence
from textwrap import fill

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from bayesfoot.inference.fits import FitSource, load_fit
from bayesfoot.inference.intervals import DEFAULT_INTERVAL
from bayesfoot.possession.answers.teams import form, team_table
from bayesfoot.possession.context import FACTOR_OF
from bayesfoot.possession.dates import without_spell
from bayesfoot.possession.groups import terms_of
from bayesfoot.possession.published.table import TableReplicates, table_of
from bayesfoot.possession.replicates import X
from bayesfoot.reporting.figures import style
from bayesfoot.reporting.figures.style import BLUE, GREEN, GREY, ORANGE, Tiles, short_names, styled
from bayesfoot.text import printable

TITLES = {
    "keep_rate": "Average keep rate",
    "p_k": "Late keep rate, p_k",
    "p_s": "Shots per action, p_s",
    "b": "Short-run keep rate, b",
    "p_goal": "Goals per shot",
}
STANDARD = {
    "lead": "at a level score",
    "numbers": "eleven against eleven",
    "venue": "on neutral ground",
}
CURVES = {
    "length": "The share of possessions with x actions",
    "shot": "The chance of a shot within x actions",
}
TABLES_SHOWN = 30
MOST_LABELS = 46


def standard_state(terms: Iterable[str]) -> str:
    """Where a team's values hold, as far as a model with these terms can say."""
    factors = {FACTOR_OF[term] for term in terms}
    return ", ".join(words for name, words in STANDARD.items() if name in factors)


@styled
def plot_teams(fit: FitSource, interval: float = DEFAULT_INTERVAL) -> Figure:
    """Draw a forest plot of every team's keep rates, shot rate and finishing.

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
    titles = {name: title for name, title in TITLES.items() if name in wide}
    figure = style.forest(wide, titles, short_names(wide["team"]))
    for ax, name in zip(figure.axes, titles, strict=True):
        style.reference(ax, wide[name].mean())
        style.intervals(ax, narrow, name, lw=4)
        if f"published_{name}" in wide:
            ax.plot(wide[f"published_{name}"], wide.index, "x", color=ORANGE, markersize=5)
    key = f"Means with {interval * 500 / 9:.0f}% and {interval * 100:g}% intervals"
    key += "; crosses are the published values" * ("published_p_k" in wide)
    if standard := standard_state(terms_of(fit)):
        key += f", {standard}"
    style.footnote(figure, f"{fit.attrs['title']}. {key}.")
    return figure


@styled
def plot_form(fit: FitSource, team: str, interval: float = DEFAULT_INTERVAL) -> Figure:
    """Draw a team's keep and shot rates in each match, as `form` tabulates them.

    Parameters
    ----------
    fit, team, interval
        As for `form`.

    Returns
    -------
    matplotlib.figure.Figure
        A panel for each rate.

    Examples
    --------
    >>> bayesfoot.plot_form("fits/epl-2017.nc", "Everton").savefig("everton.png")
    """
    fit = load_fit(fit, kind="possession")
    table = form(fit, team, interval)
    figure = Figure(figsize=(10, 7.2))
    rates = {"keep_rate": "Actions that keep the ball", "p_s": "Shots per action"}
    axes = figure.subplots(2, sharex=True)
    allowed = "opponent, the state of the game" if terms_of(fit) else "opposition"
    label = f"allowing for the {allowed} and luck, with {interval * 100:g}% intervals"
    for ax, (rate, title) in zip(axes, rates.items(), strict=True):
        for i, (_, spell) in enumerate(table.groupby("team", sort=False)):
            start, end = spell.index[0] - 0.5, spell.index[-1] + 0.5
            usual = spell[f"usual_{rate}"].iloc[0]
            ax.hlines(usual, start, end, ORANGE, lw=1.2, label=None if i else "the team's usual")
            if i:
                style.reference(ax, start)
        ax.plot(table[f"observed_{rate}"], "x", color=GREY, markersize=4, label="as it happened")
        ax.vlines(table.index, table[f"{rate}_low"], table[f"{rate}_high"], BLUE, lw=1.4)
        ax.plot(table[rate], "o", color=BLUE, markersize=4, label=label)
        ax.set_title(title, loc="left")
        ax.yaxis.set_major_formatter(style.in_percent)
        ax.grid(axis="y")
    shown = table.iloc[:: len(table) // MOST_LABELS + 1]
    labels = [
        f"{name}{f' ({venue[0].upper()})' if venue else ''}, {day.day} {day:%b}"
        for name, venue, day in zip(
            short_names(shown["opponent"]), shown["venue"], shown["date"], strict=True
        )
    ]
    axes[-1].set_xticks(shown.index, labels, rotation=90, fontsize=7.5)
    axes[-1].set_xlim(-0.8, len(table) - 0.2)
    heading = f"{without_spell(table['team'].iloc[0])}, match by match. {fit.attrs['title']}"
    figure.suptitle(fill(printable(heading), 100), weight="bold")
    style.legend(figure)
    return figure


def plot_state_effects(changes: pd.DataFrame) -> Figure:
    """What each state adds to `keeping` in points, and to `shooting` in per cent."""
    titles = {"keeping": "Change in the keep rate, points", "shooting": "In shots per action, %"}
    labels = (changes["state"] + ", against " + changes["against"]).str.capitalize()
    figure = style.forest(changes, titles, labels)
    for ax in figure.axes:
        style.reference(ax)
    return figure


def plot_curves(curves: pd.DataFrame, curve: str = "", teams: Sequence[str] = ()) -> Figure:
    """The paper's Figures 5 (`length`) and 6 (`shot`): both for the league, or one by team."""
    tiles = Tiles(len(teams) or len(CURVES), 5, 1.6 if len(teams) > 5 else 3.2)
    for name in [curve] if teams else CURVES:
        alike = curves[(curves["curve"] == name) & (curves["team"].notna() == bool(teams))]
        y = alike[["p", "p_low", "p_high", "observed"]]
        if name == "length":  # on a log scale
            shares = y["observed"].fillna(y["p"])
            floor = shares[shares > 0].min() / 2
            y = y.where(y > floor).fillna({"p_low": floor, "p_high": floor}).apply(np.log10)
            limits = [np.log10(floor), 0]
            marks = {float(at): style.in_percent(10.0**at) for at in range(int(limits[0]), 1)}
        else:
            limits = [0, max(1.05 * y.max().max(), 0.01)]
            ticks = MaxNLocator(5, steps=[1, 2, 5, 10]).tick_values(*limits)
            marks = {at: style.in_percent(at) for at in ticks if at <= limits[1]}
        for team, title in zip(teams or [""], short_names(teams) or [CURVES[name]], strict=True):
            p, low, high, seen = y.to_numpy()[alike["team"].fillna("") == team].T
            inside: dict = {"transform": tiles.add(title, (0, X[-1]), limits, marks)}
            tiles.ax.fill_between(X, low, high, color=BLUE, alpha=0.25, linewidth=0, **inside)
            tiles.ax.plot(X, p, color=BLUE, linewidth=1.1, **inside)
            tiles.ax.plot(X, seen, "o", color=ORANGE, markersize=1.7 if teams else 3.5, **inside)
    return tiles.figure


def plot_noise(noise: pd.DataFrame, teams: list[str]) -> Figure:
    """A fit to a published table, at each assumed size of the table's errors."""
    rows = pd.Index(teams).get_indexer(noise["team"]) + 0.27 * np.log2(noise["noise_scale"])
    colours = list(noise["noise_scale"].map({0.5: GREEN, 1: BLUE, 2: ORANGE}))
    titles = {name: TITLES[name] for name in ("p_k", "p_s")}
    return style.forest(noise.set_axis(rows), titles, short_names(teams), colours, row=0.33)


def plot_table_check(replicates: TableReplicates) -> Figure:
    """A published table's teams among those of new leagues."""
    figure, table = Figure(figsize=(10, 3.4)), table_of(replicates.fit)
    for ax, name in zip(figure.subplots(1, 2), ("p_s", "b"), strict=True):
        new = (replicates.tables[column][:TABLES_SHOWN].ravel() for column in ("p_k", name))
        ax.plot(*new, ".", color=BLUE, alpha=0.3, mew=0, label="teams of simulated tables")
        ax.plot(table["p_k"], table[name], "o", color=ORANGE, markersize=4, label="published")
        ax.set(xlabel=TITLES["p_k"], ylabel=TITLES[name])
    style.legend(figure)
    return figure
