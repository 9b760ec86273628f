"""How the readers say what they put right, and what they refuse."""

import logging
from collections.abc import Iterable

from bayesfoot.errors import InputError
from bayesfoot.text import printable

logger = logging.getLogger(__name__)


def listed(names: Iterable[object], most: int = 10) -> str:
    distinct = list(dict.fromkeys(map(str, names)))
    more = f" and {len(distinct) - most:,} more" * (len(distinct) > most)
    return ", ".join(distinct[:most]) + more


def matches_called(matches: Iterable[object]) -> str:
    """'match a', or 'matches a, b'."""
    distinct = dict.fromkeys(matches)
    return f"match{'es' * (len(distinct) > 1)} {listed(distinct)}"


def tell(sentence: str) -> None:
    logger.warning("%s", printable(sentence))


def tell_of_copy(place: str, match: str, first_place: str, first_match: str) -> None:
    tell(f"{place}: match {match} is match {first_match} of {first_place} again, and counts once.")


def refusal(place: str, cause: str) -> InputError:
    return InputError(printable(f"{place}: {cause}."))
