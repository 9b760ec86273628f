"""From a file's bytes to its text."""

from bs4 import UnicodeDammit


def decoded(content: bytes) -> str:
    """The text, without a byte-order mark."""
    return UnicodeDammit(content, user_encodings=["utf-8", "windows-1252"]).unicode_markup or ""
