"""Users' text stays text, wherever it is shown."""

import re

# Control characters, the marks that reverse the direction of what follows, and non-characters.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")
# Half a surrogate pair has no UTF-8. Python makes one of a file name's undecodable byte.
_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")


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
