"""The Dirichlet-multinomial likelihood, which integrates out the variation between matches."""

from typing import Any

import numpy as np
import pymc as pm
import pytensor.tensor as pt

from bayesfoot.possession.automata.choice_tree import ChoiceTree
from bayesfoot.possession.automata.transitions import Transitions


def log_terms(data: Transitions, forks: ChoiceTree) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """`parameter, j, weight`, for a log-likelihood of Σ weight × ln(θ[parameter] + j).

    θ is the Dirichlet weights by branch and team, and then the forks' concentrations. As
    Γ(θ + n) / Γ(θ) is the product of (θ + j) for j < n, all matches share the same few terms.
    """
    branches = forks.to_branches(data.counts[:, forks.allowed])
    teams, totals = len(data.teams), forks.totals(branches)
    weights = np.arange(len(forks.fork)) * teams + data.team_of_side[:, None]
    concentrations = len(forks.fork) * teams + np.indices(totals.shape)[1]
    tally = np.zeros((concentrations.max() + 1, int(totals.max()) + 1))
    np.add.at(tally, (weights, branches.astype(int)), 1)
    np.add.at(tally, (concentrations, totals.astype(int)), -1)
    beyond = tally[:, ::-1].cumsum(axis=1)[:, ::-1][:, 1:]
    parameter, j = np.nonzero(beyond)
    return parameter, j.astype(float), beyond[parameter, j]


def log_likelihood(shares: Any, concentration: Any, data: Transitions, forks: ChoiceTree) -> Any:
    """Of the transitions in their order, given `shares` by branch and team."""
    names = ("term_parameter", "term_j", "term_weight")
    parameter, j, weight = map(pm.Data, names, log_terms(data, forks))
    fork = pm.modelcontext(None)["fork_of_branch"]
    theta = pt.concatenate([(shares * concentration[fork][:, None]).ravel(), concentration])
    return pt.sum(weight * pt.log(theta[parameter] + j))
