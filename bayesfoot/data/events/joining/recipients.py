"""Who received each complete pass, where the files don't say."""

import numpy as np
import pandas as pd

from bayesfoot.data.events.columns import PASSES, RESTARTS, SHEET, STOPPAGES

_OFF_THE_BALL = SHEET | {"pressure", "keeper_off_line", "advantage"}
_LONGEST_WAIT = 30.0  # seconds; after that, some of the play is missing


def with_recipients(events: pd.DataFrame) -> pd.DataFrame:
    """A complete pass went to the team-mate who touched the ball next. `events` are in order.

    An opponent's challenge may be logged before that touch, but not his pass, or a stoppage.
    """
    rows = np.arange(len(events))
    types = events["type"]
    is_pass = types.isin(PASSES).to_numpy()
    is_unnamed = events["recipient"].isna().to_numpy()
    passes = rows[is_pass & is_unnamed & events["success"].fillna(False).to_numpy(bool)]
    if not passes.size:
        return events

    period = events.groupby(["match", "period"], sort=False).ngroup().to_numpy()
    team, player = (pd.factorize(events[name])[0] for name in ("team", "player"))
    time = events["time"].to_numpy()
    stops = types.isin(STOPPAGES | RESTARTS).to_numpy()
    touches = ~types.isin(_OFF_THE_BALL).to_numpy()
    # In each match one team is side 0, so two searches serve a whole season.
    side = team != pd.Series(team).groupby(period).transform("max").to_numpy()
    ends_wait = stops | is_pass | (types == "shot").to_numpy()
    following = np.where(
        side[passes],
        _next(ends_wait | (touches & side), passes),
        _next(ends_wait | (touches & ~side), passes),
    )
    received = (
        (period[following] == period[passes])
        & (team[following] == team[passes])
        & ~stops[following]
        & (player[following] != player[passes])
        & (time[following] - time[passes] <= _LONGEST_WAIT)
    )
    source = np.full(len(events), -1)
    source[passes[received]] = following[received]
    return events.assign(
        **{
            f"recipient{end}": events[f"recipient{end}"].mask(
                source >= 0, events[f"player{end}"].array.take(source, allow_fill=True)
            )
            for end in ("", "_id")
        }
    )


def _next(wanted: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """The first wanted row after each of `rows`, or that row itself if there is none."""
    found = np.append(np.flatnonzero(wanted), -1)[wanted.cumsum()[rows]]
    return np.where(found < 0, rows, found)
