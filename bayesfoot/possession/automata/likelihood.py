"""An automaton's observed variable.

Keeping and shooting are binomial, by segment, stage and state. A side's routes from a state are
Dirichlet-multinomial, which integrates out their variation between matches. With weights θ and
counts n, their density in the order played is Π Γ(θ + n) / Γ(θ), divided by the same for the sums.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pymc as pm
import pytensor.tensor as pt
from pytensor.compile.builders import OpFromGraph
from pytensor.gradient import DisconnectedType, disconnected_type, grad_not_implemented
from pytensor.graph import Apply, Constant, Op, node_rewriter
from pytensor.link.numba.dispatch.basic import numba_njit, register_funcify_default_op_cache_key
from pytensor.tensor.math import Sum
from pytensor.tensor.rewriting.basic import register_stabilize

from bayesfoot.possession.automata.chain import SHOT, STATES, nodes_of
from bayesfoot.possession.automata.choices import Choices, tallies
from bayesfoot.possession.automata.kernel import SOURCE_DIGEST, binomials, rising_factorials
from bayesfoot.possession.automata.replicates import Season
from bayesfoot.possession.automata.transitions import Transitions
from bayesfoot.possession.groups import smallest_counts


def observe(choices: Choices, data: Transitions, allowed: np.ndarray) -> Any:
    """Adds `transitions` to the open model.

    A draw plays each side's match again, with as many possessions as it finished in each segment.
    The density also uses `data.fates`, which say when in a match and in a possession each step was.
    """
    counts, nodes, season = (
        smallest_counts(data.counts),
        nodes_of(data.states),
        Season(data, allowed),
    )

    def logp(value: Any, *parameters: Any) -> Any:
        routes, concentration, log_odds, shifts, _ = parameters
        theta = _weights(routes, concentration, allowed, pt)
        inputs = [theta, log_odds, shifts, *_route_factors(value, data, pt)]
        inputs += [data.team_of_segment, data.side_of_segment, *tallies(data.fates, allowed)]
        inputs = [pt.as_tensor(one) for one in inputs]
        theta, log_odds, shifts, which, n, sign, team, side, taken, faced = inner = [
            one.type() for one in inputs
        ]
        by_side = (sign * (pt.gammaln(theta[which] + n) - pt.gammaln(theta)[which])).sum(axis=1)
        x = log_odds[:, team] + shifts[..., None, None]
        by_segment = (taken * x - faced * pt.softplus(x)).sum(axis=(0, 2, 3))
        return _BySide(inner, [by_side[side].inc(by_segment)])(*inputs)

    def random(*parameters: Any, rng: np.random.Generator, size: Any) -> np.ndarray:
        shape = tuple(size or ())
        arrays = [
            np.broadcast_to(one, (*shape, *one.shape[one.ndim - core :]))
            for one, core in zip(parameters, (3, 1, 4, 2), strict=False)
        ]
        drawn = [season.play(Choices(*(a[i] for a in arrays)), rng)[0] for i in np.ndindex(shape)]
        return np.reshape(drawn, (*shape, *counts.shape)).astype(counts.dtype)

    coords = {"side": range(len(counts)), "source": nodes, "target": nodes}
    pm.modelcontext(None).add_coords(coords)
    return pm.CustomDist(
        "transitions",
        *choices,
        counts,
        logp=logp,
        random=random,
        signature="(t,o,k),(o),(c,t,g,k),(c,p),(s,n,n)->(s,n,n)",
        dtype=counts.dtype.name,
        class_name="Transitions",
        observed=counts,
        dims=tuple(coords),
    )


def route_log_likelihoods(
    routes: np.ndarray, concentration: np.ndarray, data: Transitions, allowed: np.ndarray
) -> np.ndarray:
    """The routes' part of the same density, by (draw, side)."""
    theta = _weights(routes, concentration, allowed, np)
    which, n, sign = _route_factors(data.counts, data, np)
    total = np.zeros((len(which), len(theta)))
    for column in range(which.shape[1]):
        for parameter in np.unique(which[n[:, column] > 0, column]):
            side = np.flatnonzero((which[:, column] == parameter) & (n[:, column] > 0))
            steps = np.arange(n[side, column].max())[:, None]
            rising = np.log(theta[:, parameter] + steps).cumsum(axis=0)
            total[side] += sign[column] * rising[n[side, column] - 1]
    return total.T


def choice_log_likelihood(
    choice: int, data: Transitions, allowed: np.ndarray
) -> Callable[[np.ndarray, np.ndarray], np.ndarray]:
    """The part for keeping (0) or for shooting (1): by (draw, side), from log-odds and shifts."""
    order, bounds, counts = _by_team(data.team_of_segment, *tallies(data.fates, allowed))
    side = data.side_of_segment[order]

    def by_draw(log_odds: np.ndarray, shifts: np.ndarray) -> np.ndarray:
        cells = np.ascontiguousarray(log_odds.reshape(*log_odds.shape[:2], -1))
        draws = zip(cells, np.ascontiguousarray(shifts[:, order]), strict=True)
        return np.array(
            [np.bincount(side, binomials(*draw, bounds, counts[choice])[0]) for draw in draws]
        )

    return by_draw


