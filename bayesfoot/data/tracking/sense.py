"""A table's match, checked against how football is played: its clock, scale and ends."""

from dataclasses import replace

import numpy as np

from bayesfoot.data.events.columns import KICK_OFF_SECONDS
from bayesfoot.data.notices import tell
from bayesfoot.data.scales import check_scale
from bayesfoot.data.tracking.match import TOP_SPEED, Tracking
from bayesfoot.errors import InputError
from bayesfoot.text import printable

_LONGEST_HALF = 3900.0  # s
_LONGEST_MATCH = 15_000.0  # s, with its breaks; later times are on some other clock
_BRISK = (0.6, TOP_SPEED)  # m/s; the speed that a tenth of strides exceed is about 4
_BALL_PACE = 3.0  # times a player's
_FRAMES_JUDGED = 5_000
_ENOUGH_STRIDES = 8
_MOMENT = 4.0  # s between the frames by which the scale is judged


def with_sense(tracking: Tracking, place: str) -> Tracking:
    """Puts right what has one reading, and refuses the rest."""
    tracking = replace(tracking, time=(tracking.time * _time_unit(tracking, place)).round(4))
    tracking = replace(tracking, time=_from_each_kick_off(tracking, place))
    _check_players_on_pitch(tracking, place)
    _check_pitch_stays(tracking, place)
    for period in tracking.periods:
        _check_opposite_ends(tracking, period, place)
    return tracking


def _time_unit(tracking: Tracking, place: str) -> float:
    """The seconds in one unit of `time`, as the players' speeds show it."""
    step = tracking.frame_step
    speed = _brisk_speed(tracking, tracking.xy)
    speed = speed or _brisk_speed(tracking, tracking.ball[:, None, :2]) / _BALL_PACE
    slow, fast = _BRISK
    if not speed or (slow if step >= 1 else 0) <= speed <= 2 * fast:
        return 1.0
    for name, unit in (("milliseconds", 0.001), ("minutes", 60.0)):
        if slow <= speed / unit <= fast and 0.008 <= step * unit <= 1.1:
            tell(f"{place}: `time` is in {name}, so it was turned into seconds.")
            return unit
    is_frames = speed < slow and step <= 50
    advice = "It looks like frame numbers: divide it by the frame rate." if is_frames else ""
    raise InputError(
        f"{place}: `time` isn't in seconds: frames are {step:g} apart, so that running would be "
        f"{speed:.2g} m/s. {advice}".strip()
    )


def _brisk_speed(tracking: Tracking, xy: np.ndarray) -> float:
    """In metres a unit of time; 0 if too little moves steadily to tell."""
    starts = np.flatnonzero(tracking.run[2:] == tracking.run[:-2])
    starts = starts[:: len(starts) // _FRAMES_JUDGED + 1]
    one, two = (np.linalg.norm(xy[starts + lag] - xy[starts], axis=-1) for lag in (1, 2))
    known = np.isfinite(one + two)
    if known.sum() < _ENOUGH_STRIDES:
        return 0.0
    stride, double = np.quantile([one[known], two[known]], 0.9, axis=1)
    # A run goes twice as far in two frames, and noise doesn't.
    return float(stride / tracking.frame_step) if double > 1.5 * stride else 0.0


def _from_each_kick_off(tracking: Tracking, place: str) -> np.ndarray:
    time, previous_end = tracking.time.copy(), np.nan
    for period, frames in tracking.periods.items():
        start, end = tracking.time[frames][[0, -1]]
        if kick_off := _kick_off(period, start, end, previous_end):
            time[frames] = (time[frames] - kick_off).round(4)
            tell(
                f"{place}: the clock runs on into period {period}, so {kick_off:g} s were taken "
                "off its times."
            )
        previous_end = end
    return time


def _kick_off(period: int, start: float, end: float, previous_end: float) -> float:
    """The time at which a period began, if that can't have been 0."""
    usual = KICK_OFF_SECONDS[period]
    if period == 1 or start > _LONGEST_MATCH:
        return 0.0
    if abs(start - usual) <= 1:
        return usual
    follows_at_once = previous_end > 30 and 0 <= start - previous_end <= 1
    follows_whole_period = start >= previous_end >= usual
    if follows_at_once or follows_whole_period:
        return start
    return usual if start >= usual and end > _LONGEST_HALF else 0.0


def _check_players_on_pitch(tracking: Tracking, place: str) -> None:
    frames = np.flatnonzero(tracking.in_play)[:: max(1, round(_MOMENT / tracking.frame_step))]
    furthest = np.nan_to_num(np.abs(tracking.xy[frames])).max(axis=1, initial=0)
    check_scale(furthest, (tracking.pitch_length, tracking.pitch_width), place)


def _check_pitch_stays(tracking: Tracking, place: str) -> None:
    x = tracking.xy[..., 0]
    moved, mirrored = np.abs(x[1:] - x[:-1]), np.abs(x[1:] + x[:-1])
    players = np.isfinite(moved).sum(axis=1)
    moved, mirrored = np.nansum(moved, axis=1), np.nansum(mirrored, axis=1)
    turns = (players >= 4) & (moved > 10 * players) & (mirrored < moved / 8)
    turns &= np.diff(tracking.period) == 0
    if turns.any():
        frame = turns.argmax() + 1
        raise InputError(
            f"{place}: everyone changes ends at {tracking.time[frame]:g} s of period "
            f"{tracking.period[frame]}, as if the direction of attack followed the ball. "
            "Give the places as they were on the day."
        )


def _check_opposite_ends(tracking: Tracking, period: int, place: str) -> None:
    frames = tracking.periods[period]
    x = tracking.xy[frames, :, 0]
    regular = np.isfinite(x).mean(axis=0) > 0.5
    mean_x, side = np.nanmean(x[:, regular], axis=0), tracking.side[regular]
    keeper = (tracking.players["position"] == "goalkeeper").to_numpy()[regular]
    sustained = np.ptp(tracking.time[frames]) >= 60  # longer than any corner
    goal_area = 0.29 * tracking.pitch_length  # within 22 m of the goal line, on a full pitch
    for way in (-1, 1):
        depth = way * mean_x
        teams = [np.sort(depth[side == team]) for team in (0, 1)]
        if set(side[keeper]) == {0, 1}:
            is_corner = not sustained and np.median(depth) > goal_area  # the keeper has gone up
            one_end = (depth[keeper] > goal_area).all() and not is_corner
        elif all(len(team) >= 11 and team[-1] > goal_area for team in teams):
            # Without positions, a goalkeeper is the one who stands apart.
            apart = all(team[-1] - team[-2] > 10 for team in teams)
            far_end_empty = all(team[1] - team[0] < 10 for team in teams)
            one_end = far_end_empty and (apart or (sustained and depth.min() > -goal_area))
        else:
            one_end = False
        if one_end:
            raise InputError(
                f"{place}: {printable(' and '.join(tracking.teams))} defend the same goal in "
                f"period {period}, as if each team were turned to one direction of attack. "
                "Give the places as they were on the day."
            )
