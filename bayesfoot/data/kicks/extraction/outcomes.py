"""What became of each logged pass: its launch and its outcome, or why it is left out."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from bayesfoot.data.events.columns import AIMED_PASSES, KICKS
from bayesfoot.data.kicks.extraction.receptions import LONGEST_PASS, Receptions
from bayesfoot.data.kicks.extraction.scenes import LAUNCH_WINDOW, launch_velocities
from bayesfoot.data.kicks.extraction.synchronisation import NO_TOUCH
from bayesfoot.data.kicks.extraction.touches import Touches
from bayesfoot.data.kicks.faults import FASTEST_BALL
from bayesfoot.data.tracking.match import Tracking

_SHORTEST_WINDOW = 0.2  # s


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
    endings = [receptions.after(one) for one in touch]
    frame, end = touches.frame[touch], np.array([ending.frame for ending in endings], int)
    receiver = np.array([ending.receiver for ending in endings], int)
    doubt = pd.Series([ending.doubt for ending in endings], found.index, "str")
    out = np.array([ending.out for ending in endings], bool)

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
