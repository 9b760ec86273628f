"""Simulated event tables, played by known transition matrices."""

from itertools import permutations

import numpy as np
import pandas as pd

from bayesfoot.data.kicks.columns import POSITIONS

SQUAD = {f"{position} {n}": position for position in POSITIONS for n in (1, 2)}

# For each built-in automaton: an event that is in each of its states.
EXAMPLES = {
    "divided": {"divided": {"type": "aerial"}, "keep": {}},
    "positional": {
        state: {"position": position}
        for state, position in zip(
            ("goalkeeper", "defence", "midfield", "attack"), POSITIONS, strict=True
        )
    },
    "zones": {
        "own box": {"x": -45, "y": 0},
        "own third": {"x": -45, "y": 25},
        "middle third": {"x": 0, "y": 30},
        "left wing": {"x": 40, "y": 25},
        "right wing": {"x": 20, "y": -25},
        "before the box": {"x": 20, "y": 5},
        "box": {"x": 45, "y": -5},
    },
    "players": {name: {"player": name, "position": position} for name, position in SQUAD.items()},
}


def random_matrices(allowed, teams, rng):
    """Each team's matrix: the league's, with its own departures."""
    logits = rng.normal(0, 0.7, allowed.shape) + rng.normal(0, 0.3, (teams, *allowed.shape))
    logits[..., -2] -= 1
    odds = np.exp(logits) * allowed
    odds[:, -2, -2] = odds[:, -1, -1] = 1
    return odds / odds.sum(axis=-1, keepdims=True)


def walk(matrix, possessions, rng, steps=None):
    """The node of each possession (a row) after each step, until all have ended."""
    here, path = np.zeros(possessions, int), []
    while (here < len(matrix) - 2).any() or len(path) < (steps or 0):
        here = (rng.random((possessions, 1)) > matrix.cumsum(axis=1)[here, :-1]).sum(axis=1)
        path.append(here)
    return np.array(path).T


def simulated_events(matrices, examples, rng, *, rounds=1, possessions=60, shot="shot", stop="out"):
    """Every team meets every other at home, and each match's matrix varies about the team's."""
    examples, rows = list(examples.values()), []
    for match, pair in enumerate(list(permutations(range(len(matrices)), 2)) * rounds):
        for team in pair:
            today = rng.gamma(150 * matrices[team])
            common = {"match": str(match), "period": 1, "team": f"Team {team}", "type": "pass"}
            for path in walk(today / today.sum(axis=1, keepdims=True), possessions, rng):
                rows += [common | examples[node - 1] for node in path if node <= len(examples)]
                if path[-1] == len(examples) + 1:
                    rows[-1] |= {"type": shot}
                else:
                    rows.append(common | {"type": stop})
    return pd.DataFrame(rows).assign(time=lambda table: table.groupby("match").cumcount())
