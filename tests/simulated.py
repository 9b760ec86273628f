"""Simulated leagues with known parameters. Nothing here uses the package's own formulas."""

from itertools import permutations

import numpy as np
import pandas as pd
from scipy.special import expit, logit

LEAGUE = {"p_k": 0.78, "w": 0.65, "b_ratio": 0.4, "shot_share": 0.08}
SPREADS = {
    "sd_team_p_k": 0.25,
    "sd_opponent_p_k": 0.15,
    "sd_match_p_k": 0.18,
    "sd_team_w": 0.35,
    "sd_opponent_w": 0.1,
    "sd_match_w": 0.3,
    "sd_team_b_ratio": 0.3,
    "sd_team_shot_share": 0.2,
    "sd_opponent_shot_share": 0.2,
}
SHOT_STEPS = {3: 0.5, 5: 0.8}


def side_parameters(family, effect):
    """p_k, b, w and the shot hazard as a function of x, given a side's effects on the logits."""
    value = {name: expit(logit(level) + effect(name)) for name, level in LEAGUE.items()}
    p_k, b = value["p_k"], value["p_k"] * value["b_ratio"]
    w = {
        "simple": 1.0,
        "adjusted": p_k / (1 - p_k) / (p_k / (1 - p_k) + b / (1 - b)),
        "mixture": value["w"],
    }[family]

    def hazard(x):
        step = np.select([x >= 5, x >= 3], [SHOT_STEPS[5], SHOT_STEPS[3]], 0) * (
            family == "mixture"
        )
        return (1 - p_k) * expit(logit(value["shot_share"]) + step)

    return p_k, b, w, hazard


def play(p_k, b, w, hazard, possessions, rng):
    """Draws each possession's kind and length, and then whether its last action was a shot."""
    length = rng.geometric(1 - np.where(rng.random(possessions) < w, p_k, b))
    settled, scrappy = w * p_k ** (length - 1), (1 - w) * b ** (length - 1)
    ending = (settled * (1 - p_k) + scrappy * (1 - b)) / (settled + scrappy)
    return length, np.where(rng.random(possessions) < hazard(length) / ending, "shot", "loss")


def simulated_league(family, seed, teams=12, possessions=170):
    """A double round robin's possessions, and each team's true values."""
    rng = np.random.default_rng(seed)
    names = [f"Team {i:02}" for i in range(teams)]
    effects = {}
    for key, spread in SPREADS.items():
        drawn = rng.normal(0, spread, teams)
        effects[key] = drawn - drawn.mean()

    def effect(level, name, team):
        return effects.get(f"sd_{level}_{name}", np.zeros(teams))[team]

    sides = []
    for match, pair in enumerate(permutations(range(teams), 2)):
        for team, opponent in (pair, pair[::-1]):
            side = {
                name: effect("team", name, team)
                + effect("opponent", name, opponent)
                + rng.normal(0, SPREADS.get(f"sd_match_{name}", 0))
                for name in LEAGUE
            }
            length, outcome = play(*side_parameters(family, side.get), possessions, rng)
            keys = {"match": f"{match:03}", "team": names[team], "opponent": names[opponent]}
            sides.append(pd.DataFrame(keys | {"length": length, "outcome": outcome}))

    truth, x = [], np.arange(1, 400)
    for team in range(teams):
        own = {name: effect("team", name, team) for name in LEAGUE}
        p_k, b, w, hazard = side_parameters(family, own.get)
        survival = w * p_k ** (x - 1) + (1 - w) * b ** (x - 1)
        p_s = (hazard(x) * survival).sum() / survival.sum()
        truth.append({"p_k": p_k, "b": b, "w": w, "p_s": p_s, "mean_length": survival.sum()})
    played = pd.concat(sides, ignore_index=True).assign(period=1, time=0.0, duration=10.0)
    return played, pd.DataFrame(truth, index=names)
