"""All that the reception integral needs to know of some passes, worked out once.

Nothing here depends on σ or λ. A pass's nodes are held in chunks of `WIDTH`, and a tile is one
player's margins T − τ over one chunk. A chunk's tiles are sorted with the likeliest player first,
so that the integral can stop at the first who is too late to matter.
"""

from typing import NamedTuple

import numpy as np

from bayesfoot.physics import simd
from bayesfoot.physics.ball import Ball, ball_at, fly, time_to_cover
from bayesfoot.physics.compiling import inlined, kernel
from bayesfoot.physics.mesh import MOST_NODES, TOP_SPEED, Resolution, Scene, lay_nodes
from bayesfoot.physics.player import EXACT, FIELDS, TIME, VX, VY, MotionLimits, X, Y, solve_runs
from bayesfoot.physics.simd import WIDTH

HOPELESS = -5.0  # s; a player who is later than this all through a chunk gets no tile
WHEN, DISTANCE, HEIGHT, SPEED = range(4)


class QuadratureGrid(NamedTuple):
    first_chunk: np.ndarray  # (passes + 1,)
    goes_out: np.ndarray  # (passes,): 1 if the last node is where the ball leaves the pitch
    first_tile: np.ndarray  # (chunks + 1,)
    weights: np.ndarray  # (chunks, WIDTH), in seconds; 0 for the nodes that pad a last chunk
    tile_player: np.ndarray  # (tiles,)
    margins: np.ndarray  # (tiles, WIDTH)


@kernel
def _with_room(array: np.ndarray, rows: int) -> np.ndarray:
    if rows <= len(array):
        return array
    larger = np.empty((2 * rows, *array.shape[1:]), array.dtype)
    larger.ravel()[: array.size] = array.ravel()
    return larger


@kernel
def _scene(kick: np.ndarray, players: np.ndarray, ball: Ball, limits: MotionLimits) -> Scene:
    x, y, z, vx, vy, vz = kick
    speed = np.hypot(vx, vy)
    cos, sin = (vx / speed, vy / speed) if speed > 0 else (1.0, 0.0)
    turned = np.empty((len(players), 5))
    for j in range(len(players)):
        dx, dy, ux, uy = players[j, 0] - x, players[j, 1] - y, players[j, 2], players[j, 3]
        turned[j, X], turned[j, Y] = dx * cos + dy * sin, dy * cos - dx * sin
        turned[j, VX], turned[j, VY] = ux * cos + uy * sin, uy * cos - ux * sin
        turned[j, TOP_SPEED] = max(np.sqrt(ux * ux + uy * uy), limits.v_max)
    return Scene(fly(z, speed, vz, ball), turned, ball, limits)


@inlined
def _follow_ball(scene: Scene, nodes: np.ndarray, weights: np.ndarray, states: np.ndarray) -> None:
    """Fills one chunk's weights and states from its nodes, and pads it with copies of the last."""
    for lane in range(WIDTH):
        time = nodes[min(lane, len(nodes) - 1), 0]
        weights[lane] = nodes[lane, 1] if lane < len(nodes) else 0
        distance, height, speed = ball_at(scene.flight, time, scene.ball)
        states[WHEN, lane], states[DISTANCE, lane] = time, distance
        states[HEIGHT, lane], states[SPEED, lane] = height, speed


@inlined
def _lay_tiles(
    scene: Scene, states: np.ndarray, runs: np.ndarray, owners: np.ndarray, margins: np.ndarray
) -> int:
    """Fills one chunk's tiles, the likeliest player's first, and returns their number."""
    players, count = scene.players, 0
    times, distances = simd.load(states, WHEN), simd.load(states, DISTANCE)
    chosen, best = np.empty(len(players), np.int32), np.empty(len(players), np.float32)
    for j in range(len(players)):
        ahead, reach = distances - players[j, X], (times - HOPELESS) * players[j, TOP_SPEED]
        if simd.any_lane(ahead * ahead + players[j, Y] ** 2 <= reach * reach):
            simd.store(runs, count * FIELDS + X, ahead)
            simd.store(runs, count * FIELDS + Y, simd.full(-players[j, Y]))
            simd.store(runs, count * FIELDS + VX, simd.full(players[j, VX]))
            simd.store(runs, count * FIELDS + VY, simd.full(players[j, VY]))
            chosen[count] = j
            count += 1
    solve_runs(runs, count, scene.limits, EXACT)
    for k in range(count):
        best[k] = simd.largest(times - simd.load(runs, k * FIELDS + TIME))
    for k in range(count):
        rank = 0
        for other in range(count):
            rank += (best[other] > best[k]) | ((best[other] == best[k]) & (other < k))
        simd.store(margins, rank, times - simd.load(runs, k * FIELDS + TIME))
        owners[rank] = chosen[k]
    return count


@kernel
def plan_quadrature(
    kicks: np.ndarray,
    to_line: np.ndarray,
    players: np.ndarray,
    first_player: np.ndarray,
    ball: Ball,
    limits: MotionLimits,
    resolution: Resolution,
) -> tuple[QuadratureGrid, np.ndarray]:
    """The grid, and the ball's WHEN, DISTANCE, HEIGHT and SPEED by (chunk, 4, WIDTH).

    `kicks` has rows (x, y, z, vx, vy, vz), and `to_line` is how far each ball may go before it is
    out. `players` has rows (x, y, vx, vy), and pass i's start at `first_player[i]`.
    """
    passes = len(kicks)
    first_chunk, goes_out = np.zeros(passes + 1, np.int64), np.zeros(passes, np.int64)
    first_tile = np.zeros(6 * passes + 1, np.int64)
    weights = np.empty((6 * passes, WIDTH), np.float32)
    states = np.empty((6 * passes, 4, WIDTH), np.float32)
    tile_player = np.empty(100 * passes, np.int32)
    margins = np.empty((100 * passes, WIDTH), np.float32)
    most_players = np.diff(first_player).max() if passes else 0
    nodes = np.empty((MOST_NODES, 2))
    runs = np.empty((most_players, FIELDS, WIDTH), np.float32)
    chunk = tile = 0
    for i in range(passes):
        scene = _scene(kicks[i], players[first_player[i] : first_player[i + 1]], ball, limits)
        last = time_to_cover(scene.flight, to_line[i], ball)
        count, goes_out[i] = lay_nodes(scene, last, resolution, nodes)
        chunks = chunk + -(-count // WIDTH)
        first_tile = _with_room(first_tile, chunks + 1)
        weights, states = _with_room(weights, chunks), _with_room(states, chunks)
        tiles = tile + (chunks - chunk) * len(scene.players)
        tile_player, margins = _with_room(tile_player, tiles), _with_room(margins, tiles)
        for first in range(0, count, WIDTH):
            _follow_ball(scene, nodes[first:count], weights[chunk], states[chunk])
            laid = _lay_tiles(scene, states[chunk], runs, tile_player[tile:], margins[tile:])
            tile_player[tile : tile + laid] += first_player[i]
            chunk, tile = chunk + 1, tile + laid
            first_tile[chunk] = tile
        first_chunk[i + 1] = chunk
    grid = QuadratureGrid(
        first_chunk,
        goes_out,
        first_tile[: chunk + 1],
        weights[:chunk],
        tile_player[:tile],
        margins[:tile],
    )
    return grid, states[:chunk]
