"""StatsBomb: events, with their line-ups, list of matches and 360 frames if those are at hand."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import chain
from math import isfinite, isnan, nan
from typing import Any

import numpy as np
import pandas as pd
from msgspec import field

from bayesfoot.data.events.columns import USUAL_PITCH
from bayesfoot.data.notices import refusal, tell
from bayesfoot.data.providers.feeds import (
    Delivery,
    Feed,
    FramedPass,
    FreezeFrames,
    KloppyEvents,
    Provider,
    Reader,
    Standing,
)
from bayesfoot.data.providers.flat import raw_matches, read_entries, restore_clocks
from bayesfoot.data.providers.records import (
    Entity,
    Id,
    Record,
    clock_seconds,
    event_records,
    identify,
    key_of,
    missing,
)
from bayesfoot.data.providers.rows import (
    Person,
    Row,
    Sheet,
    event_table,
    merged,
    position_of,
    small_number,
)
from bayesfoot.data.sources import SourceFile
from bayesfoot.data.tables.formats import is_table

type Location = list[float | None]


# The other types' details are under their own names.
_DETAILS = {"pass": "pass_", "50/50": "fifty_fifty", "goal keeper": "goalkeeper"}

type Meaning = tuple[str | None, bool | None]  # a type, and its success

CARDS = {"yellow card": "yellow", "second yellow": "red", "red card": "red"}
_PLAIN: dict[str, Meaning] = {
    "block": ("block", None),
    "clearance": ("clearance", None),
    "miscontrol": ("bad_touch", None),
    "offside": ("offside", None),
    "own goal against": ("own_goal", False),  # `Own Goal For` is the same goal
    "referee ball-drop": ("whistle", None),
    "substitution": ("substitution", None),
}
_RESTARTS = {
    "corner": "corner",
    "free kick": "free_kick",
    "goal kick": "goal_kick",
    "kick off": "kick_off",
    "throw-in": "throw_in",
}
_WON = ("won", "success", "success in play", "success to team")
_KEEPER_BY_OUTCOME = {
    "claim": "Keeper Sweeper",
    "clear": "Keeper Sweeper",
    "collected twice": "Collected",
    "punched out": "Punch",
}
_NEAR = 4  # events between a shot and its keeper, or a dribble and its victim

# The markings' distances from the centre spot, on StatsBomb's pitch of 120 by 80 yards and in
# metres. Places between them are interpolated, so that what was in the box stays in the box.
_ALONG = (0, 10, 38, 42, 48, 54, 60, 120), (0, 9.15, 32.35, 36, 41.5, 47, 52.5, 105)
_ACROSS = (0, 4, 10, 22, 40, 80), (0, 3.66, 9.16, 20.16, 34, 68)
_CLOCK = re.compile(r"\d{1,2}:\d\d:\d\d(\.\d+)?")

# An injury clearance was meant for nobody, and an `Unknown` pass was cut short by the whistle.
_OUTCOMES = {"": "complete", "complete": "complete", "incomplete": "intercepted", "out": "out"}
_FAR_FROM_BALL = 10.0  # m

EVENTS = Feed(
    "StatsBomb events",
    ("possession_team|play_pattern", "type.name", "timestamp"),
    columns=(
        "type|type.name",
        "team|team.name",
        "period",
        "timestamp|minute",
        "location|location.x|location.0|possession_team|play_pattern|pass_outcome|pass_type|pass.outcome.name",
    ),
    telltale="play_pattern.name",
    teams="team.id",
)
LINEUPS = Feed(
    "StatsBomb line-ups",
    ("lineup.player_id|lineup.player_name", "team_id|team_name"),
    teams="team_id",
)
MATCHES = Feed(
    "StatsBomb lists of matches", ("match_id", "match_date|home_team.home_team_id"), scope="season"
)
FRAMES = Feed(
    "StatsBomb 360 frames",
    ("event_uuid|$.actor", "freeze_frame|$.teammate"),
    columns=("id|event_uuid", "teammate|freeze_frame|freeze_frame.0.teammate"),
    holds_freeze_frames=True,
)
COMPETITIONS = Feed("StatsBomb's list of competitions", ("$.competition_id", "$.season_id"))


class Term(Record):
    """A word of StatsBomb's vocabulary. Flat tables keep its name but not its number."""

    name: str


