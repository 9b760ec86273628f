"""Places are in metres from the centre spot.

Another scale isn't converted, since its numbers don't show which touchline is y = 0.
"""

from typing import Any

import numpy as np
import pandas as pd

from bayesfoot.data.events.columns import Pitch
from bayesfoot.data.notices import refusal, tell

FAR_OFF_PITCH = 15.0  # m; broadcast tracking puts real players up to 8 m off

_BESIDE_LINE = 5.0  # m; room for a corner or a throw-in
_LONGEST_SCALE = 130.0  # providers' scales end at 100, 105 or 120
_MANY_PLACES = 20
_FEWEST_MOMENTS = 30
# Shares of moments with somebody over 1 m outside. In real matches, that is at most 3% of the
# passes, and in yards 27% or more. Both kinds of line must show it, so that a bench doesn't.
_PAST_GOAL_LINE, _PAST_TOUCHLINE, _PAST_EITHER = 0.02, 0.05, 0.2
_LONGEST_PITCH = 111.0  # m; international matches allow 110


def wrong_scales(x: Any, y: Any, group: Any, pitch: tuple[Any, Any], fewest: int) -> pd.Series:
    """For each group of places that aren't metres from the centre spot, the reason to think so.

    `group` numbers the places from 0, by their match or their scene. The `pitch`'s length and
    width are each a number, or one for each place. It takes the `fewest` places to show fractions.
    """
    x, y, group = (np.asarray(values) for values in (x, y, group))
    size, past_end = np.fmax(abs(x), abs(y)), abs(x) - pitch[0] / 2
    past_side = abs(y) - pitch[1] / 2

    def count(is_so: np.ndarray) -> np.ndarray:
        return np.bincount(group, is_so)

    total = count(size >= 0)
    is_beside = [count((past_side > _BESIDE_LINE) & (way * y > 0)) for way in (-1, 1)]
    some = np.maximum(total / 100, 2)
    suspicions = {
        "centimetres or another small unit": count(size > _LONGEST_SCALE) > total / 2,
        "fractions of the pitch": (count(size > 1.5) <= total / 100) & (count(size > 0) >= fewest),
        "distances from a corner, or a scale of 0 to 100": (
            (count(np.fmin(x, y) < -_BESIDE_LINE) <= total / 100)
            & (count(np.fmax(past_end, past_side) > _BESIDE_LINE) >= some)
        ),
        # A bench lies along one touchline, and not along both.
        "a scale of −50 to 50, or x and y exchanged": (
            (np.minimum(*is_beside) >= some) & (count(past_end > 3) < some)
        ),
        "another unit, or a larger pitch": (
            count((past_end > _BESIDE_LINE) | (past_side > FAR_OFF_PITCH))
            > np.maximum(total, _MANY_PLACES) / 10
        ),
    }
    looks = np.select(list(suspicions.values()), list(suspicions), "")
    reason = (
        "the coordinates aren't metres from the centre spot: x runs from {:.4g} to {:.4g} and y "
        "from {:.4g} to {:.4g}, which looks like {}"
    )
    reasons = {}
    for number in np.flatnonzero(looks):
        spans = [end(axis[group == number]) for axis in (x, y) for end in (np.nanmin, np.nanmax)]
        reasons[number] = reason.format(*spans, looks[number])
    return pd.Series(reasons, dtype="str")


def check_not_yards(furthest: np.ndarray, pitch: Pitch, place: str) -> None:
    """Refuse a scale so near to metres that each place seems possible.

    `furthest` has the largest |x| and |y| at each of a match's moments.
    """
    furthest = np.unique(furthest, axis=0)  # one scene may be typed many times
    if len(furthest) < _FEWEST_MOMENTS:
        return
    past_end, past_side = (furthest > np.divide(pitch, 2) + 1).T
    outside = (past_end | past_side).mean()
    is_all_round = past_end.mean() > _PAST_GOAL_LINE and past_side.mean() > _PAST_TOUCHLINE
    if is_all_round and outside > _PAST_EITHER:
        raise refusal(
            place,
            f"the coordinates aren't metres: play is off the pitch {outside:.0%} of the time, "
            "which looks like yards or a grid of 120 by 80. Convert them to metres or, for kicks "
            "or tracking on a larger pitch, give its size",
        )
    if pitch[0] > _LONGEST_PITCH:
        size = "{:g} by {:g} m".format(*pitch)
        tell(f"{place}: few pitches are {size}. If that is yards or a grid, convert it to metres.")


def beyond_lines(x: Any, y: Any, pitch: tuple[Any, Any]) -> Any:
    """How many metres outside the pitch each place is; negative inside it."""
    return np.maximum(abs(x) - pitch[0] / 2, abs(y) - pitch[1] / 2)
