"""An automaton drawn with its probabilities, like the paper's Figures 3 and 4, and its players."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.bezier import BezierSegment
from matplotlib.figure import Figure
from matplotlib.patches import FancyArrowPatch, Patch

from bayesfoot.data.events.columns import PITCH_LENGTH, PITCH_WIDTH
from bayesfoot.errors import find_team
from bayesfoot.inference.fits import FitSource, load_fit
from bayesfoot.inference.storage import spec_of
from bayesfoot.possession.automata.answers import chains
from bayesfoot.possession.automata.automaton import Automaton
from bayesfoot.possession.automata.chain import STATES, nodes_of
from bayesfoot.possession.automata.transitions import Transitions
from bayesfoot.reporting.figures import style
from bayesfoot.reporting.figures.pitch import GRASS, draw_pitch
from bayesfoot.reporting.figures.style import BLUE, GREEN, GREY, ORANGE, short_names, styled
from bayesfoot.text import printable

MOST_DRAWN = 12
MOST_ARROWS = 26
LEAST_ARROW = 0.02
BEND = 0.14
COLOURS = {"start": GREY, "shot": GREEN, "loss": ORANGE}
VIEW = np.array([PITCH_LENGTH, PITCH_WIDTH])


def percent(p: float) -> str:
    return f"{100 * p:.{0 if p >= 0.0995 or p < 0.0005 else 1}f}%"


@styled
def plot_automaton(fit: FitSource, team: str | None = None) -> Figure:
    """Draw an automaton's states, and the links between them with their chances.

    Parameters
    ----------
    fit
        A fit of an automaton, or its path.
    team
        Whose to draw. By default, the league's typical team.

    Returns
    -------
    matplotlib.figure.Figure
        The diagram.

    Examples
    --------
    >>> bayesfoot.plot_automaton("fits/epl-2017-zones.nc", "Burnley")
    """
    fit = load_fit(fit, kind="automaton")
    data, automaton = Transitions.of(fit), Automaton.of(spec_of(fit))
    wanted = None if team is None else find_team(team, data.teams)
    whose, chain = next(pair for pair in chains(fit) if wanted in (None, pair[0]))
    nodes = nodes_of(data.states)
    p = pd.DataFrame(chain.matrix.mean(axis=0), nodes, nodes)
    busiest = np.sort(np.argsort(-data.counts.sum(axis=(0, 1))[STATES])[:MOST_DRAWN])
    places = _places(automaton, data, busiest)

    figure = Figure(figsize=(10, 6.8 if len(busiest) > 4 else 5))
    ax = figure.subplots()
    on_pitch = automaton.is_football and "x" in automaton.columns and bool(automaton.places)
    if on_pitch:
        draw_pitch(ax, VIEW[0], VIEW[1], shown=np.array([-VIEW, VIEW]) / 2.1, aspect=1.5)
    else:
        low, high = np.min(list(places.values()), axis=0), np.max(list(places.values()), axis=0)
        margin = np.maximum(0.13 * (high - low), 1)
        ax.axis(tuple(np.c_[low - margin, high + margin].ravel()))
        ax.set_axis_off()
    titles = zip(places, short_names(places, players=bool(data.groups)), strict=True)
    boxes = {name: _box(ax, name, title, places, p) for name, title in titles}
    links = p.loc[list(places), list(places)].stack()
    links = links[[source != target for source, target in links.index]]
    drawn = links[(links >= LEAST_ARROW) | ((links > 0) & (len(places) <= 5))]
    drawn = drawn.nlargest(MOST_ARROWS)
    _arrows(ax, drawn, places, boxes, GRASS if on_pitch else "white")

    subject = "" if data.groups else f"{whose or 'A typical team'}, "
    ax.set_title(printable(subject + fit.attrs["title"]))
    key = "Posterior means. Each arrow is the chance of where the next action is"
    if len(drawn) < (links > 0).sum():
        key += f"; those under {percent(drawn.min())} are left out"
    if len(busiest) < len(data.states):
        key += f". The {len(busiest)} busiest of {len(data.states)} states"
    style.footnote(figure, f"{key}.")
    return figure


def plot_players(states: pd.DataFrame) -> Figure:
    """What follows each player's action."""
    titles = {"loss": "It loses the ball", "actions": "Actions to come"}
    titles["shot_chance"] = "A shot comes of it"
    figure = style.forest(states, titles, short_names(states["state"], players=True))
    for ax in figure.axes[::2]:
        ax.xaxis.set_major_formatter(style.in_percent)
    return figure