class Detail(Record):
    """What an event has under its type's own key, such as `pass` or `duel`."""

    type: Term | None = None
    outcome: Term | None = None
    card: Term | None = None
    body_part: Term | None = None
    height: Entity | None = None
    recipient: Entity | None = None
    replacement: Entity | None = None
    end_location: Location | None = None
    statsbomb_xg: float | None = None
    advantage: bool | None = None
    aerial_won: bool | None = None
    cross: bool | None = None
    in_chain: bool | None = None
    permanent: bool | None = None
    recovery_failure: bool | None = None
    saved_off_target: bool | None = None
    saved_to_post: bool | None = None


class Slot(Record):
    player: Entity | None = None
    position: Entity | None = None
    jersey_number: Id | None = None


class Tactics(Record):
    lineup: list[Slot] | None = None


class Event(Record):
    type: Term
    id: Id | None = None
    index: int | None = None
    period: int | None = None
    minute: int | None = None
    second: int | None = None
    timestamp: str | None = None
    duration: float | None = None
    team: Entity | None = None
    player: Entity | None = None
    position: Entity | None = None
    location: Location | None = None
    out: bool | None = None
    tactics: Tactics | None = None
    pass_: Detail | None = field(default=None, name="pass")
    fifty_fifty: Detail | None = field(default=None, name="50_50")
    bad_behaviour: Detail | None = None
    ball_recovery: Detail | None = None
    clearance: Detail | None = None
    dribble: Detail | None = None
    duel: Detail | None = None
    foul_committed: Detail | None = None
    goalkeeper: Detail | None = None
    injury_stoppage: Detail | None = None
    interception: Detail | None = None
    miscontrol: Detail | None = None
    player_off: Detail | None = None
    shot: Detail | None = None
    substitution: Detail | None = None

    @property
    def name(self) -> str:
        return self.type.name.lower()

    @property
    def slots(self) -> list[Slot]:
        return (self.tactics.lineup if self.tactics else None) or []

    @property
    def detail(self) -> Detail:
        key = _DETAILS.get(self.name) or self.name.replace(" ", "_")
        found = getattr(self, key) if key in self.__struct_fields__ else None
        return found if isinstance(found, Detail) else Detail()


class Member(Record):
    player_id: Id | None = None
    player_name: str | None = None
    player_nickname: str | None = None
    jersey_number: Id | None = None


class Squad(Record):
    team_id: Id | None = None
    team_name: str | None = None
    lineup: list[Member | None] | None = None


class HomeTeam(Record):
    home_team_id: Id | None = None
    home_team_name: str | None = None


class Fixture(Record):
    match_id: Id | None = None
    match_date: str | None = None
    home_team: HomeTeam | str | None = None


def _word(term: Term | Entity | None) -> str:
    """Its name in lower case, as capitals differ between versions of the format."""
    return (term.name or "").lower() if term else ""


def _meaning(event: Event, names_recipients: bool) -> Meaning:
    detail = event.detail
    outcome = _word(detail.outcome)
    match event.name:
        case "pass":
            restart = _RESTARTS.get(_word(detail.type))
            success = _is_complete(detail, names_recipients)
            return restart or ("cross" if detail.cross else "pass"), success
        case "shot":
            is_wide = "off t" in outcome or detail.saved_off_target
            is_on_target = outcome.startswith(("goal", "saved")) and not is_wide
            return "shot", is_on_target if outcome else None
        case "dribble":
            return "dribble", outcome == "complete" if outcome else None
        case "duel" if _word(detail.type) == "aerial lost" or not (detail.type or outcome):
            return "aerial", False  # the only duel that has no outcome
        case "duel":
            return "tackle", outcome in (*_WON, "success out") if outcome else None
        case "50/50":
            return "loose_ball", outcome in _WON if outcome else None
        case "interception":
            return "interception", outcome in _WON if outcome else None
        case "ball recovery":
            return ("loose_ball", False) if detail.recovery_failure else ("recovery", None)
        case "foul committed":
            return "advantage" if detail.advantage else "foul", None
        case "injury stoppage":
            return None if detail.in_chain else "whistle", None
        case "player off":
            return "player_off" if detail.permanent else None, None
        case "goal keeper":
            return _keepers(detail)
    return _PLAIN.get(event.name, (None, None))


