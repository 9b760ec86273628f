"""From a column's cells to its values. A cell that can't be read is missing, with a complaint."""

import re
import unicodedata
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pandas.api.extensions import ExtensionArray

from bayesfoot.data import limits
from bayesfoot.data.tables.columns import Column, letters

# Each complaint, with a mask of the cells that it is about.
type Complaints = dict[str, np.ndarray]

# What programs write for no value. In a column of text, these are names like any other.
NO_VALUE = ("", "na", "n/a", "#n/a", "<na>", "nan", "null", "none", "-", r"\n")
FLAGS = {
    **dict.fromkeys(["1", "true", "t", "yes", "y"], True),
    **dict.fromkeys(["0", "false", "f", "no", "n"], False),
}
_NUMBER = r"^[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)(e[+-]?[0-9]+)?$"
_MAYBE_THOUSANDS = r"^[+-]?[1-9]\d{0,2}[.,]\d{3}$"
# Thousands that can't be decimals, and what sets them off: 1,234.5 and 1.234,5 and 1 234.
_THOUSANDS = {
    r"^[+-]?[1-9]\d{0,2}(,\d{3})+\.\d+$": ",",
    r"^[+-]?[1-9]\d{0,2}(\.\d{3})+,\d+$": r"\.",
    r"^[+-]?[1-9]\d{0,2}([ ']\d{3})+([.,]\d+)?$": "[ ']",
}
_SIGNS = {"[\N{MINUS SIGN}\N{EN DASH}]": "-", "\N{RIGHT SINGLE QUOTATION MARK}": "'", r"\pZ": " "}
_WHOLE_WITH_DECIMALS = re.compile(r"(?![1-9]\d{0,2}[.,]000$)(-?\d+)[.,]0+")
_GROUPED_ID = re.compile(r"[1-9]\d{0,2}([,.\s])\d{3}(\1\d{3})*")
_OTHER_LONG_ID = re.compile(r"[\d,.\s]{4,}|\d[,.]\d")


def decimal_mark(number_columns: Iterable[pa.ChunkedArray]) -> str:
    """The mark in most of the table's numbers, of those where it can't set off thousands."""
    texts = (cells for cells in number_columns if not pa.types.is_primitive(cells.type))
    chunks = [chunk for text in texts for chunk in text.cast(pa.string()).chunks]
    cells = pa.chunked_array(chunks, pa.string())
    if not pc.any(pc.match_substring(cells, ",")).as_py():
        return "."
    text = cells.to_pandas().dropna().str.strip()
    clear = text[~text.str.match(_MAYBE_THOUSANDS)]
    return max(".,", key=lambda mark: clear.str.contains(mark, regex=False).sum())


def as_numbers(cells: pa.ChunkedArray, column: Column, mark: str) -> tuple[np.ndarray, Complaints]:
    complaints: Complaints = {}
    if pa.types.is_duration(cells.type):
        values = cells.to_numpy() / np.timedelta64(1, "s")
    elif pa.types.is_integer(cells.type) or pa.types.is_floating(cells.type):
        values = cells.cast(pa.float64(), safe=False).to_numpy()
    else:
        values, complaints = _parsed(cells.cast(pa.string()), mark, column.takes_flags)
    complaints["isn't a finite number"] = np.isinf(values)
    return np.where(np.isinf(values), np.nan, values), complaints


def as_labels(
    cells: pa.ChunkedArray, column: Column, mark: str
) -> tuple[ExtensionArray, Complaints]:
    """Text, flags or choices. Each distinct cell is read once."""
    encoded = pc.dictionary_encode(cells).combine_chunks()
    codes = encoded.indices.fill_null(-1).to_numpy()
    # The last word is for the code -1, an empty cell.
    words = [*map(spelling_of, encoded.dictionary.to_pylist()), ""]
    labels: list[Any]
    if column.kind == "text":
        # Matches are listed without reading any number, so their ids can't depend on the mark.
        words = _ungrouped(words, "." if column.name == "match" else mark)
        labels = [word if 0 < len(word) <= limits.NAME_CHARACTERS else None for word in words]
        complaint = f"is longer than {limits.NAME_CHARACTERS} characters"
    elif column.kind == "flag":
        labels = [FLAGS.get(re.sub(r"[.,]0+$", "", word.lower())) for word in words]
        complaint = "isn't 1, 0, true or false"
    else:
        known = {letters(choice): choice for choice in column.choices}
        labels = [known.get(letters(word)) for word in words]
        complaint = f"isn't one of {', '.join(column.choices)}"
    pairs = zip(labels, words, strict=True)
    is_unread = np.array([label is None and word.lower() not in NO_VALUE for label, word in pairs])
    return labels_array(labels, column).take(codes), {complaint: is_unread[codes]}


def labels_array(labels: list[object], column: Column) -> ExtensionArray:
    if column.kind == "flag":
        return pd.array(labels, dtype="boolean")
    return pd.Categorical(pd.array(labels, dtype="str"))


def _parsed(cells: pa.ChunkedArray, mark: str, takes_flags: bool) -> tuple[np.ndarray, Complaints]:
    if mark == ".":
        with suppress(pa.ArrowInvalid):  # unless all are plain numbers, each is looked at
            return cells.cast(pa.float64()).to_numpy(), {}
    for typed, plain in _SIGNS.items():
        cells = pc.replace_substring_regex(cells, typed, plain)
    text = cells.to_pandas().fillna("").str.strip().str.lower()
    if takes_flags:
        text = text.replace({word: str(int(flag)) for word, flag in FLAGS.items()})
    other_mark = "," if mark == "." else "."
    ambiguous = text.str.match(_MAYBE_THOUSANDS) & text.str.contains(other_mark, regex=False)
    for pattern, separator in _THOUSANDS.items():
        text = text.mask(text.str.match(pattern), text.str.replace(separator, "", regex=True))
    pointed = text.str.replace(",", ".")
    is_number = pointed.str.match(_NUMBER)
    values = pa.array(pointed.where(is_number & ~ambiguous)).cast(pa.float64())
    return values.to_numpy(zero_copy_only=False), {
        "isn't a number": (~is_number & ~text.isin(NO_VALUE)).to_numpy(),
        f"could be thousands or a decimal (write 1234 or 1{mark}234)": ambiguous.to_numpy(),
    }


def spelling_of(cell: object) -> str:
    """The cell as text. An id or a flag that became 28.0 on its way is 28 again."""
    if isinstance(cell, str) and cell.isascii() and cell.isalnum():  # as a season's ids are
        return cell
    if cell is None or cell != cell:
        return ""
    text = cell.decode(errors="replace") if isinstance(cell, bytes) else str(cell)
    text = unicodedata.normalize("NFC", text.replace("\N{NO-BREAK SPACE}", " ").strip())
    whole = _WHOLE_WITH_DECIMALS.fullmatch(text)
    return whole[1] if whole else text


def _ungrouped(ids: list[str], mark: str) -> list[str]:
    """Ids that a spreadsheet gave thousands marks, as it does to all of a column's or to none."""
    grouped = {id_ for id_ in ids if _GROUPED_ID.fullmatch(id_)}
    may_be_decimals = mark == "." and all(id_.count(".") == 1 for id_ in grouped)
    if may_be_decimals or any(_OTHER_LONG_ID.fullmatch(id_) for id_ in set(ids) - grouped):
        return ids
    return [re.sub(r"\D", "", id_) if id_ in grouped else id_ for id_ in ids]
