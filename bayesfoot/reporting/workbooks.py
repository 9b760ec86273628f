"""A table as an Excel workbook, in which text is never a formula."""

import errno
import math
import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import date, datetime
from io import BytesIO
from itertools import chain
from pathlib import Path
from typing import IO, Any

import numpy as np
import pandas as pd
from openpyxl import Workbook
from openpyxl.cell import WriteOnlyCell

from bayesfoot.errors import InputError

SHEET_ROWS = 1_048_576
CELL_CHARACTERS = 32_767
# Excel spells what XML can't hold as `_x000B_`, and so must escape text that looks like that.
_ESCAPED = re.compile(r"[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")


def write_workbook(
    first: pd.DataFrame, rest: Iterable[pd.DataFrame], file: IO[bytes], path: Path
) -> None:
    """Write the parts end to end on one sheet, without holding them. Errors name the `path`."""
    book, rows = Workbook(write_only=True), 1
    sheet = book.create_sheet("bayesfoot")
    sheet.freeze_panes = "A2"
    try:
        sheet.append([_cell(sheet, str(name), path) for name in first.columns])
        for part in chain([first], rest):
            if (rows := rows + len(part)) > SHEET_ROWS:
                raise _too_large(path, f"{SHEET_ROWS - 1:,} rows under a header")
            for row in part.itertuples(index=False, name=None):
                sheet.append([_cell(sheet, value, path) for value in row])
        # In memory, as a zip that fails on disk complains again when it is collected.
        book.save(packed := BytesIO())
    except BaseException as error:
        with suppress(Exception):
            sheet.close()
        # The rows wait in a temporary file, and lxml has its own error for a disk that is full.
        if code := re.fullmatch("IO_(ENOSPC|EDQUOT|EFBIG)", str(error)):
            raise OSError(getattr(errno, code[1]), str(error)) from error
        raise
    file.write(packed.getbuffer())


def _cell(sheet: Any, value: Any, path: Path) -> Any:
    if pd.isna(value) is True:
        return None
    if isinstance(value, np.number | np.bool_):
        value = value.item()
    if isinstance(value, int | float) and math.isfinite(value):
        return value
    if isinstance(value, date) and not (isinstance(value, datetime) and value.tzinfo):
        return value
    text = _ESCAPED.sub(lambda found: f"_x{ord(found[0]):04X}_", str(value))
    if len(text) > CELL_CHARACTERS:
        raise _too_large(path, f"{CELL_CHARACTERS:,} characters in a cell")
    cell = WriteOnlyCell(sheet, text)
    cell.data_type = "s"  # or `=1+1` would be a formula, and `#N/A` an error
    cell.quotePrefix = text.startswith(("=", "+", "-", "@"))  # and stays so when it is edited
    return cell


def _too_large(path: Path, limit: str) -> InputError:
    return InputError(f"{path}: Excel holds at most {limit}. Write this table as CSV or Parquet.")