def _is_complete(detail: Detail, names_recipients: bool) -> bool | None:
    if outcome := _word(detail.outcome):
        return None if outcome == "unknown" else outcome == "complete"
    # Among passes that name their recipients, one with neither was only partly logged.
    return True if detail.recipient or not names_recipients else None


def _keepers(detail: Detail) -> Meaning:
    action, outcome, part = _word(detail.type), _word(detail.outcome), _word(detail.body_part)
    if "conceded" in action:
        return "goal_conceded", False
    if "save" in action or action == "punch":
        return "save", True
    if action in ("collected", "smother"):
        return "keeper_pick_up", True
    if action != "keeper sweeper":
        return None if action == "shot faced" else "touch", None
    if outcome == "claim":
        return ("keeper_pick_up", True) if "hand" in part or not part else ("recovery", None)
    if outcome in ("clear", "success"):
        return ("clearance", None) if part.endswith(("foot", "head")) else ("save", True)
    return "keeper_off_line", None


def _goes_out(event: Event) -> bool:
    outcome = _word(event.detail.outcome)
    by_outcome = outcome in ("out", "off t", "lost out", "success out", "touched out")
    return by_outcome or bool(event.out and not event.name.startswith("ball receipt"))


def _kind_of_pass(detail: Detail) -> str | None:
    part, height = _word(detail.body_part), _word(detail.height)
    if _word(detail.type) == "throw-in" or part == "keeper arm":
        return "hand"
    if part == "head":
        return "head"
    # A low pass leaves the grass but stays under the shoulder, so it isn't played over anyone.
    return {"ground pass": "ground", "low pass": "ground", "high pass": "high"}.get(height)


def _fill_gaps(events: Sequence[Event]) -> None:
    """Older matches lack an outcome here and there, which the other side's event often gives."""
    for number, event in enumerate(events):
        if event.name not in ("shot", "goal keeper", "dribble"):
            continue
        detail = event.detail
        before = events[max(number - _NEAR, 0) : number][::-1]
        after = events[number + 1 : number + 1 + _NEAR]
        if event.name == "shot" and not detail.outcome:
            detail.outcome = _outcome_of_shot(detail, _next(after, "goal keeper"))
            event.shot = detail
        elif event.name == "goal keeper" and not detail.type:
            detail.type = _action_of_keeper(detail, _next(before, "shot"))
            event.goalkeeper = detail
        elif event.name == "dribble" and not detail.outcome:
            beaten = (other for other in (*before, *after) if other.name == "dribbled past")
            if any(other.timestamp == event.timestamp for other in beaten):
                event.dribble = Detail(outcome=Term("Complete"))


def _next(events: Sequence[Event], name: str) -> Event | None:
    """The first of that name, unless the ball is played again before it."""
    kicks = ("pass", "shot", "clearance", "goal keeper", "own goal against")
    found = next((event for event in events if event.name in kicks), None)
    return found if found and found.name == name else None


def _outcome_of_shot(shot: Detail, keeper: Event | None) -> Term | None:
    action = _word(keeper.detail.type) if keeper else ""
    if "conceded" in action:
        return Term("Goal")
    is_saved = "saved" in action or shot.saved_off_target or shot.saved_to_post
    return Term("Saved") if is_saved else None


def _action_of_keeper(keeper: Detail, shot: Event | None) -> Term | None:
    if action := _KEEPER_BY_OUTCOME.get(_word(keeper.outcome)):
        return Term(action)
    if not (outcome := _word(shot.detail.outcome) if shot else ""):
        return None
    if outcome == "goal":
        return Term("Goal Conceded")
    return Term("Shot Saved" if outcome.startswith("saved") else "Shot Faced")


