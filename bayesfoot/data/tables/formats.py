"""From CSV, Parquet, a workbook or a DataFrame to a table's cells, as they stand."""

import csv
import io
import re
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cache
from itertools import islice
from typing import Any, NamedTuple
from zipfile import ZipFile

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet

from bayesfoot.data import limits
from bayesfoot.data.notices import refusal
from bayesfoot.data.sources import READ_ERRORS, SourceFile, as_file, decoded
from bayesfoot.data.tables.columns import Column, lacking, plain_name
from bayesfoot.errors import InputError
from bayesfoot.text import counted

PARQUET = (".parquet", ".pq")
SUFFIXES = (".csv", ".tsv", ".txt", *PARQUET, ".xlsx")
HEAD_BYTES = 100_000
_DELIMITERS = ",;\t|"
# Our CSV writer, like others, disarms text that starts like a formula with an apostrophe.
_DISARMED = r"^'(\s*[=+\-@]|[\t\r])"
# XML parsers raise kinds of SyntaxError, and openpyxl the others for a part that is amiss.
_DAMAGE = (*READ_ERRORS, pa.ArrowException, SyntaxError, LookupError, TypeError, ValueError)

type _Rows = list[list[str]]


class _Header(NamedTuple):
    """`known` counts the headings that were sought. `part` is a sheet's title, or a delimiter."""

    known: int
    names: Sequence[str]
    line: int
    part: str


def is_table(file: SourceFile) -> bool:
    return file.frame is not None or file.suffix in SUFFIXES


def read_header(source: SourceFile | pd.DataFrame, columns: Sequence[Column]) -> list[str]:
    """The headings of the row that names most of `columns`. Only the file's top is read."""
    file = as_file(source)
    names: Sequence[str]
    if file.frame is not None:
        names = [*file.frame.columns, *filter(None, file.frame.index.names)]
    elif file.suffix in PARQUET:
        with _unless_damaged(file), file.opened() as stream:
            names = pyarrow.parquet.read_schema(stream).names
    elif file.suffix == ".xlsx":
        names = _header(_sheets(file, limits.LINES_ABOVE_HEADER + 1), columns).names
    else:
        # Without its zeros, unmarked UTF-16 shows its header, and is then refused by name.
        head = decoded(file.head(HEAD_BYTES), file.encoding)
        known, names, _, _ = _header(_top_rows(head.replace("\0", "")), columns)
        if "\0" in head and not known:
            raise refusal(file.place, "this isn't text. Save it as CSV in UTF-8")
    return [plain_name(name) for name in names]


def read_cells(
    file: SourceFile, columns: Sequence[Column], *, nested: bool = False
) -> tuple[dict[str, Any], pd.Index]:
    """Those of the `columns` that the table has, and the number by which a user finds each row.

    A column is an Arrow array or, if its cells may be `nested` lists and records, a Python list.
    """
    if file.frame is not None:
        return _from_frame(file.place, file.frame, columns, nested)
    readers = dict.fromkeys(PARQUET, _from_parquet) | {".xlsx": _from_workbook}
    cells, numbers = readers.get(file.suffix, _from_text)(file, columns)
    for column in (column for column in columns if column.name in cells):
        if column.kind == "text" and file.suffix not in PARQUET:
            cells[column.name] = pc.replace_substring_regex(cells[column.name], _DISARMED, r"\1")
        if nested:
            cells[column.name] = cells[column.name].to_pylist()
        elif cells[column.name].type.num_fields:
            raise refusal(file.place, f"`{column.name}` holds lists or records, not values")
    return cells, numbers


def _from_frame(
    place: str, frame: pd.DataFrame, columns: Sequence[Column], nested: bool
) -> tuple[dict[str, Any], pd.Index]:
    if levels := [name for name in frame.index.names if name and name not in frame.columns]:
        frame = frame.reset_index(levels)
    cells = {}
    for name, position in _positions(place, list(frame.columns), len(frame), columns).items():
        series = frame.iloc[:, position]
        labels = series.cat.categories if series.dtype == "category" else series
        try:
            plain = series.astype("str") if labels.dtype == object and not nested else series
            cells[name] = series.tolist() if nested else pa.table({name: plain})[name]
        except UnicodeEncodeError as error:
            cause = f"`{name}` is '{error.object[:40]}', which has half a character"
            raise refusal(place, cause) from error
    return cells, pd.RangeIndex(len(frame), name="row")


def _from_parquet(file: SourceFile, columns: Sequence[Column]) -> tuple[dict[str, Any], pd.Index]:
    content = pa.py_buffer(file.read())
    with _unless_damaged(file):
        described = pyarrow.parquet.ParquetFile(content)
        header, length = described.schema_arrow.names, described.metadata.num_rows
        positions = _positions(file.place, header, length, columns)
        wanted = {name: header[position] for name, position in positions.items()}
        # As dictionaries, names are decoded and cleaned once each, not once a row.
        plain = [name for name in wanted.values() if name in described.schema.names]
        table = pyarrow.parquet.ParquetFile(content, read_dictionary=plain).read(wanted.values())
    cells = {name: table[spelling] for name, spelling in wanted.items()}
    return cells, pd.RangeIndex(1, length + 1, name="row")


def _from_workbook(file: SourceFile, columns: Sequence[Column]) -> tuple[dict[str, Any], pd.Index]:
    sheets = _sheets(file, limits.ROWS)
    headers = [_header({title: rows}, columns) for title, rows in sheets.items()]
    whole = [header for header in headers if header.known and not lacking(header.names, columns)]
    if len(whole) > 1:
        cause = f"the sheets {[header.part for header in whole]} each hold such a table"
        raise refusal(file.place, f"{cause}. Save the ones you mean as files of their own")
    header = whole[0] if whole else _header(sheets, columns)
    body = sheets.get(header.part, [])[header.line :]
    cells = {
        name: pa.chunked_array([[row[at] if at < len(row) else None for row in body]], pa.string())
        for name, at in _positions(file.place, header.names, len(body), columns).items()
    }
    return cells, pd.RangeIndex(len(body), name="row") + header.line + 1


