"""How many players are tracked at each pass, against how many were on the pitch."""

import numpy as np
import pandas as pd

from bayesfoot.data.events.columns import SHEET
from bayesfoot.data.events.score import score_at
from bayesfoot.data.tracking.match import Tracking


def attendance(
    tracking: Tracking, passes: pd.DataFrame, teams: tuple[str, ...], events: pd.DataFrame
) -> pd.DataFrame:
    """For each pass: the `players` who have a place, those `seen`, and those `missing`.

    `passes` has `match, period, logged_time, frame`. `teams` are the tracked ones, as logged.
    """
    frame = passes["frame"].to_numpy(int)
    present = np.isfinite(tracking.xy[frame]).all(axis=2)
    events = events.assign(player=events["player"].fillna(events["player_id"]), goal=False)
    # However short the log, one who takes no part in it is taken to be booked on the bench.
    takes_part = events["player"].isin(events["player"][~events["type"].isin(SHEET)])
    events = events[takes_part | events["player"].isna()]
    sides = score_at(events, passes.assign(time=passes["logged_time"], team=teams[0]))
    missing = sum(
        (sides[name].to_numpy() - present[:, tracking.side == side].sum(axis=1)).clip(0)
        for side, name in enumerate(("players", "opponent_players"))
    )
    seen = (present & tracking.visible[frame]).sum(axis=1)
    counts = {"players": present.sum(axis=1), "seen": seen, "missing": missing}
    return pd.DataFrame(counts, passes.index, dtype="Int64")
