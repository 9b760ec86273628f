"""Who receives a pass: the reception integral (the paper's equations 3, 5 and 6), for many draws.

Player j's hazard of controlling the ball at time T is

    h_j = λ_j · logistic((T − τ_j + lead_j) / s_j),   with s = √3 σ / π,

and the player receives the pass with probability ∫ h_j S dT, where S = exp(−∫ Σ h). Both integrals
use the two-stage Gauss method, of fourth order, on the nodes of `QuadratureGrid`. The shares are
divided by their sum, so they add up to 1 on any mesh.

Terms let the ball's state at each node act on one side's λ, lead or σ. Each is a weight times a
feature, added to log λ, to the lead, or to log σ.

Here a SIMD lane holds a posterior draw. `likelihood.py` has one set of parameters and needs a
gradient, so there a lane holds a node.
"""

from typing import NamedTuple

import numpy as np

from bayesfoot.physics import simd
from bayesfoot.physics.compiling import inlined, kernel
from bayesfoot.physics.player import FIELDS, ROUGH, TIME, VX, VY, MotionLimits, X, Y, solve_runs
from bayesfoot.physics.quadrature import QuadratureGrid
from bayesfoot.physics.simd import WIDTH, add_to, load, store

LOG_RATE, LEAD, LOG_SIGMA = range(3)  # what a term acts on
CHANNELS = 3
GROUP, SIDE, TARGET = range(3)  # the columns of `Contest.players`
DEPTH = 10.5  # chances below exp(−DEPTH) are left out
JITTER_DEPTH = 8.0  # the same for jitters, which only measure a spread
LOGISTIC_SCALE = np.sqrt(3) / np.pi
# How much of its partner's hazard the first Gauss node of a pair has behind it.
PARTNER = 0.5 - 1 / np.sqrt(3)
_NO_VALUES = np.empty((2, 0, WIDTH), np.float32)


class Contest(NamedTuple):
    """Who goes for the ball, and what acts on them."""

    players: np.ndarray  # int32 (players, 3): parameter group, side (0 or 1), 1 if a target
    terms: np.ndarray  # (terms, 2): side * CHANNELS + channel, and the feature's number
    features: np.ndarray  # float32 (chunks, features, WIDTH)


class Jitters(NamedTuple):
    """Errors in the players' places, one for each draw, and all that their runs depend on."""

    errors: np.ndarray  # float32 (players, 2, draws), with a multiple of `WIDTH` draws
    players: np.ndarray  # (players, 4): x, y, vx, vy
    ball: np.ndarray  # (chunks, WIDTH, 3): the time, x and y at each node
    limits: MotionLimits


_STILL = Jitters(
    np.empty((0, 2, WIDTH), np.float32),
    np.empty((0, 4)),
    np.empty((0, WIDTH, 3)),
    MotionLimits(1.0, 1.0),
)


class _Draws(NamedTuple):
    """The parameters in float32, with a last axis of draws that is a multiple of `WIDTH`."""

    groups: np.ndarray  # (groups, CHANNELS, draws): λ, lead, 1 / s
    weights: np.ndarray  # (terms, draws)


