"""The pitches of a match report. On every one, we attack from left to right."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap, to_rgba_array
from matplotlib.figure import Figure

from bayesfoot.data.events.columns import KICK_OFF_MINUTES, PITCH_LENGTH, PITCH_WIDTH
from bayesfoot.data.kicks.columns import MOTION
from bayesfoot.data.kicks.reading import Kicks
from bayesfoot.matchday.build_up import BuildUp
from bayesfoot.matchday.choices import called
from bayesfoot.matchday.space import Space
from bayesfoot.passing.control.maps import EXTENT
from bayesfoot.possession.automata.conditions import first_match
from bayesfoot.reporting.figures import pitch
from bayesfoot.reporting.figures.control import TWO_SIDES
from bayesfoot.reporting.figures.options import COLOURS, end_of_option
from bayesfoot.reporting.figures.style import BLUE, GREEN, GREY, INK, ORANGE, styled

SIZE = (5.0, 3.55)  # inches; small, so that the lettering is still legible on a phone
EXCESS = LinearSegmentedColormap.from_list("excess", ["#8fb8e4", pitch.GRASS, "#f0a06c"])


@styled
def plot_build_up(build_up: BuildUp) -> Figure:
    figure, ax = _pitch()
    x, y = (np.arange(0.125 - size / 2, size / 2, 0.25) for size in (PITCH_LENGTH, PITCH_WIDTH))
    x, y = np.meshgrid(x, y)
    spots = pd.DataFrame({"x": x.ravel(), "y": y.ravel(), "type": "pass"})
    zone = first_match(build_up.automaton.states.values(), spots).reshape(x.shape)
    unusual = {
        name: -1 if q.is_good else 1 for name, q in build_up.questions.items() if q.is_unusual
    }
    excess = np.array([*(unusual.get(name, 0) for name in build_up.zones.index), np.nan])[zone]
    shade: dict = {"cmap": EXCESS, "vmin": -1, "vmax": 1, "zorder": 0}
    ax.imshow(excess, extent=(x.min(), x.max(), y.min(), y.max()), origin="lower", **shade)
    ax.scatter("x", "y", data=build_up.losses, s=7, color=INK, alpha=0.35, linewidth=0)
    whose = "usual" if any(q.knows_team for q in build_up.questions.values()) else "league"
    for number, (_, lost, usual) in enumerate(build_up.zones.to_numpy()):
        if (inside := zone == number).any():
            ax.contour(x, y, inside, [0.5], colors="white", linewidths=1.5, zorder=0.5)
            row = int(np.median(np.nonzero(inside)[0]))  # a zone may wrap around another
            row = row if inside[row].any() else np.nonzero(inside)[0][0]
            middle = np.array([np.median(x[row, inside[row]]), y[row, 0]])
            pitch.write(ax, middle + np.array([0, 1.8]), f"{lost:.0f}", size=13, weight="bold")
            pitch.write(ax, middle - np.array([0, 2.6]), f"{whose} {usual:.0f}", size=8)
    return figure


@styled
def plot_shots(shots: pd.DataFrame, team: str) -> Figure:
    """Each disc's area is the shot's expected goals, and a goal's is filled."""
    figure, ax = _pitch()
    is_ours = shots["team"] == team
    x, y = (shots[axis] * np.where(is_ours, 1, -1) for axis in ("x", "y"))
    colours = np.where(is_ours, BLUE, ORANGE)
    faces = to_rgba_array(colours, np.where(shots["goal"].fillna(False), 0.9, 0.08))
    ax.scatter(x, y, s=500 * shots["xg"], fc=faces, ec=colours, linewidth=0.9, zorder=3)
    return figure


@styled
def plot_expected_goals(shots: pd.DataFrame, team: str, periods: pd.DataFrame) -> Figure:
    """Each side's running total. `periods` have `start, end` and the seconds `before` them."""
    figure, total = Figure(figsize=SIZE), (periods["end"] - periods["start"]).sum()
    ax, shift = figure.subplots(), periods["before"] - periods["start"]
    for is_ours, colour, who in ((True, BLUE, "We"), (False, ORANGE, "They")):
        own = shots[(shots["team"] == team) == is_ours]
        at, sums = own["time"] + own["period"].map(shift), own["xg"].cumsum()
        steps = np.r_[0, at, total], np.r_[0, sums, own["xg"].sum()]
        ax.step(*steps, where="post", color=colour, label=f"{who}: {own['xg'].sum():.2f}")
        ax.scatter(at[is_goal := own["goal"].fillna(False)], sums[is_goal], color=colour, zorder=3)
    ticks = {
        shift[period] + time: f"{KICK_OFF_MINUTES[period] + time // 60}′"
        for period in periods.index
        for time in range(0, 2700 if period <= 2 else 900, 900)
        if periods["start"][period] <= time <= periods["end"][period]
    }
    ax.set_xticks(list(ticks), list(ticks.values()))
    ax.set(xlim=(0, total), ylim=(0, None), ylabel="Expected goals")
    ax.legend(loc="upper left")
    return figure


