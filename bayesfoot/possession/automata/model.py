"""The hierarchical PyMC model of any automaton."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
import pymc as pm
import pytensor.tensor as pt
from scipy.linalg import helmert

from bayesfoot.inference.hierarchy import Pool, add_pools
from bayesfoot.inference.sampling import top_level
from bayesfoot.inference.spec import ModelSpec
from bayesfoot.possession.automata.chain import nodes_of
from bayesfoot.possession.automata.choice_tree import KINDS, ChoiceTree
from bayesfoot.possession.automata.likelihood import log_likelihood
from bayesfoot.possession.automata.transitions import Transitions

# Rough values, used only to guess which effects the data pin down. They don't change the model.
TYPICAL_SPREAD, TYPICAL_CONCENTRATION = 0.3, 100

# Each branch's logit as its pool predicts it, and by team with the team's own effects.
type Logits = Callable[[pm.Model], tuple[Any, Any]]


def build_model(data: Transitions, forks: ChoiceTree, spec: ModelSpec) -> pm.Model:
    """`p` is each link's probability for each team, and `pooled_p` without a team's own effects."""
    nodes = nodes_of(data.states)
    links = [f"{nodes[source]} → {nodes[target]}" for source, target in np.argwhere(forks.allowed)]
    # Players of one position share a concentration, since some have hardly played.
    peers = np.array(nodes_of(data.groups) if data.groups else nodes)[forks.source]
    variation, variations = pd.factorize(np.char.add(np.char.add(peers, ": "), forks.kind))
    coords = {"team": data.teams, "link": links, "variation": list(variations)}
    with pm.Model(coords=coords) as model:
        pools, logits = (_players if data.groups else _teams)(data, forks, spec)
        add_pools(pools)
        # Centred on its level: the data pin down some of these, and say nothing of others.
        level, spread = (top_level(spec, name) for name in ("concentration", "sd_concentration"))
        logs = pm.Normal("log_concentration", pt.log(level), spread, dims="variation")
        concentration = pt.exp(logs)[pm.Data("variation_of_fork", variation)]

        fork, path = pm.Data("fork_of_branch", forks.fork), pm.Data("path", forks.path)

        def shares_of(branch_logits: Any) -> Any:
            odds = pt.exp(branch_logits)
            totals = pt.zeros((concentration.shape[0], odds.shape[1]))[fork].inc(odds)
            return odds / totals[fork]

        def links_of(shares: Any) -> Any:
            padded = pt.concatenate([shares, pt.ones((1, shares.shape[1]))])
            return padded[path[0]] * padded[path[1]]

        pooled, own = logits(model)
        shares = shares_of(own)
        pm.Deterministic("p", links_of(shares).T, dims=("team", "link"))
        pm.Deterministic("pooled_p", links_of(shares_of(pooled[:, None]))[:, 0], dims="link")
        model.add_coord("fork", range(len(forks.kind)))
        pm.Deterministic("fork_concentration", concentration, dims="fork")
        pm.Potential("transitions", log_likelihood(shares, concentration, data, forks))
    return model


def _teams(data: Transitions, forks: ChoiceTree, spec: ModelSpec) -> tuple[list[Pool], Logits]:
    """The league's log-odds, and each team's departure from them."""
    model = pm.modelcontext(None)
    basis, kind_of, information = contrasts(data, forks)
    resolved = information * TYPICAL_SPREAD**2
    kinds = [kind for kind in KINDS if kind in kind_of]
    model.add_coord("contrast", range(len(kind_of)))
    pools = [Pool("league_effect", top_level(spec, "sd_league"), "contrast")]
    for kind in kinds:
        model.add_coord(f"{kind}_contrast", np.flatnonzero(kind_of == kind))
        informed = (resolved / (1 + resolved))[kind_of == kind]
        spread, dims = top_level(spec, f"sd_team_{kind}"), (f"{kind}_contrast", "team")
        pools.append(Pool(f"team_effect_{kind}", spread, dims, True, informed[:, None]))

    def logits(model: pm.Model) -> tuple[Any, Any]:
        to_branches, league = pm.Data("basis", basis), model["league_effect"]
        teams = pt.concatenate([model[f"team_effect_{kind}"] for kind in kinds])
        return to_branches @ league, to_branches @ (league[:, None] + teams)

    return pools, logits


def contrasts(data: Transitions, forks: ChoiceTree) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """A basis for the branches' logits, each column's kind, and a team's information about it.

    Within a fork the columns are orthogonal and add up to zero, and a unit effect moves the
    log-odds of two branches by 1. Independent normal effects are the same prior in any such basis,
    so we take the one in which the likelihood is uncorrelated, and NUTS is fastest.
    """
    branches = forks.to_branches(data.counts[:, forks.allowed])
    shares, totals = forks.shares(branches.sum(axis=0) + 0.5), forks.totals(branches)
    worth = (totals / (1 + totals / TYPICAL_CONCENTRATION)).sum(axis=0) / len(data.teams)
    columns, kinds, information = [], [], []
    for kind in KINDS:
        for fork in np.flatnonzero(forks.kind == kind):
            p = shares[forks.fork == fork]
            plain = helmert(len(p)).T / np.sqrt(2)
            values, rotation = np.linalg.eigh(plain.T @ (np.diag(p) - np.outer(p, p)) @ plain)
            columns.append(np.zeros((len(shares), len(values))))
            columns[-1][forks.fork == fork] = plain @ rotation
            kinds += [kind] * len(values)
            information += list(worth[fork] * values)
    return np.hstack(columns), np.array(kinds), np.array(information)


def _players(data: Transitions, forks: ChoiceTree, spec: ModelSpec) -> tuple[list[Pool], Logits]:
    """Each position's log-odds, and each player's and each pair's departure from them."""
    model = pm.modelcontext(None)
    position, positions = pd.factorize(np.array(data.groups))
    is_route = forks.kind[forks.fork] == "route"
    giver, taker = forks.source[forks.fork][is_route], forks.target[is_route] - 1
    # Contrasts leave out what a fork's total, or a taker's involvement, already accounts for. The
    # start of a possession gives the ball as a position of its own does.
    giving = helmert(len(positions) + 1).T[np.append(0, position + 1)[giver]]
    taking = helmert(len(positions)).T[position[taker]] if len(positions) > 1 else 0 * giving
    routes = (giving[:, :, None] * taking[:, None, :]).reshape(len(giver), -1)
    model.add_coords(
        {
            "position": list(positions),
            "player": data.states,
            "position_route": range(routes.shape[1]),
            "pair": range(len(giver)),
        }
    )
    pools = [
        Pool(f"{name}_effect", top_level(spec, f"sd_{name}"), dims, name == "involvement")
        for name, dims in {
            "player_keep": "player",
            "player_shot": "player",
            "involvement": "player",
            "position_route": "position_route",
            "pair": "pair",
        }.items()
    ]

    def logits(model: pm.Model) -> tuple[Any, Any]:
        plays = pm.Data("position_of_player", position)
        pooled = [
            pm.math.logit(top_level(spec, f"position_{kind}", dims="position"))[plays]
            for kind in ("keep", "shot")
        ]
        pooled.append(
            model["involvement_effect"][pm.Data("taker", taker)]
            + pm.Data("routes", routes) @ model["position_route_effect"]
            + pm.Data("is_same_player", 1.0 * (giver == taker + 1)) * top_level(spec, "same_player")
        )
        own = [model[f"{name}_effect"] for name in ("player_keep", "player_shot", "pair")]
        named = [forks.first_branch[forks.kind == kind] for kind in ("keep", "shot")]
        branch = pm.Data("branch_of_logit", np.concatenate([*named, np.flatnonzero(is_route)]))
        level = pt.zeros(model["fork_of_branch"].shape)[branch].set(pt.concatenate(pooled))
        return level, level[branch].inc(pt.concatenate(own))[:, None]

    return pools, logits
