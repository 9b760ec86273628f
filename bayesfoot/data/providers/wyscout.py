"""Wyscout: v2 and v3 events, and the lists of matches, teams and players that go with them."""

import gc
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property, lru_cache
from itertools import pairwise, zip_longest
from math import hypot, inf, nan
from typing import Annotated, Any, Literal, NamedTuple

import msgspec
import pandas as pd
from msgspec.structs import replace

from bayesfoot.data.events.columns import (
    AIMED_PASSES,
    CONTESTS,
    KICK_OFF_MINUTES,
    KICK_OFF_SECONDS,
    KICKS,
    PASSES,
    PITCH_LENGTH,
    PITCH_WIDTH,
    SHOOT_OUT_PERIOD,
)
from bayesfoot.data.notices import tell
from bayesfoot.data.providers.feeds import (
    Delivery,
    Feed,
    KloppyEvents,
    Provider,
    Reader,
    SeasonFiles,
)
from bayesfoot.data.providers.flat import raw_matches, restore_clocks
from bayesfoot.data.providers.records import (
    CamelRecord,
    Point,
    clock_seconds,
    event_records,
    missing,
    parse_json,
    read_json,
    record,
    xy_of,
)
from bayesfoot.data.providers.rows import (
    Person,
    Row,
    Sheet,
    event_table,
    first_of,
    merged,
    position_of,
)
from bayesfoot.data.sources import SourceFile
from bayesfoot.data.tables.formats import is_table
from bayesfoot.errors import InputError
from bayesfoot.text import counted

type MatchPeriod = Literal["1H", "2H", "E1", "E2", "1E", "2E", "P"]
type Keyed[T] = dict[str, T] | list[Any] | None  # an empty object is written as `[]`
type Listed[T] = list[T | None] | str | None  # the publisher writes an empty list as "null"

PERIODS = {"1H": 1, "2H": 2, "E1": 3, "E2": 4, "1E": 3, "2E": 4, "P": 5}
NOWHERE = (nan, nan)
_PLACEHOLDERS = ((0, 0), (100, 100))


MATCHES = Feed("Wyscout matches", ("$.teamsData", "$.wyId"), scope="season")
TEAMS = Feed("Wyscout teams", ("$.wyId",), file_name="teams.json", scope="season")
PLAYERS = Feed("Wyscout players", ("$.wyId",), file_name="players.json", scope="season")

_ROLES = {"GK": "goalkeeper", "DF": "defender", "MD": "midfielder", "FW": "forward"}

type Moment = tuple[int, float]  # a period, and seconds into it

type Code = int | str | None

_SUB_EVENTS = {  # Wyscout's name, and our type
    10: ("air duel", "aerial"),
    11: ("ground attacking duel", "dribble"),
    12: ("ground defending duel", "tackle"),
    13: ("ground loose ball duel", "loose_ball"),
    20: ("foul", "foul"),
    21: ("hand foul", "foul"),
    22: ("late card foul", "foul"),
    23: ("out of game foul", "foul"),
    24: ("protest", "foul"),
    25: ("simulation", "foul"),
    26: ("time lost foul", "foul"),
    27: ("violent foul", "foul"),
    30: ("corner", "corner"),
    31: ("free kick", "free_kick"),
    32: ("free kick cross", "free_kick"),
    33: ("free kick shot", "shot"),
    34: ("goal kick", "goal_kick"),
    35: ("penalty", "shot"),
    36: ("throw in", "throw_in"),
    40: ("goalkeeper leaving line", "keeper_off_line"),
    50: ("ball out of the field", "out"),
    51: ("whistle", "whistle"),
    60: ("offside", "offside"),
    70: ("acceleration", "dribble"),
    71: ("clearance", "clearance"),
    72: ("touch", "touch"),
    80: ("cross", "cross"),
    81: ("hand pass", "pass"),
    82: ("head pass", "pass"),
    83: ("high pass", "pass"),
    84: ("launch", "pass"),
    85: ("simple pass", "pass"),
    86: ("smart pass", "pass"),
    90: ("reflexes", "save"),
    91: ("save attempt", "save"),
    100: ("shot", "shot"),
}
_EVENTS = {  # Wyscout's name, and the plainest sub-event, which stands in for an unknown one
    1: ("duel", 13),
    2: ("foul", 20),
    3: ("free kick", 31),
    4: ("goalkeeper leaving line", 40),
    5: ("interruption", 51),
    6: ("offside", 60),
    7: ("others on the ball", 72),
    8: ("pass", 85),
    9: ("save attempt", 91),
    10: ("shot", 100),
}
_DUELS = {10, 11, 12, 13}
_CROSSES = {30, 32, 80}  # tagged if they are high, unlike free kicks and goal kicks
_KINDS = {36: "hand", 81: "hand", 82: "head", 83: "high", 84: "high", 85: "ground", 86: "ground"}
_DIRECT_KICKS = {33: "free_kick", 35: "penalty"}
_BODY_PARTS = {401: "foot", 402: "foot", 403: "head"}
_PROTEST, _OFFSIDE = 24, 60

