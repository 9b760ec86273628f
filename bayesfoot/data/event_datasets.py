"""From a kloppy dataset to one match's event table."""

from collections.abc import Iterator
from contextlib import suppress
from math import nan
from typing import Any

import msgspec
import numpy as np
import pandas as pd
from kloppy.domain import (
    DatasetType,
    Event,
    EventDataset,
    Ground,
    Metadata,
    Orientation,
    Player,
    Point,
    PositionType,
    Provider,
    VerticalOrientation,
    build_coordinate_system,
)

from bayesfoot.data import wyscout, wyscout_files, wyscout_v3
from bayesfoot.data.event_acts import Act, act_of
from bayesfoot.data.event_columns import PITCH_LENGTH, PITCH_WIDTH
from bayesfoot.data.event_corrections import CORRECTIONS
from bayesfoot.errors import InputError

_POSITIONS = {
    PositionType.Goalkeeper: "goalkeeper",
    PositionType.Defender: "defender",
    PositionType.Midfielder: "midfielder",
    PositionType.Attacker: "forward",
}
# +1 where an event happens at the end that its team attacks, and −1 at the end that it defends.
_ENDS = {"shot": 1, "corner": 1, "cross": 1, "goal_kick": -1, "save": -1, "clearance": -1}
_LONGEST_WAIT_FOR_KICK_OFF = 60.0  # seconds


def dataset_table(dataset: EventDataset, place: str) -> pd.DataFrame:
    """The dataset's events with every column but `match`, whatever its coordinates."""
    metadata = dataset.metadata
    if metadata.provider is Provider.WYSCOUT:
        return _wyscout_table(dataset, place)
    pitch = _Pitch(metadata)
    rows = [_row(act, event, pitch) for event in dataset.events for act in _acts(event, metadata)]
    if not rows:
        raise InputError(f"{place}: there are no events of play in it.")
    events = pd.DataFrame(rows)
    turn = _attacking_direction(events, metadata)
    # Some readers put an own goal where the other team would have scored it.
    turn = np.where((events["type"] == "own_goal") & (events["x"] * turn > 0), -turn, turn)
    events[["x", "y"]] = events[["x", "y"]].mul(turn, axis="index")
    if metadata.provider is Provider.METRICA:
        # Its clock runs on through the match, and the metadata may be that of a clip.
        first = events.groupby("period")["time"].transform("min")
        events["time"] -= first.mask(first.between(0, _LONGEST_WAIT_FOR_KICK_OFF), 0)
    return events.round({"time": 3, "x": 2, "y": 2})


def _acts(event: Event, metadata: Metadata) -> Iterator[Act]:
    correct = CORRECTIONS.get(metadata.provider) if event.raw_event is not None else None
    for act in correct(act_of(event), event) if correct else [act_of(event)]:
        if act.type:
            yield act
            if act.offside:
                yield act.implied("offside")._replace(player=None, point=None)


class _Pitch:
    """Turns a dataset's points into metres from the centre spot, with y upwards."""

    def __init__(self, metadata: Metadata) -> None:
        self.orientation, system = metadata.orientation, metadata.coordinate_system
        self.length = metadata.pitch_dimensions.pitch_length or PITCH_LENGTH
        self.width = metadata.pitch_dimensions.pitch_width or PITCH_WIDTH
        self.dimensions = metadata.pitch_dimensions
        if metadata.provider is Provider.SPORTEC:  # its points are taken from the raw events
            system = build_coordinate_system(
                Provider.SPORTEC, DatasetType.EVENT, self.length, self.width
            )
            self.orientation, self.dimensions = Orientation.NOT_SET, system.pitch_dimensions
        self.up = -1 if system.vertical_orientation is VerticalOrientation.TOP_TO_BOTTOM else 1

    def metres(self, point: Point | None) -> tuple[float, float]:
        if point is None:
            return nan, nan
        point = self.dimensions.to_metric_base(Point(point.x, point.y), self.length, self.width)
        return point.x - self.length / 2, self.up * (point.y - self.width / 2)


