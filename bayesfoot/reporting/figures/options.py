"""One pass's options, like the paper's Figure 8."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import LinearSegmentedColormap, Normalize
from matplotlib.figure import Figure

from bayesfoot.data.kicks.columns import MOTION
from bayesfoot.data.kicks.reading import Kicks
from bayesfoot.reporting.figures import pitch, style
from bayesfoot.reporting.figures.style import BLUE, GREEN, GREY, INK, ORANGE, short_names, styled

COLOURS = {"passer": INK, "teammate": BLUE, "opponent": ORANGE}
SELDOM = "#c3c7cc"
SHADES = ScalarMappable(
    Normalize(0, 1), LinearSegmentedColormap.from_list("chance", ["#b5542f", "#c9b23c", GREEN])
)


@styled
def plot_options(kick: Kicks, options: pd.DataFrame) -> Figure:
    """Draw one pass's options: how often each is picked, how often it arrives, and its value.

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
    options = options.sort_values("p_choice", ascending=False, ignore_index=True)
    figure, rows = Figure(figsize=(13, 6.2)), options.index
    scene, picked, chances, values = figure.subplots(1, 4, width_ratios=(3.5, 0.6, 1.05, 0.85))
    _scene(scene, kick, options)
    is_searched, inks = bool(options["p"].count()), np.where(options["tried"], BLUE, SELDOM)

    picked.barh(rows, options["p_choice"], 0.45, color=inks)
    picked.set(xlim=(0, None), title="Is picked", xlabel="By players\nin this place")
    style.intervals(chances, options, "p_typical", list(inks))
    style.intervals(values, 100 * options.filter(like="value_typical"), "value_typical", list(inks))
    chances.set(xlim=(0, 1), title="Arrives", xlabel="As players play it")
    if is_searched:
        chances.hlines(rows + 0.25, options["p_poor"], options["p_good"], GREY, linewidth=0.8)
        chances.plot(options["p"], rows + 0.25, "x", color=INK, markersize=4, clip_on=False)
        chances.set_xlabel("Dot: as players play it\nCross: the best kick")
    style.reference(values)
    values.set(title="Value", xlabel="Goals in 100 passes")
    for ax in (picked, chances):
        ax.xaxis.set_major_formatter(style.in_percent)
    for ax in (picked, chances, values):
        style.named_rows(ax, short_names(options["target"], players=True), labelled=ax is picked)
        ax.set_ylim(max(len(rows), 6) - 0.5, -0.5)

    passer, match, name = short_names(kick.passes.loc[0, ["passer", "match", "pass"]])
    figure.suptitle(f"The passes open to {passer}", x=0.01, ha="left", fontsize=15, weight="bold")
    key = (
        f"Match: {match}. Pass: {name}. Blue attacks to the right; a pale player is offside. A "
        "line is greener if it arrives more often, wider if it is picked more often, and grey if "
        "players seldom try it. A black arrow is the pass that was played. "
    )
    key += is_searched * (
        "Lines follow the best kicks, dashed if lofted, and the thin bar under each chance runs "
        "from poorly to well struck."
    )
    style.footnote(figure, key)
    return figure


def end_of_option(start: np.ndarray, velocity: np.ndarray, target: np.ndarray) -> np.ndarray:
    """On the kick's line, abreast of where the target (x, y, vx, vy) would be by then.

    With no kick, or for a target whose velocity isn't known, it is the target's place.
    """
    if np.isnan([*velocity, *target]).any():
        return target[:2]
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
        colour = SHADES.to_rgba(option.p_typical) if option.tried else SELDOM
        width = 0.8 + 7 * option.p_choice
        dashes = (0, (7 / width, 4 / width)) if option.vz > 0 else "-"
        ax.plot(*np.c_[start, end], color=colour, linewidth=width, linestyle=dashes, zorder=2)
        ax.plot(*np.c_[end, place], ":", color=BLUE, linewidth=0.9, zorder=2)
    real = start + np.array([ball["vx"], ball["vy"]])
    if np.isnan(real).any():
        meant_for = players.loc[is_ours & (players["intended"] > 0.5), ["x", "y"]]
        real = start + 0.6 * (meant_for.mean().to_numpy(float) - start)
    if not np.isnan(real).any():
        pitch.arrow(ax, start, real, lw=1)

    is_offside = is_ours & ~players["player"].isin(options["target"])
    colours = players["role"].map(COLOURS).mask(is_offside, "#b4c8e2")
    pitch.draw_players(ax, players.assign(colour=colours))
    drawn = [players[["x", "y"]].to_numpy(), *(np.linspace(start, end, 15) for end in ends)]
    pitch.name_players(ax, players[players["role"] != "opponent"], drawn)
