"""The figures of a pass fit, and of its scores."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, PercentFormatter
from scipy.special import expit
from scipy.stats import beta

from bayesfoot.data.kicks.columns import POSITIONS
from bayesfoot.inference.intervals import DEFAULT_INTERVAL, tails
from bayesfoot.passing.fits import PUBLISHED
from bayesfoot.passing.models.struck.posterior import StruckPosterior
from bayesfoot.passing.scoring.scorecard import Scorecard
from bayesfoot.physics.reception import LOGISTIC_SCALE
from bayesfoot.reporting.figures import style
from bayesfoot.reporting.figures.style import BLUE, GREY, INK, ORANGE, band, short_name, styled
from bayesfoot.text import counted, printable

SIDE_COLOURS = (BLUE, ORANGE)
MOST_NAMED_MATCHES = 12


def _skills_by_side(posterior: StruckPosterior) -> dict[str, dict[str, np.ndarray]]:
    """Draws of `sigma`, `lam` and `lead`, before any term acts on them, for each side modelled."""
    sigma, lam, lead, _ = posterior.skills()
    sides = ["team-mates", "opponents"] if posterior.model.variant.sides_differ else ["everybody"]
    return {
        side: {"sigma": sigma[:, i], "lam": lam[:, i], "lead": lead[:, i]}
        for i, side in enumerate(sides)
    }


@styled
def plot_joint(posterior: StruckPosterior) -> Figure:
    """Draws of σ and λ, in a typical match and in new ones, beside the published values."""
    figure = Figure(figsize=(10, 4.2))
    ax = figure.subplots()
    no_effects = {n: 0 * x for n, x in posterior.values.items() if n.startswith("match_effect")}
    typical = _skills_by_side(StruckPosterior(posterior.model, {**posterior.values, **no_effects}))
    for (side, new), colour in zip(_skills_by_side(posterior).items(), SIDE_COLOURS, strict=False):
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


@styled
def plot_components(posterior: StruckPosterior, interval: float = DEFAULT_INTERVAL) -> Figure:
    """The paper's Figure 2, for a new match."""
    figure = Figure(figsize=(10, 3.5))
    reach, control = figure.subplots(1, 2, sharey=True)
    spare, spent = np.linspace(-1.5, 1.5, 121), np.linspace(0, 1.5, 121)
    for (side, x), colour in zip(_skills_by_side(posterior).items(), SIDE_COLOURS, strict=False):
        sigma, lam, lead = (x[name][:, None] for name in ("sigma", "lam", "lead"))
        band(reach, spare, expit((spare + lead) / sigma / LOGISTIC_SCALE), interval, colour)
        band(control, spent, -np.expm1(-lam * spent), interval, colour, side)
    published = {"color": INK, "linestyle": "--", "linewidth": 0.9, "label": "published"}
    reach.plot(spare, expit(spare / PUBLISHED["sigma"][0] / LOGISTIC_SCALE), **published)
    control.plot(spent, -np.expm1(-PUBLISHED["lam"][0] * spent), **published)
    reach.set(title="Is the player there?", xlabel="Time to spare, T − τ (s)", ylabel="Probability")
    control.set(title="Is the ball under control?", xlabel="Time at the ball (s)", ylim=(0, 1.02))
    control.legend(loc="lower right")
    for ax in (reach, control):
        ax.yaxis.set_major_formatter(PercentFormatter(1))
        ax.margins(x=0)
        ax.grid()
    return figure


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
        left.text(
            p, 0.965 if p < 0.5 else 0.015, f"{passes:,}", ha="center", fontsize=7.5, color=GREY
        )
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
        ax.xaxis.set_major_formatter(PercentFormatter(1))
        ax.yaxis.set_major_formatter(PercentFormatter(1))
        ax.grid()
    key = (
        f"The {printable(overall['model'])} model on {counted(overall['passes'], 'pass')} "
        f"({overall['basis']}). Bars are {interval * 100:g}% intervals; grey numbers count passes."
    )
    style.footnote(figure, key)
    return figure


