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
        "own left": {"x": -45, "y": 25},
        "own right": {"x": -25, "y": -5},
        "middle left": {"x": 0, "y": 30},
        "middle right": {"x": 10, "y": -10},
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
    """The node of each possession (a row) after each step, until all have ended.

    With a matrix for each step, the last serves for all the later ones.
    """
    here, path = np.zeros(possessions, int), []
    matrices = np.reshape(matrix, (-1, *np.shape(matrix)[-2:]))
    while (here < matrices.shape[-1] - 2).any() or len(path) < (steps or 0):
        now = matrices[min(len(path), len(matrices) - 1)]
        here = (rng.random((possessions, 1)) > now.cumsum(axis=1)[here, :-1]).sum(axis=1)
        path.append(here)
    return np.array(path).T


def shifted(matrix, keep):
    """With `keep` added to every state's log-odds of keeping the ball."""
    odds = matrix.copy()
    odds[1:-2, 1:-2] *= np.exp(keep)
    return odds / odds.sum(axis=1, keepdims=True)


def remembering(matrix, keeping):
    """A matrix for each step, from what is added to the keeping of action 1, 2, ..."""
    return [matrix, *(shifted(matrix, keep) for keep in keeping)]


def simulated_season(matrix, examples, rng, *, memory, opponents, sd_match, ahead, rounds):
    """Teams that differ only as `opponents`. In two matches of three, a side scores at half-time.

    A side's log-odds of keeping the ball move by `ahead` for each goal of its lead.
    """
    examples, rows = list(examples.values()), []
    for match, pair in enumerate(list(permutations(range(len(opponents)), 2)) * rounds):
        scorer, day = rng.choice(pair), dict(zip(pair, rng.normal(0, sd_match, 2), strict=True))
        for period in (1, 2):
            for team, other in (pair, pair[::-1]):
                lead = (period - 1) * (1 if team == scorer else -1) * (match % 3 > 0)
                keeping = np.add(memory, opponents[other] + day[team] + ahead * lead)
                common = {"match": str(match), "period": period, "team": f"Team {team}"}
                for path in walk(remembering(matrix, keeping), 50, rng):
                    steps = [examples[node - 1] for node in path if node <= len(examples)]
                    rows += [common | {"type": "pass"} | step for step in steps]
                    if path[-1] == len(examples) + 1:
                        rows[-1] |= {"type": "shot"}
                    else:
                        rows.append(common | {"type": "out"})
            if period == 1 and match % 3 > 0:  # or the lead would pass for the second half
                goal = {"team": f"Team {scorer}", "type": "shot", "goal": True}
                rows.append(common | examples[-1] | goal)
    return pd.DataFrame(rows).assign(time=lambda t: t.groupby(["match", "period"]).cumcount())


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
