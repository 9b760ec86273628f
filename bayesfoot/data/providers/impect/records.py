"""The parts of Impect's files that we use."""

from typing import Any

from msgspec import UNSET, UnsetType, field

from bayesfoot.data.providers.common.records import CamelRecord, Id, Record


class Clock(CamelRecord):
    game_time: str | None = None
    game_time_in_sec: float | None = None


class Point(CamelRecord):
    x: float | None = None
    y: float | None = None
    z: float | None = None


class Place(CamelRecord):
    adj_coordinates: Point | None = None  # as the acting team sees the pitch


class Player(CamelRecord):
    id: Id | None = None
    player_id: Id | None = None
    position: str | None = None
    shirt_number: int | None = None
    type: str | None = None


class Duel(CamelRecord):
    duel_type: str
    player_id: Id | None = None  # the loser


class Pass(CamelRecord):
    receiver: Player | None = None


class Shot(CamelRecord):
    target_point: Point | None = None
    woodwork: Any = None


class Event(CamelRecord):
    action_type: str
    game_time: Clock
    id: Id | None = None
    period_id: int | None = None
    squad_id: Id | UnsetType | None = UNSET
    player: Player | UnsetType | None = UNSET
    action: Any = None
    result: str | None = None
    body_part: str | None = None
    body_part_extended: str | None = None
    start: Place | None = None
    end: Place | None = None
    duel: Duel | None = None
    shot: Shot | None = None
    pass_: Pass | None = field(default=None, name="pass")


class Move(CamelRecord):
    """A player's change of position, the bench being one."""

    game_time: Clock
    from_position: str | None
    to_position: str | None
    player_id: Id | None = None
    exchanged_player_id: Id | None = None


class Squad(CamelRecord):
    id: Id
    substitutions: list[Move] | None
    players: list[Player] | None = None
    starting_positions: list[Player] | None = None


class Lineups(CamelRecord):
    squad_home: Squad
    squad_away: Squad
    date_time: str | None = None


class Listed(Record):
    id: Id | None = None
    name: str | None = None
    commonname: str | None = None
    firstname: str | None = None
    lastname: str | None = None