def _in_order(events: list[Event]) -> list[Event]:
    """In StatsBomb's order, which a dictionary or a flat table may have lost."""
    if all(event.index is not None for event in events):
        events.sort(key=lambda event: event.index or 0)
    once = {
        (event.id or number, event.period, event.timestamp, event.name): event
        for number, event in enumerate(events)
    }
    ids = set()
    for number, event in enumerate(once.values(), start=1):
        if event.id is not None and event.id in ids:  # two events under one id are both kept
            event.id = f"{event.id}-{number}"
        ids.add(event.id)
    return list(once.values())


def _match_table(events: Sequence[Event], sheet: Sheet, place: str) -> pd.DataFrame:
    """`sheet` has what other files say. The events supply the names and shirts that it lacks."""
    _fill_gaps(events)
    slots = [slot for event in events for slot in event.slots]
    details = [detail for event in events if (detail := event.pass_ or event.substitution)]
    people = [slot.player for slot in slots] + [one.recipient or one.replacement for one in details]
    names = identify(people + [event.player for event in events])
    shirts = {key_of(slot.player): small_number(slot.jersey_number) for slot in slots}
    logged = {key: Person(names.get(key), shirts.get(key)) for key in {*names, *shirts} if key}
    teams = identify(event.team for event in events) | sheet.teams
    sheet = sheet._replace(teams=teams, players=merged(sheet.players, logged))
    return event_table(_rows(events, sheet.match, place), sheet, place)


def _rows(events: Sequence[Event], match: str, place: str) -> Iterator[Row]:
    positions: dict[str | None, str | None] = {}
    names_recipients = any(event.pass_ and event.pass_.recipient for event in events)
    shot_cell, cell = _cell(events, ("shot",)), _cell(events, ("pass", "carry", "dribble"))
    for number, event in enumerate(events, start=1):
        _follow(event, positions)
        event_type, success = _meaning(event, names_recipients)
        if not (event_type or _word(event.detail.card) in CARDS or _goes_out(event)):
            continue
        team, player = key_of(event.team), key_of(event.player)
        label = f"number {number}" if event.id is None else event.id
        if team is None or event.period is None:
            raise missing(place, label, "period" if team else "team")
        key = f"{match}-{number}" if event.id is None else str(event.id)
        row = Row(key, event.period, _time(event, place, label), event_type, team, player, success)
        row = row._replace(position=positions.get(player) if player else None)
        yield from _detailed(row, event, shot_cell if event.name == "shot" else cell)


def _time(event: Event, place: str, label: Id) -> float:
    if event.timestamp is None:
        raise missing(place, label, "timestamp")
    if not _CLOCK.fullmatch(event.timestamp.strip()):
        raise refusal(f"{place}, event {label}", "`timestamp` isn't a time such as 00:12:34.567")
    return clock_seconds(event.timestamp)


def _detailed(row: Row, event: Event, cell: float) -> Iterator[Row]:
    """The event's own row, and those of what is logged as its details."""
    detail, outcome = event.detail, _word(event.detail.outcome)
    x, y = _metres(event.location, cell)
    end_x, end_y = _metres(detail.end_location, cell)
    row = row._replace(x=x, y=y, recipient_id=key_of(detail.recipient or detail.replacement))
    if detail.aerial_won:
        yield row.implied("aerial", success=True)
    if event.name == "shot":
        row = row.shot(_word(detail.body_part), _word(detail.type), detail.statsbomb_xg)
    elif event.name == "pass":
        row = row._replace(end_x=end_x, end_y=end_y, kind=_kind_of_pass(detail))
        if _word(detail.type) == "interception":
            yield row.implied("interception", success=True)
    yield row._replace(goal=event.name == "shot" and outcome == "goal")
    if outcome == "pass offside":
        yield row.offside()
    if card := CARDS.get(_word(detail.card)):
        yield row.implied("card", card=card, x=nan, y=nan)
    if _goes_out(event):
        flight = event.duration if event.duration and isfinite(event.duration) else 0
        where = {"x": end_x, "y": end_y} if event.name in ("pass", "shot") else {}
        yield row.implied("out", time=row.time + flight, **where)


