"""Stats Perform: MA3 events, which are Opta's, MA1 line-ups and MA25 tracking."""

import json
from collections.abc import Sequence
from dataclasses import replace
from typing import Any
from xml.etree.ElementTree import Element

import pandas as pd

from bayesfoot.data.events.columns import KICK_OFF_MINUTES
from bayesfoot.data.providers.common.feeds import Delivery, Feed, Provider, Reader
from bayesfoot.data.providers.common.kloppy_tracking import load_tracking
from bayesfoot.data.providers.common.markup import attributes, is_xml, read_json, read_xml
from bayesfoot.data.providers.common.records import CamelRecord, Record, event_records, record
from bayesfoot.data.providers.common.squads import Person, Sheet, full_name, small_number
from bayesfoot.data.providers.opta import log
from bayesfoot.data.providers.opta.events import from_dataset, match_table
from bayesfoot.data.providers.opta.lineups import position_in
from bayesfoot.data.sources import SourceFile
from bayesfoot.data.tracking.match import Pitch, Tracking
from bayesfoot.errors import InputError

MA3 = Feed(
    "Stats Perform MA3 events",
    ("matchInfo", "liveData", "liveData.event|liveData.events.event", "event.typeId", "periodId"),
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


class _Qualifier(log.Qualifier, rename="camel"):
    qualifier_id: int


class _Event(
    log.Event,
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


class _Contestant(Record):
    id: str | int | None = None
    name: str | None = None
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
    match_info: _Info
    live_data: _Live | None = None


def read_events(delivery: Delivery) -> pd.DataFrame:
    own = delivery.get(MA1)
    tables = []
    for match in _matches(delivery.file):
        sheet = _sheet(match, delivery.match)
        lineups = _sheets(own) if own else delivery.season.lookup(MA1_LIST, _sheets)
        if listed := lineups.get(sheet.match) or lineups.get(""):
            sheet = sheet._replace(teams=listed.teams | sheet.teams, players=listed.players)
        events = event_records((match.live_data or _Live()).event, _Event, delivery.place, "id")
        tables.append(match_table(events, sheet, delivery.place))
    return pd.concat(tables, ignore_index=True)


def read_frames(delivery: Delivery, pitch: Pitch | None) -> Tracking:
    from kloppy import statsperform  # slow to import

    sheet = _listed_sheet(delivery) or next(iter(_sheets(delivery.need(MA1)).values()))
    if len(sheet.teams) != 2 or sheet.home_id not in sheet.teams:
        raise InputError(
            f"{delivery.place}: its {MA1.title} must name the home and the away team, "
            "each as a `contestant` with an `id`, a `name` and a `position`."
        )
    return load_tracking(
        lambda frames, **options: statsperform.load_tracking(_bare_ma1(sheet), frames, **options),
        [delivery.file],
        replace(delivery, match=sheet.match or delivery.match),
        pitch,
        people=sheet.players,
        coordinates="sportvu",
        only_alive=False,
    )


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


def _bare_ma1(sheet: Sheet) -> bytes:
    """Only the teams, since kloppy insists on much that we don't use. The frames have the rest."""
    nobody = dict.fromkeys(("playerId", "shirtNumber", "matchName", "firstName", "lastName"), "")
    sides = [
        {"id": key, "name": name, "position": "home" if key == sheet.home_id else "away"}
        for key, name in sheet.teams.items()
    ]
    times = dict.fromkeys(("start", "end"), "2000-01-01T00:00:00Z")
    details = {
        "period": [{"id": period, **times} for period in KICK_OFF_MINUTES],
        "scores": {"total": {"home": None, "away": None}},
    }
    lineups = [
        {"contestantId": key, "formationUsed": "", "player": [nobody]} for key in sheet.teams
    ]
    live = {"matchDetails": details, "lineUp": lineups}
    return json.dumps({"matchInfo": {"contestant": sides}, "liveData": live}).encode()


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
    """The file's match, or each of its list."""
    if is_xml(file):
        root = read_xml(file)
        raws = [_as_json(match) for match in root.findall("match") or [root]]
    else:
        whole = read_json(file)
        listed = whole.get("match", whole) if isinstance(whole, dict) else whole
        raws = listed if isinstance(listed, list) and listed else [listed]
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
