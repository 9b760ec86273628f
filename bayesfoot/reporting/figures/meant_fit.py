"""The figures of a fit of `meant`."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter
from scipy.special import expit

from bayesfoot.data.kicks.reading import read_kicks
from bayesfoot.passing.models.meant.lanes import Lanes
from bayesfoot.passing.models.meant.posterior import MeantPosterior
from bayesfoot.passing.models.meant.scenes import Scenes
from bayesfoot.passing.models.meant.terms import UsualKick, features
from bayesfoot.reporting.figures.style import BLUE, GREEN, ORANGE, band, styled

LENGTHS = np.linspace(5, 50, 46)  # m
_FAR = 30j  # an opponent who plays no part
_START = -15.0  # m: the passer's x


@styled
def plot_arrivals(posterior: MeantPosterior, interval: float) -> Figure:
    """How the chance of a made-up pass falls with its length, a marker, and an opponent."""
    figure = Figure(figsize=(10, 3.7))
    by_length, by_gap = figure.subplots(1, 2, sharey=True)
    markers: dict[str, np.ndarray | complex] = {
        "nobody near": _FAR,
        "a marker 5 m aside": LENGTHS + 5j,
        "1 m aside": LENGTHS + 1j,
    }
    for (label, marker), colour in zip(markers.items(), (BLUE, GREEN, ORANGE), strict=True):
        draws = posterior.arrives(posterior.prepare(forward_passes(LENGTHS, marker)))
        band(by_length, LENGTHS, draws, interval, colour, label)
    gaps = np.linspace(0, 6, 49)
    for metres, colour in ((10, GREEN), (3, ORANGE)):
        draws = posterior.arrives(posterior.prepare(forward_passes(20.0, metres + 1j * gaps)))
        band(by_gap, gaps, draws, interval, colour, f"standing {metres} m from the ball")
    by_length.set(title="Length and marking", xlabel="Length of the pass (m)", ylim=(0, 1.02))
    by_length.set_ylabel("Chance that it arrives")
    by_gap.set(title="An opponent beside a 20 m pass", xlabel="Distance from the line (m)")
    for ax in (by_length, by_gap):
        ax.yaxis.set_major_formatter(PercentFormatter(1))
        ax.grid()
        ax.legend(loc="lower left")
    return figure


@styled
def plot_kicks(posterior: MeantPosterior, interval: float) -> Figure:
    """The kicks that players make, by the length of the pass."""
    figure = Figure(figsize=(10, 3))
    loft, pace, aim = figure.subplots(1, 3, sharex=True)
    table, weights = features(forward_passes(LENGTHS, _FAR)), posterior.coefficients.T
    for label, colour in (("along the ground", BLUE), ("lofted", ORANGE)):
        kick = UsualKick.of(table, np.full(len(table), label == "lofted"), weights)
        band(pace, LENGTHS, np.exp(kick.log_pace.T), interval, colour, label)
    band(loft, LENGTHS, expit(kick.log_odds_of_loft.T), interval, ORANGE)
    band(aim, LENGTHS, np.degrees(np.exp(kick.log_aim_error.T)), interval, BLUE)
    titles = ("Share that are lofted", "Pace (m/s)", "Spread of the direction (degrees)")
    for ax, title in zip((loft, pace, aim), titles, strict=True):
        ax.set(title=title, xlabel="Length of the pass (m)", ylim=(0, None))
        ax.grid()
    loft.yaxis.set_major_formatter(PercentFormatter(1))
    pace.legend(loc="lower right")
    return figure


def forward_passes(length: np.ndarray | float, opponent: np.ndarray | complex) -> Lanes:
    """Typed passes straight upfield, with everybody at rest.

    The one `opponent` stands at that place, as x + iy from the ball.
    """
    length, opponent = np.broadcast_arrays(length, opponent)
    places = {
        "ball": 0 * opponent,
        "passer": 0 * opponent,
        "teammate": length,
        "opponent": opponent,
    }
    table = pd.concat(
        pd.DataFrame({"role": role, "x": _START + place.real, "y": place.imag}).rename_axis("pass")
        for role, place in places.items()
    )
    table = table.assign(
        match="made up", player=table["role"], intended=table["role"] == "teammate"
    )
    return Lanes.of(Scenes.of(read_kicks(table.astype({"intended": int}))))
