"""From a kloppy dataset that the user loaded, and perhaps filtered or transformed, to the table."""

from collections.abc import Iterator
from contextlib import suppress
from math import nan
from typing import Any

import numpy as np
import pandas as pd
from kloppy import domain
from kloppy.domain import EventType, Orientation, PassType, SetPieceType, ShotResult

from bayesfoot.data.events.columns import PITCH_LENGTH, PITCH_WIDTH, SHEET
from bayesfoot.data.providers.common.rows import (
    Person,
    Row,
    Sheet,
    attacking_direction,
    event_table,
    turned,
)
from bayesfoot.data.providers.registry import PROVIDERS
from bayesfoot.errors import InputError

_PLAIN_TYPES = {
    EventType.TAKE_ON: "dribble",
    EventType.CLEARANCE: "clearance",
    EventType.INTERCEPTION: "interception",
    EventType.RECOVERY: "recovery",
    EventType.MISCONTROL: "bad_touch",
    EventType.FOUL_COMMITTED: "foul",
    EventType.BALL_OUT: "out",
    EventType.SUBSTITUTION: "substitution",
}
_RESTARTS = {
    SetPieceType.THROW_IN: "throw_in",
    SetPieceType.FREE_KICK: "free_kick",
    SetPieceType.PENALTY: "free_kick",  # a penalty that is passed
    SetPieceType.CORNER_KICK: "corner",
    SetPieceType.GOAL_KICK: "goal_kick",
    SetPieceType.KICK_OFF: "kick_off",
}
_KINDS = {  # the first that applies
    PassType.HAND_PASS: "hand",
    domain.BodyPart.KEEPER_ARM: "hand",
    SetPieceType.THROW_IN: "hand",
    PassType.HEAD_PASS: "head",
    domain.BodyPart.HEAD: "head",
    PassType.HIGH_PASS: "high",
    PassType.CHIPPED_PASS: "high",
    PassType.LAUNCH: "high",
    PassType.SIMPLE_PASS: "ground",
}
_CARDS = {
    domain.CardType.FIRST_YELLOW: "yellow",
    domain.CardType.SECOND_YELLOW: "red",
    domain.CardType.RED: "red",
}
_KEEPER_HOLDS = {
    domain.GoalkeeperActionType.CLAIM,
    domain.GoalkeeperActionType.PICK_UP,
    domain.GoalkeeperActionType.SMOTHER,
}
_POSITIONS = {
    domain.PositionType.Goalkeeper: "goalkeeper",
    domain.PositionType.Defender: "defender",
    domain.PositionType.Midfielder: "midfielder",
    domain.PositionType.Attacker: "forward",
}


def read_dataset(dataset: object, place: str) -> tuple[str, pd.DataFrame]:
    """The provider's name, and the events.

    The provider's own reader takes the raw events, so that a dataset means what its files do.
    """
    if isinstance(dataset, domain.TrackingDataset):
        raise InputError(f"{place}: this is tracking, not events.")
    if not isinstance(dataset, domain.EventDataset):
        raise InputError(
            f"Events are files, DataFrames or kloppy's EventDataset, not {type(dataset).__name__}."
        )
    if not dataset.events:
        raise InputError(f"{place}: it holds no events.")
    name = dataset.metadata.provider.value if dataset.metadata.provider else "other"
    provider = next((one for one in PROVIDERS if name in one.kloppy_names), None)
    if provider and provider.from_dataset and any(event.raw_event for event in dataset.events):
        events = provider.from_dataset(dataset, place)
    else:
        events = _by_kloppys_types(dataset, place)
    name = provider.name if provider else name
    if not events["match"].iloc[0]:
        digest = pd.util.hash_pandas_object(events[["event", "time"]]).to_numpy().sum()
        events = events.assign(match=dataset.metadata.game_id or f"{name}-{digest % 16**8:08x}")
    return name, events.astype({"match": "str"})


def _by_kloppys_types(dataset: domain.EventDataset, place: str) -> pd.DataFrame:
    metadata = dataset.metadata
    pitch = _Pitch(metadata, place)
    rows = [row for event in dataset.events for row in _rows(event, pitch)]
    sheet = dataset_sheet(dataset)
    events = event_table(rows, sheet, place)
    direction = _direction(events, metadata.orientation, sheet.home_id)
    # Some of kloppy's readers put an own goal where the other team would have scored it.
    wrong_end = (events["type"] == "own_goal") & (events["x"] * direction > 0)
    return turned(events, np.where(wrong_end, -direction, direction))


def dataset_sheet(dataset: domain.EventDataset) -> Sheet:
    """What a dataset's metadata says of the match. Its id is empty if it states none."""
    metadata = dataset.metadata
    players = [player for team in metadata.teams for player in team.players]
    for event in dataset.events:
        players += filter(None, [event.player])
    home = (str(team.team_id) for team in metadata.teams if team.ground is domain.Ground.HOME)
    return Sheet(
        str(metadata.game_id or ""),
        {str(team.team_id): team.name for team in metadata.teams},
        {str(player.player_id): _person(player) for player in dict.fromkeys(players)},
        next(home, None),
        str(metadata.date) if metadata.date else None,
    )


def substitutions(dataset: domain.EventDataset) -> list[Row]:
    """For providers that log them in the line-ups, so that they have no raw event."""
    pitch = _Pitch(dataset.metadata, "")
    changes = (event for event in dataset.events if event.event_type is EventType.SUBSTITUTION)
    return [row for event in changes for row in _rows(event, pitch)]


def _person(player: domain.Player) -> Person:
    name = player.name or " ".join(filter(None, [player.first_name, player.last_name]))
    shirt = int(player.jersey_no) if str(player.jersey_no).isdecimal() else None
    return Person(name or None, shirt, _position(player.starting_position))


