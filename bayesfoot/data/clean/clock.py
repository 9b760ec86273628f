"""`time` is in seconds from the start of each period."""

from collections import defaultdict
from contextlib import suppress

import numpy as np
import pandas as pd

from bayesfoot.data.events.columns import KICK_OFF_SECONDS, PASSES, SHEET, SHOOT_OUT_PERIOD
from bayesfoot.data.notices import matches_called, refusal, tell
from bayesfoot.data.tracking.match import TOP_SPEED, Tracking

_LONGEST_PERIOD = {1: 4200, 2: 4200, 3: 2400, 4: 2400}  # seconds, with any stoppages
_LONGEST_CLOCK = 3 * 3600  # a whole match's video
_MOST_FRAMES = 200_000  # a match at 25 frames a second
_QUICKEST_PASSING = 0.4  # seconds; the median from one pass to the next is 2 to 4
_LONG_HALF = 3300  # seconds
_AT_ONCE = 10  # seconds from one period's last event to the next one's first, on a stopwatch
_FEWEST_PASSES = 20  # from which the pace of play can be judged
_BRISK = (0.6, TOP_SPEED)  # m/s; the speed that a tenth of strides exceed is about 4
_BALL_PACE = 3.0  # times a player's
_FRAMES_JUDGED, _FEWEST_STRIDES = 5_000, 8
_RESTARTED = "runs on through the match, and is restarted each period"


class _UnclearError(ValueError):
    pass


def period_clocks(rows: pd.DataFrame, types: pd.Series, place: str) -> np.ndarray:
    """The right `time` for events or kicks, which have `match, period, time` and these `types`."""
    times, periods = rows["time"].to_numpy(copy=True), rows["period"].fillna(0).to_numpy(int)
    flags = np.array([types.isin(PASSES), ~types.isin(SHEET), types == "kick_off"])
    mended = defaultdict(list)
    for match, own in rows.groupby("match", sort=False).indices.items():
        time, period, (passes, play, kick_offs) = times[own], periods[own], flags[:, own]
        try:
            if unit := _unit_by_pace(time, period, passes):
                time = (time * 60).round(2) if unit == "minutes" else time / 1000
                mended[f"is in {unit}, and is read as such"].append(match)
            if (starts := _starts(time, period, play, kick_offs)).any():
                time = (time - starts).round(3)
                mended[_RESTARTED].append(match)
        except _UnclearError as error:
            cause = f"`time` {error}. Give seconds from the start of each period"
            raise refusal(f"{place}, match {match}", cause) from None
        times[own] = time
    for what, matches in mended.items():
        tell(f"{place}: in {matches_called(matches)}, `time` {what}.")
    return times


def frame_clock(tracking: Tracking, place: str) -> np.ndarray:
    """The right `time` for frames. One that is unclear stays, as extraction finds any offset."""
    time, period = (tracking.time * _unit_by_speed(tracking, place)).round(4), tracking.period
    # Tracking runs for whole periods, so one that follows a whole one begins with its kick-off.
    is_late = np.roll(time, 1) >= pd.Series(period).map(KICK_OFF_SECONDS)
    kick_offs = (np.diff(period, prepend=0) > 0) & is_late.to_numpy()
    with suppress(_UnclearError):
        starts = _starts(time, period, np.ones(len(time), bool), kick_offs)
        if starts.any() and time.min() < _LONGEST_CLOCK:
            tell(f"{place}: `time` {_RESTARTED}.")
            return (time - starts).round(4)
    return time


def _unit_by_speed(tracking: Tracking, place: str) -> float:
    """The seconds in one unit of `time`, as the players' speeds show it."""
    step, (slow, fast) = tracking.frame_step, _BRISK
    speed = _brisk_speed(tracking, tracking.xy)
    speed = speed or _brisk_speed(tracking, tracking.ball[:, None, :2]) / _BALL_PACE
    if not speed or (slow if step >= 1 else 0) <= speed <= 2 * fast:
        return 1.0
    for name, unit in (("milliseconds", 0.001), ("minutes", 60.0)):
        if slow <= speed / unit <= fast and 0.008 <= step * unit <= 1.1:
            tell(f"{place}: `time` is in {name}, and is read as such.")
            return unit
    cause = f"frames are {step:g} apart, so that running would be {speed:.2g} m/s"
    advice = ". If it is frame numbers, divide it by the frame rate" * (speed < slow)
    raise refusal(place, f"`time` isn't in seconds: {cause}{advice}")


