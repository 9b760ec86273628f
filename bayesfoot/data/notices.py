"""How the readers say what they read, what they put right, and what they refuse."""

import logging
from collections.abc import Callable, Iterable, Sequence
from contextvars import ContextVar
from pathlib import Path

from bayesfoot.errors import InputError
from bayesfoot.text import printable

logger = logging.getLogger(__name__)


# Whom the running command wants told of each file that it reads. Otherwise nothing is recorded.
ON_INPUT: ContextVar[Callable[[Path], None]] = ContextVar("on_input", default=lambda path: None)


def note_input(path: Path) -> None:
    """Say that this file is read, so that none of the command's results replaces it."""
    ON_INPUT.get()(path)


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


def refusal(place: str, cause: str, see: Sequence[str] = ()) -> InputError:
    return InputError(printable(f"{place}: {cause}."), see=see)
