"""The providers. To add one, write its module and name it here."""

from importlib import import_module

import pandas as pd

from bayesfoot.data.events.table import TABLE_COLUMNS, table_events
from bayesfoot.data.notices import refusal
from bayesfoot.data.providers.datasets import KLOPPY_TABLE, read_to_df
from bayesfoot.data.providers.feeds import Delivery, Feed, Reader, Subject
from bayesfoot.data.tables.columns import letters
from bayesfoot.data.tables.reading import read_table
from bayesfoot.data.tracking.table import read_tracking_table
from bayesfoot.errors import unknown

TABLE = "table"  # tables of the user's own, who names them like a provider
EVENT_TABLE, TRACKING_TABLE = Feed("an event table"), Feed("a tracking table")

PROVIDERS = {
    name: import_module(f"{__package__}.{name}")
    for name in (
        *("opta", "statsperform", "statsbomb", "sportec", "wyscout", "impect", "datafactory"),
        *("metrica", "tracab", "secondspectrum", "skillcorner", "pff", "hawkeye", "signality"),
    )
}
# Tables of events that aren't read, and the files to give instead.
UNREAD = {
    Feed(
        "Metrica's CSV of events", columns=("team", "type", "subtype", "start_time_[s]|start_frame")
    ): ("Metrica's JSON events with their metadata"),
    Feed(
        "WhoScored's table of events",
        columns=(
            "minute|expanded_minute",
            "type|type.displayname",
            "teamid|outcometype|outcometype.displayname|is_touch",
        ),
    ): "the match's Opta F24 or Stats Perform MA3 files",
}


def _read_table(delivery: Delivery) -> pd.DataFrame:
    if instead := UNREAD.get(feed := delivery.reader.feed):
        own = "the columns match, period, time (seconds into the period), team and type"
        cause = f"this is {feed.title}, which isn't read. Give {instead}, or a table with {own}"
        raise refusal(delivery.place, cause)
    return table_events(read_table(delivery.file, TABLE_COLUMNS))


READERS: dict[str, list[Reader]] = {
    TABLE: [
        *(Reader("events", feed, _read_table) for feed in (EVENT_TABLE, *UNREAD)),
        Reader("events", KLOPPY_TABLE, read_to_df),
        Reader("tracking", TRACKING_TABLE, read_tracking_table),
    ]
} | {name: module.READERS for name, module in PROVIDERS.items()}
_READ = [feed for own in READERS.values() for one in own for feed in (one.feed, *one.companions)]
_UNUSED = [feed for module in PROVIDERS.values() for feed in getattr(module, "UNUSED", ())]
FEEDS = tuple(dict.fromkeys(_READ + _UNUSED))


def provider_names(subject: Subject) -> list[str]:
    return [name for name, own in READERS.items() if any(one.subject == subject for one in own)]


def provider_called(name: str | None, subject: Subject) -> str | None:
    """'Stats Perform' is `statsperform`."""
    if name is not None and letters(name) not in provider_names(subject):
        raise unknown(f"provider of {subject}", name, provider_names(subject))
    return name and letters(name)
