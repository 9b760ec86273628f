"""The kick table's rows for passes whose frames are known."""

import numpy as np
import pandas as pd

from bayesfoot.data.kicks.columns import COLUMNS
from bayesfoot.data.tracking.match import Tracking

LAUNCH_WINDOW = 0.4  # s
_GRAVITY = 9.8  # m/s²
_AIRBORNE = 0.5  # m
_HEAD_HEIGHT = 1.4  # m


def launch_velocities(tracking: Tracking, frame: np.ndarray, window: np.ndarray) -> np.ndarray:
    """The ball's mean velocity over the `window` seconds after each frame, as (passes, 3).

    Upwards, gravity's share is added back where the ball is then in the air; otherwise it is 0.
    """
    ball, last = tracking.ball.astype(float), len(tracking) - 1
    # One rising clock for the whole match, on which a time can be looked up.
    clock = np.concatenate([[0], np.abs(np.diff(tracking.time)).cumsum()])
    after = np.searchsorted(clock, clock[frame] + window - 1e-4).clip(1, last)
    share = (clock[frame] + window - clock[after - 1]) / (clock[after] - clock[after - 1])
    then = ball[after - 1] + share[:, None] * (ball[after] - ball[after - 1])
    velocity = (then - ball[frame]) / window[:, None]
    rising = velocity[:, 2] + _GRAVITY * window / 2
    velocity[:, 2] = np.where((then[:, 2] > _AIRBORNE) & np.isfinite(rising), rising, 0)
    return velocity


def kick_table(tracking: Tracking, passes: pd.DataFrame, players: pd.DataFrame) -> pd.DataFrame:
    """Each pass's ball, then its players, with the passer's team attacking towards +x.

    `passes` has `match, pass, type, who, frame, end, target, receiver, outcome, vx, vy, vz`, and
    `players` the `player, player_id, team, position` by which each tracked player is known.
    """
    frame, end, passer, receiver = (
        passes[name].to_numpy(int) for name in ("frame", "end", "who", "receiver")
    )
    period = tracking.period[frame]
    turn = np.where(tracking.side[passer] == 0, 1.0, -1.0)
    for number in np.unique(period):
        turn[period == number] *= tracking.direction(tracking.teams[0], int(number))

    start, finish = tracking.ball[frame].astype(float), tracking.ball[end].astype(float)
    by_hand = (passes["type"] == "throw_in").to_numpy()
    by_hand = by_hand | (players["position"] == "goalkeeper").to_numpy()[passer]
    balls = passes[["match", "pass", "type", "outcome", "vz"]].assign(
        role="ball",
        x=start[:, 0] * turn,
        y=start[:, 1] * turn,
        z=np.nan_to_num(start[:, 2]).clip(0),
        vx=passes["vx"] * turn,
        vy=passes["vy"] * turn,
        pitch_length=tracking.pitch_length,
        pitch_width=tracking.pitch_width,
        header=(start[:, 2] > _HEAD_HEIGHT) & ~by_hand,
        period=period,
        time=tracking.time[frame],
        frame_age=0.0,
        duration=np.where(end > frame, tracking.time[end] - tracking.time[frame], np.nan),
        curvature=_curvature(tracking, frame, end),
        end_x=np.where(end > frame, finish[:, 0] * turn, np.nan),
        end_y=np.where(end > frame, finish[:, 1] * turn, np.nan),
    )

    kick, who = np.nonzero(np.isfinite(tracking.xy[frame]).all(axis=2))
    x, y = tracking.xy[frame[kick], who].T * turn[kick]
    vx, vy = tracking.velocities(frame)[kick, who].T * turn[kick]
    role = (who == passer[kick]).astype(int) + (tracking.side[who] == tracking.side[passer[kick]])
    target = passes["target"].to_numpy(int)
    is_target = (who == target[kick]) & (role == 1)
    people = players.iloc[who].reset_index(drop=True)
    people = people.assign(
        **{name: passes[name].array.take(kick) for name in ("match", "pass")},
        role=pd.array(["opponent", "teammate", "passer"], "str").take(role),
        x=x,
        y=y,
        vx=vx,
        vy=vy,
        visible=tracking.visible[frame[kick], who],
        intended=is_target * 1.0 if is_target.any() else np.nan,
        received=who == receiver[kick],
    )
    flags = {"header": "Int8", "period": "Int8"}
    table = pd.concat([balls.astype(flags), people.astype({"visible": "Int8", "received": "Int8"})])
    order = np.concatenate([np.arange(len(balls)), kick]).argsort(kind="stable")
    table = table.iloc[order][[column.name for column in COLUMNS]]
    return table.round(4).reset_index(drop=True)


def _curvature(tracking: Tracking, frame: np.ndarray, end: np.ndarray) -> np.ndarray:
    """How much longer the ball's path is than the straight line, seen from above."""
    ball = tracking.ball[:, :2].astype(float)
    seen = np.flatnonzero(np.isfinite(ball[:, 0]))
    travelled = np.zeros(len(ball))
    travelled[seen[1:]] = np.hypot(*np.diff(ball[seen], axis=0).T).cumsum()
    straight = np.hypot(*(ball[end] - ball[frame]).T)
    path = travelled[end] - travelled[frame]
    return (path / np.where(straight > 0, straight, np.nan) - 1).clip(0)
