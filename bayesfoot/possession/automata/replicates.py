"""The observed sides, played again by a fitted automaton, for the possession models' checks."""

import numpy as np
import pandas as pd
import xarray as xr

from bayesfoot.inference.checks import CHECK_DRAWS
from bayesfoot.inference.draws import flat_draws
from bayesfoot.possession.automata.answers import allowed_links
from bayesfoot.possession.automata.chain import SHOT, STATES, Chain
from bayesfoot.possession.automata.choice_tree import ChoiceTree
from bayesfoot.possession.automata.transitions import Transitions
from bayesfoot.possession.lengths.design import Design
from bayesfoot.possession.lengths.replicates import LAST_BIN, Histograms, Replicates


def replicate_automaton(fit: xr.DataTree) -> Replicates:
    """Each side gets a new match's matrix, and as many possessions as it really finished."""
    rng, data = np.random.default_rng(fit.attrs["seed"]), Transitions.of(fit)
    (forks, weights), team = match_weights(fit), data.team_of_side
    possessions = data.counts[:, STATES, SHOT:].sum(axis=(1, 2))

    endings = np.zeros((*weights.shape[:2], 2, LAST_BIN), int)
    actions = np.zeros((len(weights), len(team)))
    for side, its_team in enumerate(team):
        chain = new_match(forks, weights[:, its_team], rng)
        ended, actions[:, side] = _play(chain, possessions[side], rng)
        endings[:, its_team] += ended

    def histograms(observed: pd.Series, replicated: np.ndarray) -> Histograms:
        counts = np.zeros(replicated.shape[1:])
        row = pd.Index(data.teams).get_indexer(data.lengths["team"])
        np.add.at(counts, (row, data.lengths["length"].clip(upper=LAST_BIN) - 1), observed)
        expected = np.broadcast_to(replicated.mean(axis=0), replicated.shape)
        return Histograms(counts, replicated, expected)

    # The checks ask a design only who each side is, and an automaton has no cells of lengths.
    opponent = pd.Index(data.teams).get_indexer(data.sides["opponent"])
    design = Design(data.teams, team, opponent, *np.zeros((5, 0), int))
    with np.errstate(invalid="ignore"):  # a side that finished no possession has no keep rate
        played = np.where(possessions > 0, data.counts[:, STATES].sum(axis=(1, 2)), 0)
        return Replicates(
            design,
            histograms(data.lengths["shot"] + data.lengths["loss"], endings.sum(axis=2)),
            histograms(data.lengths["shot"], endings[:, :, 0]),
            observed_keep_rate=1 - possessions / played,
            replicated_keep_rate=1 - possessions / actions,
        )


def match_weights(fit: xr.DataTree) -> tuple[ChoiceTree, np.ndarray]:
    """The Dirichlet weights of a match's choices, by (draw, team, branch)."""
    forks = ChoiceTree.of(allowed_links(fit))
    draws = flat_draws(fit, CHECK_DRAWS, variables=["p", "fork_concentration"])
    concentration = draws["fork_concentration"][:, None, forks.fork]
    return forks, forks.shares(forks.to_branches(draws["p"])) * concentration


def new_match(forks: ChoiceTree, weights: np.ndarray, rng: np.random.Generator) -> Chain:
    # A small Dirichlet weight can underflow, and leave a fork with no branch.
    shares = forks.shares(rng.standard_gamma(weights).clip(1e-12))
    return Chain.of(forks.allowed, forks.to_links(shares))


def _play(
    chain: Chain, possessions: int, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """For each draw: possessions by ending (shot, loss) and length, and their total actions."""
    x = np.arange(1, LAST_BIN)
    early = np.stack(chain.endings(LAST_BIN - 1), axis=1)
    mean_length, shot_chance = chain.totals()
    late = (np.stack([shot_chance, 1 - shot_chance], axis=1) - early.sum(axis=-1)).clip(1e-15)
    chances = np.concatenate([early, late[..., None]], axis=-1).reshape(len(early), -1)
    ended = rng.multinomial(possessions, chances / chances.sum(axis=1, keepdims=True))
    ended = ended.reshape(len(early), 2, LAST_BIN)
    # The few possessions in the last bin count at that bin's mean length.
    late_length = (mean_length - early.sum(axis=1) @ x) / late.sum(axis=1)
    lengths = ended.sum(axis=1)
    return ended, lengths[:, :-1] @ x + lengths[:, -1] * late_length