def _position(position: domain.PositionType | None) -> str | None:
    if not isinstance(position, domain.PositionType):
        return None
    if position.name.endswith("WingBack"):  # kloppy names a parent for these that doesn't exist
        return "defender"
    return _POSITIONS.get(position.position_group)


class _Pitch:
    """Turns a dataset's points into metres from the centre spot, with y upwards."""

    def __init__(self, metadata: domain.Metadata, place: str) -> None:
        self.dimensions = metadata.pitch_dimensions
        self.orientation, self.place = metadata.orientation, place
        self.length = self.dimensions.pitch_length or PITCH_LENGTH
        self.width = self.dimensions.pitch_width or PITCH_WIDTH
        vertical = getattr(metadata.coordinate_system, "vertical_orientation", None)
        self.up = -1 if vertical is domain.VerticalOrientation.TOP_TO_BOTTOM else 1

    def metres(self, point: domain.Point | None, event: domain.Event) -> tuple[float, float]:
        if point is None or point.x is None or point.y is None:
            return nan, nan
        along, across = self.dimensions.x_dim, self.dimensions.y_dim
        if None in (along.min, along.max, across.min, across.max):
            raise InputError(
                f"{self.place}: its coordinates don't say where the pitch ends. Load it with "
                "`pitch_length` and `pitch_width`."
            )
        flat = domain.Point(point.x, point.y)
        point = self.dimensions.to_metric_base(flat, self.length, self.width)
        defending = event.ball_owning_team not in (None, event.team)
        turn = -1 if defending and self.orientation is Orientation.BALL_OWNING_TEAM else 1
        return turn * (point.x - self.length / 2), turn * self.up * (point.y - self.width / 2)


def _rows(event: Any, pitch: _Pitch) -> Iterator[Row]:
    marks = [qualifier.value for qualifier in event.qualifiers or ()]
    event_type, success = meaning(event)
    x, y = (nan, nan) if event_type in SHEET else pitch.metres(event.coordinates, event)
    row = Row(
        str(event.event_id),
        event.period.id,
        event.timestamp.total_seconds(),
        event_type,
        str(event.team.team_id) if event.team else None,
        _id(event.player),
        success,
        goal=event.result is ShotResult.GOAL,
        x=x,
        y=y,
        position=_position_then(event),
    )
    if event.event_type is EventType.PASS:
        end_x, end_y = pitch.metres(event.receiver_coordinates, event)
        receiver = event.receiver_player
        row = row._replace(
            end_x=end_x,
            end_y=end_y,
            recipient_id=_id(receiver) if receiver and receiver.team == event.team else None,
            kind=next((kind for mark, kind in _KINDS.items() if mark in marks), None),
        )
    elif event_type == "substitution":
        row = row._replace(recipient_id=_id(event.replacement_player))
    elif event_type == "card":
        row = row._replace(card=_CARDS[event.card_type])
    yield row
    if event.result is domain.PassResult.OFFSIDE:
        yield row.implied("offside", player_id=None, position=None, x=nan, y=nan)


def meaning(event: Any) -> tuple[str | None, bool | None]:
    """An event's type and success, as far as kloppy's own types tell."""
    marks = [qualifier.value for qualifier in event.qualifiers or ()]
    success = None if event.result is None else event.result.is_success
    match event.event_type:
        case EventType.PASS:
            restart = next((_RESTARTS[mark] for mark in _RESTARTS if mark in marks), None)
            return restart or ("cross" if PassType.CROSS in marks else "pass"), success
        case EventType.SHOT if event.result is ShotResult.OWN_GOAL:
            return "own_goal", False
        case EventType.SHOT:
            return "shot", event.result and event.result in (ShotResult.GOAL, ShotResult.SAVED)
        case EventType.DUEL if domain.DuelType.AERIAL in marks:
            return "aerial", bool(success)
        case EventType.DUEL:
            return "loose_ball" if domain.DuelType.LOOSE_BALL in marks else "tackle", success
        case EventType.GOALKEEPER:
            return "keeper_pick_up" if any(m in marks for m in _KEEPER_HOLDS) else "save", True
        case EventType.CARD:  # one with no player is a coach's
            return "card" if event.player and event.card_type in _CARDS else None, None
    return _PLAIN_TYPES.get(event.event_type), success


def _id(player: domain.Player | None) -> str | None:
    return str(player.player_id) if player else None


def _position_then(event: domain.Event) -> str | None:
    with suppress(KeyError):  # he isn't known to have come on
        return _position(event.player.positions.value_at(event.time)) if event.player else None
    return None


def _direction(events: pd.DataFrame, orientation: Orientation, home_id: str | None) -> np.ndarray:
    """+1 for each event whose team attacks towards +x, and −1 for the others.

    Where teams change ends, the play comes before the metadata: kloppy assumes the ends for some
    providers, and takes extra time to follow the first half.
    """
    if orientation in (Orientation.ACTION_EXECUTING_TEAM, Orientation.BALL_OWNING_TEAM):
        return np.ones(len(events))
    stated: dict[Orientation, Any] = {
        Orientation.HOME_AWAY: np.where(events["period"] % 2, 1, -1),
        Orientation.AWAY_HOME: np.where(events["period"] % 2, -1, 1),
        Orientation.STATIC_HOME_AWAY: 1,
        Orientation.STATIC_AWAY_HOME: -1,
    }
    side = np.where(events["team_id"] == home_id, 1, -1)
    shown = attacking_direction(events)
    return np.where(shown == 0, side * stated.get(orientation, nan), shown)
