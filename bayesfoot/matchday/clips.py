"""The clips that a match report lists, as one table for the video room."""

from collections.abc import Iterator

import pandas as pd

from bayesfoot.data.events.columns import KICK_OFF_MINUTES
from bayesfoot.matchday import choices
from bayesfoot.matchday.build_up import BuildUp, phrase

COLUMNS = ["moment", "clock", "period", "time", "player", "note", "event"]


def clock(period: float, time: float) -> str:
    """The match clock, with added time as in `45+2:07`. Empty where it isn't known."""
    if period not in KICK_OFF_MINUTES or pd.isna(time):
        return ""
    start, (minutes, seconds) = KICK_OFF_MINUTES[int(period)], divmod(int(max(time, 0)), 60)
    end = KICK_OFF_MINUTES.get(int(period) + 1)
    if end is not None and start + minutes >= end:
        return f"{end}+{start + minutes - end}:{seconds:02}"
    return f"{start + minutes}:{seconds:02}"


def clip_table(build_up: BuildUp | None, ledger: pd.DataFrame | None) -> pd.DataFrame:
    """`moment, clock, period, time, player, note, event`, in the order of play."""
    rows = [*_breaks(build_up), *_passes(ledger)]
    table = pd.DataFrame(rows, columns=[name for name in COLUMNS if name != "clock"])
    table["clock"] = [clock(*when) for when in table[["period", "time"]].to_numpy(float)]
    table = table.astype({"period": "Int64", "time": float, "clock": "str"}).round({"time": 2})
    return table[COLUMNS].sort_values(["period", "time"], kind="stable", ignore_index=True)


def _breaks(build_up: BuildUp | None) -> Iterator[tuple]:
    for _, lost in build_up.clips.iterrows() if build_up else ():
        note = f"Lost {phrase(lost['zone'])}" + "; they then had a shot" * bool(lost["punished"])
        yield "build-up broke", *lost[["period", "time", "player"]], note, lost["event"]


def _passes(ledger: pd.DataFrame | None) -> Iterator[tuple]:
    if ledger is None:
        return
    notes = {
        "gained most": "Worth {gain:+.3f} goals",
        "risked most": "Had a {p:.0%} chance of arriving",
        "better pass on": "{best_target} was on, with a {p_best:.0%} chance",
    } | {f"lost: {cause}": "Had a {p:.0%} chance of arriving" for cause in choices.CAUSES}
    listed = [
        choices.gained_most(ledger),
        choices.risked_most(ledger),
        choices.better_pass_on(ledger),
    ]
    listed += [ledger[ledger["cause"] == cause] for cause in choices.CAUSES]
    for (label, note), passes in zip(notes.items(), listed, strict=True):
        for _, one in passes.iterrows():
            yield label, *one[["period", "time", "passer"]], note.format_map(one), one["pass"]
