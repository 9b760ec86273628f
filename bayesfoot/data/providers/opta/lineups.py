"""Who plays where, as Opta's line-ups and events state it."""

from collections.abc import Sequence
from itertools import zip_longest

from bayesfoot.data.providers.common.squads import Person, position_of, small_number
from bayesfoot.data.providers.opta.log import Event

# The line of each of a formation's eleven places, and the ids and names of the formations.
_FORMATIONS = {
    "GDDMDDMMFFM": {2: "442", 3: "41212", 15: "4222", 21: "4132", 22: "4240", 23: "4312"},
    "GDDMDDMMFMM": {4: "433", 5: "451", 6: "4411", 7: "4141", 8: "4231", 9: "4321"},
    "GDDDDDMMFFM": {10: "532"},
    "GDDDDDMMFMM": {11: "541"},
    "GMMDDDMMFFM": {12: "352"},
    "GMMDDDMMFMM": {13: "343", 16: "3511", 19: "3142", 20: "31213", 24: "3241", 25: "3331"},
    "GMMDDDMMFFF": {17: "3421"},
    "GMMDDDMMMFF": {18: "3412"},
}
_LINES = {
    str(key): lines for lines, named in _FORMATIONS.items() for key in (*named, *named.values())
}
_ROLE_NUMBERS = {"1": "G", "2": "D", "3": "M", "4": "F"}
ROLES = 44
_PLAYERS, _SHIRTS, _FORMATION, _PLACES = 30, 59, 130, 131


def position_in(role: object, formation: object = None, place: object = None) -> str | None:
    """By his place in the formation, or else by the role that is stated."""
    lines = _LINES.get(str(formation).replace("-", ""), "G")
    number = small_number(place) or 0
    line = lines[number - 1] if 1 <= number <= len(lines) else str(role)
    return position_of(_ROLE_NUMBERS.get(line, line))


def lined_up(event: Event) -> dict[str, Person]:
    """The squad that a team's set-up, or its change of formation, lists."""
    details = event.details
    lists: Sequence[list[str]] = [
        [entry.strip() for entry in str(details.get(key) or "").split(",")]
        for key in (_PLAYERS, _SHIRTS, ROLES, _PLACES)
    ]
    return {
        player: Person(None, small_number(shirt), position_in(role, details.get(_FORMATION), place))
        for player, shirt, role, place in zip_longest(*lists)
        if player
    }
