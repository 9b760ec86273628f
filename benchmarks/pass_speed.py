"""The pass model's speed on one thread, side by side with a plain loop and with accessible-space.

    python benchmarks/pass_speed.py KICKS [ONE_MATCH.csv PYTHON_WITH_ACCESSIBLE_SPACE]

Every time is the best of several runs, in processor time.
"""

import os
import re
import subprocess
import sys
import time
import timeit
import tracemalloc
from math import exp, log, pi, sqrt
from pathlib import Path

import numba
import numpy as np

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from run_times import intercept_times

from bayesfoot.data.kicks.reading import read_kicks
from bayesfoot.passing.fits import PUBLISHED_FIT, struck_posterior
from bayesfoot.passing.selection import judged_passes
from bayesfoot.passing.situations import Situations
from bayesfoot.physics.ball import fly, trajectory
from bayesfoot.physics.likelihood import outcome_probabilities
from bayesfoot.physics.reception import TARGET

SIGMA, LAM, STEPS, STEP = 0.45, 4.3, 128, 0.04
PAPER = struck_posterior(PUBLISHED_FIT).mean()


def best(work, repeat: int = 7) -> float:
    work()
    return min(timeit.repeat(work, timer=time.process_time, number=1, repeat=repeat))


def in_turn(*works) -> np.ndarray:
    """Each one's best time, taking turns so that a busy spell slows them all."""
    return np.min([[best(work, 3) for work in works] for _ in range(15)], axis=0)


@numba.njit
def plain_loop(tau, first_player, is_target, sigma, lam):
    """The log-likelihood and its two derivatives, over every player and step."""
    s, total, by_sigma, by_lam = sqrt(3) * sigma / pi, 0.0, 0.0, 0.0
    for i in range(len(first_player) - 1):
        p = p_sigma = p_lam = exposure = exposure_sigma = 0.0
        for step in range(STEPS):
            everyone = everyone_sigma = targets = targets_sigma = 0.0
            for j in range(first_player[i], first_player[i + 1]):
                z = ((step + 0.5) * STEP - tau[j, step]) / s
                there = 1 / (1 + exp(-z))
                there_sigma = -there * (1 - there) * z / sigma
                everyone, everyone_sigma = everyone + there, everyone_sigma + there_sigma
                if is_target[j]:
                    targets, targets_sigma = targets + there, targets_sigma + there_sigma
            before = exposure + everyone * STEP / 2
            weight = lam * STEP * exp(-lam * before)
            p += targets * weight
            p_lam += targets * weight * (1 / lam - before)
            before_sigma = exposure_sigma + everyone_sigma * STEP / 2
            p_sigma += weight * (targets_sigma - targets * lam * before_sigma)
            exposure, exposure_sigma = (
                exposure + everyone * STEP,
                exposure_sigma + everyone_sigma * STEP,
            )
        total += log(p + 1e-9)
        by_sigma, by_lam = by_sigma + p_sigma / (p + 1e-9), by_lam + p_lam / (p + 1e-9)
    return total, by_sigma, by_lam


def even_times(situations: Situations) -> np.ndarray:
    """τ by player and step."""
    model, times = PAPER.model, (np.arange(STEPS) + 0.5) * STEP
    flights = [fly(z, np.hypot(vx, vy), vz, model.ball) for *_, z, vx, vy, vz in situations.launch]
    gone = np.array([trajectory(flight, times, model.ball)[:, 0] for flight in flights])
    ball = situations.launch[:, None, :2] + gone[..., None] * situations.heading[:, None]
    spots = ball[situations.kick] - situations.players[:, None, :2]
    velocities = np.repeat(situations.players[:, 2:], STEPS, axis=0)
    tau = intercept_times(spots.reshape(-1, 2), velocities, model.limits)
    return tau.reshape(-1, STEPS).astype(float)


def our_arguments(situations: Situations, ending: np.ndarray) -> tuple:
    grid, contest, _ = PAPER.model.prepare(situations)
    contest.players[:, TARGET] = situations.side == ending[situations.kick]
    n = len(situations)
    skills = (np.full(2, SIGMA), np.full(2, LAM), np.zeros(2), np.zeros(0))
    return *skills, np.zeros(n, np.int64), *grid, *contest


def gradient(source: str) -> None:
    kicks = judged_passes(source, PAPER.model.spec)
    situations = Situations.of(kicks)
    ending = (kicks.passes["outcome"] != "complete").to_numpy(int)
    ours = our_arguments(situations, ending)
    targets = situations.side == ending[situations.kick]
    theirs = (even_times(situations), situations.first_player, targets, SIGMA, LAM)
    slow, fast = in_turn(lambda: plain_loop(*theirs), lambda: outcome_probabilities(*ours))
    print(f"likelihood and gradient, {len(kicks)} passes: plain loop {slow * 1e3:.1f} ms, ", end="")
    print(f"ours {fast * 1e3:.2f} ms, ratio {slow / fast:.1f}")

    fresh = numba.njit(
        outcome_probabilities.py_func, error_model="numpy"
    )  # cached code can't be inspected
    fresh(*ours)
    fused = re.findall(r"vfn?m(?:add|sub)\d+([ps])s\s.*%([xyz]mm)", *fresh.inspect_asm().values())
    counts = {f"{kind} in {width}": fused.count((kind, width)) for kind, width in set(fused)}
    print(f"fused multiply-adds in its assembly (p is packed, s scalar): {counts}")

    chosen = np.tile(np.arange(len(situations)), 10)
    tenfold = our_arguments(situations.take(chosen), ending[chosen])
    times = in_turn(lambda: outcome_probabilities(*ours), lambda: outcome_probabilities(*tenfold))
    time_growth, memory_growth = times[1] / times[0], memory(tenfold) / memory(ours)
    print(f"at ten times the passes: time x {time_growth:.1f}, memory x {memory_growth:.1f}")


def memory(arguments: tuple) -> int:
    """The data's bytes, and the most that a gradient adds to them."""
    tracemalloc.start()
    outcome_probabilities(*arguments)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak + sum(array.nbytes for array in arguments)


def completion(match: str, python: str) -> None:
    kicks = read_kicks(match)
    script = Path(__file__).with_name("rival_completion.py")
    one_thread = os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    rival = float(subprocess.check_output([python, script, match], env=one_thread))
    ours = best(lambda: PAPER.chances(Situations.of(kicks)), 15)
    print(
        f"kick to probability, {len(kicks)} passes: accessible-space {rival * 1e3:.0f} ms, ", end=""
    )
    print(f"ours {ours * 1e3:.1f} ms, ratio {rival / ours:.1f}")


if __name__ == "__main__":
    gradient(sys.argv[1])
    if len(sys.argv) > 2:
        completion(*sys.argv[2:])
