"""Which kind of table a file is, by its header: events, tracking, a side table or a result."""

from bayesfoot.data.events.columns import REQUIRED_COLUMNS
from bayesfoot.data.events.flat.forms import HEADINGS, flat_form
from bayesfoot.data.providers.common.feeds import Feed, Recognised
from bayesfoot.data.sources import SourceFile
from bayesfoot.data.tables.formats import read_header
from bayesfoot.data.tracking import table as tracking

EVENT_TABLE = Feed("an event table")
TRACKING_TABLE = Feed("a tracking table")
KICK_TABLE = Feed("a kick table")
RESULT = Feed("a result of ours")

# Possessions, a match's moments and questions, the account of an extraction, and the leagues.
_RESULTS = (
    {"duration", "opponent", "length", "outcome"},
    {"moment", "clock", "note"},
    {"topic", "subject", "finding"},
    {"pass", "logged_time"},
    {"league", "season", "evidence"},
)
# Besides intervals, what shows that a row per pass is ours, even if it has a `type`.
_OF_A_PASS = {"p", "value", "target", "receiver", "reason", "outcome"}
# Each has the first columns, and none of the second.
_SIDE_TABLES = {
    Feed("a table of fixtures"): ({"match", "home"}, {"period", "team"}),
    Feed("a table of moments"): ({"match", "group"}, {"type", "event_type", "x"}),
    Feed("a table of shirts"): ({"player", "shirt"}, {"time", "period"}),
    Feed("a table of positions"): ({"team", "position"}, {"time", "period"}),
}


def recognise_table(file: SourceFile) -> Recognised | None:
    header = set(read_header(file, (*HEADINGS, *tracking.COLUMNS)))
    if flat_form(header):
        return Recognised(file, EVENT_TABLE)
    if header >= {"pass", "role"}:
        return Recognised(file, KICK_TABLE)
    if _is_result(header):
        return Recognised(file, RESULT)
    for feed, (has, has_not) in _SIDE_TABLES.items():
        if header >= has and not header & has_not:
            return Recognised(file, feed)
    lacks = tuple(name for name in REQUIRED_COLUMNS if name not in header)
    if not (lacks == ("type",) and "event_type" in header) and tracking.is_tracking_table(file):
        return Recognised(file, TRACKING_TABLE)
    if len(lacks) > 2:
        return None
    # With a `type` it was meant for events, and reading it says what is amiss.
    return Recognised(file, EVENT_TABLE, lacks=() if "type" in header else lacks)


def _is_result(header: set[str]) -> bool:
    has_interval = any(f"{name[:-4]}_high" in header for name in header if name.endswith("_low"))
    if {"match", "pass"} <= header:
        return has_interval or "type" not in header or bool(header & _OF_A_PASS)
    if "type" not in header and any(header >= columns for columns in _RESULTS):
        return True
    return has_interval and not ("time" in header and header & {"type", "x"})
