"""The race of a pass as meant as a PyTensor Op, which NUTS runs with no Python in the loop."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pytensor
import pytensor.tensor as pt
from pytensor.gradient import DisconnectedType, disconnected_type, grad_not_implemented
from pytensor.graph import Apply, Op
from pytensor.link.numba.dispatch.basic import numba_njit, register_funcify_default_op_cache_key

from bayesfoot.physics.compiling import SOURCE_DIGEST
from bayesfoot.physics.meant import Races, arrivals_and_slopes, pulled_back


class Arrivals(Op):
    """From the coefficients and the arrays of `Races`, each option's chance and its Jacobian."""

    __props__ = ()

    def make_node(self, coefficients: Any, *races: Any) -> Apply:
        inputs = [pt.as_tensor(coefficients, ndim=1).astype("float64"), *races]
        return Apply(self, inputs, [pt.fvector(), pt.ftensor3()])

    def perform(self, node: Apply, inputs: Sequence[Any], outputs: list[list[Any]]) -> None:
        outputs[0][0], outputs[1][0] = arrivals_and_slopes(Races(*inputs[1:]), inputs[0])

    def connection_pattern(self, node: Apply) -> list[list[bool]]:
        return [[i == 0] * 2 for i in range(len(node.inputs))]

    def pullback(
        self, inputs: Sequence[Any], outputs: Sequence[Any], cotangents: Sequence[Any]
    ) -> list[Any]:
        data = [disconnected_type() for _ in inputs[1:]]
        if not isinstance(cotangents[1].type, DisconnectedType):
            why = "Second derivatives aren't available."
            return [grad_not_implemented(self, 0, inputs[0], why), *data]
        return [_PulledBack()(outputs[1], cotangents[0].astype("float32")), *data]


class _PulledBack(Op):
    __props__ = ()
    itypes, otypes = (pt.ftensor3, pt.fvector), (pt.dvector,)

    def perform(self, node: Apply, inputs: Sequence[Any], outputs: list[list[Any]]) -> None:
        outputs[0][0] = pulled_back(*map(np.ascontiguousarray, inputs))


@register_funcify_default_op_cache_key(Arrivals)
def _arrivals_in_numba(op: Arrivals, **_: Any) -> tuple[Any, int]:
    @numba_njit
    def arrivals(coefficients: Any, *arrays: Any) -> tuple:
        first, options, nodes, players, times, features, channels = arrays
        races = Races(
            np.ascontiguousarray(first),
            np.ascontiguousarray(options),
            np.ascontiguousarray(nodes),
            np.ascontiguousarray(players),
            np.ascontiguousarray(times),
            np.ascontiguousarray(features),
            np.ascontiguousarray(channels),
        )
        return arrivals_and_slopes(races, np.ascontiguousarray(coefficients))

    return arrivals, SOURCE_DIGEST


@register_funcify_default_op_cache_key(_PulledBack)
def _pulled_back_in_numba(op: _PulledBack, **_: Any) -> tuple[Any, int]:
    @numba_njit
    def gradient(jacobian: Any, weights: Any) -> Any:
        return pulled_back(np.ascontiguousarray(jacobian), np.ascontiguousarray(weights))

    return gradient, SOURCE_DIGEST


def arrival_chances(races: Races, coefficients: Any) -> Any:
    """The chance that each option arrives, as a vector that is differentiable in `coefficients`.

    p = (1 − miskick) Σ_style P(style) P(not blocked) Σ_angle P(angle) P(he wins the race)

    Parameters
    ----------
    races
        The options, as `races.prepare` lays them out.
    coefficients
        One for each of `races.channels`, as `terms.coefficients` gives them.

    Returns
    -------
    TensorVariable
        In the kernel's order, with its padding. `PreparedLanes.place` picks the options out.
    """
    # The kernel doesn't check bounds, so a vector of the wrong length must stop here.
    coefficients = pt.specify_shape(coefficients, len(races.channels))
    # As shared variables the data stay out of the compiled code, which can then be cached.
    data = [pytensor.shared(x, f"races_{name}", borrow=True) for name, x in races._asdict().items()]
    return Arrivals()(coefficients, *data)[0].astype("float64")
