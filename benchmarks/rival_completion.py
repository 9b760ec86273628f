"""Times accessible-space on one kick table, and prints the seconds. `pass_speed.py` runs this in
another environment, since that package needs pandas < 3.
"""

import sys
import timeit

import accessible_space
import pandas as pd

rows = pd.read_csv(sys.argv[1])
rows = rows.assign(
    frame_id=rows["pass"], player_id=rows["player"].fillna("ball"), team_id=rows["team"]
)
balls, passers = (rows[rows["role"] == role].set_index("pass") for role in ("ball", "passer"))
passes = balls[["frame_id", "x", "y"]].join(passers[["player_id", "team_id"]])
passes = passes.assign(x_target=balls["x"] + balls["vx"], y_target=balls["y"] + balls["vy"])
passes = passes.reset_index(drop=True)
tracking = rows[["frame_id", "player_id", "team_id", "x", "y", "vx", "vy"]]


def complete() -> None:
    accessible_space.get_expected_pass_completion(passes, tracking, use_progress_bar=False)


print(min(timeit.repeat(complete, number=1, repeat=7)))
