"""Simulated passes."""

from dataclasses import replace

import numpy as np
import pandas as pd

from bayesfoot.data.kicks.reading import read_kicks
from bayesfoot.passing.models.families import pass_model
from bayesfoot.passing.situations import Situations

TRUE_VALUES = {
    "paper": {"sigma": 0.4, "lam": 3.5},
    "extended": {
        "sigma": 0.35,
        "lam": 10.0,
        "lam_opponent": 3.0,
        "reaction": 0.3,
        "reaction_opponent": 0.1,
        "sigma_growth": 1.0,
        "sigma_staleness": 0.4,
        "height_cost": 1.2,
        "loft_cost": 1.3,
        "loft_cost_opponent": 0.6,
        "forward_contest": 0.5,
        "stray_teammate": 0.02,
        "stray_opponent": 0.01,
        "stray_out": 0.01,
        "stray_loft": 1.0,
    },
}


def posterior_at(family, **changes):
    """A single set of parameters, in a typical match."""
    model = pass_model(family)
    values = TRUE_VALUES[family] | changes
    draws = {name: np.array([value]) for name, value in values.items()}
    return model.posterior(draws, np.random.default_rng(0))


def random_table(passes, seed, matches=1, a_side=7):
    """A kick table without results: players at random, and the ball sent roughly to a team-mate."""
    rng, rows = np.random.default_rng(seed), []
    for number in range(passes):
        key = {"match": f"m{number % matches}", "pass": str(number)}
        ball = rng.uniform([-40, -28], [40, 28])
        places = (ball + rng.normal(0, 14, (2 * a_side, 2))).clip([-52, -34], [52, 34])
        aim = places[0] + rng.normal(0, 2, 2) - ball
        velocity = aim / np.hypot(*aim) * rng.uniform(6, 22)
        vz = rng.uniform(3, 9) * (rng.random() < 0.3)
        launch = dict(zip(("x", "y", "vx", "vy"), (*ball, *velocity), strict=True))
        rows.append(key | launch | {"role": "ball", "vz": vz, "frame_age": rng.integers(2) * 0.7})
        rows.append(key | launch | {"role": "passer", "player": "passer", "vx": 0, "vy": 0})
        for j, (x, y) in enumerate(places):
            vx, vy = rng.normal(0, 2.2, 2).clip(-6, 6)
            who = {"role": "teammate" if j < a_side else "opponent", "player": f"p{j}"}
            rows.append(key | who | {"x": x, "y": y, "vx": vx, "vy": vy})
    return pd.DataFrame(rows)


def random_kicks(passes, seed, **options):
    return read_kicks(random_table(passes, seed, **options))


def with_simulated_results(kicks, posterior, rng):
    """The same kicks, with receivers and outcomes drawn under the posterior's first draw."""
    chances, players = posterior.chances(Situations.of(kicks)), kicks.players
    p = pd.Series(0.0, players.index)
    p[players["role"] != "passer"] = chances.received[0]
    total = p.groupby(players["kick"]).sum() + chances.out[0]
    beyond = (
        p.groupby(players["kick"]).cumsum()
        > (rng.random(len(kicks)) * total)[players["kick"]].to_numpy()
    )
    players = players.assign(received=beyond & (beyond.groupby(players["kick"]).cumsum() == 1))
    role = players[players["received"]].set_index("kick")["role"].reindex(kicks.passes.index)
    outcome = role.map({"teammate": "complete", "opponent": "intercepted"}).fillna("out")
    return replace(
        kicks, passes=kicks.passes.assign(outcome=outcome.astype("str")), players=players
    )
