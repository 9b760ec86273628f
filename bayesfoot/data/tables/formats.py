"""From CSV, Parquet, a workbook or a DataFrame to the declared columns' cells, as they stand."""

import csv
import io
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from zipfile import ZipFile

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet

from bayesfoot.data import limits
from bayesfoot.data.decoding import decoded
from bayesfoot.data.sources import READ_ERRORS, SourceFile
from bayesfoot.data.tables.columns import Column, plain_name
from bayesfoot.errors import InputError
from bayesfoot.text import counted, printable

PARQUET = (".parquet", ".pq")
SUFFIXES = (".csv", ".tsv", ".txt", *PARQUET, ".xlsx")
DATAFRAME = "the DataFrame"

_DELIMITERS = ",;\t|"
_HEAD_CHARACTERS = 100_000
_HEAD_ROWS = limits.LINES_ABOVE_HEADER + 1
# Our CSV writer, like others, disarms text that starts like a formula with an apostrophe.
_DISARMED = r"^'(\s*[=+\-@]|[\t\r])"
# XML parsers raise kinds of SyntaxError, and openpyxl the others for a part that is amiss.
_WORKBOOK_ERRORS = (*READ_ERRORS, SyntaxError, LookupError, TypeError, ValueError)


@dataclass(frozen=True, eq=False)
class Grid:
    """Cells, and the number by which a user finds each row: its `unit` is a line or a row."""

    place: str
    cells: pa.Table
    numbers: pd.Index
    unit: str = "row"


def place_of(source: SourceFile | pd.DataFrame) -> str:
    return DATAFRAME if isinstance(source, pd.DataFrame) else source.place


def read_grid(source: SourceFile | pd.DataFrame, columns: Sequence[Column]) -> Grid:
    if isinstance(source, pd.DataFrame):
        return _from_frame(source, columns)
    readers = dict.fromkeys(PARQUET, _from_parquet) | {".xlsx": _from_workbook}
    return readers.get(source.suffix, _from_text)(source, columns)


def read_header(source: SourceFile | pd.DataFrame, columns: Sequence[Column]) -> list[str]:
    """The headings of the row that names most of `columns`. Of text, only the top is read."""
    if isinstance(source, pd.DataFrame):
        return [plain_name(name) for name in source.columns]
    match source.suffix:
        case suffix if suffix in PARQUET:
            with parquet_errors(source):
                names = pyarrow.parquet.read_schema(pa.py_buffer(source.peek())).names
        case ".xlsx":
            tops = _sheets(source, source.peek(), _HEAD_ROWS)
            sheets = [rows for rows in tops.values() if rows] or [[[]]]
            headers = (_likeliest_header(rows, columns) for rows in sheets)
            names = max(headers, key=lambda header: header.known).names
        case _:
            head = decoded(source.head(_HEAD_CHARACTERS), source.encoding)
            # Without its zeros, unmarked UTF-16 shows its header, and is then refused by name.
            header = _text_header(_with_newlines(head.replace("\0", "") + "\n"), columns)[1]
            if "\0" in head and not header.known and source.suffix != ".txt":
                raise InputError(f"{source.place}: this isn't text. Save it as CSV in UTF-8.")
            names = header.names
    return [plain_name(name) for name in names]


def _from_frame(frame: pd.DataFrame, columns: Sequence[Column]) -> Grid:
    limits.check_limit(DATAFRAME, len(frame), limits.ROWS, "rows")
    if levels := [name for name in frame.index.names if name and name not in frame.columns]:
        frame = frame.reset_index(levels)
    cells = {}
    for name, position in _positions(DATAFRAME, list(frame.columns), columns).items():
        series = frame.iloc[:, position]
        labels = series.cat.categories if series.dtype == "category" else series
        may_be_mixed = pd.api.types.is_object_dtype(labels)
        try:
            cells[name] = pa.array(series.astype("str") if may_be_mixed else series)
        except UnicodeEncodeError as error:
            cause = f"`{name}` is '{printable(error.object[:40])}', which has half a character"
            raise InputError(f"{DATAFRAME}: {cause}.") from error
    return Grid(DATAFRAME, pa.table(cells), pd.RangeIndex(len(frame)))


