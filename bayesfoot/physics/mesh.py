"""The moments at which one pass's reception integral is evaluated.

A player's time to intercept has a cusp where the ball passes him, and jumps where it crosses his
run. Even steps would need to be a millisecond long to follow that. So time is cut into panels that
end at the jumps and shrink only where they must, with two Gauss nodes in each.
"""

from typing import NamedTuple

import numpy as np

from bayesfoot.physics import lanes
from bayesfoot.physics.ball import Ball, ball_at, time_to_cover
from bayesfoot.physics.compiling import inlined, kernel
from bayesfoot.physics.lanes import WIDTH
from bayesfoot.physics.player import FIELDS, TIME, VX, VY, Legs, X, Y, solve_runs

MOST_NODES = 1024
GAUSS = 0.5 - 0.5 / np.sqrt(3)
# Where a panel is sampled: its Gauss nodes, then Simpson's, whose disagreement is the error.
SAMPLES = np.array([GAUSS, 1 - GAUSS, 0, 0.5, 1])
EDGE = 1e-4  # s; ends are sampled this far inside, so that a jump there stays outside
NARROWEST = 2e-3  # s
LONGEST = 120.0  # s; long enough to run down the hardest kick on an endless pitch
SETTLED = 13.0  # the integrated hazard after which nothing is left to follow


class Resolution(NamedTuple):
    """What a mesh must be good for. It doesn't depend on σ and λ, so it allows for their range."""

    tolerance: float = 1e-4  # of probability, in one panel
    scale: float = 0.17  # s; the sharpest logistic
    fast_rate: float = 5.0  # per second; the quickest control
    slow_rate: float = 2.5  # and the slowest, under which a pass stays open longest
    ceiling: float = np.inf  # m; a ball above this may pass everybody


class Scene(NamedTuple):
    """One kick, with the ball at the origin and heading along +x."""

    flight: np.ndarray
    players: np.ndarray  # (4, lanes) of x, y, vx, vy; spare lanes are very far away
    count: int
    ball: Ball
    legs: Legs


@inlined
def _find_times(scene: Scene, distances: np.ndarray, runs: np.ndarray) -> None:
    """Solves every player's run to each distance along the ball's line, a row for each block."""
    players, blocks = scene.players, scene.players.shape[1] // WIDTH
    for i in range(len(distances)):
        for block in range(blocks):
            at = (i * blocks + block) * FIELDS
            lanes.store(runs, at + X, distances[i] - lanes.load(players, block))
            lanes.store(runs, at + Y, 0 - lanes.load(players, blocks + block))
            lanes.store(runs, at + VX, lanes.load(players, 2 * blocks + block))
            lanes.store(runs, at + VY, lanes.load(players, 3 * blocks + block))
    solve_runs(runs, scene.legs)


@kernel
def _crossings(scene: Scene) -> np.ndarray:
    """When the ball crosses just in front of a runner: a chance too brief for sampling to find."""
    times = np.full(scene.count + 1, np.inf)
    for j in range(scene.count):
        x, y, vx, vy = scene.players[:, j]
        run = -y / vy
        if 0 < run < 1.2 * np.hypot(vx, vy) / scene.legs.a_max and x + vx * run > 0:
            times[j] = time_to_cover(scene.flight, x + vx * run, scene.ball)
    return np.sort(times)


@kernel
def _steepest(scene: Scene, player: int, start: float, end: float, scale: float) -> float:
    """Where this player's chance jumps between two times, or their middle if it is smooth."""
    x, y, vx, vy = scene.players[:, player]
    run, work = np.empty((1, FIELDS, WIDTH), np.float32), np.empty((2, WIDTH), np.float32)
    run[0, Y], run[0, VX], run[0, VY] = -y, vx, vy
    times, chances = work[0], work[1]
    low, high = start + EDGE, end - EDGE
    for zoom in range(3):
        step = (high - low) / (WIDTH - 1)
        for i in range(WIDTH):
            times[i] = low + i * step
            run[0, X, i] = ball_at(scene.flight, low + i * step, scene.ball)[0] - x
        solve_runs(run, scene.legs)
        margins = lanes.load(times, 0) - lanes.load(run, TIME)
        lanes.store(chances, 0, lanes.logistic(margins * (1 / scale)))
        at, most, every = 0, 0.0, 0.0
        for i in range(WIDTH - 1):
            change = abs(chances[i + 1] - chances[i])
            every += change
            if change > most:
                at, most = i, change
        if most < 0.3 * every:
            return (start + end) / 2 if zoom == 0 else (low + high) / 2
        low, high = low + at * step, low + (at + 1) * step
    return (low + high) / 2


@kernel
def lay_nodes(
    scene: Scene, last: float, resolution: Resolution, nodes: np.ndarray, margins: np.ndarray
) -> tuple[int, bool]:
    """Fills `nodes` (time, weight) and `margins` (by node and player), up to the time `last`.

    Returns the number of nodes, and whether they go all the way to `last`.
    """
    blocks = scene.players.shape[1] // WIDTH
    errors = np.empty(blocks * WIDTH, np.float32)
    runs = np.empty((len(SAMPLES) * blocks, FIELDS, WIDTH), np.float32)
    times, distances, heights = np.empty((3, len(SAMPLES)))
    crossings, crossed = _crossings(scene), 0
    count, start, end, hazard = 0, 0.0, np.inf, 0.0
    while start < min(last, LONGEST) - 2 * EDGE and hazard < SETTLED and count < MOST_NODES:
        while crossings[crossed] < start + NARROWEST:
            crossed += 1
        end = min(end, start + 0.4 + 0.4 * start, crossings[crossed], last)
        width = end - start
        for i in range(len(SAMPLES)):
            times[i] = min(max(start + SAMPLES[i] * width, start + EDGE), end - EDGE)
            distances[i], heights[i], _ = ball_at(scene.flight, times[i], scene.ball)
        _find_times(scene, distances, runs)

        present = 0.0  # the integral over the panel of how many players are at the ball
        for block in range(blocks):
            gauss, simpson = lanes.full(0), lanes.full(0)
            for i in range(len(SAMPLES)):
                margin = times[i] - lanes.load(runs, (i * blocks + block) * FIELDS + TIME)
                there = lanes.logistic(margin * (1 / resolution.scale))
                if i < 2:
                    lanes.store(margins, (count + i) * blocks + block, margin)
                    gauss += there * (width / 2)
                else:
                    simpson += there * (width * (4 if i == 3 else 1) / 6)
            lanes.store(errors, block, lanes.absolute(gauss - simpson))
            present += lanes.total(gauss)

        worst, open_share = np.argmax(errors), np.exp(-hazard)
        control = resolution.fast_rate * present
        if width > NARROWEST:
            if open_share * resolution.fast_rate * errors[worst] > resolution.tolerance:
                split = _steepest(scene, worst, start, end, resolution.scale)
                end = min(max(split, start + NARROWEST / 2), end - 2 * EDGE)
                continue
            if control > 4 or open_share * control**4 > 3000 * resolution.tolerance:
                end = start + 0.7 * width  # survival falls too fast for two nodes
                continue
        for i in range(2):
            nodes[count + i] = times[i], width / 2
        if heights.max() < resolution.ceiling:
            hazard += resolution.slow_rate * present
        count, start, end = count + 2, end, end + max(2 * width, 0.15)
    return count, start >= last - 2 * EDGE
