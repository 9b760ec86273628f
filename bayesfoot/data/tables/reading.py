"""The one reader of kick, event and tracking tables, however they were saved."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import pyarrow as pa
from pandas.api.extensions import ExtensionArray

from bayesfoot.data.notices import refusal
from bayesfoot.data.sources import SourceFile
from bayesfoot.data.tables.cells import (
    as_labels,
    as_numbers,
    decimal_mark,
    flags_as_numbers,
    labels_array,
)
from bayesfoot.data.tables.columns import Column, plain_name
from bayesfoot.data.tables.formats import read_grid
from bayesfoot.errors import InputError
from bayesfoot.text import printable

_TOTALS = ("total", "totals", "grand_total", "sum")


@dataclass(frozen=True, eq=False)
class Table:
    """A file's rows, indexed by the line or row number at which a user finds them.

    `rows` has every declared column, missing throughout if the file lacks it. Numbers are floats,
    flags are nullable booleans, and text and choices are categoricals.

    `faults` has `column, complaint` for each cell that couldn't be read, under the same numbers.
    """

    place: str
    rows: pd.DataFrame
    faults: pd.DataFrame
    given: tuple[str, ...]  # the declared columns that the source has

    def error(self, number: int, cause: str) -> InputError:
        return refusal(f"{self.place}, {self.rows.index.name} {number}", cause)

    def keeping(self, rows: pd.DataFrame) -> "Table":
        """The table with only these of its rows, and so only their labels and faults."""
        labels = rows.select_dtypes("category")
        rows = rows.assign(**{name: labels[name].cat.remove_unused_categories() for name in labels})
        return replace(self, rows=rows, faults=self.faults[self.faults.index.isin(rows.index)])


def read_table(
    source: SourceFile | pd.DataFrame, columns: Sequence[Column], *, keep_faults: bool = False
) -> Table:
    """Read the declared columns from CSV, Parquet, xlsx or a DataFrame.

    A cell that can't be read is an error, unless the caller undertakes to deal with `faults`.
    """
    grid = read_grid(source, columns)
    if grid.numbers.empty:
        raise _no_rows(grid.place)
    given = dict(zip(grid.cells.column_names, grid.cells.columns, strict=True))
    mark = decimal_mark(given[c.name] for c in columns if c.kind == "number" and c.name in given)
    values = {}
    faults = []
    for column in columns:
        if (cells := given.get(column.name)) is None:
            values[column.name] = _absent(column, len(grid.numbers))
            continue
        cells = flags_as_numbers(cells) if column.takes_flags else cells
        read = (
            as_numbers(cells, mark) if column.kind == "number" else as_labels(cells, column, mark)
        )
        values[column.name], complaints = read
        for complaint, positions in complaints.items():
            faults.append(_faults(column, cells.take(positions), complaint, positions))

    rows = pd.DataFrame(values, index=grid.numbers.rename(grid.unit), copy=False)
    table = _without_padding(
        Table(grid.place, rows, _in_order(faults, rows.index), tuple(given)), columns
    )
    if table.rows.empty:
        raise _no_rows(table.place)
    if len(table.faults) and not keep_faults:
        raise table.error(table.faults.index[0], table.faults["complaint"].iloc[0])
    return table


def as_text(rows: pd.DataFrame) -> pd.DataFrame:
    """With text for its categoricals, several times as fast as by `astype`."""
    return rows.assign(
        **{
            name: labels.cat.categories.array.take(labels.cat.codes.to_numpy(), allow_fill=True)
            for name, labels in rows.select_dtypes("category").items()
        }
    )


def _no_rows(place: str) -> InputError:
    return InputError(f"{place}: the table has a header but no rows.")


def _absent(column: Column, length: int) -> np.ndarray | ExtensionArray:
    if column.kind == "number":
        return np.full(length, np.nan)
    return labels_array([None], column).repeat(length)


def _faults(column: Column, cells: pa.ChunkedArray, complaint: str, at: np.ndarray) -> pd.DataFrame:
    sentences = [
        f"`{column.name}` is '{printable(str(cell)[:40])}', which {complaint}"
        for cell in cells.to_pylist()
    ]
    return pd.DataFrame({"column": column.name, "complaint": sentences}, index=at, dtype="str")


def _in_order(faults: list[pd.DataFrame], numbers: pd.Index) -> pd.DataFrame:
    if not faults:
        return pd.DataFrame(columns=["column", "complaint"], index=numbers[:0], dtype="str")
    joined = pd.concat(faults).sort_index(kind="stable")
    return joined.set_axis(numbers[joined.index])


def _without_padding(table: Table, columns: Sequence[Column]) -> Table:
    """Drops blank rows, a row of totals, and the header where files that were joined repeat it."""
    rows, faults = table.rows, table.faults
    padding = rows.index[np.logical_and.reduce([rows[name].isna().to_numpy() for name in rows])]
    padding = padding.difference(faults.index)
    if len(faults):
        texts = [column.name for column in columns if column.required and column.kind == "text"]
        suspects = rows.loc[faults.index.unique(), texts].astype(object).map(plain_name)
        repeats_header = (suspects == texts).all(axis="columns") & bool(texts)
        padding = padding.union(suspects.index[repeats_header])
    padding = padding.union(_totals(rows, rows.index.difference(padding)[-1:]))
    return table if padding.empty else table.keeping(rows.drop(padding))


def _totals(rows: pd.DataFrame, last: pd.Index) -> pd.Index:
    """The last row, if it says only 'Total' and has the sum of a column above it."""
    labels = rows.loc[last].select_dtypes("category").dropna(axis="columns")
    if labels.shape != (1, 1) or plain_name(label := labels.iloc[0, 0]) not in _TOTALS:
        return last[:0]
    numbers = rows.select_dtypes(float)
    stated = numbers.loc[last[0]].dropna()
    adds_up = stated.empty or np.isclose(2 * stated, numbers[stated.index].sum(), rtol=1e-3).any()
    return last if adds_up and (rows[labels.columns[0]] == label).sum() == 1 else last[:0]
