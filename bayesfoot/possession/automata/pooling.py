"""How an automaton's choices are pooled: teams towards their league, or players by position.

Each way gives its pools of effects, and a function to call once they are in the model. That returns
log-odds by (keep or shot, row, state) and logits by (row, start or state, state). The first row is
the pool's, and then there is one for each team.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
import pymc as pm
import pytensor.tensor as pt
from scipy.linalg import helmert

from bayesfoot.inference.hierarchy import Pool, spread, top_level
from bayesfoot.inference.spec import ModelSpec
from bayesfoot.possession.automata.chain import SHOT, STATES, Chain
from bayesfoot.possession.automata.choices import BINARY, tallies
from bayesfoot.possession.automata.transitions import Transitions

TYPICAL_CONCENTRATION = 100  # used only to guess which effects the data pin down

type PooledLogits = tuple[list[Pool], Callable[[], tuple[Any, Any]]]


def by_team(data: Transitions, allowed: np.ndarray, spec: ModelSpec) -> PooledLogits:
    """The league's log-odds, and each team's departure from them."""
    model, states = pm.modelcontext(None), len(data.states)
    keeping, shooting = information(data, allowed).sum(axis=1) / len(data.teams)
    shares = (keeping + 1) / (keeping + 1).sum()
    keep_basis, keep_precision = contrasts(shares)
    route_basis, route_precision = route_contrasts(data, allowed)
    bases = {
        # Apart from the team's keeping as a whole, which is the mean of these over its actions.
        "keep": (
            np.sqrt(2) * (keep_basis - shares @ keep_basis),
            2 * keep_precision * keeping.sum(),
        ),
        "shot": (np.eye(states), shooting),
        "route": (route_basis, route_precision),
    }
    model.add_coord("contrast", range(2 * states + len(route_precision)))
    pools = [
        Pool("league_effect", top_level(spec, "sd_league"), "contrast"),
        Pool("team_effect_overall", spread(spec, "sd_team_overall"), "team", zero_sum=True),
    ]
    if (advance := advancing(data, allowed, route_basis)).any():
        # Apart from how far the team advances, as far as its matches can tell the two apart.
        measure = route_precision * advance / (route_precision @ advance**2 + 1e-12)
        bases["route"] = route_basis - np.outer(route_basis @ advance, measure), route_precision
        pools.append(Pool("team_effect_advance", spread(spec, "sd_team_advance"), "team", True))
    for kind, (_, precision) in bases.items():
        if len(precision):
            model.add_coord(f"{kind}_contrast", range(len(precision)))
            sd, dims = spread(spec, f"sd_team_{kind}"), (f"{kind}_contrast", "team")
            pools.append(Pool(f"team_effect_{kind}", sd, dims, True, precision[:, None]))

    def logits() -> tuple[Any, Any]:
        league, rows = model["league_effect"], np.eye(len(data.teams) + 1)[:, 1:]
        own = {
            kind: with_pool(model[f"team_effect_{kind}"].T @ basis.T)
            if len(precision)
            else np.zeros((len(rows), len(basis)))
            for kind, (basis, precision) in bases.items()
        }
        keep = league[:states] + own["keep"] + with_pool(model["team_effect_overall"][:, None])
        routes = own["route"] + (route_basis @ league[2 * states :] if len(route_precision) else 0)
        if advance.any():
            routes += with_pool(model["team_effect_advance"][:, None] * (route_basis @ advance))
        return (
            pt.stack([keep, league[states : 2 * states] + own["shot"]]),
            pt.reshape(routes, (len(rows), states + 1, states)),
        )

    return pools, logits


def advancing(data: Transitions, allowed: np.ndarray, route_basis: np.ndarray) -> np.ndarray:
    """Sending the ball towards a shot, in contrasts: the log chance of one from each state.

    Some teams do less of that from everywhere. Were each of their routes only pooled by itself,
    all would be drawn towards the league's, and those teams would be given too many shots.
    """
    counts = data.counts.sum(axis=0) + 0.5 * allowed
    league = Chain.of(allowed, (counts / counts.sum(axis=1, keepdims=True).clip(0.5))[allowed])
    log_chance = np.log(league.prospects()[1].clip(0.001))
    return 2 * np.tile(log_chance, len(data.states) + 1) @ route_basis


def by_position(data: Transitions, allowed: np.ndarray, spec: ModelSpec) -> PooledLogits:
    """Each position's log-odds, and each player's and each pair's departure from them."""
    model, players = pm.modelcontext(None), len(data.states)
    position, positions = pd.factorize(np.array(data.groups))
    giver, taker = np.nonzero(allowed[:SHOT, STATES])
    # Contrasts leave out what a giver's total, or a taker's involvement, already accounts for. The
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
        Pool(f"{name}_effect", spread(spec, f"sd_{name}"), dims, name == "involvement")
        for name, dims in {
            "player_keep": "player",
            "player_shot": "player",
            "involvement": "player",
            "position_route": "position_route",
            "pair": "pair",
        }.items()
    ]

    def logits() -> tuple[Any, Any]:
        log_odds = [
            pm.math.logit(top_level(spec, f"position_{kind}", dims="position"))[position]
            + with_pool(model[f"player_{kind}_effect"][None])
            for kind in BINARY
        ]
        onward = (
            model["involvement_effect"][taker]
            + routes @ model["position_route_effect"]
            + (giver == taker + 1) * top_level(spec, "same_player")
            + with_pool(model["pair_effect"][None])
        )
        return pt.stack(log_odds), onward.reshape((2, players + 1, players))

    return pools, logits


