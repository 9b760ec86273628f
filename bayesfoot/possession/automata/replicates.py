"""An automaton's random method, and the observed sides played again with it."""

from collections.abc import Iterator, Mapping

import numpy as np
import pandas as pd
import xarray as xr

from bayesfoot.inference.checks import CHECK_DRAWS
from bayesfoot.inference.draws import flat_draws
from bayesfoot.physics.compiling import kernel
from bayesfoot.possession.automata.answers import allowed_links
from bayesfoot.possession.automata.chain import SHOT, STATES, Chain
from bayesfoot.possession.automata.choice_tree import ChoiceTree
from bayesfoot.possession.automata.transitions import Transitions
from bayesfoot.possession.replicates import LAST_BIN, Replicates, binned

WHISTLE = 1000  # actions; under extreme priors a possession might otherwise never end


def match_weights(tree: ChoiceTree, draws: Mapping[str, np.ndarray]) -> np.ndarray:
    """The Dirichlet weights of a match's choices, by (draw, team, branch)."""
    concentration = draws["fork_concentration"][:, None, tree.fork]
    return tree.shares(tree.to_branches(draws["p"])) * concentration


def fitted_weights(fit: xr.DataTree) -> tuple[ChoiceTree, np.ndarray]:
    tree = ChoiceTree.of(allowed_links(fit))
    draws = flat_draws(fit, CHECK_DRAWS, variables=["p", "fork_concentration"])
    return tree, match_weights(tree, draws)


def new_match(tree: ChoiceTree, weights: np.ndarray, rng: np.random.Generator) -> Chain:
    # A small Dirichlet weight can underflow, and leave a fork with no branch.
    shares = tree.shares(rng.standard_gamma(weights).clip(1e-12))
    return Chain.of(tree.allowed, tree.to_links(shares))


def play(
    tree: ChoiceTree, weights: np.ndarray, possessions: np.ndarray, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """A new match for each side: its transitions, and its possessions by (bin, shot or loss)."""
    matrices = new_match(tree, weights, rng).matrix
    return _walk(matrices.cumsum(axis=-1), possessions.astype(np.int64), LAST_BIN, rng)


@kernel
def _walk(
    cumulative: np.ndarray, possessions: np.ndarray, bins: int, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    sides, nodes, _ = cumulative.shape
    transitions = np.zeros(cumulative.shape, np.int32)
    endings = np.zeros((sides, bins, 2), np.int32)
    for side in range(sides):
        for _ in range(possessions[side]):
            here = 0
            for length in range(WHISTLE):
                chance, target = rng.random() * cumulative[side, here, -1], 0
                for node in range(nodes):  # with no branch to mispredict
                    target += cumulative[side, here, node] <= chance
                transitions[side, here, target] += 1
                if target >= nodes - 2:
                    endings[side, min(length, bins) - 1, target - (nodes - 2)] += 1
                    break
                here = target
    return transitions, endings


def totals(transitions: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each side's finished possessions, its actions that have a known sequel, and its shots."""
    actions = transitions[..., STATES, :]
    possessions, shots = actions[..., SHOT:].sum(axis=(-2, -1)), actions[..., SHOT].sum(axis=-1)
    return possessions, actions.sum(axis=(-2, -1)), shots


def played_again(
    tree: ChoiceTree, weights: np.ndarray, data: Transitions, rng: np.random.Generator
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """`play` for each draw of `match_weights`, with as many possessions as were finished."""
    team, possessions = data.team_of_side, totals(data.counts)[0]
    return (play(tree, draw[team], possessions, rng) for draw in weights)


def replicate_automaton(fit: xr.DataTree) -> Replicates:
    rng, data = np.random.default_rng(fit.attrs["seed"]), Transitions.of(fit)
    teams, team, cells = data.teams, data.team_of_side, data.lengths
    plays_for, actions, by_team = np.eye(len(teams))[team].T, [], []
    for transitions, endings in played_again(*fitted_weights(fit), data, rng):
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
