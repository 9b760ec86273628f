"""Impect: events with their line-ups, and the season's lists of squads and players for names."""

import re
from collections.abc import Iterator, Sequence
from math import nan
from typing import Any

import pandas as pd
from msgspec import UNSET, UnsetType, field

from bayesfoot.data.events.columns import KICK_OFF_MINUTES, KICK_OFF_SECONDS, KICKS
from bayesfoot.data.notices import refusal
from bayesfoot.data.providers.feeds import Delivery, Feed, KloppyEvents, Provider, Reader
from bayesfoot.data.providers.flat import raw_entries, read_entries
from bayesfoot.data.providers.kloppy_events import kloppy_rows
from bayesfoot.data.providers.records import (
    CamelRecord,
    Entity,
    Id,
    Point,
    event_records,
    id_of,
    missing,
    read_json,
    record,
    unwrapped,
    xy_of,
)
from bayesfoot.data.providers.rows import Person, Row, Sheet, event_table, full_name, position_of
from bayesfoot.data.sources import SourceFile

_TYPES: dict[str, tuple[str, bool | None]] = {
    "BLOCK": ("block", None),
    "CLEARANCE": ("clearance", None),
    "FOUL": ("foul", None),
    "GK_CATCH": ("keeper_pick_up", True),
    "GK_SAVE": ("save", True),
    "GROUND_DUEL": ("tackle", True),
    "INTERCEPTION": ("interception", True),
    "LOOSE_BALL_REGAIN": ("recovery", None),
    "OFFSIDE": ("offside", None),
    "OUT": ("out", None),
    "OWN_GOAL": ("own_goal", False),
    "REFEREE_INTERCEPTION": ("whistle", None),
}
_PASSES = ("PASS", "KICK_OFF", "THROW_IN", "FREE_KICK", "GOAL_KICK", "CORNER")
_ON_THE_BALL = ("RECEPTION", "DRIBBLE", "PASS", "SHOT")  # its `DRIBBLE` is a carry
_CARDS = {"YELLOW_CARD": "yellow", "SECOND_YELLOW_CARD": "red", "RED_CARD": "red"}
_KINDS = {"HAND": "hand", "THROW_IN": "hand", "HEAD": "head", "HEADER": "head"} | {
    **dict.fromkeys(("LOW_PASS", "LOW_CROSS"), "ground"),
    **dict.fromkeys(("HIGH_CROSS", "DIAGONAL_PASS", "CHIPPED_PASS", "SHORT_AERIAL_PASS"), "high"),
}
_BENCH = "BANK"
_CLOCK = re.compile(r"(\d{1,3}):(\d\d?(?:\.\d+)?)")  # twice in "45:00.0000 (+01:12.5000)"
_PERIOD_SECONDS = 10_000  # `gameTimeInSec` starts each period at the next multiple
_SAME_CHANGE = 30.0  # seconds between a player's going off and the substitute's coming on
_LONGEST_FLIGHT = 10.0  # seconds
_HALF_GOAL, _CROSSBAR = 3.66, 2.44

EVENTS = Feed(
    "Impect events",
    ("actionType", "gameTime", "squadId"),
    columns=("actiontype", "squadid", "periodid"),
    teams="squadId",
)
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


class Clock(CamelRecord):
    game_time: str | None = None
    game_time_in_sec: float | None = None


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


class Listed(Entity):
    commonname: str | None = None
    firstname: str | None = None
    lastname: str | None = None


def event_rows(raws: Sequence[Any], squads: Sequence[str], place: str) -> list[Row]:
    rows: list[Row] = []
    for number, event in enumerate(event_records(raws, Event, place), start=1):
        label = str(number if event.id is None else event.id)
        where = f"{place}, event {label}"
        player = event.player if isinstance(event.player, Player) else Player()
        team = None if event.squad_id is UNSET else id_of(event.squad_id)
        moment, (x, y) = _moment(event.game_time, event.period_id, where), _point(event.start)
        row = Row(label, *moment, None, team, id_of(player.id), x=x, y=y)
        row = row._replace(position=position_of(player.position))
        is_goal = event.action_type == "GOAL"
        own = [*_duel(event, row, squads), _with_type(event, row, place)]
        needs_team = is_goal or any(one.type not in (None, "whistle", "out") for one in own)
        needs_team |= event.squad_id is UNSET and own[-1].type == "out"
        if team is None and needs_team:
            raise missing(place, label, "squadId")
        rows += [one for one in own if one.type]
        if is_goal:
            _count_goal(row, rows)
    # The loser of a duel is named without a position.
    positions: dict[str | None, str | None] = {}
    for number, row in enumerate(rows):
        if row.position:
            positions[row.player_id] = row.position
        elif row.player_id:
            rows[number] = row._replace(position=positions.get(row.player_id))
    return rows


