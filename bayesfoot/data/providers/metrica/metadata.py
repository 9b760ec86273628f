"""Metrica's metadata, in FIFA's EPTS format: the teams, the squads, the pitch and the periods."""

import re
from collections.abc import Mapping
from contextlib import suppress
from math import inf
from typing import Any, NamedTuple
from xml.etree.ElementTree import Element, SubElement, tostring

from bayesfoot.data.events.columns import PITCH_LENGTH, PITCH_WIDTH
from bayesfoot.data.providers.common.rows import Person, Sheet
from bayesfoot.data.providers.common.squads import STAND_IN_SHIRT, small_number, stated, text_at

_PERIODS = ("first_half", "second_half", "first_extra_half", "second_extra_half")
_POSITIONS = {  # by the first that is found in a name such as "Left Wing Back"
    "keeper": "goalkeeper",
    "midfield": "midfielder",
    "back|defen": "defender",
    "forward|striker|attack": "forward",
    "wing": "midfielder",
}


class Metadata(NamedTuple):
    """`starts` are in seconds on the events' clock. `rightwards` attacks that way first."""

    sheet: Sheet
    pitch: tuple[float, float]
    starts: dict[int, float]
    rightwards: str | None


def parse_metadata(root: Element, match: str) -> Metadata:
    teams = {team.attrib["id"]: team for team in root.iterfind(".//Teams/Team[@id]")}
    players = {
        player.attrib["id"]: Person(
            text_at(player, "Name"),
            small_number(text_at(player, "ShirtNumber")),
            position_of(_parameters(player)),
        )
        for player in root.iterfind(".//Players/Player[@id]")
    }
    sheet = Sheet(
        match,
        {key: name for key, team in teams.items() if (name := text_at(team, "Name"))},
        players,
        stated(root.find(".//Score")).get("idLocalTeam"),
        text_at(root, ".//Session/Start"),
    )
    length, width, rate = (
        _number(text_at(root, f".//{path}"))
        for path in ("FieldSize/Width", "FieldSize/Height", "FrameRate")
    )
    frames = _parameters(root.find(".//GlobalConfig"))
    starts = {
        period: frame / rate
        for period, name in enumerate(_PERIODS, start=1)
        if rate and (frame := _number(frames.get(f"{name}_start")))
    }
    facing = {_parameters(t).get("attack_direction_first_half"): key for key, t in teams.items()}
    pitch = (length, width) if length and width else (PITCH_LENGTH, PITCH_WIDTH)
    return Metadata(sheet, pitch, starts, facing.get("left_to_right"))


def position_of(parameters: Mapping[str, Any]) -> str | None:
    name = str(parameters.get("position_type")).lower()
    named = (position for words, position in _POSITIONS.items() if re.search(words, name))
    return next(named, "goalkeeper" if str(parameters.get("position_index")) == "0" else None)


def for_kloppy(root: Element) -> bytes:
    """The metadata with stand-ins for what kloppy insists on and we don't use."""
    for player in root.iterfind(".//Players/Player"):
        for shirt in player.findall("ShirtNumber"):
            player.remove(shirt)
        SubElement(player, "ShirtNumber").text = str(STAND_IN_SHIRT)
    for parameters in root.iterfind(".//MatchParameters"):
        parameters.clear()  # the score
    return tostring(root)


def _parameters(element: Element | None) -> dict[str, str | None]:
    found = () if element is None else element.iter("ProviderParameter")
    return {text_at(parameter, "Name") or "": text_at(parameter, "Value") for parameter in found}


def _number(text: str | None) -> float | None:
    with suppress(ValueError):
        return number if 0 < (number := float(text or "")) < inf else None
    return None