_GOAL, _OWN_GOAL, _HEAD, _WON, _HIGH, _LOW = 101, 102, 403, 703, 801, 802
_MISSED_BALL, _INTERCEPTION, _ACCURATE, _INACCURATE, _BLOCKED = 1302, 1401, 1801, 1802, 2101
_CARDS = {1701: "red", 1703: "red", 1702: "yellow"}  # the first that applies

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

_LEEWAY = 45.0  # seconds either side of a minute's middle, as the sheet's clock isn't the events'
_INSTANT = 0.001

_SAME_GOAL = 5.0  # seconds between a goal and the keeper's event, in either order
_CENTRE_SPOT = 6.0  # metres; how roughly a kick-off is placed
_RESUMES = AIMED_PASSES | {"offside"}

_SAME_CARD = 10.0  # seconds
_WALK_OFF = 120.0  # seconds within which a card and a player's last touch may be in either order

V2 = Feed(
    "Wyscout v2 events",
    ("eventSec", "matchPeriod", "tags"),
    columns=("eventsec", "matchperiod", "tags|tags.0.id"),
    telltale="eventSec",
    match="matchId",
)
V3 = Feed(
    "Wyscout v3 events",
    ("matchTimestamp", "matchPeriod", "type.primary"),
    columns=("matchtimestamp", "matchperiod", "type.primary|type"),
    telltale="type.primary",
    match="matchId",
)
# A match whose events show neither version, as when there are none.
UNVERSIONED = Feed(
    "Wyscout events", ("$.events|$.players|$.match", "team.wyId|$.match.wyId"), match="matchId"
)


class Team(CamelRecord):
    wy_id: int | None = None
    name: str | None = None
    official_name: str | None = None


class Role(CamelRecord):
    code2: str | None = None


class Player(CamelRecord):
    wy_id: int | None = None
    short_name: str | None = None
    first_name: str | None = None
    last_name: str | None = None
    role: Role | None = None


class TeamEntry(CamelRecord):
    team: Team | None = None


class PlayerEntry(CamelRecord):
    player: Player | None = None


class Selected(CamelRecord):
    player_id: int | None = None
    shirt_number: int | str | None = None
    red_cards: int | str | None = None  # the minute, not a count


class Substitution(CamelRecord):
    player_in: int | None = None
    player_out: int | None = None
    minute: int | str | None = None


class Formation(CamelRecord):
    lineup: Listed[Selected] = None
    bench: Listed[Selected] = None
    substitutions: Listed[Substitution] = None


class TeamData(CamelRecord):
    side: str | None = None
    score: int | str | None = None
    score_et: int | str | None = msgspec.field(name="scoreET", default=None)
    formation: Formation | list[Any] | None = None


class Match(CamelRecord):
    wy_id: int | None = None
    dateutc: str | None = None
    teams_data: Keyed[TeamData] = None


class Swap(CamelRecord):
    """Who came on and went off at one moment. The two lists aren't in one order."""

    on: Listed[Selected] = msgspec.field(name="in", default=None)
    off: Listed[Selected] = msgspec.field(name="out", default=None)


class MatchFile[Event](CamelRecord):
    events: list[Event]
    match: Match | None = None
    teams: Keyed[TeamEntry | None] = None
    players: Keyed[Listed[PlayerEntry]] = None
    substitutions: Keyed[Keyed[Keyed[Swap]]] = None  # by team, period and second


def keyed[T](entries: Keyed[T]) -> Mapping[str, T]:
    return entries if isinstance(entries, dict) else {}


def _listed[T](entries: Listed[T]) -> list[T]:
    return [entry for entry in entries if entry] if isinstance(entries, list) else []


@lru_cache(maxsize=4096)
def _id_of(number: int | None) -> str | None:
    """Player 0 is nobody, and team 0 is neither."""
    return str(number) if number else None


@lru_cache(maxsize=32_768)  # the percentages are whole
def metres(point: Point | None, at_flag: bool = False) -> tuple[float, float]:
    """From percentages of the pitch, which run from the team's own goal line and left touchline.

    What has no recorded place, such as a goal kick or a blocked cross, is put at a flag.
    """
    x, y = xy_of(point)
    if (x, y) in _PLACEHOLDERS and not at_flag:
        return NOWHERE
    return (x - 50) * PITCH_LENGTH / 100, (50 - y) * PITCH_WIDTH / 100


