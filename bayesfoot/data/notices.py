"""How the readers say what they read, what they put right, and what they refuse."""

import logging
from collections.abc import Iterable, Sequence
from contextvars import ContextVar
from pathlib import Path

from bayesfoot.errors import InputError
from bayesfoot.text import printable

logger = logging.getLogger(__name__)


# The files that the running command has read. Outside a command, nothing is recorded.
INPUTS: ContextVar[set[Path] | None] = ContextVar("inputs", default=None)


def note_input(path: Path) -> None:
    """Record that the command reads this file, so that none of its results replaces it."""
    if (inputs := INPUTS.get()) is not None:
        inputs.add(path)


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