def _from_parquet(file: SourceFile, columns: Sequence[Column]) -> Grid:
    content = pa.py_buffer(file.read())
    with parquet_errors(file):
        described = pyarrow.parquet.ParquetFile(content)
        limits.check_limit(file.place, described.metadata.num_rows, limits.ROWS, "rows")
        header = described.schema_arrow.names
        positions = _positions(file.place, header, columns)
        wanted = [header[position] for position in positions.values()]
        if nested := [
            name for name in wanted if described.schema_arrow.field(name).type.num_fields
        ]:
            raise InputError(f"{file.place}: `{nested[0]}` holds lists or records, not values.")
        # As dictionaries, names are decoded and cleaned once each, not once a row.
        cells = pyarrow.parquet.ParquetFile(content, read_dictionary=wanted).read(wanted)
    cells = cells.select(wanted).rename_columns(list(positions))
    return Grid(file.place, cells, pd.RangeIndex(1, len(cells) + 1))


@contextmanager
def parquet_errors(file: SourceFile) -> Iterator[None]:
    try:
        yield
    except (pa.ArrowException, OSError) as error:
        raise InputError(
            f"{file.place}: the file is cut short or isn't Parquet ({printable(str(error))})."
        ) from error


def _from_workbook(file: SourceFile, columns: Sequence[Column]) -> Grid:
    sheets = {title: rows for title, rows in _sheets(file, file.read()).items() if rows}
    if not sheets:
        raise InputError(f"{file.place}: the workbook is empty.")
    headers = {title: _likeliest_header(rows, columns) for title, rows in sheets.items()}
    whole = [title for title, header in headers.items() if not lacking(header.names, columns)]
    if len(whole) > 1:
        raise InputError(
            f"{file.place}: the sheets {printable(repr(whole))} each hold such a table. "
            "Save the ones you mean as files of their own."
        )
    title = whole[0] if whole else max(headers, key=lambda title: headers[title].known)
    header = headers[title]
    body = sheets[title][header.line :]
    cells = {
        name: pa.array([row[at] if at < len(row) else None for row in body], pa.string())
        for name, at in _positions(file.place, header.names, columns).items()
    }
    numbers = pd.RangeIndex(len(body)) + header.line + 1
    return Grid(file.place, _rearmed(pa.table(cells), columns), numbers)


def _sheets(file: SourceFile, saved: bytes, rows: int = limits.ROWS) -> dict[str, list[list[str]]]:
    import openpyxl  # slow to import, and seldom needed

    content = io.BytesIO(saved)
    sheets = {}
    try:
        unpacked = sum(part.file_size for part in ZipFile(content).infolist()) / limits.MEGABYTE
        limits.check_limit(file.place, unpacked, limits.WORKBOOK_MEGABYTES, "megabytes unpacked")
        # Its warnings are about styles and extensions, which hold no data.
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            for sheet in openpyxl.load_workbook(content, read_only=True, data_only=True):
                sheet.reset_dimensions()  # some programs state them wrongly
                sheets[sheet.title] = [
                    ["" if value is None else str(value) for value in row[: limits.COLUMNS + 1]]
                    for row in islice(sheet.values, rows)
                ]
    except InputError:
        raise
    except _WORKBOOK_ERRORS as error:
        raise InputError(
            f"{file.place}: the workbook is damaged, locked or not xlsx ({printable(str(error))})."
        ) from error
    return sheets