def read_match_file(file: SourceFile, event: Any) -> MatchFile[Any]:
    """A match with its names, or a bare array of events."""
    shape: Any = MatchFile[event] | list[event]
    if is_table(file):
        raws = [raw for own in raw_matches(file, event).values() for raw in own]
        restore_clocks(raws if event is EventV3 else (), "matchTimestamp")
        for raw in raws:  # a table has no cell for an empty list
            raw |= {"tags": [], "team": None} | raw
            raw.get("type", {}).setdefault("secondary", [])
        return MatchFile(event_records(raws, event, file.place))
    text = file.text()
    try:
        # Straight into types, which is what makes a season quick. Some exports quote numbers.
        content: Any = msgspec.json.decode(text, type=shape, strict=False)
    except (msgspec.DecodeError, RecursionError):
        raw = parse_json(file.place, text)  # again, slowly, to name the event that is at fault
        events = raw.get("events") if isinstance(raw, dict) else raw
        event_records(events if isinstance(events, list) else [], event, file.place)
        content = record(raw, shape, file.place)
    return MatchFile(content) if isinstance(content, list) else content


class Change(NamedTuple):
    """A player leaves the pitch, in a `minute` of the match or at a known `moment`."""

    team: str
    off: str | None
    on: str | None = None
    minute: int | None = None
    moment: Moment | None = None


class Report(NamedTuple):
    """What a sheet says happened. The score is by team, and without a shoot-out."""

    score: Mapping[str, int]
    changes: Sequence[Change] = ()
    sendings_off: Sequence[Change] = ()


def of_match(match: str, content: MatchFile[object], season: SeasonFiles) -> tuple[Sheet, Report]:
    own = content.match if content.match and content.match.teams_data else None
    stated = own or season.lookup(MATCHES, _matches).get(match) or content.match or Match()
    sides = keyed(stated.teams_data)
    formations = {
        team: side.formation
        for team, side in sides.items()
        if isinstance(side.formation, Formation)
    }
    selected = [
        (team, entry)
        for team, formation in formations.items()
        for entry in _listed(formation.lineup) + _listed(formation.bench)
        if entry.player_id
    ]
    sendings_off = [
        Change(team, str(entry.player_id), minute=minute)
        for team, entry in selected
        if (minute := _number(entry.red_cards))
    ]
    report = Report(_score(sides), _changes(formations, content), sendings_off)

    teams = season.lookup(TEAMS, _teams) | {
        key: name
        for key, entry in keyed(content.teams).items()
        if entry and entry.team and (name := _team_name(entry.team))
    }
    squads = (entry for squad in keyed(content.players).values() for entry in _listed(squad))
    players = _people(entry.player for entry in squads if entry.player)
    if everyone := season.lookup(PLAYERS, _players):
        # Only this match's are taken, as a season's list has thousands.
        needed = {str(entry.player_id) for _, entry in selected}
        needed |= set(map(str, {getattr(event, "player_id", None) for event in content.events}))
        players = {key: everyone[key] for key in needed if key in everyone} | players
    for _, entry in selected:
        if shirt := _number(entry.shirt_number):
            key = str(entry.player_id)
            players[key] = players.get(key, Person())._replace(shirt=shirt)
    home = next((team for team, side in sides.items() if side.side == "home"), None)
    return Sheet(match, teams, players, home, stated.dateutc), report


def unescaped(name: str | None) -> str:
    """The public files escape their accents twice, so JSON decoding leaves one layer."""
    name = re.sub(
        r"\\u(?![dD][89a-fA-F])([0-9a-fA-F]{4})", lambda escape: chr(int(escape[1], 16)), name or ""
    )
    return name.replace("\N{SOFT HYPHEN}", "").strip()  # nobody could type a name that has one


def _score(sides: Mapping[str, TeamData]) -> dict[str, int]:
    """`score` is after 90 minutes, and `scoreET` is after 120, or 0."""
    return {
        team: max(goals, _number(side.score_et) or 0)
        for team, side in sides.items()
        if (goals := _number(side.score)) is not None
    }


def _changes(formations: Mapping[str, Formation], content: MatchFile[object]) -> tuple[Change, ...]:
    """The sheet says who replaced whom, and a file's `substitutions` give the second."""
    timed = list(_timed_changes(content))
    changes = []
    for team, formation in formations.items():
        for entry in _listed(formation.substitutions):
            change = Change(team, _id_of(entry.player_out), _id_of(entry.player_in))
            twin = next((other for other in timed if _share_a_player(change, other)), change)
            off, on = change.off or twin.off, change.on or twin.on
            changes.append(Change(team, off, on, _number(entry.minute), twin.moment))
    changes += [one for one in timed if not any(_share_a_player(one, other) for other in changes)]
    return tuple(change for change in dict.fromkeys(changes) if change.off or change.on)