def shares(
    grid: QuadratureGrid,
    contest: Contest,
    sigma: np.ndarray,
    lam: np.ndarray,
    lead: np.ndarray,
    weights: np.ndarray,
    *,
    by_node: bool = False,
    values: np.ndarray = _NO_VALUES,
    jitters: Jitters = _STILL,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Integrates the passes under each row of the parameters.

    With `jitters`, each draw moves the players, on the same nodes, which is exact enough to measure
    a spread.

    Returns
    -------
    received
        By (draw, player), the chance of receiving. `by_node`, for the grid of a single pass, adds
        a last axis of nodes.
    out
        By (draw, pass), the chance of going out.
    expected
        By (side, draw, pass), ∫ value dP over that side's players. `values` is float32, by
        (side, chunk, WIDTH). Without it, this is 0.
    """
    count = len(sigma)
    padded = np.arange(count + -count % WIDTH) % count
    groups = np.stack([lam, lead, 1 / (LOGISTIC_SCALE * sigma)], axis=1)
    draws = _Draws(*(np.array(part[padded].T, np.float32, order="C") for part in (groups, weights)))
    nodes = grid.weights.size if by_node else 1
    received, out, expected = _integrate(grid, contest, draws, nodes, values, jitters)
    received = np.moveaxis(received if by_node else received[:, 0], -1, 0)
    return received[:count], out.T[:count], expected.mT[:, :count]


@inlined
def _apply_terms(contest: Contest, draws: _Draws, chunk: int, node: int, out: np.ndarray) -> None:
    """Fills `out`, by (side, channel, draw), with what multiplies λ and 1 / s or adds to a lead."""
    rows = draws.groups.shape[2] // WIDTH
    out[:] = 0
    for term in range(len(contest.terms)):
        slot = contest.terms[term, 0] * rows
        feature = contest.features[chunk, contest.terms[term, 1], node]
        for row in range(rows):
            add_to(out, slot + row, load(draws.weights, term * rows + row) * feature)
    for side in (0, CHANNELS * rows):
        for row in range(side, side + rows):
            rate, sharpness = row + LOG_RATE * rows, row + LOG_SIGMA * rows
            store(out, rate, simd.exp(load(out, rate)))
            store(out, sharpness, simd.exp(0 - load(out, sharpness)))


@inlined
def _run_again(
    jitters: Jitters, ball: np.ndarray, players: np.ndarray, runs: np.ndarray, margins: np.ndarray
) -> None:
    """Fills `margins`, by (player, draw), for these players' runs to the ball at one node."""
    rows = jitters.errors.shape[2] // WIDTH
    for run in range(len(players) * rows):
        player, at = players[run // rows], run * FIELDS
        motion, row = jitters.players[player], 2 * player * rows + run % rows
        store(runs, at + X, ball[1] - motion[X] - load(jitters.errors, row))
        store(runs, at + Y, ball[2] - motion[Y] - load(jitters.errors, row + rows))
        store(runs, at + VX, simd.full(motion[VX]))
        store(runs, at + VY, simd.full(motion[VY]))
    solve_runs(runs, len(players) * rows, jitters.limits, ROUGH)
    for run in range(len(players) * rows):
        store(margins, run, ball[0] - load(runs, run * FIELDS + TIME))


@inlined
def _survive(everyone: np.ndarray, exposure: np.ndarray, survival: np.ndarray) -> float:
    """Takes the integrated hazard across a pair of nodes, and fills in the survival at each.

    Returns the least integrated hazard of any draw.
    """
    rows, least = len(exposure) // WIDTH, simd.full(np.inf)
    for row in range(rows):
        before, first, second = load(exposure, row), load(everyone, row), load(everyone, rows + row)
        after = before + first + second
        store(survival, row, simd.exp(0 - before - 0.5 * first - PARTNER * second))
        store(survival, rows + row, simd.exp(0.5 * second + PARTNER * first - after))
        store(exposure, row, after)
        least = simd.minimum(least, after)
    return -simd.largest(0 - least)


@inlined
def _usual(values: np.ndarray, row: int) -> float:
    """The mean of a row of draws, which stands for them all in deciding what to leave out."""
    return simd.total(load(values, row)) / WIDTH


@kernel
def _integrate(
    grid: QuadratureGrid,
    contest: Contest,
    draws: _Draws,
    nodes: int,
    values: np.ndarray,
    jitters: Jitters,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The results of `shares` with the draws last, and an axis of `nodes` after the players'."""
    passes, size, is_jittered = len(grid.goes_out), draws.groups.shape[2], len(jitters.errors) > 0
    rows, most = size // WIDTH, np.diff(grid.first_tile).max() if len(grid.weights) else 0
    received = np.zeros((len(contest.players), nodes, size), np.float32)
    out, expected = np.zeros((passes, size), np.float32), np.zeros((2, passes, size), np.float32)
    factors, exposure = np.empty(2 * CHANNELS * size, np.float32), np.empty(size, np.float32)
    everyone, survival = np.empty(2 * size, np.float32), np.empty(2 * size, np.float32)
    total, margins = np.empty(size, np.float32), np.empty((most, size), np.float32)
    runs = np.empty((most * rows * is_jittered, FIELDS, WIDTH), np.float32)
    # By a pair's node, the players who matter there and their hazards.
    players, counts = np.empty((2, most), np.int64), np.empty(2, np.int64)
    hazards = np.empty((2, most, size), np.float32)
    lead, scale = draws.groups[:, LEAD].max(), 1 / draws.groups[:, LOG_SIGMA].min()
    full_depth = JITTER_DEPTH if is_jittered else DEPTH
    for i in range(passes):
        exposure[:], total[:] = 0, 0
        depth, first_player, last_player = full_depth, len(contest.players), -1
        for pair in range(grid.first_chunk[i] * WIDTH, grid.first_chunk[i + 1] * WIDTH, 2):
            chunk, first = pair // WIDTH, pair % WIDTH
            if depth < 0 or grid.weights[chunk, first] == 0:
                break
            everyone[:], counts[:] = 0, 0
            for n in range(2):
                node, weight = first + n, grid.weights[chunk, first]
                _apply_terms(contest, draws, chunk, node, factors)
                ours, theirs = LOG_SIGMA * rows, (CHANNELS + LOG_SIGMA) * rows
                too_late = -depth * scale / min(_usual(factors, ours), _usual(factors, theirs))
                ours, theirs = LEAD * rows, (CHANNELS + LEAD) * rows
                too_late -= lead + max(_usual(factors, ours), _usual(factors, theirs))
                for tile in range(grid.first_tile[chunk], grid.first_tile[chunk + 1]):
                    if grid.margins[tile, node] > too_late:
                        players[n, counts[n]] = grid.tile_player[tile]
                        margins[counts[n]] = grid.margins[tile, node]
                        counts[n] += 1
                if is_jittered:
                    near = players[n, : counts[n]]
                    _run_again(jitters, jitters.ball[chunk, node], near, runs, margins)
                for k in range(counts[n]):
                    group = contest.players[players[n, k], GROUP] * CHANNELS * rows
                    side = contest.players[players[n, k], SIDE] * CHANNELS * rows
                    for row in range(rows):
                        logit, at = load(margins, k * rows + row), row + LEAD * rows
                        logit += load(draws.groups, group + at) + load(factors, side + at)
                        at = row + LOG_SIGMA * rows
                        logit *= load(draws.groups, group + at) * load(factors, side + at)
                        at = row + LOG_RATE * rows
                        hazard = load(draws.groups, group + at) * load(factors, side + at)
                        hazard *= simd.logistic(logit) * weight
                        store(hazards, (n * most + k) * rows + row, hazard)
                        add_to(everyone, n * rows + row, hazard)
            depth = full_depth - _survive(everyone, exposure, survival)
            for n in range(2):
                for k in range(counts[n]):
                    player = players[n, k]
                    first_player, last_player = min(first_player, player), max(last_player, player)
                    place = (player * nodes + (pair + n) * (nodes > 1)) * rows
                    side = contest.players[player, SIDE]
                    for row in range(rows):
                        share = load(hazards, (n * most + k) * rows + row)
                        share *= load(survival, n * rows + row)
                        add_to(received, place + row, share)
                        if values.size:
                            value = values[side, chunk, first + n]
                            add_to(expected, (side * passes + i) * rows + row, share * value)
            for row in range(2 * rows):
                add_to(total, row % rows, load(everyone, row) * load(survival, row))
        for row in range(rows):
            gone = simd.exp(0 - load(exposure, row)) * (grid.goes_out[i] * (depth >= 0))
            unit = 1 / (load(total, row) + gone + 1e-30)
            store(out, i * rows + row, gone * unit)
            for place in (i, passes + i):
                store(expected, place * rows + row, load(expected, place * rows + row) * unit)
            for place in range(first_player * nodes, (last_player + 1) * nodes):
                store(received, place * rows + row, load(received, place * rows + row) * unit)
    return received, out, expected
