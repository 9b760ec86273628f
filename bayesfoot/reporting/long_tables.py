"""A table too long to hold, written a part at a time."""

from collections.abc import Iterable
from itertools import chain
from pathlib import Path

import pandas as pd
import pyarrow as pa
from pyarrow.parquet import ParquetWriter

from bayesfoot.files import replacing
from bayesfoot.reporting.tables import as_bytes, storable_table
from bayesfoot.reporting.workbooks import write_workbook


def write_parts(parts: Iterable[pd.DataFrame], path: Path) -> None:
    """Writes what `write_table` would for the parts joined. They must have the same columns."""
    parts = iter(parts)
    first = next(parts)
    while first.empty and (following := next(parts, None)) is not None:
        first = following
    rest = (part[first.columns] for part in parts if len(part))
    if (ending := path.suffix.lower()) == ".xlsx":
        write_workbook(first, rest, path)
        return
    with replacing(path) as scratch:
        if ending == ".parquet":
            _write_parquet(storable_table(first), map(storable_table, rest), scratch)
            return
        texts = (as_bytes(part, ending) for part in chain([first], rest))
        with scratch.open("wb") as file:
            if ending == ".csv":
                file.write(next(texts))
                file.writelines(text.partition(b"\n")[2] for text in texts)
            else:
                file.write(next(texts).removesuffix(b"\n]"))
                file.writelines(b"," + text[1:].removesuffix(b"\n]") for text in texts)
                file.write(b"\n]")


def _write_parquet(first: pd.DataFrame, rest: Iterable[pd.DataFrame], path: Path) -> None:
    schema = pa.Schema.from_pandas(first, preserve_index=False)
    # A column of text that is empty in the first part has no type yet.
    fields = [f.with_type(pa.large_string()) if f.type == pa.null() else f for f in schema]
    schema = pa.schema(fields, schema.metadata)
    with ParquetWriter(path, schema) as writer:
        for part in chain([first], rest):
            writer.write_table(pa.Table.from_pandas(part, schema, preserve_index=False))
