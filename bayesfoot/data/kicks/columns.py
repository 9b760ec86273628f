"""The kick table's columns. docs/tables.md says what each means."""

import pandas as pd

from bayesfoot.data.tables.columns import Column

ROLES = ("ball", "passer", "teammate", "opponent")
POSITIONS = ("goalkeeper", "defender", "midfielder", "forward")
OUTCOMES = ("complete", "intercepted", "out", "offside")
UNNAMED = "unnamed"  # with a number, the label of a player whom the source doesn't identify

COLUMNS = (
    Column("match", "text", required=True),
    Column("pass", "text", required=True),
    Column("role", "choice", required=True, choices=ROLES),
    Column("player", "text", required=True),
    Column("player_id", "text"),
    Column("team", "text"),
    Column("position", "choice", choices=POSITIONS),
    Column("x", "number", required=True),
    Column("y", "number", required=True),
    Column("z", "number", bounds=(-1, 50), default=0.0),
    Column("vx", "number"),
    Column("vy", "number"),
    Column("vz", "number", default=0.0),
    Column("pitch_length", "number", bounds=(15, 130), default=105.0),
    Column("pitch_width", "number", bounds=(10, 100), default=68.0),
    Column("header", "flag", default=False),
    Column("period", "number"),
    Column("time", "number"),
    Column("type", "text"),
    Column("frame_age", "number", bounds=(0, 10)),
    Column("visible", "flag"),
    Column("moved_x", "number"),
    Column("moved_y", "number"),
    Column("intended", "number", takes_flags=True),
    Column("received", "flag"),
    Column("outcome", "choice", choices=OUTCOMES),
    Column("duration", "number"),
    Column("curvature", "number"),
    Column("end_x", "number"),
    Column("end_y", "number"),
)

KEY = ["match", "pass"]
MOTION, MOVED = ["x", "y", "vx", "vy"], ["moved_x", "moved_y"]
OF_PLAYERS = ["role", "player", "player_id", "team", "position", *MOTION, "visible"]
OF_PLAYERS += [*MOVED, "intended", "received"]
OF_BALL = [
    column.name for column in COLUMNS if column.name in MOTION or column.name not in OF_PLAYERS
]
KNOWN_AFTERWARDS = ["received", "outcome", "duration", "curvature", "end_x", "end_y"]
BOUNDS = {column.name: column.bounds for column in COLUMNS if column.bounds}
FASTEST_BALL, FASTEST_PLAYER = 45.0, 13.0  # m/s


def as_kick_table(rows: pd.DataFrame) -> pd.DataFrame:
    """Every column in its order, as it is saved: flags are 1 and 0. Only an edit has `MOVED`."""
    types = {column.name: "Int8" if column.kind == "flag" else column.dtype for column in COLUMNS}
    table = rows.reindex(columns=list(types)).astype(types)
    return table.drop(columns=MOVED) if table[MOVED].isna().all(axis=None) else table
