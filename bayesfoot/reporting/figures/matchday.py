"""The pictures on the pages of `match` and `scout`. The page's team attacks from left to right."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap, to_rgba_array
from matplotlib.figure import Figure

from bayesfoot.data.events.columns import KICK_OFF_MINUTES, USUAL_PITCH
from bayesfoot.data.kicks.columns import MOTION
from bayesfoot.data.kicks.reading import Kicks
from bayesfoot.matchday.build_up import BuildUp
from bayesfoot.matchday.passing import called
from bayesfoot.matchday.scouting.measures import ZONES
from bayesfoot.matchday.scouting.players import Network
from bayesfoot.matchday.space import Space
from bayesfoot.matchday.story import Story
from bayesfoot.passing.control.maps import EXTENT
from bayesfoot.possession.automata.conditions import first_match
from bayesfoot.reporting.figures import pitch
from bayesfoot.reporting.figures.control import TWO_SIDES
from bayesfoot.reporting.figures.options import COLOURS, end_of_option
from bayesfoot.reporting.figures.style import BLUE, GREEN, GREY, INK, ORANGE

SIZE = (5.0, 3.55)  # inches; small, so that the lettering is still legible on a phone
LINES_DRAWN = 20
_EXCESS = {"cmap": ListedColormap(["#bdd3ea", pitch.GRASS, "#f2c7a8"]), "vmin": -1, "vmax": 1}


def plot_shots(shots: pd.DataFrame, team: str, who: str) -> Figure:
    """Each disc's area is the shot's expected goals, and a goal's is filled."""
    figure, ax = _pitch(who)
    shots = shots.sort_values("goal")
    is_ours, area = shots["team"] == team, 500 / shots["match"].nunique() ** 0.5
    x, y = (shots[axis] * np.where(is_ours, 1, -1) for axis in ("x", "y"))
    colours, is_goal = np.where(is_ours, BLUE, ORANGE), shots["goal"].to_numpy(bool)
    faces = to_rgba_array(colours, np.where(is_goal, 0.9, 0.06))
    edges = to_rgba_array(np.where(is_goal, "white", colours), min(0.3 + area / 500, 1))
    ax.scatter(x, y, s=area * shots["xg"], fc=faces, ec=edges, linewidth=0.7, zorder=3)
    return figure


def plot_timeline(story: Story, lengths: pd.Series) -> Figure:
    """Each side's running total of expected goals, over who had the ball."""
    figure, starts, end = Figure(figsize=SIZE), lengths.cumsum() - lengths, max(lengths.sum(), 1)
    race, ball = figure.subplots(2, sharex=True, height_ratios=(4, 1))
    for team, colour, who in zip(story.teams, (BLUE, ORANGE), ("We", "They"), strict=True):
        own = story.shots[story.shots["team"] == team]
        at, sums = own["time"] + own["period"].map(starts), own["xg"].cumsum()
        steps = np.r_[0, at, end], np.r_[0, sums, own["xg"].sum()]
        race.step(*steps, where="post", color=colour, label=f"{who}: {own['xg'].sum():.2f}")
        race.scatter(at[own["goal"]], sums[own["goal"]], color=colour, zorder=3, clip_on=False)
    race.set(xlim=(0, end), ylim=(0, None), ylabel="Expected goals")
    race.legend(loc="upper left")
    edges, shares = story.spells(starts, end)
    bars: dict = {"width": edges[1], "align": "edge", "alpha": 0.55, "ec": "white"}
    ball.bar(edges[:-1], shares, color=BLUE, **bars)
    ball.bar(edges[:-1], 1 - shares, bottom=shares, color=ORANGE, **bars)
    ball.axhline(0.5, color="white", linestyle=":", linewidth=1)
    ticks = {
        start + time: f"{KICK_OFF_MINUTES[period] + time // 60}′"
        for period, start in starts.to_dict().items()
        for time in range(0, int(min(lengths[period], 2700 if period <= 2 else 900)), 900)
    }
    ball.set(xticks=list(ticks), xticklabels=ticks.values(), yticks=[], ylim=(0, 1), ylabel="Ball")
    return figure


