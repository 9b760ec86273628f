"""The files that a user points at, one by one, in folders or inside zips, and their text."""

import bz2
import codecs
import gzip
import os
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, nullcontext
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path, PurePath, PurePosixPath
from typing import IO, Any
from zipfile import BadZipFile, ZipFile

import pandas as pd

from bayesfoot.data import limits
from bayesfoot.data.notices import refusal, tell
from bayesfoot.errors import InputError
from bayesfoot.text import printable

type Sources = str | Path | Iterable[str | Path]

# zipfile raises RuntimeError for a password, or a compression that it doesn't know.
READ_ERRORS = (OSError, EOFError, BadZipFile, zlib.error, RuntimeError)
_KEPT_HEAD = 131_072  # bytes
_USUAL_CODE_PAGE = "cp1252"
# It fits any bytes, so the library never goes on to guess. To end up here is to fit nothing.
_ANY_BYTES = "latin-1"
named_encoding: ContextVar[str | None] = ContextVar("named_encoding", default=None)
_UNPACKERS: dict[str, Any] = {".bz2": bz2.open, ".gz": gzip.open}


@dataclass(eq=False)
class SourceFile:
    """A file that any process can open, or a DataFrame that stands in for one, as its `frame`.

    `path` is on disk, and is a zip if there is a `member`. `place` is what a message calls the
    file, and `named` says that the user gave this very file. `encoding` is the one named when the
    file was found, and so goes with it to a worker.
    """

    place: str
    path: Path
    member: str | None = None
    size: int = 0
    named: bool = False
    encoding: str | None = field(default_factory=named_encoding.get)
    frame: pd.DataFrame | None = None

    def __post_init__(self) -> None:
        path = PurePath(f"{self.path}/{self.member or ''}")
        self._unpack = _UNPACKERS.get(path.suffix.lower(), nullcontext)
        # As if zips were folders, and without `.gz` or `.bz2`.
        self.whole_path = path if self._unpack is nullcontext else path.with_suffix("")
        self.name, self.suffix = self.whole_path.name, self.whole_path.suffix.lower()
        self._head, self._is_whole, self._has_warned = b"", False, False

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_head": b"", "_is_whole": False}

    def read(self, megabytes: int | None = None) -> bytes:
        """The whole file, unpacked."""
        megabytes = limits.FILE_MEGABYTES if megabytes is None else megabytes
        limits.check_limit(self.place, self.size / limits.MEGABYTE, megabytes, "megabytes")
        most = megabytes * limits.MEGABYTE
        # No further than the declared size, which is what the limit was checked against.
        content = self.head(self.size if self._unpack is nullcontext else most + 1)
        if len(content) > most:
            raise refusal(self.place, f"it unpacks to over {megabytes:,} megabytes")
        return content

    def text(self, megabytes: int | None = None) -> str:
        """The whole file as text. If it isn't Unicode, that is said once."""
        decoding = _decoding(self.read(megabytes), self.encoding)
        text, used = decoding.unicode_markup or "", decoding.original_encoding
        if (marked := decoding.detector.sniffed_encoding) not in (None, used):
            cause = f"the file is marked as {marked}, but is cut short or damaged"
            raise refusal(self.place, cause)
        if used == _ANY_BYTES or "\0" in text:
            raise refusal(
                self.place,
                f"this isn't text in UTF-8 or {self.encoding or 'Windows-1252'}. Save it in UTF-8, "
                "or name its encoding, such as utf-16-le for UTF-16 without a byte-order mark",
            )
        if used == _USUAL_CODE_PAGE and not (self.encoding or self._has_warned):
            self._has_warned = True
            tell(
                f"{self.place} isn't Unicode, so it was read as Windows-1252. If its names look "
                "wrong, name the encoding that it has, such as cp1250."
            )
        return text

    @property
    def is_xml(self) -> bool:
        return decoded(self.head(4096)).lstrip().startswith("<")

    def head(self, size: int) -> bytes:
        """The first `size` bytes. What was read to recognise the file isn't read again."""
        if self._is_whole or 0 < size <= len(self._head):
            return self._head[:size]
        with self.opened() as stream:
            content = stream.read(size)
        if not content or content.isspace():
            raise refusal(self.place, "the file is empty")
        if len(content) <= _KEPT_HEAD:
            self._head, self._is_whole = content, len(content) < size
        return content

    @contextmanager
    def opened(self) -> Iterator[IO[bytes]]:
        try:
            packed = _archive(self.path).open(self.member) if self.member else self.path.open("rb")
            with packed, self._unpack(packed) as stream:
                yield stream
        except READ_ERRORS as error:
            cause = getattr(error, "strerror", None) or error
            raise refusal(self.place, f"the file can't be read ({cause})") from error