def _row(act: Act, event: Event, pitch: _Pitch) -> dict[str, Any]:
    x, y = pitch.metres(act.point)
    defending = event.ball_owning_team not in (None, act.team)
    if act.mirrored != (pitch.orientation is Orientation.BALL_OWNING_TEAM and defending):
        x, y = -x, -y
    row = {name: getattr(act, name) for name in ("event", "period", "time", "type", "success")}
    row |= {"goal": act.goal, "x": x, "y": y, "team_id": None, "player_id": None}
    if act.team:
        row |= {"team": act.team.name, "team_id": act.team.team_id}
    if act.player:
        row |= _person(act.player) | {"position": _position(act.player, event)}
    return row


def _person(player: Player) -> dict[str, Any]:
    name = player.name or " ".join(filter(None, [player.first_name, player.last_name]))
    return {"player": name, "player_id": str(player.player_id), "shirt": player.jersey_no}


def _position(player: Player, event: Event) -> str | None:
    """Where he was playing at the time."""
    position = None
    with suppress(KeyError):  # he isn't known to have come on
        position = player.positions.value_at(event.time)
    position = position or player.starting_position or PositionType.Unknown
    if position.name.endswith("WingBack"):  # kloppy names a parent for these that doesn't exist
        return "defender"
    return _POSITIONS.get(position.position_group)


def _attacking_direction(events: pd.DataFrame, metadata: Metadata) -> np.ndarray:
    """+1 for each event whose team attacks towards +x, and −1 for the others.

    Where teams change ends, the play shows which way they face. kloppy assumes that for some
    providers, and takes extra time to follow the first half.
    """
    per_event = (Orientation.ACTION_EXECUTING_TEAM, Orientation.BALL_OWNING_TEAM)
    if metadata.orientation in per_event and metadata.provider is not Provider.SPORTEC:
        return np.ones(len(events))
    home = next(team.team_id for team in metadata.teams if team.ground is Ground.HOME)
    side = np.where(events["team_id"] == home, 1, -1)
    votes = (events["type"].map(_ENDS) * events["x"] * side).groupby(events["period"])
    shown = np.sign(votes.transform("sum"))
    stated: dict[Orientation, Any] = {
        Orientation.HOME_AWAY: np.where(events["period"] % 2, 1, -1),
        Orientation.AWAY_HOME: np.where(events["period"] % 2, -1, 1),
        Orientation.STATIC_HOME_AWAY: 1,
        Orientation.STATIC_AWAY_HOME: -1,
    }
    return side * np.where(shown == 0, stated.get(metadata.orientation, nan), shown)


def _wyscout_table(dataset: EventDataset, place: str) -> pd.DataFrame:
    """Our own readers take the raw events, so that a dataset means what its file does."""
    raws = list({raw["id"]: raw for event in dataset.events if (raw := event.raw_event)}.values())
    if raws and "matchTimestamp" in raws[0]:
        table = wyscout_v3.match_table(msgspec.convert(raws, list[wyscout_v3.Event], strict=False))
    else:
        logged = msgspec.convert(raws, list[wyscout_files.Event], strict=False)
        table = wyscout.match_table(logged, place)
        ids = table[["team", "player"]].astype("str")
        table = table.assign(
            match=logged[0].match_id,
            team_id=ids["team"],
            team=ids["team"].map({team.team_id: team.name for team in dataset.metadata.teams}),
            player_id=ids["player"].mask(table["player"] == wyscout.NOBODY),
        ).drop(columns="player")
    squads = [_person(player) for team in dataset.metadata.teams for player in team.players]
    people = pd.DataFrame(squads, columns=["player", "player_id", "shirt"])
    lacking = people.drop_duplicates("player_id").set_index("player_id")
    return table.join(lacking.drop(columns=table.columns, errors="ignore"), on="player_id")
