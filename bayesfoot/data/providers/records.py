"""A provider's JSON, XML or flattened table, as records whose fields are checked when read."""

import re
import unicodedata
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from datetime import UTC, datetime
from functools import cache
from io import BytesIO
from math import isfinite, isnan, nan
from typing import Any, Self
from xml.etree.ElementTree import Element, ParseError

import jiter
from defusedxml import DefusedXmlException, ElementTree

from bayesfoot.data import limits
from bayesfoot.data.events.columns import Pitch
from bayesfoot.data.notices import refusal
from bayesfoot.data.providers.flat import FlatRow, child, flat_rows, unpacked
from bayesfoot.data.sources import SourceFile
from bayesfoot.data.tables.cells import FLAGS
from bayesfoot.data.tables.formats import is_table
from bayesfoot.errors import InputError

# expat raises the last two for an encoding that it doesn't know.
XML_ERRORS = (ParseError, LookupError, ValueError)
NOWHERE = complex(nan, nan)
_TIME_OF_DAY = re.compile(r"(?:(\d+):)?(\d+):(\d+(?:[.,]\d+)?)( ?[AP]M)?$")
_CLOCKS_AGREE = 2.0  # s


class Record:
    """A part of a provider's file. Its fields are asked for by a path, such as `pass.outcome.name`.

    In a path, `a|b` is the first of those that is stated, and '' is the record itself. A field
    that isn't stated gives None, NaN or nothing, unless it is asked for by `need`. One that is of
    another type is refused, by its `place` and its path. `id` is set for the entries of a log.
    """

    __slots__ = ("_above", "id", "place", "value")

    def __init__(self, value: Any, place: str, above: tuple[str, ...] = (), id: str = "") -> None:
        self.value, self.place, self._above, self.id = value, place, above, id

    def __bool__(self) -> bool:
        return self.value is not None

    def __getitem__(self, path: str) -> "Record":
        return Record(self._find(path), self.place, (*self._above, path))

    def text(self, path: str) -> str | None:
        value = self._find(path, True)
        if type(value) is str or value is None:  # as most are, of a match's 100,000 fields
            return (value and value.strip()) or None
        return str(value) if type(value) is int else self._read(path, _text)

    def texts(self, *paths: str) -> list[str | None]:
        return list(map(self.text, paths))

    def joined(self, *paths: str) -> str:
        """The parts of a name that are stated."""
        return " ".join(filter(None, self.texts(*paths)))

    def word(self, path: str) -> str:
        """In lower case, as capitals differ between versions of a format; '' if not stated."""
        text = self.text(path)
        return unicodedata.normalize("NFKC", text).lower().rstrip(".") if text else ""

    def number(self, path: str) -> float:
        if (value := self._find(path, True)) is not None and type(value) is not float:
            value = self._read(path, _number)
        return value if value is not None and isfinite(value) else nan

    def integer(self, path: str) -> int | None:
        return self._read(path, lambda value: int(_text(value)))

    def flag(self, path: str) -> bool | None:
        return self._read(path, lambda value: FLAGS[str(value).lower().removesuffix(".0")])

    def choice[T](self, path: str, meanings: Mapping[str, T]) -> T:
        """The meaning of a field that is needed, among those of the words that it may be."""
        word = text if (text := self.text(path) or "") in meanings else text.lower()
        if word not in meanings:
            raise self.need(path)._unreadable(path, text)
        return meanings[word]

    def point(self, x: str = "x", y: str = "y") -> complex:
        """x + iy, also from a pair. It is NaN in both parts if either isn't stated."""
        if type(self.value) is not dict:
            x, y = f"{x}|0", f"{y}|1"
        place = complex(self.number(x), self.number(y))
        return place if place == place else NOWHERE

    def pitch(self, length: str, width: str, unit: float = 1.0) -> Pitch | None:
        """A source states its pitch only by stating both sides."""
        along, across = (round(self.number(path) * unit, 6) for path in (length, width))
        return (along, across) if along > 0 and across > 0 else None

    def moment(self, path: str) -> float:
        """A date and time, in seconds. It is NaN if it can't be read."""
        with suppress(ValueError, OverflowError):
            moment = datetime.fromisoformat(self.text(path) or "")
            return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()  # wherever it is read
        return nan

    def clock(self, path: str, start: float = 0.0) -> float:
        """The seconds in a time like 01:02:30.500, on a clock that began `start` into the match.

        A spreadsheet may have cut it to 02:30.5, or worse. Then the `minute` and `second` of the
        match settle what it lost, and stand in for a time that doesn't agree with them.
        """
        text, seconds = self.text(path) or "", nan
        if parts := _TIME_OF_DAY.search(text):
            seconds = int(parts[1] or 0) % 12 * 3600 + int(parts[2]) * 60 + _number(parts[3])
        elif re.fullmatch(r"0[.,]\d+|\d[.,\d]*[eE]-\d+", text):  # a fraction of a day
            seconds = _number(text) * 86_400
        if not re.fullmatch(r"\d\d:\d\d:\d\d\.\d{3}", text):
            stated = 60 * self.number("minute") + self.number("second") - start
            if not isnan(stated):
                error = (seconds - stated + 1800) % 3600 - 1800
                seconds = stated + (error if abs(error) <= _CLOCKS_AGREE else 0)
        if isnan(seconds):
            raise self.need(path).fault(f"`{path}` isn't a time such as 00:12:34.567")
        return round(seconds, 3)

    def each(self, path: str = "") -> list["Record"]:
        """The entries of a list, which may have been written as its only entry."""
        found = self._find(path)
        found = found.as_list() if isinstance(found, FlatRow) else unpacked(found)
        values, above = found if isinstance(found, list) else [found], (*self._above, path)
        return [Record(value, self.place, above) for value in values if value is not None]

    def items(self, path: str = "") -> list[tuple[str, "Record"]]:
        """The records that are keyed by their ids. Where there are none, PHP writes a list."""
        found, above = self._find(path), (*self._above, path)
        pairs = found.items() if isinstance(found, dict) else ()
        return [(key, Record(value, self.place, above)) for key, value in pairs]

    def within(self, key: str) -> Iterator["Record"]:
        """Every element of XML with that tag, however deep."""
        for name, inner in self.items():
            for one in inner.each() if name == key or isinstance(inner.value, list) else ():
                yield from [one] if name == key else one.within(key)

    def entries(self, path: str = "", id_path: str = "id", noun: str = "event") -> list["Record"]:
        """A log, which may lack its wrapper `path` or be keyed by ids. A fault names the entry."""
        found = self.value if isinstance(self.value, list) else self._find(path)
        if isinstance(found, dict) and all(isinstance(one, dict) for one in found.values()):
            found = list(found.values())
        if not isinstance(found, list):
            example = f", as in `{path.partition('|')[0]}`" if path else ""
            raise self.fault(f"there is no list of entries{example}")
        entries = []
        for number, value in enumerate(filter(None, found), start=1):
            key = Record(value, f"{self.place}, {noun} number {number}").text(id_path)
            place = getattr(value, "place", f"{self.place}, {noun} {key or f'number {number}'}")
            entries.append(Record(value, place, id=key or str(number)))
        return entries

    def need(self, *paths: str) -> Self:
        for path in paths:
            if self._find(path) is None:
                names = (f"`{self._name(one)}`" for one in path.split("|"))
                raise self.fault(f"{' or '.join(names)} is missing")
        return self

    def expect(self, *keys: str) -> Self:
        """These may be empty, but must be there. In a table, that can't be told."""
        return self.need(*(k for k in keys if isinstance(self.value, dict) and k not in self.value))

    def fault(self, cause: str) -> InputError:
        return refusal(self.place, cause)

    def _find(self, path: str, is_cell: bool = False) -> Any:
        if (value := self.value) is None:
            return None
        if type(value) is dict and (value := value.get(path)) is not None and value != "":
            return value
        for keys in _keys_of(path):
            value = self.value
            for key in keys:
                try:
                    value = value.get(key) if type(value) is dict else child(value, key)
                except ValueError:
                    raise self._unreadable(".".join(keys[: keys.index(key)]), value) from None
                if value is None:
                    break
            if is_cell and type(value) is FlatRow:  # `team`, say, beside `team_id`
                value = value.cells.get(value.stem)
            if value is not None and value != "":
                return value
        return None

    def _read(self, path: str, convert: Callable[[Any], Any]) -> Any:
        value = self._find(path, is_cell=True)
        try:
            return None if value is None else convert(value)
        except (ValueError, TypeError, KeyError, OverflowError):
            raise self._unreadable(path, value) from None

    def _unreadable(self, path: str, value: Any) -> InputError:
        name = f"`{self._name(path)}`".replace("``", "it")
        return self.fault(f"{name} is '{str(value)[:40]}', which can't be read")

    def _name(self, path: str) -> str:
        return ".".join(filter(None, (one.partition("|")[0] for one in (*self._above, path))))