def _sheets(file: SourceFile, most_rows: int) -> dict[str, _Rows]:
    import openpyxl  # slow to import, and seldom needed

    content, sheets = io.BytesIO(file.read()), {}
    # Its warnings are about styles and extensions, which hold no data.
    with _unless_damaged(file), warnings.catch_warnings(action="ignore", category=UserWarning):
        unpacked = sum(part.file_size for part in ZipFile(content).infolist()) / limits.MEGABYTE
        limits.check_limit(file.place, unpacked, limits.WORKBOOK_MEGABYTES, "megabytes unpacked")
        for sheet in openpyxl.load_workbook(content, read_only=True, data_only=True):
            sheet.reset_dimensions()  # some programs state them wrongly
            sheets[sheet.title] = [
                ["" if value is None else str(value) for value in row[: limits.COLUMNS + 1]]
                for row in islice(sheet.values, most_rows)
            ]
    return sheets


@contextmanager
def _unless_damaged(file: SourceFile) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except _DAMAGE as error:
        cause = f"the file is cut short, damaged or locked, or isn't {file.suffix[1:]} ({error})"
        raise refusal(file.place, cause) from error


def _from_text(file: SourceFile, columns: Sequence[Column]) -> tuple[dict[str, Any], pd.Index]:
    text = file.text().replace("\r\n", "\n").replace("\r", "\n").removesuffix("\n") + "\n"
    _, names, line, delimiter = _header(_top_rows(text), columns)
    lines = text.count("\n") - line
    wanted = {name: str(at) for name, at in _positions(file.place, names, lines, columns).items()}
    blanks = []

    def skip_if_blank(row: pyarrow.csv.InvalidRow) -> str:
        blanks.append(row)
        return "error" if row.text.replace(delimiter, "").strip() else "skip"

    # Only a single thread knows the number of a row that doesn't fit.
    numbered = list(map(str, range(len(names))))
    reading = pyarrow.csv.ReadOptions(use_threads=False, skip_rows=line - 1, column_names=numbered)
    parsing = pyarrow.csv.ParseOptions(delimiter=delimiter, invalid_row_handler=skip_if_blank)
    parsing.newlines_in_values, parsing.ignore_empty_lines = True, False
    as_text = pyarrow.csv.ConvertOptions(null_values=[""], strings_can_be_null=True)
    as_text.include_columns = list(wanted.values())
    as_text.column_types = dict.fromkeys(wanted.values(), pa.string())
    try:
        table = pyarrow.csv.read_csv(pa.py_buffer(text.encode()), reading, parsing, as_text)[1:]
    except pa.ArrowInvalid as error:
        if not blanks:
            cause = f"a quotation mark is left open, or this isn't CSV ({error})"
            raise refusal(file.place, cause) from error
        row = blanks[-1]
        raise refusal(
            f"{file.place}, line {row.number}",
            f"'{row.text[:60]}' has {counted(row.actual_columns, 'cell')}, but the header has "
            f"{len(names)}, so it isn't clear which is which. Look for a lost or extra separator, "
            "or a decimal comma",
        ) from error
    numbers = pd.RangeIndex(len(table) + len(blanks), name="line") + line + 1
    # A quotation mark left open in the last column would swallow the rest of the file unnoticed.
    if len(numbers) < lines and text.count('"') % 2:
        raise refusal(f"{file.place}, line {line + len(numbers)}", "a quotation mark is left open")
    cells = {name: table[number] for name, number in wanted.items()}
    return cells, numbers[~np.isin(numbers, [row.number for row in blanks])]


def _top_rows(text: str) -> dict[str, _Rows]:
    """The first lines, as each delimiter would split them."""
    top = re.split("\r\n|\r|\n", text[:HEAD_BYTES])[: limits.LINES_ABOVE_HEADER + 1]
    return {
        delimiter: [
            next(csv.reader([line], delimiter=delimiter, skipinitialspace=True)) for line in top
        ]
        for delimiter in _DELIMITERS
    }


def _header(parts: Mapping[str, _Rows], columns: Sequence[Column]) -> _Header:
    """Of the top rows of any part, the first that names the most `columns`."""
    sought, best = {column.name for column in columns}, _Header(-1, [], 0, "")
    spelt = cache(plain_name)
    for part, rows in parts.items():
        for line, row in enumerate(rows[: limits.LINES_ABOVE_HEADER + 1], start=1):
            if (known := len(sought.intersection(map(spelt, row)))) > best.known:
                best = _Header(known, row, line, part)
    return best


def _positions(
    place: str, header: Sequence[object], length: int, columns: Sequence[Column]
) -> dict[str, int]:
    """Where each column is, if the table has it."""
    limits.check_limit(place, length, limits.ROWS, "rows")
    limits.check_limit(place, len(header), limits.COLUMNS, "columns")
    if lacks := lacking(header, columns):
        cause = f"the table lacks the column{'s' * (len(lacks) > 1)} `{', '.join(lacks)}`"
        raise refusal(place, f"{cause}. Its header reads '{', '.join(map(str, header))[:200]}'")
    names = [plain_name(name) for name in header]
    if repeated := [column.name for column in columns if names.count(column.name) > 1]:
        raise refusal(place, f"more than one column is called `{repeated[0]}`. Keep one")
    return {column.name: names.index(column.name) for column in columns if column.name in names}