def _places(automaton: Automaton, data: Transitions, shown: np.ndarray) -> dict[str, np.ndarray]:
    """As the file has them, or else in order round an ellipse."""
    names = [data.states[i] for i in shown]
    if automaton.places:
        wanted = [name for name in nodes_of(names) if name in automaton.places]
        return {name: np.array(automaton.places[name], float) for name in wanted}
    angles = np.pi - 2 * np.pi * np.arange(len(names)) / len(names)
    return dict(zip(names, np.c_[np.cos(angles), np.sin(angles)] * VIEW / 2, strict=True))


def _box(ax: Axes, name: str, title: str, places: dict, p: pd.DataFrame) -> Patch | None:
    """A node, which also states those of its links that have no arrow."""
    facts = {}
    if name not in COLOURS:
        row = p.loc[name]
        facts = {"start": p[name]["start"], "stay": row[name], "loss": row["loss"]}
        facts["shot"] = row["shot"]
    said = [
        f"{word} {percent(chance)}"
        for word, chance in facts.items()
        if chance > 0 and not (word in COLOURS and word in places)
    ]
    lines = ["  ".join(said[i : i + 2]) for i in range(0, len(said), 2)]
    x, y = places[name]
    size = 8
    frame = {"boxstyle": "round,pad=0.55", "fc": "white", "ec": COLOURS.get(name, BLUE), "lw": 1.3}
    centred: dict = {"ha": "center", "va": "center", "linespacing": 1.35}
    # The frame is sized by the facts and a blank line that is as wide as the bolder title.
    blank = "\N{EN SPACE}" * round(1.45 * len(title))
    text = ax.text(x, y, "\n".join([blank, *lines]), size=size, bbox=frame, zorder=5, **centred)
    above = (0, len(lines) * size * 0.7)
    font: dict = {"size": 9, "weight": "bold", "zorder": 6}
    ax.annotate(title, (x, y), above, textcoords="offset points", **font, **centred)
    return text.get_bbox_patch()


def _arrows(
    ax: Axes, links: pd.Series, places: dict[str, np.ndarray], boxes: dict, paper: str
) -> None:
    """Each label goes where its arrow is furthest from the boxes and from the labels before it."""
    ax.get_figure(root=True).draw_without_rendering()  # type: ignore[union-attr]
    taken = np.array([box.get_window_extent().extents for box in boxes.values()])
    along = np.linspace(0.2, 0.8, 25)
    for (source, target), chance in zip(links.index, links, strict=True):
        colour = COLOURS.get(target, COLOURS.get(source, BLUE))
        arrow = FancyArrowPatch(
            tuple(places[source]),
            tuple(places[target]),
            patchA=boxes[source],
            patchB=boxes[target],
            connectionstyle=f"arc3,rad={BEND}",
            arrowstyle="-|>",
            mutation_scale=11 + 12 * chance,
            shrinkB=3 + 4 * chance,
            linewidth=0.6 + 6 * chance,
            joinstyle="miter",
            color=colour,
            zorder=3,
        )
        ax.add_patch(arrow)
        shaft = ax.transData.transform(np.asarray(arrow.get_path().vertices)[:3])
        spots = BezierSegment(shaft)(along)
        gaps = np.maximum(taken[:, :2] - spots[:, None], spots[:, None] - taken[:, 2:]).clip(0)
        room = np.linalg.norm(gaps, axis=-1).min(axis=1).clip(max=30)
        best = spots[np.argmax(room - 10 * np.abs(along - 0.4))]
        taken = np.vstack([taken, [*(best - (14, 6)), *(best + np.array((14, 6)))]])
        x, y = ax.transData.inverted().transform(best)
        plate = {"boxstyle": "round,pad=0.12", "fc": paper, "ec": "none"}
        ax.text(x, y, percent(chance), size=8, ha="center", va="center", bbox=plate, zorder=4)