def _share_a_player(first: Change, second: Change) -> bool:
    return bool((first.off and first.off == second.off) or (first.on and first.on == second.on))


def _timed_changes(content: MatchFile[object]) -> Iterator[Change]:
    for team, periods in keyed(content.substitutions).items():
        for period, swaps in keyed(periods).items():
            for second, swap in keyed(swaps).items():
                if period in PERIODS and (time := _number(second)) is not None:
                    off, on = (
                        [_id_of(entry.player_id) for entry in _listed(entries)]
                        for entries in (swap.off, swap.on)
                    )
                    for pair in zip_longest(off, on):
                        yield Change(team, *pair, moment=(PERIODS[period], float(time)))


def _number(value: int | str | None) -> int | None:
    return int(text) if (text := str(value)).isdecimal() and len(text) < 6 else None


def _team_name(team: Team) -> str:
    return unescaped(team.name or team.official_name)


def _people(players: Iterable[Player]) -> dict[str, Person]:
    return {
        str(player.wy_id): Person(
            unescaped(player.short_name or f"{player.first_name or ''} {player.last_name or ''}")
            or None,
            position=_ROLES.get(player.role.code2 or "") if player.role else None,
        )
        for player in players
        if player.wy_id
    }


def _entries[T](file: SourceFile, shape: type[T]) -> list[T]:
    raw = read_json(file)
    raws = filter(None, raw if isinstance(raw, list) else [raw])
    return event_records(raws, shape, file.place, "wyId", "entry")


def _matches(file: SourceFile) -> dict[str, Match]:
    return {str(match.wy_id): match for match in _entries(file, Match)}


def _teams(file: SourceFile) -> dict[str, str]:
    return {str(team.wy_id): _team_name(team) for team in _entries(file, Team)}


def _players(file: SourceFile) -> dict[str, Person]:
    return _people(_entries(file, Player))


class Tag(msgspec.Struct, frozen=True, gc=False):
    id: int


class EventV2(CamelRecord):
    match_period: MatchPeriod
    event_sec: Annotated[float, msgspec.Meta(ge=0, le=86_400)]
    team_id: int
    tags: tuple[Tag, ...]
    id: int | str | None = None
    match_id: int | None = None
    player_id: int | None = None
    positions: list[Point | None] | None = None
    # Some exports have no `eventId` or `subEventId`, and put those numbers in the names.
    event_id: Code = None
    event_name: Code = None
    sub_event_id: Code = None
    sub_event_name: Code = None


class _Meaning(NamedTuple):
    code: int
    is_guessed: bool
    type: str
    success: bool | None
    goal: bool
    has_end: bool
    card: str | None
    last_fields: tuple[Any, ...]  # of its row, from `recipient_id` on


def _rows_v2(events: Sequence[EventV2], place: str) -> list[Row]:
    """One match's events, and the cards that they are tagged with."""
    found: dict[tuple[object, ...], Row] = {}
    unknown: Counter[tuple[str, str | None]] = Counter()
    for event in events:
        sub_event = event.sub_event_id or event.sub_event_name
        meaning = _meaning_v2(sub_event, event.event_id or event.event_name, event.tags)
        if meaning is None:
            if not sub_event:
                raise missing(place, event.id, "subEventId")
            unknown[f"with the unknown sub-event {sub_event!r}", None] += 1
            continue
        code, is_guessed, event_type, success, goal, has_end, card, last_fields = meaning
        if is_guessed:
            fault = f"the unknown sub-event {sub_event!r}" if sub_event else "no `subEventId`"
            unknown[f"with {fault}", event_type] += 1
        points = event.positions or ()
        start = metres(points[0], event_type == "corner") if points else NOWHERE
        end = metres(points[1]) if has_end and len(points) > 1 else NOWHERE
        period, time = PERIODS[event.match_period], event.event_sec
        team, player = _id_of(event.team_id), _id_of(event.player_id)
        what = (str(event.id), period, time, event_type, team, player, success, goal)
        row = tuple.__new__(Row, what + start + end + last_fields)  # twice as fast as `_make`
        # Nobody does the same thing twice in one instant. Where Wyscout says so, the first entry
        # is a draft that goes nowhere, and the last has the true outcome.
        found[period, time, team, player, code] = row
        if card and (player or code != _PROTEST):  # nobody's protest comes from the bench
            found[period, time, team, player, card] = row.implied("card", card=card)
    _tell_of_unknown(unknown, place)
    return list(found.values())


