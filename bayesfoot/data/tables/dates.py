"""The day of a match, as people type it."""

import re
from contextlib import suppress
from datetime import date, timedelta

import pandas as pd

from bayesfoot.data.tables.cells import NO_VALUE
from bayesfoot.data.tables.reading import Table
from bayesfoot.errors import InputError
from bayesfoot.text import printable

_YEAR_FIRST = re.compile(r"(\d{4})([-/.]?) ?(\d\d?)\2 ?(\d\d?)(?![\d:])")
_YEAR_LAST = re.compile(r"(\d\d?)([-/. ]) ?(\d\d?)\2 ?(\d{4}|\d\d)(?![\d:])")
_SERIAL = re.compile(r"(\d{5})([.,]\d+)?")  # a spreadsheet's count of days
_WEEKDAY = re.compile(r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*[.,]* *")
_HOUR = re.compile(r"\d\d?:\d\d.*")
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_NO_DATE = (*NO_VALUE, "nat", "tbc", "tbd")
_ADVICE = "Write dates like 2024-02-25"


def read_dates(table: Table) -> pd.Series:
    """The `date` column. Whether the day or the month comes first, the whole column must show."""
    cells = table.rows["date"].astype("str")
    given = (cell for cell in cells.dropna().unique() if cell.lower() not in _NO_DATE)
    readings = {cell: _readings(cell) for cell in given}
    orders = [order for order in (0, 1) if all(both[order] for both in readings.values())]
    for cell, (day_first, month_first) in readings.items():
        if not (day_first or month_first):
            cause = "isn't a date"
        elif len(orders) == 2 and day_first != month_first:
            cause = f"could be {day_first} or {month_first}"
        elif not orders and not day_first and all(map(any, readings.values())):
            cause = "has the month first, though other dates have the day first"
        else:
            continue
        sentence = f"`date` is '{cell[:40]}', which {cause}. {_ADVICE}"
        raise table.error((cells == cell).idxmax(), sentence)
    days = {cell: str(both[orders[0]]) for cell, both in readings.items()}
    return pd.to_datetime(cells.map(days), format="%Y-%m-%d").astype("datetime64[s]")


def read_date(day: str | date) -> pd.Timestamp:
    """One day, by itself."""
    text = str(day).strip()
    readings = set(_readings(text)) - {None}
    if len(readings) != 1:
        cause = (
            f"could be {' or '.join(sorted(map(str, readings)))}" if readings else "isn't a date"
        )
        raise InputError(f"'{printable(text[:40])}' {cause}. {_ADVICE}.")
    return pd.Timestamp(str(readings.pop()))


def _readings(text: str) -> tuple[date | None, date | None]:
    """The date if days come first, and if months do."""
    text = _WEEKDAY.sub("", text.lower())
    if found := _YEAR_LAST.match(text):
        first, separator, second, year = found.groups()
        if separator == "-" and len(year) == 2:  # the year may as well be first
            return None, None
        day_first = _date(year, second, first)
        # Nobody puts the month first with full stops.
        return day_first, day_first if separator == "." else _date(year, first, second)
    day = None
    if found := _YEAR_FIRST.match(text):
        day = _date(found[1], found[3], found[4])
    elif found := _SERIAL.fullmatch(text):
        day = date(1899, 12, 30) + timedelta(int(found[1]))
    else:
        months = [word for word in re.findall(r"\b[a-z]{3}", text) if word in _MONTHS]
        numbers = sorted(re.findall(r"\d+", _HOUR.sub("", text)), key=len)
        if len(months) == 1 and len(numbers) == 2:
            day = _date(numbers[1], str(_MONTHS.index(months[0]) + 1), numbers[0])
    return day, day


def _date(year: str, month: str, day: str) -> date | None:
    century = 0 if len(year) != 2 else 2000 if int(year) < 69 else 1900
    with suppress(ValueError, OverflowError):
        if century + int(year) >= 1850:
            return date(century + int(year), int(month), int(day))
    return None
