"""A table's times must be seconds from the start of each period."""

from collections import defaultdict

import numpy as np
import pandas as pd

from bayesfoot.data.events.columns import KICK_OFF_SECONDS, PASSES, SHEET, SHOOT_OUT_PERIOD
from bayesfoot.data.notices import matches_called, refusal, tell

_LONGEST_PERIOD = {1: 4200, 2: 4200, 3: 2400, 4: 2400}  # seconds, with any stoppages
_LONGEST_CLOCK = 3 * 3600  # a whole match's video
_MOST_FRAMES = 200_000  # a match at 25 frames a second
_QUICKEST_PASSING = 0.4  # seconds; the median from one pass to the next is 2 to 4
_LONG_HALF = 3300  # seconds
_AT_ONCE = 10  # seconds from one period's last event to the next one's first, on a stopwatch
_FEWEST_PASSES = 20  # from which the pace of play can be judged
_WANTED = "Give seconds from the start of each period"


class _UnclearError(ValueError):
    pass


def with_period_clocks(events: pd.DataFrame, place: str) -> pd.DataFrame:
    times, periods = events["time"].to_numpy(copy=True), events["period"].to_numpy()
    is_pass, is_play = events["type"].isin(PASSES), ~events["type"].isin(SHEET)
    flags = np.array([is_pass, is_play, events["type"] == "kick_off"])
    mended = defaultdict(list)
    for match, rows in events.groupby("match", sort=False).indices.items():
        time, period, (passes, play, kick_offs) = times[rows], periods[rows], flags[:, rows]
        try:
            if unit := _unit(time, period, passes):
                time = (time * 60).round(2) if unit == "minutes" else time / 1000
                mended[f"is in {unit}, and is read as such"].append(match)
            if (starts := _starts(time, period, play, kick_offs)).any():
                time = (time - starts[period]).round(3)
                mended["runs on through the match, and is restarted each period"].append(match)
        except _UnclearError as error:
            raise refusal(place, f"in match {match}, `time` {error}. {_WANTED}") from None
        times[rows] = time
    for what, matches in mended.items():
        tell(f"{place}: in {matches_called(matches)}, `time` {what}.")
    return events.assign(time=times)


def _unit(time: np.ndarray, period: np.ndarray, passes: np.ndarray) -> str | None:
    """By the pace of the passing, and the length of the match. None is seconds."""
    gaps = np.concatenate([np.diff(np.sort(time[passes & (period == p)])) for p in set(period)])
    pace, last = np.median(gaps) if gaps.size else np.inf, time.max()
    if last > _LONGEST_CLOCK and pace > 10:
        if _MOST_FRAMES < last <= 1000 * _LONGEST_CLOCK and pace >= 1000 * _QUICKEST_PASSING:
            return "milliseconds"
        raise _UnclearError(f"reaches {last:,.0f}, so its unit may be milliseconds or frames")
    if gaps.size < _FEWEST_PASSES or pace >= _QUICKEST_PASSING or not 0 < last <= 150:
        return None
    if 60 * pace < _QUICKEST_PASSING:
        raise _UnclearError("seems to be in whole minutes or a larger unit, which is too coarse")
    hundredths = (time % 1 * 100).round(6)
    if (hundredths % 1 == 0).all() and hundredths.max() < 60 and last >= 1:
        raise _UnclearError("seems to be in minutes, and 1.30 may be 90 seconds or 78")
    return "minutes"


def _starts(
    time: np.ndarray, period: np.ndarray, play: np.ndarray, kick_offs: np.ndarray
) -> np.ndarray:
    """What the clock showed when each period began, by its number."""
    starts, ended = np.zeros(SHOOT_OUT_PERIOD + 1), None
    for number in np.unique(period[play]):
        own = time[play & (period == number)]
        first, last = own.min(), own.max()
        if number == SHOOT_OUT_PERIOD:
            starts[number] = first if first > _LONGEST_PERIOD[1] else 0
        elif _runs_on(number, first, last, ended, has_run_on=bool(starts.any())):
            kick_off = time[kick_offs & (period == number)].min(initial=np.inf)
            starts[number] = _start(number, first, kick_off, ended)
        ended = last
    return starts


def _runs_on(period: int, first: float, last: float, ended: float | None, has_run_on: bool) -> bool:
    """A short clip from late in a period, even from added time, doesn't."""
    late = first - KICK_OFF_SECONDS[period]
    if last > _LONGEST_PERIOD[period] and first > (60 if period == 1 else 600):
        return True
    if period > 1 and late >= -1 and (last - first > 900 or (ended is not None and late <= 60)):
        return True
    if ended is None or not first >= ended >= 1200:
        return False
    # With few rows, a second half may well begin later than the first one ended.
    is_telling = last > _LONG_HALF or first - ended <= 6 * _AT_ONCE
    return has_run_on or (last - first >= 1200 and is_telling)


def _start(period: int, first: float, kick_off: float, ended: float | None) -> float:
    """The match clock is set to 45:00 at half time, but a stopwatch or a video just goes on."""
    nominal = KICK_OFF_SECONDS[period]
    late = first - nominal
    was_set_back = ended is not None and first < ended
    if period > 1 and late >= -1 and (late <= 5 or was_set_back):
        return nominal
    if kick_off - first <= 10:
        return kick_off
    if period > 1 and 0 <= late <= (60 if ended is None or ended <= nominal else 15):
        return nominal
    if ended is not None and 0 <= first - ended <= _AT_ONCE:
        return first
    raise _UnclearError(
        f"goes from {first:,.0f} in period {period}, so the clock seems to run on from before, "
        "and no `kick_off` shows when the period began"
    )
