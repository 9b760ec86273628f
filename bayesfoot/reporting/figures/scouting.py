"""The pitches on the page about the next opponent, who attack from left to right."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from bayesfoot.data.events.columns import PITCH_LENGTH, PITCH_WIDTH
from bayesfoot.matchday.scouting.measures import ZONES
from bayesfoot.matchday.scouting.players import Network
from bayesfoot.reporting.figures.pitch import name_players, whole_pitch, write
from bayesfoot.reporting.figures.style import BLUE, INK, ORANGE, styled

LINES_DRAWN = 20
_ZONE = np.array([PITCH_LENGTH, PITCH_WIDTH]) / 3


@styled
def plot_network(network: Network) -> Figure:
    figure, ax = _pitch()
    players, links = network.players, network.links
    pairs = [tuple(sorted(pair)) for pair in links[["player", "recipient"]].to_numpy()]
    both_ways = links["passes"].groupby(pd.Series(pairs)).sum().nlargest(LINES_DRAWN)
    for pair, weight in (both_ways / both_ways.max()).items():
        ends = players.loc[list(pair), ["x", "y"]].to_numpy().T
        ax.plot(*ends, color=BLUE, linewidth=5 * weight, alpha=0.15 + 0.45 * weight, zorder=3)
    size = 30 + 130 * players["passes"] / players["passes"].max()
    ax.scatter(players["x"], players["y"], s=size, color=BLUE, ec="white", zorder=5)
    surnames = players.index.str.replace(r"^\w\. ", "", regex=True)  # midfields are crowded
    names = players.index.where(surnames.duplicated(keep=False), surnames)
    places = players[["x", "y"]].reset_index(drop=True)
    name_players(ax, places.assign(player=names), [places.to_numpy()], letters_across=66)
    return figure


@styled
def plot_zones(shares: pd.DataFrame, way: str) -> Figure:
    """Where the ball is `lost` or `won`, in 100 possessions."""
    figure, ax = _pitch()
    for i, j in ZONES:
        centre = _ZONE * (i, j)
        zone = shares.reindex([f"{way}_{i}_{j}"]).iloc[0]
        colour = {1: ORANGE, -1: BLUE}.get(zone["direction"], "none")
        ax.add_patch(Rectangle(tuple(centre - _ZONE / 2), *_ZONE, fc=colour, alpha=0.25, zorder=2))
        ax.add_patch(Rectangle(tuple(centre - _ZONE / 2), *_ZONE, fill=False, ec="white", zorder=2))
        if zone.notna().all():
            share, low, high, usual = 100 * zone[["share", "share_low", "share_high", "league"]]
            write(ax, centre + np.array([0, 5]), f"{share:.1f}", size=13, weight="bold", color=INK)
            words = f"{low:.1f} to {high:.1f}\nothers {usual:.1f}"
            write(ax, centre - np.array([0, 4]), words, size=9, color=INK)
    return figure


def _pitch() -> tuple[Figure, Axes]:
    figure = Figure(figsize=(4.6, 3.07))
    ax = figure.subplots()
    whole_pitch(ax, PITCH_LENGTH, PITCH_WIDTH)
    return figure, ax