def _with_type(event: Event, row: Row, place: str) -> Row:
    name, action = event.action_type, str(event.action)
    if name == "FREE_KICK" and not (event.pass_ or event.shot or "FREE_KICK" in action):
        raise missing(place, row.event, "pass` or `shot")
    direct = name == "FREE_KICK" and not event.pass_ and (event.shot or "DIRECT" in action)
    if name in ("SHOT", "PENALTY_KICK") or direct:
        goal = event.result == "SUCCESS"
        row = row.shot(event.body_part_extended or event.body_part, f"{name} {action}")
        return row._replace(success=goal or _on_target(event), goal=goal)
    if name in _CARDS:  # one whose player is null is a coach's
        card = row._replace(type="card", card=_CARDS[name], x=nan, y=nan)
        return row if event.player is None else card
    if name in _PASSES or name == "CLEARANCE":
        receiver = event.pass_.receiver if event.pass_ else None
        end_x, end_y = _point(event.end)
        recipient = id_of(receiver.player_id) if receiver and receiver.type == "TEAMMATE" else None
        row = row._replace(end_x=end_x, end_y=end_y, recipient_id=recipient)
    if name in _PASSES:
        signs = (name, event.body_part_extended, event.body_part, action)
        return row._replace(
            type="cross" if name == "PASS" and action.endswith("CROSS") else name.lower(),
            success=event.result == "SUCCESS" if event.result else None,
            kind=next((_KINDS[sign] for sign in signs if sign in _KINDS), None),
        )
    event_type, success = _TYPES.get(name, (None, None))
    return row._replace(type=event_type, success=success)


def _on_target(event: Event) -> bool | None:
    shot = event.shot or Shot()
    aim = shot.target_point
    if event.action == "BLOCK" or shot.woodwork or (aim is None and event.action_type == "SHOT"):
        return False
    if aim is None or aim.y is None or aim.z is None:
        return None
    return abs(aim.y) < _HALF_GOAL and aim.z < _CROSSBAR


def _duel(event: Event, row: Row, squads: Sequence[str]) -> Iterator[Row]:
    """A duel is logged as a detail of its winner's next touch."""
    name, duel = event.action_type, event.duel
    in_the_air = duel is not None and duel.duel_type == "AERIAL_DUEL"
    if name == "GROUND_DUEL":
        contest = "tackle"
    elif duel and name == "LOOSE_BALL_REGAIN":
        contest = "aerial" if in_the_air else "loose_ball"
        yield row.implied(contest, success=True)
    else:
        if in_the_air or (duel and name in _ON_THE_BALL):
            yield row.implied("aerial" if in_the_air else "dribble", success=True)
        return
    yield row._replace(
        event=f"lost-{row.event}",
        type=contest,
        team_id=next((squad for squad in squads if squad != row.team_id), None),
        player_id=id_of(duel.player_id) if duel else None,
        success=False,
        x=-row.x,
        y=-row.y,
        position=None,
    )


def _count_goal(goal: Row, rows: list[Row]) -> None:
    """`GOAL` follows the shot that scored, but also a cross or a touch that went in."""
    recent = [
        number
        for number, row in enumerate(rows)
        if row.period == goal.period and 0 <= goal.time - row.time <= _LONGEST_FLIGHT
    ]
    if any(rows[number].goal or rows[number].type == "own_goal" for number in recent):
        return
    for number in reversed(recent):
        row = rows[number]
        if row.team_id == goal.team_id and row.type in KICKS:
            rows[number] = row._replace(goal=True, success=row.type == "shot" or row.success)
            return
    rows.append(goal._replace(type="touch", goal=True))


