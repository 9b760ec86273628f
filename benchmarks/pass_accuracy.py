"""The pass physics against slow, independent solutions, on real passes.

python benchmarks/pass_accuracy.py KICKS [PASSES] [RUNS]
"""

import sys
from pathlib import Path

import numpy as np

sys.path.append(str(Path(__file__).parents[1] / "tests"))
import slow_physics as slow
from run_times import intercept_times
from scenes import posterior_at

from bayesfoot.data.kicks.reading import read_kicks
from bayesfoot.passing.situations import Situations
from bayesfoot.physics.mesh import Resolution
from bayesfoot.physics.player import MotionLimits


def summary(what: str, errors: np.ndarray) -> None:
    median, high = np.quantile(errors, [0.5, 0.99])
    print(
        f"{what}, {len(errors)} cases: median {median:.1e}, 99% {high:.1e}, most {max(errors):.1e}"
    )


def main(source: str, passes: str = "100", runs: str = "300") -> None:
    situations = Situations.of(read_kicks(source))
    posterior = posterior_at("paper", sigma=0.45, lam=4.3)
    ours = posterior.chances(situations).received[0]

    fine = Resolution(tolerance=1e-6)
    gaps = abs(ours - posterior.chances(situations, fine).received[0])
    by_pass = np.maximum.reduceat(gaps, situations.first_player[:-1])
    summary("worst player's probability, against a far finer mesh", by_pass)

    # Passes at random, and the ten on which the two meshes differ most.
    chosen = [
        *np.random.default_rng(0).choice(len(situations), int(passes)),
        *by_pass.argsort()[-10:],
    ]
    errors = []
    for i in chosen:
        rows = slice(*situations.first_player[i : i + 2])
        case = (situations.launch[i], situations.players[rows], 0.45, 4.3)
        error = abs(ours[rows] - slow.reception(*case)).max()
        if error > 8e-4:  # the slow solution's own steps can cost that much where τ jumps
            error = abs(ours[rows] - slow.reception(*case, step=3e-5)).max()
        errors.append(error)
    summary("worst player's probability, against SciPy", np.array(errors))

    spots, velocities = slow.real_runs(situations, int(runs))
    best = [slow.optimal_time(*case) for case in zip(spots, velocities, strict=True)]
    times = intercept_times(spots, velocities, MotionLimits(5.0, 7.0))
    summary("time to intercept in seconds, against optimal control", abs(times - best))


if __name__ == "__main__":
    main(*sys.argv[1:])
