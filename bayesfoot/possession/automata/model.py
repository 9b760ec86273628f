"""The hierarchical PyMC model of any automaton."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np
import pandas as pd
import pymc as pm
import pytensor.tensor as pt
import xarray as xr

from bayesfoot.inference.draws import flat_draws, rounded
from bayesfoot.inference.hierarchy import Pool, add_pools, pooled_in, spread, top_level
from bayesfoot.inference.spec import ModelSpec
from bayesfoot.possession.automata import pooling
from bayesfoot.possession.automata.automaton import Automaton
from bayesfoot.possession.automata.chain import SHOT, STATES, nodes_of
from bayesfoot.possession.automata.choices import BINARY, Choices, fate_chances, shifts_of, tallies
from bayesfoot.possession.automata.replicates import Replayer, totals
from bayesfoot.possession.automata.transitions import Transitions
from bayesfoot.possession.context import state_effect, total_effect
from bayesfoot.possession.model import (
    PossessionAnalysis,
    add_context,
    add_data,
    observe,
    of_sides,
    pool,
    with_new_matches,
)


class AutomatonAnalysis(PossessionAnalysis):
    kind = "automaton"

    def pymc_model(self) -> pm.Model:
        data = self.data.observed
        with pm.Model(coords={"team": data.teams, "side": range(len(data.sides))}) as model:
            self.add_offsets(BINARY)
            _add_automaton(model, data, self.spec)
        return model

    def sampler_settings(self) -> dict[str, Any]:
        return {"tune": 150, "target_accept": 0.8}

    def reported(self, model: pm.Model) -> list[str]:
        return ["p", "pooled_p", *super().reported(model)]

    def add_groups(self, fit: xr.DataTree, model: pm.Model) -> None:
        # An effect is a small departure, and needs few digits.
        for name in (name for name in pooled_in(model) if "league" not in name):
            fit["posterior"][name] = rounded(fit["posterior"].dataset[name], 8)
        data, rng = self.data.observed, np.random.default_rng(fit.attrs["seed"])
        add_data(fit, *data.to_groups())
        # Each action is played again from its own state. The slope in the match effect is how many
        # more possessions were expected to end than did.
        new = with_new_matches(flat_draws(fit, dtype="float32"), data.context.partner, rng)
        ended, actions = totals(data.counts)
        _, slope = of_sides(model, ["match_effect_keep"])(new)
        drawn = rng.binomial(actions, ((ended + slope) / actions.clip(1)).clip(0, 1))
        self.add_sides(fit, model, actions / ended.clip(1), actions / drawn.clip(1))


def _add_automaton(model: pm.Model, data: Transitions, spec: ModelSpec) -> None:
    """`p` is each link's probability for each team, and `pooled_p` without a team's own effects.

    A team's log-odds of keeping the ball and of shooting are `log_odds` + `memory`, before what
    the context adds. `p` averages them over the stages at which the team's actions came.
    """
    nodes, allowed = nodes_of(data.states), Automaton.of(spec).allowed(data.states)
    links = [f"{nodes[source]} → {nodes[target]}" for source, target in np.argwhere(allowed)]
    # Players of one position share a concentration, since some have hardly played.
    variation, variations = pd.factorize(np.array(nodes_of(data.groups or data.states)[:SHOT]))
    coords = {
        "link": links,
        "choice": BINARY,
        "state": data.states,
        "origin": nodes[:SHOT],
        "stage": [1, *data.memory],
        "variation": list(variations),
    }
    model.add_coords(coords)
    pools, logits = (pooling.by_position if data.groups else pooling.by_team)(data, allowed, spec)
    memory_pools, memory_of = _memory(data, allowed, spec)
    add_context(spec, data.context, BINARY)
    if not data.groups:  # in a fit of one team's players, the opponent is part of the match
        model.add_coord("opponent", data.context.opponents)
        pools += [pool(spec, "opponent", choice, "opponent") for choice in BINARY]
    logits = cache(logits)

    def keeping() -> Any:
        """Each side's mean log-odds of keeping the ball, before its match effect."""
        context, actions = data.context, data.fates.sum(axis=(1, 3)) + 1e-9
        by_side = context.by_side(actions.sum(axis=1))
        matrix = (context.by_side(context.matrix.T * actions.sum(axis=1)) / by_side).T
        own = (logits()[0][0, 1:] @ (actions.sum(axis=0) / actions.sum()))[context.team]
        values = model.named_vars
        return (
            own
            + total_effect(values, "keep", opponent=context.opponent, match=slice(None))
            + state_effect(values, "keep", matrix)
        )

    add_pools([*pools, *memory_pools, replace(pool(spec, "match", "keep"), added_to=keeping)])
    # Centred on its level: the data pin down some of these, and say nothing of others.
    level, sd = (top_level(spec, name) for name in ("concentration", "sd_concentration"))
    logs = pm.Normal("log_concentration", pt.log(level), sd, dims="variation")
    concentration = pm.Deterministic("route_concentration", pt.exp(logs)[variation], dims="origin")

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
    shifts = shifts_of(data.context, model.named_vars, pt)
    observe_transitions(Choices(routes[1:], concentration, by_stage[:, 1:], shifts), data, allowed)


