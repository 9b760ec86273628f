"""Frames that may show another moment or player than the pass's, which make the largest regrets.

`benchmarks/options_advice.py` counts how often each doubt arises.
"""

import numpy as np
import pandas as pd

from bayesfoot.data.kicks.directions import ASTRAY
from bayesfoot.data.kicks.reading import Kicks
from bayesfoot.passing.measures.rating import RatedOptions
from bayesfoot.passing.models.meant.launches import Launches

RARE_CHOICE = 0.02  # one played pass in 40 is less likely than this to be picked
SURE_TARGET = 0.75
GOAL_AREA = 9.16  # m, half its width
SPELL, SHORTEST_SPELL = 21, 8  # passes
LEAST_SENSE = 1 / 3  # where real choices have about 1, and those under swapped names less than 0


def doubts(
    kicks: Kicks, options: RatedOptions, chosen: np.ndarray, share: np.ndarray
) -> pd.DataFrame:
    """For each of the `chosen` options, which doubts arise. `share` is its chance of being so."""
    lanes = options.lanes.take(chosen)
    s, passers = lanes.scenes, kicks.players[kicks.players["role"] == "passer"].iloc[lanes.kick]
    reach = abs(passers["x"].to_numpy() + 1j * passers["y"].to_numpy() - s.ball)
    from_flag = s.corner_flag - s.ball.real - 1j * abs(s.ball.imag)
    is_cross = kicks.passes["type"].eq("cross").to_numpy()[lanes.kick]
    found = {
        "passer unseen": ~passers["visible"].to_numpy(bool, na_value=True),
        "target unseen or unsure": lanes.of_target(s.teammates.is_unseen) | (share < SURE_TARGET),
        "ball not his": reach
        > abs(s.teammates.place - s.ball[:, None]).min(axis=1).clip(0, ASTRAY),
        "not where such a pass is": (s.is_corner & (abs(from_flag) > ASTRAY))
        | (s.is_throw_in & (from_flag.imag > ASTRAY))
        | (is_cross & ((s.ball.real < 0) | (abs(s.ball.imag) < GOAL_AREA))),
        "struck away from the target": abs(Launches.of(kicks, lanes).angle) > np.pi / 2,
        "rare choice": options.p_choice[chosen] < RARE_CHOICE,
    }
    return pd.DataFrame({name: arises & ~s.is_typed for name, arises in found.items()}, lanes.kick)


def sense(options: RatedOptions, chosen: np.ndarray) -> np.ndarray:
    """How much likelier each choice is than a random one, in logs, less the least to expect."""
    kick, p = options.lanes.kick, options.p_choice
    above_chance = np.log(p * np.bincount(kick)[kick] + 0.01)
    return above_chance[chosen] - LEAST_SENSE * np.bincount(kick, p * above_chance)[kick[chosen]]


def is_misnamed(passes: pd.DataFrame, sense: pd.Series) -> pd.Series:
    """Whether each pass is in a spell of choices that look random, as they do if names are swapped.

    `sense` is missing for a pass that can't tell.
    """
    timed = passes.assign(sense=sense).dropna(subset=["sense", "time"]).sort_values("time")
    spells = timed.groupby(["match", "period"], dropna=False, observed=True)["sense"]
    mean = spells.transform(lambda own: own.rolling(SPELL, SHORTEST_SPELL, center=True).mean())
    return mean.reindex(passes.index) < 0
