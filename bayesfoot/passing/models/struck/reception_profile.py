"""One pass in detail: where the ball goes, and who may receive it where (the paper's Figure 4)."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.interpolate import PchipInterpolator

from bayesfoot.data.kicks.reading import Kicks
from bayesfoot.inference.intervals import DEFAULT_INTERVAL, estimate
from bayesfoot.passing.models.struck.posterior import StruckPosterior
from bayesfoot.passing.prediction import predictions
from bayesfoot.passing.situations import Situations, contenders
from bayesfoot.physics.ball import fly, trajectory

POINTS = 240
FOLLOWED = 0.995  # the path ends when the ball is this likely to have been taken, or is out
SLOWEST = 0.5  # m/s; a slower ball has no path to speak of, so its shares are by time


class ReceptionProfile(NamedTuple):
    """`whole` has the row of `predict`, and `out` and `stray` with their intervals.

    `players` are the `contenders`, with `p` and its interval. `path` has `time, distance, height,
    x, y` in even steps of the column that `along` names. `density` and `cumulative` are by (draw,
    player, step of the path). They leave out the `stray` balls, which don't keep to the path.
    """

    kick: Kicks
    whole: pd.Series
    players: pd.DataFrame
    path: pd.DataFrame
    along: str
    density: np.ndarray
    cumulative: np.ndarray


def reception_profile(
    kick: Kicks, posterior: StruckPosterior, interval: float = DEFAULT_INTERVAL
) -> ReceptionProfile:
    situation, predicted = Situations.of(kick), predictions(kick, posterior, interval)
    whole = predicted.passes.assign(
        **estimate("out", posterior.chances(situation).out, interval),
        **estimate("stray", 1 - posterior.strays(situation)[0], interval),
    ).iloc[0]
    players = contenders(kick).join(predicted.players[["p", "p_low", "p_high"]])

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
        return ReceptionProfile(kick, whole, players, ball_at(np.zeros(1)), along, nothing, nothing)

    # Nodes are uneven. Each stands for `weights` seconds, so its share over that is a density.
    is_node = weights > 0
    shares, weights = shares[..., is_node], weights[is_node]
    nodes = ball_at(prepared.nodes.time.ravel()[is_node].astype(float))
    edges = ball_at(np.append(0, weights.cumsum()))
    density = shares / (weights * nodes["speed"].to_numpy() if along == "distance" else weights)
    cumulative = np.insert(shares.cumsum(axis=-1), 0, 0, axis=-1)

    anyone = cumulative.sum(axis=1).mean(axis=0)
    last = np.searchsorted(anyone, FOLLOWED * (1 - whole["stray"])).clip(1, len(anyone) - 1)
    steps = np.linspace(0, edges[along].iloc[last], POINTS)
    return ReceptionProfile(
        kick,
        whole,
        players,
        ball_at(_resampled(edges[along], edges["time"].to_numpy(), steps)),
        along,
        _resampled(nodes[along], density, steps),
        _resampled(edges[along], cumulative, steps),
    )


def _resampled(places: pd.Series, values: np.ndarray, steps: np.ndarray) -> np.ndarray:
    """A smooth curve that overshoots no value, so densities stay above 0 and totals only rise."""
    distinct, first = np.unique(places, return_index=True)
    with np.errstate(over="ignore"):  # it divides by slopes, which vanish for hopeless players
        curve = PchipInterpolator(distinct, values[..., first], axis=-1)
    return curve(steps.clip(distinct[0], distinct[-1]))
