"""Our own event table, from a file or a DataFrame, checked for sense match by match."""

from dataclasses import replace

import pandas as pd

from bayesfoot.data.events.columns import (
    COLUMN_TYPES,
    COLUMNS,
    CONTESTS,
    KICKS,
    REQUIRED_COLUMNS,
    SHEET,
    SHOOT_OUT_PERIOD,
)
from bayesfoot.data.events.sense.clocks import with_period_clocks
from bayesfoot.data.events.sense.places import attacking_rightwards, in_metres
from bayesfoot.data.events.sense.repeats import check_logged_once, without_repeats
from bayesfoot.data.events.sense.vocabulary import in_our_words, meaning_of
from bayesfoot.data.names import spelling_key
from bayesfoot.data.tables.columns import Column
from bayesfoot.data.tables.dates import read_dates
from bayesfoot.data.tables.reading import Table, as_text

# People have many words for kinds and cards, and `vocabulary` reads them.
TABLE_COLUMNS = tuple(
    Column(c.name, "text") if c.kind == "choice" and c.name != "position" else c for c in COLUMNS
)
_NEED_A_TEAM = KICKS | CONTESTS | SHEET | {"own_goal"}
_AT_HOME, _AWAY = {"1", "true", "yes", "h", "home"}, {"0", "false", "no", "a", "away"}


def sensible_events(table: Table) -> tuple[pd.DataFrame, str | None]:
    """The table's events, put right where they have one reading, and why if places were left out.

    Any columns besides ours are kept.
    """
    _check_cells(table)
    rows = table.rows.fillna({"goal": False, "score_known": "goal" in table.given})
    rows = rows.assign(date=read_dates(table))
    rows = as_text(rows).astype(COLUMN_TYPES)
    rows = rows.assign(home=_home_teams(rows))
    _check_one_each(replace(table, rows=rows))
    events = without_repeats(rows.reset_index(drop=True), table.place)
    events = with_period_clocks(in_our_words(events, table.place), table.place)
    events["score_known"] |= events["goal"].any()
    check_logged_once(events, table.place)
    events, unplaced = in_metres(events, table.place)
    sides = events["team"].map(
        {team: spelling_key(team) for team in events["team"].dropna().unique()}
    )
    # Namesakes are two sides, and two spellings are one.
    has_ids = (events["team_id"].notna() | sides.isna()).groupby(events["match"]).transform("all")
    facing = events.assign(team=events["team_id"].where(has_ids, sides))
    return attacking_rightwards(facing, table.place).assign(team=events["team"]), unplaced


def _check_cells(table: Table) -> None:
    rows = table.rows
    faults = {f"`{name}` is empty": rows[name].isna() for name in REQUIRED_COLUMNS}
    # The ball going out, say, need not be anyone's event.
    owned = [
        word for word in rows["type"].dropna().unique() if meaning_of(word)["type"] in _NEED_A_TEAM
    ]
    faults["`team` is empty"] &= rows["type"].isin(owned) | rows["goal"].fillna(False).astype(bool)
    faults["`period` isn't 1, 2, 3, 4 or 5"] = ~rows["period"].isin(range(1, SHOOT_OUT_PERIOD + 1))
    faults["`shirt` isn't a shirt number"] = ~rows["shirt"].fillna(0).isin(range(1000))
    for cause, faulty in faults.items():
        if faulty.any():
            raise table.error(faulty.idxmax(), cause)


def _home_teams(rows: pd.DataFrame) -> pd.Series:
    """`home` names a team, or else says whether the row's own team is at home."""
    said = set(rows["home"].dropna().unique())
    is_flag = {word.lower() for word in said} <= _AT_HOME | _AWAY
    if not said or not is_flag or said <= set(rows["team"].dropna().unique()):
        return rows["home"]
    return rows["team"].where(rows["home"].str.lower().isin(_AT_HOME))


def _check_one_each(table: Table) -> None:
    """Two days under one id are two matches. One that ends after midnight has the first."""
    days = table.rows["date"]
    later = days - days.groupby(table.rows["match"]).transform("min") > pd.Timedelta(days=1)
    if later.any():
        match = table.rows["match"][later].iloc[0]
        raise table.error(later.idxmax(), f"match {match!r} has another `date` in other rows")