def _follow(event: Event, positions: dict[str | None, str | None]) -> None:
    """Take positions from the formations and from each event, and pass them to substitutes."""
    for slot in event.slots:
        positions[key_of(slot.player)] = position_of(_word(slot.position))
    if event.position and (group := position_of(_word(event.position))):
        positions[key_of(event.player)] = group
    if event.substitution and event.player:
        positions[key_of(event.substitution.replacement)] = positions.get(key_of(event.player))


def _cell(events: Sequence[Event], names: tuple[str, ...]) -> float:
    """A place is a cell of a grid: of yards in older matches, and of tenths in newer ones."""
    places = (event.location[:2] for event in events if event.location and event.name in names)
    return 0.1 if any(value and value % 1 > 0 for place in places for value in place) else 1.0


def _metres(location: Location | None, cell: float) -> tuple[float, float]:
    x, y, *_ = *(location or []), None, None
    if x is None or y is None:
        return nan, nan
    return _scaled(x - cell / 2 - 60, _ALONG), _scaled(40 + cell / 2 - y, _ACROSS)


@lru_cache(maxsize=8192)
def _scaled(yards: float, markings: tuple[tuple[float, ...], tuple[float, ...]]) -> float:
    return float(np.copysign(np.interp(abs(yards), *markings), yards))


_OUTCOMES |= {"pass offside": "offside"}


class _Spot(Record):
    location: Location
    teammate: bool
    actor: bool = False
    keeper: bool = False


class _Frame(Record):
    """statsbombpy may give each player a row, with the event's `id`."""

    event_uuid: Id | None = None
    id: Id | None = None
    freeze_frame: list[_Spot] | None = None
    location: Location | None = None
    teammate: bool = False
    actor: bool = False
    keeper: bool = False


def _players(spots: list[_Spot], event: Event) -> list[Standing]:
    players = []
    for spot in spots:
        x, y = _metres(spot.location, 0)
        role = "passer" if spot.actor else "teammate" if spot.teammate else "opponent"
        if not isnan(x):
            players.append(Standing(role, complex(x, y), "goalkeeper" if spot.keeper else None))
    # A few frames are drawn from the other end, which puts the passer opposite the pass.
    ball = complex(*_metres(event.location, 0))
    passer = next((one.place for one in players if one.role == "passer"), ball)
    if abs(passer - ball) > max(_FAR_FROM_BALL, 2 * abs(passer + ball)):
        return [one._replace(place=-one.place) for one in players]
    return players


def _logs(delivery: Delivery) -> dict[str, list[Event]]:
    """Each match's events. Only a table holds several."""
    file, place, logs = delivery.file, delivery.place, {}
    for match, raws in raw_matches(file, Event, optional="tactics").items():
        if is_table(file):
            restore_clocks(raws, "timestamp")
        events = logs[match or delivery.match] = _in_order(event_records(raws, Event, place))
        # These say whether it was a restart, went out or went in. In a table, a row may have none.
        for name, most in (("pass", 50), ("shot", 5)):
            own = [event for event in events if event.name == name]
            bare = [event for event in own if not (event.pass_ or event.shot)]
            if bare and not is_table(file):
                raise missing(place, bare[0].id or f"number {events.index(bare[0]) + 1}", name)
            if is_table(file) and len(own) >= most and not any(e.detail.outcome for e in own):
                cause = f"this is StatsBomb's table without its column `{name}_outcome`"
                raise refusal(place, cause)
        if is_table(file) and not any(event.location for event in events):
            tell(f"{place}: no column such as `location` or `location.x` gives the events' places.")
    return logs


def _table(logs: dict[str, list[Event]], delivery: Delivery) -> pd.DataFrame:
    tables = []
    for match, events in logs.items():
        table = _match_table(events, _sheet(delivery)._replace(match=match), delivery.place)
        fixture = delivery.season.lookup(MATCHES, _fixtures).get(match)
        tables.append(_with_fixture(table, fixture) if fixture else table)
    return pd.concat(tables, ignore_index=True)


def _read(delivery: Delivery) -> pd.DataFrame:
    return _table(_logs(delivery), delivery)


