"""The reception integral as a PyTensor Op, which NUTS runs with no Python in the loop."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any
from zlib import crc32

import numpy as np
import pytensor
import pytensor.tensor as pt
from pytensor.gradient import DisconnectedType, disconnected_type, grad_not_implemented
from pytensor.graph import Apply, Op
from pytensor.link.numba.dispatch.basic import numba_njit, register_funcify_default_op_cache_key

from bayesfoot.physics.compiling import SOURCE_DIGEST
from bayesfoot.physics.likelihood import log_likelihood
from bayesfoot.physics.quadrature import QuadratureGrid
from bayesfoot.physics.reception import GROUP, Contest, shares

SKILLS, PARAMETERS = 4, 6  # sigma, lam, lead and weights; and then clean and floor
DIGEST = crc32(Path(__file__).read_bytes(), SOURCE_DIGEST)  # PyTensor's cache key
DATA = ("went_out", *QuadratureGrid._fields, *Contest._fields)


class ReceptionLogLikelihood(Op):
    """Each pass's log-likelihood, and then their total's gradient by each parameter, in one sweep.

    Its inputs are the parameters of `reception_log_likelihood` as vectors, and then `shared_data`.
    """

    __props__ = ()

    def make_node(self, *inputs: Any) -> Apply:
        parameters = [pt.as_tensor(x, ndim=1).astype("float64") for x in inputs[:PARAMETERS]]
        gradients = [pt.dvector() for _ in parameters]
        return Apply(self, [*parameters, *inputs[PARAMETERS:]], [pt.dvector(), *gradients])

    def perform(self, node: Apply, inputs: Sequence[Any], outputs: list[list[Any]]) -> None:
        _, *gradients = log_likelihood(*inputs)
        for output, value in zip(outputs, [-np.log(gradients[-1]), *gradients], strict=True):
            output[0] = value

    def infer_shape(self, node: Apply, shapes: list[Any]) -> list[Any]:
        return [shapes[SKILLS], *shapes[:PARAMETERS]]

    def connection_pattern(self, node: Apply) -> list[list[bool]]:
        return [[i < PARAMETERS] * len(node.outputs) for i in range(len(node.inputs))]

    def pullback(
        self, inputs: Sequence[Any], outputs: Sequence[Any], cotangents: Sequence[Any]
    ) -> list[Any]:
        data = [disconnected_type() for _ in inputs[PARAMETERS:]]
        if not all(isinstance(c.type, DisconnectedType) for c in cotangents[1:]):
            why = "Second derivatives aren't available."
            return [grad_not_implemented(self, i, inputs[i], why) for i in range(PARAMETERS)] + data
        weight, (by_clean, by_floor) = cotangents[0], outputs[1 + SKILLS :]
        # Passes nearly always weigh the same, and the sweep has given the answer. If they don't,
        # sweep again with each `clean` times the excess, and a floor that keeps its likelihood.
        excess = weight - weight[0]
        again = slice(excess.shape[0] * pt.any(pt.neq(excess, 0)))
        clean = (excess * inputs[SKILLS])[again]
        floor = (1 - clean * by_clean[again]) / by_floor[again]
        more = self(*inputs[:SKILLS], clean, floor, *inputs[PARAMETERS:])
        by_skill = [weight[0] * outputs[i] + more[i] for i in range(1, 1 + SKILLS)]
        return [*by_skill, weight * by_clean, weight * by_floor, *data]


class ReceptionShares(Op):
    """Each player's chance of receiving, and each pass's of going out. It has no gradient."""

    __props__ = ()

    def make_node(self, *inputs: Any) -> Apply:
        skills = [pt.as_tensor(x, ndim=1).astype("float64") for x in inputs[:SKILLS]]
        return Apply(self, [*skills, *inputs[SKILLS:]], [pt.fvector(), pt.fvector()])

    def perform(self, node: Apply, inputs: Sequence[Any], outputs: list[list[Any]]) -> None:
        outputs[0][0], outputs[1][0] = _shares(*inputs)


def _shares(sigma: Any, lam: Any, lead: Any, weights: Any, _: Any, *data: Any) -> tuple:
    plain = np.ascontiguousarray  # PyTensor doesn't promise it, and the kernel needs it
    grid = QuadratureGrid(data[0], data[1], data[2], plain(data[3]), data[4], plain(data[5]))
    contest = Contest(data[6], data[7], plain(data[8]))
    skills = plain(sigma)[None], plain(lam)[None], plain(lead)[None], plain(weights)[None]
    received, out = shares(grid, contest, *skills)
    return received[0], out[0]


@register_funcify_default_op_cache_key(ReceptionShares)
def _shares_in_numba(op: ReceptionShares, **_: Any) -> tuple[Any, int]:
    return numba_njit(_shares), DIGEST


@register_funcify_default_op_cache_key(ReceptionLogLikelihood)
def _in_numba(op: ReceptionLogLikelihood, **_: Any) -> tuple[Any, int]:
    @numba_njit
    def reception_log_likelihood(*inputs: Any) -> tuple:
        gradients = log_likelihood(*inputs)[1:]
        return (-np.log(gradients[-1]), *gradients)

    return reception_log_likelihood, DIGEST


def shared_data(grid: QuadratureGrid, contest: Contest, went_out: np.ndarray) -> list[Any]:
    """As shared variables the data stay out of the compiled code, which can then be cached."""
    arrays = zip(DATA, (went_out.astype(np.int64), *grid, *contest), strict=True)
    return [pytensor.shared(x, f"reception_{name}", borrow=True) for name, x in arrays]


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
    floor: Any = 1e-9,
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
        The log-likelihood.
    """
    groups, passes = int(contest.players[:, GROUP].max()) + 1, len(grid.goes_out)
    if contest.players[:, GROUP].min() < 0:
        raise ValueError("Every player needs a group, numbered from 0.")
    went_out = np.broadcast_to(0 if went_out is None else went_out, passes)

    def one_each(value: Any, count: int) -> Any:
        value = pt.as_tensor(value)
        # The kernel doesn't check bounds, so a vector of the wrong length must stop here.
        return pt.specify_shape(value, count) if value.ndim else pt.full(count, value)

    parameters = [one_each(value, groups) for value in (sigma, lam, lead)]
    parameters.append(one_each(weights if len(contest.terms) else 0.0, len(contest.terms)))
    parameters += [one_each(value, passes) for value in (clean, floor)]
    return ReceptionLogLikelihood()(*parameters, *shared_data(grid, contest, went_out))[0].sum()
