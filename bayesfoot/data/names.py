"""Which names are one team's, in tables of events, kicks and tracking."""

import re
import unicodedata
from collections.abc import Iterable

# Letters that Unicode doesn't take apart into a letter and an accent.
_PLAIN = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "\u0131": "i", "æ": "ae", "œ": "oe"})
_CLUB = re.compile(r"\b(1|a?fc|cf|sc|ac|as|ssc?|sv|fk|sk|cd|ud|rcd?|vf[bl]|tsg|and|de|club)\b")


def spelling_key(name: str) -> str:
    """What is left of a name without its case, accents, spaces and punctuation."""
    return _words(name).replace(" ", "") or name


def club_key(name: str) -> str:
    """The same, without the `FC` that one provider writes and another doesn't."""
    return _CLUB.sub("", _words(name)).replace(" ", "") or spelling_key(name)


def club_words(name: str) -> set[str]:
    """The words such as `FC` in a name."""
    return set(_CLUB.findall(_words(name)))


def usual_spellings(names: Iterable[str]) -> dict[str, str]:
    """For each name that is only another spelling of an earlier one, that one."""
    first: dict[str, str] = {}
    usual = {name: first.setdefault(spelling_key(name), name) for name in names}
    return {name: spelt for name, spelt in usual.items() if name != spelt}


def _words(name: str) -> str:
    apart = unicodedata.normalize("NFKD", name).casefold().translate(_PLAIN)
    return re.sub(r"[\s_\-&/]+", " ", re.sub("[\u0300-\u036f\u200b-\u200f.,'\u2019]", "", apart))
