"""JSON and XML, checked before a provider's reader is let loose on them."""

from codecs import BOM_UTF8
from xml.parsers import expat

import msgspec
import numpy as np

from bayesfoot.data import limits
from bayesfoot.data.sources import SourceFile
from bayesfoot.errors import InputError

_NOT_STRUCTURE = bytes(set(range(256)) - set(b'"[]{}'))
_STEPS = np.zeros(256, np.int8)
_STEPS[list(b"[{")], _STEPS[list(b"]}")] = 1, -1


def unpadded(content: bytes) -> bytes:
    return content.removeprefix(BOM_UTF8).lstrip()


def read_markup(file: SourceFile) -> bytes:
    """The file's content, if it is whole JSON or XML within the limits."""
    content = unpadded(file.read())
    try:
        if content.startswith(b"<"):
            _check_xml(file.place, content)
        else:
            check_json_nesting(file.place, content)
            msgspec.json.decode(content, type=msgspec.Raw)
    except InputError:
        raise
    # expat raises the last two for an encoding that it doesn't know.
    except (msgspec.DecodeError, expat.ExpatError, LookupError, ValueError) as error:
        raise InputError(
            f"{file.place}: the file is cut short, or isn't JSON or XML ({error})."
        ) from error
    return content


def check_json_nesting(place: str, content: bytes) -> None:
    """Counts brackets, since a parser would have to go down as deep as they do."""
    unescaped = content.replace(b"\\\\", b"").replace(b'\\"', b"")
    marks = np.frombuffer(unescaped.translate(None, _NOT_STRUCTURE), np.uint8)
    in_text = np.logical_xor.accumulate(marks == ord('"'))
    _check_depth(place, int(_STEPS[marks[~in_text]].cumsum(dtype=np.int32).max(initial=0)))


def _check_xml(place: str, content: bytes) -> None:
    depth = 0

    def step(by: int) -> None:
        nonlocal depth
        depth += by
        _check_depth(place, depth)

    def refuse_entity(*_: object) -> None:
        raise InputError(f"{place}: the XML declares an entity, which no provider's files do.")

    parser = expat.ParserCreate()
    parser.StartElementHandler = lambda *_: step(1)
    parser.EndElementHandler = lambda *_: step(-1)
    parser.EntityDeclHandler = refuse_entity
    parser.Parse(content, True)


def _check_depth(place: str, depth: int) -> None:
    if depth > limits.NESTING:
        raise InputError(f"{place}: the nesting is deeper than the limit of {limits.NESTING}.")
