"""JSON and XML, parsed by a library, with what goes wrong put in our words."""

from contextlib import suppress
from math import inf
from typing import Any
from xml.etree.ElementTree import Element, ParseError

import jiter
from defusedxml import DefusedXmlException, ElementTree

from bayesfoot.data import limits
from bayesfoot.data.decoding import decoded
from bayesfoot.data.sources import SourceFile
from bayesfoot.errors import InputError

# expat raises the last two for an encoding that it doesn't know.
XML_ERRORS = (ParseError, LookupError, ValueError)


def is_xml(file: SourceFile) -> bool:
    return decoded(file.head(4096)).lstrip().startswith("<")


def read_json(file: SourceFile) -> Any:
    return parse_json(file.place, file.text(limits.MATCH_MEGABYTES))


def read_xml(file: SourceFile) -> Element:
    return parse_xml(file.place, file.read(limits.MATCH_MEGABYTES))


def parse_json(place: str, text: str, *, partial: bool = False) -> Any:
    """With `partial`, as much of the first value as the text holds."""
    try:
        return jiter.from_json(text.encode(), partial_mode=partial)
    except ValueError as error:
        if "recursion limit" in str(error):
            raise too_deep(place) from error
        raise InputError(f"{place}: the file is cut short, or isn't JSON ({error}).") from error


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
