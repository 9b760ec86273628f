"""One look for every figure, and the parts that figures share."""

import re
import warnings
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from math import ceil
from pathlib import Path
from textwrap import fill
from typing import Any

import matplotlib as mpl
import numpy as np
import pandas as pd
from cycler import cycler
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from matplotlib.transforms import Bbox, BboxTransform, Transform
from numpy.typing import ArrayLike

from bayesfoot.files import replacing
from bayesfoot.inference.intervals import estimate
from bayesfoot.text import printable

# Blue and orange stay apart under every common form of colour blindness.
INK, GREY, FAINT = "#1c2430", "#6b7685", "#e3e7ec"
BLUE, ORANGE, GREEN, PURPLE = "#1f5fa8", "#d9641e", "#2a8c6a", "#8257a6"
SHORT_ENOUGH, LONGEST_NAME = 16, 44  # letters
# A first word of under four letters may be a surname's, as in De Bruyne.
_GIVEN_NAME = r"^([^\W\da-z])[\w'-]{3,} +(?=[^\W\d]{2})"
_CLUB_FORM = r"^A?FC | (A?FC|CF|SC|Football Club|Club de Fútbol)$"

_STYLE = {
    "font.size": 9.5,
    "text.color": INK,
    "text.parse_math": False,  # a name with dollar signs is not a formula
    "axes.edgecolor": GREY,
    "axes.labelcolor": INK,
    "axes.linewidth": 0.6,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlesize": 10,
    "axes.titleweight": "bold",
    "axes.axisbelow": True,
    "axes.prop_cycle": cycler(color=[BLUE, ORANGE, GREEN, PURPLE, "#c49a1a", "#c2477f", GREY]),
    "grid.color": FAINT,
    "xtick.color": GREY,
    "ytick.color": GREY,
    "xtick.labelcolor": INK,
    "ytick.labelcolor": INK,
    "legend.frameon": False,
    "figure.constrained_layout.use": True,
    "savefig.dpi": 150,
    "svg.hashsalt": "bayesfoot",
}


@contextmanager
def house_style() -> Iterator[None]:
    with mpl.rc_context(_STYLE), warnings.catch_warnings():  # type: ignore[arg-type]
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        yield


# The same as a decorator. Neither changes the caller's Matplotlib settings. A page is built within
# it, so only the figures that are drawn on their own need it.
styled = house_style()


def short_names(names: Iterable[str], *, players: bool = False) -> list[str]:
    """Labels for the names in one picture, with every surname and every telling word kept.

    In a long name, a player's first name becomes its initial, and a club loses its "FC". Two names
    that would then read alike stay as they are. Only text too long to be a name loses its middle.
    """
    names = [printable(name) for name in names]
    rule = (_GIVEN_NAME, r"\1. ") if players else (_CLUB_FORM, "")
    short = {name: re.sub(*rule, name) if len(name) > SHORT_ENOUGH else name for name in names}
    taken, half = Counter(short.values()), LONGEST_NAME // 2
    labels = [short[name] if taken[short[name]] == 1 else name for name in names]
    return [x if len(x) <= LONGEST_NAME else f"{x[: half - 1]}…{x[-half:]}" for x in labels]


def short_name(name: str, *, player: bool = False) -> str:
    """`short_names` of a name that stands alone."""
    return short_names([name], players=player)[0]


def in_percent(share: float, _position: object = None) -> str:
    """A tick's label, with only as many decimals as it needs."""
    return f"{share * 100:g}%"


def chance(p: float) -> str:
    """Whole per cent, but for a chance that they would show as impossible or certain."""
    return "<1%" if p < 0.005 else ">99%" if p > 0.995 else f"{p:.0%}"


def footnote(figure: Figure, key: str) -> None:
    """Grey words under a figure, in as many lines as its width needs."""
    figure.supxlabel(fill(printable(key), int(14 * figure.get_figwidth())), fontsize=9, color=GREY)


def legend(figure: Figure) -> None:
    """One line under a figure, for what its first panel labels."""
    figure.legend(*figure.axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=8)


def named_rows(ax: Axes, names: Collection[str], *, labelled: bool = True) -> None:
    """A faint line for each name, from the top down, in place of a vertical axis."""
    rows = [row for row, name in enumerate(names) if name]
    ax.hlines(rows, 0, 1, FAINT, lw=0.8, zorder=0, transform=ax.get_yaxis_transform())
    ax.set_yticks(range(len(names) * labelled), map(printable, names) if labelled else ())
    ax.set_ylim(max(len(names), 1) - 0.5, -0.5)
    ax.tick_params(axis="y", length=0)
    ax.spines["left"].set_visible(False)


