"""A normal approximation at the posterior's mode, for refitting a model many times."""

from typing import Any

import numpy as np
import pymc as pm
import pytensor
from pymc.pytensorf import join_nonshared_inputs
from scipy.optimize import minimize

from bayesfoot.errors import UnsoundFitError

STEP = 0.01  # for differences of the gradient; well above float32's rounding
SCALE = 0.05  # about a posterior standard deviation, so that the optimiser's first step is safe
TOLERANCE = 0.1  # how far the mode may still be, in posterior standard deviations
SEARCHES = 3
# A few thousand evaluations in Python take less time than compiling would. Python's mode
# can't add over 32 terms at once, so sums are left as they were written.
UNCOMPILED = pytensor.compile.Mode(linker="py", optimizer="fast_compile").excluding(
    "local_add_canonizer"
)


class Laplace:
    """Each `draws` sees shared variables as they then are, and starts from the last mode.

    `logp` takes the place of the model's own log-density.
    """

    def __init__(self, model: pm.Model, logp: Any = None) -> None:
        start, wanted = model.initial_point(), model.replace_rvs_by_values(model.free_RVs)
        cost = -(model.logp() if logp is None else logp)
        slope = pm.math.concatenate([g.ravel() for g in pytensor.grad(cost, model.value_vars)])
        (cost, slope, *outputs), point = join_nonshared_inputs(
            start, [cost, slope, *wanted], model.value_vars
        )
        self._cost = pm.compile([point], [cost, slope], mode=UNCOMPILED)
        self._expand = pytensor.function([point], outputs, mode=UNCOMPILED)
        self._names = [variable.name for variable in model.free_RVs]
        self._mode = np.concatenate([np.ravel(start[v.name]) for v in model.value_vars])
        self._root = SCALE * np.eye(len(self._mode))

    def draws(self, count: int, rng: np.random.Generator) -> dict[str, np.ndarray]:
        """Of the free variables. Raises `UnsoundFitError` unless it has found a clear mode."""
        if not any(self._search() < TOLERANCE for _ in range(SEARCHES)):
            raise UnsoundFitError("The search for the posterior's mode didn't converge.")
        points = self._mode + rng.normal(size=(count, len(self._mode))) @ self._root.T
        columns = zip(*(self._expand(point) for point in points), strict=True)
        return {name: np.array(c) for name, c in zip(self._names, columns, strict=True)}

    def _search(self) -> float:
        """Moves to the mode, and returns the length of the Newton step that is left.

        The optimiser's own verdict is no guide: it often reports float32's rounding as a failure.
        """

        def whitened(shift: np.ndarray) -> tuple[float, np.ndarray]:
            cost, gradient = self._cost(self._mode + self._root @ shift)
            return float(cost), self._root.T @ gradient

        origin = np.zeros(len(self._mode))
        found = minimize(whitened, origin, jac=True, method="BFGS", options={"gtol": 5e-3})
        self._mode = self._mode + self._root @ found.x
        cost, slope = self._cost(self._mode)
        steps = self._mode + STEP * np.eye(len(origin))
        hessian = np.array([(self._cost(step)[1] - slope) / STEP for step in steps])
        if not np.isfinite(cost + hessian.sum()):
            raise UnsoundFitError("The posterior's density isn't finite near its mode.")
        curvatures, directions = np.linalg.eigh((hessian + hessian.T) / 2)
        if curvatures.min() <= 0:
            raise UnsoundFitError("The posterior has no clear mode, so it can't be approximated.")
        self._root = directions / np.sqrt(curvatures)
        return float(np.linalg.norm(self._root.T @ slope))
