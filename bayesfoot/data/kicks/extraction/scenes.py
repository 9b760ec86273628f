"""What became of each logged pass, and the kick table's rows for those that were followed."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from bayesfoot.data.events.columns import AIMED_PASSES, KICKS
from bayesfoot.data.kicks.columns import FASTEST_BALL, as_kick_table
from bayesfoot.data.kicks.extraction.synchronisation import NO_TOUCH
from bayesfoot.data.kicks.extraction.touches import LONGEST_PASS, Ending, Receptions, Touches
from bayesfoot.data.tracking.match import Tracking

_SHORTEST_WINDOW, LAUNCH_WINDOW = 0.2, 0.4  # s
_GRAVITY = 9.8  # m/s²
_AIRBORNE, _HEAD_HEIGHT = 0.5, 1.4  # m


def before_offside(events: pd.DataFrame) -> np.ndarray:
    """Which events are the last kick before an offside is given."""
    relevant = events[events["type"].isin([*KICKS, "offside"])]
    following = relevant.groupby("period")[["type", "time"]].shift(-1)
    flagged = (following["type"] == "offside") & (
        following["time"] - relevant["time"] <= LONGEST_PASS
    )
    return flagged.reindex(events.index, fill_value=False).to_numpy()


def followed_passes(tracking: Tracking, touches: Touches, kicks: pd.DataFrame) -> pd.DataFrame:
    """Every pass, with its frames, launch and outcome, or the `reason` why it has none."""
    timed = kicks[kicks["touch"] != NO_TOUCH]
    kicker = np.full(len(touches.frame), -1)
    kicker[timed["touch"]] = timed["who"]
    receptions = Receptions(tracking, touches, kicker)

    passes = kicks[kicks["type"].isin(AIMED_PASSES)].rename(columns={"time": "logged_time"})
    found = passes[passes["touch"] != NO_TOUCH]
    touch, passer, offside = (found[name].to_numpy() for name in ("touch", "who", "offside"))
    endings = pd.DataFrame(map(receptions.after, touch), found.index, Ending._fields)
    end, receiver = (endings[name].to_numpy(int) for name in ("frame", "receiver"))
    frame, out = touches.frame[touch], endings["out"].to_numpy(bool)
    doubt = endings["doubt"].astype("str")

    # The mean must not run on into the next kick, or into a ball that is frozen.
    window = np.clip(tracking.time[end] - tracking.time[frame], _SHORTEST_WINDOW, LAUNCH_WINDOW)
    velocity = launch_velocities(tracking, frame, window)
    closing = frame + np.ceil(window / tracking.frame_step - 0.01).astype(int)
    flight = np.append(touches.flight, -1)
    unbroken = flight[closing.clip(max=len(tracking))] == flight[frame]
    present = np.isfinite(tracking.xy[frame, :, 0])
    same_side = tracking.side[receiver] == tracking.side[passer]
    outcome = np.select([offside, out, same_side], ["offside", "out", "complete"], "intercepted")
    end = np.where(doubt.isna(), end, frame)
    doubt = doubt.mask(offside)
    receiver = np.where(offside, -1, receiver)
    faults = {
        "the ball isn't tracked just after the kick": ~unbroken,
        "the ball's speed is impossible": ~(np.linalg.norm(velocity, axis=1) < FASTEST_BALL),
        "nobody else is tracked at the kick": present.sum(axis=1) < 2,
        "the receiver isn't tracked at the kick": (receiver >= 0)
        & ~present[np.arange(len(frame)), receiver],
    }
    results = pd.DataFrame(velocity, found.index, ["vx", "vy", "vz"]).assign(
        frame=pd.array(frame, "Int64"),
        time=tracking.time[frame],
        distance=touches.distance[touch, passer].astype(float),
        end=end,
        receiver=receiver,
        outcome=outcome,
        reason=_first_true(faults, found.index).fillna(doubt),
    )
    unfound = {
        "its period isn't tracked": ~passes["period"].isin(tracking.periods),
        "its period couldn't be synchronised": passes["offset"].isna(),
        "it is outside the tracked time": ~passes["covered"],
        "the passer isn't among the tracked players": passes["who"] < 0,
        "the clocks can't be matched then, as at a jump or a cut": ~passes["placed"],
        "the ball or the passer isn't tracked then": ~passes["visible"],
        "no kick by the passer was found": passes["visible"],
    }
    passes = passes.join(results)
    missed = _first_true(unfound, passes.index).where(passes["touch"] == NO_TOUCH)
    return passes.assign(reason=passes["reason"].fillna(missed)).reset_index(drop=True)


def _first_true(reasons: Mapping[str, ArrayLike], index: pd.Index) -> pd.Series:
    first = np.select([np.asarray(holds) for holds in reasons.values()], list(reasons), "")
    return pd.Series(first, index, "str").where(first != "")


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
    order = np.concatenate([np.arange(len(balls)), kick]).argsort(kind="stable")
    table = pd.concat([as_kick_table(balls), as_kick_table(people)]).iloc[order]
    return table.astype({"period": "Int8"}).round(4).reset_index(drop=True)


def _curvature(tracking: Tracking, frame: np.ndarray, end: np.ndarray) -> np.ndarray:
    """How much longer the ball's path is than the straight line, seen from above."""
    ball = tracking.ball[:, :2].astype(float)
    seen = np.flatnonzero(np.isfinite(ball[:, 0]))
    travelled = np.zeros(len(ball))
    travelled[seen[1:]] = np.hypot(*np.diff(ball[seen], axis=0).T).cumsum()
    straight = np.hypot(*(ball[end] - ball[frame]).T)
    path = travelled[end] - travelled[frame]
    return (path / np.where(straight > 0, straight, np.nan) - 1).clip(0)
