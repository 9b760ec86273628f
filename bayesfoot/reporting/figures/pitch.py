"""A pitch with a kick's players on it."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.patheffects import withStroke
from numpy.typing import ArrayLike

from bayesfoot.data.events.columns import PITCH_LENGTH, PITCH_WIDTH
from bayesfoot.reporting.figures.style import INK, short_names
from bayesfoot.text import printable

GRASS, LINES = "#f1f5f0", "#bcc8bd"
ARROW_SECONDS = 1.0
MARGIN = 5.0  # m around what must be seen
LEAST_VIEW = 36.0  # m
NEAR_GOAL = 25.0  # m; a goal this near is shown too
_AROUND = np.array([(0, 1), (0, -1), (-1, 0), (1, 0), (-1, 1), (-1, -1), (1, 1), (1, -1)])


def whole_pitch(ax: Axes, length: float = PITCH_LENGTH, width: float = PITCH_WIDTH) -> None:
    from mplsoccer import Pitch  # slow to import, and most reports have no pitch

    # mplsoccer's "skillcorner" pitch is in metres from the centre spot, like our tables.
    look = {"pitch_color": GRASS, "line_color": LINES, "linewidth": 1, "goal_type": "box"}
    Pitch("skillcorner", pitch_length=length, pitch_width=width, **look).draw(ax=ax)
    ax.set(xlim=(-length / 2 - 3, length / 2 + 3), ylim=(-width / 2 - 3, width / 2 + 3))


def draw_pitch(ax: Axes, length: float, width: float, shown: np.ndarray, aspect: float) -> None:
    """The part of the pitch that holds the points `shown`, `aspect` times as wide as it is high."""
    whole_pitch(ax, length, width)
    goals = np.array([(-length / 2, 0), (length / 2, 0)])
    is_near = np.linalg.norm(shown - goals[:, None], axis=-1).min(axis=1) < NEAR_GOAL
    shown = np.vstack([shown, goals[is_near]])
    low, high = shown.min(axis=0) - MARGIN, shown.max(axis=0) + MARGIN
    height = max(high[1] - low[1], (high[0] - low[0]) / aspect, LEAST_VIEW)
    half = np.array([aspect, 1]) * height / 2
    # Slide the view onto the pitch, as far as the points allow.
    slack = (np.array([length, width]) / 2 + 3 - half).clip(0)
    centre = ((low + high) / 2).clip(-slack, slack).clip(high - half - 2, low + half + 2)
    ax.set_xlim(centre[0] - half[0], centre[0] + half[0])
    ax.set_ylim(centre[1] - half[1], centre[1] + half[1])


def shade(ax: Axes, values: np.ndarray, size: ArrayLike, **look: Any) -> Any:
    """Colours a grid of `values`, which covers this length and width. Returns the image."""
    x, y = np.array(size) / 2
    return ax.imshow(values, extent=(-x, x, -y, y), origin="lower", zorder=0, **look)


def arrow(ax: Axes, start: Any, end: Any, color: str = INK, lw: float = 1.6, **look: Any) -> None:
    """A pass. Its head grows with its width."""
    look |= {"arrowstyle": "-|>", "color": color, "lw": lw, "mutation_scale": 5 + 4 * lw}
    ax.annotate("", tuple(end), tuple(start), arrowprops={"shrinkB": 0} | look, zorder=3)


def draw_players(ax: Axes, players: pd.DataFrame) -> None:
    """A disc in each player's `colour`, an arrow for their velocity, and their name if it fits."""
    x, y, vx, vy = (players[column].fillna(0).to_numpy() for column in ("x", "y", "vx", "vy"))
    arrows: dict = {"angles": "xy", "scale_units": "xy", "scale": 1 / ARROW_SECONDS, "minlength": 0}
    ax.quiver(x, y, vx, vy, color=list(players["colour"]), width=0.0035, zorder=4, **arrows)
    ax.scatter(x, y, s=190, c=list(players["colour"]), ec="white", linewidth=1, zorder=5)
    font: dict = {"color": "white", "size": 7.5, "weight": "bold", "clip_on": True, "zorder": 6}
    numbered = players[_fits_in_disc(players["player"])]
    for name, x, y in numbered[["player", "x", "y"]].to_numpy():
        ax.text(x, y, printable(name), ha="center", va="center_baseline", **font)


def name_players(
    ax: Axes, players: pd.DataFrame, avoid: Iterable[np.ndarray], letters_across: int = 95
) -> None:
    """Writes each name that doesn't fit in its disc beside it, clear of the points in `avoid`."""
    players = players[~_fits_in_disc(players["player"])]
    names = short_names(players["player"], players=True)
    write_beside(ax, players[["x", "y"]].to_numpy(float), names, avoid, letters_across)


def write_beside(
    ax: Axes,
    places: np.ndarray,
    texts: list[str],
    avoid: Iterable,
    letters_across: int,
    **font: Any,
) -> np.ndarray:
    """Writes each text on the freest side of its place. Returns `avoid`, with where it wrote."""
    taken = np.vstack(list(avoid))
    corners = np.array([ax.get_xlim(), ax.get_ylim()]).T
    letter = np.ptp(corners[:, 0]) / letters_across  # about a letter's width, in metres
    for text, place in zip(texts, places, strict=True):
        if ((place < corners[0]) | (place > corners[1])).any():
            continue
        half = letter * np.array([len(text) / 2, 1])
        gaps = 2 * letter / np.linalg.norm(_AROUND, axis=1, keepdims=True)
        centres = place + _AROUND * (half + gaps)
        outside = (np.abs(taken - centres[:, None]) - half).clip(0)
        room = np.linalg.norm(outside, axis=-1).min(axis=1).clip(max=1.8 * letter)
        room[((centres - half < corners[0]) | (centres + half > corners[1])).any(axis=1)] = -1
        best = centres[room.round(3).argmax()]
        write(ax, best, text, **{"size": 8.5, "color": INK, "zorder": 7} | font)
        taken = np.vstack([taken, np.linspace(best - half * (1, 0), best + half * (1, 0), 8)])
    return taken


def write(ax: Axes, place: np.ndarray, text: str, **font: Any) -> None:
    """Text that stays legible over the lines."""
    halo = [withStroke(linewidth=2.5, foreground=GRASS)]
    ax.text(place[0], place[1], text, ha="center", va="center", path_effects=halo, **font)


def _fits_in_disc(names: pd.Series) -> pd.Series:
    return names.str.len() <= 2
