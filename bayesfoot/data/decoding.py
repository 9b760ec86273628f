"""From a file's bytes to its text."""

import codecs
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from bs4 import UnicodeDammit

from bayesfoot.errors import InputError
from bayesfoot.text import printable

_USUAL_CODE_PAGE = "cp1252"
# It fits any bytes, so the library never goes on to guess. To end up here is to fit nothing.
_ANY_BYTES = "latin-1"

named_encoding: ContextVar[str | None] = ContextVar("named_encoding", default=None)


@contextmanager
def encoding(name: str | None) -> Iterator[None]:
    """Within a `with` block, read files that aren't Unicode in this encoding.

    Parameters
    ----------
    name : str or None
        Any of Python's names, such as "cp1250". None means Windows-1252. Files in UTF-8, or with
        a byte-order mark, are read as such whatever it is.

    Returns
    -------
    context manager
    """
    try:
        "".encode(name if name is not None else "utf-8")
    except (LookupError, ValueError) as error:
        raise InputError(
            f"There is no encoding called '{printable(str(name))}'. Usual ones are cp1250 "
            "(Central European), cp1251 (Cyrillic), cp1254 (Turkish) and mac-roman."
        ) from error
    token = named_encoding.set(name and codecs.lookup(name).name)
    try:
        yield
    finally:
        named_encoding.reset(token)


def decoded(content: bytes, named: str | None = None) -> str:
    """The text, without a byte-order mark. It is never refused, so it may be a file's head."""
    return _decoding(content, named).unicode_markup or ""


def whole_text(place: str, content: bytes, named: str | None) -> tuple[str, bool]:
    """A file's text, and whether its code page had to be assumed."""
    decoding = _decoding(content, named)
    text, used = decoding.unicode_markup or "", decoding.original_encoding
    if (marked := decoding.detector.sniffed_encoding) not in (None, used):
        raise InputError(f"{place}: the file is marked as {marked}, but is cut short or damaged.")
    if "\0" in text:
        raise InputError(
            f"{place}: this isn't text. Save it in UTF-8 or, if it is UTF-16 without a byte-order "
            "mark, name its encoding (utf-16-le)."
        )
    if used == _ANY_BYTES:
        raise InputError(
            f"{place}: this isn't text in UTF-8 or {named or 'Windows-1252'}. Save it in UTF-8, "
            "or name the encoding that it has."
        )
    return text, used == _USUAL_CODE_PAGE and not named


def _decoding(content: bytes, named: str | None) -> UnicodeDammit:
    # Zeros are valid UTF-8, which would hide a UTF-16 that the user has named.
    first = named if named and b"\0" in content else "utf-8"
    return UnicodeDammit(content, user_encodings=[first, named or _USUAL_CODE_PAGE, _ANY_BYTES])
