"""From a kloppy dataset that the user loaded, and perhaps filtered or transformed, to the table.

kloppy is slow to import, so the members of its enumerations are known here by their names.
"""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from math import nan
from typing import Any

import numpy as np
import pandas as pd

from bayesfoot.data.events.columns import PITCH_LENGTH, PITCH_WIDTH, SHEET, turned
from bayesfoot.data.providers.common.feeds import KloppyEvents, Provider
from bayesfoot.data.providers.common.records import id_of
from bayesfoot.data.providers.common.rows import (
    Row,
    attacking_direction,
    event_table,
    first_of,
    with_own_goals_turned,
)
from bayesfoot.data.providers.common.squads import (
    Person,
    Sheet,
    full_name,
    position_of,
    small_number,
)
from bayesfoot.errors import InputError

_PLAIN_TYPES = {
    "TAKE_ON": "dribble",
    "CLEARANCE": "clearance",
    "INTERCEPTION": "interception",
    "RECOVERY": "recovery",
    "MISCONTROL": "bad_touch",
    "FOUL_COMMITTED": "foul",
    "BALL_OUT": "out",
    "SUBSTITUTION": "substitution",
}
SET_PIECES = {
    "THROW_IN": "throw_in",
    "FREE_KICK": "free_kick",
    "PENALTY": "free_kick",  # a penalty that is passed
    "CORNER_KICK": "corner",
    "GOAL_KICK": "goal_kick",
    "KICK_OFF": "kick_off",
}
PASS_KINDS = (
    dict.fromkeys(("HAND_PASS", "KEEPER_ARM", "THROW_IN"), "hand")
    | dict.fromkeys(("HEAD_PASS", "HEAD"), "head")
    | dict.fromkeys(("HIGH_PASS", "CHIPPED_PASS", "LAUNCH"), "high")
)
_CARDS = {"FIRST_YELLOW": "yellow", "SECOND_YELLOW": "red", "RED": "red"}
_KEEPER_HOLDS = {"CLAIM", "PICK_UP", "SMOTHER"}
_FACING_FORWARD = ("ACTION_EXECUTING_TEAM", "BALL_OWNING_TEAM")


def name_of(member: object) -> str:
    """Of a member of one of kloppy's enumerations, any of which may be unset."""
    return getattr(member, "name", "")


def read_dataset(
    dataset: Any, providers: Iterable[Provider], place: str
) -> tuple[str, pd.DataFrame]:
    """The provider's name, and the events. Raw events go to the provider's own reader."""
    from kloppy.domain import EventDataset, TrackingDataset

    if isinstance(dataset, TrackingDataset):
        raise InputError(f"{place}: this is tracking, not events.")
    if not isinstance(dataset, EventDataset):
        raise InputError(
            f"Events are files, DataFrames or kloppy's EventDataset, not {type(dataset).__name__}."
        )
    if not dataset.events:
        raise InputError(f"{place}: it holds no events.")
    name = dataset.metadata.provider.value if dataset.metadata.provider else "other"
    read = next((one.from_dataset for one in providers if one.name == name), None)
    if read is None or not any(event.raw_event for event in dataset.events):
        read = _by_kloppys_types
    size = dataset.metadata.pitch_dimensions
    pitch = (size.pitch_length or PITCH_LENGTH, size.pitch_width or PITCH_WIDTH)
    events = read(KloppyEvents(dataset, _sheet(dataset), pitch, place))
    if not events["match"].iloc[0]:
        digest = pd.util.hash_pandas_object(events[["event", "time"]]).to_numpy().sum()
        events = events.assign(match=dataset.metadata.game_id or f"{name}-{digest % 16**8:08x}")
    return name, events.astype({"match": "str"})


def _by_kloppys_types(loaded: KloppyEvents) -> pd.DataFrame:
    rows = (row for event in loaded.dataset.events for row in event_rows(event, loaded))
    events = event_table(rows, loaded.sheet, loaded.place)
    direction = _direction(events, name_of(loaded.dataset.metadata.orientation))
    return with_own_goals_turned(turned(events, direction))


def _sheet(dataset: Any) -> Sheet:
    """Its id is empty if the metadata states none."""
    metadata = dataset.metadata
    players = [player for team in metadata.teams for player in team.players]
    players += [event.player for event in dataset.events if event.player]
    return Sheet(
        str(metadata.game_id or ""),
        {str(team.team_id): team.name for team in metadata.teams},
        {str(player.player_id): _person(player) for player in dict.fromkeys(players)},
        next(
            (str(team.team_id) for team in metadata.teams if name_of(team.ground) == "HOME"), None
        ),
        id_of(metadata.date),
    )


def _person(player: Any) -> Person:
    name = player.name or full_name(player.first_name, player.last_name)
    return Person(name, small_number(player.jersey_no), position_group(player.starting_position))


def position_group(position: Any) -> str | None:
    # Not kloppy's own groups, which fail for wing backs. Hawk-Eye's positions are plain text.
    return position_of(position if isinstance(position, str) else name_of(position))


