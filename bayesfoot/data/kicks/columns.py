"""The kick table's columns. docs/tables.md says what each means."""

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
    Column("z", "number"),
    Column("vx", "number"),
    Column("vy", "number"),
    Column("vz", "number"),
    Column("pitch_length", "number"),
    Column("pitch_width", "number"),
    Column("header", "flag"),
    Column("period", "number"),
    Column("time", "number"),
    Column("type", "text"),
    Column("frame_age", "number"),
    Column("visible", "flag"),
    Column("intended", "number", takes_flags=True),
    Column("received", "flag"),
    Column("outcome", "choice", choices=OUTCOMES),
    Column("duration", "number"),
    Column("curvature", "number"),
    Column("end_x", "number"),
    Column("end_y", "number"),
)

KEY = ["match", "pass"]
MOTION = ["x", "y", "vx", "vy"]
OF_PLAYERS = ["role", "player", "player_id", "team", "position", *MOTION, "visible"]
OF_PLAYERS += ["intended", "received"]
OF_BALL = [
    column.name for column in COLUMNS if column.name in MOTION or column.name not in OF_PLAYERS
]
KNOWN_AFTERWARDS = ["received", "outcome", "duration", "curvature", "end_x", "end_y"]
BALL_DEFAULTS = {"z": 0.0, "vz": 0.0, "pitch_length": 105.0, "pitch_width": 68.0, "header": False}
