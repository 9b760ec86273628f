"""Finding a player by name, as people type it."""

import re
from difflib import get_close_matches

import pandas as pd

from bayesfoot.data.notices import listed
from bayesfoot.errors import InputError
from bayesfoot.text import printable, spelling_key


def find_player(typed: str, roster: pd.DataFrame) -> str:
    """Return the id of the one player of a `roster` whom a name, part of one or id can mean."""
    asked, names = _words(typed), roster["player"].map(_words)
    joined = "".join(asked)
    readings = (  # the strictest first
        roster["player"] == typed,
        roster.index == typed,
        names.map("".join) == joined,
        names.map(lambda name: _is_part(asked, name)),
        names.map(lambda name: _is_abbreviated(asked, name)),
    )
    for is_meant in readings if asked else ():
        if len(found := roster[is_meant]) == 1:
            return str(found.index[0])
        if len(found):
            raise InputError(
                f"'{printable(typed)}' could be {len(found)} players: {_described(found)}. "
                "Give more of the name, or the id."
            )
    known = {word for name in names for word in name if len(word) > 2}
    near = {like for word in asked[-1:] for like in get_close_matches(word, known, 2, 0.75)}
    alike = roster[names.map(lambda name: not near.isdisjoint(name))]
    hint = f" The nearest: {_described(alike)}." if len(alike) else ""
    raise InputError(f"Nobody called '{printable(typed)}' has a pass here.{hint}")


def _words(name: str) -> list[str]:
    return [spelling_key(word) for word in re.split(r"[\s.\-()]+", name) if word]


def _is_part(asked: list[str], name: list[str]) -> bool:
    """Say whether words are part of a name, as `Silva David` and `debruyne` can be."""
    endings = ("".join(name[start:]) for start in range(len(name)))
    return set(asked) <= set(name) or "".join(asked) in endings


def _is_abbreviated(asked: list[str], name: list[str]) -> bool:
    """Say whether one name shortens the other, as `H. Kane` does `Harry Kane`."""
    if len(asked) < 2 or len(name) < 2:
        return False
    short, long = sorted([asked[0], name[0]], key=len)
    return long.startswith(short) and _is_part(asked[1:], name[1:])


def _described(players: pd.DataFrame) -> str:
    rows = players[["player", "team"]].itertuples()
    return printable(listed((f"{name} of {team} (id {key})" for key, name, team in rows), 15))
