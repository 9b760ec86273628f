"""The files that a user points at: one by one, in folders, or inside zips."""

import bz2
import gzip
import zlib
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path, PurePath, PurePosixPath
from typing import IO, Any
from zipfile import BadZipFile, ZipFile

from bayesfoot.data import limits
from bayesfoot.data.decoding import named_encoding, whole_text
from bayesfoot.data.notices import refusal, tell
from bayesfoot.files import is_result, note_beside, note_input

type Sources = str | Path | Iterable[str | Path]

# zipfile raises RuntimeError for a password, or a compression that it doesn't know.
READ_ERRORS = (OSError, EOFError, BadZipFile, zlib.error, RuntimeError)
_UNPACKERS: dict[str, Any] = {".bz2": bz2.open, ".gz": gzip.open}


@dataclass(frozen=True)
class SourceFile:
    """A file that any process can open. `path` is on disk, and is a zip if there is a `member`.

    `place` is what a message calls it, and `named` says that the user gave this very file.
    `encoding` is the one named when the file was found, and so goes with it to a worker.
    """

    place: str
    path: Path
    member: str | None
    size: int
    named: bool = False
    encoding: str | None = field(default_factory=named_encoding.get)
    _has_warned: bool = field(default=False, init=False, repr=False, compare=False)

    @property
    def whole_path(self) -> PurePath:
        """Its path as if zips were folders, and without `.gz` or `.bz2`."""
        path = PurePath(f"{self.path}/{self.member or ''}")
        return path.with_suffix("") if self._unpacker else path

    @property
    def name(self) -> str:
        return self.whole_path.name

    @property
    def suffix(self) -> str:
        return self.whole_path.suffix.lower()

    @property
    def is_result(self) -> bool:
        """Whether bayesfoot wrote it. A file as large as a match's video isn't read to find out."""
        is_small = self.size <= limits.MATCH_MEGABYTES * limits.MEGABYTE
        return is_small and self.member is None and is_result(self.path)

    def read(self, megabytes: int | None = None) -> bytes:
        """The whole file, unpacked. From now on it is an input, which no result may replace."""
        note_input(self.path)
        return self.peek(megabytes)

    def text(self, megabytes: int | None = None) -> str:
        """The whole file as text. If it isn't Unicode, that is said once."""
        text, is_assumed = whole_text(self.place, self.read(megabytes), self.encoding)
        if is_assumed and not self._has_warned:
            object.__setattr__(self, "_has_warned", True)
            tell(
                f"{self.place} isn't Unicode, so it was read as Windows-1252. If its names look "
                "wrong, name the encoding that it has, such as cp1250."
            )
        return text

    def peek(self, megabytes: int | None = None) -> bytes:
        """The whole file, only to learn what it is."""
        megabytes = limits.FILE_MEGABYTES if megabytes is None else megabytes
        limits.check_limit(self.place, self.size / limits.MEGABYTE, megabytes, "megabytes")
        most = megabytes * limits.MEGABYTE
        # No further than the declared size, which is what the limit was checked against.
        content = self.head(most + 1 if self._unpacker else self.size)
        if len(content) > most:
            raise refusal(self.place, f"it unpacks to over {megabytes:,} megabytes")
        return content

    def head(self, size: int) -> bytes:
        """The first `size` bytes, however large the file."""
        try:
            with ExitStack() as opened:
                stream: IO[bytes] = opened.enter_context(
                    _archive(self.path).open(self.member) if self.member else self.path.open("rb")
                )
                if self._unpacker:
                    stream = opened.enter_context(self._unpacker(stream))
                content = stream.read(size)
        except READ_ERRORS as error:
            cause = getattr(error, "strerror", None) or error
            raise refusal(self.place, f"the file can't be read ({cause})") from error
        if not content or content.isspace():
            raise refusal(self.place, "the file is empty")
        return content

    @property
    def _unpacker(self) -> Any:
        return _UNPACKERS.get(PurePath(self.member or self.path).suffix.lower())


def as_paths(sources: Sources) -> list[Path]:
    listed = [sources] if isinstance(sources, str | Path) else sources
    return [Path(source).expanduser() for source in listed]


def walk(path: Path, *, named: bool = True) -> Iterator[SourceFile]:
    """The file at `path`, or every one in that folder or zip that isn't hidden, by name."""
    if not path.exists():
        raise refusal(str(path), "there is no such file or folder")
    if path.is_dir():
        for found in sorted(path.rglob("*")):
            if not (_is_hidden(found.relative_to(path)) or found.is_dir()):
                note_beside(found)
                yield from walk(found, named=False)
    elif _is_zip(path):
        yield from _walk_zip(path)
    else:
        if named:
            note_input(path)
        yield SourceFile(str(path), path.absolute(), None, path.stat().st_size, named)


def _walk_zip(path: Path) -> Iterator[SourceFile]:
    note_input(path)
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
        place = f"{path}/{inner}"
        if _is_zip(inner):
            raise refusal(place, "a zip inside a zip isn't read. Unpack the outer one")
        yield SourceFile(place, path.absolute(), member.filename, member.file_size)


def _archive(path: Path) -> ZipFile:
    state = path.stat()
    return _opened(path, state.st_size, state.st_mtime_ns, state.st_ctime_ns)


# A zip's index is read once and not once a member, yet a season of zips can't use up the handles.
@lru_cache(maxsize=2)
def _opened(path: Path, *_state: int) -> ZipFile:
    return ZipFile(path)


def _is_zip(path: PurePath) -> bool:
    return path.suffix.lower() == ".zip"


def _is_hidden(relative: PurePath) -> bool:
    # Excel keeps a lock file, `~$NAME`, beside an open workbook.
    return any(
        part == "__MACOSX" or (part.startswith((".", "~$")) and part != "..")
        for part in relative.parts
    )
