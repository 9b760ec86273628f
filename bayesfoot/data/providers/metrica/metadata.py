"""Metrica's metadata, in FIFA's EPTS format: the teams, the squads, the pitch and the periods."""

from collections.abc import Mapping
from typing import Any, NamedTuple
from xml.etree.ElementTree import Element, SubElement, tostring

from bayesfoot.data.providers.common.kloppy_tracking import STAND_IN_SHIRT
from bayesfoot.data.providers.common.markup import attributes, positive, text_at
from bayesfoot.data.providers.common.squads import Person, Sheet, position_of, small_number
from bayesfoot.data.tracking.match import USUAL_PITCH, Pitch, pitch_of

_PERIODS = ("first_half", "second_half", "first_extra_half", "second_extra_half")


class Metadata(NamedTuple):
    """`starts` are in seconds on the events' clock. `rightwards` attacks that way first."""

    sheet: Sheet
    pitch: Pitch
    starts: dict[int, float]
    rightwards: str | None


def parse_metadata(root: Element, match: str) -> Metadata:
    teams = {team.attrib["id"]: team for team in root.iterfind(".//Teams/Team[@id]")}
    players = {
        player.attrib["id"]: Person(
            text_at(player, "Name"),
            small_number(text_at(player, "ShirtNumber")),
            position_in(_parameters(player)),
        )
        for player in root.iterfind(".//Players/Player[@id]")
    }
    sheet = Sheet(
        match,
        {key: name for key, team in teams.items() if (name := text_at(team, "Name"))},
        players,
        attributes(root.find(".//Score")).get("idLocalTeam"),
        text_at(root, ".//Session/Start"),
    )
    length, width, rate = (
        positive(text_at(root, f".//{path}"))
        for path in ("FieldSize/Width", "FieldSize/Height", "FrameRate")
    )
    frames = _parameters(root.find(".//GlobalConfig"))
    starts = {
        period: frame / rate
        for period, name in enumerate(_PERIODS, start=1)
        if rate and (frame := positive(frames.get(f"{name}_start")))
    }
    facing = {_parameters(t).get("attack_direction_first_half"): key for key, t in teams.items()}
    pitch = pitch_of(length, width) or USUAL_PITCH
    return Metadata(sheet, pitch, starts, facing.get("left_to_right"))


def position_in(parameters: Mapping[str, Any]) -> str | None:
    is_first = str(parameters.get("position_index")) == "0"
    return position_of(str(parameters.get("position_type"))) or ("goalkeeper" if is_first else None)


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