def _weights(routes: Any, concentration: Any, allowed: np.ndarray, xp: Any) -> Any:
    """θ: each team's for each route, and then their sums. A forbidden route's is never used."""
    weights = routes * concentration[..., None, :, None] + 1.0 * ~allowed[:SHOT, STATES]
    return xp.concatenate([weights.reshape((*weights.shape[:-3], -1)), concentration], axis=-1)


def _route_factors(counts: Any, data: Transitions, xp: Any) -> tuple:
    """For each side's Γ(θ + n) / Γ(θ): which θ, its n, and -1 if it divides."""
    team, origins = data.team_of_side, len(data.states) + 1
    routes, taken = origins * len(data.states), counts[:, :SHOT, STATES].astype("int64")
    sums = np.tile(len(data.teams) * routes + np.arange(origins), (len(team), 1))
    which = np.hstack([team[:, None] * routes + np.arange(routes), sums])
    n = xp.concatenate([taken.reshape((len(team), routes)), taken.sum(axis=-1)], axis=-1)
    return which, n, np.repeat([1.0, -1.0], [routes, origins])


def _by_team(team: np.ndarray, taken: np.ndarray, faced: np.ndarray) -> tuple:
    """The segments' order, the teams' bounds, and each choice's counts, for `binomials`."""
    order = np.argsort(team, kind="stable")
    counts = np.array([taken, faced])[:, :, order].transpose(1, 3, 4, 0, 2)
    # They are compiled in as constants, which is the slower the larger they are.
    counts = counts.astype("uint16" if counts.max() < 2**16 else "uint32")
    return order, np.append(0, np.bincount(team).cumsum()), counts.reshape(2, -1)


class _BySide(OpFromGraph):
    """Marks the density by side, for the rewrite below."""

    info = SOURCE_DIGEST  # a compiled model is cached by its graph before that rewrite


@register_stabilize
@node_rewriter([Sum])
def _sweep_for_the_total(_: Any, node: Any) -> list[Any] | None:
    """A sampler wants only the total, which the kernels give with its gradient.

    Γ(θ + n) / Γ(θ) is the product of (θ + j) for j < n, so all matches share the same few terms.
    """
    by_side = node.inputs[0].owner
    if not (by_side and isinstance(by_side.op, _BySide)):
        return None
    theta, log_odds, shifts, *data = by_side.inputs
    if not all(isinstance(one, Constant) for one in data):
        return None
    which, n, sign, team, _, taken, faced = (one.data for one in data)
    tally = np.zeros((which.max() + 1, n.max() + 1))
    np.add.at(tally, (which, n), np.broadcast_to(sign, n.shape))
    beyond = tally[:, ::-1].cumsum(axis=1)[:, ::-1][:, 1:]
    parameter, j = np.nonzero(beyond)
    terms = parameter.astype("uint32"), j.astype("float32"), beyond[parameter, j].astype("float32")
    order, bounds, counts = _by_team(team, taken, faced)
    cells = log_odds.reshape((2, len(bounds) - 1, taken[0, 0].size))
    return [_Sweep()(theta, cells, shifts[:, order], *terms, bounds, *counts)[0]]


def _sweep(
    theta: Any, cells: Any, shifts: Any, which: Any, j: Any, times: Any, bounds: Any, *counts: Any
) -> tuple:
    total, by_theta = rising_factorials(theta.copy(), which, j, times)
    by_cells, by_shifts = np.empty(cells.shape), np.empty(shifts.shape)
    for i in range(2):
        by_segment, by_cells[i], by_shifts[i] = binomials(
            cells[i].copy(), shifts[i].copy(), bounds, counts[i]
        )
        total += by_segment.sum()
    return np.asarray(total), by_theta, by_cells, by_shifts


class _Sweep(Op):
    """Outputs the log-likelihood, and then its slopes in the first three inputs."""

    __props__ = ()

    def make_node(self, *inputs: Any) -> Apply:
        given = [pt.as_tensor(one) for one in inputs]
        return Apply(self, given, [pt.dscalar(), *(one.type() for one in given[:3])])

    def perform(self, node: Apply, inputs: Sequence[Any], outputs: list[list[Any]]) -> None:
        for output, value in zip(outputs, _sweep(*inputs), strict=True):
            output[0] = value

    def infer_shape(self, node: Apply, shapes: list[Any]) -> list[Any]:
        return [(), *shapes[:3]]

    def connection_pattern(self, node: Apply) -> list[list[bool]]:
        return [[i < 3] * len(node.outputs) for i in range(len(node.inputs))]

    def pullback(
        self, inputs: Sequence[Any], outputs: Sequence[Any], cotangents: Sequence[Any]
    ) -> list[Any]:
        data = [disconnected_type() for _ in inputs[3:]]
        if not all(isinstance(c.type, DisconnectedType) for c in cotangents[1:]):
            return [grad_not_implemented(self, i, inputs[i]) for i in range(3)] + data
        return [cotangents[0] * slope for slope in outputs[1:]] + data


@register_funcify_default_op_cache_key(_Sweep)
def _in_numba(op: _Sweep, **_: Any) -> tuple[Any, int]:
    return numba_njit(_sweep), SOURCE_DIGEST
