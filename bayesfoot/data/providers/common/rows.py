"""What a provider's reader builds its event table from."""

from collections.abc import Iterable
from math import nan
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from bayesfoot.errors import InputError

# +1 where an event happens at the end that its team attacks, and −1 at the end that it defends.
_ENDS = {"shot": 1, "corner": 1, "cross": 1, "goal_kick": -1, "save": -1, "clearance": -1}
_PLACES = ["x", "y", "end_x", "end_y"]


class Row(NamedTuple):
    """An event in the table's terms, as docs/data.md has them. One with no `type` is left out."""

    event: str
    period: int
    time: float
    type: str | None
    team_id: str | None
    player_id: str | None = None
    success: bool | None = None
    goal: bool = False
    x: float = nan
    y: float = nan
    end_x: float = nan
    end_y: float = nan
    recipient_id: str | None = None
    kind: str | None = None
    card: str | None = None
    position: str | None = None  # where he is playing now, if that isn't what the sheet says

    def implied(self, event_type: str, **changes: Any) -> "Row":
        """Another event at the same moment and place, which is logged as a detail of this one."""
        same: dict[str, Any] = {
            "x": self.x,
            "y": self.y,
            "position": self.position,
            "player_id": self.player_id,
        }
        event = f"{event_type}-{self.event}"
        return Row(event, self.period, self.time, event_type, self.team_id)._replace(
            **same | changes
        )


class Person(NamedTuple):
    name: str | None = None
    shirt: int | None = None
    position: str | None = None


class Sheet(NamedTuple):
    """What is known of a match besides its events. Names are by id, and `date` is ISO 8601."""

    match: str
    teams: dict[str, str]
    players: dict[str, Person]
    home_id: str | None = None
    date: str | None = None


def event_table(rows: Iterable[Row], sheet: Sheet, place: str) -> pd.DataFrame:
    events = pd.DataFrame([row for row in rows if row.type], columns=list(Row._fields))
    if events.empty:
        raise InputError(f"{place}: the file holds no events.")

    def listed(field: str, ids: pd.Series) -> pd.Series:
        return ids.map({key: getattr(person, field) for key, person in sheet.players.items()})

    players = events["player_id"]
    return events.round({"time": 3} | dict.fromkeys(_PLACES, 2)).assign(
        match=sheet.match,
        team=events["team_id"].map(sheet.teams),
        player=listed("name", players),
        shirt=listed("shirt", players),
        position=events["position"].where(events["position"].notna(), listed("position", players)),
        recipient=listed("name", events["recipient_id"]),
        home_id=sheet.home_id,
        date=pd.to_datetime((sheet.date or "")[:10], format="ISO8601", errors="coerce"),
    )


def attacking_direction(events: pd.DataFrame, team: str = "team_id") -> np.ndarray:
    """For one match's places as on the day: +1 for an event whose team attacks towards +x, or −1.

    The play shows which way the teams face in each period. It is 0 where the play doesn't.
    """
    side = np.where(pd.factorize(events[team])[0] == 0, 1, -1)
    votes = (events["type"].map(_ENDS).astype(float) * events["x"] * side).groupby(events["period"])
    return side * np.sign(votes.transform("sum").to_numpy())


def turned(events: pd.DataFrame, direction: np.ndarray) -> pd.DataFrame:
    """The events with their places turned half round wherever `direction` is −1."""
    return events.assign(**{name: events[name] * direction for name in _PLACES})