def observe_transitions(choices: Choices, data: Transitions, allowed: np.ndarray) -> None:
    """Adds `transitions` to the open model: each side's steps from a source to a target.

    Keeping and shooting are binomial, by segment, stage and state. Routes are
    Dirichlet-multinomial, which integrates out their variation between matches. A draw plays each
    side's match again, with as many possessions as it finished in each segment.
    """
    context, replayer, nodes = data.context, Replayer(data, allowed), nodes_of(data.states)
    teams, (origins, states) = len(data.teams), allowed[:SHOT, STATES].shape
    team = context.team[context.side]
    slot = pd.Series(team).groupby(team).cumcount().to_numpy()
    segment = np.zeros((teams, 16 * (slot.max() // 16 + 1)), "int64")  # whole SIMD registers
    counts = np.zeros((*segment.shape, 2, 2, data.fates[0, ..., 0].size), "float32")
    segment[team, slot] = range(len(team))
    by_choice = np.reshape(tallies(data.fates, allowed), (2, 2, len(team), -1))
    counts[team, slot] = by_choice.swapaxes(0, 2)
    binary = [segment, context.side[segment], counts.transpose(2, 0, 4, 3, 1).copy()]

    # Each team's Dirichlet weight for each route, and then their sums, which divide.
    theta = choices.routes * choices.concentration[:, None] + 1.0 * ~allowed[:SHOT, STATES]
    taken, routes = data.counts[:, :SHOT, STATES], np.arange(teams * origins * states)
    n = np.c_[taken.reshape(len(taken), -1), taken.sum(axis=-1)]
    sums = np.tile(len(routes) + np.arange(origins), (len(n), 1))
    parameter = np.c_[routes.reshape(teams, -1)[context.team], sums]
    factors = np.ones(sums.max() + 1, int)
    np.maximum.at(factors, parameter, n + 1)
    which, blank = np.repeat(range(len(factors)), factors), factors.cumsum() - factors
    place = np.arange(len(which)) - blank[which]
    sign = (np.where(which < len(routes), 1, -1) * (place > 0)).astype("float32")
    indices = which, (place - 1).clip(0), parameter, blank[parameter] + n
    which, step, parameter, last = (one.astype("uint32", order="C") for one in indices)

    def draw(rng: np.random.Generator, log_odds: np.ndarray, theta: np.ndarray) -> np.ndarray:
        levels, shifts = np.split(log_odds, [-2 * len(team)])
        weights = theta[:-origins].reshape(teams, origins, -1)
        levels = levels.reshape(2, teams, -1, states)
        drawn = Choices(weights, np.ones(origins), levels, shifts.reshape(2, -1))
        return replayer.play(drawn, rng)[0]

    terms = {
        "of_choices": (pt.concatenate([choices.log_odds.ravel(), choices.shifts.ravel()]), binary),
        "of_routes": (
            pt.concatenate([theta.ravel(), choices.concentration]),
            [which, step, sign, parameter, last],
        ),
    }
    coords = {"source": nodes, "target": nodes}
    observe("transitions", data.counts, coords, terms, draw)


def _memory(
    data: Transitions, allowed: np.ndarray, spec: ModelSpec
) -> tuple[list[Pool], Callable[[], Any]]:
    """What each stage adds, by (keep or shot, pool and then team, stage).

    It averages to nothing over the actions, so that it isn't confounded with the states' log-odds.
    """
    model, shape = pm.modelcontext(None), (len(BINARY), len(data.teams) + 1, len(data.memory) + 1)
    if not data.memory:
        return [], lambda: pt.zeros(shape)
    shares = pooling.information(data, allowed).sum(axis=-1) + 1
    shares /= shares.sum(axis=1, keepdims=True)
    model.add_coords({"from_action": data.memory, "memory_contrast": range(len(data.memory))})
    league = [
        top_level(spec, f"{choice}_step", dims="from_action") @ (np.eye(shape[-1]) - share).T[1:]
        for choice, share in zip(BINARY, shares, strict=True)
    ]
    if data.groups:
        return [], lambda: pt.stack(league)[:, None] + np.zeros(shape)
    basis = pooling.contrasts(shares[0])[0]
    basis = np.sqrt(2) * (basis - shares[0] @ basis)
    sd = spread(spec, "sd_team_memory")
    teams = Pool("team_effect_memory", sd, ("memory_contrast", "team"), zero_sum=True)

    def memory() -> Any:
        own = pooling.with_pool(model[teams.name].T @ basis.T)
        return pt.stack([league[0] + own, league[1] + np.zeros(shape[1:])])

    return [teams], memory


def _links(routes: Any, by_stage: Any, data: Transitions, allowed: np.ndarray) -> Any:
    """The allowed links' probabilities, by (pool and then team, link)."""
    actions = data.by_team(data.context.by_side(data.fates.sum(axis=-1).T).T)
    overall = (actions.sum(axis=0) + 0.5) / (actions.sum(axis=0) + 0.5).sum(axis=0)
    stages = np.array([overall, *(actions + overall)])
    stages /= stages.sum(axis=1, keepdims=True)
    fates = (fate_chances(by_stage[0], by_stage[1], allowed, pt) * stages[..., None]).sum(axis=1)
    fates = pt.concatenate([np.tile([1.0, 0, 0], (len(stages), 1, 1)), fates], axis=1)
    matrix = pt.concatenate([routes * fates[..., :1], fates[..., 1:]], axis=-1)
    return matrix.reshape((len(stages), -1))[:, np.flatnonzero(allowed[:SHOT, 1:])]
