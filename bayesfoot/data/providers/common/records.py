"""A provider's raw entries as typed records, with what is amiss put in our words."""

import re
from collections.abc import Iterable, Mapping
from datetime import UTC, datetime
from math import nan
from typing import Any

import msgspec

from bayesfoot.data.notices import refusal
from bayesfoot.data.providers.common.markup import read_json
from bayesfoot.data.sources import SourceFile
from bayesfoot.errors import InputError

type Id = int | str

_COMPLAINT = re.compile(r"(?P<cause>.*?)(?: - at (?:`key` in )?`\$\.?(?P<path>.*)`)?", re.DOTALL)
_MISSING = re.compile(r"Object missing required field `(.*)`")


# Records hold no cycles, so the garbage collector needn't track a season's millions of them.
class Record(msgspec.Struct, gc=False):
    """Declare only the fields that are used, and give a default to all that play can do without."""


class CamelRecord(Record, rename="camel"):
    """For files that write `playerId` for `player_id`."""


def id_of(stated: object) -> str | None:
    return None if stated is None or stated == "" else str(stated)


def xy_of(point: Any) -> tuple[float, float]:
    """A record's `x` and `y`, or NaN for both if it lacks either."""
    return (nan, nan) if point is None or point.x is None or point.y is None else (point.x, point.y)


def clock_seconds(clock: str) -> float:
    """From `mm:ss.s` or `hh:mm:ss.s`."""
    return sum(float(part) * 60**n for n, part in enumerate(reversed(clock.split(":"))))


def epoch_seconds(moment: datetime) -> float:
    """One with no time zone is taken for UTC, so that the reader's own makes no difference."""
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()


def record[T](raw: Any, shape: type[T], place: str) -> T:
    try:
        return msgspec.convert(raw, shape, strict=False)  # XML's numbers are text, as some JSON's
    except msgspec.ValidationError as error:
        raise refusal(place, _complaint(error)) from error


def read_record[T](file: SourceFile, shape: type[T]) -> T:
    return record(read_json(file), shape, file.place)


def event_records[T](raws: Iterable[Any], shape: type[T], place: str, id_key: str) -> list[T]:
    """A fault names the event by its `id_key`, or else by its number in the file."""
    return [
        record(raw, shape, f"{place}, event {_name(raw, id_key, number)}")
        for number, raw in enumerate(raws, start=1)
    ]


def missing(place: str, event: object, what: str) -> InputError:
    """For a field that only some events need."""
    return refusal(f"{place}, event {event}", f"`{what}` is missing")


def _complaint(error: msgspec.ValidationError) -> str:
    parts = _COMPLAINT.fullmatch(str(error))
    cause, path = (parts["cause"], parts["path"]) if parts else ("", None)
    if lacking := _MISSING.fullmatch(cause):
        return f"`{'.'.join(filter(None, (path, lacking[1])))}` is missing"
    subject = f"`{path}`" if path else "it"
    if cause.endswith("got `null`"):
        return f"{subject} is empty"
    return f"{subject} isn't what this provider's files hold there"


def _name(raw: Any, id_key: str, number: int) -> str:
    stated = raw.get(id_key) if isinstance(raw, Mapping) else None
    return f"number {number}" if stated is None else str(stated)[:60]
