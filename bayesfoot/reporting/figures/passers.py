"""The picture of passers side by side."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import LinearSegmentedColormap, Normalize
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle, Wedge

from bayesfoot.data.events.columns import PITCH_LENGTH, PITCH_WIDTH
from bayesfoot.passing.measures.passers.ratings import ACROSS, ALONG, DIRECTIONS, ZONES
from bayesfoot.passing.measures.passers.table import PasserComparison
from bayesfoot.reporting.figures import style
from bayesfoot.reporting.figures.pitch import whole_pitch
from bayesfoot.reporting.figures.style import GREY, INK, short_name, styled
from bayesfoot.text import counted

LEAST_PASSES = 10  # with fewer, a part would only repeat the overall rating
FULL_COLOUR = 10.0  # per 100 passes; fixed, so that small differences look small
_SHADES = ScalarMappable(
    Normalize(-FULL_COLOUR, FULL_COLOUR),
    LinearSegmentedColormap.from_list("own", ["#e8894f", "white", "#5b93d1"]),
)


@styled
def plot_passers(comparison: PasserComparison) -> Figure:
    """Each player's rating, and where on the pitch and in which directions they beat expectation.

    Parameters
    ----------
    comparison
        What `compare_passers` returns.

    Returns
    -------
    matplotlib.figure.Figure
    """
    players, parts = comparison.players, comparison.parts
    figure = Figure(figsize=(11, 1.5 + 2.9 * len(players)))
    grid = figure.subplots(len(players), 3, width_ratios=[1, 1.55, 1.05])
    reach = 1.1 * players.filter(regex="^(above|own)_").abs().max(axis=None)
    for (overall, pitch, rose), player in zip(grid, players.to_dict("records"), strict=True):
        own = parts[(parts["player_id"] == player["player_id"]) & (parts["passes"] >= LEAST_PASSES)]
        _overall(overall, player, reach, "higher" if len(players) == 2 else "highest")
        _zones(pitch, own[own["by"] == "zone"])
        _directions(rose, own[own["by"] == "direction"])
    grid[0, 1].set_title("From where, attacking to the right")
    grid[0, 2].set_title("In which direction")
    bar = figure.colorbar(_SHADES, ax=grid[:, 2], shrink=1.2 / len(players), extend="both")
    bar.set_label("Own rating: completions added per 100 passes")
    key = (
        f"A part is coloured only where its {comparison.interval * 100:g}% interval leaves out "
        "zero, and is drawn towards the overall rating. A wedge's area is the passes that way. "
        f"Parts with under {LEAST_PASSES} passes are blank. {comparison.relative_to}"
    )
    style.footnote(figure, key)
    return figure


def _overall(ax: Axes, player: dict, reach: float, best: str) -> None:
    style.reference(ax)
    lines = (("own", "Own rating", "p_best_own"), ("above", "With the team", "p_best"))
    for row, (name, label, chance) in enumerate(lines):
        style.intervals(ax, pd.DataFrame([player], [row]), name, INK)
        odds = style.chance(player[chance])
        text = f"{label}: {player[name]:+.1f}\nChance of the {best} rating: {odds}"
        ax.text(-reach, row - 0.15, text, va="bottom", size=9, backgroundcolor="white", zorder=2)
    about = [short_name(player[name]) for name in ("team", "position") if pd.notna(player[name])]
    title = f"{short_name(player['player'], player=True)}, {counted(player['passes'], 'pass')}"
    if pd.notna(added := player["added_above"]):
        ax.text(-reach, 1.5, f"Goals added: {added:+.2f}", size=9, backgroundcolor="white")
    ax.set_title(f"{title}\n{', '.join(about)}", loc="left")
    ax.set(xlim=(-reach, reach), ylim=(1.7, -0.7), yticks=[], xlabel="Per 100 passes")
    ax.spines["left"].set_visible(False)


def _zones(ax: Axes, parts: pd.DataFrame) -> None:
    whole_pitch(ax)
    size = np.array([PITCH_LENGTH / len(ALONG), PITCH_WIDTH / len(ACROSS)])
    for part in parts.to_dict("records"):
        corner = size * divmod(ZONES.index(part["part"]), len(ACROSS))
        corner -= (PITCH_LENGTH / 2, PITCH_WIDTH / 2)
        ax.add_patch(Rectangle(tuple(corner), *size, fc=_shade(part), ec="white", zorder=0.5))
        x, y = corner + size / 2
        _number(ax, x, y + 2, part)
        ax.text(x, y - 4, counted(part["passes"], "pass"), ha="center", size=7, color=INK)


def _directions(ax: Axes, parts: pd.DataFrame) -> None:
    width = 360 / len(DIRECTIONS)
    for part in parts.to_dict("records"):
        angle = width * DIRECTIONS.index(part["part"])
        radius = np.sqrt(part["passes"] / parts["passes"].max())
        edges = (angle - width / 2, angle + width / 2)
        ax.add_patch(Wedge((0, 0), radius, *edges, fc=_shade(part), ec=GREY, linewidth=0.6))
        place = (radius + 0.21) * np.exp(1j * np.radians(angle))
        _number(ax, place.real, place.imag, part)
    if parts.empty:
        ax.text(0, 0, "Too few passes\nwith a direction", ha="center", va="center", color=GREY)
    ax.set(xlim=(-1.4, 1.4), ylim=(-1.3, 1.3), aspect="equal")
    ax.set_axis_off()


def _is_clear(part: dict) -> bool:
    return part["own_low"] > 0 or part["own_high"] < 0


def _shade(part: dict) -> tuple | str:
    return tuple(_SHADES.to_rgba(part["own"])) if _is_clear(part) else "#e9ebee"


def _number(ax: Axes, x: float, y: float, part: dict) -> None:
    font: dict = {"weight": "bold", "color": INK} if _is_clear(part) else {"color": GREY}
    ax.text(x, y, f"{part['own']:+.1f}", ha="center", va="center", size=9, **font)
