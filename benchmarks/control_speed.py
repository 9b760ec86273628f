"""Pitch control on one thread, side by side with a scalar loop in steps of 0.04 s.

    python benchmarks/control_speed.py KICKS

Both map 50 x 32 cells for 22 players in real frames, at one set of parameters, and both find
their own times to intercept. The loop's is the cheapest usual one: a reaction, then top speed.
"""

import sys
from dataclasses import replace
from math import exp, hypot, pi, sqrt

import numba
import numpy as np
from pass_speed import in_turn

from bayesfoot.batch import THREADS
from bayesfoot.data.kicks.reading import read_kicks
from bayesfoot.passing.control.frames import Frames, Whose
from bayesfoot.passing.control.maps import ControlModel

SIGMA, LAM, STEP, FRAMES, MATCH_FRAMES = 0.45, 4.3, 0.04, 100, 90 * 60 * 25


@numba.njit
def plain_loop(players, is_ours, xs, ys):
    s, tau = sqrt(3) * SIGMA / pi, np.empty(players.shape[1])
    control = np.zeros((len(players), len(ys), len(xs)))
    for frame, row, column in np.ndindex(control.shape):
        for j in range(len(tau)):
            x, y, vx, vy = players[frame, j]
            tau[j] = 0.35 + hypot(xs[column] - x - 0.35 * vx, ys[row] - y - 0.35 * vy) / 5
        survival, time = 1.0, STEP / 2
        while survival > 1e-4:
            ours = everyone = 0.0
            for j in range(len(tau)):
                there = 1 / (1 + exp((tau[j] - time) / s))
                ours, everyone = ours + there * is_ours[frame, j], everyone + there
            won = survival * (1 - exp(-LAM * everyone * STEP))
            control[frame, row, column] += won * ours / everyone
            survival, time = survival - won, time + STEP
    return control


def main(source: str) -> None:
    THREADS.set(1)
    kicks = read_kicks(source)
    whole = np.flatnonzero(np.bincount(kicks.players["kick"]) == 22)
    frames = Frames.of_kicks(kicks.take(whole[:: len(whole) // FRAMES][:FRAMES]), Whose())
    posterior = ControlModel.of()
    one_set = replace(posterior, sigma=np.array([SIGMA]), lam=np.array([LAM]))
    grid = one_set.map(frames)
    few = (frames.players[::20].astype(float), frames.counted[::20], grid.x.values, grid.y.values)
    slow, fast, with_spread = in_turn(
        lambda: plain_loop(*few), lambda: one_set.map(frames), lambda: posterior.map(frames)
    ) / [len(few[0]), FRAMES, FRAMES]
    print(f"a frame: plain loop {slow * 1e3:.1f} ms, ours {fast * 1e3:.3f} ms")
    print(f"ratio {slow / fast:.0f}")
    print(f"90 minutes at 25 Hz: {fast * MATCH_FRAMES:.0f} s")
    print(f"the same with the posterior spread: {with_spread * MATCH_FRAMES:.0f} s")


if __name__ == "__main__":
    main(sys.argv[1])