def with_pool(own: Any) -> Any:
    """Puts a row with no effect before the teams'."""
    return pt.concatenate([pt.zeros_like(own[:1]), own])


def information(data: Transitions, allowed: np.ndarray) -> np.ndarray:
    """Roughly, what the data say of the log-odds, by (keep or shot, stage, state)."""
    taken, faced = (counts.sum(axis=1) for counts in tallies(data.fates, allowed))
    return taken * (faced - taken) / faced.clip(1)


def contrasts(shares: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A basis for the logits of some shares, and what one observation says of each column.

    The columns are orthogonal and add up to zero, and a unit effect moves the log-odds of two
    shares by 1. Independent normal effects are the same prior in any such basis, so we take the
    one in which the likelihood is uncorrelated, and NUTS is fastest.
    """
    plain = helmert(len(shares)).T / np.sqrt(2)
    values, rotation = np.linalg.eigh(
        plain.T @ (np.diag(shares) - np.outer(shares, shares)) @ plain
    )
    # The signs are LAPACK's choice, and a saved effect must mean the same anywhere.
    rotation *= np.copysign(1, np.sqrt(np.arange(len(values)) + np.pi) @ rotation)
    return plain @ rotation, values


def route_contrasts(data: Transitions, allowed: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """`contrasts` for all the routes, flat, and what a team's matches say of each."""
    routes, counts = allowed[:SHOT, STATES], data.counts[:, :SHOT, STATES]
    chosen = counts.sum(axis=-1)
    precision = (chosen / (1 + chosen / TYPICAL_CONCENTRATION)).sum(axis=0) / len(data.teams)
    columns, precisions = [np.zeros((routes.size, 0))], [np.zeros(0)]
    for origin in np.flatnonzero(routes.sum(axis=1) > 1):
        taken = counts[:, origin, routes[origin]].sum(axis=0) + 0.5
        basis, values = contrasts(taken / taken.sum())
        placed = np.zeros((*routes.shape, len(values)))
        placed[origin, routes[origin]] = basis
        columns.append(placed.reshape(routes.size, -1))
        precisions.append(precision[origin] * values)
    return np.hstack(columns), np.concatenate(precisions)
