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


TEAMS, TURNS, CORRELATION = 8, 160, -0.6
FINISHING = {"conversion": 0.12, "penalty_share": 0.03, "penalty_conversion": 0.75}
FINISHING |= {"own_goal_rate": 0.008}
FINISHERS = np.linspace(-0.5, 0.5, TEAMS)  # in log-odds; the best keep the ball best too
AHEAD = 0.2  # what each goal of lead adds to those
STATE = {  # on p_k, w and the shot share
    "two or more down": (0.35, 0.4, -0.2),
    "one down": (0.2, 0.2, 0),
    "one up": (-0.2, -0.3, 0.3),
    "two or more up": (-0.3, 0, 0.3),
    "a player fewer": (-0.4, -0.3, -0.3),
    "a player more": (0.4, 0.3, 0.3),
    "at home": (0.15, 0.1, 0.25),
    "second half hour": (-0.1, 0, 0.1),
    "last half hour": (-0.25, -0.2, 0.2),
}
MOVED = ("p_k", "w", "shot_share")


def simulated_match(match, pair, quality, rng):
    today = 0.2 * rng.multivariate_normal([0, 0], [[1, CORRELATION], [CORRELATION, 1]], 3)
    goals, red_card, sent_off = [0, 0], rng.integers(2 * TURNS), rng.integers(2)
    for turn, side in np.ndindex(TURNS, 2):
        lead, phase = goals[side] - goals[1 - side], 3 * turn // TURNS
        extra = (turn > red_card) * (-1 if side == sent_off else 1)
        terms = [lead < -1, lead == -1, lead == 1, lead > 1, extra < 0, extra > 0, 0.5 - side]
        terms += [(phase == 1) - 1 / 3, (phase == 2) - 1 / 3]
        shifts = np.dot(terms, [*STATE.values()]) + today[:, side] + quality[pair[side]]
        effect = dict(zip(MOVED, shifts, strict=True), b_ratio=0)
        (length,), (outcome,) = play(*side_parameters("mixture", effect.get), 1, rng)
        penalty = outcome == "shot" and rng.random() < FINISHING["penalty_share"]
        odds = logit(FINISHING["conversion"]) + FINISHERS[pair[side]] + AHEAD * np.clip(lead, -2, 2)
        chance = FINISHING["penalty_conversion"] if penalty else expit(odds)
        goal, gift = (outcome == "shot") & (rng.random(2) < [chance, FINISHING["own_goal_rate"]])
        goals[side] += (scored := int(goal) + int(gift))
        half, seconds = divmod(5400 * (turn + 0.1) / TURNS, 2700)
        names = f"Team {pair[side]}", f"Team {pair[1 - side]}"
        ending = goal, penalty, goal and penalty, scored
        yield match, *names, half + 1, seconds, length, outcome, lead, extra, not side, *ending


def league_with_goals():
    """The possessions of a double round robin, whose scores follow from its own shots."""
    rng = np.random.default_rng(0)
    quality = np.outer(np.linspace(-1, 1, TEAMS), [0.3, 0.3, 0.2])
    fixtures = enumerate(permutations(range(TEAMS), 2))
    rows = [row for match, pair in fixtures for row in simulated_match(match, pair, quality, rng)]
    columns = "match team opponent period time length outcome lead extra_players home"
    columns += " goal penalty penalty_goal goals"
    return pd.DataFrame(rows, columns=columns.split()).assign(duration=10.0)