@lru_cache(maxsize=4096)
def _meaning_v2(sub_event: Code, event: Code, tagged: tuple[Tag, ...]) -> _Meaning | None:
    tags = {tag.id for tag in tagged}
    known, family = _code(sub_event, _SUB_EVENTS), _code(event, _EVENTS)
    if not (code := known or (family and _EVENTS[family][1])):
        return None
    event_type, success = _outcome(code, tags)
    kind = _kind_v2(code, tags) if event_type in AIMED_PASSES and known else None
    body_part = first_of(_BODY_PARTS, tags) if event_type == "shot" else None
    return _Meaning(
        code,
        is_guessed=not known and code != _OFFSIDE,
        type=event_type,
        success=success,
        goal=_GOAL in tags and event_type not in ("own_goal", "goal_conceded"),
        has_end=event_type in PASSES,
        card=first_of(_CARDS, tags),
        last_fields=(None, kind, None, None, body_part, _DIRECT_KICKS.get(code), nan),
    )


def _code(stated: Code, table: dict[int, tuple[str, str]] | dict[int, tuple[str, int]]) -> int:
    """Its number, whether that or its name is given. It is 0 if the table has neither."""
    text = str(stated).strip().lower().removesuffix(".0")
    return next((code for code, (name, _) in table.items() if text in (str(code), name)), 0)


def _outcome(code: int, tags: set[int]) -> tuple[str, bool | None]:
    event_type = _SUB_EVENTS[code][1]
    if _OWN_GOAL in tags:
        return "own_goal", False
    if event_type == "save" and _GOAL in tags:
        return "goal_conceded", False
    if event_type == "touch" and _MISSED_BALL in tags:
        return "bad_touch", False
    if event_type == "touch" and _INTERCEPTION in tags:
        return "interception", True
    if code in _DUELS:
        # A drawn duel is tagged accurate for both sides, but only one can have won it.
        return event_type, _WON in tags
    return event_type, True if _ACCURATE in tags else False if _INACCURATE in tags else None


def _kind_v2(code: int, tags: set[int]) -> str | None:
    if code in _KINDS:
        return "high" if _HIGH in tags and _KINDS[code] == "ground" else _KINDS[code]
    if _HEAD in tags:
        return "head"
    if _HIGH in tags:
        return "high"
    return "ground" if _LOW in tags or (code in _CROSSES and _BLOCKED not in tags) else None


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


class EventV3(CamelRecord):
    match_period: MatchPeriod
    match_timestamp: Annotated[str, msgspec.Meta(pattern=r"^\d{1,2}:\d{1,3}:\d{1,2}(\.\d+)?$")]
    type: EventType
    team: Side | None
    id: int | str | None = None
    match_id: int | None = None
    player: Named | None = None
    minute: int | None = None
    second: int | None = None
    location: Point | None = None
    pass_: Details | None = msgspec.field(name="pass", default=None)
    shot: Details | None = None
    ground_duel: Details | None = None
    aerial_duel: Details | None = None
    infraction: Details | None = None


def _rows_v3(events: Sequence[EventV3], place: str) -> list[Row]:
    """One match's events, and the cards that they are marked with."""
    teams = {event.player.id: event.team.id for event in events if event.player and event.team}
    found: dict[tuple[object, ...], Row] = {}  # by id, as pages of an export may overlap
    unknown: Counter[tuple[str, str | None]] = Counter()
    for event in events:
        row = _row(event, teams)
        if event.type.primary not in _KNOWN:
            unknown[f"of the unknown type {event.type.primary!r}", row.type] += 1
        if row.team_id is None and (row.goal or row.type in _NEED_TEAM):
            raise missing(place, event.id, "team")
        if row.type:
            found[row[:5]] = row
        if row.team_id and (card := _card(event, row)):
            found[*row[:5], card] = row.implied("card", card=card)
    _tell_of_unknown(unknown, place)
    return list(found.values())


def _tell_of_unknown(unknown: Counter[tuple[str, str | None]], place: str) -> None:
    for (fault, taken_for), number in unknown.items():
        fate = f"read as `{taken_for}`" if taken_for else "left out"
        tell(f"{place}: {counted(number, 'event')} {fault}, {fate}.")


def with_names(sheet: Sheet, events: Sequence[EventV3]) -> Sheet:
    """The events name their teams and players, so an export needs no line-ups."""
    teams = {str(e.team.id): unescaped(e.team.name) for e in events if e.team and e.team.name}
    named = (one for e in events for one in (e.player, e.pass_ and e.pass_.recipient) if one)
    players = {str(one.id): Person(unescaped(one.name)) for one in named if one.name}
    return sheet._replace(teams=sheet.teams | teams, players=merged(players, sheet.players))


