"""Opta: F24 events, and F7 line-ups for the names."""

from xml.etree.ElementTree import Element

import pandas as pd

from bayesfoot.data.notices import refusal, tell
from bayesfoot.data.providers.common.feeds import Delivery, Feed, Provider, Reader
from bayesfoot.data.providers.common.markup import attributes, read_xml, text_at
from bayesfoot.data.providers.common.records import event_records
from bayesfoot.data.providers.common.squads import Person, Sheet, full_name, small_number
from bayesfoot.data.providers.opta.events import from_dataset, match_table
from bayesfoot.data.providers.opta.lineups import position_in
from bayesfoot.data.providers.opta.log import Event

F24 = Feed(
    "Opta F24 events",
    ("Game", "Game.Event", "Event.type_id"),
    telltale="Event.type_id",
    match="Game.id",
    teams="Event.team_id",
)
F7 = Feed(
    "Opta F7 line-ups",
    ("SoccerDocument", "MatchData.TeamData", "TeamData.PlayerLineUp"),
    match="SoccerDocument.uID",
    teams="TeamData.TeamRef",
    id_prefixes="ft",
)


def read(delivery: Delivery) -> pd.DataFrame:
    games = list(read_xml(delivery.file).iter("Game"))
    if not games:
        raise refusal(delivery.place, f"this isn't {F24.title}, since `Game` is missing")
    lineups = delivery.get(F7)
    # A second leg's F7 holds the first leg's line-ups too.
    documents = list(read_xml(lineups).iter("SoccerDocument")) if lineups else []
    tables = []
    for game in games:
        if len(games) > 1 and "id" not in attributes(game):
            raise refusal(delivery.place, "it holds several games, and one's `id` is missing")
        match = attributes(game).get("id", delivery.match)
        ours = (one for one in documents if _id(one, "uID") in (match, None))
        sheet = _sheet(match, attributes(game), next(ours, Element("SoccerDocument")))
        if not sheet.teams:
            tell(f"{delivery.place}: no {F7.title} name its teams, so ids are used.")
        raws = map(_raw, game.iter("Event"))
        tables.append(
            match_table(event_records(raws, Event, delivery.place, "id"), sheet, delivery.place)
        )
    return pd.concat(tables, ignore_index=True)


def _raw(event: Element) -> dict[str, object]:
    fields = attributes(event)
    seconds, point, milliseconds = fields.get("timestamp", "").partition(".")
    if point:  # they aren't padded: `14.39` is 14.039
        fields["timestamp"] = f"{seconds}.{milliseconds.zfill(3)}"
    return {**fields, "qualifiers": [attributes(qualifier) for qualifier in event.iter("Q")]}


def _sheet(match: str, game: dict[str, str], document: Element) -> Sheet:
    teams = {game.get(f"{s}_team_id"): game.get(f"{s}_team_name") for s in ("home", "away")}
    for team in document.iterfind("Team"):
        teams[_id(team, "uID")] = text_at(team, "Name") or teams.get(_id(team, "uID"))
    names = {_id(player, "uID"): _name(player) for player in document.iterfind("Team/Player")}
    players = {key: Person(name) for key, name in names.items() if key}
    for side in document.iter("TeamData"):
        for player in side.iter("MatchPlayer"):
            role = player.get("SubPosition") or player.get("Position")
            position = position_in(role, side.get("Formation"), player.get("Formation_Place"))
            if key := _id(player, "PlayerRef"):
                shirt = small_number(player.get("ShirtNumber"))
                players[key] = Person(names.get(key), shirt, position)
    home = _id(document.find(".//TeamData[@Side='Home']"), "TeamRef") or game.get("home_team_id")
    day = text_at(document, "MatchData/MatchInfo/Date")
    named = {key: name for key, name in teams.items() if key and name}
    return Sheet(
        match, named, players, home, day.partition("T")[0] if day else game.get("game_date")
    )


def _id(element: Element | None, attribute: str) -> str | None:
    """F7 puts a letter before the ids that F24 uses."""
    return attributes(element).get(attribute, "").lstrip("fpt") or None


def _name(player: Element) -> str | None:
    parts = (text_at(player, f"PersonName/{part}") for part in ("First", "Last"))
    return full_name(*parts) or text_at(player, "PersonName/Known")


PROVIDER = Provider("opta", events=(Reader(F24, read, (F7,)),), from_dataset=from_dataset)
