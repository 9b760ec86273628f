"""Following players who aren't identified from frame to frame."""

from itertools import pairwise

import numpy as np

from bayesfoot.data.tracking.match import TOP_SPEED

_SLACK = 1.0  # m that a track may be out, beyond what running explains
_MEMORY = 0.3  # s over which a track's velocity is averaged


def follow(frame: np.ndarray, places: np.ndarray, time: np.ndarray) -> np.ndarray:
    """A track's number for each of one team's sightings, which are sorted by `frame`.

    `places` are complex, `x + iy`. There are as many tracks as the fullest frame needs. Each takes
    the sighting nearest to where it was heading, so players who cross keep their own.
    """
    from scipy.optimize import linear_sum_assignment  # slow to import, and seldom needed

    bounds = np.flatnonzero(np.diff(frame, prepend=-1, append=-1))
    count = np.diff(bounds).max()
    last, velocity = np.zeros(count, complex), np.zeros(count, complex)
    last_frame = np.full(count, -2)
    tracks = np.empty(len(frame), int)
    for start, stop in pairwise(bounds):
        now, here = frame[start], places[start:stop]
        step = max(time[now] - time[now - 1], 0.0)
        reach = TOP_SPEED * step + _SLACK
        miss = np.abs(here[:, None] - (last + velocity * step))
        live = (last_frame == now - 1) & (step > 0)
        # A newcomer takes an idle track, if there is one, and not one that has just lost its man.
        cost = np.where(live, np.where(miss <= reach, miss, 2 * reach), reach)
        rows, chosen = linear_sum_assignment(cost)
        followed = live[chosen] & (miss[rows, chosen] <= reach)
        surprise = here - last[chosen] - velocity[chosen] * step
        velocity[chosen] = followed * (velocity[chosen] + surprise / max(step, _MEMORY))
        last[chosen], last_frame[chosen], tracks[start:stop] = here, now, chosen
    return tracks