def _read_freeze_frames(delivery: Delivery) -> FreezeFrames:
    if not delivery.has_freeze_frames:
        cause = f"without tracking, passes need the {FRAMES.title} of the same match"
        advice = "Give that file too, or keep it in a folder `three-sixty` beside the events'"
        raise refusal(delivery.place, f"{cause}. {advice}", see=["tracking"])
    file, logs, spots = delivery.need(FRAMES), _logs(delivery), defaultdict[str, list[_Spot]](list)
    raws = chain(*raw_matches(file, _Frame).values())
    for frame in event_records(raws, _Frame, file.place, "event_uuid"):
        key = str(frame.event_uuid or frame.id)
        if frame.freeze_frame:
            spots[key] = frame.freeze_frame
        elif frame.location:
            spots[key].append(_Spot(frame.location, frame.teammate, frame.actor, frame.keeper))
    passes = {
        str(event.id): FramedPass(_players(seen, event), _OUTCOMES.get(_word(event.detail.outcome)))
        for event in chain(*logs.values())
        if event.name == "pass" and (seen := spots.get(str(event.id)))
    }
    if not passes:
        raise refusal(file.place, f"none of its frames is of a pass in {delivery.place}")
    return FreezeFrames(_table(logs, delivery), passes, None, USUAL_PITCH)


def _sheet(delivery: Delivery) -> Sheet:
    sheet = Sheet(delivery.match, {}, {})
    if file := delivery.get(LINEUPS):
        for squad in read_entries(file, Squad):
            if squad.team_name:
                sheet.teams[str(squad.team_id)] = squad.team_name
            for one in filter(None, squad.lineup or ()):
                name = one.player_nickname or one.player_name
                sheet.players[str(one.player_id)] = Person(name, small_number(one.jersey_number))
    return sheet


def _fixtures(file: SourceFile) -> dict[str, Fixture]:
    return {str(one.match_id): one for one in read_entries(file, Fixture)}


def _with_fixture(table: pd.DataFrame, fixture: Fixture) -> pd.DataFrame:
    home = fixture.home_team
    if not isinstance(home, HomeTeam):
        home = HomeTeam(home_team_name=home)
    is_home = (table["team_id"] == str(home.home_team_id)) | (table["team"] == home.home_team_name)
    if home != HomeTeam() and not is_home.any() and table["team_id"].nunique() > 1:
        return table  # the events are known only by their file's name, which is another match's id
    return table.assign(
        home_id=next(iter(table["team_id"][is_home]), None),
        date=pd.to_datetime((fixture.match_date or "")[:10], format="ISO8601", errors="coerce"),
    )


def _from_dataset(loaded: KloppyEvents) -> pd.DataFrame:
    dataset, sheet, _, place = loaded
    raws = [event.raw_event for event in dataset.events if event.raw_event]
    # kloppy takes the first team in the file for the home side, which the file doesn't say.
    sheet = sheet._replace(home_id=None)
    table = _match_table(_in_order(event_records(raws, Event, place)), sheet, place)
    kept = table[table["event"].isin(set(_rows_kept(dataset)))]
    if kept.empty:
        raise refusal(place, "it holds no events of play")
    return kept


def _rows_kept(dataset: Any) -> Iterator[str]:
    """A raw event may be several of kloppy's, of which the user may have filtered some out."""
    for event in dataset.events:
        logged = (event.raw_event or {}).get("id")
        if event.event_type.name == "BALL_OUT":
            yield f"out-{logged}"
        elif event.event_type.name == "CARD":
            yield f"card-{logged}"
        elif event.event_id == f"duel-{logged}":
            yield f"aerial-{logged}"
        else:
            yield from (event.event_id, f"offside-{event.event_id}")


PROVIDER = Provider(
    "statsbomb",
    events=(Reader(EVENTS, _read, (LINEUPS, MATCHES)),),
    freeze_frames=(Reader(EVENTS, _read_freeze_frames, (LINEUPS, MATCHES, FRAMES)),),
    unused=(COMPETITIONS,),
    from_dataset=_from_dataset,
)