def _row(event: EventV3, teams: dict[int | None, int]) -> Row:
    period = PERIODS[event.match_period]
    event_type, success = _meaning_v3(event)
    team, player = event.team.id if event.team else None, event.player or Named()
    is_goal = (event.shot and event.shot.is_goal) or event.type.secondary & {"goal", "penalty_goal"}
    row = Row(
        str(event.id),
        period,
        round(clock_seconds(event.match_timestamp) - KICK_OFF_SECONDS[period], 3),
        event_type,
        _id_of(team),
        _id_of(player.id),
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
        recipient_id=_id_of(recipient) if is_team_mate else None,
        kind=_kind_v3(event, event_type) if event_type in AIMED_PASSES else None,
    )


def _meaning_v3(event: EventV3) -> tuple[str | None, bool | None]:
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


def _duel(event: EventV3) -> tuple[str, bool | None]:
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


def _kind_v3(event: EventV3, event_type: str | None) -> str | None:
    secondary, height = event.type.secondary, (event.pass_ or _NO_DETAILS).height
    if event_type == "throw_in" or "hand_pass" in secondary:
        return "hand"
    if "head_pass" in secondary:
        return "head"
    if height is None:  # in open play that is v2's simple pass; a restart's isn't logged
        return "ground" if event_type == "pass" and event.pass_ else None
    return {"high": "high", "low": "ground"}.get(str(height))


def _card(event: EventV3, row: Row) -> str | None:
    foul, secondary = event.infraction or _NO_DETAILS, event.type.secondary
    if row.player_id is None and foul.type == "protest_foul":  # it comes from the bench
        return None
    if foul.red_card or "red_card" in secondary:
        return "red"
    return "yellow" if foul.yellow_card or "yellow_card" in secondary else None


class Timeline:
    """When a match's events happened, and when each player was seen to play."""

    def __init__(self, rows: Sequence[Row]) -> None:
        self._rows = rows

    @cached_property
    def _times(self) -> dict[int, list[float]]:
        times = defaultdict(list)
        for row in self._rows:
            times[row.period].append(row.time)
        return {period: sorted(times[period]) for period in times.keys() - {SHOOT_OUT_PERIOD}}

    @cached_property
    def _touches(self) -> dict[str | None, list[Moment]]:
        touches = defaultdict(list)
        for row in self._rows:
            # A player on the bench may be booked too.
            if row.type not in ("foul", "card") and row.period != SHOOT_OUT_PERIOD:
                touches[row.player_id].append((row.period, row.time))
        return touches

    def touches(self, player: str | None) -> list[Moment]:
        return self._touches.get(player, []) if player else []

    def substitutions(self, changes: Iterable[Change]) -> Iterator[Row]:
        for change in changes:
            if moment := self.moment(change):
                event = f"substitution-{change.off or change.on}"
                who = (change.team, change.off)
                yield Row(event, *moment, "substitution", *who, recipient_id=change.on)

    def stated(self, change: Change) -> Moment:
        """The middle of its minute. The 46th is half-time, unless the players' touches deny it."""
        if change.moment:
            return change.moment
        minute = change.minute or 1
        first_on = min(self.touches(change.on), default=(inf, 0))
        # Stoppage time shares its minutes with the next period, where a change is likelier.
        begun = (period for period in {1, 2, *self._times} if KICK_OFF_MINUTES[period] < minute)
        period = max((p for p in begun if not self._was_on(first_on, p, minute)), default=1)
        into = minute - KICK_OFF_MINUTES[period]
        return period, 0.0 if into == 1 and period > 1 else 60.0 * into - 30

    def moment(self, change: Change) -> Moment | None:
        """Between one player's last touch and the other's first, in the longest pause in play.

        There is none in a period that the events lack.
        """
        after = max(self.touches(change.off), default=(0, 0.0))
        before = min(self.touches(change.on), default=(SHOOT_OUT_PERIOD, 0.0))
        if change.moment or change.minute is not None:
            stated = self.stated(change)
        else:
            stated = before if before[0] in self._times else after
        if after >= before:  # a touch is under the wrong id, and the sheet says which
            if _apart(after, stated) > _apart(before, stated):
                after = (0, 0.0)
            else:
                before = (SHOOT_OUT_PERIOD, 0.0)
        period, time = min(max(stated, (after[0], after[1] + _INSTANT)), before)
        if period not in self._times:
            return None
        times = self._times[period]
        time = min(time, times[-1] + _INSTANT)
        if change.moment or time == 0:
            return period, time
        pauses = [
            (end - start, start, end)
            for start, end in pairwise(times)
            if start <= time + _LEEWAY and end >= time - _LEEWAY
            if after <= (period, start) and (period, end) <= before
        ]
        if not pauses:
            return period, time
        _, start, end = max(pauses)
        return period, round((max(start, time - _LEEWAY) + min(end, time + _LEEWAY)) / 2, 3)

    def _was_on(self, first_touch: tuple[float, float], period: int, minute: int) -> bool:
        """Did the substitute play in the stoppage time before this period, at about that minute?"""
        if first_touch[0] != period - 1 or period == 1:
            return False
        return 60 * (minute - 2 - KICK_OFF_MINUTES[period - 1]) <= self._times[period - 1][-1]


