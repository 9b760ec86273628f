"""Match sheets and their players, however a provider writes a name, a shirt or a position."""

import re
from collections.abc import Mapping
from functools import lru_cache
from typing import NamedTuple

_POSITIONS = {  # the first that fits: an abbreviation, or a word in a name such as "Left Wing Back"
    "goalkeeper": "^GK?$|KEEPER",
    "midfielder": "^[LRC]?[DCA]?M[LRF]?$|^[LR]W$|MIDFIELD|WING(ER)?$",
    "defender": "^[LRM]?[CWF]?B[LR]?$|^D$|BACK|DEFEN",
    "forward": "^[LRC]?W?F$|^A$|^S[ST]$|FORWARD|STRIKER|ATTACK",
}


class Person(NamedTuple):
    name: str | None = None
    shirt: int | None = None
    position: str | None = None


class Sheet(NamedTuple):
    """What is known of a match besides its events. Names are by id, and `date` is ISO 8601."""

    match: str
    teams: dict[str, str]
    players: dict[str, Person]
    home_id: str | None = None
    date: str | None = None


@lru_cache(maxsize=1024)
def position_of(role: str | None) -> str | None:
    """From English words or their usual abbreviations. Wingers are midfielders."""
    code = (role or "").strip().upper().rstrip("35")  # Wyscout's `LCB3` is in a back three
    return next((name for name, codes in _POSITIONS.items() if re.search(codes, code)), None)


def full_name(*parts: str | None) -> str | None:
    return " ".join(filter(None, parts)) or None


def small_number(value: object) -> int | None:
    """A shirt or a place in a formation, if it is one. An unidentified player's may be −1."""
    text = str(value).strip().removesuffix(".0")
    return int(text) if text.isdecimal() and len(text) < 4 else None


def merged(first: Mapping[str, Person], second: Mapping[str, Person]) -> dict[str, Person]:
    """What `first` says of each player, and what `second` adds."""

    def both(key: str) -> Person:
        pairs = zip(first.get(key, Person()), second.get(key, Person()), strict=True)
        return Person._make(theirs if ours is None else ours for ours, theirs in pairs)

    return {key: both(key) for key in {**first, **second}}
