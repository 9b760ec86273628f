"""Our own event table, from a file or a DataFrame."""

import logging

import pandas as pd

from bayesfoot.data.events.columns import (
    COLUMNS,
    CONTESTS,
    OPEN_PLAY,
    PITCH_LENGTH,
    PITCH_WIDTH,
    REQUIRED_COLUMNS,
    RESTARTS,
    SHOOT_OUT_PERIOD,
    TYPES,
    as_event_table,
)
from bayesfoot.data.sources import SourceFile
from bayesfoot.data.tables.cells import letters
from bayesfoot.data.tables.formats import read_header
from bayesfoot.data.tables.reading import Table, read_table
from bayesfoot.errors import InputError
from bayesfoot.text import printable

logger = logging.getLogger(__name__)

OFF_THE_PITCH = 15.0  # metres
_KICK_TABLE = {"pass", "role", "vx"}


def read_event_table(source: SourceFile | pd.DataFrame) -> pd.DataFrame:
    if set(read_header(source, COLUMNS)) >= _KICK_TABLE:
        place = source.place if isinstance(source, SourceFile) else "the DataFrame"
        raise InputError(f"{place}: this is a kick table, not an event table.")
    table = read_table(source, COLUMNS)
    rows = table.rows.assign(type=_types(table), goal=table.rows["goal"].fillna(False))
    _check_cells(table, rows)
    if not _is_in_metres(rows):
        logger.warning(
            "%s: `x` and `y` aren't metres from the centre spot, so they are left out.",
            printable(table.place),
        )
        rows = rows.drop(columns=["x", "y"])
    events = as_event_table(rows)
    # Without ids, two rows that are alike may be two events in one second.
    return events[~events.duplicated() | events["event"].isna()]


def _types(table: Table) -> pd.Series:
    """Known types in our spelling, and others as they are."""
    ours = {letters(known): known for known in TYPES}
    spelt = {name: ours.get(letters(name), name) for name in table.rows["type"].cat.categories}
    others = sorted(set(spelt.values()) - TYPES)
    listed = printable(", ".join(others[:10]))
    if others and not (OPEN_PLAY | RESTARTS) - {"shot"} & set(spelt.values()):
        raise InputError(
            f"{table.place}: `type` holds {listed}, and no pass. "
            f"The known types are {', '.join(sorted(TYPES))}."
        )
    if others:
        place = printable(table.place)
        logger.warning("%s: these types aren't known, and count for nothing: %s.", place, listed)
    return table.rows["type"].astype("str").map(spelt)


def _check_cells(table: Table, rows: pd.DataFrame) -> None:
    faults = {f"`{name}` is empty": rows[name].isna() for name in REQUIRED_COLUMNS}
    # The ball going out, say, need not be anyone's event.
    faults["`team` is empty"] &= rows["type"].isin(OPEN_PLAY | RESTARTS | CONTESTS)
    faults["`period` isn't 1, 2, 3, 4 or 5"] = ~rows["period"].isin(range(1, SHOOT_OUT_PERIOD + 1))
    faults["`shirt` isn't a shirt number"] = ~rows["shirt"].fillna(0).isin(range(1000))
    for cause, faulty in faults.items():
        if faulty.any():
            raise table.error(faulty.idxmax(), cause)


def _is_in_metres(rows: pd.DataFrame) -> bool:
    places = rows[["x", "y"]].dropna()
    limit = [PITCH_LENGTH / 2 + OFF_THE_PITCH, PITCH_WIDTH / 2 + OFF_THE_PITCH]
    far_off = (places.abs() > limit).any(axis="columns").mean() > 0.05
    in_fractions = len(places) >= 20 and (places.abs() < 1.5).all(axis=None)
    return not (far_off or in_fractions)