def substitution_rows(squad: Squad, play: Sequence[Row], place: str) -> Iterator[Row]:
    """The line-ups log going off and coming on apart, and a sending-off as going off."""
    where = f"{place}, a substitution of squad {squad.id}"
    moves = sorted(
        (
            (_moment(move.game_time, None, where), move)
            for move in squad.substitutions or ()
            if _BENCH in (move.from_position, move.to_position)
        ),
        key=lambda timed: timed[0],
    )
    sent_off = {row.player_id for row in play if row.card == "red"}
    # Where a move lacks its player, it isn't clear who was left without a substitute.
    played = {row.player_id for row in play if all(move.player_id for _, move in moves)}
    waiting = [(moment, move) for moment, move in moves if move.from_position == _BENCH]
    for (period, time), off in moves:
        if off.to_position != _BENCH or id_of(off.player_id) in sent_off - {None}:
            continue
        named = [one for one in waiting if one[1].player_id == (off.exchanged_player_id or UNSET)]
        near = [
            one for one in waiting if one[0][0] == period and abs(one[0][1] - time) <= _SAME_CHANGE
        ]
        if not (named or near) and id_of(off.player_id) in played:
            who = (str(squad.id), id_of(off.player_id))
            yield Row(f"off-{off.player_id}", period, time, "player_off", *who)
        for moment, on in (named or near)[:1]:
            waiting.remove((moment, on))
            yield Row(
                f"substitution-{off.player_id}-{on.player_id}",
                *moment,
                "substitution",
                str(squad.id),
                id_of(off.player_id),
                recipient_id=id_of(on.player_id),
                position=position_of(off.from_position),
            )


def _moment(clock: Clock, period: int | None, where: str) -> tuple[int, float]:
    """The period, and the seconds into it."""
    parts = [60 * int(m) + float(s) for m, s in _CLOCK.findall(clock.game_time or "")]
    seconds = clock.game_time_in_sec
    if seconds is not None and (clock.game_time or "").partition(" ")[0].count(":") > 1:
        parts = []  # a spreadsheet has made a time of day of it
    if seconds is not None and not 0 <= seconds < len(KICK_OFF_MINUTES) * _PERIOD_SECONDS:
        seconds = None
    if not parts and seconds is None:
        raise refusal(where, "`gameTime` is missing, or isn't a time")
    if period is None and parts:  # time added on at 45:00 is the first half's
        shown = parts[0] - (len(parts) > 1)
        period = max(key for key, start in KICK_OFF_MINUTES.items() if 60 * start <= max(shown, 0))
    elif period is None:
        period = int((seconds or 0) // _PERIOD_SECONDS) + 1
    time = sum(parts) - KICK_OFF_SECONDS.get(period, 0)
    return period, time if seconds is None or (parts and time >= 0) else seconds % _PERIOD_SECONDS


def _point(place: Place | None) -> tuple[float, float]:
    return xy_of(place.adj_coordinates if place else None)


def _read(delivery: Delivery) -> pd.DataFrame:
    file = delivery.need(LINEUPS)
    lineups = record(unwrapped(read_json(file), "data"), Lineups, file.place)
    squads = lineups.squad_home, lineups.squad_away
    clubs, names = (delivery.season.lookup(feed, _names) for feed in (SQUADS, PLAYERS))
    shirts = {str(one.id): one.shirt_number for squad in squads for one in squad.players or ()}
    starts = {
        str(one.player_id): position_of(one.position)
        for squad in squads
        for one in squad.starting_positions or ()
    }
    raws = raw_entries(delivery.file, Event, "data")
    rows = event_rows(raws, [str(squad.id) for squad in squads], delivery.place)
    rows += [row for squad in squads for row in substitution_rows(squad, rows, file.place)]
    ids = {key for row in rows for key in (row.player_id, row.recipient_id) if key}
    people = {key: Person(names.get(key), shirts.get(key), starts.get(key)) for key in ids}
    sheet = Sheet(delivery.match, clubs, people, str(lineups.squad_home.id), lineups.date_time)
    return event_table(rows, sheet, delivery.place)


def _names(file: SourceFile) -> dict[str, str]:
    return {
        str(one.id): name
        for one in read_entries(file, Listed, "data")
        if (name := one.name or one.commonname or full_name(one.firstname, one.lastname))
    }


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
    changed = (row for event in changes for row in kloppy_rows(event, loaded))
    return event_table([*rows, *changed], sheet, place)


PROVIDER = Provider(
    "impect",
    events=(Reader(EVENTS, _read, (LINEUPS, SQUADS, PLAYERS)),),
    unused=_UNUSED,
    from_dataset=_from_dataset,
)
