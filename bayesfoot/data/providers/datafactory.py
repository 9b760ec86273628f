"""DataFactory: one JSON file for a match. kloppy reads it, and its gaps are filled here."""

from math import nan
from typing import Any

import numpy as np
import pandas as pd

from bayesfoot.data.events.columns import AIMED_PASSES, PITCH_LENGTH, PITCH_WIDTH, PLACES
from bayesfoot.data.notices import refusal
from bayesfoot.data.providers.feeds import Delivery, Feed, KloppyEvents, Provider, Reader
from bayesfoot.data.providers.kloppy_events import kloppy_rows, loaded_by, read_dataset
from bayesfoot.data.providers.records import CamelRecord, Id, Point, read_record, xy_of
from bayesfoot.data.providers.rows import Row, changing_ends, event_table, facing_forward

MATCH = Feed(
    "DataFactory events", ("incidences|scoreStatus|match.homeTeamId",), match="match.matchId"
)

# The groups of incidents that kloppy has no type for.
_GROUPS = {
    "clearances": "clearance",
    "goalkick": "goal_kick",
    "nutmegs": "dribble",
    "sombreroFlick": "dribble",
}
_OWN_GOAL, _COACH = 10, 5
_POSITIONS: dict[int | None, str] = {1: "goalkeeper", 2: "defender", 3: "midfielder", 4: "forward"}


class _Player(CamelRecord):
    posn_id: int | None = None


class _File(CamelRecord):
    incidences: dict[str, Any]
    players: dict[str, _Player]
    deleted_incidences: list[Id] | None = None


def _read(delivery: Delivery) -> pd.DataFrame:
    from kloppy import datafactory  # slow to import

    file = read_record(delivery.file, _File)
    # A match covered in less detail has no possessions.
    if not file.incidences.get("correctPasses"):
        raise refusal(delivery.place, "`incidences.correctPasses` is missing")
    dataset = loaded_by(datafactory.load, [delivery.file], MATCH.title)
    events = read_dataset(dataset, [PROVIDER], delivery.place)[1]
    roles = events["player_id"].map({key: one.posn_id for key, one in file.players.items()})
    is_deleted = events["event"].isin(list(map(str, file.deleted_incidences or ())))
    events = events.assign(match=delivery.match, position=roles.map(_POSITIONS).astype("str"))
    return events[~is_deleted & (roles != _COACH)]


def _from_dataset(loaded: KloppyEvents) -> pd.DataFrame:
    rows: list[Row] = []
    # kloppy makes up the ball's going out, from the restarts.
    for event in (one for one in loaded.dataset.events if one.event_type.name != "BALL_OUT"):
        row, raw = next(kloppy_rows(event, loaded)), event.raw_event or {}
        row = row._replace(type=row.type or _GROUPS.get(event.event_name), **_places(raw))
        if row.type not in AIMED_PASSES or event.event_name == "goalkick":
            row = row._replace(end_x=nan, end_y=nan)
        elif "recvId" not in raw:  # kloppy would name whoever is next, even the same player
            row = row._replace(recipient_id=None)
        last = rows[-1] if rows else row
        if raw.get("type") == _OWN_GOAL:
            row = row._replace(type="own_goal", success=False, goal=False)
        elif row.type == "dribble":
            row = row._replace(success=True)
        elif event.event_name == "offsides":
            row = row._replace(type="offside")
        elif (last.type, row.type, last.player_id) == ("goal_kick", "pass", row.player_id):
            row = row._replace(type=rows.pop().type)  # it is logged as given, and then as a pass
        rows.append(row._replace(kind="hand" if row.type == "throw_in" else None))
    events = event_table(rows, loaded.sheet, loaded.place)
    return facing_forward(events, changing_ends(loaded.sheet.home_id, loaded.sheet.teams))


def _places(raw: dict[str, Any]) -> dict[str, Any]:
    """Where it began and ended, as on the day. The file's scale runs from −1 to 1."""
    start, end = (Point(**dict(raw.get("coord") or {}).get(which) or {}) for which in "12")
    metres = np.multiply([xy_of(start), xy_of(end)], (PITCH_LENGTH / 2, -PITCH_WIDTH / 2))
    return dict(zip(PLACES, metres.ravel(), strict=True))


PROVIDER = Provider("datafactory", events=(Reader(MATCH, _read),), from_dataset=_from_dataset)
