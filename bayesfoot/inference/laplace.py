"""A normal approximation at the posterior's mode, for refitting a model many times."""

from collections.abc import Sequence

import numpy as np
import pymc as pm
import pytensor
from pymc.pytensorf import join_nonshared_inputs
from scipy.optimize import minimize

from bayesfoot.errors import UnsoundFitError

STEP = 0.01  # for differences of the gradient; well above float32's rounding
SCALE = 0.05  # about a posterior standard deviation, so that the optimiser's first step is safe


class Laplace:
    """Each `draws` sees the model's data as they then are, and starts from the last mode."""

    def __init__(self, model: pm.Model, variables: Sequence[str]) -> None:
        start = model.initial_point()
        wanted = model.replace_rvs_by_values([model[name] for name in variables])
        (logp, *outputs), point = join_nonshared_inputs(
            start, [model.logp(), *wanted], model.value_vars
        )
        # A few thousand evaluations in Python take less time than compiling would.
        mode = pytensor.compile.Mode(linker="py", optimizer="fast_compile")
        self._cost = pytensor.function([point], [-logp, pytensor.grad(-logp, point)], mode=mode)
        self._expand = pytensor.function([point], outputs, mode=mode)
        self._variables = variables
        self._mode = np.concatenate([np.ravel(start[v.name]) for v in model.value_vars])
        self._root = SCALE * np.eye(len(self._mode))

    def draws(self, count: int, rng: np.random.Generator) -> dict[str, np.ndarray]:
        def whitened(shift: np.ndarray) -> tuple[float, np.ndarray]:
            cost, gradient = self._cost(self._mode + self._root @ shift)
            return float(cost), self._root.T @ gradient

        origin = np.zeros(len(self._mode))
        found = minimize(whitened, origin, jac=True, method="BFGS", options={"gtol": 5e-3})
        self._mode = self._mode + self._root @ found.x
        slope = self._cost(self._mode)[1]
        steps = self._mode + STEP * np.eye(len(origin))
        hessian = np.array([(self._cost(step)[1] - slope) / STEP for step in steps])
        curvatures, directions = np.linalg.eigh((hessian + hessian.T) / 2)
        if curvatures.min() <= 0:
            raise UnsoundFitError("The posterior has no clear mode, so it can't be approximated.")
        self._root = directions / np.sqrt(curvatures)
        points = self._mode + rng.normal(size=(count, len(origin))) @ self._root.T
        columns = zip(*(self._expand(point) for point in points), strict=True)
        return {name: np.array(c) for name, c in zip(self._variables, columns, strict=True)}
