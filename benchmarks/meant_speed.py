"""`meant`'s gradient against a scalar loop, side by side on one thread.

    python benchmarks/meant_speed.py KICKS

The loop is compiled by numba, has its times to intercept ready, and uses the kernel's own nodes. It
takes every opponent, and gives only the chances, while ours gives their gradient too.
"""

import sys
from pathlib import Path
from time import process_time

import numpy as np
from numba import njit

sys.path.append(str(Path(__file__).parents[1] / "tests"))
import slow_meant

from bayesfoot.data.kicks.reading import read_kicks
from bayesfoot.passing.fits import meant_posterior
from bayesfoot.passing.models.meant.lanes import Lanes
from bayesfoot.passing.situations import Scenes
from bayesfoot.physics.meant import arrivals_and_jacobian


def main(source: str) -> None:
    kicks, posterior = read_kicks(source), meant_posterior().mean()
    scenes, weights = Scenes.of(kicks), posterior.coefficients[0]
    lanes = Lanes.of(scenes, posterior.targets(kicks, scenes) > 0.5)
    prepared, loop = posterior.prepare(lanes), njit(slow_meant.wins)
    cases = [slow_meant.laid_out(lanes, option, weights) for option in range(len(lanes))]

    def ours() -> np.ndarray:
        chances, jacobian = arrivals_and_jacobian(weights, *prepared.races)
        jacobian @ chances  # the chain rule, as the Op applies it
        return chances[prepared.place]

    def plain() -> np.ndarray:
        return np.array([loop(*case) for case in cases])

    errors, times = abs(ours() - plain()), []
    for _ in range(15):
        for work in (ours, plain):
            start = process_time()
            work()
            times.append(process_time() - start)
    fast, slow = np.median(np.reshape(times, (-1, 2)), axis=0)
    print(f"{len(lanes):,} passes: {1e3 * fast:.2f} ms against {1e3 * slow:.1f} ms")
    print(f"{slow / fast:.0f} times as fast")
    print(f"chances differ by {np.median(errors):.0e} (median), and {errors.max():.0e} at most")


if __name__ == "__main__":
    main(*sys.argv[1:])
