"""An automaton's random method, and the observed sides played again with it."""

import numpy as np
import pandas as pd
import xarray as xr

from bayesfoot.inference.checks import draws_for_checks
from bayesfoot.physics.compiling import kernel
from bayesfoot.possession.automata.answers import allowed_links
from bayesfoot.possession.automata.chain import SHOT, STATES, Chain, stage_of
from bayesfoot.possession.automata.choices import Choices, are_open, forced, shifts_of
from bayesfoot.possession.automata.transitions import Transitions
from bayesfoot.possession.context import new_match_effects
from bayesfoot.possession.replicates import LAST_BIN, Replicates, binned

CHECK_DRAWS = 400  # twice the fewest that can reject at 0.01; each plays every action again
WHISTLE = 1000  # actions; under extreme priors a possession might otherwise never end
LEAST_GAMMA = 1e-12  # a small Dirichlet weight can underflow, and leave the ball nowhere to go

type Replay = tuple[np.ndarray, np.ndarray]  # by side: transitions; endings by (bin, shot or loss)


class Replayer:
    """Plays each observed side again, with as many possessions in each segment as it finished."""

    def __init__(self, data: Transitions, allowed: np.ndarray) -> None:
        self._team, self._side, self._allowed = data.context.team, data.context.side, allowed
        self._possessions = data.fates[..., SHOT:].sum(axis=(1, 2, 3), dtype="int64")
        self._stage = stage_of(np.arange(WHISTLE + 1), data.memory)

    def play(self, choices: Choices, rng: np.random.Generator) -> Replay:
        weights = choices.routes[self._team] * choices.concentration[:, None]
        routes = rng.standard_gamma(weights).clip(LEAST_GAMMA) * self._allowed[:SHOT, STATES]
        odds = np.exp(choices.log_odds)[:, self._team]
        otherwise = np.where(forced(self._allowed), np.inf, 0)[:, None, None]
        odds = np.where(are_open(self._allowed)[:, None, None], odds, otherwise)
        segments = np.ascontiguousarray(np.exp(choices.shifts)), self._side, self._possessions
        return _walk(routes.cumsum(axis=-1), odds.copy(), *segments, self._stage, LAST_BIN, rng)


@kernel
def _walk(
    routes: np.ndarray,
    odds: np.ndarray,
    factors: np.ndarray,
    side_of: np.ndarray,
    possessions: np.ndarray,
    stage: np.ndarray,
    bins: int,
    rng: np.random.Generator,
) -> Replay:
    """`routes` are cumulative. A segment's odds are its side's times its `factors`."""
    sides, _, states = routes.shape
    transitions = np.zeros((sides, states + 3, states + 3), np.int32)
    endings = np.zeros((sides, bins, 2), np.int32)
    for segment, side in enumerate(side_of):
        for _ in range(possessions[segment]):
            here = 0
            for length in range(1, len(stage)):
                chance, state = rng.random() * routes[side, here, -1], 0
                for other in range(states - 1):  # with no branch to mispredict
                    state += routes[side, here, other] <= chance
                transitions[side, here, state + 1] += 1
                here = state + 1
                keep = odds[0, side, stage[length], state] * factors[0, segment]
                if rng.random() * (1 + keep) < 1:
                    shot = odds[1, side, stage[length], state] * factors[1, segment]
                    is_loss = int(rng.random() * (1 + shot) < 1)
                    transitions[side, here, states + 1 + is_loss] += 1
                    endings[side, min(length, bins) - 1, is_loss] += 1
                    break
    return transitions, endings


def totals(transitions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each side's finished possessions, and its actions that have a known sequel."""
    actions = transitions[..., STATES, :]
    return actions[..., SHOT:].sum(axis=(-2, -1)), actions.sum(axis=(-2, -1))


def replicate_automaton(fit: xr.DataTree) -> Replicates:
    rng, data = np.random.default_rng(fit.attrs["seed"]), Transitions.of(fit)
    teams, team, cells, allowed = data.teams, data.context.team, data.lengths, allowed_links(fit)
    plays_for, replayer = np.eye(len(teams))[team].T, Replayer(data, allowed)
    # New matches, against the same opponents and in the same states of the game.
    draws = draws_for_checks(fit, CHECK_DRAWS)
    draws["match_effect_keep"] = new_match_effects(draws, "keep", data.context.partner, rng)
    log_odds = draws["log_odds"][..., None, :] + draws["memory"][..., None]
    routes, shifts = Chain.of(allowed, draws["p"]).routes, shifts_of(data.context, draws, np)
    actions, by_team = [], []
    for choices in zip(routes, draws["route_concentration"], log_odds, shifts, strict=True):
        transitions, endings = replayer.play(Choices(*choices), rng)
        actions.append(totals(transitions)[1])
        by_team.append(plays_for @ endings.reshape(len(team), -1))
    replicated = np.reshape(by_team, (-1, len(teams), LAST_BIN, 2))
    of_cell = pd.Index(teams).get_indexer(cells["team"])
    return Replicates(
        teams,
        team,
        *totals(data.counts),
        np.array(actions),
        binned(of_cell, cells["length"].to_numpy(), cells[["shot", "loss"]].to_numpy(), len(teams)),
        replicated,
        np.broadcast_to(replicated.mean(axis=0), replicated.shape),
    )
