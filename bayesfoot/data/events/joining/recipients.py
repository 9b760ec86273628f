"""Who received each complete pass, where the files don't say."""

import numpy as np
import pandas as pd

from bayesfoot.data.events.columns import PASSES, RESTARTS, SHEET, STOPPAGES
from bayesfoot.data.events.order import next_in_period, period_numbers

_OFF_THE_BALL = SHEET | {"pressure", "keeper_off_line", "advantage"}
_LONGEST_WAIT = 30.0  # seconds; after that, some of the play is missing


def with_recipients(events: pd.DataFrame) -> pd.DataFrame:
    """A complete pass went to the team-mate who touched the ball next. `events` are in order.

    An opponent's challenge may be logged before that touch, but not his pass, or a stoppage.
    """
    types = events["type"]
    is_pass = types.isin(PASSES).to_numpy()
    is_unnamed = events["recipient"].isna().to_numpy()
    passes = np.flatnonzero(is_pass & is_unnamed & events["success"].fillna(False).to_numpy(bool))
    if not passes.size:
        return events

    period = period_numbers(events)
    team, player = (pd.factorize(events[name])[0] for name in ("team", "player"))
    time = events["time"].to_numpy()
    stops = types.isin(STOPPAGES | RESTARTS).to_numpy()
    touches = ~types.isin(_OFF_THE_BALL).to_numpy()
    # In each match one team is side 0, so two searches serve a whole season.
    side = team != pd.Series(team).groupby(period).transform("max").to_numpy()
    ends_wait = stops | is_pass | (types == "shot").to_numpy()
    by_side = (next_in_period(ends_wait | (touches & own), period) for own in (side, ~side))
    following, period_goes_on = np.where(side, *by_side)[:, passes]
    received = (
        (period_goes_on > 0)
        & (team[following] == team[passes])
        & ~stops[following]
        & (player[following] != player[passes])
        & (time[following] - time[passes] <= _LONGEST_WAIT)
    )
    source = np.full(len(events), -1)
    source[passes[received]] = following[received]
    name, key = (events[c].array.take(source, allow_fill=True) for c in ("player", "player_id"))
    return events.assign(
        recipient=events["recipient"].mask(source >= 0, name),
        recipient_id=events["recipient_id"].mask(source >= 0, key),
    )
