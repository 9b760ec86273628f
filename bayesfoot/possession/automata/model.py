"""The hierarchical PyMC model of any automaton."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
import pymc as pm
import pytensor.tensor as pt
import xarray as xr
from scipy.linalg import helmert

from bayesfoot.inference.draws import flat_draws, rounded
from bayesfoot.inference.hierarchy import POOLS, Pool, add_pools
from bayesfoot.inference.marginal import Draws
from bayesfoot.inference.sampling import Sampler, compile_model, sample, top_level
from bayesfoot.inference.spec import ModelSpec
from bayesfoot.possession.automata.automaton import Automaton
from bayesfoot.possession.automata.chain import nodes_of
from bayesfoot.possession.automata.choice_tree import KINDS, ChoiceTree
from bayesfoot.possession.automata.likelihood import observe, side_log_likelihoods
from bayesfoot.possession.automata.replicates import match_weights, played_again, totals
from bayesfoot.possession.automata.transitions import Transitions
from bayesfoot.possession.groups import (
    SIDE_UNIT,
    add_data,
    add_log_likelihood,
    add_predictive,
    side_rates,
)

# Rough values, used only to guess which effects the data pin down. They don't change the model.
TYPICAL_SPREAD, TYPICAL_CONCENTRATION = 0.3, 100

# Each branch's logit as its pool predicts it, and by team with the team's own effects.
type Logits = Callable[[pm.Model], tuple[Any, Any]]


def build_model(data: Transitions, spec: ModelSpec) -> pm.Model:
    """`p` is each link's probability for each team, and `pooled_p` without a team's own effects."""
    nodes, tree = nodes_of(data.states), _choices(data, spec)
    links = [f"{nodes[source]} → {nodes[target]}" for source, target in np.argwhere(tree.allowed)]
    # Players of one position share a concentration, since some have hardly played.
    peers = np.array(nodes_of(data.groups) if data.groups else nodes)[tree.source]
    variation, variations = pd.factorize(np.char.add(np.char.add(peers, ": "), tree.kind))
    coords = {"team": data.teams, "link": links, "variation": list(variations)}
    with pm.Model(coords=coords) as model:
        pools, logits = (_players if data.groups else _teams)(data, tree, spec)
        add_pools(pools)
        # Centred on its level: the data pin down some of these, and say nothing of others.
        level, spread = (top_level(spec, name) for name in ("concentration", "sd_concentration"))
        logs = pm.Normal("log_concentration", pt.log(level), spread, dims="variation")
        concentration = pt.exp(logs)[variation]
        fork, path = tree.fork, tree.path

        def shares_of(branch_logits: Any) -> Any:
            odds = pt.exp(branch_logits)
            sums = pt.zeros((concentration.shape[0], odds.shape[1]))[fork].inc(odds)
            return odds / sums[fork]

        def links_of(shares: Any) -> Any:
            padded = pt.concatenate([shares, pt.ones((1, shares.shape[1]))])
            return padded[path[0]] * padded[path[1]]

        pooled, own = logits(model)
        shares = shares_of(own)
        pm.Deterministic("p", links_of(shares).T, dims=("team", "link"))
        pm.Deterministic("pooled_p", links_of(shares_of(pooled[:, None]))[:, 0], dims="link")
        model.add_coord("fork", range(len(tree.kind)))
        pm.Deterministic("fork_concentration", concentration, dims="fork")
        observe(shares.T * concentration[fork], data, tree)
    return model


def sample_model(data: Transitions, spec: ModelSpec, **settings: float | None) -> xr.DataTree:
    sampler, model = Sampler().given(**settings), build_model(data, spec)
    reported = ["p", "pooled_p", *(name for name in spec.priors if name in model.named_vars)]
    fit = sample(compile_model(model), spec, reported, sampler)
    # These are nearly all of the file. An effect is itself a small departure, and needs few digits.
    fit["posterior"]["p"] = rounded(fit["posterior"].dataset["p"])
    for name in model.coords[POOLS]:
        fit["posterior"][name] = rounded(
            fit["posterior"].dataset[name], 16 if "league" in name else 8
        )
    add_data(fit, *data.to_groups())
    tree = _choices(data, spec)

    def predictive(draws: Draws, rng: np.random.Generator) -> dict[str, np.ndarray]:
        played = played_again(tree, match_weights(tree, draws), data, rng)
        return side_rates(*np.stack([totals(transitions) for transitions, _ in played], axis=1))

    add_predictive(fit, "side", side_rates(*totals(data.counts)), predictive)
    weights = match_weights(tree, flat_draws(fit, variables=["p", "fork_concentration"]))
    pointwise = side_log_likelihoods(weights, data, tree)
    add_log_likelihood(fit, "transitions", "side", pointwise, SIDE_UNIT)
    return fit


def _choices(data: Transitions, spec: ModelSpec) -> ChoiceTree:
    return ChoiceTree.of(Automaton.of(spec).allowed(data.states))


def _teams(data: Transitions, tree: ChoiceTree, spec: ModelSpec) -> tuple[list[Pool], Logits]:
    """The league's log-odds, and each team's departure from them."""
    model = pm.modelcontext(None)
    basis, kind_of, information = contrasts(data, tree)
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
        league = model["league_effect"]
        teams = pt.concatenate([model[f"team_effect_{kind}"] for kind in kinds])
        return basis @ league, basis @ (league[:, None] + teams)

    return pools, logits


def contrasts(data: Transitions, tree: ChoiceTree) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """A basis for the branches' logits, each column's kind, and a team's information about it.

    Within a fork the columns are orthogonal and add up to zero, and a unit effect moves the
    log-odds of two branches by 1. Independent normal effects are the same prior in any such basis,
    so we take the one in which the likelihood is uncorrelated, and NUTS is fastest.
    """
    branches = tree.to_branches(data.counts[:, tree.allowed])
    shares, chosen = tree.shares(branches.sum(axis=0) + 0.5), tree.totals(branches)
    worth = (chosen / (1 + chosen / TYPICAL_CONCENTRATION)).sum(axis=0) / len(data.teams)
    columns, kinds, information = [], [], []
    for kind in KINDS:
        for fork in np.flatnonzero(tree.kind == kind):
            p = shares[tree.fork == fork]
            plain = helmert(len(p)).T / np.sqrt(2)
            values, rotation = np.linalg.eigh(plain.T @ (np.diag(p) - np.outer(p, p)) @ plain)
            # The signs are LAPACK's choice, and a saved effect must mean the same anywhere.
            rotation *= np.copysign(1, np.sqrt(np.arange(len(values)) + np.pi) @ rotation)
            columns.append(np.zeros((len(shares), len(values))))
            columns[-1][tree.fork == fork] = plain @ rotation
            kinds += [kind] * len(values)
            information += list(worth[fork] * values)
    return np.hstack(columns), np.array(kinds), np.array(information)


def _players(data: Transitions, tree: ChoiceTree, spec: ModelSpec) -> tuple[list[Pool], Logits]:
    """Each position's log-odds, and each player's and each pair's departure from them."""
    model = pm.modelcontext(None)
    position, positions = pd.factorize(np.array(data.groups))
    is_route = tree.kind[tree.fork] == "route"
    giver, taker = tree.source[tree.fork][is_route], tree.target[is_route] - 1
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
        pooled = [
            pm.math.logit(top_level(spec, f"position_{kind}", dims="position"))[position]
            for kind in ("keep", "shot")
        ]
        pooled.append(
            model["involvement_effect"][taker]
            + routes @ model["position_route_effect"]
            + (giver == taker + 1) * top_level(spec, "same_player")
        )
        own = [model[f"{name}_effect"] for name in ("player_keep", "player_shot", "pair")]
        named = [tree.first_branch[tree.kind == kind] for kind in ("keep", "shot")]
        branch = np.concatenate([*named, np.flatnonzero(is_route)])
        level = pt.zeros(len(tree.fork))[branch].set(pt.concatenate(pooled))
        return level, level[branch].inc(pt.concatenate(own))[:, None]

    return pools, logits