def _from_text(file: SourceFile, columns: Sequence[Column]) -> Grid:
    text = _with_newlines(file.text())
    delimiter, header = _text_header(text, columns)
    positions = _positions(file.place, header.names, columns)
    lines = text.count("\n") - header.line
    limits.check_limit(file.place, lines, limits.ROWS, "rows")
    wanted = [str(position) for position in positions.values()]
    misfits = []

    def note_misfit(row: pyarrow.csv.InvalidRow) -> str:
        misfits.append(row)
        return "error" if row.text.replace(delimiter, "").strip() else "skip"

    try:
        cells = pyarrow.csv.read_csv(
            pa.py_buffer(text.encode()),
            # Only a single thread knows the number of a row that doesn't fit.
            pyarrow.csv.ReadOptions(
                use_threads=False,
                skip_rows=header.line - 1,
                column_names=[str(position) for position in range(len(header.names))],
            ),
            pyarrow.csv.ParseOptions(
                delimiter=delimiter,
                newlines_in_values=True,
                ignore_empty_lines=False,
                invalid_row_handler=note_misfit,
            ),
            pyarrow.csv.ConvertOptions(
                include_columns=wanted,
                column_types=dict.fromkeys(wanted, pa.string()),
                null_values=[""],
                strings_can_be_null=True,
            ),
        )[1:]
    except pa.ArrowInvalid as error:
        raise _unparsed(file.place, misfits, error) from error
    # A quotation mark left open in the last column would swallow the rest of the file unnoticed.
    if len(cells) + len(misfits) < lines and text.count('"') % 2:
        line = header.line + len(cells) + len(misfits)
        raise InputError(f"{file.place}, line {line}: a quotation mark is left open.")
    numbers = pd.RangeIndex(len(cells) + len(misfits)) + header.line + 1
    numbers = numbers[~np.isin(numbers, [row.number for row in misfits])]
    cells = cells.rename_columns(list(positions))
    return Grid(file.place, _rearmed(cells, columns), numbers, "line")


def _with_newlines(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n").removesuffix("\n") + "\n"


def _unparsed(
    place: str, misfits: Sequence[pyarrow.csv.InvalidRow], error: Exception
) -> InputError:
    if not misfits:
        return InputError(f"{place}: a quotation mark is left open, or this isn't CSV ({error}).")
    row = misfits[-1]
    return InputError(
        f"{place}, line {row.number}: '{printable(row.text[:60])}' has "
        f"{counted(row.actual_columns, 'cell')}, but the header has {row.expected_columns}, so it "
        "isn't clear which is which. Look for a lost or extra separator, or a decimal comma."
    )


def _rearmed(cells: pa.Table, columns: Sequence[Column]) -> pa.Table:
    texts = {column.name for column in columns if column.kind == "text"}
    return pa.table(
        {
            name: pc.replace_substring_regex(values, _DISARMED, r"\1") if name in texts else values
            for name, values in zip(cells.column_names, cells.columns, strict=True)
        }
    )


@dataclass(frozen=True)
class _Header:
    line: int
    names: Sequence[str]
    known: int


def _likeliest_header(rows: Iterable[Sequence[str]], columns: Sequence[Column]) -> _Header:
    """The first of the top rows that names the most declared columns."""
    declared = {column.name for column in columns}
    candidates = (
        _Header(line, row, len(declared.intersection(map(plain_name, row))))
        for line, row in enumerate(islice(rows, _HEAD_ROWS), start=1)
    )
    return max(candidates, key=lambda header: header.known)


def _text_header(text: str, columns: Sequence[Column]) -> tuple[str, _Header]:
    """The delimiter that shows the most declared columns, and the header that it shows."""
    head = io.StringIO(text[:_HEAD_CHARACTERS]).readlines()
    headers = {
        delimiter: _likeliest_header(
            (next(csv.reader([line], delimiter=delimiter, skipinitialspace=True)) for line in head),
            columns,
        )
        for delimiter in _DELIMITERS
    }
    return max(headers.items(), key=lambda item: item[1].known)


def lacking(header: Sequence[object], columns: Sequence[Column]) -> list[str]:
    names = set(map(plain_name, header))
    return [column.name for column in columns if column.required and column.name not in names]


def _positions(place: str, header: Sequence[object], columns: Sequence[Column]) -> dict[str, int]:
    """Where each declared column is, if the table has it."""
    limits.check_limit(place, len(header), limits.COLUMNS, "columns")
    if lacks := lacking(header, columns):
        found = printable(", ".join(map(str, header))[:200])
        raise InputError(
            f"{place}: the table lacks the column{'s' * (len(lacks) > 1)} "
            f"`{', '.join(lacks)}`. Its header reads '{found}'."
        )
    names = [plain_name(name) for name in header]
    if repeated := [column.name for column in columns if names.count(column.name) > 1]:
        raise InputError(f"{place}: more than one column is called `{repeated[0]}`. Keep one.")
    return {column.name: names.index(column.name) for column in columns if column.name in names}
