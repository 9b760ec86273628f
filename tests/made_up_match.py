"""A made-up match in which 22 players stand still and pass, so that every truth is known."""

import numpy as np
import pandas as pd

STEP = 0.04
SPEED = 12.0
PLAYERS = [f"{team} {shirt}" for team in ("red", "blue") for shirt in range(1, 12)]


def places():
    """Red defends the goal at −x. Nobody stands in another's way for long."""
    rng = np.random.default_rng(3)
    grid = np.array([(x, y) for x in np.linspace(-40, 40, 6) for y in np.linspace(-27, 27, 4)])
    return grid[1:23] + rng.uniform(-3, 3, (22, 2))


def play(passes=40, seed=0, period=1, last_goes_out=False):
    """The tracking table, the events at their true times, and each pass's true `vx, vy, to`."""
    rng, standing = np.random.default_rng(seed), places() * (1 if period == 1 else -1)
    holder, ball, rows = 8, [], []
    for number in range(passes):
        ball += [standing[holder]] * rng.integers(25, 75)
        apart = np.hypot(*(standing - standing[holder]).T)
        to = rng.choice(np.argsort(apart)[1:5])
        target = standing[to]
        if goes_out := last_goes_out and number == passes - 1:
            target = np.array([standing[holder][0] + 8, 38.0])
        frames = round(np.hypot(*(target - standing[holder])) / SPEED / STEP)
        vx, vy = (target - standing[holder]) / (frames * STEP)
        name = PLAYERS[holder]
        receiver = None if goes_out else PLAYERS[to]
        rows.append((f"{period}-{number}", len(ball) * STEP, name, vx, vy, receiver, frames * STEP))
        ball += list(np.linspace(standing[holder], target, frames, endpoint=False))
        holder = to
    ball += [target] * 50
    xy = np.concatenate([np.tile(standing, (len(ball), 1, 1)), np.array(ball)[:, None]], axis=1)
    tracking = pd.DataFrame(
        {
            "match": "m1",
            "period": period,
            "time": (np.arange(len(ball)) * STEP).round(2).repeat(23),
            "player": [*PLAYERS, "ball"] * len(ball),
            "team": [*["red"] * 11, *["blue"] * 11, None] * len(ball),
            "x": xy[..., 0].ravel(),
            "y": xy[..., 1].ravel(),
            "z": [*[np.nan] * 22, 0.1] * len(ball),
        }
    )
    events = pd.DataFrame(rows, columns=["event", "time", "player", "vx", "vy", "to", "duration"])
    team = events["player"].str.split().str[0]
    return tracking, events.assign(match="m1", period=period, team=team, type="pass")
