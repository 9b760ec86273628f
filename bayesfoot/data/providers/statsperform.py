"""Stats Perform: MA3 events, which are Opta's, MA1 line-ups and MA25 tracking."""

from collections.abc import Sequence
from functools import cache
from typing import Any
from xml.etree.ElementTree import Element

import pandas as pd
from msgspec import field

from bayesfoot.data.events.columns import Pitch
from bayesfoot.data.notices import refusal
from bayesfoot.data.providers.feeds import Delivery, Feed, Provider, Reader
from bayesfoot.data.providers.flat import raw_matches
from bayesfoot.data.providers.frames import Frames, Tracked, for_each_line, squads, text_of
from bayesfoot.data.providers.opta import Event, Qualifier, from_dataset, match_table, position_in
from bayesfoot.data.providers.records import (
    CamelRecord,
    Entity,
    attributes,
    event_records,
    is_xml,
    read_json,
    read_xml,
    record,
    unwrapped,
)
from bayesfoot.data.providers.rows import Person, Sheet, full_name, small_number
from bayesfoot.data.sources import SourceFile
from bayesfoot.data.tables.formats import is_table
from bayesfoot.data.tracking.assembly import pitch_or_usual
from bayesfoot.data.tracking.match import Tracking
from bayesfoot.errors import InputError

MA3 = Feed(
    "Stats Perform MA3 events",
    tuple(f"event.{key}|$.{key}" for key in ("typeId", "periodId", "timeMin", "contestantId")),
    columns=("typeid", "periodid", "contestantid"),
    telltale="event.typeId",
    match="matchInfo.id",
)
MA1 = Feed("Stats Perform MA1 line-ups", ("matchInfo", "liveData", "lineUp"), match="matchInfo.id")
# One match in XML also has `match` at its root, but wraps its contestants in `contestants`.
MA1_LIST = Feed(
    "a list of Stats Perform MA1 line-ups",
    (*MA1.marks, "$.match.matchInfo.contestant|$.matches.match"),
    scope="season",
)
MA25 = Feed("Stats Perform MA25 frames", opening=r"\d+;\d+,\d+,\d+:")

_XML_LISTS = ("contestant", "lineUp", "player", "event", "qualifier")
_XML_WRAPPERS = ("contestants", "events")
_DAY = pd.Timedelta(days=1)


class _Qualifier(Qualifier, rename="camel"):
    qualifier_id: int


class _Event(
    Event,
    rename={"min": "timeMin", "sec": "timeSec", "timestamp": "timeStamp"}
    | {"type_id": "typeId", "period_id": "periodId", "team_id": "contestantId"}
    | {"player_id": "playerId", "player_name": "playerName", "qualifiers": "qualifier"},
):
    type_id: int
    period_id: int
    min: int | None = None
    sec: int | None = None
    timestamp: str | None = None
    team_id: str | int | None = None
    player_id: str | int | None = None
    player_name: str | None = None
    qualifiers: Sequence[_Qualifier] = ()


class _Contestant(Entity):
    position: str | None = None


class _Info(CamelRecord):
    id: str | int | None = None
    date: str | None = None
    local_date: str | None = None
    contestant: Sequence[_Contestant] = ()


class _Player(CamelRecord):
    player_id: str | int | None = None
    match_name: str | None = None
    first_name: str | None = None
    last_name: str | None = None
    shirt_number: Any = None
    position: Any = None
    sub_position: Any = None
    formation_place: Any = None


class _LineUp(CamelRecord):
    formation_used: Any = None
    player: Sequence[_Player] = ()


class _Live(CamelRecord):
    line_up: Sequence[_LineUp] = ()
    event: Sequence[Any] = ()


class _Match(CamelRecord):
    match_info: _Info = field(default_factory=_Info)
    live_data: _Live | None = None


def read_events(delivery: Delivery) -> pd.DataFrame:
    own = delivery.get(MA1)
    tables = []
    for match in _matches(delivery.file):
        sheet = _sheet(match, delivery.match)
        lineups = _sheets(own) if own else delivery.season.lookup(MA1_LIST, _sheets)
        if listed := lineups.get(sheet.match) or lineups.get(""):
            sheet = sheet._replace(teams=listed.teams | sheet.teams, players=listed.players)
        events = event_records((match.live_data or _Live()).event, _Event, delivery.place)
        tables.append(match_table(events, sheet, delivery.place))
    return pd.concat(tables, ignore_index=True)


