"""The length models' observed variable: each side's possessions, by length and ending."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import pymc as pm
import pytensor.tensor as pt
from pytensor.gradient import DisconnectedType, disconnected_type, grad_not_implemented
from pytensor.graph import Apply, Op
from pytensor.link.numba.dispatch.basic import numba_njit, register_funcify_default_op_cache_key

from bayesfoot.inference.spec import ModelSpec
from bayesfoot.possession.lengths.effects import distribution_from_logits, shot_steps
from bayesfoot.possession.lengths.kernel import CERTAIN, SOURCE_DIGEST, segment_log_likelihoods
from bayesfoot.possession.lengths.replicates import draw_endings
from bayesfoot.possession.lengths.segments import Segments
from bayesfoot.possession.replicates import LAST_BIN

LOGITS = ("p_k", "w", "b_ratio", "shot_share")
PARAMETERS = len(LOGITS) + 1  # and the shot share's rises


def observe(segments: Segments, spec: ModelSpec, longest: int = LAST_BIN) -> Any:
    """Adds `possessions` to the open model: each side's, by length and ending.

    Its density is that of a side's possessions in their order, each in its own state. Its draws
    have as many in each state as the side finished. The censored ones add their survival to the
    density, and aren't drawn again.
    """
    model, steps = pm.modelcontext(None), shot_steps(spec)
    finished, censored = _histograms(segments, longest)
    longest, sides = finished.shape[1], len(segments.sides.team)

    def by_side(values: Any) -> Any:
        return pt.zeros((sides, *values.type.shape[1:]), values.dtype)[segments.side].inc(values)

    def logp(value: Any, _: Any, *given: Any) -> Any:
        *parameters, finished, censored = (one[0] for one in given)
        if not segments.terms:
            return _Sweep()(*parameters, *_sums(value, censored, steps, longest, pt))[0]
        density = by_side(_Sweep()(*parameters, *_sums(finished, censored, steps, longest, pt))[0])
        # Other counts have no density, as they don't say in which states their possessions were.
        adds_up = pt.eq(
            value, by_side(pt.specify_shape(finished.astype(value.dtype), (None, longest, 2)))
        )
        return density + pt.where(adds_up.all(axis=(1, 2)), 0.0, -np.inf)

    def random(_: Any, *given: Any, rng: np.random.Generator, size: Any) -> np.ndarray:
        *logits, rises = (np.reshape(one, (1, -1)) for one in given[:PARAMETERS])
        named, later = dict(zip(LOGITS, logits, strict=True)), {"shot_step": rises[:, 1:]}
        lengths = distribution_from_logits(spec, named, later, np)
        drawn, _ = draw_endings(lengths, segments.possessions, segments.side, longest, rng)
        return drawn[0].astype(counts.dtype)

    dims = ("side", "actions", "ending")
    model.add_coords({"actions": range(1, longest + 1), "ending": ["shot", "loss"]})
    model.add_coord("segment", range(len(finished)))
    # As data, so that a simulation study can compile the model once.
    counts = pm.Data("finished_counts", segments.sides.histograms(longest)[0], dims=dims)
    return pm.CustomDist(
        "possessions",
        counts.sum(axis=1),
        *_parameters(spec, segments.logits(spec, model.named_vars, pt), model.named_vars, pt),
        pm.Data("finished_by_state", finished, dims=("segment", *dims[1:])),
        pm.Data("censored_by_state", censored, dims=("segment", dims[1])),
        logp=logp,
        random=random,
        signature="(e),(n),(n),(n),(n),(k),(n,x,e),(n,x)->(x,e)",
        dtype=counts.dtype,
        class_name="Possessions",
        observed=counts,
        dims=dims,
    )


def log_likelihood_of(
    segments: Segments, spec: ModelSpec
) -> Callable[[Mapping[str, np.ndarray]], np.ndarray]:
    """The same density by (draw, side), from draws of the model's variables."""
    finished, censored = _histograms(segments, LAST_BIN)
    sums = _sums(finished, censored, shot_steps(spec), finished.shape[1], np)

    def by_draw(values: Mapping[str, np.ndarray]) -> np.ndarray:
        *logits, rises = _parameters(spec, segments.logits(spec, values), values, np)
        logits = [np.ascontiguousarray(one) for one in np.broadcast_arrays(*logits)]
        rises = np.broadcast_to(rises, (len(logits[0]), rises.shape[-1])).copy()
        draws = zip(*logits, rises, strict=True)
        return segments.by_side(np.array([segment_log_likelihoods(*d, *sums)[0] for d in draws]))

    return by_draw


