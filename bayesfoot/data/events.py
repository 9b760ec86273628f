"""The event table: a row per event, the same whichever provider logged the match."""

import pandas as pd

from bayesfoot.data.sources import Sources, as_paths
from bayesfoot.data.wyscout import read_wyscout
from bayesfoot.errors import InputError

REQUIRED_COLUMNS = ("match", "period", "time", "team", "type")
COLUMN_TYPES = {
    "match": "str",
    "period": "int64",
    "time": "float64",
    "team": "str",
    "type": "str",
    "event": "str",
    "player": "str",
    "position": "str",
    "success": "boolean",
    "goal": "bool",
    "x": "float64",
    "y": "float64",
}
SHOOT_OUT_PERIOD = 5


def read_events(sources: Sources) -> pd.DataFrame:
    """Read Wyscout v2 files, folders and zips into one event table, in the order of play.

    `time` is in seconds from the start of the period. `x` and `y` are in metres from the centre
    spot, with the acting team attacking towards +x. A match that is given twice counts once.
    """
    paths = as_paths(sources)
    if not paths:
        raise InputError("No event files were given.")
    events = read_wyscout(paths)[list(COLUMN_TYPES)].astype(COLUMN_TYPES)
    return in_order_of_play(events).reset_index(drop=True)


def in_order_of_play(events: pd.DataFrame) -> pd.DataFrame:
    """Sort by match, period and time. Events at the same moment keep their order."""
    return events.sort_values(["match", "period", "time"], kind="stable")
