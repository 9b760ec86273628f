"""One pass in detail: where the ball goes, and who may receive it where (the paper's Figure 4)."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.integrate import cumulative_trapezoid
from scipy.interpolate import PchipInterpolator

from bayesfoot.data.kicks.reading import Kicks
from bayesfoot.passing.models.struck.blocks import SLOWEST
from bayesfoot.passing.models.struck.model import StruckPosterior
from bayesfoot.passing.situations import Situations
from bayesfoot.physics.ball import fly, trajectory

POINTS = 240
FOLLOWED = 0.995  # the path ends when the ball is this likely to have been taken, or is out
BLOCK_DEPTH = 0.45  # m; a block is drawn as a bump of this standard deviation


class ReceptionProfile(NamedTuple):
    """`path` has `time, distance, height, x, y` in even steps of the column that `along` names:
    time for a ball with no path to speak of. `density` and `cumulative` are by (draw, player, step
    of the path). They leave out the share of balls that `stray`, and don't keep to the path.
    """

    stray: float
    path: pd.DataFrame
    along: str
    density: np.ndarray
    cumulative: np.ndarray


def reception_profile(kick: Kicks, posterior: StruckPosterior) -> ReceptionProfile:
    situation = Situations.of(kick)
    clean = posterior.strays(situation)[0]
    stray = float(1 - clean.mean())
    x, y, z, vx, vy, vz = situation.launch[0]
    ball, speed = posterior.model.ball, np.hypot(vx, vy)
    flight, along = fly(z, speed, vz, ball), "distance" if speed >= SLOWEST else "time"

    def ball_at(times: np.ndarray) -> pd.DataFrame:
        distance, height, speed = trajectory(flight, times, ball).T
        dx, dy = situation.heading[0]
        course = {"time": times, "distance": distance, "height": height, "speed": speed}
        return pd.DataFrame(course | {"x": x + dx * distance, "y": y + dy * distance})

    prepared, shares = posterior.chances_by_node(situation)
    weights = prepared.grid.weights.ravel().astype(float)
    if not weights.any():  # the ball is already over a line
        nothing = np.zeros((*shares.shape[:2], 1))
        return ReceptionProfile(stray, ball_at(np.zeros(1)), along, nothing, nothing)

    # Nodes are uneven. Each stands for `weights` seconds, so its share over that is a density.
    is_node = weights > 0
    shares, weights = shares[..., is_node], weights[is_node]
    nodes = ball_at(prepared.nodes.time.ravel()[is_node].astype(float))
    edges = ball_at(np.append(0, weights.cumsum()))
    density = shares / (weights * nodes["speed"].to_numpy() if along == "distance" else weights)
    cumulative = np.insert(shares.cumsum(axis=-1), 0, 0, axis=-1)

    anyone = cumulative.sum(axis=1).mean(axis=0)
    last = np.searchsorted(anyone, FOLLOWED * (1 - stray)).clip(1, len(anyone) - 1)
    steps = np.linspace(0, edges[along].iloc[last], POINTS)
    path = ball_at(_resampled(edges[along], edges["time"].to_numpy(), steps))
    density = _resampled(nodes[along], density, steps)
    cumulative = _resampled(edges[along], cumulative, steps)

    blocks = posterior.blocks(situation)
    free, unblocked = blocks.weights[:, :1, None], cumulative
    mixed_density, cumulative = free * density, free * unblocked
    cuts = zip(blocks.blockers, blocks.copies.cut[1:], blocks.weights.T[1:], strict=True)
    for blocker, cut, weight in cuts:
        there = _resampled(pd.Series(steps), unblocked, np.array([cut]))
        mixed_density += weight[:, None, None] * density * (steps < cut)
        cumulative += weight[:, None, None] * np.minimum(unblocked, there)
        if cut < steps[-1]:
            blocked = weight[:, None] * (clean - there.sum(axis=1)).clip(0)
            bump = np.exp(-0.5 * ((steps - cut) / max(BLOCK_DEPTH, steps[1])) ** 2)
            so_far = cumulative_trapezoid(bump, steps, initial=0)
            mixed_density[:, blocker] += blocked * bump / so_far[-1]
            cumulative[:, blocker] += blocked * so_far / so_far[-1]
    return ReceptionProfile(stray, path, along, mixed_density, cumulative)


def _resampled(places: pd.Series, values: np.ndarray, steps: np.ndarray) -> np.ndarray:
    """A smooth curve that overshoots no value, so densities stay above 0 and totals only rise."""
    distinct, first = np.unique(places, return_index=True)
    with np.errstate(over="ignore"):  # it divides by slopes, which vanish for hopeless players
        curve = PchipInterpolator(distinct, values[..., first], axis=-1)
    return curve(steps.clip(distinct[0], distinct[-1]))
