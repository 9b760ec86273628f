"""The reception integral as a PyTensor Op, which NUTS runs with no Python in the loop."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pytensor
import pytensor.tensor as pt
from pytensor.gradient import DisconnectedType, disconnected_type, grad_not_implemented
from pytensor.graph import Apply, Op
from pytensor.link.numba.dispatch.basic import numba_njit, register_funcify_default_op_cache_key

from bayesfoot.physics.compiling import SOURCE_DIGEST
from bayesfoot.physics.likelihood import log_likelihood
from bayesfoot.physics.quadrature import QuadratureGrid
from bayesfoot.physics.reception import GROUP, Contest

PARAMETERS = 6  # sigma, lam, lead, weights, clean, floor


class ReceptionLogLikelihood(Op):
    """Outputs the log-likelihood, and then its gradient by each parameter, from one sweep."""

    __props__ = ()

    def make_node(self, *inputs: Any) -> Apply:
        parameters = [pt.as_tensor(x, ndim=1).astype("float64") for x in inputs[:PARAMETERS]]
        gradients = [pt.dvector() for _ in parameters]
        return Apply(self, [*parameters, *inputs[PARAMETERS:]], [pt.dscalar(), *gradients])

    def perform(self, node: Apply, inputs: Sequence[Any], outputs: list[list[Any]]) -> None:
        for output, value in zip(outputs, log_likelihood(*inputs), strict=True):
            output[0] = value

    def infer_shape(self, node: Apply, shapes: list[Any]) -> list[Any]:
        return [(), *shapes[:PARAMETERS]]

    def connection_pattern(self, node: Apply) -> list[list[bool]]:
        return [[i < PARAMETERS] * len(node.outputs) for i in range(len(node.inputs))]

    def pullback(
        self, inputs: Sequence[Any], outputs: Sequence[Any], cotangents: Sequence[Any]
    ) -> list[Any]:
        data = [disconnected_type() for _ in inputs[PARAMETERS:]]
        if not all(isinstance(c.type, DisconnectedType) for c in cotangents[1:]):
            why = "Second derivatives aren't available."
            return [grad_not_implemented(self, i, inputs[i], why) for i in range(PARAMETERS)] + data
        return [cotangents[0] * gradient for gradient in outputs[1:]] + data


@register_funcify_default_op_cache_key(ReceptionLogLikelihood)
def _in_numba(op: ReceptionLogLikelihood, **_: Any) -> tuple[Any, int]:
    @numba_njit
    def reception_log_likelihood(*inputs: Any) -> tuple:
        return log_likelihood(*inputs)

    return reception_log_likelihood, SOURCE_DIGEST


def reception_log_likelihood(
    courses: QuadratureGrid,
    contest: Contest,
    went_out: np.ndarray | None = None,
    *,
    sigma: Any,
    lam: Any,
    lead: Any = 0.0,
    weights: Any = (),
    clean: Any = 1.0,
    floor: Any = 1e-9,
) -> Any:
    """Σ log(clean × P(the observed target) + floor) over the passes, as a differentiable scalar.

    `sigma`, `lam` and `lead` are single values or have one for each group of `contest.players`,
    which may be a match, a side or a player. `weights` has one for each of `contest.terms`.
    `clean` and `floor` are single values or have one for each pass. The target of a pass that
    `went_out` is the touchline.
    """
    groups, passes = int(contest.players[:, GROUP].max()) + 1, len(courses.goes_out)
    if contest.players[:, GROUP].min() < 0:
        raise ValueError("Every player needs a group, numbered from 0.")
    went_out = np.broadcast_to(0 if went_out is None else went_out, passes).astype(np.int64)

    def one_each(value: Any, count: int) -> Any:
        value = pt.as_tensor(value)
        # The kernel doesn't check bounds, so a vector of the wrong length must stop here.
        return pt.specify_shape(value, count) if value.ndim else pt.full(count, value)

    parameters = [one_each(value, groups) for value in (sigma, lam, lead)]
    parameters.append(one_each(weights if len(contest.terms) else 0.0, len(contest.terms)))
    parameters += [one_each(value, passes) for value in (clean, floor)]
    # As shared variables the data stay out of the compiled code, which can then be cached.
    arrays = {"went_out": went_out} | courses._asdict() | contest._asdict()
    data = [pytensor.shared(x, f"reception_{name}", borrow=True) for name, x in arrays.items()]
    return ReceptionLogLikelihood()(*parameters, *data)[0]