def intervals(
    ax: Axes, table: pd.DataFrame, name: str, colour: Any = BLUE, lw: float = 1.8
) -> None:
    """A dot at `name` and a bar from `name_low` to `name_high`, at the heights in the index."""
    rows = table.index.to_numpy(float)
    ax.hlines(rows, table[f"{name}_low"], table[f"{name}_high"], colour, lw=lw)
    ax.scatter(table[name], rows, 18, "white", edgecolors=colour, zorder=3, clip_on=False)


def forest(
    table: pd.DataFrame,
    titles: Mapping[str, str],
    labels: Collection[str],
    colour: Any = BLUE,
    row: float = 0.235,
) -> Figure:
    """A panel of `intervals` for each quantity in `titles`. A `row` is so many inches high."""
    figure = Figure(figsize=(max(10, 3 + 1.7 * len(titles)), 1.3 + row * len(labels)))
    axes = figure.subplots(1, len(titles), squeeze=False, gridspec_kw={"wspace": 0.06})[0]
    for ax, (name, title) in zip(axes, titles.items(), strict=True):
        ax.set_title(title)
        intervals(ax, table, name, colour)
        ax.xaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
        named_rows(ax, labels, labelled=ax is axes[0])
    return figure


def reference(ax: Axes, x: float = 0) -> None:
    ax.axvline(x, color=GREY, linewidth=0.6, linestyle="--")


class Tiles:
    """A page-wide grid of small panels, which are all drawn on one `ax`.

    Matplotlib takes far longer to make, measure and tick an Axes than to draw a curve on it.
    """

    def __init__(self, count: int, across: int, height: float) -> None:
        """`height` is a row's, in inches."""
        across, down = min(across, count), ceil(count / across)
        self.figure = Figure(figsize=(10, down * height), layout="none")  # type: ignore[arg-type]
        self.ax = self.figure.add_axes((0, 0, 1, 1), xlim=(0, 10), ylim=(-down * height, 0))
        self.ax.set_axis_off()
        self._marks: Mapping[float, str] = {}
        width = 10 / across
        self._boxes = (
            Bbox.from_bounds(j * width + 0.5, 0.3 - (i + 1) * height, width - 0.7, height - 0.65)
            for i, j in np.ndindex(down, across)
        )

    def add(
        self, title: str, x: Sequence[float], y: Sequence[float], marks: Mapping[float, str] = {}
    ) -> Transform:
        """Starts the next panel, with these limits and `marks` on its vertical axis.

        Returns the `transform` with which to draw in it. Nothing is clipped.
        """
        box = next(self._boxes)
        inside = BboxTransform(Bbox([(x[0], y[0]), (x[1], y[1])]), box)
        title = fill(printable(title), int(15 * box.width) + 4)
        self.ax.text(box.intervalx.mean(), box.y1 + 0.08, title, ha="center", weight="bold", size=8)
        ticks = [at for at in MaxNLocator(4).tick_values(*x) if x[0] <= at <= x[1]]
        lines = [[(box.x0, box.y0), (box.x1, box.y0)]]
        for at, (left, _) in zip(ticks, inside.transform(np.c_[ticks, ticks]), strict=True):
            self.ax.text(left, box.y0 - 0.17, f"{round(at, 9):zg}", ha="center", size=8)
            lines.append([(left, box.y0), (left, box.y0 - 0.04)])
        for at, label in marks.items():
            height = inside.transform((at, at))[1]
            if box.x0 < 1 or marks != self._marks:  # or those to its left serve
                self.ax.text(box.x0 - 0.04, height, label, ha="right", va="center", size=7.5)
            lines.append([(box.x0, height), (box.x1, height)])
        self.ax.add_artist(LineCollection(lines, colors=GREY, alpha=0.3, linewidths=0.7, zorder=0))
        self._marks = marks
        return inside + self.ax.transData


def band(
    ax: Axes, x: ArrayLike, draws: np.ndarray, interval: float, colour: str, label: str = ""
) -> None:
    """The mean of curves that are drawn along the first axis, within their interval."""
    mean, low, high = estimate("y", draws, interval).values()
    ax.fill_between(x, low, high, color=colour, alpha=0.25, linewidth=0)
    ax.plot(x, mean, color=colour, linewidth=1.5, label=label)


def save_figure(figure: Figure, path: Path) -> None:
    with house_style(), replacing(path) as scratch:
        figure.savefig(scratch)
