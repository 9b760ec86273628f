"""An automaton's random method, and the observed sides played again with it."""

from collections.abc import Iterator, Mapping

import numpy as np
import pandas as pd
import xarray as xr
from scipy.special import expit, logit

from bayesfoot.inference.checks import CHECK_DRAWS
from bayesfoot.inference.draws import flat_draws
from bayesfoot.physics.compiling import kernel
from bayesfoot.possession.automata.answers import allowed_links
from bayesfoot.possession.automata.chain import KEPT, SHOT, STATES, Chain, fates_of, stage_of
from bayesfoot.possession.automata.choices import Choices, are_open, forced
from bayesfoot.possession.automata.context import Context
from bayesfoot.possession.automata.transitions import Transitions
from bayesfoot.possession.replicates import LAST_BIN, Replicates, binned

WHISTLE = 1000  # actions; under extreme priors a possession might otherwise never end
LEAST_GAMMA = 1e-12  # a small Dirichlet weight can underflow, and leave the ball nowhere to go

type Played = tuple[np.ndarray, np.ndarray]  # by side: transitions; endings by (bin, shot or loss)


class Season:
    """The observed sides, each with as many possessions in each segment as it finished."""

    def __init__(self, data: Transitions, allowed: np.ndarray) -> None:
        self._team, self._side, self._allowed = data.team_of_side, data.side_of_segment, allowed
        self._possessions = data.fates[..., SHOT:].sum(axis=(1, 2, 3), dtype="int64")
        self._stage = stage_of(np.arange(WHISTLE + 1), data.memory)

    def play(
        self, choices: Choices, rng: np.random.Generator, scatter: np.ndarray | None = None
    ) -> Played:
        """`scatter` is format 1's: the concentration of a match's chances, by (choice, state)."""
        weights = choices.routes[self._team] * choices.concentration[:, None]
        routes = rng.standard_gamma(weights).clip(LEAST_GAMMA) * self._allowed[:SHOT, STATES]
        odds = np.exp(choices.log_odds)[:, self._team]
        if scatter is not None:
            both = np.array([odds, np.ones_like(odds)]) / (1 + odds) * scatter[:, None, None]
            odds = np.divide(*rng.standard_gamma(both).clip(LEAST_GAMMA))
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
) -> Played:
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


def totals(transitions: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each side's finished possessions, its actions that have a known sequel, and its shots."""
    actions = transitions[..., STATES, :]
    possessions, shots = actions[..., SHOT:].sum(axis=(-2, -1)), actions[..., SHOT].sum(axis=-1)
    return possessions, actions.sum(axis=(-2, -1)), shots


def choices_of(draws: Mapping[str, np.ndarray], context: Context, allowed: np.ndarray) -> Choices:
    """From a fit's draws, which stay on the first axis."""
    return Choices(
        Chain.of(allowed, draws["p"]).routes,
        draws["route_concentration"],
        draws["log_odds"][..., None, :] + draws["memory"][..., None],
        context.shifts(draws, np),
    )


def played_again(
    draws: Mapping[str, np.ndarray],
    data: Transitions,
    allowed: np.ndarray,
    rng: np.random.Generator,
) -> Iterator[Played]:
    """For each draw, new matches against the same opponents and in the same states of the game."""
    season = Season(data, allowed)
    if "fork_concentration" in draws:
        return (season.play(one, rng, scatter) for one, scatter in _format_1(draws, data, allowed))
    new = rng.normal(0, draws["sd_match_keep"][:, None], draws["match_effect_keep"].shape)
    choices = choices_of({**draws, "match_effect_keep": new}, Context.of(data), allowed)
    return (season.play(Choices(*one), rng) for one in zip(*choices, strict=True))


def _format_1(
    draws: Mapping[str, np.ndarray], data: Transitions, allowed: np.ndarray
) -> Iterator[tuple[Choices, np.ndarray]]:
    """Such a fit has no context and no memory, and each choice varies by itself between matches."""
    forks = np.c_[np.pad(are_open(allowed).T, ((1, 0), (0, 0))), allowed[:SHOT, STATES].sum(1) > 1]
    shifts, scatter = np.zeros((2, len(data.segments))), np.ones(forks.shape)
    for links, scatter[forks] in zip(draws["p"], draws["fork_concentration"], strict=True):
        chain = Chain.of(allowed, links)
        fates = fates_of(chain.matrix).clip(expit(-30), expit(30))
        log_odds = np.array([logit(fates[..., KEPT]), np.log(fates[..., SHOT] / fates[..., -1])])
        yield Choices(chain.routes, scatter[:, 2], log_odds[:, :, None], shifts), scatter[1:, :2].T


def replicate_automaton(fit: xr.DataTree) -> Replicates:
    rng, data = np.random.default_rng(fit.attrs["seed"]), Transitions.of(fit)
    teams, team, cells = data.teams, data.team_of_side, data.lengths
    plays_for, actions, by_team = np.eye(len(teams))[team].T, [], []
    draws = flat_draws(fit, CHECK_DRAWS)
    for transitions, endings in played_again(draws, data, allowed_links(fit), rng):
        actions.append(totals(transitions)[1])
        by_team.append(plays_for @ endings.reshape(len(team), -1))
    replicated = np.reshape(by_team, (-1, len(teams), LAST_BIN, 2))
    of_cell = pd.Index(teams).get_indexer(cells["team"])
    return Replicates(
        teams,
        team,
        *totals(data.counts)[:2],
        np.array(actions),
        binned(of_cell, cells["length"].to_numpy(), cells[["shot", "loss"]].to_numpy(), len(teams)),
        replicated,
        np.broadcast_to(replicated.mean(axis=0), replicated.shape),
    )
