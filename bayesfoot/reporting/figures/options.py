"""One pass's options, like the paper's Figure 8."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import LinearSegmentedColormap, Normalize
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from bayesfoot.data.kicks.columns import MOTION
from bayesfoot.data.kicks.reading import Kicks
from bayesfoot.reporting.figures import pitch
from bayesfoot.reporting.figures.style import BLUE, GREEN, GREY, INK, ORANGE, short_name, styled

COLOURS = {"passer": INK, "teammate": BLUE, "opponent": ORANGE}
SHADES = ScalarMappable(
    Normalize(0, 1), LinearSegmentedColormap.from_list("chance", ["#d8d2c4", "#c9b23c", GREEN])
)


@styled
def plot_options(kick: Kicks, options: pd.DataFrame) -> Figure:
    """Draw the best kick to each team-mate at one pass, with its chance and its value.

    Parameters
    ----------
    kick
        One pass, such as `read_kicks(...).take([0])`.
    options
        What `options` returns for that pass.

    Returns
    -------
    matplotlib.figure.Figure
    """
    options = options.sort_values("p", ascending=False, ignore_index=True)
    figure = Figure(figsize=(12, 6.2))
    scene, chances, values = figure.subplots(1, 3, width_ratios=(3.3, 1.15, 0.85))
    _scene(scene, kick, options)
    rows, colours = options.index, SHADES.to_rgba(options["p_good"].to_numpy(float))

    chances.hlines(rows, options["p_poor"], options["p_good"], colours, linewidth=7)
    chances.plot(options["p"], rows, "o", color=INK, markersize=4, clip_on=False)
    chances.set(
        xlim=(0, 1), title="Reaches him", xlabel="Bar: poorly to well struck\nDot: as meant"
    )
    chances.xaxis.set_major_formatter(PercentFormatter(1))
    chances.set_yticks(rows, [short_name(name) for name in options["target"]])

    values.axvline(0, color=GREY, linewidth=0.6)
    values.hlines(rows, 100 * options["value_low"], 100 * options["value_high"], BLUE, linewidth=2)
    values.plot(100 * options["value"], rows, "o", color=BLUE, markersize=4)
    values.set(title="Value", xlabel="Goals in 100 passes,\nwith its interval")
    values.set_yticks(rows, [""] * len(rows))
    for ax in (chances, values):
        ax.set_ylim(max(len(rows), 6) - 0.5, -0.5)
        ax.tick_params(axis="y", length=0)
        ax.spines["left"].set_visible(False)
        ax.grid(axis="y")

    passer, match, name = kick.passes.loc[0, ["passer", "match", "pass"]].map(short_name)
    title = f"The passes open to {passer}"
    figure.suptitle(title, x=0.01, ha="left", fontsize=15, weight="bold")
    key = (
        f"Match: {match}. Pass: {name}. Blue attacks to the right; a pale player is offside. Lines "
        "are greener if good when well struck, wider if good when poorly struck, and dashed if "
        "lofted.\nThe black arrow is the first second of the real kick."
    )
    figure.supxlabel(key, x=0.01, ha="left", fontsize=8.5, color=GREY)
    return figure


def end_of_option(start: np.ndarray, velocity: np.ndarray, target: np.ndarray) -> np.ndarray:
    """On the kick's line, abreast of where the target (x, y, vx, vy) would be by then."""
    speed, offset = np.hypot(*velocity), target[:2] - start
    seconds = min(np.hypot(*offset) / speed, 1.5)
    return start + max((offset + seconds * target[2:]) @ velocity / speed, 3) * velocity / speed


def _scene(ax: Axes, kick: Kicks, options: pd.DataFrame) -> None:
    ball, players = kick.passes.iloc[0], kick.players
    start, is_ours = np.array([ball["x"], ball["y"]]), players["role"] == "teammate"
    targets = players[is_ours].set_index("player").loc[options["target"]]
    kicks = zip(options[["vx", "vy"]].to_numpy(), targets[MOTION].to_numpy(), strict=True)
    ends = [end_of_option(start, velocity, target) for velocity, target in kicks]
    shown = np.vstack([players[["x", "y"]], *ends])
    pitch.draw_pitch(ax, ball["pitch_length"], ball["pitch_width"], shown, aspect=1.35)

    for option, place, end in zip(
        options.itertuples(), targets[["x", "y"]].to_numpy(), ends, strict=True
    ):
        colour, width = SHADES.to_rgba(option.p_good), 0.8 + 4 * option.p_poor
        dashes = (0, (7 / width, 4 / width)) if option.vz else "-"
        ax.plot(*np.c_[start, end], color=colour, linewidth=width, linestyle=dashes, zorder=2)
        ax.plot(*np.c_[end, place], ":", color=BLUE, linewidth=0.9, zorder=2)
    real = start + np.array([ball["vx"], ball["vy"]])
    ax.annotate(
        "", tuple(real), tuple(start), arrowprops={"arrowstyle": "-|>", "color": INK}, zorder=3
    )

    is_offside = is_ours & ~players["player"].isin(options["target"])
    pitch.draw_players(
        ax, players.assign(colour=players["role"].map(COLOURS).mask(is_offside, "#b4c8e2"))
    )
    drawn = [players[["x", "y"]].to_numpy(), *(np.linspace(start, end, 15) for end in ends)]
    pitch.name_players(ax, players[players["role"] != "opponent"], drawn)
