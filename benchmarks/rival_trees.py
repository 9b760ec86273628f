"""Boosted trees on the inputs of the `events` pass model. `event_model.py` runs this, in another
environment if need be: python rival_trees.py PASSES.parquet PREDICTIONS.csv
"""

import sys

import numpy as np
import pandas as pd
from sklearn.ensemble import HistGradientBoostingClassifier

passes = pd.read_parquet(sys.argv[1])
names = ["kind", "position", "previous", "before_that", "team", "opponent"]
numbers = ["x", "y", "direction", "wait", "came_x", "came_y", "number", "held", "minute"]
inputs = passes[[*names, *numbers, "lead", "extra_players", "at_home"]].assign(
    width=passes["y"].abs(),
    forward=np.cos(passes["direction"]),
    outward=np.sin(passes["direction"]) * np.sign(passes["y"]),
    came=np.hypot(passes["came_x"], passes["came_y"]),
    turn=np.cos(passes["direction"] - np.arctan2(passes["came_y"], passes["came_x"])),
)
inputs, is_first = inputs.astype(dict.fromkeys(names, "category")), passes["is_first"]
trees = HistGradientBoostingClassifier(
    learning_rate=0.05, max_iter=1000, min_samples_leaf=100, n_iter_no_change=20, random_state=1
)
trees.fit(inputs[is_first], passes["complete"][is_first])
pd.DataFrame({"p": trees.predict_proba(inputs[~is_first])[:, 1]}).to_csv(sys.argv[2], index=False)
