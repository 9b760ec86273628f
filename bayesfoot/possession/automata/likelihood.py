"""An automaton's observed variable, which integrates out the variation between matches.

At each fork a side's choices are Dirichlet-multinomial. With weights θ and counts n, their density
in the order played is Π Γ(θ + n) / Γ(θ) over the branches, divided by the same for the fork's sums.
"""

from typing import Any

import numpy as np
import pymc as pm
import pytensor.tensor as pt
from pytensor.compile.builders import OpFromGraph
from pytensor.graph import Constant, node_rewriter
from pytensor.tensor.math import Sum
from pytensor.tensor.rewriting.basic import register_stabilize

from bayesfoot.possession.automata.chain import nodes_of
from bayesfoot.possession.automata.choice_tree import ChoiceTree
from bayesfoot.possession.automata.replicates import play, totals
from bayesfoot.possession.automata.transitions import Transitions
from bayesfoot.possession.groups import smallest_counts


def observe(weights: Any, data: Transitions, tree: ChoiceTree) -> Any:
    """Adds `transitions` to the open model, given the Dirichlet `weights` by (team, branch).

    A draw plays a new match for each side, with as many possessions as it finished.
    """
    counts, nodes = smallest_counts(data.counts), nodes_of(data.states)
    team, possessions = data.team_of_side, totals(counts)[0]

    def logp(value: Any, weights: Any, _: Any) -> Any:
        theta, which, n, sign = _factors(weights, value, team, tree, pt)
        inputs = [pt.as_tensor(one) for one in (theta, which, n, sign)]
        theta, which, n, sign = inner = [one.type() for one in inputs]
        by_side = (sign * (pt.gammaln(theta[which] + n) - pt.gammaln(theta)[which])).sum(axis=1)
        return _BySide(inner, [by_side])(*inputs)

    def random(weights: Any, _: Any, rng: np.random.Generator, size: Any) -> np.ndarray:
        shape = (*(size or ()), *weights.shape[-2:])
        of_sides = np.broadcast_to(weights, shape)[..., team, :]
        each = np.broadcast_to(possessions, of_sides.shape[:-1]).ravel()
        drawn, _ = play(tree, of_sides.reshape(len(each), -1), each, rng)
        return drawn.reshape(*shape[:-2], *counts.shape).astype(counts.dtype)

    coords = {"side": range(len(team)), "source": nodes, "target": nodes}
    pm.modelcontext(None).add_coords(coords)
    return pm.CustomDist(
        "transitions",
        weights,
        counts,
        logp=logp,
        random=random,
        signature="(t,b),(s,n,n)->(s,n,n)",
        dtype=counts.dtype.name,
        class_name="Transitions",
        observed=counts,
        dims=tuple(coords),
    )


def side_log_likelihoods(weights: np.ndarray, data: Transitions, tree: ChoiceTree) -> np.ndarray:
    """The same density by (draw, side), for weights by (draw, team, branch)."""
    theta, which, n, sign = _factors(weights, data.counts, data.team_of_side, tree, np)
    total = np.zeros((len(which), len(weights)))
    for parameter in np.unique(which[n > 0]):
        side, column = np.nonzero((which == parameter) & (n > 0))
        steps = np.arange(n[side, column].max())[:, None]
        rising = np.log(theta[:, parameter] + steps).cumsum(axis=0)
        total[side] += sign[column[0]] * rising[n[side, column] - 1]
    return total.T


def _factors(weights: Any, counts: Any, team: np.ndarray, tree: ChoiceTree, xp: Any) -> tuple:
    """θ, and for each side's Γ(θ + n) / Γ(θ): which θ, its n, and -1 if it divides."""
    teams, branches, forks = team.max() + 1, len(tree.fork), len(tree.kind)
    in_fork = tree.totals(np.eye(branches))
    # A fork's weights add up to its concentration, which is the same for every team.
    by_team = weights.reshape((*weights.shape[:-2], teams * branches))
    theta = xp.concatenate([by_team, weights[..., 0, :] @ in_fork], axis=-1)
    own = team[:, None] * branches + np.arange(branches)
    which = np.hstack([own, np.tile(teams * branches + np.arange(forks), (len(team), 1))])
    source, target = np.nonzero(tree.allowed)
    taken = tree.to_branches(counts[:, source, target])
    n = xp.concatenate([taken, taken @ in_fork], axis=-1).astype("int64")
    return theta, which, n, np.repeat([1.0, -1.0], [branches, forks])


class _BySide(OpFromGraph):
    """Marks the density by side, for the rewrite below."""


@register_stabilize
@node_rewriter([Sum])
def _share_terms_between_matches(_: Any, node: Any) -> list[Any] | None:
    """A sampler wants only the total, which needs no gamma function.

    Γ(θ + n) / Γ(θ) is the product of (θ + j) for j < n, so all matches share the same few terms.
    """
    by_side = node.inputs[0].owner
    if not (by_side and isinstance(by_side.op, _BySide)):
        return None
    theta, *data = by_side.inputs
    if not all(isinstance(one, Constant) for one in data):
        return None
    which, n, sign = (one.data for one in data)
    tally = np.zeros((which.max() + 1, n.max() + 1))
    np.add.at(tally, (which, n), np.broadcast_to(sign, n.shape))
    beyond = tally[:, ::-1].cumsum(axis=1)[:, ::-1][:, 1:]
    parameter, j = np.nonzero(beyond)
    return [pt.sum(beyond[parameter, j] * pt.log(theta[parameter] + j.astype(float)))]
