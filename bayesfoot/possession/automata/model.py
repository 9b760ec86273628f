"""The hierarchical PyMC model of any automaton."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
import pymc as pm
import pytensor.tensor as pt
import xarray as xr

from bayesfoot.inference.compiling import compile_model
from bayesfoot.inference.draws import flat_draws, in_batches, rounded
from bayesfoot.inference.hierarchy import POOLS, Pool, add_pools
from bayesfoot.inference.marginal import Draws, marginal_log_likelihood
from bayesfoot.inference.sampling import Sampler, sample, top_level
from bayesfoot.inference.spec import ModelSpec
from bayesfoot.possession.automata.automaton import Automaton
from bayesfoot.possession.automata.chain import SHOT, STATES, nodes_of
from bayesfoot.possession.automata.choices import BINARY, Choices, fate_chances
from bayesfoot.possession.automata.context import Context
from bayesfoot.possession.automata.likelihood import (
    choice_log_likelihood,
    observe,
    route_log_likelihoods,
)
from bayesfoot.possession.automata.pooling import (
    by_position,
    by_team,
    contrasts,
    information,
    with_pool,
)
from bayesfoot.possession.automata.replicates import choices_of, played_again, totals
from bayesfoot.possession.automata.transitions import Transitions
from bayesfoot.possession.groups import (
    SIDE_UNIT,
    add_data,
    add_log_likelihood,
    add_predictive,
    side_rates,
)

BATCH = 1000  # draws


def build_model(data: Transitions, spec: ModelSpec) -> pm.Model:
    """`p` is each link's probability for each team, and `pooled_p` without a team's own effects.

    A team's log-odds of keeping the ball and of shooting are `log_odds` + `memory`, before what
    `Context` adds. `p` averages them over the stages at which the team's actions came.
    """
    nodes, allowed, context = nodes_of(data.states), _allowed(data, spec), Context.of(data)
    links = [f"{nodes[source]} → {nodes[target]}" for source, target in np.argwhere(allowed)]
    # Players of one position share a concentration, since some have hardly played.
    variation, variations = pd.factorize(np.array(nodes_of(data.groups or data.states)[:SHOT]))
    coords = {
        "team": data.teams,
        "side": range(len(data.sides)),
        "link": links,
        "choice": BINARY,
        "state": data.states,
        "origin": nodes[:SHOT],
        "stage": [1, *data.memory],
        "variation": list(variations),
    }
    with pm.Model(coords=coords) as model:
        pools, logits = (by_position if data.groups else by_team)(data, allowed, spec)
        memory_pools, memory_of = _memory(data, allowed, spec)
        add_pools([*pools, *memory_pools, *_context(context, spec)])
        # Centred on its level: the data pin down some of these, and say nothing of others.
        level, spread = (top_level(spec, name) for name in ("concentration", "sd_concentration"))
        logs = pm.Normal("log_concentration", pt.log(level), spread, dims="variation")
        concentration = pm.Deterministic(
            "route_concentration", pt.exp(logs)[variation], dims="origin"
        )

        (log_odds, onward), memory = logits(), memory_of()
        is_route = allowed[:SHOT, STATES]
        odds = pt.exp(onward) * is_route
        routes = odds / (odds.sum(axis=-1) + 1.0 * ~is_route.any(axis=1))[..., None]
        by_stage = log_odds[:, :, None] + memory[..., None]
        pm.Deterministic("log_odds", log_odds[:, 1:], dims=("choice", "team", "state"))
        pm.Deterministic("memory", memory[:, 1:], dims=("choice", "team", "stage"))
        p = _links(routes, by_stage, data, allowed)
        pm.Deterministic("p", p[1:], dims=("team", "link"))
        pm.Deterministic("pooled_p", p[0], dims="link")
        shifts = context.shifts(model.named_vars, pt)
        observe(Choices(routes[1:], concentration, by_stage[:, 1:], shifts), data, allowed)
    return model


def sample_model(data: Transitions, spec: ModelSpec, **settings: float | None) -> xr.DataTree:
    sampler, model = Sampler().given(**settings), build_model(data, spec)
    reported = ["p", "pooled_p", *(name for name in spec.priors if name in model.named_vars)]
    fit = sample(compile_model(model), spec, reported, sampler)
    # These are nearly all of the file. An effect is itself a small departure, and needs few digits.
    bits = {name: 16 if "league" in name else 8 for name in model.coords[POOLS]}
    for name, kept in (bits | dict.fromkeys(("p", "log_odds", "memory"), 16)).items():
        fit["posterior"][name] = rounded(fit["posterior"].dataset[name], kept)
    add_data(fit, *data.to_groups())
    allowed = _allowed(data, spec)

    def predictive(draws: Draws, rng: np.random.Generator) -> dict[str, np.ndarray]:
        played = played_again(draws, data, allowed, rng)
        return side_rates(*np.stack([totals(transitions) for transitions, _ in played], axis=1))

    add_predictive(fit, "side", side_rates(*totals(data.counts)), predictive)
    unused = (name for name in fit["posterior"].data_vars if "team_effect" in str(name))
    used = fit["posterior"].to_dataset().drop_vars(list(unused))
    draws = flat_draws(fit, variables=list(map(str, used)))
    add_log_likelihood(fit, "transitions", "side", of_new_matches(draws, data, allowed), SIDE_UNIT)
    return fit


def of_new_matches(draws: Draws, data: Transitions, allowed: np.ndarray) -> np.ndarray:
    """The log-likelihood by (draw, side), with each side's match effect integrated out."""
    context, rest = Context.of(data), []
    keeping, shooting = (choice_log_likelihood(i, data, allowed) for i in range(len(BINARY)))
    for batch in in_batches(draws, BATCH):
        routes, concentration, log_odds, shifts = choices_of(batch, context, allowed)
        onward = route_log_likelihoods(routes, concentration, data, allowed)
        rest.append(onward + shooting(log_odds[:, 1], shifts[:, 1]))

    def conditional(values: Draws) -> np.ndarray:
        log_odds = values["log_odds"][:, 0, :, None] + values["memory"][:, 0, ..., None]
        shifts = context.shifts(values, np)[:, 0]  # one row for all, if only the match shifts them
        return keeping(log_odds, np.broadcast_to(shifts, (len(log_odds), shifts.shape[1])))

    def priors(values: Draws) -> dict[str, tuple[float, np.ndarray]]:
        return {"match_effect_keep": (0, values["sd_match_keep"][:, None])}

    return np.concatenate(rest) + marginal_log_likelihood(conditional, draws, priors)


