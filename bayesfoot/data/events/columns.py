"""The event table: its schema, its types of event, and their order. See docs/tables.md."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bayesfoot.data.kicks.columns import POSITIONS
from bayesfoot.data.tables.columns import Column, defaults

KINDS = ("ground", "high", "head", "hand")  # of a pass
BODY_PARTS = ("foot", "head")  # of a shot; `head` is anything but a foot, as some providers have it
DIRECT_KICKS = ("penalty", "free_kick")  # set pieces that are shots
CARDS = ("yellow", "red")  # a second yellow is a red

COLUMNS = (
    Column("match", "text", required=True),
    Column("period", "number", required=True, bounds=(1, 5), stored_as="int64"),
    Column("time", "number", required=True),
    Column("team", "text", required=True),
    Column("type", "text", required=True),
    Column("event", "text"),
    Column("player", "text"),
    Column("position", "choice", choices=POSITIONS),
    Column("success", "flag"),
    Column("goal", "flag", default=0, stored_as="bool"),
    Column("x", "number"),
    Column("y", "number"),
    Column("team_id", "text"),
    Column("player_id", "text"),
    Column("shirt", "number", bounds=(0, 999), stored_as="Int64"),
    Column("end_x", "number"),
    Column("end_y", "number"),
    Column("recipient", "text"),
    Column("recipient_id", "text"),
    Column("kind", "choice", choices=KINDS),
    Column("card", "choice", choices=CARDS),
    Column("date", "text", stored_as="datetime64[s]"),
    Column("home", "text"),
    Column("home_id", "text"),
    Column("body_part", "choice", choices=BODY_PARTS),
    Column("set_piece", "choice", choices=DIRECT_KICKS),
    Column("provider_xg", "number"),
    Column("score_known", "flag", default=0, stored_as="bool"),
)
REQUIRED_COLUMNS = tuple(column.name for column in COLUMNS if column.required)
COLUMN_TYPES = {column.name: column.dtype for column in COLUMNS}

OPEN_PLAY = frozenset({"pass", "cross", "clearance", "shot"})
RESTARTS = frozenset({"throw_in", "free_kick", "corner", "goal_kick", "kick_off"})
KICKS = OPEN_PLAY | RESTARTS
PASSES = KICKS - {"shot"}
AIMED_PASSES = PASSES - {"clearance"}  # meant for a team-mate
CONTESTS = frozenset({"dribble", "aerial"})  # actions only for the side that wins them
STOPPAGES = frozenset({"foul", "offside", "out", "whistle", "own_goal", "goal_conceded"})
INCIDENTS = frozenset(  # neither actions nor stoppages
    {"tackle", "loose_ball", "interception", "recovery", "block", "touch", "bad_touch"}
    | {"save", "keeper_pick_up", "keeper_off_line", "advantage", "carry", "receipt", "pressure"}
)
# These change who plays, and are no part of the play.
SHEET = frozenset({"card", "substitution", "player_off"})
TYPES = KICKS | CONTESTS | STOPPAGES | INCIDENTS | SHEET

SHOOT_OUT_PERIOD = 5
KICK_OFF_MINUTES = {1: 0, 2: 45, 3: 90, 4: 105, 5: 120}  # on the match clock, by period
KICK_OFF_SECONDS = {period: 60.0 * minute for period, minute in KICK_OFF_MINUTES.items()}
A_SIDE = 11
PLACES = ["x", "y", "end_x", "end_y"]
PITCH_LENGTH, PITCH_WIDTH = 105.0, 68.0  # where a provider doesn't measure the pitch
type Pitch = tuple[float, float]  # its length and width in metres
USUAL_PITCH: Pitch = (PITCH_LENGTH, PITCH_WIDTH)


type Mask = NDArray[np.bool_]
type Rows = NDArray[np.intp]

PERIOD_SPAN = 1e6  # seconds; longer than any period


def as_event_table(events: pd.DataFrame) -> pd.DataFrame:
    """Every column, in its order and of its type. One that is lacking is empty."""
    if list(zip(events, map(str, events.dtypes), strict=True)) == list(COLUMN_TYPES.items()):
        return events  # converting costs 4 ms a match even so
    events = events.reindex(columns=list(COLUMN_TYPES))
    return events.fillna(defaults(COLUMNS)).astype(COLUMN_TYPES)


def in_order_of_play(events: pd.DataFrame) -> pd.DataFrame:
    """Sort by match, period and time. Events at the same moment keep their order."""
    match = pd.factorize(events["match"], sort=True)[0]
    return events.take(np.lexsort((events["time"], events["period"], match)))


def turned(events: pd.DataFrame, direction: np.ndarray) -> pd.DataFrame:
    """The events with their places turned half round wherever `direction` is −1."""
    return events.assign(**{name: events[name] * direction for name in PLACES})


def rising_clock(events: pd.DataFrame) -> np.ndarray:
    """The period and the time as one number, by which a match's moments can be compared."""
    return PERIOD_SPAN * events["period"].to_numpy(float) + events["time"].to_numpy(float)


def period_numbers(events: pd.DataFrame) -> Rows:
    """For events in the order of play, a number that rises with each period of each match."""
    return events.groupby(["match", "period"], sort=False).ngroup().to_numpy()


def next_in_period(wanted: Mask, period: Rows) -> tuple[Rows, Mask]:
    """For each event, the next wanted one in its period, and whether there is one.

    Where there is none, the period's last event stands in.
    """
    candidates = np.append(np.flatnonzero(wanted), len(wanted))
    following = candidates[wanted.cumsum()]
    last_of_period = np.searchsorted(period, period, side="right") - 1
    return np.minimum(following, last_of_period), following <= last_of_period
