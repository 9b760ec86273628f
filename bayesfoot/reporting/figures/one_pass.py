"""The picture of one pass: the pitch, each likely receiver's interval, and where each gets it.

A struck ball has the paper's Figure 4, and a pass as meant has its lanes.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure, SubFigure
from matplotlib.text import Annotation

from bayesfoot.data.kicks.reading import Kicks, KickSources, read_kicks
from bayesfoot.errors import InputError
from bayesfoot.inference.fits import FitSource
from bayesfoot.inference.intervals import DEFAULT_INTERVAL, estimate
from bayesfoot.passing.fits import posteriors_for, struck_posterior
from bayesfoot.passing.hypothetical import Moves, moved
from bayesfoot.passing.models.meant.lanes import Lanes
from bayesfoot.passing.models.meant.model import MeantPosterior
from bayesfoot.passing.models.protocol import PassPosterior
from bayesfoot.passing.models.struck.reception_profile import ReceptionProfile, reception_profile
from bayesfoot.passing.position_error import POSITION_ERROR
from bayesfoot.passing.prediction import all_draws, predictions_from
from bayesfoot.passing.selection import one_pass
from bayesfoot.passing.situations import Scenes, contenders, is_typed
from bayesfoot.reporting.figures import pitch, style
from bayesfoot.reporting.figures.style import BLUE, GREY, INK, ORANGE, chance, short_name, styled
from bayesfoot.text import printable

MOST_RECEIVERS = 5
LEAST_CHANCE = 0.02
CHANCE = ["p", "p_low", "p_high"]
LOFTED = 1.0  # m
# Team-mates are cool and opponents warm, the likeliest first; the unlikely are pale.
SHADES = {
    "teammate": (BLUE, "#2fa3c7", "#6f63bd", "#1d7f7a", "#4a5f7a"),
    "opponent": (ORANGE, "#a3262f", "#d9a014", "#8a5a2b", "#d1608a"),
}
OTHERS = {"teammate": "#8aabd6", "opponent": "#ecb08a", "passer": "#14365e"}
FLAG = [(0, 0.35), (0, 1), (0.55, 0.8), (0, 0.6), (0, 0.35)]  # a marker, planted on the player
UP = np.array([0, 1])


class Answer(NamedTuple):
    """`whole` is the row of `predict`, with `out` and its interval. `players` are the `contenders`
    with their rows of it, and `likely` the few who are named, each with a `colour`.
    """

    kick: Kicks
    whole: pd.Series
    players: pd.DataFrame
    likely: pd.DataFrame
    draws: np.ndarray  # of the chance of completion


@styled
def plot_pass(
    kicks: KickSources,
    fit: FitSource | None = None,
    *,
    meant: bool = False,
    match: str | None = None,
    pass_id: str | None = None,
    move: Moves | None = None,
    interval: float = DEFAULT_INTERVAL,
    position_error: float = POSITION_ERROR,
    seed: int | None = None,
) -> Figure:
    """Draws one pass: who may get it, and where.

    Parameters
    ----------
    kicks
        Kick tables: files, folders or zips, a DataFrame, or `Kicks`.
    fit
        A pass fit, its path, or the name of a bundled one, with the defaults of `predict`.
    meant
        Draw the pass as it was meant. This is the default for a pass without velocities.
    match, pass_id
        Which pass, if `kicks` hold more than one.
    move
        As for `predict`. The picture then has the real scene above, and the moved one below.
    interval
        The probability that each bar and band holds.
    position_error
        The error in tracked positions, in metres on each axis. It widens the bars.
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
    (posterior,) = posteriors_for(kick, fit, meant, seed).posteriors.values()
    scenes = [kick, moved(kick, move)] if move else [kick]
    figure = Figure(figsize=(12, 7 * len(scenes)))
    answers = [_answer(scenes[0], posterior, interval, position_error)]
    answers += [_answer(one, posterior, interval, position_error, answers[0]) for one in scenes[1:]]
    parts = figure.subfigures(len(scenes), squeeze=False).flat
    for part, answer in zip(parts, answers, strict=True):
        if isinstance(posterior, MeantPosterior):
            key = _as_meant(part, answer, posterior)
        else:
            profile = reception_profile(answer.kick, struck_posterior(posterior))
            key = _as_struck(part, answer, profile, interval)
        match, name = answer.whole[["match", "pass"]].map(short_name)
        subject = f"Match: {match}. Pass: {name}. Blue attacks to the right. "
        subject += "The {model} model, from {title}.".format_map(posterior.attrs)
        if answer is not answers[0]:
            change = estimate("change", 100 * (answer.draws - answers[0].draws), interval)
            said = "{:+.1f} points ({:+.1f} to {:+.1f})".format(*change.values()).replace("-", "−")
            subject = f"After the move: a change of {said}. A ring is where a player really stood."
            was, now = (one.players[["x", "y"]].to_numpy() for one in scenes)
            was = was[(was != now).any(axis=1)]
            part.axes[0].scatter(*was.T, 190, fc="none", ec=GREY, zorder=4)
        _words(part, answer, subject, f"{interval * 100:g}%", position_error, key)
    return figure


