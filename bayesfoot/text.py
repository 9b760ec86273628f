"""Users' text: how it is shown so that it stays text, and how names in it are compared."""

import re
import unicodedata

# Control characters, the marks that reverse the direction of what follows, and non-characters.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")
# Half a surrogate pair has no UTF-8. Python makes one of a file name's undecodable byte.
_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")
# Letters that Unicode doesn't take apart into a letter and an accent.
_PLAIN = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "\u0131": "i", "æ": "ae", "œ": "oe"})
CLUB_WORD = re.compile("1|a?fc|cf|sc|ac|as|ssc?|sv|fk|sk|cd|ud|rcd?|vf[bl]|tsg|and|de|club")


def printable(text: str) -> str:
    """The text with what a terminal would obey, or XML refuse, made visible instead."""
    return _UNPRINTABLE.sub("\N{REPLACEMENT CHARACTER}", text)


def storable(text: str) -> str:
    """The text with only what a file of UTF-8 strings can't hold made visible instead."""
    return _UNSTORABLE.sub("\N{REPLACEMENT CHARACTER}", text)


def counted(number: int, noun: str) -> str:
    """'1 match', '1,200 matches'."""
    plural = "es" if noun.endswith(("s", "ch")) else "s"
    return f"{number:,} {noun}{'' if number == 1 else plural}"


def words_of(name: str) -> list[str]:
    """A name's words, without their case, accents or punctuation."""
    apart = unicodedata.normalize("NFKD", name).casefold().translate(_PLAIN)
    plain = re.sub("[\u0300-\u036f\u200b-\u200f.,'\u2019]", "", apart)
    return re.sub(r"[_\-&/]", " ", plain).split()


def spelling_key(name: str) -> str:
    """What is left of a name without its case, accents, spaces and punctuation."""
    return "".join(words_of(name)) if any(map(str.isalpha, name)) else name


def club_key(name: str) -> str:
    """A team's `spelling_key` without the `FC` that one provider writes and another doesn't."""
    return "".join(word for word in words_of(name) if not CLUB_WORD.fullmatch(word)) or name
