"""Which of our own tables a file is, by its header."""

from bayesfoot.data.events import columns as events
from bayesfoot.data.providers.feeds import Feed, Recognised
from bayesfoot.data.sources import SourceFile
from bayesfoot.data.tables.formats import read_header
from bayesfoot.data.tracking import table as tracking

EVENT_TABLE = Feed("an event table")
TRACKING_TABLE = Feed("a tracking table")
KICK_TABLE = Feed("a kick table")


def recognise_table(file: SourceFile) -> Recognised | None:
    header = set(read_header(file, (*events.COLUMNS, *tracking.COLUMNS)))
    if header >= {"pass", "role"}:
        return Recognised(file, KICK_TABLE)
    lacks = tuple(name for name in events.REQUIRED_COLUMNS if name not in header)
    if not (lacks == ("type",) and "event_type" in header) and tracking.is_tracking_table(file):
        return Recognised(file, TRACKING_TABLE)
    if len(lacks) <= 1 and "type" in header:
        return Recognised(file, EVENT_TABLE)  # reading it says what is amiss
    return Recognised(file, EVENT_TABLE, lacks=lacks) if len(lacks) <= 2 else None