def _answer(
    kick: Kicks, posterior: PassPosterior, interval: float, error: float, real: Answer | None = None
) -> Answer:
    chances = all_draws(kick, posterior, error)
    passes, players = predictions_from(kick, chances, interval)
    whole = passes.assign(**estimate("out", chances.out, interval)).iloc[0]
    players = contenders(kick).join(players[[*CHANCE, "offside"]])
    return Answer(kick, whole, players, _likely_receivers(players, real), chances.complete[:, 0])


def _panels(figure: SubFigure, heights: dict[str, float], pitch_width: float) -> dict:
    ratios: dict = {"width_ratios": (pitch_width, 1), "height_ratios": list(heights.values())}
    return figure.subplot_mosaic([["pitch", name] for name in heights], **ratios)


def _as_struck(figure: SubFigure, answer: Answer, detail: ReceptionProfile, interval: float) -> str:
    """Draws the panels, and returns their key."""
    is_lofted = detail.path["height"].max() > LOFTED
    heights = {"chances": 1.15, **({"height": 0.4} if is_lofted else {}), "density": 1, "total": 1}
    axes = _panels(figure, heights, 1.5)
    _scene(axes["pitch"], answer, detail)
    _chances(axes["chances"], answer)
    _along_the_path(axes, detail, answer.likely, interval)
    key = "A dotted line ends where a player is likeliest to get the ball."
    return key + f" The curves omit deflections ({chance(detail.stray)})." * (detail.stray > 0)


def _as_meant(figure: SubFigure, answer: Answer, posterior: MeantPosterior) -> str:
    scenes = Scenes.of(answer.kick)
    shares = posterior.targets(answer.kick, scenes)
    if not shares.any():
        raise InputError(f"{answer.kick.source}: this pass has no team-mate to be meant for.")
    lanes = Lanes.of(scenes, shares > 0)
    fates, share = posterior.fates(lanes), shares[0, lanes.slot]
    arrives = fates.arrives.mean(axis=0)
    targets = answer.players.loc[lanes.row].assign(share=share, arrives=arrives, aim=lanes.aim)
    targets = targets.nlargest(MOST_RECEIVERS, "share")
    targets["colour"] = answer.likely["colour"].reindex(targets.index).fillna(OTHERS["teammate"])

    lost = (share * (1 - arrives))[:, None] * fates.winner
    places = fates.lost_at[lost.argmax(axis=0), np.arange(lost.shape[1])]
    rows = np.append(scenes.opponents.row[0], -1)  # and then out of play
    losses = pd.DataFrame({"p": lost.sum(axis=0), "x": places.real, "y": places.imag}, rows)
    losses["colour"] = answer.likely["colour"].reindex(rows)
    losses.loc[-1, "colour"] = GREY

    sizes = {"chances": len(answer.likely) + 1.5, "targets": len(targets) + 0.5}
    axes = _panels(figure, sizes | {".": max(11 - sum(sizes.values()), 0.01)}, 1.7)
    _lanes(axes["pitch"], answer, targets, losses[losses["p"] >= LEAST_CHANCE].dropna())
    _chances(axes["chances"], answer)
    _targets(axes["targets"], targets)
    key = "A black arrow is a lane, thicker if likelier. A halo is where the ball may be lost."
    if (unseen := 1 - shares.sum()) > 0.01:
        key += f" It is {chance(unseen)} likely to be for a player out of view."
    return key


def _likely_receivers(players: pd.DataFrame, real: Answer | None) -> pd.DataFrame:
    """Each has a colour, which for a moved scene is the one that they have in the `real` one."""
    likely = players.nlargest(MOST_RECEIVERS, "p")
    likely = likely[(likely["p"] >= LEAST_CHANCE) | (likely.index == likely.index[0])]
    order = likely.index if real is None else real.likely.index.union(likely.index, sort=False)
    roles = players["role"][order]
    turns = zip(roles, roles.groupby(roles).cumcount() % MOST_RECEIVERS, strict=True)
    return likely.assign(colour=pd.Series([SHADES[role][turn] for role, turn in turns], order))


