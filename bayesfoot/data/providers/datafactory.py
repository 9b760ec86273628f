"""DataFactory: one JSON file for a match, with its incidents grouped by kind."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import pandas as pd

from bayesfoot.data.events.columns import (
    KICK_OFF_MINUTES,
    KICK_OFF_SECONDS,
    PITCH_LENGTH,
    PITCH_WIDTH,
    SHEET,
)
from bayesfoot.data.notices import refusal, tell
from bayesfoot.data.providers.common.feeds import Delivery, Feed, KloppyEvents, Provider, Reader
from bayesfoot.data.providers.common.kloppy_events import meaning
from bayesfoot.data.providers.common.records import (
    CamelRecord,
    Id,
    id_of,
    missing,
    read_record,
    record,
    xy_of,
)
from bayesfoot.data.providers.common.rows import Row, changing_ends, event_table, facing_forward
from bayesfoot.data.providers.common.squads import Person, Sheet, full_name, small_number
from bayesfoot.text import counted

MATCH = Feed(
    "DataFactory events", ("incidences|scoreStatus|match.homeTeamId",), match="match.matchId"
)

_GROUPS = {
    "correctPasses": "pass",
    "incorrectPasses": "pass",
    "throwIn": "throw_in",
    "cornerKicks": "corner",
    "goalkick": "goal_kick",
    "clearances": "clearance",
    "goals": "shot",  # also among the shots, under the same ids
    "shots": "shot",
    "nutmegs": "dribble",
    "sombreroFlick": "dribble",
    "stealings": "recovery",
    "fouls": "foul",
    "offsides": "offside",
    "yellowCards": "card",
    "redCards": "card",
    "substitutions": "substitution",
}
_ESSENTIAL = ("correctPasses", "shots")  # a match covered in less detail has no possessions
_PASSES = ("pass", "throw_in", "corner")
# DataFactory's numbers for types of incident.
_YELLOW, _OWN_GOAL, _COMPLETE = 3, 10, 180
_GOALS, _SAVED = (9, 11, 12, 13), (35, 43)
_FOUL, _HANDBALL = 36, 37
_POSITIONS: dict[int | None, str] = {1: "goalkeeper", 2: "defender", 3: "midfielder", 4: "forward"}
_COACH = 5

type Keyed[T] = dict[str, T] | tuple[()] | None  # an empty one may be written as a list


class _Clock(CamelRecord):
    half: int
    m: int
    s: float | None


class _Point(CamelRecord):
    x: float | None = None
    y: float | None = None


class _Incident(CamelRecord):
    type: int
    t: _Clock
    team: Id | None = None
    plyr_id: Id | None = None
    recv_id: Id | None = None
    off_id: Id | None = None
    in_id: Id | None = None
    coord: Keyed[_Point | None] = None


class _Name(CamelRecord):
    first: str | None = None
    last: str | None = None
    nick: str | None = None
    short_name: str | None = None


class _Player(CamelRecord):
    team_id: Id | None = None
    squad_no: Id | None = None
    posn_id: int | None = None
    name: _Name | None = None


class _Team(CamelRecord):
    name: str | None = None


class _Match(CamelRecord):
    home_team_id: Id | None = None
    home_team_name: str | None = None
    away_team_id: Id | None = None
    away_team_name: str | None = None
    date: Id | None = None


class _File(CamelRecord):
    incidences: dict[str, Any]
    match: _Match | None = None
    teams: Keyed[_Team] = None
    players: Keyed[_Player] = None
    summary: Keyed[Any] = None
    deleted_incidences: list[Id] | None = None


class _Logged(NamedTuple):
    id: str
    type: str | None
    incident: _Incident


def _read(delivery: Delivery) -> pd.DataFrame:
    place = delivery.place
    file = read_record(delivery.file, _File)
    match, players = file.match or _Match(), dict(file.players or {})
    stated = (
        (match.home_team_id, match.home_team_name),
        (match.away_team_id, match.away_team_name),
    )
    listed = ((key, team.name) for key, team in dict(file.teams or {}).items())
    day = str(match.date or "")
    sheet = Sheet(
        delivery.match,
        {str(key): name for key, name in (*stated, *listed) if name},
        {key: _person(player) for key, player in players.items()},
        id_of(match.home_team_id),
        f"{day[:4]}-{day[4:6]}-{day[6:]}" if day.isdecimal() else day,
    )
    sides = {key: id_of(player.team_id) for key, player in players.items()}
    coaches = {key for key, player in players.items() if player.posn_id == _COACH}
    rows = _rows(_logged(file, place), sides, place)
    kept = [row for row in rows if row.type != "card" or row.player_id not in coaches]
    return _table(kept, sheet, place)


def _person(player: _Player) -> Person:
    name = player.name or _Name()
    return Person(
        name.short_name or name.nick or full_name(name.first, name.last),
        small_number(player.squad_no),
        _POSITIONS.get(player.posn_id),
    )


def _logged(file: _File, place: str) -> list[_Logged]:
    logged = {}
    deleted = set(map(str, file.deleted_incidences or ()))
    for group, event_type in _GROUPS.items():
        if group not in file.incidences and _is_expected(group, file):
            raise refusal(place, f"`incidences.{group}` is missing")
        raws = record(file.incidences.get(group) or {}, dict[str, Any], f"{place}, `{group}`")
        for key in raws.keys() - deleted:
            incident = record(raws[key], _Incident, f"{place}, event {key}")
            logged[key] = _Logged(key, event_type, incident)
    return list(logged.values())


def _is_expected(group: str, file: _File) -> bool:
    """Whether the file's own summary counts incidents of that group, or any match has them."""
    counts = dict(file.summary or {}).get(group)
    is_counted = isinstance(counts, dict) and bool(counts.get("homeQty") or counts.get("awayQty"))
    return group in _ESSENTIAL or (is_counted and group != "goals")