@styled
def plot_listed_passes(passes: pd.DataFrame) -> Figure:
    """Numbered as in their table; blue if they arrived."""
    figure, ax = _pitch(passes)
    for number, (_, one) in enumerate(passes.iterrows(), start=1):
        colour = ORANGE if pd.notna(one.get("cause")) else BLUE
        _arrow(ax, one, _end(one), colour)
        _numbered(ax, one[["x", "y"]].to_numpy(float), number, colour)
    return figure


@styled
def plot_freeze_frame(kick: Kicks, one: pd.Series) -> Figure:
    """`one` is the pass's row of the ledger."""
    figure, players = Figure(figsize=SIZE), kick.players.fillna({"vx": 0, "vy": 0})
    ax, ours = figure.subplots(), players[players["role"] != "opponent"]
    target = ours.loc[ours["player"] == one["best_target"], MOTION].to_numpy()[0]
    ball, end = one[["x", "y"]].to_numpy(float), _end(one)
    best = end_of_option(ball, one[["best_vx", "best_vy"]].to_numpy(float), target)
    targets = ours.loc[ours["player"].isin([one["target"], one["best_target"]]), ["x", "y"]]
    shown = np.vstack([ball, end, best, targets])
    pitch.draw_pitch(ax, one["pitch_length"], one["pitch_width"], shown, SIZE[0] / SIZE[1])
    _arrow(ax, one, end, INK)
    dashes = (0, (2.5, 1.5)) if one["best_vz"] else "-"
    _arrow(ax, one, best, GREEN, width=2.4, shrinkB=5, ls=dashes, capstyle="butt")
    ax.plot(*np.c_[best, target[:2]], ":", color=BLUE, linewidth=1)
    pitch.draw_players(ax, players.assign(colour=players["role"].map(COLOURS)))
    ax.scatter("x", "y", data=targets, s=330, fc="none", ec=INK, linewidth=1, zorder=5)
    named = ours[ours["player"].isin([one["passer"], one["target"], one["best_target"]])]
    named = named[named["player"].map(called) == named["player"]]
    lines = [np.linspace(ball, to, 20) for to in (end, best)]
    pitch.name_players(ax, named, [players[["x", "y"]].to_numpy(), *lines], letters_across=62)
    return figure


@styled
def plot_space(conceded: Space) -> Figure:
    figure, ax = _pitch()
    x, y = np.array(EXTENT) / 2
    ours = 1 - conceded.control.to_numpy()[::-1, ::-1]  # they attacked towards +x
    shade: dict = {"cmap": TWO_SIDES, "vmin": 0, "vmax": 1, "interpolation": "bicubic", "zorder": 0}
    ax.imshow(ours, extent=(-x, x, -y, y), origin="lower", **shade)
    for area in conceded.areas.itertuples():
        place = -np.array([area.x, area.y])
        pitch.write(ax, place, f"{area.control:.0%}", size=12, weight="bold")
    return figure


def _pitch(passes: pd.DataFrame | None = None) -> tuple[Figure, Axes]:
    length, width = PITCH_LENGTH, PITCH_WIDTH
    if passes is not None and len(passes):
        length, width = passes[["pitch_length", "pitch_width"]].iloc[0]
    figure = Figure(figsize=SIZE)
    pitch.whole_pitch(ax := figure.subplots(), length, width)
    ax.set_ylim(-width / 2 - 5, width / 2 + 2)
    ax.set_autoscale_on(False)
    ax.text(0, -width / 2 - 2.7, "We attack  →", color=GREY, size=8.5, ha="center", va="center")
    return figure, ax


def _numbered(ax: Axes, place: np.ndarray, number: int, colour: str) -> None:
    ax.scatter(
        place[0], place[1], s=150, color=colour, ec="white", zorder=5 + number, clip_on=False
    )
    font: dict = {"color": "white", "size": 8, "weight": "bold", "zorder": 5.5 + number}
    ax.text(place[0], place[1], str(number), ha="center", va="center_baseline", **font)


def _end(one: pd.Series) -> np.ndarray:
    """Where the pass ended or, if the table doesn't say, where it was a second later, or began."""
    end = one[["end_x", "end_y"]].to_numpy(float)
    if np.isnan(end).any():
        end = one[["x", "y"]].to_numpy(float) + np.nan_to_num(one[["vx", "vy"]].to_numpy(float))
    edge = one[["pitch_length", "pitch_width"]].to_numpy(float) / 2 + 1.5
    return end.clip(-edge, edge)


def _arrow(
    ax: Axes, one: pd.Series, end: np.ndarray, colour: str, width: float = 1.6, **style: object
) -> None:
    arrow = {"arrowstyle": "-|>", "color": colour, "linewidth": width, "shrinkB": 0, **style}
    arrow["mutation_scale"] = 5 + 4 * width
    ax.annotate("", tuple(end), (one["x"], one["y"]), arrowprops=arrow, zorder=3)
