"""Wyscout v3 events in the event table's terms. docs/providers.md has the mapping."""

from collections import Counter
from collections.abc import Sequence
from typing import Annotated

import msgspec

from bayesfoot.data.events.columns import AIMED_PASSES, CONTESTS, KICK_OFF_SECONDS, KICKS, PASSES
from bayesfoot.data.notices import tell
from bayesfoot.data.providers.common.records import CamelRecord, clock_seconds, missing
from bayesfoot.data.providers.common.rows import Row
from bayesfoot.data.providers.common.squads import Person, Sheet, position_of
from bayesfoot.data.providers.wyscout.records import PERIODS, MatchPeriod, Point, id_of, metres
from bayesfoot.data.providers.wyscout.sheets import unescaped
from bayesfoot.text import counted

_TYPES = {
    **{name: name for name in ("throw_in", "free_kick", "corner", "goal_kick", "clearance")},
    **{name: name for name in ("interception", "touch", "offside")},
    "infraction": "foul",
    "goalkeeper_exit": "keeper_off_line",
    "fairplay": "whistle",
}
_SHOTS = ("shot", "penalty", "postmatch_penalty")
_SHOTS_FACED = ("shot_against", "postmatch_penalty_faced")
_OTHERS = ("pass", "own_goal", "acceleration", "duel", "game_interruption")
_ECHOES = ("received_pass", "pressing_attempt")  # they repeat another event, and are left out
_KNOWN = {*_TYPES, *_SHOTS, *_SHOTS_FACED, *_OTHERS, *_ECHOES}
_CONCEDED = {"conceded_goal", "penalty_conceded_goal", "conceded_postmatch_penalty"}
_NEED_TEAM = KICKS | CONTESTS | {"own_goal"}


class EventType(CamelRecord):
    primary: str
    secondary: frozenset[str]


class Named(CamelRecord):
    id: int | None = None
    name: str | None = None
    position: str | None = None


class Side(CamelRecord):
    id: int
    name: str | None = None


class Details(CamelRecord):
    """What is read of an event's `pass`, `shot`, `groundDuel`, `aerialDuel` or `infraction`."""

    accurate: bool | None = None
    height: str | float | None = None  # of a pass, or of a player in an aerial duel
    recipient: Named | None = None
    end_location: Point | None = None
    on_target: bool | None = None
    body_part: str | None = None
    xg: float | None = None
    is_goal: bool | None = None
    duel_type: str | None = None
    kept_possession: bool | None = None
    progressed_with_ball: bool | None = None
    recovered_possession: bool | None = None
    first_touch: bool | None = None
    type: str | None = None
    yellow_card: bool | None = None
    red_card: bool | None = None


_NO_DETAILS = Details()


class Event(CamelRecord):
    match_period: MatchPeriod
    match_timestamp: Annotated[str, msgspec.Meta(pattern=r"^\d{1,2}:\d{1,3}:\d{1,2}(\.\d+)?$")]
    type: EventType
    team: Side | None
    id: int | str | None = None
    match_id: int | None = None
    player: Named | None = None
    location: Point | None = None
    pass_: Details | None = msgspec.field(name="pass", default=None)
    shot: Details | None = None
    ground_duel: Details | None = None
    aerial_duel: Details | None = None
    infraction: Details | None = None


def rows(events: Sequence[Event], place: str) -> list[Row]:
    """One match's events, and the cards that they are marked with."""
    teams = {event.player.id: event.team.id for event in events if event.player and event.team}
    found: dict[tuple[object, ...], Row] = {}  # by id, as pages of an export may overlap
    unknown: Counter[tuple[str, str | None]] = Counter()
    for event in events:
        row = _row(event, teams)
        if event.type.primary not in _KNOWN:
            unknown[event.type.primary, row.type] += 1
        if row.team_id is None and (row.goal or row.type in _NEED_TEAM):
            raise missing(place, event.id, "team")
        if row.type:
            found[row[:5]] = row
        if row.team_id and (card := _card(event, row)):
            found[*row[:5], card] = row.implied("card", card=card)
    for (primary, taken_for), number in unknown.items():
        fate = f"read as `{taken_for}`" if taken_for else "left out"
        cause = f"{counted(number, 'event')} of the unknown type {primary!r}, {fate}"
        tell(f"{place}: {cause}.")
    return list(found.values())


