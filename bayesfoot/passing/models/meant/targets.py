"""Whom each pass was meant for: as the table states, as the scene and the kick imply, or somebody
whom the frame lacks.

A team-mate out of view, and a marker, are put where such players usually are.
benchmarks/freeze_frames.py measures those constants.
"""

from dataclasses import replace

import numpy as np
from scipy.special import softmax

from bayesfoot.data.kicks.directions import to_line
from bayesfoot.data.kicks.reading import Kicks
from bayesfoot.passing.models.meant.lanes import Lanes
from bayesfoot.passing.models.meant.terms import Launches, UsualKick, features
from bayesfoot.passing.situations import NOWHERE, Scenes, contenders

LENGTH, INSIDE = 26.0, 2.0  # m: from the ball, but at least this far inside the lines
ROOM = 3.7  # m to the marker, who stands for all the opponents out of view
LOG_ROOM_FORWARD = -0.6  # added to its log, for a pass straight forward
_SHORTEST = 3.0  # m
_ROUNDING = 0.015  # of shares that were meant to add up to 1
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
    """By (pass, slot), the chance of each target, from the lanes' appeal and any measured kick.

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


def unseen_shares(kicks: Kicks) -> np.ndarray:
    """By pass, what `intended` leaves over for a team-mate out of view, given a direction."""
    stated = np.bincount(kicks.players["kick"], kicks.players["intended"].fillna(0), len(kicks))
    return (1 - stated) * ((stated > 0) & (stated < 1 - _ROUNDING) & (abs(_paths(kicks)) > 0))


def meant_lanes(kicks: Kicks, scenes: Scenes, shares: np.ndarray) -> tuple[Lanes, np.ndarray]:
    """The lanes that the passes may have been meant for, with the chance of each.

    `shares` are those of the team-mates in the frames, by (pass, slot).
    """
    if not (unseen := unseen_shares(kicks) * shares.any(axis=1)).any():
        return Lanes.of(scenes, shares > 0), shares[shares > 0]
    shares = np.column_stack([shares, unseen])
    kick, slot = np.nonzero(shares)
    s, heading = scenes.take(kick), np.exp(1j * np.angle(np.nan_to_num(_paths(kicks)[kick])))
    length = (to_line(s.ball, heading, s.corner_flag) - INSIDE).clip(_SHORTEST, LENGTH)
    target = s.ball + heading * length
    marker = target + 1j * heading * ROOM * np.exp(LOG_ROOM_FORWARD * heading.real)
    is_unseen = slot == shares.shape[1] - 1
    s = replace(
        s,
        teammates=s.teammates.with_unseen(np.where(is_unseen, target, NOWHERE)),
        opponents=s.opponents.with_unseen(np.where(is_unseen, marker, NOWHERE)),
    )
    return Lanes(kick, slot, s), shares[kick, slot]


def _paths(kicks: Kicks) -> np.ndarray:
    """Only their directions may be used, since a pass's length gives its outcome away."""
    x, y, end_x, end_y = kicks.passes[["x", "y", "end_x", "end_y"]].to_numpy(float).T
    return end_x - x + 1j * (end_y - y)
