"""A team's season, match by match."""

from textwrap import fill

from matplotlib.figure import Figure

from bayesfoot.inference.fits import FitSource, load_fit
from bayesfoot.inference.intervals import DEFAULT_INTERVAL
from bayesfoot.possession.answers.form import form
from bayesfoot.possession.dates import without_spell
from bayesfoot.reporting.figures import style
from bayesfoot.reporting.figures.style import BLUE, GREY, ORANGE, short_name, styled
from bayesfoot.text import printable

TITLES = {"keep_rate": "Actions that keep the ball", "p_s": "Shots per action"}
MOST_LABELS = 46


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
    axes = figure.subplots(2, sharex=True)
    for ax, (rate, title) in zip(axes, TITLES.items(), strict=True):
        for i, (_, spell) in enumerate(table.groupby("team", sort=False)):
            start, end = spell.index[0] - 0.5, spell.index[-1] + 0.5
            usual = spell[f"usual_{rate}"].iloc[0]
            ax.hlines(usual, start, end, ORANGE, lw=1.2, label=None if i else "the team's usual")
            if i:
                ax.axvline(start, color=GREY, linewidth=0.8, linestyle="--")
        ax.plot(table[f"observed_{rate}"], "x", color=GREY, markersize=4, label="as it happened")
        ax.vlines(table.index, table[f"{rate}_low"], table[f"{rate}_high"], BLUE, lw=1.4)
        label = f"allowing for the opposition and luck, with {interval * 100:g}% intervals"
        if "state_p_k" in fit["posterior"]:
            label = label.replace("opposition", "opponent, the state of the game")
        ax.plot(table[rate], "o", color=BLUE, markersize=4, label=label)
        ax.set_title(title, loc="left")
        ax.yaxis.set_major_formatter(style.in_percent)
        ax.grid(axis="y")
    shown = table.iloc[:: len(table) // MOST_LABELS + 1]
    labels = [
        f"{short_name(one.opponent)}{f' ({one.venue[0].upper()})' if one.venue else ''}, "
        f"{one.date.day} {one.date:%b}"
        for one in shown.itertuples()
    ]
    axes[-1].set_xticks(shown.index, labels, rotation=90, fontsize=7.5)
    axes[-1].set_xlim(-0.8, len(table) - 0.2)
    heading = f"{without_spell(table['team'].iloc[0])}, match by match. {fit.attrs['title']}"
    figure.suptitle(fill(printable(heading), 100), weight="bold")
    figure.legend(*axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=3)
    return figure