@styled
def plot_confusion(confusion: pd.DataFrame) -> Figure:
    """The paper's Figure 6a, by side and position in place of one match's players."""
    found = {*confusion["actual"], *confusion["predicted"]}
    every = [
        f"{side} {job}".strip() for side in ("teammate", "opponent") for job in (*POSITIONS, "")
    ]
    kinds = [kind for kind in every if kind in found]
    counts = confusion.pivot_table("passes", "actual", "predicted", "sum")
    counts = counts.reindex(index=kinds, columns=kinds).fillna(0).to_numpy(int)
    totals = counts.sum(axis=1)
    shares = counts / totals.clip(1)[:, None]
    right = confusion.groupby("actual")["right_player"].sum().reindex(kinds) / totals

    figure = Figure(figsize=(10, 1.3 + 0.42 * max(len(kinds), 1)))
    matrix, bars = figure.subplots(1, 2, sharey=True, width_ratios=(4.2, 1))
    shades = LinearSegmentedColormap.from_list("shares", ["white", BLUE])
    matrix.imshow(shares, cmap=shades, vmin=0, vmax=1, aspect="auto")
    for row, column in np.argwhere(counts):
        colour = "white" if shares[row, column] > 0.6 else INK
        matrix.text(column, row, f"{counts[row, column]:,}", ha="center", va="center", color=colour)
    between_sides = sum(kind.startswith("teammate") for kind in kinds) - 0.5
    matrix.axhline(between_sides, color=GREY, linewidth=0.6)
    matrix.axvline(between_sides, color=GREY, linewidth=0.6)
    labels = [kind.replace("teammate", "team-mate") for kind in kinds]
    matrix.set_xticks(range(len(kinds)), [label.replace(" ", "\n") for label in labels], size=8.5)
    matrix.set_yticks(range(len(kinds)), labels)
    matrix.set(xlabel="The likeliest receiver", ylabel="The actual receiver")
    drawn = bars.barh(range(len(kinds)), right, height=0.55)
    bars.bar_label(drawn, fmt="{:.0%}", padding=3, fontsize=8.5)
    bars.set(xlim=(0, 1.25), xticks=[], title="The right player")
    bars.spines["bottom"].set_visible(False)
    for ax in (matrix, bars):
        ax.tick_params(length=0)
    return figure


@styled
def plot_checks(checks: pd.DataFrame) -> Figure:
    """Observed and replicated completion rates: by match above, and by each measure below."""
    measures = [name for name in checks["measure"].unique() if name not in ("all", "match")]
    figure = Figure(figsize=(10, 5.6))
    axes = figure.subplot_mosaic([["match"] * len(measures), measures])
    for measure in measures[1:]:
        axes[measure].sharey(axes[measures[0]])
        axes[measure].tick_params(labelleft=False)
    for measure, ax in axes.items():
        rows = checks[checks["measure"] == measure]
        _rates(ax, rows)
        ax.set_title(f"By {measure}", fontsize=9.5)
        if measure != "match":
            labels = [x.removesuffix(" m").replace(" to ", "–") for x in rows["check"]]
            ax.set_xticks(range(len(rows)), [x.replace(" ", "\n") for x in labels], size=8)
            unit = "metres" if rows["check"].str.endswith(" m").all() else ""
            ax.set_xlabel(unit, size=8.5, color=GREY)
        elif len(rows) <= MOST_NAMED_MATCHES:
            ax.set_xticks(range(len(rows)), [short_name(name) for name in rows["check"]], size=8.5)
        else:
            ax.set_xticks([])
    figure.supylabel("Passes completed", fontsize=9.5)
    figure.legend(*axes["match"].get_legend_handles_labels(), loc="outside lower center", ncols=2)
    return figure


def _rates(ax: Axes, rows: pd.DataFrame) -> None:
    x, low, high = np.arange(len(rows)), rows["expected_low"], rows["expected_high"]
    label = f"{DEFAULT_INTERVAL:.0%} of the simulations"
    ax.bar(x, high - low, 0.5, low, color=BLUE, alpha=0.25, label=label)
    ax.hlines(rows["expected"], x - 0.25, x + 0.25, BLUE, linewidth=1.2)
    ax.plot(x, rows["observed"], "o", color=ORANGE, markersize=5, label="observed")
    ax.use_sticky_edges = False
    ax.set_xlim(-0.6, len(rows) - 0.4)
    ax.yaxis.set_major_formatter(style.in_percent)
    ax.grid(axis="y")
