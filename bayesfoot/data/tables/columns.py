"""A table's schema is a tuple of these columns."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Column:
    """A table must have a `required` column, though some of its cells may be empty.

    A column of numbers that `takes_flags` reads yes and no as 1 and 0. `bounds` are the
    least and the greatest value that make sense, and `default` stands for an empty cell.
    `stored_as` is the pandas type in a finished table, if that isn't the usual one for its kind.
    """

    name: str
    kind: Literal["text", "number", "flag", "choice"]
    required: bool = False
    choices: tuple[str, ...] = ()
    takes_flags: bool = False
    bounds: tuple[float, float] | None = None
    default: float | None = None
    stored_as: str | None = None

    @property
    def dtype(self) -> str:
        return self.stored_as or {"number": "float64", "flag": "boolean"}.get(self.kind, "str")


def plain_name(spelling: object) -> str:
    """A heading as it is declared: ' Pitch Length' is `pitch_length`."""
    return re.sub(r"[\s-]+", "_", str(spelling).strip().lower())


def letters(word: str) -> str:
    """What is left of a word when its case, spacing, width and punctuation are ignored."""
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", word).lower())


def lacking(header: Iterable[object], columns: Sequence[Column]) -> list[str]:
    names = set(map(plain_name, header))
    return [column.name for column in columns if column.required and column.name not in names]


def defaults(columns: Sequence[Column]) -> dict[str, float]:
    return {column.name: column.default for column in columns if column.default is not None}
