"""A table too long to hold, written a part at a time."""

from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
import pyarrow as pa
from pyarrow.parquet import ParquetWriter

from bayesfoot.files import replacing
from bayesfoot.reporting.tables import write_table


def write_parts(parts: Iterable[pd.DataFrame], path: Path) -> None:
    """Writes what `write_table` would for the parts joined. They must have the same columns."""
    parts = iter(parts)
    first = next(parts)
    while first.empty and (following := next(parts, None)) is not None:
        first = following
    rest = (part[first.columns] for part in parts if len(part))
    with replacing(path) as scratch:
        if path.suffix.lower() == ".parquet":
            _write_parquet(first, rest, scratch)
            return
        texts = _as_bytes(chain([first], rest), path.suffix)
        with scratch.open("wb") as file:
            if path.suffix.lower() == ".csv":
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


def _as_bytes(parts: Iterable[pd.DataFrame], suffix: str) -> Iterator[bytes]:
    with TemporaryDirectory() as folder:
        path = Path(folder) / f"part{suffix}"
        for part in parts:
            write_table(part, path)
            yield path.read_bytes()