def _allowed(data: Transitions, spec: ModelSpec) -> np.ndarray:
    return Automaton.of(spec).allowed(data.states)


def _context(context: Context, spec: ModelSpec) -> list[Pool]:
    """Opponents are measured from their own mean; a match is one of many to come."""
    model, pools = pm.modelcontext(None), []
    if context.terms:
        model.add_coord("term", context.terms)
        for choice in BINARY:
            top_level(spec, f"state_{choice}", dims="term")
    if context.opponents:
        model.add_coord("opponent", context.opponents)
        for choice in BINARY:
            spread = top_level(spec, f"sd_opponent_{choice}")
            pools.append(Pool(f"opponent_effect_{choice}", spread, "opponent", zero_sum=True))
    return [*pools, Pool("match_effect_keep", top_level(spec, "sd_match_keep"), "side")]


def _memory(
    data: Transitions, allowed: np.ndarray, spec: ModelSpec
) -> tuple[list[Pool], Callable[[], Any]]:
    """What each stage adds, by (keep or shot, pool and then team, stage).

    It averages to nothing over the actions, so that it isn't confounded with the states' log-odds.
    """
    model, shape = pm.modelcontext(None), (len(BINARY), len(data.teams) + 1, len(data.memory) + 1)
    if not data.memory:
        return [], lambda: pt.zeros(shape)
    shares = information(data, allowed).sum(axis=-1) + 1
    shares /= shares.sum(axis=1, keepdims=True)
    model.add_coords({"from_action": data.memory, "memory_contrast": range(len(data.memory))})
    league = [
        top_level(spec, f"{choice}_step", dims="from_action") @ (np.eye(shape[-1]) - share).T[1:]
        for choice, share in zip(BINARY, shares, strict=True)
    ]
    if data.groups:
        return [], lambda: pt.stack(league)[:, None] + np.zeros(shape)
    basis = contrasts(shares[0])[0]
    basis = np.sqrt(2) * (basis - shares[0] @ basis)
    spread = top_level(spec, "sd_team_memory")
    pool = Pool("team_effect_memory", spread, ("memory_contrast", "team"), zero_sum=True)

    def memory() -> Any:
        own = with_pool(model[pool.name].T @ basis.T)
        return pt.stack([league[0] + own, league[1] + np.zeros(shape[1:])])

    return [pool], memory


def _links(routes: Any, by_stage: Any, data: Transitions, allowed: np.ndarray) -> Any:
    """The allowed links' probabilities, by (pool and then team, link)."""
    actions = data.by_team(data.by_side(data.fates.sum(axis=-1)))
    overall = (actions.sum(axis=0) + 0.5) / (actions.sum(axis=0) + 0.5).sum(axis=0)
    stages = np.array([overall, *(actions + overall)])
    stages /= stages.sum(axis=1, keepdims=True)
    fates = (fate_chances(by_stage[0], by_stage[1], allowed, pt) * stages[..., None]).sum(axis=1)
    fates = pt.concatenate([np.tile([1.0, 0, 0], (len(stages), 1, 1)), fates], axis=1)
    matrix = pt.concatenate([routes * fates[..., :1], fates[..., 1:]], axis=-1)
    return matrix.reshape((len(stages), -1))[:, np.flatnonzero(allowed[:SHOT, 1:])]
