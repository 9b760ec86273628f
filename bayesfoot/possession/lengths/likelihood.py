"""The length models' observed variable: each side's possessions, by length and ending."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pymc as pm
import pytensor.tensor as pt
from pytensor.gradient import DisconnectedType, disconnected_type, grad_not_implemented
from pytensor.graph import Apply, Op
from pytensor.link.numba.dispatch.basic import numba_njit, register_funcify_default_op_cache_key

from bayesfoot.possession.lengths.distribution import LengthDistribution
from bayesfoot.possession.lengths.kernel import SOURCE_DIGEST, side_log_likelihoods
from bayesfoot.possession.lengths.replicates import draw_endings

PARAMETERS = 4  # p_k, b, w, shares


def observe(sides: LengthDistribution, finished: np.ndarray, censored: np.ndarray) -> Any:
    """Adds `possessions` to the open model, from `Design.histograms` and each side's distribution.

    Its density is that of a side's possessions in their order. Its draws have as many as the side
    finished; the censored ones add their survival to the density, and aren't drawn again.
    """
    steps, longest = sides.steps, finished.shape[1]

    def logp(value: Any, p_k: Any, b: Any, w: Any, shares: Any, _: Any, censored: Any) -> Any:
        return _Sweep()(p_k, b, w, shares, *_sums(value, censored, steps, longest, pt))[0]

    def random(*parameters: Any, rng: np.random.Generator, size: Any) -> np.ndarray:
        p_k, b, w, shares, ended, _ = parameters
        lengths = LengthDistribution(p_k, b, w, list(np.moveaxis(shares, -1, 0)), steps)
        possessions = np.broadcast_to(ended.sum(axis=-1), size or p_k.shape)
        return draw_endings(lengths, possessions, longest, rng)[0].astype(finished.dtype)

    dims = ("side", "actions", "ending")
    pm.modelcontext(None).add_coords({"actions": range(1, longest + 1), "ending": ["shot", "loss"]})
    # As data, so that a simulation study can compile the model once.
    counts = pm.Data("finished_counts", finished, dims=dims)
    return pm.CustomDist(
        "possessions",
        *(sides.p_k, sides.b, sides.w, pt.stack(sides.shot_shares, axis=-1)),
        counts.sum(axis=1),
        pm.Data("censored_counts", censored, dims=dims[:2]),
        logp=logp,
        random=random,
        signature="(),(),(),(k),(e),(x)->(x,e)",
        dtype=finished.dtype.name,
        class_name="Possessions",
        observed=counts,
        dims=dims,
    )


def log_likelihood_of(
    finished: np.ndarray, censored: np.ndarray, steps: Sequence[int]
) -> Callable[[LengthDistribution], np.ndarray]:
    """The same density, for a distribution whose arrays are by (draw, side)."""
    sums = _sums(finished, censored, steps, finished.shape[1], np)

    def by_draw(sides: LengthDistribution) -> np.ndarray:
        p_k, b, w, *shares = np.broadcast_arrays(sides.p_k, sides.b, sides.w, *sides.shot_shares)
        draws = zip(*map(np.ascontiguousarray, (p_k, b, w, np.stack(shares, -1))), strict=True)
        return np.array([side_log_likelihoods(*draw, *sums)[0] for draw in draws])

    return by_draw


def _sums(finished: Any, censored: Any, steps: Sequence[int], longest: int, xp: Any) -> list[Any]:
    """What the kernel needs of the counts. PyTensor works these out once, if they are constant."""
    earlier = np.arange(longest)
    step = np.searchsorted(steps, earlier + 1, side="right") - 1
    in_step = step == np.arange(len(steps))[:, None]
    counts = xp.stack([finished[..., 0] + censored, finished[..., 1]], axis=-1)
    ended = (finished[:, None] * in_step[..., None]).sum(axis=2).astype("float64")
    begun = counts.sum(axis=-1).astype("float64")
    counts, ended = (one.transpose(1, 2, 0).ravel() for one in (counts, ended))
    return [step, counts, (begun * earlier).sum(axis=-1), ended, begun.sum(axis=-1)]


class _Sweep(Op):
    """Outputs each side's log-likelihood, and then its slopes, which concern no other side."""

    __props__ = ()

    def make_node(self, *inputs: Any) -> Apply:
        given = [pt.as_tensor(one) for one in inputs]
        given[:PARAMETERS] = [one.astype("float64") for one in given[:PARAMETERS]]
        return Apply(self, given, [*(pt.dvector() for _ in range(PARAMETERS)), pt.dmatrix()])

    def perform(self, node: Apply, inputs: Sequence[Any], outputs: list[list[Any]]) -> None:
        for output, value in zip(outputs, side_log_likelihoods(*inputs), strict=True):
            output[0] = value

    def infer_shape(self, node: Apply, shapes: list[Any]) -> list[Any]:
        return [shapes[0], *shapes[:PARAMETERS]]

    def connection_pattern(self, node: Apply) -> list[list[bool]]:
        return [[i < PARAMETERS] * len(node.outputs) for i in range(len(node.inputs))]

    def pullback(
        self, inputs: Sequence[Any], outputs: Sequence[Any], cotangents: Sequence[Any]
    ) -> list[Any]:
        data = [disconnected_type() for _ in inputs[PARAMETERS:]]
        if not all(isinstance(c.type, DisconnectedType) for c in cotangents[1:]):
            return [grad_not_implemented(self, i, inputs[i]) for i in range(PARAMETERS)] + data
        return [(cotangents[0] * slope.T).T for slope in outputs[1:]] + data


@register_funcify_default_op_cache_key(_Sweep)
def _in_numba(op: _Sweep, **_: Any) -> tuple[Any, int]:
    @numba_njit
    def sweep(*inputs: Any) -> tuple:
        return side_log_likelihoods(*inputs)

    return sweep, SOURCE_DIGEST