def _words(
    figure: SubFigure, answer: Answer, subject: str, level: str, error: float, key: str
) -> None:
    whole, players = answer.whole, answer.players
    headline = (
        f"This pass arrives with probability {chance(whole['p'])}"
        f"  ({level} interval {chance(whole['p_low'])} to {chance(whole['p_high'])})"
    ) + ", but the receiver is offside" * bool(whole["offside"])
    if players["vx"].notna().any():
        key = f"A player's arrow is {pitch.ARROW_SECONDS:g} s of running. {key}"
    notes = f"Intervals are {level} posterior intervals."
    if error and not is_typed(answer.kick).any():
        notes += f" The headline and the bars also allow for {error:g} m of error in the positions."
    if _unseen(players).any():
        notes += " A dashed ring: out of view, so the place is an estimate."
    if players["offside"].any():
        notes += " A flag: offside."
    # The blank line keeps room for the subject.
    title = figure.suptitle(f"{headline}\n", x=0.012, ha="left", fontsize=15, weight="bold")
    under: dict = {"xycoords": title, "va": "bottom", "fontsize": 10, "color": GREY}
    figure.add_artist(Annotation(printable(subject), (0, 0), **under))
    figure.supxlabel(f"{key}\n{notes}", x=0.012, ha="left", fontsize=8.5, color=GREY)


def _unseen(players: pd.DataFrame) -> np.ndarray:
    return ~players["visible"].to_numpy(bool, na_value=True)


def _players(
    ax: Axes, answer: Answer, named: pd.Index, shown: np.ndarray
) -> tuple[pd.DataFrame, list[np.ndarray]]:
    """The pitch and everybody on it. Returns those to name, and the points that are drawn on."""
    kick, likely = answer.kick, answer.likely
    passer = kick.players[kick.players["role"] == "passer"].assign(offside=False)
    others = pd.concat([answer.players.drop(likely.index), passer])
    everyone = pd.concat([others.assign(colour=others["role"].map(OTHERS)), likely])
    everyone = everyone.fillna({"vx": 0, "vy": 0})
    to_name = pd.concat([answer.players.loc[named], passer])
    length, width = kick.passes.loc[0, ["pitch_length", "pitch_width"]]
    pitch.draw_pitch(ax, length, width, np.vstack([shown, to_name[["x", "y"]]]), aspect=1.13)
    pitch.draw_players(ax, everyone)

    places = everyone[["x", "y"]].to_numpy()
    ring: dict = {"s": 330, "fc": "none", "ec": GREY, "linestyle": (0, (2, 1.5)), "zorder": 5}
    ax.scatter(*places[_unseen(everyone)].T, **ring)
    flags = places[everyone["offside"].to_numpy(bool)]
    flag: dict = {"s": 1500, "marker": FLAG, "fc": "#f2c200", "ec": INK, "lw": 0.8, "zorder": 5.5}
    ax.scatter(*flags.T, **flag)
    ball = kick.passes.loc[0, ["x", "y"]]
    ax.plot(*ball, "o", color="white", mec=INK, mew=1.3, markersize=7, zorder=8)
    strides = places + everyone[["vx", "vy"]].to_numpy() * pitch.ARROW_SECONDS
    return to_name, [*np.linspace(places, strides, 6), flags + np.ptp(ax.get_ylim()) / 30 * UP]


def _lanes(ax: Axes, answer: Answer, targets: pd.DataFrame, losses: pd.DataFrame) -> None:
    ball = answer.kick.passes.loc[0, ["x", "y"]].to_numpy(float)
    aims = np.column_stack([np.real(targets["aim"]), np.imag(targets["aim"])])
    shown = np.vstack([aims, losses[["x", "y"]]])
    named, drawn = _players(ax, answer, answer.likely.index.union(targets.index), shown)
    for aim, share in zip(aims, targets["share"], strict=True):
        pitch.arrow(ax, ball, aim, lw=0.5 + 2.2 * share, shrinkB=7)
        drawn.append(np.linspace(ball, aim, 30))
    halos: dict = {"s": 330 + 5000 * losses["p"], "c": list(losses["colour"]), "linewidth": 0}
    ax.scatter(losses["x"], losses["y"], alpha=0.3, zorder=2.5, **halos)
    if -1 in losses.index:
        pitch.write(ax, losses.loc[-1, ["x", "y"]].to_numpy(), "out", size=7.5, color=INK, zorder=7)
    pitch.name_players(ax, named, drawn)


