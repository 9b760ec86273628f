"""The most probable coefficients and effects, given rough spreads for the effects."""

from dataclasses import dataclass

import numpy as np
from scipy import linalg, optimize, sparse
from scipy.special import expit

from bayesfoot.inference.spec import ModelSpec
from bayesfoot.passing.models.events.cells import EFFECTS, Cells

_SAMPLE = 15_000  # passes from which the curvature is estimated


@dataclass(frozen=True)
class Mode:
    """`shift` is the sum of each cell's effects."""

    coefficients: np.ndarray
    shift: np.ndarray


def bent(total: np.ndarray, spec: ModelSpec) -> tuple[np.ndarray, np.ndarray]:
    """The log odds for a sum of terms, and their slope.

    A pass that is easy in every way fails less often than a straight line would have it.
    """
    bend, beyond = spec.constants["bend"], total - spec.constants["bend_at"]
    root = np.sqrt(1 + beyond**2)
    return total + bend * (beyond + root) / 2, 1 + bend * (1 + beyond / root) / 2


def rough_spread(spec: ModelSpec, effect: str) -> float:
    if effect == "position":
        return float(spec.priors["position_effect"].distribution.std())
    return float(spec.priors[f"sd_{effect}"].distribution.median())


def effect_design(cells: Cells, spec: ModelSpec) -> sparse.csr_array:
    """A row per cell and a column per effect, scaled so that each has a standard normal prior."""
    blocks = [
        sparse.eye_array(len(cells.labels[name]), format="csr")[cells.codes[name]]
        * rough_spread(spec, name)
        for name in EFFECTS
    ]
    return sparse.hstack(blocks, format="csr")


def joint_mode(
    design: sparse.csr_array,
    spreads: np.ndarray,
    offset: np.ndarray,
    complete: np.ndarray,
    cells: Cells,
    spec: ModelSpec,
) -> Mode:
    """Together, or the passes that good teams play would seem easy, and take their credit.

    It is L-BFGS, in coordinates that a sample's curvature makes nearly round.
    """
    effects, count, step = effect_design(cells, spec), len(spreads), len(offset) // _SAMPLE + 1
    weight = 0.1  # about p(1 − p); it sets only the speed
    few = design[::step]
    root = linalg.cholesky(step * weight * (few.T @ few).toarray() + np.diag(spreads**-2.0))
    scale = (1 + effects.power(2).T @ (weight * np.bincount(cells.cell))) ** -0.5
    sign = np.where(complete, 1.0, -1.0)
    # Where there are terms, the general level is theirs, and the effects average zero.
    mean = effects.T @ np.bincount(cells.cell) / len(offset) * bool(count)

    def unpacked(point: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        solved = linalg.solve_triangular(root, point[:count], check_finite=False)
        return solved, scale * point[count:]

    def loss(point: np.ndarray) -> tuple[float, np.ndarray]:
        coefficients, standard = unpacked(point)
        difficulty, steepness = bent(design @ coefficients, spec) if count else (0.0, 1.0)
        log_odds = offset + difficulty + (effects @ standard - mean @ standard)[cells.cell]
        chance = expit(sign * log_odds).clip(1e-300)
        error, pull = sign * (chance - 1), coefficients / spreads**2
        slope = design.T @ (steepness * error) + pull
        slopes = (
            linalg.solve_triangular(root, slope, trans="T", check_finite=False),
            scale * (effects.T @ cells.total(error) - mean * error.sum() + standard),
        )
        prior = (coefficients @ pull + standard @ standard) / 2
        return prior - np.log(chance).sum(), np.concatenate(slopes)

    options = {"maxcor": 40, "ftol": 0, "gtol": 0.03, "maxiter": 500}
    start = np.zeros(count + len(scale))
    found = optimize.minimize(loss, start, jac=True, method="L-BFGS-B", options=options)
    coefficients, standard = unpacked(found.x)
    return Mode(coefficients, effects @ standard - mean @ standard)
