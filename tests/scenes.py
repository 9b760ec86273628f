"""Simulated passes."""

from dataclasses import replace

import numpy as np
import pandas as pd

from bayesfoot.data.kicks.reading import read_kicks
from bayesfoot.passing.fits import pass_model
from bayesfoot.passing.models.meant.lanes import Lanes
from bayesfoot.passing.models.meant.targets import stated_targets
from bayesfoot.passing.models.meant.terms import UsualKick, features
from bayesfoot.passing.situations import Scenes, Situations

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
    return model.posterior(draws, np.random.default_rng(0), {})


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
        measured = {"vz": vz, "time": 1.0 + number, "frame_age": rng.integers(2) * 0.7}
        rows.append(key | launch | measured | {"role": "ball"})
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


def random_frames(passes, seed, matches=1, tracked=0.5):
    """A kick table in which each pass is meant for its first team-mate. A share has velocities."""
    table, rng = random_table(passes, seed, matches), np.random.default_rng(seed)
    number, is_ball = table["pass"].astype(int), table["role"] == "ball"
    table.loc[number >= tracked * passes, ["vx", "vy", "vz"]] = np.nan
    return table.assign(
        intended=(table["player"] == "p0").astype(int),
        period=1,
        time=(10.0 * (number // matches)).where(is_ball),
        header=(rng.random(len(table)) < 0.1).astype(int),
        visible=(rng.random(len(table)) < 0.8).astype(int),
        outcome=np.where(is_ball, "complete", None),
    )


def with_simulated_launches(kicks, posterior, rng):
    """The same scenes, with kicks and completions drawn under a posterior of `meant`'s first draw.

    A complete pass is received by its target, and a lost one by the first opponent.
    """
    scenes, passes = Scenes.of(kicks), kicks.passes
    lanes, weights = Lanes.of(scenes, stated_targets(kicks, scenes) > 0), posterior.coefficients[0]
    table, count, header = features(lanes), len(kicks), passes["header"].to_numpy()
    lofted = rng.logistic(size=count) < UsualKick.of(table, header, weights).log_odds_of_loft
    usual = UsualKick.of(table, lofted, weights)
    pace, aim = rng.standard_t(3, (2, count)) * np.exp([usual.log_pace_error, usual.log_aim_error])
    velocity = np.exp((usual.log_pace + pace).clip(-9, 9) + 1j * aim) * lanes.heading
    launch = {"vx": velocity.real, "vy": velocity.imag, "vz": 5.0 * lofted}
    launch = {name: np.where(passes["vx"].isna(), passes[name], x) for name, x in launch.items()}
    complete = rng.random(count) < posterior.arrives(posterior.prepare(lanes))[0]
    taker = np.where(complete, "p0", "p7")[kicks.players["kick"]]
    return replace(
        kicks,
        passes=passes.assign(outcome=np.where(complete, "complete", "intercepted"), **launch),
        players=kicks.players.assign(received=kicks.players["player"] == taker),
    )
