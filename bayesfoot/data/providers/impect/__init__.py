"""Impect: events with their line-ups, and the season's lists of squads and players for names."""

from typing import Any

import pandas as pd

from bayesfoot.data.providers.common import kloppy_events
from bayesfoot.data.providers.common.feeds import Delivery, Feed, KloppyEvents, Provider, Reader
from bayesfoot.data.providers.common.markup import read_json
from bayesfoot.data.providers.common.records import record
from bayesfoot.data.providers.common.rows import Row, event_table
from bayesfoot.data.providers.common.squads import Person, Sheet, full_name, position_of
from bayesfoot.data.providers.impect.events import event_rows, substitution_rows
from bayesfoot.data.providers.impect.records import Lineups, Listed
from bayesfoot.data.sources import SourceFile

EVENTS = Feed("Impect events", ("actionType", "gameTime", "squadId"), teams="squadId")
LINEUPS = Feed(
    "Impect line-ups",
    ("squadHome|squadAway", "startingPositions|substitutions|shirtNumber"),
    match="$.id|$.data.id",
    teams="squadHome.id|squadAway.id",
)
SQUADS = Feed(
    "Impect squads", ("$.countryId|$.data.countryId", "$.name|$.data.name"), scope="season"
)
PLAYERS = Feed("Impect players", ("commonname",), scope="season")
_UNUSED = (
    Feed("Impect's list of matches", ("homeSquadId", "awaySquadId")),
    Feed("Impect KPIs", ("kpiId",)),
)


def _read(delivery: Delivery) -> pd.DataFrame:
    file = delivery.need(LINEUPS)
    lineups = record(_content(file), Lineups, file.place)
    squads = lineups.squad_home, lineups.squad_away
    clubs, names = (delivery.season.lookup(feed, _names) for feed in (SQUADS, PLAYERS))
    shirts = {str(one.id): one.shirt_number for squad in squads for one in squad.players or ()}
    starts = {
        str(one.player_id): position_of(one.position)
        for squad in squads
        for one in squad.starting_positions or ()
    }
    raws = record(_content(delivery.file), list[Any], delivery.place)
    rows = event_rows(raws, [str(squad.id) for squad in squads], delivery.place)
    rows += [row for squad in squads for row in substitution_rows(squad, rows, file.place)]
    ids = {key for row in rows for key in (row.player_id, row.recipient_id) if key}
    people = {key: Person(names.get(key), shirts.get(key), starts.get(key)) for key in ids}
    sheet = Sheet(delivery.match, clubs, people, str(lineups.squad_home.id), lineups.date_time)
    return event_table(rows, sheet, delivery.place)


def _content(file: SourceFile) -> Any:
    """Impect's API wraps what its open data has bare."""
    content = read_json(file)
    return content.get("data", content) if isinstance(content, dict) else content


def _names(file: SourceFile) -> dict[str, str]:
    names = {
        str(one.id): one.name or one.commonname or full_name(one.firstname, one.lastname)
        for one in record(_content(file), list[Listed], file.place)
    }
    return {key: name for key, name in names.items() if name}


def _from_dataset(loaded: KloppyEvents) -> pd.DataFrame:
    dataset, sheet, _, place = loaded
    logged = [event for event in dataset.events if event.raw_event]
    raws = {str(event.raw_event["id"]): event.raw_event for event in logged}
    # kloppy splits a regain from its duel, and the user may have filtered either out.
    duels = {str(event.raw_event["id"]) for event in logged if event.event_type.name == "DUEL"}
    touches = {str(event.event_id) for event in logged}

    def is_kept(row: Row) -> bool:
        key = row.event if row.event in raws else row.event.partition("-")[2]
        is_split = key != row.event and raws[key]["actionType"] == "LOOSE_BALL_REGAIN"
        return key in (duels if is_split else touches)

    rows = filter(is_kept, event_rows(list(raws.values()), list(sheet.teams), place))
    # Substitutions are logged in the line-ups, so they have no raw event.
    changes = (event for event in dataset.events if event.event_type.name == "SUBSTITUTION")
    changed = (row for event in changes for row in kloppy_events.event_rows(event, loaded))
    return event_table([*rows, *changed], sheet, place)


PROVIDER = Provider(
    "impect",
    events=(Reader(EVENTS, _read, (LINEUPS, SQUADS, PLAYERS)),),
    unused=_UNUSED,
    from_dataset=_from_dataset,
)
