"""The moments at which one pass's reception integral is evaluated.

A player's time to intercept has a cusp where the ball passes by, and jumps where it crosses the
player's run. Even steps would need to be a millisecond long to follow that. So time is cut into
panels that end at the jumps and shrink only where they must, with two Gauss nodes in each.
"""

from math import exp, log, sqrt
from typing import NamedTuple

import numpy as np

from bayesfoot.physics import simd
from bayesfoot.physics.ball import Ball, ball_at, time_to_cover
from bayesfoot.physics.compiling import inlined, kernel
from bayesfoot.physics.player import FIELDS, ROUGH, TIME, VX, VY, MotionLimits, X, Y, solve_runs
from bayesfoot.physics.simd import WIDTH

MOST_NODES = 1024
GAUSS = 0.5 - 0.5 / sqrt(3)
# Where a panel is sampled: its Gauss nodes, then Simpson's, whose disagreement is the error.
SAMPLES = (GAUSS, 1 - GAUSS, 0.0, 0.5, 1.0)
EDGE = 1e-4  # s; ends are sampled this far inside, so that a jump there stays outside
NARROWEST = 1e-3  # s
LONGEST = 120.0  # s; long enough to run down the hardest kick on an endless pitch
SETTLED = 13.0  # the integrated hazard after which nothing is left to follow
JUMPY = 20  # a panel this many times over its tolerance is searched for a jump at once
TOP_SPEED = 4  # the column of `Scene.players` after X, Y, VX and VY


class Resolution(NamedTuple):
    """What a mesh must be good for. It doesn't depend on σ and λ, so it allows for their range."""

    tolerance: float = 3e-4  # of probability, in one panel
    scale: float = 0.17  # s; the sharpest logistic
    fast_rate: float = 5.0  # per second; the quickest control
    slow_rate: float = 2.5  # and the slowest, under which a pass stays open longest
    ceiling: float = np.inf  # m; a ball above this may pass everybody


class Scene(NamedTuple):
    """One kick, with the ball at the origin and heading along +x."""

    flight: np.ndarray
    players: np.ndarray  # (players, 5)
    ball: Ball
    limits: MotionLimits


class Probes(NamedTuple):
    """Room to ask how likely some players are to be at the ball, at some times."""

    runs: np.ndarray
    chances: np.ndarray  # each probe's time going in, and its chance coming out


@inlined
def _add_probe(
    probes: Probes, number: int, players: np.ndarray, j: int, time: float, distance: float
) -> None:
    runs, row, lane = probes.runs, number // WIDTH, number % WIDTH
    runs[row, X, lane], runs[row, Y, lane] = distance - players[j, X], -players[j, Y]
    runs[row, VX, lane], runs[row, VY, lane] = players[j, VX], players[j, VY]
    probes.chances[number] = time