def event_rows(event: Any, loaded: KloppyEvents) -> Iterator[Row]:
    event_type, success = meaning(event)
    team = str(event.team.team_id) if event.team else None
    moment = event.period.id, event.timestamp.total_seconds()
    row = Row(str(event.event_id), *moment, event_type, team, _id(event.player), success)
    x, y = (nan, nan) if event_type in SHEET else _metres(event.coordinates, event, loaded)
    is_goal = name_of(event.result) == "GOAL"
    row = row._replace(goal=is_goal, x=x, y=y, position=_position_then(event))
    if event.event_type.name == "PASS":
        end_x, end_y = _metres(event.receiver_coordinates, event, loaded)
        receiver = event.receiver_player
        row = row._replace(
            end_x=end_x,
            end_y=end_y,
            recipient_id=_id(receiver) if receiver and receiver.team == event.team else None,
            kind=first_of(PASS_KINDS | {"SIMPLE_PASS": "ground"}, qualifiers_of(event)),
        )
    elif event_type == "shot":
        said = qualifiers_of(event)
        xg = next((one.value for one in event.statistics or () if one.name == "xG"), None)
        part = next(iter(said & {"LEFT_FOOT", "RIGHT_FOOT", "HEAD", "HEAD_OTHER", "OTHER"}), None)
        row = row.shot(part, next(iter(said & SET_PIECES.keys()), None), xg)
    elif event_type == "substitution":
        row = row._replace(recipient_id=_id(event.replacement_player))
    elif event_type == "card":
        row = row._replace(card=_CARDS[event.card_type.name])
    yield row
    if name_of(event.result) == "OFFSIDE":
        yield row.offside()


def qualifiers_of(event: Any) -> set[str]:
    return {name_of(qualifier.value) for qualifier in event.qualifiers or ()}


def meaning(event: Any) -> tuple[str | None, bool | None]:
    """An event's type and success, as far as kloppy's own types tell."""
    said, result = qualifiers_of(event), name_of(event.result)
    success = event.result.is_success if result else None
    match event.event_type.name:
        case "PASS":
            return first_of(SET_PIECES | {"CROSS": "cross"}, said) or "pass", success
        case "SHOT" if result == "OWN_GOAL":
            return "own_goal", False
        case "SHOT":
            return "shot", result in ("GOAL", "SAVED") if result else None
        case "DUEL" if "AERIAL" in said:
            return "aerial", bool(success)
        case "DUEL":
            return "loose_ball" if "LOOSE_BALL" in said else "tackle", success
        case "GOALKEEPER":
            return "keeper_pick_up" if said & _KEEPER_HOLDS else "save", True
        case "CARD":  # one with no player is a coach's
            return "card" if event.player and name_of(event.card_type) in _CARDS else None, None
    return _PLAIN_TYPES.get(event.event_type.name), success


def _id(player: Any) -> str | None:
    return str(player.player_id) if player else None


def _position_then(event: Any) -> str | None:
    with suppress(KeyError):  # he isn't known to have come on
        return position_group(event.player.positions.value_at(event.time)) if event.player else None
    return None


def _metres(point: Any, event: Any, loaded: KloppyEvents) -> tuple[float, float]:
    """From the centre spot, with y upwards."""
    from kloppy.domain import Point

    if point is None or point.x is None or point.y is None:
        return nan, nan
    metadata, (length, width) = loaded.dataset.metadata, loaded.pitch
    size = metadata.pitch_dimensions
    if None in (size.x_dim.min, size.x_dim.max, size.y_dim.min, size.y_dim.max):
        raise InputError(
            f"{loaded.place}: its coordinates don't say where the pitch ends. Load it with "
            "`pitch_length` and `pitch_width`."
        )
    point = size.to_metric_base(Point(point.x, point.y), length, width)
    vertical = name_of(getattr(metadata.coordinate_system, "vertical_orientation", None))
    up = -1 if vertical == "TOP_TO_BOTTOM" else 1
    defending = event.ball_owning_team not in (None, event.team)
    turn = -1 if defending and name_of(metadata.orientation) == "BALL_OWNING_TEAM" else 1
    return turn * (point.x - length / 2), turn * up * (point.y - width / 2)


def _direction(events: pd.DataFrame, orientation: str) -> np.ndarray:
    """+1 for each event whose team attacks towards +x, and −1 for the others.

    Where teams change ends, the play comes before the metadata: kloppy assumes the ends for some
    providers, and takes extra time to follow the first half.
    """
    if orientation in _FACING_FORWARD:
        return np.ones(len(events))
    side = np.where(events["team_id"] == events["home_id"], 1, -1)
    half = 1 if orientation.startswith("STATIC") else np.where(events["period"] % 2, 1, -1)
    way = {"HOME_AWAY": 1, "AWAY_HOME": -1}.get(orientation.removeprefix("STATIC_"), nan)
    return attacking_direction(events, side * half * way)
