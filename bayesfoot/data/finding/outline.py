"""What the start of a JSON or XML file holds: enough to tell its kind and its match."""

from collections import defaultdict
from collections.abc import Iterator
from io import BytesIO
from typing import Any

from defusedxml import DefusedXmlException, ElementTree

from bayesfoot.data import limits
from bayesfoot.data.providers.common.markup import XML_ERRORS, parse_json, too_deep, unparsed_xml

type Keys = tuple[str, ...]

ROOT = "$"


class Outline:
    """The values at each path of keys, tags and attributes, such as `matchInfo.id`.

    A path may begin at any depth, unless it begins with `$.`, and doesn't mention lists. So one
    path serves a feed's JSON and its XML, and its list form too. `a|b` is either path.
    """

    def __init__(self, items: Iterator[tuple[Keys, object]]) -> None:
        by_keys = defaultdict(list)
        for keys, value in items:
            by_keys[keys].append(value)
        self._values: dict[str, list[object]] = {}
        for keys, values in by_keys.items():
            for start in range(len(keys)):
                self._values.setdefault(".".join(keys[start:]), []).extend(values)

    @classmethod
    def of_json(cls, place: str, head: str, whole: bool) -> "Outline":
        # A value that a comma follows is complete, so no id is cut in half.
        parsed = parse_json(place, head if whole else head.rpartition(",")[0] or "[", partial=True)
        return cls(_json_items(place, (ROOT,), parsed, 0))

    @classmethod
    def of_xml(cls, place: str, head: bytes) -> "Outline":
        return cls(_xml_items(place, head))

    def __contains__(self, path: str) -> bool:
        return any(one in self._values for one in path.split("|"))

    def values(self, path: str) -> list[str]:
        """The distinct values there, as text, in the order of the file."""
        found = (value for one in path.split("|") for value in self._values.get(one, ()))
        texts = (str(value).strip().removesuffix(".0") for value in found if value is not None)
        return list(dict.fromkeys(filter(None, texts)))


def _json_items(place: str, keys: Keys, value: Any, depth: int) -> Iterator[tuple[Keys, object]]:
    if depth > limits.NESTING:
        raise too_deep(place)
    if isinstance(value, dict):
        yield keys, None
        for key, inner in value.items():
            yield from _json_items(place, (*keys, key), inner, depth + 1)
    elif isinstance(value, list):
        yield keys, None
        for inner in value:
            yield from _json_items(place, keys, inner, depth + 1)
    else:
        yield keys, value


def _xml_items(place: str, head: bytes) -> Iterator[tuple[Keys, object]]:
    keys: Keys = (ROOT,)
    try:
        for step, element in ElementTree.iterparse(BytesIO(head.lstrip()), ("start", "end")):
            if step == "end":
                yield keys, element.text
                keys = keys[:-1]
                continue
            keys = (*keys, element.tag.rpartition("}")[2])
            yield keys, None
            yield from (((*keys, name), value) for name, value in element.items())
            if len(keys) > limits.NESTING + 1:
                break
    except DefusedXmlException as error:
        raise unparsed_xml(place, error) from error
    except XML_ERRORS:
        return  # the head ends here; whether the file does too is found when it is read
    if len(keys) > 1:
        raise too_deep(place)