@cache
def _keys_of(path: str) -> list[list[str]]:
    return [one.split(".") if one else [] for one in path.split("|")]


def _text(value: Any) -> str:
    if isinstance(value, dict | list):
        raise TypeError(value)
    return value.strip() if isinstance(value, str) else str(value).removesuffix(".0")


def _number(value: Any) -> float:
    return float(value.replace(",", ".") if isinstance(value, str) else value)


def read_record(file: SourceFile) -> Record:
    """The whole file. XML is read as if it were JSON, in which a repeated tag is a list."""
    if is_table(file):
        return Record(flat_rows(file), file.place)
    if file.is_xml:
        return Record(_as_json(read_xml(file), file.place), file.place)
    return Record(parse_json(file.place, file.text(limits.MATCH_MEGABYTES)), file.place)


def _as_json(element: Element, place: str, depth: int = 0) -> Any:
    if depth > limits.NESTING:
        raise too_deep(place)
    fields: dict[str, Any] = dict(element.attrib)
    for inner in element:
        value, tag = _as_json(inner, place, depth + 1), inner.tag.rpartition("}")[2]
        if isinstance(earlier := fields.get(tag), list):
            earlier.append(value)
        else:
            fields[tag] = [value] if isinstance(value, dict) else value
    return fields or (element.text or "").strip() or None


