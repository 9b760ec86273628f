"""A provider's JSON or XML as typed records, with what is amiss put in our words."""

import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from datetime import UTC, datetime
from math import inf, nan
from typing import Any
from xml.etree.ElementTree import Element, ParseError

import jiter
import msgspec
from defusedxml import DefusedXmlException, ElementTree

from bayesfoot.data import limits
from bayesfoot.data.notices import refusal
from bayesfoot.data.sources import SourceFile, decoded
from bayesfoot.errors import InputError

type Id = int | str

# expat raises the last two for an encoding that it doesn't know.
XML_ERRORS = (ParseError, LookupError, ValueError)
_COMPLAINT = re.compile(r"(?P<cause>.*?)(?: - at (?:`key` in )?`\$\.?(?P<path>.*)`)?", re.DOTALL)
_MISSING = re.compile(r"Object missing required field `(.*)`")


# Records hold no cycles, so the garbage collector needn't track a season's millions of them.
class Record(msgspec.Struct, gc=False):
    """Declare only the fields that are used, and give a default to all that play can do without."""


class CamelRecord(Record, rename="camel"):
    """For files that write `playerId` for `player_id`."""


class Point(msgspec.Struct, frozen=True, gc=False):
    x: float | None = None
    y: float | None = None
    z: float | None = None


class Entity(Record):
    """A team, a player, or a word of the provider's vocabulary."""

    id: Id | None = None
    name: str | None = None


def id_of(stated: object) -> str | None:
    return None if stated is None or stated == "" else str(stated)


def key_of(entity: Entity | None) -> str | None:
    return id_of(entity.id) if entity else None


def identify(entities: Iterable[Entity | None]) -> dict[str, str]:
    """Return the names of teams, or of players, by id.

    One that has only a name is given the id that goes with it elsewhere, or else the name as id.
    """
    named = [one for one in entities if one and one.name]
    ids = {one.name: one.id for one in named if one.id is not None}
    for one in named:
        one.id = ids.get(one.name, one.name) if one.id is None else one.id
    return {str(one.id): str(one.name) for one in named}


def xy_of(point: Point | None) -> tuple[float, float]:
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


def event_records[T](
    raws: Iterable[Any], shape: type[T], place: str, id_key: str = "id", noun: str = "event"
) -> list[T]:
    """A fault names the event by its `id_key`, or else by its number in the file."""
    return [
        record(raw, shape, f"{place}, {noun} {_name(raw, id_key, number)}")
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


def is_xml(file: SourceFile) -> bool:
    return decoded(file.head(4096)).lstrip().startswith("<")


def read_json(file: SourceFile) -> Any:
    return parse_json(file.place, file.text(limits.MATCH_MEGABYTES))


def unwrapped(content: Any, *wrappers: str) -> Any:
    """A provider's API wraps what its open data, or a user's saved copy, has bare."""
    for key in wrappers:
        content = content.get(key, content) if isinstance(content, dict) else content
    return content


def read_xml(file: SourceFile) -> Element:
    return parse_xml(file.place, file.read(limits.MATCH_MEGABYTES))


def parse_json(place: str, text: str, *, partial: bool = False) -> Any:
    """With `partial`, as much of the first value as the text holds."""
    try:
        return jiter.from_json(text.encode(), partial_mode=partial)
    except ValueError as error:
        if "recursion limit" in str(error):
            raise too_deep(place) from error
        raise refusal(place, f"the file is cut short, or isn't JSON ({error})") from error


def parse_xml(place: str, content: bytes) -> Element:
    try:
        return ElementTree.fromstring(content.lstrip())
    except XML_ERRORS as error:
        raise unparsed_xml(place, error) from error


def unparsed_xml(place: str, error: Exception) -> InputError:
    if isinstance(error, DefusedXmlException):
        return InputError(f"{place}: the XML declares an entity, which no provider's files do.")
    return InputError(f"{place}: the file is cut short, or isn't XML ({error}).")


def too_deep(place: str) -> InputError:
    return InputError(f"{place}: the nesting is deeper than the limit of {limits.NESTING}.")


def attributes(element: Element | None) -> dict[str, str]:
    """Those that aren't empty."""
    items = () if element is None else element.items()
    return {name: value.strip() for name, value in items if value.strip()}


def text_at(element: Element, path: str) -> str | None:
    return element.findtext(path, "").strip() or None


def positive(text: str | None) -> float | None:
    """A size or a rate, if the text is one."""
    with suppress(ValueError):
        return number if 0 < (number := float(text or "")) < inf else None
    return None