@inlined
def _run_probes(probes: Probes, count: int, limits: MotionLimits, scale: float) -> None:
    rows = -(-count // WIDTH)
    solve_runs(probes.runs, rows, limits, ROUGH)
    for row in range(rows):
        margin = simd.load(probes.chances, row) - simd.load(probes.runs, row * FIELDS + TIME)
        simd.store(probes.chances, row, simd.logistic(margin * (1 / scale)))


@inlined
def _crossings(scene: Scene) -> np.ndarray:
    """When the ball crosses just in front of a runner: a chance too brief for sampling to find."""
    players = scene.players
    times = np.full(len(players) + 1, np.inf)
    for j in range(len(players)):
        run = -players[j, Y] / players[j, VY]
        place = players[j, X] + players[j, VX] * run
        stopping = np.hypot(players[j, VX], players[j, VY]) / scene.limits.a_max
        if place > 0 and 0 < run < 1.2 * stopping:
            times[j] = time_to_cover(scene.flight, place, scene.ball)
    return times


@inlined
def _find_jump(
    scene: Scene, probes: Probes, j: int, start: float, end: float, scale: float
) -> float:
    """Where this player's chance jumps between two times; infinite if it is smooth."""
    low, high = start + EDGE, end - EDGE
    for zoom in range(3):
        step = (high - low) / (WIDTH - 1)
        for i in range(WIDTH):
            time = low + i * step
            distance = ball_at(scene.flight, time, scene.ball)[0]
            _add_probe(probes, i, scene.players, j, time, distance)
        _run_probes(probes, WIDTH, scene.limits, scale)
        at, most, every = 0, 0.0, 0.0
        for i in range(WIDTH - 1):
            change = abs(probes.chances[i + 1] - probes.chances[i])
            every += change
            if change > most:
                at, most = i, change
        if most < 0.3 * every:
            return np.inf if zoom == 0 else (low + high) / 2
        low, high = low + at * step, low + (at + 1) * step
        if step < 2 * EDGE:
            break
    return (low + high) / 2


@kernel
def lay_nodes(
    scene: Scene, last: float, resolution: Resolution, nodes: np.ndarray
) -> tuple[int, bool]:
    """Fills `nodes` with rows (time, weight) until the pass is settled, or the time is `last`.

    Returns the number of nodes, and whether they go all the way to `last`.
    """
    players, samples = scene.players, len(SAMPLES)
    rows = samples * len(players) // WIDTH + 1
    probes = Probes(np.zeros((rows, FIELDS, WIDTH), np.float32), np.zeros(rows * WIDTH, np.float32))
    chances, near = probes.chances, np.empty(len(players), np.int64)
    times, distances = np.empty(samples), np.empty(samples)
    crossings = _crossings(scene)
    count, start, end, hazard, rejected = 0, 0.0, 0.25, 0.0, False
    while start < min(last, LONGEST) - 2 * EDGE and hazard < SETTLED and count < MOST_NODES:
        end = min(end, start + 0.4 + 0.4 * start, last)
        for crossing in crossings:
            if start + NARROWEST < crossing < end:
                end = crossing
        width, highest = end - start, 0.0
        for i in range(samples):
            times[i] = min(max(start + SAMPLES[i] * width, start + EDGE), end - EDGE)
            distances[i], height, _ = ball_at(scene.flight, times[i], scene.ball)
            highest = max(highest, height)

        # Only a player who could be near the ball, at top speed all the way, can spoil a panel.
        at_stake = exp(-hazard) * resolution.fast_rate * width / resolution.tolerance
        in_time, probed = end + resolution.scale * log(1 + at_stake), 0
        for j in range(len(players)):
            along = max(distances[2] - players[j, X], players[j, X] - distances[4], 0.0)
            if along**2 + players[j, Y] ** 2 < (in_time * players[j, TOP_SPEED]) ** 2:
                for i in range(samples):
                    _add_probe(probes, probed * samples + i, players, j, times[i], distances[i])
                near[probed] = j
                probed += 1
        _run_probes(probes, probed * samples, scene.limits, resolution.scale)
        present, error, worst = 0.0, 0.0, 0  # `present` is how many players are at the ball
        for k in range(probed):
            at = k * samples
            gauss = (chances[at] + chances[at + 1]) / 2
            simpson = (chances[at + 2] + 4 * chances[at + 3] + chances[at + 4]) / 6
            present += gauss
            # The two rules can agree by luck, but hardly while the samples lie on a parabola too.
            skew = chances[at + 4] - chances[at + 2] - sqrt(3) * (chances[at + 1] - chances[at])
            doubt = max(abs(gauss - simpson), 0.05 * abs(skew))
            if doubt > error:
                error, worst = doubt, near[k]

        # The panel's error, and that of the survival across it, go as its width to the fourth.
        control = resolution.fast_rate * present * width
        allowed = min(3000 * resolution.tolerance * exp(hazard), 256)
        excess = max(at_stake * error, control**4 / allowed, 1e-3)
        better = 0.85 * width / sqrt(sqrt(excess))
        if excess > 1 and width > NARROWEST:
            jump = np.inf
            if at_stake * error > 1 and (rejected or at_stake * error > JUMPY):
                jump = _find_jump(scene, probes, worst, start, end, resolution.scale)
            if start + NARROWEST < jump < end - 2 * EDGE:
                crossings[-1] = jump  # the spare place
            else:
                end = start + max(better, width / 4)
            rejected = True
            continue
        for i in range(2):
            nodes[count + i, 0], nodes[count + i, 1] = times[i], width / 2
        if highest < resolution.ceiling:
            hazard += resolution.slow_rate * present * width
        rejected = False
        count, start, end = count + 2, end, end + max(min(better, 2 * width), 0.08)
    return count, start >= last - 2 * EDGE