def as_file(source: SourceFile | pd.DataFrame) -> SourceFile:
    if isinstance(source, SourceFile):
        return source
    return SourceFile("the DataFrame", Path("a DataFrame"), named=True, frame=source)


def listed_sources(sources: Any) -> list[Any]:
    """One source or many as a list, in which a file is a Path."""
    is_one = isinstance(sources, str | pd.DataFrame) or hasattr(sources, "metadata")
    listed = sources if isinstance(sources, Iterable) and not is_one else [sources]
    return [Path(one).expanduser() if isinstance(one, str | os.PathLike) else one for one in listed]


def walk(path: Path | pd.DataFrame, *, named: bool = True) -> Iterator[SourceFile]:
    """The file at `path`, or every one in that folder or zip that isn't hidden, by name."""
    if isinstance(path, pd.DataFrame):
        yield as_file(path)
    elif not path.exists():
        if named:
            raise refusal(str(path), "there is no such file or folder")
        tell(f"Passed over {path}, a link to nothing.")
    elif path.is_dir():
        for found in sorted(path.rglob("*")):
            if not (_is_hidden(found.relative_to(path)) or found.is_dir()):
                yield from walk(found, named=False)
    elif path.suffix.lower() == ".zip":
        try:
            yield from _walk_zip(path)
        except InputError as error:
            if named:
                raise
            tell(f"Passed over a zip that can't be read. {error}")
    else:
        yield SourceFile(str(path), path.absolute(), None, path.stat().st_size, named)


def _walk_zip(path: Path) -> Iterator[SourceFile]:
    try:
        members = _archive(path.absolute()).infolist()
    except READ_ERRORS as error:
        raise refusal(str(path), f"the zip is empty, cut short or damaged ({error})") from error
    limits.check_limit(str(path), len(members), limits.ZIP_MEMBERS, "files")
    unpacked = sum(member.file_size for member in members) / limits.MEGABYTE
    limits.check_limit(str(path), unpacked, limits.ZIP_MEGABYTES, "megabytes unpacked")
    for member in sorted(members, key=lambda member: member.filename):
        inner = PurePosixPath(member.filename)
        if member.is_dir() or _is_hidden(inner):
            continue
        yield SourceFile(f"{path}/{inner}", path.absolute(), member.filename, member.file_size)


def _archive(path: Path) -> ZipFile:
    state = path.stat()
    return _opened(path, state.st_size, state.st_mtime_ns, state.st_ctime_ns)


# A zip's index is read once and not once a member, yet a season of zips can't use up the handles.
@lru_cache(maxsize=2)
def _opened(path: Path, *_state: int) -> ZipFile:
    return ZipFile(path)


def _is_hidden(relative: PurePath) -> bool:
    # Excel keeps a lock file, `~$NAME`, beside an open workbook.
    return any(
        part == "__MACOSX" or (part.startswith((".", "~$")) and part != "..")
        for part in relative.parts
    )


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


def _decoding(content: bytes, named: str | None) -> Any:
    from bs4 import UnicodeDammit  # slow to import, and Parquet doesn't need it

    # Zeros are valid UTF-8, which would hide a UTF-16 that the user has named.
    first = named if named and b"\0" in content else "utf-8"
    return UnicodeDammit(content, user_encodings=[first, named or _USUAL_CODE_PAGE, _ANY_BYTES])