def _targets(ax: Axes, targets: pd.DataFrame) -> None:
    ax.barh(range(len(targets)), targets["share"], height=0.25, color=list(targets["colour"]))
    for row, (share, arrives) in enumerate(targets[["share", "arrives"]].to_numpy()):
        text = f"such a pass arrives {chance(arrives)} of the time"
        ax.text(0.01, row - 0.2, f"{chance(share)}; {text}" if share < 1 else text, size=8.5)
    _by_player(ax, "Whom it is meant for", targets)


def _chances(ax: Axes, answer: Answer) -> None:
    rows = answer.likely[["player", "offside", "colour", *CHANCE]].reset_index(drop=True)
    if answer.whole["out"] >= LEAST_CHANCE:
        rows.loc[len(rows)] = [
            "out of play",
            False,
            GREY,
            *answer.whole[["out", "out_low", "out_high"]],
        ]
    style.intervals(ax, rows, "p", list(rows["colour"]), lw=4)
    for row, p in enumerate(rows[CHANCE].to_numpy()):
        text, is_low = "{} ({} to {})".format(*map(chance, p)), p[0] < 0.5
        look: dict = {"ha": "right" if is_low else "left", "va": "center", "backgroundcolor": "w"}
        ax.text(0.99 if is_low else 0.02, row, text, size=8.5, zorder=1, **look)
    _by_player(ax, "Who gets it", rows)


def _by_player(ax: Axes, title: str, players: pd.DataFrame) -> None:
    names = zip(style.short_names(players["player"], players=True), players["offside"], strict=True)
    style.named_rows(ax, [name + " (offside)" * bool(offside) for name, offside in names])
    ax.set_xlim(0, 1)
    ax.set_title(title, loc="left")
    ax.xaxis.set_major_formatter(style.in_percent)


def _scene(ax: Axes, answer: Answer, detail: ReceptionProfile) -> None:
    likely, course = answer.likely, detail.path[["x", "y"]].to_numpy()
    named, drawn = _players(ax, answer, likely.index, course)
    drawn.append(course)
    density = detail.density.mean(axis=0)
    for number, x, y, colour in likely[["x", "y", "colour"]].itertuples():
        if density[number].any():
            run = np.linspace((x, y), course[density[number].argmax()], 20)
            ax.plot(*run.T, ":", color=colour, linewidth=1.4, zorder=3)
            ax.plot(*run[-1], "o", color=colour, mec="white", markersize=7, zorder=4)
            drawn.append(run)
    # The path thins as the ball is likelier to have been taken.
    loose = 1 - detail.cumulative.sum(axis=1).mean(axis=0)
    look: dict = {"colors": INK, "linewidths": 0.7 + 2.8 * loose[1:].clip(0), "capstyle": "round"}
    segments = list(np.stack([course[:-1], course[1:]], axis=1))
    ax.add_collection(LineCollection(segments, zorder=3, **look), autolim=False)

    metres = np.arange(10, detail.path["distance"].iloc[-1], 10)[:6]
    at = {
        name: np.interp(metres, detail.path["distance"], detail.path[name]) for name in detail.path
    }
    texts = list(map("{:.0f} m, {:.1f} s".format, metres, at["time"]))
    spots = np.c_[at["x"], at["y"]]
    ax.plot(*spots.T, "o", color=INK, markersize=3, zorder=3)
    taken = pitch.write_beside(ax, spots, texts, drawn, 110, size=7.5, color=GREY)
    pitch.name_players(ax, named, [taken])


def _along_the_path(
    axes: dict[str, Axes], detail: ReceptionProfile, likely: pd.DataFrame, interval: float
) -> None:
    steps, by_distance = detail.path[detail.along], detail.along == "distance"
    for name, draws in (("density", detail.density), ("total", detail.cumulative)):
        anybody = draws.sum(axis=1).mean(axis=0)
        axes[name].plot(steps, anybody, "--", color=INK, linewidth=0.8, label="anybody")
        for number, colour in zip(likely.index, likely["colour"], strict=True):
            style.band(axes[name], steps, draws[:, number], interval, colour)
    titles = {
        "height": "The ball's height",
        "density": "Where: the chance per metre" if by_distance else "When: the chance per second",
        "total": "The chance so far",
    }
    if "height" in axes:
        axes["height"].plot(steps, detail.path["height"], color=INK, linewidth=1.3)
    for name in titles.keys() & axes:
        axes[name].set(xlim=(0, steps.iloc[-1] or 1), ylim=(0, 1.02 if name == "total" else None))
        axes[name].set_title(titles[name], loc="left")
        axes[name].yaxis.set_major_formatter("{x:g} m" if name == "height" else style.in_percent)
        axes[name].grid(axis="y")
    axes["total"].set_xlabel(
        "Metres along the ball's path" if by_distance else "Seconds from the kick"
    )
    axes["total"].legend(fontsize=8.5)
