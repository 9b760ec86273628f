"""Scales so near to metres that every place seems possible, such as yards about the centre spot."""

import numpy as np

from bayesfoot.data.notices import refusal, tell

_FEWEST_MOMENTS = 30
_OUTSIDE = 1.0  # m beyond a line
# Shares of moments with somebody outside. In real matches, that is at most 3% of the passes, and
# in yards 27% or more. Both kinds of line must show it, so that a bench or a set piece doesn't.
_PAST_GOAL_LINE, _PAST_TOUCHLINE, _PAST_EITHER = 0.02, 0.05, 0.2
_LONGEST_PITCH = 111.0  # m; international matches allow 110


def check_scale(furthest: np.ndarray, pitch: tuple[float, float], place: str) -> None:
    """`furthest` has the largest |x| and |y| among the players, at each of a match's moments."""
    furthest = np.unique(furthest, axis=0)  # one scene may be typed many times
    if len(furthest) < _FEWEST_MOMENTS:
        return
    size = "{:g} by {:g} m".format(*pitch)
    past_end, past_side = (furthest > np.divide(pitch, 2) + _OUTSIDE).T
    outside = (past_end | past_side).mean()
    is_all_round = past_end.mean() > _PAST_GOAL_LINE and past_side.mean() > _PAST_TOUCHLINE
    if is_all_round and outside > _PAST_EITHER:
        raise refusal(
            place,
            f"the coordinates aren't metres on a pitch of {size}: somebody is off it {outside:.0%} "
            "of the time, which looks like yards or a grid of 120 by 80. Convert them to metres "
            "or, if the pitch is larger, give its size",
        )
    if pitch[0] > _LONGEST_PITCH:
        tell(f"{place}: few pitches are {size}. If that is yards or a grid, convert it to metres.")
