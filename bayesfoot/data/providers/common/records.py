"""A provider's raw entries as typed records, with what is amiss put in our words."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

import msgspec

from bayesfoot.data.notices import refusal
from bayesfoot.errors import InputError
from bayesfoot.text import printable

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


def record[T](raw: Any, shape: type[T], place: str) -> T:
    try:
        return msgspec.convert(raw, shape, strict=False)  # XML's numbers are text, as some JSON's
    except msgspec.ValidationError as error:
        raise refusal(place, complaint(error)) from error


def event_records[T](raws: Iterable[Any], shape: type[T], place: str, id_key: str) -> list[T]:
    """A fault names the event by its `id_key`, or else by its number in the file."""
    return [
        record(raw, shape, f"{place}, event {_name(raw, id_key, number)}")
        for number, raw in enumerate(raws, start=1)
    ]


def missing(place: str, event: object, what: str) -> InputError:
    """For a field that only some events need."""
    return InputError(printable(f"{place}, event {event}: `{what}` is missing."))


def complaint(error: msgspec.ValidationError) -> str:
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
