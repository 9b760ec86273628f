"""From a column's cells to its values. A cell that can't be read is missing, with a complaint."""

import re
import unicodedata
from collections.abc import Callable, Iterable
from functools import cache, partial

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pandas.api.extensions import ExtensionArray

from bayesfoot.data import limits
from bayesfoot.data.tables.columns import Column

# Each complaint, with the positions of the cells that it is about.
type Complaints = dict[str, np.ndarray]

# What programs write for no value. In a column of text, these are names like any other.
_NO_VALUE = ("", "na", "n/a", "#n/a", "<na>", "nan", "null", "none", "-", r"\n")
_FLAGS = {
    **dict.fromkeys(["1", "true", "t", "yes", "y"], True),
    **dict.fromkeys(["0", "false", "f", "no", "n"], False),
}
_NUMBER = r"^[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?$"
_MAYBE_THOUSANDS = r"^[+-]?[1-9]\d{0,2}[.,]\d{3}$"
# Thousands that can't be decimals, and what sets them off: 1,234.5 and 1.234,5 and 1 234.
_THOUSANDS = {
    r"^[+-]?[1-9]\d{0,2}(,\d{3})+\.\d+$": ",",
    r"^[+-]?[1-9]\d{0,2}(\.\d{3})+,\d+$": r"\.",
    r"^[+-]?[1-9]\d{0,2}([ ']\d{3})+([.,]\d+)?$": "[ ']",
}
_SIGNS = {"\N{MINUS SIGN}": "-", "\N{EN DASH}": "-", "\N{RIGHT SINGLE QUOTATION MARK}": "'"}
_WHOLE_WITH_DECIMALS = re.compile(r"(?![1-9]\d{0,2}[.,]000$)(-?\d+)[.,]0+")
_GROUPED_ID = re.compile(r"[1-9]\d{0,2}([,.\s])\d{3}(\1\d{3})*")
_OTHER_LONG_ID = re.compile(r"[\d,.\s]{4,}|\d[,.]\d")


class _UnreadableError(ValueError):
    pass


def decimal_mark(number_columns: Iterable[pa.ChunkedArray]) -> str:
    """The mark in most of the table's numbers, of those where it can't set off thousands."""
    texts = [cells.drop_null().cast(pa.string()) for cells in number_columns if _is_text(cells)]
    chunks = [chunk for text in texts for chunk in _in_ascii(text).chunks]
    cells = pa.chunked_array(chunks, pa.string())
    if not _count(cells, ","):
        return "."
    cells = pc.utf8_trim_whitespace(cells)
    clear = cells.filter(pc.invert(pc.match_substring_regex(cells, _MAYBE_THOUSANDS)))
    return "," if _count(clear, ",") > _count(clear, ".") else "."


def as_numbers(cells: pa.ChunkedArray, mark: str) -> tuple[np.ndarray, Complaints]:
    complaints: Complaints = {}
    if pa.types.is_integer(cells.type) or pa.types.is_floating(cells.type):
        values = cells.cast(pa.float64(), safe=False).to_numpy()
    elif pa.types.is_duration(cells.type):
        values = cells.to_numpy() / np.timedelta64(1, "s")
    else:
        values, complaints = _parsed(_in_ascii(cells.cast(pa.string())), mark)
    if (endless := np.isinf(values)).any():
        values = np.where(endless, np.nan, values)
        complaints["isn't a finite number"] = np.flatnonzero(endless)
    return values, complaints