def _brisk_speed(tracking: Tracking, xy: np.ndarray) -> float:
    """In metres a unit of time; 0 if too little moves steadily to tell."""
    starts = np.flatnonzero(tracking.run[2:] == tracking.run[:-2])
    starts = starts[:: len(starts) // _FRAMES_JUDGED + 1]
    one, two = (np.linalg.norm(xy[starts + lag] - xy[starts], axis=-1) for lag in (1, 2))
    if (known := np.isfinite(one + two)).sum() < _FEWEST_STRIDES:
        return 0.0
    stride, double = np.quantile([one[known], two[known]], 0.9, axis=1)
    # A run goes twice as far in two frames, and noise doesn't.
    return float(stride / tracking.frame_step) if double > 1.5 * stride else 0.0


def _unit_by_pace(time: np.ndarray, period: np.ndarray, passes: np.ndarray) -> str | None:
    """By the pace of the passing, and the length of the match. None is seconds."""
    gaps = np.concatenate([np.diff(np.sort(time[passes & (period == p)])) for p in set(period)])
    pace, last = np.median(gaps) if gaps.size else np.inf, time.max()
    if last > _LONGEST_CLOCK and pace > 10:
        if _MOST_FRAMES < last <= 1000 * _LONGEST_CLOCK and pace >= 1000 * _QUICKEST_PASSING:
            return "milliseconds"
        raise _UnclearError(f"reaches {last:,.0f}, so its unit may be milliseconds or frames")
    if gaps.size < _FEWEST_PASSES or len(set(time)) < 3 or not 0 < last <= 150:
        return None
    if pace >= _QUICKEST_PASSING:
        if np.ptp(time) < gaps.size / 2 and (time % 0.5).any():
            raise _UnclearError(f"reaches only {last:g} in {passes.sum()} passes, as in minutes")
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
    """For each row, what the clock showed when its period began."""
    starts, ended = np.zeros(len(time)), np.nan
    for number in np.intersect1d(period[play], list(KICK_OFF_SECONDS)):
        own = time[play & (period == number)]
        first, last = own.min(), own.max()
        if number == SHOOT_OUT_PERIOD:
            starts[period == number] = first if first > _LONGEST_PERIOD[1] else 0
        elif _runs_on(number, first, last, ended, has_run_on=bool(starts.any())):
            kick_off = time[kick_offs & (period == number)].min(initial=np.inf)
            starts[period == number] = _start(number, first, last, kick_off, ended)
        ended = last
    return starts


def _runs_on(period: int, first: float, last: float, ended: float, has_run_on: bool) -> bool:
    """A short clip from late in a period doesn't. `ended` is NaN with no earlier period."""
    late = first - KICK_OFF_SECONDS[period]
    if last > _LONGEST_PERIOD[period] and first > (60 if period == 1 else 600):
        return True
    is_on_time = late <= (1 if np.isnan(ended) else 60)
    if period > 1 and late >= -1 and (is_on_time or last - first > 900):
        return True
    if ended > 30 and 0 <= first - ended <= 1 and last > first:
        return True
    # With few rows, a second half may well begin later than the first one ended.
    is_long = last > _LONG_HALF and (last - first >= 1200 or ended >= KICK_OFF_SECONDS[period])
    is_prompt = last - first >= 1200 and first - ended <= 6 * _AT_ONCE
    return first >= ended >= 1200 and (has_run_on or is_long or is_prompt)


def _start(period: int, first: float, last: float, kick_off: float, ended: float) -> float:
    """The match clock is set to 45:00 at half time, but a stopwatch or a video just goes on."""
    nominal = KICK_OFF_SECONDS[period]
    late = first - nominal if period > 1 else -np.inf
    if late >= -1 and (late <= 5 or first < ended):
        return nominal
    if kick_off - first <= 10:
        return kick_off
    could_be_set = not ended > nominal and last - nominal <= _LONG_HALF
    if late >= 0 and (late <= 15 or could_be_set):
        return nominal
    if 0 <= first - ended <= _AT_ONCE:
        return first
    raise _UnclearError(
        f"goes from {first:,.0f} in period {period}, so the clock seems to run on from before, "
        "and no `kick_off` shows when the period began"
    )
