"""The pass physics as PyTensor Ops, which NUTS runs with no Python in the loop.

Each differentiable Op wraps one numba kernel that returns a probability for every pass together
with its Jacobian. The gradient is then the chain rule on that Jacobian, so the physics runs once
for a value and a gradient, whatever likelihood is built on the probabilities.
"""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, ClassVar
from zlib import crc32

import numpy as np
import pytensor
import pytensor.tensor as pt
from pytensor.gradient import DisconnectedType, disconnected_type, grad_not_implemented
from pytensor.graph import Apply, Op
from pytensor.link.numba.dispatch.basic import numba_njit, register_funcify_default_op_cache_key

from bayesfoot.physics.compiling import SOURCE_DIGEST
from bayesfoot.physics.likelihood import IMPOSSIBLE, outcome_probabilities, receiver_probabilities
from bayesfoot.physics.meant import Races, arrivals_and_jacobian
from bayesfoot.physics.quadrature import QuadratureGrid
from bayesfoot.physics.reception import GROUP, Contest


class KernelOp(Op):
    """A numba kernel of some parameter vectors and then some arrays of data.

    The kernel's first output is its value, and the others are that value's Jacobian.
    """

    __props__ = ()
    kernel: ClassVar[Callable[..., tuple]]
    parameters: ClassVar[int]  # how many of the inputs are parameters
    output_types: ClassVar[tuple[Any, ...]]

    def make_node(self, *inputs: Any) -> Apply:
        vectors = [pt.as_tensor(x, ndim=1).astype("float64") for x in inputs[: self.parameters]]
        outputs = [output_type() for output_type in self.output_types]
        return Apply(self, [*vectors, *inputs[self.parameters :]], outputs)

    def perform(self, node: Apply, inputs: Sequence[Any], outputs: list[list[Any]]) -> None:
        for output, value in zip(outputs, type(self).kernel(*inputs), strict=True):
            output[0] = value

    def connection_pattern(self, node: Apply) -> list[list[bool]]:
        return [[i < self.parameters] * len(node.outputs) for i in range(len(node.inputs))]

    def pullback(
        self, inputs: Sequence[Any], outputs: Sequence[Any], cotangents: Sequence[Any]
    ) -> list[Any]:
        parameters, data = inputs[: self.parameters], inputs[self.parameters :]
        if all(isinstance(one.type, DisconnectedType) for one in cotangents[1:]):
            gradients = self.chain_rule(parameters, outputs[1:], cotangents[0])
        else:
            why = "Second derivatives aren't available."
            gradients = [grad_not_implemented(self, i, x, why) for i, x in enumerate(parameters)]
        return [*gradients, *(disconnected_type() for _ in data)]

    def chain_rule(self, parameters: Sequence[Any], jacobian: Sequence[Any], weight: Any) -> list:
        """Returns the gradient of Σ weight × value by each parameter vector."""
        raise NotImplementedError(f"{self} has no gradient.")


@register_funcify_default_op_cache_key(KernelOp)
def _in_numba(op: KernelOp, **_: Any) -> tuple[Any, int]:
    kernel = type(op).kernel

    @numba_njit
    def run(*inputs: Any) -> tuple:
        return kernel(*inputs)

    return run, crc32(Path(__file__).read_bytes(), SOURCE_DIGEST)


class OutcomeProbability(KernelOp):
    """The probability that each struck ball reaches one of its targets, and its Jacobian.

        P = Σ_targets ∫ h_j(T) exp(−∫ Σ_k h_k) dT,   h_j = λ logistic((T − τ_j + lead) π / √3 σ)

    The inputs are `sigma`, `lam` and `lead` by group of players, the terms' `weights`, and the
    arrays of `reception_data`. A pass depends only on the groups of those near its path, so the
    Jacobian by the first three is sparse. P is NaN unless every σ and λ is positive.
    """

    kernel, parameters = outcome_probabilities, 4
    output_types = (*[pt.dvector] * 4, pt.lvector, pt.lvector, pt.dmatrix)

    def chain_rule(self, parameters: Sequence[Any], jacobian: Sequence[Any], weight: Any) -> list:
        *by_group, passes, groups, by_weights = jacobian
        pairs = zip(parameters, by_group, strict=False)
        sparse = [pt.zeros_like(x)[groups].inc(weight[passes] * entries) for x, entries in pairs]
        return [*sparse, weight @ by_weights]


