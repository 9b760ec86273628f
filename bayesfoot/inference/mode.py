"""A posterior's mode and its curvature there, which make the normal approximation to it."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize

from bayesfoot.errors import UnsoundFitError

# Of a point: its log density (None for estimating equations), the gradient, and if it is known,
# the precision, which is the negative Hessian or a positive definite stand-in for it.
type LogDensity = Callable[[np.ndarray], tuple]

MOST_NEWTON_STEPS, MOST_ITERATIONS, SEARCHES = 100, 500, 3


@dataclass(frozen=True)
class Normal:
    """The covariance is `root @ root.T`."""

    mode: np.ndarray
    root: np.ndarray

    @classmethod
    def of(cls, mode: np.ndarray, precision: np.ndarray) -> "Normal":
        if not np.isfinite(precision).all():
            raise UnsoundFitError("The posterior's density isn't finite near its mode.")
        curvatures, directions = np.linalg.eigh(precision)
        if curvatures.min() <= 0:
            raise UnsoundFitError("The posterior has no clear mode, so it can't be approximated.")
        return cls(mode, (directions / np.sqrt(curvatures)) @ directions.T)

    @property
    def sd(self) -> np.ndarray:
        return np.linalg.norm(self.root, axis=1)

    def draws(self, count: int, rng: np.random.Generator) -> np.ndarray:
        return self.mode + rng.normal(size=(count, len(self.mode))) @ self.root.T


def normal_approximation(
    log_density: LogDensity,
    start: np.ndarray | Normal,
    *,
    tolerance: float = 0.05,
    longest_step: float = np.inf,
) -> Normal:
    """Finds the mode, to within `tolerance` posterior standard deviations, and the curvature there.

    It uses Newton's method if `log_density` gives a precision, and no coordinate then moves by more
    than `longest_step` at once. Otherwise it uses `find_mode` and differences of the gradient,
    which are much quicker from a `start` that is the approximation to a similar posterior.

    Raises `UnsoundFitError` unless there is a clear mode.
    """
    near = start if isinstance(start, Normal) else Normal(start, 0.05 * np.eye(len(start)))
    if len(first := log_density(near.mode)) == 3:
        return _newton(log_density, near.mode, first, tolerance, longest_step)
    # The optimiser's own verdict is no guide: it often reports float32's rounding as a failure.
    for _ in range(SEARCHES):
        mode = find_mode(log_density, near.mode, near.root, tolerance=tolerance / 10)
        value, gradient = log_density(mode)
        precision = curvature(log_density, mode, np.arange(len(mode)))
        near = Normal.of(mode, precision if np.isfinite(value) else np.nan * precision)
        if np.linalg.norm(gradient @ near.root) < tolerance:
            return near
    raise _no_convergence()


def find_mode(
    log_density: LogDensity,
    start: np.ndarray,
    root: np.ndarray | float = 1.0,
    *,
    tolerance: float = 0.01,
) -> np.ndarray:
    """The mode alone, by L-BFGS, which suits thousands of unknowns.

    `root` is a guess at the posterior's standard deviations, or at a `Normal`'s root. The search
    ends when no slope on that scale is above `tolerance`.
    """

    def scaled(vector: np.ndarray, by: np.ndarray) -> np.ndarray:
        return by @ vector if by.ndim == 2 else by * vector

    def cost(shift: np.ndarray) -> tuple[float, np.ndarray]:
        value, gradient = log_density(start + scaled(shift, np.asarray(root)))
        return -float(value), -scaled(gradient, np.transpose(root))

    options = {"maxcor": 40, "ftol": 0, "gtol": tolerance, "maxiter": MOST_ITERATIONS}
    found = minimize(cost, np.zeros(len(start)), jac=True, method="L-BFGS-B", options=options)
    return start + scaled(found.x, np.asarray(root))


def curvature(
    log_density: LogDensity, point: np.ndarray, coordinates: np.ndarray, step: float = 0.01
) -> np.ndarray:
    """The negative Hessian in some coordinates. The `step` is well above float32's rounding."""
    gradient, rows = log_density(point)[1], []
    for coordinate in coordinates:
        moved = point.copy()
        moved[coordinate] += step
        rows.append((gradient - log_density(moved)[1])[coordinates] / step)
    return (np.array(rows) + np.transpose(rows)) / 2


def _newton(
    log_density: LogDensity, point: np.ndarray, there: tuple, tolerance: float, longest: float
) -> Normal:
    rate, last = 1.0, np.zeros(len(point))
    for _ in range(MOST_NEWTON_STEPS):
        value, gradient, precision = there
        normal = Normal.of(point, precision)
        step = normal.root @ (gradient @ normal.root)
        if step @ gradient < tolerance**2:
            return normal
        # With no density to go by, a step that turns back shows that the last one overshot.
        has_overshot = value is None and step @ precision @ last < 0
        rate = rate / 2 if has_overshot else min(1.2 * rate, 1.0)
        last = rate * step / max(abs(step).max() / longest, 1)
        there = log_density(point + last)
        # Near the mode a whole step is safe, and rounding might hide its gain.
        while value is not None and last @ gradient > 1 and not there[0] >= value:
            there = log_density(point + (last := last / 2))
        point = point + last
    raise _no_convergence()


def _no_convergence() -> UnsoundFitError:
    return UnsoundFitError("The search for the posterior's mode didn't converge.")
