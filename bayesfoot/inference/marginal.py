"""A pointwise log-likelihood for units that have effects of their own.

PSIS-LOO fails on such units, because leaving one out takes away all that is known of its effects.
With those integrated out, it asks how well the rest of the data predict a new unit.
"""

from collections.abc import Callable, Mapping
from itertools import product

import numpy as np

from bayesfoot.inference.draws import in_batches

type Draws = Mapping[str, np.ndarray]

BATCH = 100  # draws


def marginal_log_likelihood(
    conditional: Callable[[Draws], np.ndarray],
    draws: Draws,
    priors: Callable[[Draws], Mapping[str, tuple[np.ndarray | float, np.ndarray]]],
) -> np.ndarray:
    """Integrates `conditional`, which is by (draw, unit), over each unit's effects.

    `priors` names those effects, with the mean and sd of their normal distributions. The integral
    is of a quadratic approximation. Adding that approximation's error at the draw's own effects
    makes importance sampling exact: a poor one shows as a high Pareto k, and not as a bias.
    """
    typical = {name: values.mean(axis=0, keepdims=True) for name, values in draws.items()}
    names = list(priors(typical))
    centre = np.array([typical[name] for name in names])  # this and the rest are (effect, ...)
    step = np.array([draws[name].std(axis=0, keepdims=True) for name in names]).clip(1e-4)
    axes = np.eye(len(names))[..., None, None] * step

    def at(values: Draws, shift: np.ndarray | float) -> np.ndarray:
        return conditional({**values, **dict(zip(names, centre + shift, strict=True))})

    def bend(a: np.ndarray, b: np.ndarray) -> np.ndarray:
        return -np.sum(
            [i * j * at(typical, (i * a + j * b) / 2) for i, j in product((1, -1), repeat=2)],
            axis=0,
        )

    curvature = np.array([[bend(a, b) for b in axes] for a in axes]) / (step * step[:, None])
    # Kept concave, so that the integral exists under any prior.
    sizes, directions = np.linalg.eigh(curvature.T)
    curvature = ((directions * sizes.clip(0)[..., None, :]) @ directions.mT).T

    def integrated(batch: Draws) -> np.ndarray:
        level, own = at(batch, 0), np.array([batch[name] for name in names]) - centre
        slope = (np.array([at(batch, axis) for axis in axes]) - level) / step
        slope += np.einsum("jj...->j...", curvature) * step / 2
        total = conditional(batch) - (own * (slope - (curvature * own).sum(axis=1) / 2)).sum(axis=0)
        precision = curvature + np.zeros_like(own)
        for j, (mean, sd) in enumerate(priors(batch).values()):
            precision[j, j] += sd**-2
            slope[j] += (mean - centre[j]) / sd**2
            total -= ((mean - centre[j]) / sd) ** 2 / 2 + np.log(sd)
        for j in range(len(names)):  # one effect at a time: far faster than millions of solves
            total += (slope[j] ** 2 / precision[j, j] - np.log(precision[j, j])) / 2
            share = precision[:, j] / precision[j, j]
            slope, precision = slope - share * slope[j], precision - share[:, None] * precision[j]
        return total

    return np.concatenate([integrated(batch) for batch in in_batches(draws, BATCH)])