class ReceiverProbability(KernelOp):
    """Each player's chance of receiving a struck ball, and each ball's of going out.

    It has the inputs of `OutcomeProbability`. It serves for random draws, and has no gradient.
    """

    kernel, parameters, output_types = receiver_probabilities, 4, (pt.fvector, pt.fvector)


class ArrivalProbability(KernelOp):
    """The probability that each pass as meant reaches its target, and its Jacobian.

        P = (1 − miskick) Σ_style P(style) P(not blocked) Σ_angle P(angle) P(the target wins)

    The inputs are the terms' coefficients, and the arrays of `Races`.
    """

    kernel, parameters, output_types = arrivals_and_jacobian, 1, (pt.fvector, pt.fmatrix)

    def chain_rule(self, parameters: Sequence[Any], jacobian: Sequence[Any], weight: Any) -> list:
        return [(jacobian[0] @ weight.astype("float32")).astype("float64")]


def shared(prefix: str, arrays: Mapping[str, np.ndarray]) -> dict[str, Any]:
    """Wraps data as shared variables, which stay out of the compiled code so that it is cached."""
    return {name: pytensor.shared(x, f"{prefix}_{name}", borrow=True) for name, x in arrays.items()}


def reception_data(grid: QuadratureGrid, contest: Contest, went_out: Any) -> dict[str, Any]:
    """Returns the data inputs of `OutcomeProbability`, in order."""
    went_out = np.broadcast_to(went_out, len(grid.goes_out)).astype(np.int64)
    return shared("reception", {"went_out": went_out} | grid._asdict() | contest._asdict())


def outcome_probability(
    grid: QuadratureGrid, contest: Contest, went_out: Any, *skills: Any, weights: Any = ()
) -> Any:
    """Applies `OutcomeProbability` to σ, λ and the lead, each one value or one for each group."""
    if contest.players[:, GROUP].min() < 0:
        raise ValueError("Every player needs a group, numbered from 0.")

    def one_each(value: Any, count: int) -> Any:
        value = pt.as_tensor(value)
        # The kernel doesn't check bounds, so a vector of the wrong length must stop here.
        return pt.specify_shape(value, count) if value.ndim else pt.full(count, value)

    by_group = [one_each(skill, int(contest.players[:, GROUP].max()) + 1) for skill in skills]
    weights = one_each(weights if len(contest.terms) else 0.0, len(contest.terms))
    data = reception_data(grid, contest, went_out).values()
    return OutcomeProbability()(*by_group, weights, *data)[0]


def safe_log(probability: Any) -> Any:
    """Returns the logarithm, or −inf where impossible parameters left the probability NaN."""
    return pt.switch(pt.isnan(probability), -np.inf, pt.log(probability))


def reception_log_likelihood(
    grid: QuadratureGrid,
    contest: Contest,
    went_out: np.ndarray | None = None,
    *,
    sigma: Any,
    lam: Any,
    lead: Any = 0.0,
    weights: Any = (),
    clean: Any = 1.0,
    floor: Any = IMPOSSIBLE,
) -> Any:
    """Σ log(clean × P(the observed target) + floor) over the passes, as a differentiable scalar.

    Parameters
    ----------
    grid, contest
        The points along each ball's course, and the players who race to them.
    went_out
        For each pass, whether it left the pitch. Its target is then the touchline.
    sigma, lam, lead
        Single values, or one for each group of `contest.players`, which may be a match, a side or
        a player. `lead` is seconds taken off the time to intercept.
    weights
        One for each of `contest.terms`.
    clean, floor
        Single values, or one for each pass.

    Returns
    -------
    TensorVariable
        The log-likelihood, which is −inf unless every σ and λ is positive.
    """
    out = False if went_out is None else went_out
    chance = outcome_probability(grid, contest, out, sigma, lam, lead, weights=weights)
    return safe_log(clean * chance + floor).sum()


def arrival_chances(races: Races, coefficients: Any) -> Any:
    """Applies `ArrivalProbability`. `PreparedLanes.place` picks the options out of its padding."""
    coefficients = pt.specify_shape(coefficients, len(races.channels))  # the kernel won't check
    data = shared("races", races._asdict()).values()
    return ArrivalProbability()(coefficients, *data)[0].astype("float64")
