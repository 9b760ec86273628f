"""The search for options against SciPy's dual annealing, on one thread and the same integrator.

    python benchmarks/options_search.py KICKS [CASES]

Each case is one team-mate of a real pass. Annealing is given the same limits and mesh, and 1,500
trials. Both answers are then scored on the default mesh. Our time is for all of the pass's
team-mates, divided by their number.
"""

import sys
import time

import numpy as np
from scipy.optimize import dual_annealing

from bayesfoot.data.kicks.reading import read_kicks
from bayesfoot.passing.fits import DEFAULT_FIT, struck_posterior
from bayesfoot.passing.measures.search import Trials, best_kicks, for_options, trials_of

TRIALS = 1500


def annealed(trials: Trials, target: np.ndarray, seed: int) -> np.ndarray:
    limits = trials.posterior.model.spec.constants

    def kick(x: np.ndarray) -> np.ndarray:  # a vz of 0 or less is a ground pass
        return trials.within_limits(np.array([0]), x[None])

    bounds = [(-np.pi, np.pi), limits["lofted_speed"], (-6, limits["lofted_vz"][1])]
    found = dual_annealing(
        lambda x: -float(trials.chances(target, kick(x))[0]), bounds, maxfun=TRIALS, rng=seed
    )
    return kick(found.x)


def main(source: str, cases: str = "100") -> None:
    kicks, posterior = read_kicks(source), for_options(struck_posterior(DEFAULT_FIT))
    rng, seconds, gains = np.random.default_rng(0), np.zeros(2), []
    best_kicks(*trials_of(kicks.take([0]), posterior))  # compiles
    for case, number in enumerate(rng.choice(len(kicks), int(cases), replace=False)):
        trials, targets = trials_of(kicks.take([number]), posterior)
        chosen = rng.integers(len(targets), size=1)
        start = time.thread_time()
        ours = best_kicks(trials, targets)[chosen]
        middle = time.thread_time()
        theirs = annealed(trials, targets[chosen], case)
        seconds += (middle - start) / len(targets), time.thread_time() - middle
        both = trials.kicked(np.array([0, 0]), np.vstack([ours, theirs]))
        chances = trials.posterior.chances(both).received.reshape(2, -1)[:, targets[chosen].item()]
        gains.append(chances[0] - chances[1])
    each, gain = seconds / len(gains) * 1e3, np.array(gains)
    print(f"a team-mate: ours {each[0]:.1f} ms, annealing {each[1]:.0f} ms")
    print(f"ratio {each[1] / each[0]:.0f}")
    print(f"within 0.01 of annealing, or better, in {(gain > -0.01).sum()} of {len(gain)} cases")
    print(f"better by 0.01 in {(gain > 0.01).sum()}; at worst {gain.min():+.3f}")


if __name__ == "__main__":
    main(*sys.argv[1:])
