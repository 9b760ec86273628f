"""A provider's JSON that has been flattened to a table.

statsbombpy, StatsBombR and converters spread each nested field into a column, such as
`pass_outcome`, `location.x` or `qualifier/0/value`. Each row answers to the keys of the JSON, so
the provider's one reader serves both.
"""

import ast
import json
import re
from contextlib import suppress
from datetime import timedelta
from functools import cache
from itertools import accumulate, count, takewhile
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from bayesfoot.data.notices import refusal
from bayesfoot.data.sources import SourceFile
from bayesfoot.data.tables.cells import NO_VALUE, spelling_of
from bayesfoot.data.tables.columns import Column, letters
from bayesfoot.data.tables.formats import read_cells, read_header

# The header is the row that has most of these. Every provider's has one.
_USUAL = "id x type period location event_type timestamp typeid eventsec actiontype gameeventid"
_USUAL_HEADINGS = [Column(name, "text") for name in _USUAL.split()]
_letters = cache(letters)


class FlatRow(NamedTuple):
    """The cells of a row whose headings begin with `stem`. Headings are known by their letters.

    `stems` has every beginning of a heading whose cell isn't empty, up to the end of a word.
    """

    place: str
    cells: dict[str, Any]
    stems: set[str]
    stem: str = ""

    def get(self, key: str) -> Any:
        name = self.stem + _letters(key)
        if name in self.stems:
            return FlatRow(self.place, self.cells, self.stems, name)
        return self.cells[name] if name in self.cells else child(self.cells.get(self.stem), key)

    def as_list(self) -> list[Any]:
        """From columns such as `qualifier/0/value`, which may count from 1. Or else just this."""
        later = takewhile(lambda one: one is not None, (self.get(str(n)) for n in count(1)))
        return [one for one in (self.get("0"), *later) if one is not None] or [self]


def flat_rows(file: SourceFile) -> list[FlatRow]:
    header = filter(letters, dict.fromkeys(read_header(file, _USUAL_HEADINGS)))
    columns, numbers = read_cells(file, [Column(name, "text") for name in header], nested=True)
    rows = [FlatRow(f"{file.place}, {numbers.name} {number}", {}, set()) for number in numbers]
    for heading, cells in columns.items():
        *stems, name = accumulate(re.findall(r"[^\W\d_]+|\d+", heading))
        for row, cell in zip(rows, cells, strict=True):
            if cell is not None and (value := _plain(cell)) is not None:
                row.cells[name] = value
                row.stems.update(stems)
    if not (rows := [row for row in rows if row.cells]):
        raise refusal(file.place, "the table has a header but no rows")
    return rows


def child(value: Any, key: str) -> Any:
    """What a record, a list or a cell has under a key. A ValueError if it can have nothing."""
    value = unpacked(value)
    if isinstance(value, dict | FlatRow):
        return value.get(key)
    if isinstance(value, list) and key.isdigit():
        return value[int(key)] if int(key) < len(value) else None
    if isinstance(value, list):  # of one record, as XML and some exports have it
        return value[0].get(key) if value and isinstance(value[0], dict) else None
    # statsbombpy keeps only the name of a team, a player or a word.
    if value is None or key.endswith(("name", "id")):
        return value if key.endswith("name") else None
    raise ValueError(key)


def unpacked(cell: Any) -> Any:
    """The list or the record in a cell, as JSON, Python, NumPy or R writes it."""
    if not isinstance(cell, str):
        return cell
    if re.fullmatch(r"c?[(\[][-\d.e+,; ]*[)\]]|[-\d.e+]+([,; ]+[-\d.e+]+)+", cell):
        return re.findall(r"-?\d+\.?\d*(?:e[+-]?\d+)?", cell)
    if cell.startswith(("[", "{", "null")):
        for parse in (json.loads, ast.literal_eval):
            with suppress(ValueError, TypeError, SyntaxError, RecursionError):
                return parse(cell)
    return cell


def _plain(cell: Any) -> Any:
    """As JSON has it. Parquet gives every record all its column's fields, and lists as arrays."""
    if isinstance(cell, str):
        text = spelling_of(cell).replace("\N{MINUS SIGN}", "-")
        return None if text.lower() in NO_VALUE else text
    if isinstance(cell, dict):
        return {key: value for key in cell if (value := _plain(cell[key])) is not None}
    if isinstance(cell, list | tuple | np.ndarray):
        return list(map(_plain, cell))
    if isinstance(cell, timedelta):
        return cell.total_seconds()
    return None if pd.isna(cell) else cell.item() if isinstance(cell, np.generic) else cell
