"""A pointwise log-likelihood for units that have effects of their own.

PSIS-LOO fails on such units, because leaving one out takes away all that is known of its effects.
With those integrated out, it asks how well the rest of the data predict a new unit.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import pymc as pm
import pytensor.tensor as pt
from pytensor.graph import ancestors, graph_replace

from bayesfoot.inference.draws import Draws
from bayesfoot.inference.graphs import evaluate_draws

BATCH = 150  # draws


def pointwise(
    model: pm.Model, observed: Sequence[Any], effects: Sequence[str]
) -> Callable[[Draws], list[np.ndarray]]:
    """The `observed` variables' log-likelihood by (draw, unit), and its slopes in the `effects`."""
    data = {one: model.rvs_to_values[one] for one in observed}
    total = sum(pm.logp(one, value) for one, value in data.items())
    used = set(ancestors([total], blockers=model.basic_RVs))
    inputs = {one: one.type(one.name) for one in model.free_RVs if one in used}
    total = graph_replace(total, inputs | {one: data[one] for one in used & set(data)})
    outputs = [total, *pt.grad(total.sum(), [inputs[model[name]] for name in effects])]
    return lambda draws: evaluate_draws(
        outputs, {one: draws[one.name] for one in inputs.values()}, {}
    )


def marginal_log_likelihood(
    conditional: Callable[[Draws], list[np.ndarray]],
    draws: Draws,
    priors: Mapping[str, tuple[np.ndarray, np.ndarray]],
) -> np.ndarray:
    """Integrates `conditional`, as `pointwise` gives it, over each unit's effects.

    `priors` names those effects, with the mean and sd of their normal distributions by draw. The
    integral is of a quadratic approximation. Adding that approximation's error at the draw's own
    effects makes importance sampling exact: a poor one shows as a high Pareto k, and not as a bias.
    """
    names = list(priors)
    centre = np.array([draws[name].mean(0, float) for name in names])  # like the rest, effect first
    step = np.array([draws[name].std(axis=0) for name in names]).clip(1e-3)
    moved = centre[:, None] + np.eye(len(names), len(names) + 1)[..., None] * step[:, None]
    typical = {name: np.array([one.mean(axis=0)] * moved.shape[1]) for name, one in draws.items()}
    slopes = np.array(conditional(typical | dict(zip(names, moved, strict=True)))[1:])
    curvature = ((slopes[:, -1:] - slopes[:, :-1]) / step).T
    # Kept concave, so that the integral exists under any prior.
    sizes, directions = np.linalg.eigh((curvature + curvature.mT) / 2)
    curvature = ((directions * sizes.clip(0)[..., None, :]) @ directions.mT).T[:, :, None]

    totals = np.empty(draws[names[0]].shape)
    for batch in (slice(start, start + BATCH) for start in range(0, len(totals), BATCH)):
        some = {name: one[batch] for name, one in draws.items()}
        central = {
            name: np.broadcast_to(at, some[name].shape)
            for name, at in zip(names, centre, strict=True)
        }
        total, slope = conditional(some)[0], np.array(conditional(some | central)[1:])
        own = np.array([some[name] for name in names]) - centre[:, None]
        total -= (own * (slope - (curvature * own).sum(axis=1) / 2)).sum(axis=0)
        precision = curvature + np.zeros_like(own)
        for j, (mean, sd) in enumerate((mean[batch], sd[batch]) for mean, sd in priors.values()):
            precision[j, j] += sd**-2
            slope[j] += (mean - centre[j]) / sd**2
            total -= ((mean - centre[j]) / sd) ** 2 / 2 + np.log(sd)
        for _ in names:  # one effect at a time: far faster than millions of solves
            total += (slope[0] ** 2 / precision[0, 0] - np.log(precision[0, 0])) / 2
            share = precision[1:, 0] / precision[0, 0]
            slope = slope[1:] - share * slope[0]
            precision = precision[1:, 1:] - share[:, None] * precision[0, 1:]
        totals[batch] = total
    return totals
