"""Who plays where, as Opta's line-ups and events state it."""

from collections.abc import Sequence
from itertools import zip_longest

from bayesfoot.data.providers.common.rows import Person
from bayesfoot.data.providers.common.squads import small_number
from bayesfoot.data.providers.opta.log import Event

# Each formation's id, its name, and the line of each of its eleven places.
_FORMATIONS = (
    (2, "442", "GDDMDDMMFFM"),
    (3, "41212", "GDDMDDMMFFM"),
    (4, "433", "GDDMDDMMFMM"),
    (5, "451", "GDDMDDMMFMM"),
    (6, "4411", "GDDMDDMMFMM"),
    (7, "4141", "GDDMDDMMFMM"),
    (8, "4231", "GDDMDDMMFMM"),
    (9, "4321", "GDDMDDMMFMM"),
    (10, "532", "GDDDDDMMFFM"),
    (11, "541", "GDDDDDMMFMM"),
    (12, "352", "GMMDDDMMFFM"),
    (13, "343", "GMMDDDMMFMM"),
    (15, "4222", "GDDMDDMMFFM"),
    (16, "3511", "GMMDDDMMFMM"),
    (17, "3421", "GMMDDDMMFFF"),
    (18, "3412", "GMMDDDMMMFF"),
    (19, "3142", "GMMDDDMMFMM"),
    (20, "31213", "GMMDDDMMFMM"),
    (21, "4132", "GDDMDDMMFFM"),
    (22, "4240", "GDDMDDMMFFM"),
    (23, "4312", "GDDMDDMMFFM"),
    (24, "3241", "GMMDDDMMFMM"),
    (25, "3331", "GMMDDDMMFMM"),
)
_LINES = {str(key): lines for *keys, lines in _FORMATIONS for key in keys}
_POSITIONS = {
    word: position
    for position, words in {
        "goalkeeper": ("G", "1", "Goalkeeper"),
        "defender": ("D", "2", "Defender", "Wing Back"),
        "midfielder": ("M", "3", "Midfielder", "Defensive Midfielder", "Attacking Midfielder"),
        "forward": ("F", "4", "Forward", "Striker", "Attacker"),
    }.items()
    for word in words
}
ROLES = 44
_PLAYERS, _SHIRTS, _FORMATION, _PLACES = 30, 59, 130, 131


def position_of(role: object, formation: object = None, place: object = None) -> str | None:
    """By his place in the formation, or else by the role that is stated."""
    lines = _LINES.get(str(formation).replace("-", ""), "G")
    number = small_number(place) or 0
    return _POSITIONS.get(lines[number - 1] if 1 <= number <= len(lines) else str(role))


def lined_up(event: Event) -> dict[str, Person]:
    """The squad that a team's set-up, or its change of formation, lists."""
    details = event.details
    lists: Sequence[list[str]] = [
        [entry.strip() for entry in str(details.get(key) or "").split(",")]
        for key in (_PLAYERS, _SHIRTS, ROLES, _PLACES)
    ]
    return {
        player: Person(None, small_number(shirt), position_of(role, details.get(_FORMATION), place))
        for player, shirt, role, place in zip_longest(*lists)
        if player
    }
