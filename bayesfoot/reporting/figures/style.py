"""One look for every figure."""

import re
import warnings
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager
from functools import wraps
from math import ceil
from pathlib import Path
from typing import Any

import matplotlib as mpl
import numpy as np
from cycler import cycler
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

from bayesfoot.files import replacing
from bayesfoot.inference.intervals import estimate
from bayesfoot.text import printable

# Blue and orange stay apart under every common form of colour blindness.
INK, GREY, FAINT = "#1c2430", "#6b7685", "#e3e7ec"
BLUE, ORANGE, GREEN, PURPLE = "#1f5fa8", "#d9641e", "#2a8c6a", "#8257a6"
SHORT_ENOUGH, LONGEST_NAME = 16, 44  # letters
# A first word of under four letters may be a surname's, as in De Bruyne.
_GIVEN_NAME = r"^([^\W\d])[\w'-]{3,} +(?=[^\W\d]{2})"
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
    "axes.prop_cycle": cycler(color=[BLUE, ORANGE, GREEN, PURPLE, GREY, "#c49a1a"]),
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
        warnings.filterwarnings("ignore", category=FutureWarning, module="arviz")
        yield


def styled[**P](draw: Callable[P, Figure]) -> Callable[P, Figure]:
    """Draws in the house style, without changing the caller's Matplotlib settings."""

    @wraps(draw)
    def in_style(*args: P.args, **kwargs: P.kwargs) -> Figure:
        with house_style():
            return draw(*args, **kwargs)

    return in_style


def panel_layout(
    count: int,
    across: int,
    height: float,
    gap: tuple[float, float],
    margin: tuple[float, float] = (0.6, 0.35),
) -> dict[str, Any]:
    """The arguments of `plt.subplots` for a page-wide grid of panels, placed by inches.

    `gap` is across and down, and `margin` left and below. Matplotlib's own layout measures every
    label of every panel, which takes longer than drawing them.
    """
    across, down = min(across, count), ceil(count / across)
    wide, tall = 10, margin[1] + down * height + (down - 1) * gap[1] + 0.3
    width = (wide - margin[0] - 0.15 - (across - 1) * gap[0]) / across
    edges = {"left": margin[0] / wide, "right": 1 - 0.15 / wide}
    edges |= {"bottom": margin[1] / tall, "top": 1 - 0.3 / tall}
    gaps = {"wspace": gap[0] / width, "hspace": gap[1] / height}
    return {"figsize": (wide, tall), "layout": "none", "gridspec_kw": edges | gaps}


def panels(count: int, across: int, height: float, **spacing: Any) -> tuple[Figure, list[Axes]]:
    """A figure with `panel_layout`, and its panels row by row."""
    layout = panel_layout(count, across, height, **spacing)
    spaces = layout.pop("gridspec_kw")
    figure = Figure(**layout)
    grid = figure.add_gridspec(ceil(count / across), min(across, count), **spaces)
    return figure, [figure.add_subplot(grid[i]) for i in range(count)]


def short_names(names: Iterable[str], *, players: bool = False) -> list[str]:
    """Labels for the names in one picture, with every surname and every telling word kept.

    In a long name, a player's first name becomes its initial, and a club loses its "FC". Two names
    that would then read alike stay as they are. Only text too long to be a name loses its middle.
    """
    names = [printable(name) for name in names]
    rule = (_GIVEN_NAME, r"\1. ") if players else (_CLUB_FORM, "")
    short = {name: re.sub(*rule, name) if len(name) > SHORT_ENOUGH else name for name in names}
    taken, half = list(short.values()), LONGEST_NAME // 2
    labels = [short[name] if taken.count(short[name]) == 1 else name for name in names]
    return [x if len(x) <= LONGEST_NAME else f"{x[: half - 1]}…{x[-half:]}" for x in labels]


def short_name(name: str, *, player: bool = False) -> str:
    """`short_names` of a name that stands alone."""
    return short_names([name], players=player)[0]


def in_percent(share: float, _position: object) -> str:
    """A tick's label, with only as many decimals as it needs."""
    return f"{share * 100:g}%"


def footnote(figure: Figure, key: str) -> None:
    figure.supxlabel(key, fontsize=9, color=GREY)


def as_rows(ax: Axes) -> None:
    """A faint line across each labelled row, in place of a vertical axis."""
    ax.tick_params(axis="y", length=0)
    ax.spines["left"].set_visible(False)
    ax.grid(axis="y")


def named_rows(ax: Axes, names: Collection[str]) -> None:
    """A row for each name, from the top down."""
    ax.set_yticks(range(len(names)), [printable(name) for name in names])
    ax.set_ylim(len(names) - 0.5, -0.5)
    as_rows(ax)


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
