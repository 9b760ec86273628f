"""The kernels' times to intercept, for plain arrays."""

import numpy as np

from bayesfoot.physics.player import EXACT, FIELDS, TIME, solve_runs
from bayesfoot.physics.simd import WIDTH


def intercept_times(offsets, velocities, limits):
    """The least times, for arrays with a row (x, y) for each spot and player."""
    cases = np.pad(np.hstack([offsets, velocities]), ((0, -len(offsets) % WIDTH), (0, 0)))
    runs = np.empty((len(cases) // WIDTH, FIELDS, WIDTH), np.float32)
    runs[:, :TIME] = cases.reshape(-1, WIDTH, 4).transpose(0, 2, 1)
    solve_runs(runs, len(runs), limits, EXACT)
    return runs[:, TIME].ravel()[: len(offsets)]
