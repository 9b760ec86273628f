"""All that the reception integral needs to know of some passes, worked out once.

Nothing here depends on σ or λ. A pass's nodes are held in chunks of `WIDTH`, and a tile is one
player's margins T − τ over one chunk. A chunk's tiles are sorted with the likeliest player first,
so that the integral can stop at the first who is too late to matter.
"""

from typing import NamedTuple

import numpy as np

from bayesfoot.physics.ball import Ball, ball_at, fly, time_to_cover
from bayesfoot.physics.compiling import kernel
from bayesfoot.physics.lanes import WIDTH
from bayesfoot.physics.mesh import MOST_NODES, Resolution, Scene, lay_nodes
from bayesfoot.physics.player import Legs

HOPELESS = -5.0  # s; a player who is later than this all through a chunk gets no tile
FAR_AWAY = 1e4  # m
TIME, DISTANCE, HEIGHT, SPEED = range(4)


class Courses(NamedTuple):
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
def _scene(kick: np.ndarray, players: np.ndarray, ball: Ball, legs: Legs) -> Scene:
    x, y, z, vx, vy, vz = kick
    speed = np.hypot(vx, vy)
    cos, sin = (vx / speed, vy / speed) if speed > 0 else (1.0, 0.0)
    turned = np.zeros((4, -(-len(players) // WIDTH) * WIDTH), np.float32)
    turned[1] = FAR_AWAY
    for j in range(len(players)):
        dx, dy, ux, uy = players[j, 0] - x, players[j, 1] - y, players[j, 2], players[j, 3]
        turned[0, j], turned[1, j] = dx * cos + dy * sin, dy * cos - dx * sin
        turned[2, j], turned[3, j] = ux * cos + uy * sin, uy * cos - ux * sin
    return Scene(fly(z, speed, vz, ball), turned, len(players), ball, legs)


@kernel
def plan_courses(
    kicks: np.ndarray,
    to_line: np.ndarray,
    players: np.ndarray,
    first_player: np.ndarray,
    ball: Ball,
    legs: Legs,
    resolution: Resolution,
) -> tuple[Courses, np.ndarray]:
    """The courses, and the ball's TIME, DISTANCE, HEIGHT and SPEED by (chunk, 4, WIDTH).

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
    by_node = np.empty(MOST_NODES * (most_players + WIDTH), np.float32)
    chunk = tile = 0
    for i in range(passes):
        scene = _scene(kicks[i], players[first_player[i] : first_player[i + 1]], ball, legs)
        last = time_to_cover(scene.flight, to_line[i], ball)
        count, goes_out[i] = lay_nodes(scene, last, resolution, nodes, by_node)
        stride, chunks = scene.players.shape[1], chunk + -(-count // WIDTH)
        first_tile = _with_room(first_tile, chunks + 1)
        weights, states = _with_room(weights, chunks), _with_room(states, chunks)
        tiles = tile + (chunks - chunk) * scene.count
        tile_player, margins = _with_room(tile_player, tiles), _with_room(margins, tiles)

        for first in range(0, count, WIDTH):
            best = np.full(scene.count, -np.inf, np.float32)
            for lane in range(WIDTH):
                node = min(first + lane, count - 1)
                weights[chunk, lane] = nodes[node, 1] if first + lane < count else 0
                states[chunk, TIME, lane] = nodes[node, 0]
                distance, height, speed = ball_at(scene.flight, nodes[node, 0], ball)
                states[chunk, DISTANCE, lane] = distance
                states[chunk, HEIGHT, lane], states[chunk, SPEED, lane] = height, speed
                for j in range(scene.count):
                    best[j] = max(best[j], by_node[node * stride + j])
            for j in np.argsort(-best):
                if best[j] < HOPELESS:
                    break
                for lane in range(WIDTH):
                    margins[tile, lane] = by_node[min(first + lane, count - 1) * stride + j]
                tile_player[tile] = first_player[i] + j
                tile += 1
            chunk += 1
            first_tile[chunk] = tile
        first_chunk[i + 1] = chunk
    courses = Courses(
        first_chunk,
        goes_out,
        first_tile[: chunk + 1],
        weights[:chunk],
        tile_player[:tile],
        margins[:tile],
    )
    return courses, states[:chunk]
