"""Moments on the match clock, and the table of them for the video room."""

from collections.abc import Iterable

import pandas as pd

from bayesfoot.data.events.columns import KICK_OFF_MINUTES

OF_A_MATCH = ["moment", "clock", "period", "time", "player", "note", "event", "duration"]
OF_A_SEASON = ["claim", "moment", "match", "date", "opponent", "clock", "period", "time"]
OF_A_SEASON += ["player", "event"]


def clock(period: float, time: float) -> str:
    """Return the match clock, with added time as in `45+2:07`. Empty where it isn't known."""
    if period not in KICK_OFF_MINUTES or pd.isna(time):
        return ""
    start, (minutes, seconds) = KICK_OFF_MINUTES[int(period)], divmod(int(max(time, 0)), 60)
    end = KICK_OFF_MINUTES.get(int(period) + 1)
    if end is not None and start + minutes >= end:
        return f"{end}+{start + minutes - end}:{seconds:02}"
    return f"{start + minutes}:{seconds:02}"


def minute(period: float, time: float) -> str:
    """Return the minute as on a match sheet, where the first is 1 and added time is like `45+3`."""
    if not (shown := clock(period, time)):
        return ""
    normal, plus, last = shown.partition(":")[0].rpartition("+")
    return f"{normal}{plus}{int(last) + 1}"


def clip_table(parts: Iterable[pd.DataFrame], columns: list[str]) -> pd.DataFrame:
    """Join lists of moments into one with just these `columns`, of which `clock` is worked out."""
    rows = [row for part in parts for row in part.filter(columns).to_dict("records")]
    table = pd.DataFrame(rows, columns=columns).fillna({"duration": 0})
    table["clock"] = [clock(*when) for when in table[["period", "time"]].to_numpy(float)]
    table = table.astype({"period": "Int64", "time": float, "clock": "str"})
    return table.round({"time": 2, "duration": 2})


def pass_clips(passes: pd.DataFrame, moment: str, note: str) -> pd.DataFrame:
    """Return rows of a pass ledger as clips. The `note` has gaps for their columns."""
    notes = [note.format_map(one) for one in passes.to_dict("records")]
    return passes.assign(moment=moment, player=passes["passer"], event=passes["pass"], note=notes)
