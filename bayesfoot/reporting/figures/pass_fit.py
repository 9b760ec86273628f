"""The figures of the fits of passes (as struck, as meant, and from events) and of their scores."""

import numpy as np
import pandas as pd
import xarray as xr
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator
from scipy.special import expit
from scipy.stats import beta

from bayesfoot.data.kicks.reading import read_kicks
from bayesfoot.inference.intervals import DEFAULT_INTERVAL, tails
from bayesfoot.passing.fits import PUBLISHED
from bayesfoot.passing.models.meant.lanes import Lanes
from bayesfoot.passing.models.meant.model import MeantPosterior
from bayesfoot.passing.models.meant.terms import UsualKick, features
from bayesfoot.passing.models.struck.model import StruckPosterior
from bayesfoot.passing.scoring import Scorecard
from bayesfoot.passing.situations import Scenes
from bayesfoot.physics.reception import LOGISTIC_SCALE
from bayesfoot.reporting.figures import style
from bayesfoot.reporting.figures.pitch import whole_pitch
from bayesfoot.reporting.figures.style import BLUE, GREEN, GREY, INK, ORANGE, styled
from bayesfoot.text import counted

LENGTHS = np.linspace(5, 50, 46)  # m
FEWEST = 10  # passes in a square that is shaded
_LENGTH = "Length of the pass (m)"
_FAR = 30j  # an opponent who plays no part
_START = -15.0  # m: a made-up passer's x


def _skills_by_side(posterior: StruckPosterior) -> dict[str, dict[str, np.ndarray]]:
    """Draws of `sigma`, `lam` and `lead`, before any term acts on them, for each side modelled."""
    sigma, lam, lead, _ = posterior.skills()
    sides = ["team-mates", "opponents"] if posterior.model.variant.sides_differ else ["everybody"]
    return {
        side: {"sigma": sigma[:, i], "lam": lam[:, i], "lead": lead[:, i]}
        for i, side in enumerate(sides)
    }


def plot_joint(posterior: StruckPosterior, _interval: float) -> Figure:
    """Draws of σ and λ, in a typical match and in new ones, beside the published values."""
    figure = Figure(figsize=(10, 4.2))
    ax = figure.subplots()
    no_effects = {n: 0 * x for n, x in posterior.values.items() if n.startswith("match_effect")}
    typical = _skills_by_side(StruckPosterior(posterior.model, {**posterior.values, **no_effects}))
    for (side, new), colour in zip(
        _skills_by_side(posterior).items(), (BLUE, ORANGE), strict=False
    ):
        for draws, alpha, match in ((new, 0.18, "new"), (typical[side], 0.75, "typical")):
            label = f"{side}, in a {match} match"
            ax.scatter(draws["sigma"], draws["lam"], 9, colour, alpha=alpha, lw=0, label=label)
    (sigma, *sigma_errors), (lam, *lam_errors) = PUBLISHED["sigma"], PUBLISHED["lam"]
    crosses = {"statistical error": 3.0, "spread between matches": 0.9}
    for (name, width), dx, dy in zip(crosses.items(), sigma_errors, lam_errors, strict=True):
        ax.errorbar(sigma, lam, dy, dx, "none", color=INK, lw=width, label=f"published ± {name}")
    ax.set(xlabel="σ, the uncertainty of a time to intercept (s)", yscale="log")
    ax.set_ylabel("λ, the rate of control (per s)")
    ax.yaxis.set_major_locator(LogLocator(subs=(1, 2, 3, 5, 7)))
    ax.yaxis.set_major_formatter("{x:g}")
    ax.minorticks_off()
    ax.grid()
    figure.legend(loc="outside right center", markerscale=2.2, labelspacing=1)
    return figure


