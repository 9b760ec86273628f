"""How long each player was on the pitch, from the substitutions and sendings-off."""

import numpy as np
import pandas as pd

from bayesfoot.data.events.columns import A_SIDE, KICK_OFF_MINUTES, SHEET, SHOOT_OUT_PERIOD

_SIDE = ["match", "team"]
_WHO = [*_SIDE, "player"]


def minutes_played(events: pd.DataFrame) -> pd.DataFrame:
    """`match, team, player, minutes`, on the match clock: a whole match is 90, and the least is 1.

    `minutes` is empty for a side whose substitutions the events don't show.
    """
    events = events.loc[
        events["period"] < SHOOT_OUT_PERIOD, [*_WHO, "period", "time", "type", "card", "recipient"]
    ]
    start, end = (events["period"].add(step).map(KICK_OFF_MINUTES) for step in (0, 1))
    events = events.assign(clock=np.minimum(start + events["time"] / 60, end))
    is_change = events["type"] == "substitution"
    is_red = (events["card"] == "red") | (events["type"] == "player_off")
    entries = events[is_change].assign(player=events["recipient"][is_change])
    # A card alone may be for somebody on the bench.
    seen = pd.concat([events[~events["type"].isin(SHEET) | is_change], entries])
    spells = seen.groupby(_WHO)["clock"].agg(["size", "min", "max"])
    spells["on"] = entries.groupby(_WHO)["clock"].min()
    spells["off"] = events[is_change | is_red].groupby(_WHO)["clock"].min()
    spells = spells.reset_index()

    whistle = spells["match"].map(events.groupby("match")["clock"].max())
    minutes = spells["off"].fillna(whistle) - spells["on"].fillna(0)
    sides, has_started = [spells[name] for name in _SIDE], spells["on"].isna()
    starters = has_started.groupby(sides).transform("sum")
    # A twelfth starter is a slip in the log: the one with fewest events gets only their span.
    stayed = spells["size"].where(has_started & spells["off"].isna())
    is_slip = (starters > A_SIDE) & (stayed.groupby(sides).rank(method="first") == 1)
    minutes = minutes.mask(is_slip, spells["max"] - spells["min"]).clip(lower=1)
    has_changes = spells["match"].isin(entries["match"])
    is_known = (starters == A_SIDE) | has_changes & (starters <= A_SIDE + 1)
    return spells[_WHO].assign(minutes=minutes.where(is_known))
