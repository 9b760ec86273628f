"""The table that a kloppy dataset's `to_df()` gives, as our own table."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np
import pandas as pd

from bayesfoot.data.events.columns import PASSES, PITCH_LENGTH, PITCH_WIDTH, TYPES
from bayesfoot.data.events.sense.vocabulary import meaning_of
from bayesfoot.data.events.table import TABLE_COLUMNS
from bayesfoot.data.notices import refusal
from bayesfoot.data.providers.common.kloppy_events import PASS_KINDS, SET_PIECES
from bayesfoot.data.sources import SourceFile
from bayesfoot.data.tables.columns import Column
from bayesfoot.data.tables.reading import Table, as_text, read_table

# Where each of our columns is, if the user hasn't added or renamed one to match.
_THEIRS = {
    "match": ("match_id", "game_id"),
    "period": ("period_id",),
    "time": ("timestamp",),
    "type": ("event_type",),
    "team": ("team_name", "team_id"),
    "player": ("player_name", "player_id"),
    "event": ("event_id",),
    "x": ("coordinates_x",),
    "y": ("coordinates_y",),
    "end_x": ("end_coordinates_x",),
    "end_y": ("end_coordinates_y",),
    "recipient_id": ("receiver_player_id",),
    "card": ("card_type",),
}
_DETAILS = (
    "result",
    "set_piece_type",
    "pass_type",
    "duel_type",
    "goalkeeper_type",
    "body_part_type",
)
_OTHERS = {"GENERIC:GOAL": None, "GENERIC:OWN_GOAL": None, "GENERIC:GAME_INTERRUPTION": "whistle"}
_STOPS = {"OUT": "out", "OFFSIDE": "offside"}


def read_to_df(source: SourceFile | pd.DataFrame, header: Collection[str], match: str) -> Table:
    """`match` is the id to use if the table has none, as by default it hasn't."""
    found = {
        ours.name: next(
            (n for n in (ours.name, *_THEIRS.get(ours.name, ())) if n in header), ours.name
        )
        for ours in TABLE_COLUMNS
    }
    declared = {
        found[ours.name]: replace(ours, name=found[ours.name], required=False)
        for ours in TABLE_COLUMNS
    }
    texts = {name: Column(name, "text") for name in (*_DETAILS, found["time"], found["position"])}
    table = read_table(source, list((declared | texts).values()))
    given = as_text(table.rows)
    rows = pd.DataFrame({ours: given[theirs] for ours, theirs in found.items()})
    details = given[list(_DETAILS)].apply(lambda cells: cells.str.upper())
    types = _types(rows["type"], details)
    if types.isna().all():
        raise refusal(table.place, "this looks like kloppy's table, but has none of its types")
    is_pass, is_shot = types.isin(PASSES), types == "shot"
    kinds = details["pass_type"].map(PASS_KINDS).fillna(details["body_part_type"].map(PASS_KINDS))
    rows = _in_metres(rows).assign(
        match=rows["match"] if found["match"] in header else match,
        time=_seconds(table, rows["time"]),
        type=types,
        position=None,
        goal=rows["goal"].fillna(False) | (is_shot & (details["result"] == "GOAL")),
        success=rows["success"].mask(is_shot & (details["result"] == "SAVED"), True),
        kind=kinds.astype("str").mask(types == "throw_in", "hand"),
        body_part=details["body_part_type"],
        set_piece=details["set_piece_type"].where(is_shot),
        score_known=True,
        card=rows["card"].where(types == "card"),
    )
    rows.loc[~is_pass, ["end_x", "end_y"]] = np.nan
    # A pass that ends play says so only in its result.
    stops = rows[is_pass & details["result"].isin(list(_STOPS))]
    stops = stops[["match", "period", "time", "team", "team_id"]].assign(
        type=details["result"].map(_STOPS), event="after-" + rows["event"]
    )
    rows = pd.concat([rows[types.notna()], stops.dropna(subset="match")])
    return replace(table, rows=rows.sort_index(kind="stable"))


def _types(words: pd.Series, details: pd.DataFrame) -> pd.Series:
    """None for what is no part of the play, such as a change of formation."""
    theirs = words.str.upper()
    plain = {word: meaning_of(word)["type"] for word in theirs.dropna().unique()}
    types = theirs.map({word: ours for word, ours in plain.items() if ours in TYPES} | _OTHERS)
    is_pass, is_duel, is_keepers = (theirs == word for word in ("PASS", "DUEL", "GOALKEEPER"))
    restarts = details["set_piece_type"].map(SET_PIECES).astype("str")
    is_save = details["goalkeeper_type"].isin(["SAVE", "REFLEX", "SAVE_ATTEMPT"])
    return types.astype("str").case_when(
        [
            (is_pass & restarts.notna(), restarts),
            (is_pass & (details["pass_type"] == "CROSS"), "cross"),
            (details["result"] == "OWN_GOAL", "own_goal"),
            (is_duel & (details["duel_type"] == "AERIAL"), "aerial"),
            (is_duel & (details["duel_type"] == "LOOSE_BALL"), "loose_ball"),
            (is_duel, "tackle"),
            (is_keepers & is_save, "save"),
            (is_keepers, "keeper_pick_up"),
        ]
    )


def _seconds(table: Table, cells: pd.Series) -> pd.Series:
    """From `0 days 00:00:01.196`, or from seconds."""
    numbers = pd.to_numeric(cells.str.replace(",", "."), errors="coerce")
    spans = pd.to_timedelta(cells.where(numbers.isna()), errors="coerce")
    seconds = numbers.astype(float).fillna(spans.dt.total_seconds())
    if (unread := cells.notna() & ~np.isfinite(seconds)).any():
        cell = cells[unread].iloc[0][:40]
        raise table.error(unread.idxmax(), f"the time is '{cell}', and not like 00:12:30.5")
    return seconds.round(3)


def _in_metres(rows: pd.DataFrame) -> pd.DataFrame:
    """By default kloppy has fractions of the pitch, from the top left corner."""
    if not rows["x"].dropna().between(-0.1, 1.1).mean() > 0.9:
        return rows
    sizes = {"x": PITCH_LENGTH, "y": -PITCH_WIDTH, "end_x": PITCH_LENGTH, "end_y": -PITCH_WIDTH}
    return rows.assign(**{name: ((rows[name] - 0.5) * sizes[name]).round(2) for name in sizes})
