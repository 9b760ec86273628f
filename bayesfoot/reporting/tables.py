"""Tables as text for people, and as files for their programs."""

from codecs import BOM_UTF8
from collections.abc import Iterable
from itertools import chain
from pathlib import Path
from typing import IO

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow.parquet import ParquetWriter

from bayesfoot.errors import unknown
from bayesfoot.files import replacing
from bayesfoot.text import storable

_ENDINGS = (".csv", ".parquet", ".json", ".xlsx")
# What a spreadsheet would take for the start of a formula.
_FORMULA = r"^(\s*[=+\-@]|[\t\r])"


def write_table(table: pd.DataFrame, path: Path, *, for_excel: bool = False) -> None:
    """Write CSV, Parquet, JSON or xlsx, by the file's ending.

    CSV `for_excel` begins with a byte-order mark, without which Excel garbles its accents.
    """
    write_parts([table], path, for_excel=for_excel)


def write_parts(parts: Iterable[pd.DataFrame], path: Path, *, for_excel: bool = False) -> None:
    """Write tables with the same columns as one, without holding them all."""
    if (ending := path.suffix.lower()) not in _ENDINGS:
        raise unknown("ending for a table", path.suffix, _ENDINGS)
    parts = iter(parts)
    first = next(parts)
    while first.empty and (following := next(parts, None)) is not None:
        first = following
    rest = (part[first.columns] for part in parts if len(part))
    with replacing(path) as scratch, scratch.open("wb") as file:
        texts = (as_bytes(part, ending) for part in chain([first], rest))
        if ending == ".xlsx":
            from bayesfoot.reporting.workbooks import write_workbook  # openpyxl is slow to import

            write_workbook(first, rest, file, path)
        elif ending == ".parquet":
            _write_parquet(storable_table(first), map(storable_table, rest), file)
        elif ending == ".csv":
            file.write(BOM_UTF8 * for_excel + next(texts))
            file.writelines(text.partition(b"\n")[2] for text in texts)
        else:
            file.write(next(texts).removesuffix(b"\n]"))
            file.writelines(b"," + text[1:].removesuffix(b"\n]") for text in texts)
            file.write(b"\n]")


def _write_parquet(first: pd.DataFrame, rest: Iterable[pd.DataFrame], file: IO[bytes]) -> None:
    schema = pa.Schema.from_pandas(first, preserve_index=False)
    # A column of text that is empty in the first part has no type yet.
    fields = [f.with_type(pa.large_string()) if f.type == pa.null() else f for f in schema]
    schema = pa.schema(fields, schema.metadata)
    with ParquetWriter(file, schema) as writer:
        for part in chain([first], rest):
            writer.write_table(pa.Table.from_pandas(part, schema, preserve_index=False))


def as_bytes(table: pd.DataFrame, ending: str) -> bytes:
    """The table as a `.csv` or `.json` file holds it."""
    table = storable_table(table)
    if ending == ".csv":
        return _inert(table).to_csv(index=False).encode()
    return table.to_json(orient="records", force_ascii=False, indent=1, date_format="iso").encode()


def storable_table(table: pd.DataFrame) -> pd.DataFrame:
    """Without lone surrogates, which only columns of Python's own strings can hold."""

    def clean(cell: object) -> object:
        return storable(cell) if isinstance(cell, str) else cell

    loose = table.select_dtypes(include=["object", "category"], exclude="str")
    return table.assign(**{name: cells.map(clean) for name, cells in loose.items()})


def _inert(table: pd.DataFrame) -> pd.DataFrame:
    """Puts an apostrophe before text that a spreadsheet would run."""
    texts = table.select_dtypes(include=["object", "str", "category"]).astype("str")
    return table.assign(
        **{name: cells.str.replace(_FORMULA, r"'\1", regex=True) for name, cells in texts.items()}
    )


def decimals(values: pd.Series) -> int:
    """Enough for three significant digits of a column's larger values, and at most four."""
    largest = values.abs().replace(np.inf, np.nan).max()
    if not largest > 0 or (values.dropna() % 1 == 0).all():  # as a period is, if one may be missing
        return 0
    return int(np.clip(2 - np.floor(np.log10(largest * 0.999)), 1, 4))


def as_text(table: pd.DataFrame) -> pd.DataFrame:
    """Every cell as a string, with one precision down each column and blanks for the missing."""

    def column(cells: pd.Series) -> pd.Series:
        is_float = pd.api.types.is_float_dtype(cells)
        pattern = f"{{:z.{decimals(cells)}f}}" if is_float else "{}"
        return cells.astype(object).map(lambda cell: "" if pd.isna(cell) else pattern.format(cell))

    return pd.DataFrame({name: column(cells) for name, cells in table.items()})


def with_intervals(table: pd.DataFrame) -> pd.DataFrame:
    """Folds each `x, x_low, x_high` into one column of text like `0.812 [0.801, 0.822]`."""
    folded = table.copy()
    for name in table.columns:
        parts = [name, f"{name}_low", f"{name}_high"]
        if set(parts) <= set(table.columns):
            number = f"{{:z.{decimals(table[name])}f}}"
            folded[name] = [
                "" if pd.isna(row[0]) else f"{number} [{number}, {number}]".format(*row)
                for row in table[parts].to_numpy(float)
            ]
            folded = folded.drop(columns=parts[1:])
    return folded