def _apart(first: Moment, second: Moment) -> float:
    minutes = KICK_OFF_MINUTES[first[0]] - KICK_OFF_MINUTES[second[0]]
    return abs(60 * minutes + first[1] - second[1])


def with_every_goal(rows: list[Row], score: Mapping[str, int], place: str) -> list[Row]:
    """A goal with no shot becomes a `touch` by nobody, so that no shot is made up.

    Keepers are also logged as beaten by goals that were ruled out. The sheet's `score` says
    whether one is lacking; with no sheet, a kick-off must follow.
    """
    notable = [row for row in rows if row.goal or row.type in ("own_goal", "goal_conceded")]
    notable = [row for row in notable if row.team_id and row.period != SHOOT_OUT_PERIOD]
    teams = {row.team_id for row in rows if row.team_id}
    if len(teams) != 2:
        return rows
    opponent: dict[str | None, str] = dict(zip(teams, reversed(list(teams)), strict=True))

    def scorer(row: Row) -> str | None:
        return row.team_id if row.goal else opponent[row.team_id]

    def is_among(goals: list[Row], conceded: Row) -> bool:
        theirs = (goal for goal in goals if scorer(goal) == scorer(conceded))
        return any(_is_same_goal(goal, conceded, rows) for goal in theirs)

    goals = [row for row in notable if row.type != "goal_conceded"]
    lone = [row for row in notable if row.type == "goal_conceded" and not is_among(goals, row)]
    added: list[Row] = []
    counts = Counter(map(scorer, goals))
    for row in sorted(lone, key=lambda row: not _is_kicked_off(row, rows)):
        team = opponent[row.team_id]
        stands = counts[team] < score[team] if team in score else _is_kicked_off(row, rows)
        if stands and not is_among(added, row):
            counts[team] += 1
            nobody = {"player_id": None, "position": None, "x": nan, "y": nan}
            added.append(row.implied("touch", team_id=team, goal=True, **nobody))
    if score.keys() == teams and any(counts[team] != score[team] for team in score):
        ours, theirs = ("-".join(str(one[team]) for team in score) for one in (counts, score))
        cause = f"the goals in the events make it {ours}, but the match sheet says {theirs}"
        tell(f"{place}: {cause}.")
    return rows + added


def _is_same_goal(goal: Row, conceded: Row, rows: Sequence[Row]) -> bool:
    """A keeper's event may be logged late, or twice, but before their side kicks off."""
    if goal.period != conceded.period:
        return False
    if abs(goal.time - conceded.time) <= _SAME_GOAL:
        return True
    return goal.time < conceded.time and not any(
        row.period == goal.period and goal.time < row.time < conceded.time and row.type in _RESUMES
        for row in rows
    )


def _is_kicked_off(conceded: Row, rows: Sequence[Row]) -> bool:
    """Or else the period ends there."""
    later = (row for row in rows if row.period == conceded.period and row.time > conceded.time)
    kick = min((row for row in later if row.type in _RESUMES), key=lambda r: r.time, default=None)
    return kick is None or (
        kick.type == "pass"
        and kick.team_id == conceded.team_id
        and not hypot(kick.x, kick.y) > _CENTRE_SPOT  # its place may be unknown
    )


def with_cards_settled(rows: list[Row], timeline: Timeline, report: Report) -> list[Row]:
    """A second yellow is a red, and a red for someone who plays on is none."""
    logged = sorted((row for row in rows if row.type == "card"), key=lambda r: (r.period, r.time))
    on_sheet = {change.off for change in report.sendings_off}
    cards: list[Row] = []
    for card in logged:
        player = card.player_id
        last = next((one for one in reversed(cards) if player and one.player_id == player), None)
        if last and (last.card == "red" or (card.card == "yellow" and _is_same_card(last, card))):
            continue
        if card.card == "yellow" and not last:
            cards.append(card)
        elif player in on_sheet or not _plays_on(card, timeline):
            cards.append(card._replace(card="red"))
        elif not last:
            cards.append(card._replace(card="yellow"))
    for change in report.sendings_off:
        cards = _with_sending_off(cards, change, timeline, report)
    return [row for row in rows if row.type != "card"] + cards


