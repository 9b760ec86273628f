"""The one reader of kick, event and tracking tables, however they were saved."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import union_categoricals

from bayesfoot.data.notices import refusal
from bayesfoot.data.sources import SourceFile, as_file
from bayesfoot.data.tables.cells import as_labels, as_numbers, decimal_mark, labels_array
from bayesfoot.data.tables.columns import Column, plain_name
from bayesfoot.data.tables.formats import read_cells
from bayesfoot.errors import InputError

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

    def check(self, is_faulty: pd.Series, cause: str) -> None:
        """Refuse the first row that is faulty. `cause` may quote its cells, as in `{period}`."""
        if is_faulty.any():
            number = is_faulty.idxmax()
            raise self.error(number, cause.format_map(self.rows.loc[[number]].iloc[0]))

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
    file = as_file(source)
    given, numbers = read_cells(file, columns)
    mark = decimal_mark(given[c.name] for c in columns if c.kind == "number" and c.name in given)
    values: dict[str, Any] = {}
    faults = []
    for column in columns:
        is_number = column.kind == "number"
        if (cells := given.get(column.name)) is None:
            blank = np.array([np.nan]) if is_number else labels_array([None], column)
            values[column.name] = blank.repeat(len(numbers))
            continue
        read = as_numbers if is_number else as_labels
        values[column.name], complaints = read(cells, column, mark)
        for complaint, is_faulty in complaints.items():
            for at in np.flatnonzero(is_faulty).tolist():
                cause = f"`{column.name}` is '{str(cells[at])[:40]}', which {complaint}"
                faults.append((numbers[at], column.name, cause))
    listed = pd.DataFrame(faults, columns=[numbers.name, "column", "complaint"])
    listed = listed.set_index(numbers.name).sort_index(kind="stable")
    rows = pd.DataFrame(values, index=numbers, copy=False)
    table = _without_padding(Table(file.place, rows, listed, tuple(given)), columns)
    if table.rows.empty:
        raise refusal(file.place, "the table has a header but no rows")
    if len(table.faults) and not keep_faults:
        raise table.error(table.faults.index[0], table.faults["complaint"].iloc[0])
    return table


def stacked(parts: Sequence[pd.DataFrame]) -> pd.DataFrame:
    """Several tables' rows as one, in which categoricals stay so."""
    if len(parts) == 1:
        return parts[0].reset_index(drop=True)
    labels = parts[0].select_dtypes("category").columns
    rows = pd.concat([part.drop(columns=labels) for part in parts], ignore_index=True)
    joined = {name: union_categoricals([part[name] for part in parts]) for name in labels}
    return rows.assign(**joined)[parts[0].columns]


def as_text(rows: pd.DataFrame) -> pd.DataFrame:
    """With text for its categoricals, several times as fast as by `astype`."""
    texts = {
        name: labels.cat.categories.array.take(labels.cat.codes.to_numpy(), allow_fill=True)
        for name, labels in rows.select_dtypes("category").items()
    }
    return rows.assign(**texts)


def _without_padding(table: Table, columns: Sequence[Column]) -> Table:
    """Drops blank rows, a row of totals, and the header where files that were joined repeat it."""
    rows, faults = table.rows, table.faults
    is_blank = rows[list(table.given)].isna().to_numpy().all(axis=1)
    padding = rows.index[is_blank].difference(faults.index)
    if len(faults):
        texts = [column.name for column in columns if column.required and column.kind == "text"]
        suspects = rows.loc[faults.index.unique(), texts].astype(object).map(plain_name)
        repeats_header = (suspects == texts).all(axis="columns") & bool(texts)
        padding = padding.union(suspects.index[repeats_header])
    padding = padding.union(_totals(rows[list(table.given)], rows.index.difference(padding)[-1:]))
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