def flags_as_numbers(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    if not _is_text(cells):
        return cells.cast(pa.int8()) if pa.types.is_boolean(cells.type) else cells
    cells = cells.cast(pa.string())
    which = pc.index_in(pc.utf8_lower(pc.utf8_trim_whitespace(cells)), pa.array(list(_FLAGS)))
    return pc.coalesce(pa.array([str(int(flag)) for flag in _FLAGS.values()]).take(which), cells)


def as_labels(
    cells: pa.ChunkedArray, column: Column, mark: str
) -> tuple[ExtensionArray, Complaints]:
    """Text, flags or choices. Each distinct cell is read once."""
    readers: dict[str, Callable[[str], object]] = {
        "text": _text,
        "flag": _flag,
        "choice": partial(_choice, choices=column.choices),
    }
    encoded = pc.dictionary_encode(cells).combine_chunks()
    codes = encoded.indices.fill_null(-1).to_numpy()
    labels = []
    complained: dict[str, list[int]] = {}
    spellings = [_spelling(cell) for cell in encoded.dictionary.to_pylist()]
    if column.kind == "text":
        # Matches are listed without reading any number, so their ids can't depend on the mark.
        spellings = _ungrouped(spellings, "." if column.name == "match" else mark)
    for code, spelling in enumerate(spellings):
        try:
            labels.append(readers[column.kind](spelling))
        except _UnreadableError as complaint:
            labels.append(None)
            complained.setdefault(str(complaint), []).append(code)
    # The last label is for the code -1, an empty cell.
    values = labels_array([*labels, None], column).take(codes)
    return values, {text: np.flatnonzero(np.isin(codes, bad)) for text, bad in complained.items()}


def labels_array(labels: list[object], column: Column) -> ExtensionArray:
    if column.kind == "flag":
        return pd.array(labels, dtype="boolean")
    return pd.Categorical(pd.array(labels, dtype="str"))


def _is_text(cells: pa.ChunkedArray) -> bool:
    return not pa.types.is_primitive(cells.type)


def _count(cells: pa.ChunkedArray, mark: str) -> int:
    return pc.sum(pc.match_substring(cells, mark), min_count=0).as_py()


def _in_ascii(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    """Numbers with plain digits and signs, however they were typed."""
    if pc.all(pc.string_is_ascii(cells), min_count=0).as_py():
        return cells
    distinct = pc.unique(cells).drop_null()
    plain = ["".join(map(_plain_character, cell)) for cell in distinct.to_pylist()]
    return pa.chunked_array([plain], pa.string()).take(pc.index_in(cells, distinct))


@cache
def _plain_character(character: str) -> str:
    # Not NFKC on the whole, which would make 102 of 10².
    if character.isdecimal():
        return str(int(character))
    if unicodedata.east_asian_width(character) == "F" or character.isspace():
        return unicodedata.normalize("NFKC", character)
    if unicodedata.category(character) == "Cf":  # marks that can't be seen
        return ""
    return _SIGNS.get(character, character)


def _parsed(cells: pa.ChunkedArray, mark: str) -> tuple[np.ndarray, Complaints]:
    if mark == ".":
        try:
            return cells.cast(pa.float64()).to_numpy(), {}
        except pa.ArrowInvalid:
            pass  # not all are plain numbers, so each is looked at
    text = cells.to_pandas().fillna("").str.strip().str.lower()
    other_mark = "," if mark == "." else "."
    ambiguous = text.str.match(_MAYBE_THOUSANDS) & text.str.contains(other_mark, regex=False)
    for pattern, separator in _THOUSANDS.items():
        if (grouped := text.str.match(pattern)).any():
            text = text.mask(grouped, text.str.replace(separator, "", regex=True))
    pointed = text.str.replace(",", ".")
    is_number = pointed.str.match(_NUMBER)
    values = pa.array(pointed.where(is_number & ~ambiguous)).cast(pa.float64())
    return values.to_numpy(zero_copy_only=False), {
        "isn't a number": np.flatnonzero(~is_number & ~text.isin(_NO_VALUE)),
        f"could be thousands or a decimal (write 1234 or 1{mark}234)": np.flatnonzero(ambiguous),
    }


def _spelling(cell: object) -> str:
    """The cell as text. An id or a flag that became 28.0 on its way is 28 again."""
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
    if (
        not grouped
        or may_be_decimals
        or any(_OTHER_LONG_ID.fullmatch(id_) for id_ in set(ids) - grouped)
    ):
        return ids
    return [re.sub(r"\D", "", id_) if id_ in grouped else id_ for id_ in ids]


def _text(spelling: str) -> str | None:
    if len(spelling) > limits.NAME_CHARACTERS:
        raise _UnreadableError(f"is longer than {limits.NAME_CHARACTERS} characters")
    return spelling or None


def _flag(spelling: str) -> bool | None:
    word = re.sub(r"[.,]0+$", "", "".join(map(_plain_character, spelling))).lower()
    if word not in (*_FLAGS, *_NO_VALUE):
        raise _UnreadableError("isn't 1, 0, true or false")
    return _FLAGS.get(word)


def _choice(spelling: str, choices: tuple[str, ...]) -> str | None:
    by_letters = {letters(choice): choice for choice in choices}
    if letters(spelling) not in by_letters and spelling.lower() not in _NO_VALUE:
        raise _UnreadableError(f"isn't one of {', '.join(choices)}")
    return by_letters.get(letters(spelling))


def letters(word: str) -> str:
    """What is left of a word when its case, spacing, width and a full stop are ignored."""
    return re.sub(r"[\s_-]|\.$", "", unicodedata.normalize("NFKC", word).lower())