def _with_sending_off(
    cards: list[Row], change: Change, timeline: Timeline, report: Report
) -> list[Row]:
    """The sheet's is added only if the player was on the pitch, and takes no further part."""
    reds = (card for card in cards if card.card == "red" and card.team_id == change.team)
    if any(red.player_id == change.off or _is_about(red, change, None) for red in reds):
        return cards
    was_replaced = any(other.off == change.off for other in report.changes)
    if was_replaced or not timeline.touches(change.off):
        return cards
    shown = next((card for card in reversed(cards) if _is_about(card, change, change.off)), None)
    period, time = timeline.stated(change)
    red = shown or Row(f"card-{change.off}", period, time, "card", change.team, change.off)
    if _plays_on(red, timeline):
        return cards
    if not shown:
        period, time = timeline.moment(change) or (period, time)
        red = red._replace(period=period, time=time)
    return [*(card for card in cards if card is not shown), red._replace(card="red")]


def _is_same_card(first: Row, second: Row) -> bool:
    return first.period == second.period and second.time - first.time <= _SAME_CARD


def _is_about(card: Row, change: Change, player: str | None) -> bool:
    """Is it that player's, and in about the sheet's minute?"""
    clock = KICK_OFF_SECONDS[card.period] + card.time
    return card.player_id == player and abs(clock - 60 * (change.minute or 0)) <= _WALK_OFF


def _plays_on(card: Row, timeline: Timeline) -> bool:
    gone = (card.period, card.time + _WALK_OFF)
    # One touch may be a team-mate's, under the wrong id.
    return sum(touch > gone for touch in timeline.touches(card.player_id)) > 1


@contextmanager
def _collector_paused() -> Iterator[None]:
    """Rows hold no cycles and are soon freed, yet looking them over takes a fifth of the time."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


@_collector_paused()
def _read(delivery: Delivery) -> pd.DataFrame:
    feed = delivery.reader.feed
    if feed is UNVERSIONED:
        raw = read_json(delivery.file)
        version = _version(raw.get("events") if isinstance(raw, dict) else None)
    else:
        version = EventV2 if feed is V2 else EventV3
    content: MatchFile[Any] = read_match_file(delivery.file, version)
    tables = []
    for match, events in _by_match(content, delivery.match, delivery.place).items():
        sheet, report = of_match(match, replace(content, events=events), delivery.season)
        tables.append(_table(events, sheet, report, delivery.place))
    return tables[0] if len(tables) == 1 else pd.concat(tables, ignore_index=True)


def _from_dataset(loaded: KloppyEvents) -> pd.DataFrame:
    dataset, sheet, _, place = loaded
    # kloppy makes two events of some.
    raws = list({raw["id"]: raw for event in dataset.events if (raw := event.raw_event)}.values())
    version = _version(raws)
    content: MatchFile[Any] = MatchFile(event_records(raws, version, place))
    # Its home side is only the team that the file lists first.
    sheet = sheet._replace(home_id=None)
    tables = [
        _table(events, sheet._replace(match=match), Report({}), place)
        for match, events in _by_match(content, sheet.match, place).items()
    ]
    return pd.concat(tables, ignore_index=True)


def _version(raws: Any) -> type:
    first = raws[0] if isinstance(raws, list) and raws else None
    is_v3 = isinstance(first, dict) and {"type", "matchTimestamp"} & first.keys()
    return EventV3 if is_v3 else EventV2


def _by_match(content: MatchFile[Any], otherwise: str, place: str) -> dict[str, list[Any]]:
    """The publisher's array holds a whole league."""
    if not content.events:
        raise InputError(f"{place}: the file holds no events.")
    by_match = defaultdict(list)
    for number, event in enumerate(content.events, start=1):
        if event.id is None:
            event.id = f"number {number}"
        by_match[event.match_id].append(event)
    stated = [match for match in by_match if match]
    if len(stated) <= 1:
        own = content.match and content.match.wy_id
        return {str(next(iter(stated), own or otherwise)): content.events}
    for match, events in by_match.items():
        if not match:
            raise missing(place, events[0].id, "matchId")
    return {str(match): events for match, events in by_match.items()}


def _table(events: Sequence[Any], sheet: Sheet, report: Report, place: str) -> pd.DataFrame:
    place = f"{place}, match {sheet.match}"
    if isinstance(events[0], EventV3):
        rows, sheet = _rows_v3(events, place), with_names(sheet, events)
    else:
        rows = _rows_v2(events, place)
    rows = with_every_goal(rows, report.score, place)
    timeline = Timeline(rows)
    rows = [*timeline.substitutions(report.changes), *with_cards_settled(rows, timeline, report)]
    return event_table(rows, sheet, place, exact=True)  # v2's times are finer than milliseconds


PROVIDER = Provider(
    "wyscout",
    events=tuple(Reader(feed, _read, (MATCHES, TEAMS, PLAYERS)) for feed in (V2, V3, UNVERSIONED)),
    unused=tuple(
        Feed(f"Wyscout {name}", ("$.wyId",), file_name=f"{name}.json", scope="season")
        for name in ("coaches", "referees", "competitions")
    ),
    from_dataset=_from_dataset,
)