def plot_components(posterior: StruckPosterior, interval: float = DEFAULT_INTERVAL) -> Figure:
    """The paper's Figure 2, for a new match."""
    spare, spent = np.linspace(-1.5, 1.5, 121), np.linspace(0, 1.5, 121)
    published: dict = {"sigma": PUBLISHED["sigma"][:1], "lam": PUBLISHED["lam"][:1], "lead": [0]}
    there, control = {}, {}
    for side, skills in (_skills_by_side(posterior) | {"published": published}).items():
        sigma, lam, lead = (np.c_[np.array(skills[name])] for name in published)
        there[side] = expit((spare + lead) / sigma / LOGISTIC_SCALE)
        control[side] = -np.expm1(-lam * spent)
    return _bands(
        interval,
        ("Is the player there?", "Time to spare, T − τ (s)", spare, there),
        ("Is the ball under control?", "Time at the ball (s)", spent, control),
    )


@styled
def plot_scores(card: Scorecard, interval: float = DEFAULT_INTERVAL) -> Figure:
    """The calibration curve, and the ROC curve of the paper's Figure 6b.

    Parameters
    ----------
    card
        From `evaluate` or `scorecard_of`.
    interval
        The probability that each bar holds.

    Returns
    -------
    matplotlib.figure.Figure
    """
    figure = Figure(figsize=(10, 4.7))
    left, right = figure.subplots(1, 2)
    bins, overall = card.calibration, card.overall
    failed = bins["passes"] - bins["completed"]
    low, high = (beta.ppf(q, bins["completed"] + 0.5, failed + 0.5) for q in tails(interval))
    left.vlines(bins["mean_p"], low, high, BLUE, linewidth=1.2)
    left.plot(bins["mean_p"], bins["completed"] / bins["passes"], "o-", lw=0.8, clip_on=False)
    for p, passes in zip(bins["mean_p"], bins["passes"], strict=True):
        left.text(p, 0.965 if p < 0.5 else 0.015, f"{passes:,}", ha="center", size=7.5, color=GREY)
    left.set(xlabel="Predicted chance of completion", ylabel="Completed")
    left.set_title(f"Calibration: off by {overall['calibration_error'] * 100:.1f} points")

    right.plot([*card.roc["false_alarms"], 0], [*card.roc["hits"], 0], linewidth=1.6)
    even = card.roc[card.roc["cut_off"] == 0.5]
    right.plot(even["false_alarms"], even["hits"], "o", color=ORANGE, label="a cut-off of 0.5")
    right.set(xlabel="Failed passes called complete", ylabel="Complete passes called complete")
    has_both = np.isfinite(overall["auc"])
    right.set_title(f"ROC: AUC {overall['auc']:.3f}" if has_both else "ROC: needs both outcomes")
    right.legend(loc="lower right")
    for ax in (left, right):
        ax.plot([0, 1], [0, 1], "--", color=GREY, linewidth=0.7, zorder=1)
        ax.set(xlim=(0, 1), ylim=(0, 1.005))
        ax.xaxis.set_major_formatter(style.in_percent)
        ax.yaxis.set_major_formatter(style.in_percent)
        ax.grid()
    key = (
        f"The {overall['model']} model on {counted(overall['passes'], 'pass')} "
        f"({overall['basis']}). Bars are {interval * 100:g}% intervals; grey numbers count passes."
    )
    style.footnote(figure, key)
    return figure


def plot_arrivals(posterior: MeantPosterior, interval: float) -> Figure:
    """How the chance of a made-up pass falls with its length, a marker, and an opponent."""

    def arrives(length: np.ndarray | float, opponent: np.ndarray | complex) -> np.ndarray:
        return posterior.arrives(posterior.prepare(forward_passes(length, opponent)))

    marked = {f"a marker {m} m aside": arrives(LENGTHS, LENGTHS + m * 1j) for m in (5, 1)}
    marked["nobody near"], gaps = arrives(LENGTHS, _FAR), np.linspace(0, 6, 49)
    beside = {f"standing {m} m from the ball": arrives(20.0, m + 1j * gaps) for m in (10, 3)}
    return _bands(
        interval,
        ("The chance that it arrives", _LENGTH, LENGTHS, marked),
        ("With an opponent beside a 20 m pass", "Distance from the line (m)", gaps, beside),
    )