def plot_build_up(build_up: BuildUp) -> Figure:
    figure, ax = _pitch()
    x, y = (np.arange(0.125 - size / 2, size / 2, 0.25) for size in USUAL_PITCH)
    x, y = np.meshgrid(x, y)
    spots = pd.DataFrame({"x": x.ravel(), "y": y.ravel(), "type": "pass"})
    zone = first_match(build_up.automaton.states.values(), spots).reshape(x.shape)
    excess = np.zeros(x.shape)
    for number, name in enumerate(build_up.automaton.states):
        if (inside := zone == number).any() and (asked := build_up.questions.get(name)):
            excess[inside] = asked.is_unusual * (-1 if asked.is_good else 1)
            ax.contour(x, y, inside, [0.5], colors="white", linewidths=1.5, zorder=0.5)
            row = np.sort(np.nonzero(inside)[0])[inside.sum() // 2]  # a zone may wrap round another
            middle = np.array([np.median(x[row, inside[row]]), y[row, 0]])
            _figure_at(ax, middle, f"{asked.observed}", f"usual {asked.usual['usual']:.0f}")
    pitch.shade(ax, excess, USUAL_PITCH, **_EXCESS)
    broke = build_up.actions[build_up.actions["broke"]]
    ax.scatter("x", "y", data=broke, s=7, color=INK, alpha=0.35, linewidth=0)
    return figure


def plot_zones(shares: pd.DataFrame, way: str) -> Figure:
    """Where the ball is `lost` or `won`, in 100 possessions."""
    figure, ax = _pitch("They")
    zones = shares.reindex([f"{way}_{i}_{j}" for i, j in ZONES]).set_axis(ZONES)
    pitch.shade(ax, zones["direction"].to_numpy(float).reshape(3, 3).T, USUAL_PITCH, **_EXCESS)
    for place, zone in (100 * zones).dropna().iterrows():
        note = "{share_low:.1f} to {share_high:.1f}\nothers {league:.1f}".format_map(zone)
        _figure_at(ax, np.array(USUAL_PITCH) / 3 * place + (0, 2), f"{zone['share']:.1f}", note)
    return figure


def plot_network(network: Network) -> Figure:
    figure, ax = _pitch("They")
    players, links = network.players[["x", "y"]], network.links
    pairs = [tuple(sorted(pair)) for pair in links[["player", "recipient"]].to_numpy()]
    both_ways = links["passes"].groupby(pd.Series(pairs)).sum().nlargest(LINES_DRAWN)
    for pair, weight in (both_ways / both_ways.max()).items():
        ends = players.loc[list(pair)].to_numpy().T
        ax.plot(*ends, color=BLUE, linewidth=4 * weight, alpha=0.1 + 0.35 * weight, zorder=3)
    ax.scatter("x", "y", data=players, s=90, color=BLUE, ec="white", zorder=5)
    surnames = players.index.str.replace(r"^\w\. ", "", regex=True)  # midfields are crowded
    named = players.assign(player=players.index.where(surnames.duplicated(keep=False), surnames))
    pitch.name_players(ax, named, [players.to_numpy()], letters_across=70)
    return figure


def plot_listed_passes(passes: pd.DataFrame) -> Figure:
    """Numbered as in their table; blue if they arrived."""
    size = passes.filter(["pitch_length", "pitch_width"]).to_numpy().ravel()[:2]
    figure, ax = _pitch("We", *size)
    for number, (_, one) in enumerate(passes.iterrows(), start=1):
        colour = ORANGE if pd.notna(one.get("cause")) else BLUE
        pitch.arrow(ax, one[["x", "y"]], _end(one), colour)
        disc = {"boxstyle": "circle, pad=0.25", "fc": colour, "ec": "white"}
        font: dict = {"color": "white", "size": 8, "weight": "bold", "zorder": 6, "bbox": disc}
        ax.text(one["x"], one["y"], str(number), ha="center", va="center", **font)
    return figure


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
    pitch.arrow(ax, ball, end)
    dashes = (0, (2.5, 1.5)) if one["best_vz"] else "-"
    pitch.arrow(ax, ball, best, GREEN, 2.4, shrinkB=5, ls=dashes, capstyle="butt")
    ax.plot(*np.c_[best, target[:2]], ":", color=BLUE, linewidth=1)
    pitch.draw_players(ax, players.assign(colour=players["role"].map(COLOURS)))
    ax.scatter("x", "y", data=targets, s=330, fc="none", ec=INK, linewidth=1, zorder=5)
    named = ours[ours["player"].isin([one["passer"], one["target"], one["best_target"]])]
    named = named[named["player"].map(called) == named["player"]]
    lines = [np.linspace(ball, to, 20) for to in (end, best)]
    pitch.name_players(ax, named, [players[["x", "y"]].to_numpy(), *lines], letters_across=62)
    return figure


def plot_space(conceded: Space) -> Figure:
    figure, ax = _pitch()
    ours = 1 - conceded.control.to_numpy()[::-1, ::-1]  # they attacked towards +x
    pitch.shade(ax, ours, EXTENT, cmap=TWO_SIDES, vmin=0, vmax=1, interpolation="bicubic")
    for area in conceded.areas.itertuples():
        _figure_at(ax, -np.array([area.x, area.y]), f"{area.control:.0%}")
    return figure


def _pitch(
    who: str = "We", length: float = USUAL_PITCH[0], width: float = USUAL_PITCH[1]
) -> tuple[Figure, Axes]:
    figure = Figure(figsize=SIZE)
    pitch.whole_pitch(ax := figure.subplots(), length, width)
    ax.set(ylim=(-width / 2 - 5, width / 2 + 2), autoscale_on=False)
    pitch.write(ax, np.array([0, -width / 2 - 2.7]), f"{who} attack  →", color=GREY, size=8.5)
    return figure, ax


def _figure_at(ax: Axes, place: np.ndarray, number: str, note: str = "") -> None:
    pitch.write(ax, place + np.array([0, 2.5 * bool(note)]), number, size=13, weight="bold")
    pitch.write(ax, place - np.array([0, 2.5 + 2 * note.count("\n")]), note, size=9)


def _end(one: pd.Series) -> np.ndarray:
    """Where the pass ended or, if the table doesn't say, where it was a second later, or began."""
    end = one[["end_x", "end_y"]].to_numpy(float)
    if np.isnan(end).any():
        end = one[["x", "y"]].to_numpy(float) + np.nan_to_num(one[["vx", "vy"]].to_numpy(float))
    edge = np.array([one.get("pitch_length", np.inf), one.get("pitch_width", np.inf)]) / 2 + 1.5
    return end.clip(-edge, edge)
