"""A pass to a team-mate whom the frame lacks. He and his marker are put where such players are.

benchmarks/freeze_frames.py measures the constants, on targets who were out of the camera's view.
"""

from dataclasses import replace

import numpy as np

from bayesfoot.data.kicks.directions import to_line
from bayesfoot.data.kicks.reading import Kicks
from bayesfoot.passing.models.meant.lanes import Lanes
from bayesfoot.passing.models.meant.scenes import NOWHERE, Scenes

LENGTH, INSIDE = 26.0, 2.0  # m: from the ball, but at least this far inside the lines
ROOM = 3.7  # m to his marker, who stands for all the opponents out of view
LOG_ROOM_FORWARD = -0.6  # added to its log, for a pass straight forward
_SHORTEST = 3.0  # m
_ROUNDING = 0.015  # of shares that were meant to add up to 1


def unseen_shares(kicks: Kicks) -> np.ndarray:
    """By pass, what `intended` leaves over for such a team-mate, if the pass has a direction."""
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
    is_his = slot == shares.shape[1] - 1
    s = replace(
        s,
        teammates=s.teammates.with_unseen(np.where(is_his, target, NOWHERE)),
        opponents=s.opponents.with_unseen(np.where(is_his, marker, NOWHERE)),
    )
    return Lanes(kick, slot, s), shares[kick, slot]


def _paths(kicks: Kicks) -> np.ndarray:
    """Only their directions may be used, since a pass's length gives its outcome away."""
    x, y, end_x, end_y = kicks.passes[["x", "y", "end_x", "end_y"]].to_numpy(float).T
    return end_x - x + 1j * (end_y - y)
