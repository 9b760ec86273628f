"""The Dirichlet-multinomial likelihood, which integrates out the variation between matches."""

from typing import Any

import numpy as np
import pymc as pm
import pytensor.tensor as pt

from bayesfoot.possession.automata.forks import Forks
from bayesfoot.possession.automata.transitions import Transitions


def gamma_terms(data: Transitions, forks: Forks) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """`parameter, count, weight`, for a log-likelihood of Σ weight × lnΓ(θ[parameter] + count).

    θ is the Dirichlet weights by branch and team, and then the forks' concentrations. Matches with
    the same count share a term, so the cost hardly grows with their number.
    """
    branches = forks.to_branches(data.counts[:, forks.allowed])
    teams, totals = len(data.teams), forks.totals(branches)
    weights = np.arange(len(forks.fork)) * teams + data.team_of_side[:, None]
    concentrations = len(forks.fork) * teams + np.indices(totals.shape)[1]
    parts = []
    for parameter, count, sign in ((weights, branches, 1), (concentrations, totals, -1)):
        seen = count > 0
        for added, times in ((count[seen], sign), (0 * count[seen], -sign)):
            cells, repeats = np.unique([parameter[seen], added], axis=1, return_counts=True)
            parts.append([*cells, times * repeats])
    parameter, count, weight = np.hstack(parts)
    return parameter.astype(int), count, weight


def log_likelihood(shares: Any, concentration: Any, data: Transitions, forks: Forks) -> Any:
    """Of the transitions in their order, given `shares` by branch and team."""
    names = ("term_parameter", "term_count", "term_weight")
    parameter, count, weight = map(pm.Data, names, gamma_terms(data, forks))
    fork = pm.modelcontext(None)["fork_of_branch"]
    theta = pt.concatenate([(shares * concentration[fork][:, None]).ravel(), concentration])
    return pt.sum(weight * pt.gammaln(theta[parameter] + count))