def with_names(sheet: Sheet, events: Sequence[Event]) -> Sheet:
    """The events name their teams and players, so an export needs no line-ups."""
    teams = {event.team.id: event.team.name for event in events if event.team and event.team.name}
    named = (one for e in events for one in (e.player, e.pass_ and e.pass_.recipient) if one)
    players = {str(one.id): one.name for one in named if one.name}
    return sheet._replace(
        teams=sheet.teams | {str(key): unescaped(name) for key, name in teams.items()},
        players=sheet.players
        | {
            key: sheet.players.get(key, Person())._replace(name=unescaped(name))
            for key, name in players.items()
        },
    )


def _row(event: Event, teams: dict[int | None, int]) -> Row:
    period = PERIODS[event.match_period]
    event_type, success = _meaning(event)
    team, player = event.team.id if event.team else None, event.player or Named()
    is_goal = (event.shot and event.shot.is_goal) or event.type.secondary & {"goal", "penalty_goal"}
    row = Row(
        str(event.id),
        period,
        round(clock_seconds(event.match_timestamp) - KICK_OFF_SECONDS[period], 3),
        event_type,
        id_of(team),
        id_of(player.id),
        success,
        bool(is_goal) and event_type in KICKS,
        *metres(event.location, at_flag=event_type == "corner"),
        position=position_of(player.position) if player.id else None,
    )
    if event_type == "shot":
        shot = event.shot or _NO_DETAILS
        return row.shot(shot.body_part, event.type.primary, shot.xg)
    if event_type not in PASSES:
        return row
    kick = event.pass_ or _NO_DETAILS
    end_x, end_y = metres(kick.end_location)
    recipient = kick.recipient.id if kick.recipient else None
    is_team_mate = recipient != player.id and teams.get(recipient, team) == team
    return row._replace(
        end_x=end_x,
        end_y=end_y,
        recipient_id=id_of(recipient) if is_team_mate else None,
        kind=_kind(event, event_type) if event_type in AIMED_PASSES else None,
    )


def _meaning(event: Event) -> tuple[str | None, bool | None]:
    primary, secondary = event.type.primary, event.type.secondary
    accurate = (event.pass_ or _NO_DETAILS).accurate
    is_new = primary not in _KNOWN
    if primary in _ECHOES:
        return None, None
    if primary == "own_goal":
        return "own_goal", False
    if primary in _SHOTS_FACED:
        return ("goal_conceded", False) if secondary & _CONCEDED else ("save", True)
    if primary in _SHOTS or secondary & {"shot", "free_kick_shot"} or (is_new and event.shot):
        return "shot", (event.shot or _NO_DETAILS).on_target
    # An interception that is played on at once is a pass, as it is in v2.
    is_played_on = primary == "interception" and "pass" in secondary
    if primary == "pass" or is_played_on or (is_new and event.pass_):
        return "cross" if "cross" in secondary else "pass", accurate
    if primary == "acceleration":
        return "dribble", "loss" not in secondary
    if primary == "duel":
        return _duel(event)
    if primary == "game_interruption":
        return "out" if "ball_out" in secondary else "whistle", None
    return _TYPES.get(primary), accurate


def _duel(event: Event) -> tuple[str, bool | None]:
    secondary, duel = event.type.secondary, event.ground_duel
    if event.aerial_duel:
        return "aerial", bool(event.aerial_duel.first_touch)
    if "aerial_duel" in secondary:
        return "aerial", None
    if "defensive_duel" in secondary or (duel and duel.duel_type == "defensive_duel"):
        return "tackle", (duel or _NO_DETAILS).recovered_possession
    if duel is None:
        return "dribble" if "offensive_duel" in secondary else "loose_ball", None
    # Merely keeping the ball is what v2 calls a drawn duel.
    return "dribble", bool(duel.kept_possession and duel.progressed_with_ball)


def _kind(event: Event, event_type: str | None) -> str | None:
    secondary, height = event.type.secondary, (event.pass_ or _NO_DETAILS).height
    if event_type == "throw_in" or "hand_pass" in secondary:
        return "hand"
    if "head_pass" in secondary:
        return "head"
    if height is None:  # in open play that is v2's simple pass; a restart's isn't logged
        return "ground" if event_type == "pass" and event.pass_ else None
    return {"high": "high", "low": "ground"}.get(str(height))


def _card(event: Event, row: Row) -> str | None:
    foul, secondary = event.infraction or _NO_DETAILS, event.type.secondary
    if row.player_id is None and foul.type == "protest_foul":  # it comes from the bench
        return None
    if foul.red_card or "red_card" in secondary:
        return "red"
    return "yellow" if foul.yellow_card or "yellow_card" in secondary else None
