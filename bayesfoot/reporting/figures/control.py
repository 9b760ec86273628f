"""Pitch control like the paper's Figure 7: one frame with its spread, or a clip as an animation."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.animation import PillowWriter
from matplotlib.axes import Axes
from matplotlib.colors import Colormap, LinearSegmentedColormap
from matplotlib.figure import Figure
from matplotlib.image import AxesImage

from bayesfoot.data.kicks.reading import Kicks, KickSources
from bayesfoot.data.tracking.match import Tracking
from bayesfoot.errors import InputError
from bayesfoot.files import check_writable, replacing
from bayesfoot.inference.fits import FitSource
from bayesfoot.passing.control.frames import Clip, Frames, Whose, as_source
from bayesfoot.passing.control.maps import EXTENT, ControlModel
from bayesfoot.passing.fits import PUBLISHED_FIT
from bayesfoot.passing.selection import one_pass
from bayesfoot.reporting.figures import pitch, style
from bayesfoot.reporting.figures.style import BLUE, GREY, INK, ORANGE, PURPLE, short_name, styled

CELLS = (105, 68)
FRAME_SECONDS, LONGEST_CLIP = 0.12, 60.0
NO_VALUE = "#d9d9d9"
TWO_SIDES = LinearSegmentedColormap.from_list("sides", ["#eea06a", "white", "#6fa3dc"])
ONE_PLAYER = LinearSegmentedColormap.from_list("player", ["white", "#4f8bd0"])
DOUBT = LinearSegmentedColormap.from_list("doubt", ["white", PURPLE])


@styled
def plot_control(
    source: KickSources | Tracking,
    fit: FitSource = PUBLISHED_FIT,
    *,
    team: str | None = None,
    player: str | None = None,
    clip: Clip = Clip(),
) -> Figure:
    """Draw the pitch control at one moment, and how sure it is.

    Parameters
    ----------
    source
        A kick table with one pass, or a `Tracking`.
    fit, team, player
        As for `control`.
    clip
        For tracking, picks the frame: give a start and no end.

    Returns
    -------
    matplotlib.figure.Figure
    """
    source, whose = as_source(source), Whose(team, player)
    if isinstance(source, Kicks):
        frame = Frames.of_kicks(one_pass(source), whose)
    elif len(rows := clip.rows(source)) == 1:
        frame = Frames.of_tracking(source, rows, whose)
    else:
        raise InputError(
            "A picture is of one frame: give a start and no end. A clip can be a GIF.",
            see=["period", "start"],
        )
    maps = ControlModel.of(fit).map(frame, CELLS).isel(frame=0)

    figure = Figure(figsize=(12, 6.7))
    main, side = figure.subplots(1, 2, width_ratios=(2.3, 1))
    image = _scene(main, frame, maps["control"].to_numpy(), player)
    most = max(float(maps["control_sd"].fillna(0).max()), 0.05)  # whole percents
    spread = _shade(side, frame, maps["control_sd"].to_numpy(), DOUBT, most)
    side.set_title("How sure that is")
    for shown, ax, label, shrink in (
        (image, main, "The chance of controlling a ball left there", 0.45),
        (spread, side, "Its posterior standard deviation", 0.9),
    ):
        bar: dict = {"location": "bottom", "pad": 0.01, "aspect": 30, "shrink": shrink}
        figure.colorbar(shown, ax=ax, label=label, format=style.in_percent, **bar)
    return figure


def animate_control(
    tracking: Tracking | Kicks,
    path: str | Path,
    fit: FitSource = PUBLISHED_FIT,
    *,
    team: str | None = None,
    player: str | None = None,
    clip: Clip = Clip(),
) -> None:
    """Write a clip's pitch control as a GIF that plays in real time.

    Parameters
    ----------
    tracking
        One match, as `read_tracking` returns it.
    path
        Where to write the GIF.
    fit, team, player
        As for `control`.
    clip
        The stretch of one period to animate.
    """
    if not isinstance(tracking, Tracking):
        raise InputError("An animation is of tracking, without events or kick tables.")
    check_writable(Path(path))
    rows = replace(clip, every=max(clip.every or 0, FRAME_SECONDS)).rows(tracking)
    if np.ptp(tracking.time[rows]) > LONGEST_CLIP or np.ptp(tracking.period[rows]):
        raise InputError(
            f"An animation is of at most {LONGEST_CLIP:g} s: give a start and an end.",
            see=["period", "start", "end"],
        )
    frames = Frames.of_tracking(tracking, rows, Whose(team, player))
    maps = ControlModel.of(fit).map(frames, CELLS)["control"].to_numpy()
    fps: Any = 1 / np.median(np.diff(tracking.time[rows])) if len(rows) > 1 else 1  # not whole
    with style.house_style(), replacing(Path(path)) as scratch:
        figure, writer = Figure(figsize=(8, 5.7)), PillowWriter(fps=fps)
        ax = figure.subplots()
        with writer.saving(figure, scratch, dpi=90):
            for i, control in enumerate(maps):
                ax.clear()
                _scene(ax, frames.take(slice(i, i + 1)), control, player)
                writer.grab_frame()


def _shade(
    ax: Axes, frame: Frames, values: np.ndarray, shades: Colormap, most: float = 1
) -> AxesImage:
    pitch.whole_pitch(ax, *frame.pitch[0])
    ax.set_facecolor("white")
    shades = shades.with_extremes(bad=NO_VALUE)  # white would read as an even chance
    return pitch.shade(ax, values, EXTENT, cmap=shades, vmin=0, vmax=most, interpolation="bicubic")


def _scene(ax: Axes, frame: Frames, control: np.ndarray, player: str | None) -> AxesImage:
    image = _shade(ax, frame, control, ONE_PLAYER if player else TWO_SIDES)
    players = pd.DataFrame(frame.players[0], columns=["x", "y", "vx", "vy"])
    colours = np.where(frame.in_team[0], BLUE, ORANGE)
    if player:
        colours = np.where(frame.counted[0], INK, colours)
    players = players.assign(player=frame.names[0], colour=colours).dropna()
    label = frame.labels.iloc[0]
    if len(players):
        pitch.draw_players(ax, players)
    if caveat := _caveat(frame, bool(np.isnan(control).all()), player):
        box = {"facecolor": "white", "edgecolor": GREY, "boxstyle": "round,pad=0.4"}
        below = -frame.pitch[0, 1] / 2 - 0.5
        ax.text(0, below, caveat, ha="center", va="center", color=INK, bbox=box, zorder=9)
    ax.plot(*frame.ball[0], "o", color="white", mec=INK, mew=1.4, markersize=6, zorder=8)

    who = player or (label["team"] if pd.notna(label["team"]) else "the passing side")
    when = f"pass {label['pass']}" if label["pass"] else f"period {label['period']:g}"
    if pd.notna(label["time"]):
        when += f", {label['time'] // 60:.0f}:{label['time'] % 60:04.1f}"
    way = "right" if label["direction"] > 0 else "left"
    who = short_name(who, player=bool(player))
    ax.set_title(f"Space held by {who}, attacking to the {way} ({short_name(when)})")
    return image


def _caveat(frame: Frames, is_blank: bool, player: str | None) -> str:
    ours, theirs, estimated = frame.labels.iloc[0][["players", "opponents", "estimated"]]
    tracked = f"{ours} against {theirs} are tracked"
    if is_blank and player and not frame.counted[0][np.isfinite(frame.players[0, :, 0])].any():
        return f"No value: {short_name(player, player=True)} isn't tracked in this frame"
    if is_blank:
        return f"No value: {tracked} in this frame, and control needs both sides"
    notes = []
    if frame.is_partial[0]:
        notes.append(f"Only {tracked}, so the grey has no value")
    elif frame.full_sides[0] and min(ours, theirs) < 11:
        notes.append(tracked)
    if estimated:
        notes.append(f"The provider estimated {estimated} of the {ours + theirs} places")
    return ". ".join(notes)