def xml_head(place: str, head: bytes) -> Any:
    """As much of the root as the head holds, under its tag. Damage is found when it is read."""
    begun, document = list[Element](), Element("")
    try:
        for _, element in ElementTree.iterparse(BytesIO(head.lstrip()), ["start"]):
            begun.append(element)
    except XML_ERRORS as error:
        if isinstance(error, DefusedXmlException):
            raise unparsed_xml(place, error) from error
    document.extend(begun[:1])
    return _as_json(document, place)


def read_xml(file: SourceFile) -> Element:
    try:
        return ElementTree.fromstring(file.read(limits.MATCH_MEGABYTES).lstrip())
    except XML_ERRORS as error:
        raise unparsed_xml(file.place, error) from error


def parse_json(place: str, text: str, *, partial: bool = False) -> Any:
    """With `partial`, as much of the first value as the text holds."""
    try:
        return jiter.from_json(text.encode(), partial_mode=partial)
    except ValueError as error:
        if "recursion limit" in str(error):
            raise too_deep(place) from error
        raise refusal(place, f"the file is cut short, or isn't JSON ({error})") from error


def unparsed_xml(place: str, error: Exception) -> InputError:
    if isinstance(error, DefusedXmlException):
        return refusal(place, "the XML declares an entity, which no provider's files do")
    return refusal(place, f"the file is cut short, or isn't XML ({error})")


def too_deep(place: str) -> InputError:
    return refusal(place, f"the nesting is deeper than the limit of {limits.NESTING}")
