"""How a table's columns are declared."""

import re
from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Column:
    """A table must have a `required` column, though some of its cells may be empty.

    A column of numbers that `takes_flags` reads yes and no as 1 and 0.
    """

    name: str
    kind: Literal["text", "number", "flag", "choice"]
    required: bool = False
    choices: tuple[str, ...] = ()
    takes_flags: bool = False


def plain_name(spelling: object) -> str:
    """A heading as it is declared: ' Pitch Length' is `pitch_length`."""
    return re.sub(r"[\s-]+", "_", str(spelling).strip().lower())
