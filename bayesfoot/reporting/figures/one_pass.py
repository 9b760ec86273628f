"""The picture of one pass: the pitch, each likely receiver's interval, and the paper's Figure 4."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter
from scipy.spatial.distance import cdist

from bayesfoot.data.kicks.reading import KickSources, read_kicks
from bayesfoot.inference.fits import FitSource, load_fit
from bayesfoot.inference.intervals import DEFAULT_INTERVAL
from bayesfoot.passing.fits import DEFAULT_FIT, struck_posterior
from bayesfoot.passing.lookup import one_pass
from bayesfoot.passing.models.struck.reception_profile import ReceptionProfile, reception_profile
from bayesfoot.reporting.figures import pitch
from bayesfoot.reporting.figures.style import BLUE, GREY, INK, ORANGE, band, short_name, styled
from bayesfoot.text import printable

MOST_RECEIVERS = 5
LEAST_CHANCE = 0.02
LOFTED = 1.0  # m
# Team-mates are cool and opponents warm, the likeliest first; the unlikely are pale.
SHADES = {
    "teammate": (BLUE, "#2fa3c7", "#6f63bd", "#1d7f7a", "#4a5f7a"),
    "opponent": (ORANGE, "#a3262f", "#d9a014", "#8a5a2b", "#d1608a"),
}
OTHERS = {"teammate": "#8aabd6", "opponent": "#ecb08a", "passer": "#14365e"}


@styled
def plot_pass(
    kicks: KickSources,
    fit: FitSource = DEFAULT_FIT,
    *,
    match: str | None = None,
    pass_id: str | None = None,
    interval: float = DEFAULT_INTERVAL,
    seed: int | None = None,
) -> Figure:
    """Draws one pass: who may get it, and where along its path.

    Parameters
    ----------
    kicks
        Kick tables: files, folders or zips, a DataFrame, or `Kicks`.
    fit
        A fit of `extended` or `paper`, its path, or the name of a bundled one.
    match, pass_id
        Which pass, if `kicks` hold more than one.
    interval
        The probability that each bar and band holds.
    seed
        For the new match's effects. Without it, they are the same each time.

    Returns
    -------
    matplotlib.figure.Figure

    Examples
    --------
    >>> passes.plot_pass(passes.example()).savefig("pass.png")
    """
    kick = one_pass(read_kicks(kicks), match, pass_id)
    detail = reception_profile(kick, struck_posterior(fit, seed), interval)
    likely, is_lofted = _likely_receivers(detail.players), detail.path["height"].max() > LOFTED

    figure = Figure(figsize=(12, 7))
    figure.set_layout_engine("constrained", rect=(0.008, 0.04, 0.984, 0.86), hspace=0.06)
    heights = {"chances": 1.15, **({"height": 0.4} if is_lofted else {}), "density": 1, "total": 1}
    axes = figure.subplot_mosaic(
        [["pitch", name] for name in heights],
        width_ratios=(1.5, 1),
        height_ratios=list(heights.values()),
    )
    _scene(axes["pitch"], detail, likely)
    _chances(axes["chances"], detail, likely)
    _along_the_path(axes["density"], axes["total"], detail, likely, interval)
    if is_lofted:
        _height(axes["height"], detail)
    _words(figure, detail, load_fit(fit).attrs, interval)
    return figure


def _likely_receivers(players: pd.DataFrame) -> pd.DataFrame:
    likely = players.nlargest(MOST_RECEIVERS, "p")
    likely = likely[(likely["p"] >= LEAST_CHANCE) | (likely.index == likely.index[0])]
    turns = zip(likely["role"], likely.groupby("role").cumcount(), strict=True)
    return likely.assign(colour=[SHADES[role][turn] for role, turn in turns])


def _words(figure: Figure, detail: ReceptionProfile, fit: dict, interval: float) -> None:
    whole, level = detail.whole, f"{interval * 100:g}%"
    headline = (
        f"This pass arrives with probability {_percent(whole['p'])}"
        f"  ({level} interval {_percent(whole['p_low'])} to {_percent(whole['p_high'])})"
    )
    subject = (
        f"Match: {short_name(whole['match'])}. Pass: {short_name(whole['pass'])}. "
        f"Blue attacks to the right. The {fit['model']} model, from {fit['title']}."
    )
    key = (
        f"Arrows are {pitch.ARROW_SECONDS:g} s of running; a dotted line ends where a player is "
        f"likeliest to get the ball. Bars and bands are {level} posterior intervals."
    )
    if whole["stray"] > 0:
        key += f" The curves omit deflections ({_percent(whole['stray'])})."
    figure.text(0.012, 0.953, headline, fontsize=15, weight="bold")
    figure.text(0.012, 0.917, printable(subject), fontsize=10, color=GREY)
    figure.text(0.012, 0.014, key, fontsize=8.5, color=GREY)


def _scene(ax: Axes, detail: ReceptionProfile, likely: pd.DataFrame) -> None:
    kick, course = detail.kick, detail.path[["x", "y"]].to_numpy()
    passer = kick.players[kick.players["role"] == "passer"]
    others = pd.concat([detail.players.drop(likely.index), passer])
    everyone = pd.concat([others.assign(colour=others["role"].map(OTHERS)), likely])
    named = pd.concat([likely, passer])
    places = everyone[["x", "y"]].to_numpy()
    length, width = kick.passes.loc[0, ["pitch_length", "pitch_width"]]
    pitch.draw_pitch(ax, length, width, np.vstack([course, named[["x", "y"]]]), aspect=1.13)

    strides = places + everyone[["vx", "vy"]].to_numpy() * pitch.ARROW_SECONDS
    drawn = [course, *np.linspace(places, strides, 6)]
    density = detail.density.mean(axis=0)
    for number, x, y, colour in likely[["x", "y", "colour"]].itertuples():
        if density[number].any():
            run = np.linspace((x, y), course[density[number].argmax()], 20)
            ax.plot(*run.T, ":", color=colour, linewidth=1.4, zorder=3)
            ax.plot(*run[-1], "o", color=colour, mec="white", markersize=7, zorder=4)
            drawn.append(run)
    drawn += _ball(ax, detail, np.vstack(drawn))
    pitch.draw_players(ax, everyone)
    pitch.name_players(ax, named, drawn)


def _ball(ax: Axes, detail: ReceptionProfile, avoid: np.ndarray) -> list[np.ndarray]:
    """The path, thinning as the ball is likelier to have been taken. Returns where it wrote."""
    path, course = detail.path, detail.path[["x", "y"]].to_numpy()
    loose = 1 - detail.cumulative.sum(axis=1).mean(axis=0)
    segments = np.stack([course[:-1], course[1:]], axis=1)
    widths = 0.7 + 2.8 * loose[1:].clip(0)
    ax.add_collection(
        LineCollection(list(segments), colors=INK, linewidths=widths, capstyle="round", zorder=3),
        autolim=False,
    )
    ax.plot(*course[0], "o", color="white", mec=INK, mew=1.3, markersize=7, zorder=8)
    if detail.along != "distance" or len(path) < 2:
        return []
    dx, dy = (course[-1] - course[0]) / path["distance"].iloc[-1]
    side = np.array([dy, -dx]) * np.ptp(ax.get_xlim()) / 100
    written = []
    for metres in np.arange(10, path["distance"].iloc[-1], 10)[:6]:
        spot = course[0] + metres * np.array([dx, dy])
        ax.plot(*np.array([spot - side, spot + side]).T, color=INK, linewidth=0.8, zorder=3)
        label = f"{metres:.0f} m\n{np.interp(metres, path['distance'], path['time']):.1f} s"
        beside = spot + np.outer([4.5, -4.5], side)
        written.append(beside[cdist(beside, avoid).min(axis=1).argmax()])
        pitch.write(ax, written[-1], label, size=7.5, color=GREY, zorder=3.5)
    return written


def _chances(ax: Axes, detail: ReceptionProfile, likely: pd.DataFrame) -> None:
    whole = detail.whole
    rows: list[tuple] = [
        (short_name(name), *rest)
        for name, *rest in likely[["player", "colour", "p", "p_low", "p_high"]].to_numpy()
    ]
    if whole["out"] >= LEAST_CHANCE:
        rows.append(("out of play", GREY, whole["out"], whole["out_low"], whole["out_high"]))
    for y, (_, colour, p, low, high) in enumerate(rows):
        ax.plot([low, high], [y, y], color=colour, linewidth=9, alpha=0.35, solid_capstyle="butt")
        ax.plot(p, y, "o", color=colour, mec="white", markersize=8, clip_on=False)
        text = f"{_percent(p)} ({_percent(low)} to {_percent(high)})"
        edge, side = (max(high, p), 1) if high < 0.66 else (min(low, p), -1)
        align = "left" if side > 0 else "right"
        ax.text(edge + 0.025 * side, y, text, ha=align, va="center", size=8.5)
    ax.set_yticks(range(len(rows)), [row[0] for row in rows])
    ax.set(xlim=(0, 1), ylim=(len(rows) - 0.4, -0.6))
    ax.set_title("Who gets it", loc="left")
    ax.xaxis.set_major_formatter(PercentFormatter(1))
    ax.tick_params(axis="y", length=0)


def _along_the_path(
    density: Axes, total: Axes, detail: ReceptionProfile, likely: pd.DataFrame, interval: float
) -> None:
    steps = detail.path[detail.along]
    for ax, draws in ((density, detail.density), (total, detail.cumulative)):
        ax.plot(steps, draws.sum(axis=1).mean(axis=0), "--", color=INK, lw=0.8, label="anybody")
        for number, colour in zip(likely.index, likely["colour"], strict=True):
            band(ax, steps, draws[:, number], interval, colour)
        ax.set(xlim=(0, steps.iloc[-1] or 1), ylim=(0, None))
        ax.yaxis.set_major_formatter(lambda share, _: f"{share * 100:g}%")
        ax.grid(axis="y")
    by_distance = detail.along == "distance"
    title = "Where: the chance per metre" if by_distance else "When: the chance per second"
    density.set_title(title, loc="left")
    total.set_title("The chance so far", loc="left")
    total.set_xlabel("Metres along the ball's path" if by_distance else "Seconds from the kick")
    total.set_ylim(0, 1.02)
    total.legend(loc="upper left", fontsize=8.5)


def _height(ax: Axes, detail: ReceptionProfile) -> None:
    steps, height = detail.path[detail.along], detail.path["height"]
    ax.plot(steps, height, color=INK, linewidth=1.3)
    ax.set(xlim=(0, steps.iloc[-1] or 1), ylim=(0, 1.15 * height.max()))
    ax.set_title("The ball's height", loc="left")
    ax.yaxis.set_major_formatter("{x:g} m")
    ax.tick_params(labelbottom=False)


def _percent(chance: float) -> str:
    """Whole points, but for a chance that they would show as certain."""
    if chance < 0.005:
        return "<1%"
    return ">99%" if chance > 0.995 else f"{chance:.0%}"