def _rows(logged: Sequence[_Logged], sides: dict[str, str | None], place: str) -> Iterator[Row]:
    """`sides` has each player's team."""
    timed = [(_row(one, sides, place), one.incident) for one in logged]
    timed = [pair for pair in timed if pair[0].type]
    # The clock is in whole seconds, within which the ids give the order.
    timed.sort(key=lambda pair: (pair[0].period, pair[0].time, pair[0].event.zfill(20)))
    play = [
        pair for pair in timed if pair[0].type not in SHEET and pair[0].period in KICK_OFF_MINUTES
    ]
    if strays := sum(row.period not in KICK_OFF_MINUTES for row, _ in timed):
        tell(f"{place}: left out {counted(strays, 'event')} in no period of the match.")
    for number, (row, incident) in enumerate(play):
        before, after = (
            play[near] if 0 <= near < len(play) and play[near][0].period == row.period else None
            for near in (number - 1, number + 1)
        )
        if row.type in _PASSES:
            success = _is_complete(row, incident, after)
            yield row._replace(type=_restart(row, before), success=success)
        elif not (row.type == "goal_kick" and after and _takes_goal_kick(after[0], row)):
            yield row
    yield from (row for row, _ in timed if row.type in SHEET)


def _row(logged: _Logged, sides: dict[str, str | None], place: str) -> Row:
    key, event_type, incident = logged
    player, recipient = id_of(incident.plyr_id), id_of(incident.recv_id)
    if event_type == "substitution":
        player, recipient = id_of(incident.off_id), id_of(incident.in_id)
    team = id_of(incident.team) or sides.get(player or "")
    if team is None and event_type:
        raise missing(place, key, "team")
    period, clock = incident.t.half, 60 * incident.t.m + (incident.t.s or 0)
    if event_type in SHEET and period not in KICK_OFF_MINUTES:  # in an interval
        period = 1 + sum(clock >= KICK_OFF_SECONDS[later] for later in (2, 3, 4))
    time = clock - KICK_OFF_SECONDS.get(period, 0)
    x, y = _point(incident, "1")
    row = Row(key, period, float(time), event_type, team, player, x=x, y=y)
    if event_type in _PASSES:
        end_x, end_y = _point(incident, "2")
        return row._replace(
            end_x=end_x,
            end_y=end_y,
            recipient_id=recipient if sides.get(recipient or "") in (team, None) else None,
            kind="hand" if event_type == "throw_in" else None,
        )
    match event_type:
        case "shot" if incident.type == _OWN_GOAL:
            return row._replace(type="own_goal", success=False)
        case "shot":
            goal = incident.type in _GOALS
            return row._replace(success=goal or incident.type in _SAVED, goal=goal)
        case "dribble":
            return row._replace(success=True)
        case "card":
            card = "yellow" if incident.type == _YELLOW else "red"
            return row._replace(time=max(time, 0), card=card)
        case "substitution":
            return row._replace(time=max(time, 0), recipient_id=recipient)
    return row


def _restart(row: Row, before: tuple[Row, _Incident] | None) -> str | None:
    """A kick-off, goal kick or free kick is logged as a pass, and known by what it follows."""
    if row.type != "pass":
        return row.type
    if before is None or before[0].goal or before[0].type == "own_goal":
        return "kick_off"
    if before[0].type == "goal_kick" and _takes_goal_kick(row, before[0]):
        return "goal_kick"
    return "free_kick" if before[1].type in (_FOUL, _HANDBALL) else "pass"


def _takes_goal_kick(kick: Row, given: Row) -> bool:
    takers = {kick.player_id, given.player_id} - {None}
    return kick.type == "pass" and kick.team_id == given.team_id and len(takers) < 2


def _is_complete(row: Row, incident: _Incident, after: tuple[Row, _Incident] | None) -> bool:
    if after and after[0].type == "offside":
        return False
    if row.type == "pass" or after is None:
        return incident.type == _COMPLETE
    # A throw-in or corner has no outcome: it was complete if the team played on or was fouled.
    return after[0].team_id == row.team_id or after[1].type == _FOUL


def _point(incident: _Incident, which: str) -> tuple[float, float]:
    x, y = xy_of(dict(incident.coord or {}).get(which))
    return x * PITCH_LENGTH / 2, -y * PITCH_WIDTH / 2


def _table(rows: Sequence[Row], sheet: Sheet, place: str) -> pd.DataFrame:
    events = event_table(rows, sheet, place)
    return facing_forward(events, changing_ends(sheet.home_id, events["team_id"].unique()))


def _from_dataset(loaded: KloppyEvents) -> pd.DataFrame:
    dataset, sheet, _, place = loaded
    logged = []
    passes: dict[str, dict[str, Any]] = {}
    for event in dataset.events:
        event_type, success = meaning(event)
        if event.raw_event and event_type != "out":  # kloppy makes those up from the restarts
            key = str(event.event_id)
            if event.event_type.name == "PASS":
                passes[key] = {"type": event_type, "success": success}
                event_type = event_type if event_type in _PASSES else "pass"
            incident = record(event.raw_event, _Incident, f"{place}, event {key}")
            logged.append(_Logged(key, event_type or _GROUPS.get(event.event_name), incident))
    teams = dataset.metadata.teams
    sides = {str(one.player_id): id_of(team.team_id) for team in teams for one in team.players}
    # kloppy judged each pass by its neighbours before the user could filter those out.
    rows = [row._replace(**passes.get(row.event, {})) for row in _rows(logged, sides, place)]
    return _table(rows, sheet, place)


PROVIDER = Provider("datafactory", events=(Reader(MATCH, _read),), from_dataset=_from_dataset)
