"""DataFactory: one JSON file for a match. kloppy reads it, and its gaps are filled here."""

from typing import Any

import pandas as pd

from bayesfoot.data.events.columns import AIMED_PASSES, PITCH_LENGTH, PITCH_WIDTH
from bayesfoot.data.providers.datasets import kloppy_rows, loaded_by, sheet_of
from bayesfoot.data.providers.feeds import Delivery, Feed, Reader
from bayesfoot.data.providers.records import NOWHERE, Record, read_record
from bayesfoot.data.providers.rows import Row, Sheet, changing_ends, facing_forward, stretched

MATCH = Feed(
    "DataFactory events", ("incidences|scoreStatus|match.homeTeamId",), match="match.matchId"
)

# The groups of incidents that kloppy has no type for, or the wrong one.
_GROUPS = {"clearances": "clearance", "goalkick": "goal_kick", "offsides": "offside"}
_GROUPS |= dict.fromkeys(("nutmegs", "sombreroFlick"), "dribble")
_METRES = PITCH_LENGTH / 2, -PITCH_WIDTH / 2  # in a unit of places, which are as on the day
_OWN_GOAL, _COACH = 10, 5
_POSITIONS = {1: "goalkeeper", 2: "defender", 3: "midfielder", 4: "forward"}


def read_events(delivery: Delivery) -> pd.DataFrame:
    from kloppy import datafactory  # slow to import

    # A match covered in less detail has no possessions.
    file = read_record(delivery.file).need("players", "incidences.correctPasses")
    dataset = loaded_by(datafactory.load, [delivery.file], MATCH.title)
    events = from_dataset(dataset, sheet_of(dataset, delivery.sheet()))
    listed = {key: one.integer("posnId") for key, one in file.items("players")}
    roles = events["player_id"].map(listed)
    is_deleted = events["event"].isin([one.text("") for one in file.each("deletedIncidences")])
    events["position"] = roles.map(_POSITIONS).astype("str")
    return events[~is_deleted & (roles != _COACH)]


def from_dataset(dataset: Any, sheet: Sheet) -> pd.DataFrame:
    rows: list[Row] = []
    # kloppy makes up the ball's going out, from the restarts.
    for event in (one for one in dataset.events if one.event_type.name != "BALL_OUT"):
        row, raw = next(kloppy_rows(event, sheet)), Record(event.raw_event, sheet.place)
        event_type = _GROUPS.get(event.event_name, row.type)
        has_end = event_type in AIMED_PASSES and event.event_name != "goalkick"
        is_given = rows and (rows[-1].type, rows[-1].player) == ("goal_kick", row.player)
        if raw.integer("type") == _OWN_GOAL:
            row, event_type = row._replace(success=False, goal=False), "own_goal"
        elif is_given and event_type == "pass":
            event_type = rows.pop().type  # it is logged as given, and then as a pass
        start, end = (stretched(raw[f"coord.{n}"].point(), *_METRES) for n in "12")
        row = row._replace(type=event_type, start=start, end=end if has_end else NOWHERE)
        row = row._replace(success=True) if event_type == "dribble" else row
        # Without `recvId`, kloppy would name whoever is next, even the same player.
        recipient = row.recipient if raw["recvId"] or not has_end else None
        kind = "hand" if event_type == "throw_in" else None
        rows.append(row._replace(recipient=recipient, kind=kind))
    return facing_forward(sheet.table(rows), changing_ends(sheet.home, sheet))


READERS = [Reader("events", MATCH, read_events)]
