"""Whom each pass was meant for. Where the table doesn't say, he is uncertain."""

import numpy as np
from scipy.special import softmax

from bayesfoot.data.kicks.reading import Kicks
from bayesfoot.passing.models.meant.lanes import Lanes
from bayesfoot.passing.models.meant.launches import Launches, UsualKick
from bayesfoot.passing.models.meant.scenes import Scenes
from bayesfoot.passing.models.meant.terms import features
from bayesfoot.passing.models.meant.unseen import unseen_shares
from bayesfoot.passing.situations import contenders

_NEGLIGIBLE = 0.02  # of the likeliest target's chance


def stated_targets(kicks: Kicks, scenes: Scenes, *, hindsight: bool = False) -> np.ndarray:
    """By (pass, slot), the share that `intended` gives each team-mate; all 0 if it gives none.

    With `hindsight`, a team-mate who received a pass with no stated target is taken to be it.
    The shares add up to 1, but for that of a team-mate whom the frame lacks.
    """
    players, row = contenders(kicks), scenes.teammates.row
    shares = np.nan_to_num(players["intended"].to_numpy(float))[row] * (row >= 0)
    if hindsight:
        received = players["received"].to_numpy()[row] & (row >= 0)
        shares = np.where(shares.any(axis=1, keepdims=True), shares, received)
    return _normalised(shares) * (1 - unseen_shares(kicks))[:, None]


def inferred_targets(
    kicks: Kicks, lanes: Lanes, log_choice: np.ndarray, coefficients: np.ndarray
) -> np.ndarray:
    """The same from how likely each lane is to be chosen and, if it was measured, from the kick.

    Neither tells the outcome. `lanes` are to all the team-mates of `kicks`.
    """
    launches = Launches.of(kicks, lanes)
    usual = UsualKick.of(features(lanes), launches.is_lofted, coefficients)
    scores = np.full((len(kicks), lanes.scenes.teammates.row.shape[1]), -1e9)
    scores[lanes.kick, lanes.slot] = log_choice + usual.log_density(launches)
    shares = softmax(scores, axis=1) * (scores > -1e9)
    return _normalised(shares * (shares >= _NEGLIGIBLE * shares.max(axis=1, keepdims=True)))


def _normalised(shares: np.ndarray) -> np.ndarray:
    return shares / np.maximum(shares.sum(axis=1, keepdims=True), 1e-12)
