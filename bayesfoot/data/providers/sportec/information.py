"""Sportec's match information: the teams, the squads and the pitch."""

from typing import NamedTuple
from xml.etree.ElementTree import Element, SubElement, tostring

from bayesfoot.data.providers.common.kloppy_tracking import STAND_IN_SHIRT
from bayesfoot.data.providers.common.markup import attributes, positive, read_xml
from bayesfoot.data.providers.common.squads import Person, Sheet, full_name, small_number
from bayesfoot.data.sources import SourceFile
from bayesfoot.data.tracking.match import Pitch

# German abbreviations, many with a last letter for left, centre or right. Wingers (LA, RA) are
# midfielders, as they are for the other providers.
_CODES = {
    "goalkeeper": "TW",
    "defender": "IV IVL IVZ IVR LV RV LIV RIV ZIV AV LAV RAV LIB",
    "midfielder": "DM DML DMZ DMR DLM DRM ZD ZDM LM RM ZM MZ ML MR HL HR "
    "OM OML OMZ OMR OLM ORM OHL OHR ZO ZOM LA RA",
    "forward": "ST STL STZ STR HST MS",
}
POSITIONS = {code: position for position, codes in _CODES.items() for code in codes.split()}
_SECTIONS = ("FirstHalf", "SecondHalf", "FirstHalfExtra", "SecondHalfExtra")


class Information(NamedTuple):
    sheet: Sheet
    team_of: dict[str, str]
    pitch: Pitch | None


def read_information(file: SourceFile, match: str) -> Information:
    root = read_xml(file)
    general, ground = attributes(root.find(".//General")), attributes(root.find(".//Environment"))
    teams = {
        general[f"{role}TeamId"]: general[f"{role}TeamName"]
        for role in ("Home", "Guest")
        if general.keys() >= {f"{role}TeamId", f"{role}TeamName"}
    }
    home, players, team_of = general.get("HomeTeamId"), {}, {}
    for element in root.iter("Team"):
        team = attributes(element)
        role = team.get("Role", "").title()
        if key := team.get("TeamId") or general.get(f"{role}TeamId"):
            teams[key] = team.get("TeamName") or teams.get(key, key)
            home = key if role == "Home" else home
            for player in map(attributes, element.iter("Player")):
                if person := player.get("PersonId"):
                    players[person], team_of[person] = _person(player), key
    pitch = pitch_size(ground.get("PitchX"), ground.get("PitchY"))
    return Information(Sheet(match, teams, players, home), team_of, pitch)


def pitch_size(length: str | None, width: str | None) -> Pitch | None:
    along, across = positive(length), positive(width)
    return (along, across) if along and across and max(along, across) < 200 else None


def for_kloppy(information: Information, pitch: Pitch) -> bytes:
    """The information with stand-ins for all that kloppy insists on and we don't use."""
    sheet = information.sheet
    root = Element("PutDataRequest")
    match = SubElement(root, "MatchInformation")
    SubElement(match, "General", MatchId="", MatchDay="", KickoffTime="2000-01-01", Result="0:0")
    SubElement(match, "Environment", PitchX=str(pitch[0]), PitchY=str(pitch[1]))
    SubElement(match, "OtherGameInformation", {f"TotalTime{s}": "3600000" for s in _SECTIONS})
    teams = SubElement(match, "Teams")
    unused = dict.fromkeys(("Shortname", "FirstName", "LastName", "Starting"), "")
    for key in sheet.teams:
        role = "home" if key == (sheet.home_id or next(iter(sheet.teams))) else "guest"
        team = SubElement(teams, "Team", TeamId=key, TeamName=sheet.teams[key], Role=role)
        SubElement(team, "TrainerStaff")
        squad = SubElement(team, "Players")
        for person in (person for person, side in information.team_of.items() if side == key):
            SubElement(squad, "Player", unused, PersonId=person, ShirtNumber=str(STAND_IN_SHIRT))
    return tostring(root)


def _person(player: dict[str, str]) -> Person:
    return Person(
        player.get("Shortname") or full_name(player.get("FirstName"), player.get("LastName")),
        small_number(player.get("ShirtNumber")),
        POSITIONS.get(player.get("PlayingPosition", "").upper()),
    )