def read_frames(delivery: Delivery, pitch: Pitch | None) -> Tracking:
    sheet = _listed_sheet(delivery) or next(iter(_sheets(delivery.need(MA1)).values()))
    if len(sheet.teams) != 2 or sheet.home_id not in sheet.teams:
        how = "each as a `contestant` with an `id` and a `position`"
        cause = f"its {MA1.title} must name the home and the away team, {how}"
        raise refusal(delivery.place, cause)
    home_first = sorted(sheet.teams, key=sheet.home_id.__ne__)
    home, away = squads(*(sheet.teams[key] for key in home_first))
    teams = {"0": home.team, "1": away.team, "3": home.team, "4": away.team}  # 2 is an official
    length, width = pitch = pitch_or_usual(delivery.place, pitch)
    frames = Frames()

    def place(x: str, y: str, *z: str) -> list[float]:
        return [float(x) - length / 2, width / 2 - float(y), *map(float, z)]

    @cache
    def tracked(side: str, key: str, shirt: str) -> Tracked:
        name, listed, position = sheet.players.get(key, Person())
        return Tracked(key, teams[side], name, listed or small_number(shirt), position)

    def add(line: str) -> None:
        when, people, *ball = line.split(":")
        if people == ";":
            return
        milliseconds, period, stopped = map(int, when.split(";")[1].split(","))
        at = place(*ball[0].split(";")[0].split(",")) if any(ball) else None
        frames.begin(period, milliseconds / 1000, at, not stopped)
        for side, key, shirt, x, y in (one.split(",") for one in people.split(";") if one):
            if side in teams:
                frames.see(tracked(side, key, shirt), place(x, y))

    for_each_line(delivery.file, text_of(delivery.file), add)
    return frames.tracking(sheet.match or delivery.match, delivery.place, pitch)


def _listed_sheet(delivery: Delivery) -> Sheet | None:
    """Frames state no match, so its line-ups are those with their players, on their day."""
    sheets = delivery.season.lookup(MA1_LIST, _sheets).values()
    if not sheets:
        return None
    head = delivery.file.head(65_536)
    fitting = [sheet for sheet in sheets if any(f",{p},".encode() in head for p in sheet.players)]
    if len(fitting) > 1 or MA1 in delivery.files:
        start = pd.to_datetime(pd.to_numeric(head.split(b";")[0], "coerce"), "coerce", unit="ms")
        days = pd.to_datetime([(sheet.date or "")[:10] for sheet in fitting], "coerce")
        near = abs(days + _DAY / 2 - start) <= _DAY
        fitting = [sheet for sheet, is_near in zip(fitting, near, strict=True) if is_near]
    if len(fitting) != 1 and MA1 not in delivery.files:
        raise InputError(
            f"{delivery.place}: no one match in the lists of MA1 line-ups has its players and its "
            "date. Give that match's own MA1."
        )
    return fitting[0] if len(fitting) == 1 else None


def _sheets(file: SourceFile) -> dict[str, Sheet]:
    return {sheet.match: sheet for sheet in (_sheet(match, "") for match in _matches(file))}


def _sheet(match: _Match, unstated_id: str) -> Sheet:
    info = match.match_info
    players = {
        str(player.player_id): Person(
            player.match_name or full_name(player.first_name, player.last_name),
            small_number(player.shirt_number),
            position_in(
                player.sub_position or player.position, side.formation_used, player.formation_place
            ),
        )
        for side in (match.live_data or _Live()).line_up
        for player in side.player
        if player.player_id
    }
    sides = [side for side in info.contestant if side.id]
    return Sheet(
        str(info.id or unstated_id),
        {str(side.id): side.name or str(side.id) for side in sides},
        players,
        next((str(side.id) for side in sides if side.position == "home"), None),
        info.local_date or info.date,
    )


def _matches(file: SourceFile) -> list[_Match]:
    """The file's match, or each of its list. Its events may have lost their wrappers."""
    if is_table(file):
        found = raw_matches(file, _Event).items()
        return [_Match(_Info(match), _Live(event=raws)) for match, raws in found]
    if is_xml(file):
        root = read_xml(file)
        raws = [_as_json(match) for match in root.findall("match") or [root]]
    else:
        listed = unwrapped(read_json(file), "match")
        raws = listed if isinstance(listed, list) and listed else [listed]
    if isinstance(raws[0], dict) and raws[0].keys() & {"event", "typeId"}:
        raws = [{"liveData": raws[0] if "event" in raws[0] else {"event": raws}}]
    return [record(raw, _Match, file.place) for raw in raws]


def _as_json(element: Element) -> dict[str, Any]:
    fields: dict[str, Any] = attributes(element)
    lists: dict[str, list[Any]] = {}
    for child in element:
        if child.tag in _XML_LISTS:
            lists.setdefault(child.tag, []).append(_as_json(child))
        elif child.tag in _XML_WRAPPERS:
            fields |= _as_json(child)
        elif child.tag in ("matchInfo", "liveData"):
            fields[child.tag] = _as_json(child)
    return fields | lists


PROVIDER = Provider(
    "statsperform",
    events=(Reader(MA3, read_events, (MA1, MA1_LIST)),),
    tracking=(Reader(MA25, read_frames, (MA1, MA1_LIST)),),
    from_dataset=from_dataset,
)
