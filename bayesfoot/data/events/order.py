"""Where events stand in the order of play, as arrays."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

type Mask = NDArray[np.bool_]
type Rows = NDArray[np.intp]

PERIOD_SPAN = 1e6  # seconds; longer than any period


def rising_clock(events: pd.DataFrame) -> np.ndarray:
    """The period and the time as one number, by which a match's moments can be compared."""
    return PERIOD_SPAN * events["period"].to_numpy(float) + events["time"].to_numpy(float)


def period_numbers(events: pd.DataFrame) -> Rows:
    """For events in the order of play, a number that rises with each period of each match."""
    return events.groupby(["match", "period"], sort=False).ngroup().to_numpy()


def next_in_period(wanted: Mask, period: Rows) -> tuple[Rows, Mask]:
    """For each event, the next wanted one in its period, and whether there is one.

    Where there is none, the period's last event stands in.
    """
    candidates = np.append(np.flatnonzero(wanted), len(wanted))
    following = candidates[wanted.cumsum()]
    last_of_period = np.searchsorted(period, period, side="right") - 1
    return np.minimum(following, last_of_period), following <= last_of_period
