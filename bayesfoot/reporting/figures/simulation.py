"""The picture of a simulated fixture."""

import numpy as np
import xarray as xr
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from bayesfoot.inference.intervals import DEFAULT_INTERVAL, estimate
from bayesfoot.reporting.figures.style import BLUE, GREY, ORANGE, short_name, styled
from bayesfoot.text import printable

BINS = 40


@styled
def plot_matches(matches: xr.Dataset, interval: float = DEFAULT_INTERVAL) -> Figure:
    """Draw the simulated matches of one fixture.

    Parameters
    ----------
    matches
        From `simulate_matches`.
    interval
        The probability that each interval holds.

    Returns
    -------
    matplotlib.figure.Figure
        Both sides' histograms.
    """
    titles = {
        "possessions": "Possessions",
        "share_of_actions": "Share of actions",
        "long_possessions": f"Possessions of {matches.attrs['long']}+ actions",
        "shots": "Shots",
    }
    figure = Figure(figsize=(10, 3.3))
    axes = figure.subplots(1, len(titles))
    for ax, (name, title) in zip(axes, titles.items(), strict=True):
        values = matches[name].to_numpy()
        edges = _bin_edges(values)
        shares = [np.histogram(side, edges)[0] for side in values.T]
        for i, colour in enumerate((BLUE, ORANGE)):
            ax.stairs(shares[i] / np.max(shares), edges, fill=True, color=colour, alpha=0.45)
            mean, low, high = estimate(name, values[:, i], interval).values()
            ax.hlines(-0.06 * (i + 1), low, high, colour, linewidth=2)
            ax.plot(mean, -0.06 * (i + 1), "o", color="white", mec=colour, markersize=4.5)
        ax.set(title=title, yticks=[], ylim=(-0.18, 1.03))
        ax.spines["left"].set_visible(False)
        ax.xaxis.set_major_locator(MaxNLocator(5, integer=True))
    axes[1].xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    teams = [short_name(str(team)) for team in matches["team"].to_numpy()]
    key = f"Bars are {interval * 100:g}% intervals around the mean"
    legend = figure.legend(axes[0].patches, teams, loc="outside lower center", ncols=2, title=key)
    legend.get_title().set_color(GREY)
    figure.suptitle(printable(matches.attrs["title"]), fontsize=11)
    return figure


def _bin_edges(values: np.ndarray) -> np.ndarray:
    """Each bin of counts holds as many whole numbers as the next."""
    low, high = np.quantile(values, [0.001, 0.999], method="nearest")
    if not np.issubdtype(values.dtype, np.integer):
        return np.linspace(low, high, BINS + 1)
    width = 1 + (high - low) // BINS
    return np.arange(low, high + width + 1, width) - 0.5