def plot_kicks(posterior: MeantPosterior, interval: float) -> Figure:
    """The kicks that players make, by the length of the pass."""
    table, weights = features(forward_passes(LENGTHS, _FAR)), posterior.coefficients.T
    low, high = (UsualKick.of(table, np.full(len(table), up), weights) for up in (False, True))
    paces = {"along the ground": np.exp(low.log_pace.T), "lofted": np.exp(high.log_pace.T)}
    curves = {
        "Share that are lofted": {"": expit(high.log_odds_of_loft.T)},
        "Pace (m/s)": paces,
        "Spread of the direction (degrees)": {"": np.degrees(np.exp(high.log_aim_error.T))},
    }
    return _bands(interval, *((title, _LENGTH, LENGTHS, one) for title, one in curves.items()))


def forward_passes(length: np.ndarray | float, opponent: np.ndarray | complex) -> Lanes:
    """Typed passes straight upfield, with everybody at rest.

    The one `opponent` stands at that place, as x + iy from the ball.
    """
    length, opponent = np.broadcast_arrays(length, opponent)
    places = {"ball": 0 * length, "passer": 0 * length, "teammate": length, "opponent": opponent}
    table = pd.concat(
        pd.DataFrame({"role": role, "x": _START + place.real, "y": place.imag}).rename_axis("pass")
        for role, place in places.items()
    )
    table["intended"] = (table["role"] == "teammate").astype(int)
    return Lanes.of(Scenes.of(read_kicks(table.assign(match="made up", player=table["role"]))))


def plot_surface(surface: xr.Dataset) -> Figure:
    """The mean chance of the passes from each square, by heading if that is known."""
    parts = {"All passes": surface.sum("heading")}
    if surface.attrs["directed"]:
        parts = {
            name: surface.isel(heading=i) for i, name in enumerate(("Forward", "Sideways", "Back"))
        }
    figure = Figure(figsize=(10, 2.6))
    axes = figure.subplots(1, len(parts), squeeze=False)[0]
    for ax, (title, part) in zip(axes, parts.items(), strict=True):
        whole_pitch(ax)
        chance = part["expected"] / part["passes"].where(part["passes"] >= FEWEST)
        mesh = ax.pcolormesh(part["x"], part["y"], chance, vmin=0.3, vmax=1, zorder=0.5)
        ax.set_title(title)
    figure.colorbar(mesh, ax=axes, format=style.in_percent, shrink=0.75, pad=0.01)
    return figure


def plot_team_effects(teams: pd.DataFrame) -> Figure:
    titles = {"own": "Its own passes", "against": "Passes against it"}
    figure = style.forest(teams, titles, style.short_names(teams["team"]))
    for ax in figure.axes:
        style.reference(ax)
        ax.set_xlabel("Completions added per 100 passes")
    figure.axes[1].sharex(figure.axes[0])
    figure.axes[0].autoscale(axis="x")
    return figure


def _bands(interval: float, *panels: tuple[str, str, np.ndarray, dict[str, np.ndarray]]) -> Figure:
    """A panel has a title, the name and values of x, and the draws of each curve by its label.

    A title that names no unit in brackets is that of a chance.
    """
    figure = Figure(figsize=(10, 3.5))
    for ax, (title, name, x, curves) in zip(figure.subplots(1, len(panels)), panels, strict=True):
        for (label, draws), colour in zip(curves.items(), (BLUE, ORANGE, GREEN), strict=False):
            style.band(ax, x, draws, interval, colour, label)
        ax.set(title=title, xlabel=name, xlim=x[[0, -1]], ylim=(0, None))
        ax.yaxis.set_major_formatter("{x:g}" if title.endswith(")") else style.in_percent)
        ax.grid()
        if len(curves) > 1:
            ax.legend()
    return figure