def _histograms(segments: Segments, longest: int) -> tuple[np.ndarray, np.ndarray]:
    """In bytes if they fit: numba won't keep a compiled model with a constant of over 1 MB."""
    finished, censored = segments.design.histograms(longest)
    dtype = "uint8" if (finished.sum(axis=-1) + censored).max() < 2**8 else finished.dtype
    return finished.astype(dtype), censored.astype(dtype)


def _parameters(
    spec: ModelSpec, logits: Mapping[str, Any], values: Mapping[str, Any], xp: Any
) -> list[Any]:
    """Any family's, as the kernel's mixture."""
    p_k = logits["p_k"]
    never = xp.zeros_like(p_k) - CERTAIN
    b_ratio, w = logits.get("b_ratio", never), logits.get("w", -never)
    if spec.family == "adjusted":  # the log-odds of p_k, less those of b
        w = p_k + xp.log((1 + xp.exp(-p_k)) * (1 + xp.exp(-b_ratio)) - 1)
    rises = xp.zeros(1)
    if len(shot_steps(spec)) > 1:
        later = values["shot_step"]
        rises = xp.concatenate([xp.zeros_like(later[..., :1]), later], axis=-1)
    return [p_k, w, b_ratio, logits.get("shot_share", never), rises]


def _sums(finished: Any, censored: Any, steps: Sequence[int], longest: int, xp: Any) -> list[Any]:
    """What the kernel needs of the counts. PyTensor works these out once, if they are constant."""
    earlier = np.arange(longest)
    step = np.searchsorted(steps, earlier + 1, side="right") - 1
    counts = xp.stack([finished[..., 0] + censored, finished[..., 1]], axis=-1)
    bounds = zip(steps, [*steps[1:], longest + 1], strict=True)
    ended = xp.stack([finished[:, a - 1 : b - 1].sum(axis=1) for a, b in bounds], axis=1)
    begun = counts.sum(axis=-1)
    counts, ended = (one.transpose(1, 2, 0).ravel() for one in (counts, ended))
    sums = ((begun * earlier).sum(axis=-1), ended, begun.sum(axis=-1))
    return [step, counts.astype(finished.dtype), *(one.astype("float32") for one in sums)]


class _Sweep(Op):
    """Outputs each segment's log-likelihood, and then its slopes, which concern no other."""

    __props__ = ()

    def make_node(self, *inputs: Any) -> Apply:
        given = [pt.as_tensor(one) for one in inputs]
        given[:PARAMETERS] = [one.astype("float64") for one in given[:PARAMETERS]]
        return Apply(self, given, [*(pt.dvector() for _ in range(PARAMETERS)), pt.dmatrix()])

    def perform(self, node: Apply, inputs: Sequence[Any], outputs: list[list[Any]]) -> None:
        for output, value in zip(outputs, segment_log_likelihoods(*inputs), strict=True):
            output[0] = value

    def infer_shape(self, node: Apply, shapes: list[Any]) -> list[Any]:
        return [*[shapes[0]] * PARAMETERS, (*shapes[PARAMETERS - 1], *shapes[0])]

    def connection_pattern(self, node: Apply) -> list[list[bool]]:
        return [[i < PARAMETERS] * len(node.outputs) for i in range(len(node.inputs))]

    def pullback(
        self, inputs: Sequence[Any], outputs: Sequence[Any], cotangents: Sequence[Any]
    ) -> list[Any]:
        data = [disconnected_type() for _ in inputs[PARAMETERS:]]
        if not all(isinstance(c.type, DisconnectedType) for c in cotangents[1:]):
            return [grad_not_implemented(self, i, inputs[i]) for i in range(PARAMETERS)] + data
        weights, (*slopes, by_rises) = cotangents[0], outputs[1:]
        return [*(weights * slope for slope in slopes), by_rises @ weights, *data]


@register_funcify_default_op_cache_key(_Sweep)
def _in_numba(op: _Sweep, **_: Any) -> tuple[Any, int]:
    @numba_njit
    def sweep(*inputs: Any) -> tuple:
        return segment_log_likelihoods(*inputs)

    return sweep, SOURCE_DIGEST
