"""The files that a user points at: one by one, in folders, or inside zips."""

import zlib
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePath, PurePosixPath
from typing import IO
from zipfile import BadZipFile, ZipFile, ZipInfo

from bayesfoot.data import limits
from bayesfoot.errors import InputError

type Sources = str | Path | Iterable[str | Path]

# zipfile raises RuntimeError for a password, or a compression that it doesn't know.
READ_ERRORS = (OSError, EOFError, BadZipFile, zlib.error, RuntimeError)


@dataclass(frozen=True)
class SourceFile:
    """A file on disk or in a zip. `place` is what a message calls it."""

    place: str
    name: str
    size: int
    _open: Callable[[], AbstractContextManager[IO[bytes]]]

    def read(self) -> bytes:
        megabytes = self.size / limits.MEGABYTE
        limits.check_limit(self.place, megabytes, limits.FILE_MEGABYTES, "megabytes")
        # No further than the declared size, which is what the limit was checked against.
        return self.head(self.size)

    def head(self, size: int) -> bytes:
        """The first `size` bytes, however large the file."""
        try:
            with self._open() as stream:
                content = stream.read(size)
        except READ_ERRORS as error:
            raise InputError(f"{self.place}: the file can't be read ({error}).") from error
        if not content or content.isspace():
            raise InputError(f"{self.place}: the file is empty.")
        return content


def as_paths(sources: Sources) -> list[Path]:
    listed = [sources] if isinstance(sources, str | Path) else sources
    return [Path(source).expanduser() for source in listed]


def walk(path: Path, suffixes: Collection[str]) -> Iterator[SourceFile]:
    """The file at `path`, or those with one of `suffixes` in that folder or zip, by name.

    A zip is read in place. Its files can still be read after the walk has left it.
    """
    if not path.exists():
        raise InputError(f"{path}: there is no such file or folder.")
    if path.is_dir():
        for found in sorted(path.rglob("*")):
            if _is_wanted(found.relative_to(path), suffixes) and not found.is_dir():
                yield from walk(found, suffixes)
    elif _is_zip(path):
        yield from _walk_zip(path, suffixes)
    else:
        yield SourceFile(str(path), path.name, path.stat().st_size, lambda: path.open("rb"))


def _walk_zip(path: Path, suffixes: Collection[str]) -> Iterator[SourceFile]:
    try:
        archive = ZipFile(path)
    except READ_ERRORS as error:
        raise InputError(f"{path}: the zip is empty, cut short or damaged ({error}).") from error
    with archive:
        members = archive.infolist()
        limits.check_limit(str(path), len(members), limits.ZIP_MEMBERS, "files")
        unpacked = sum(member.file_size for member in members) / limits.MEGABYTE
        limits.check_limit(str(path), unpacked, limits.ZIP_MEGABYTES, "megabytes unpacked")
        for member in sorted(members, key=lambda member: member.filename):
            inner = PurePosixPath(member.filename)
            if member.is_dir() or not _is_wanted(inner, suffixes):
                continue
            place = f"{path}/{inner}"
            if _is_zip(inner):
                raise InputError(f"{place}: a zip inside a zip isn't read. Unpack the outer one.")
            opener = partial(_open_member, path, archive, member)
            yield SourceFile(place, inner.name, member.file_size, opener)


@contextmanager
def _open_member(path: Path, archive: ZipFile, member: ZipInfo) -> Iterator[IO[bytes]]:
    with ExitStack() as opened:
        if archive.fp is None:  # closed, since a season of zips would use up the file handles
            archive = opened.enter_context(ZipFile(path))
        yield opened.enter_context(archive.open(member))


def _is_zip(path: PurePath) -> bool:
    return path.suffix.lower() == ".zip"


def _is_wanted(relative: PurePath, suffixes: Collection[str]) -> bool:
    # Excel keeps a lock file, `~$NAME`, beside an open workbook.
    hidden = any(
        part == "__MACOSX" or (part.startswith((".", "~$")) and part != "..")
        for part in relative.parts
    )
    return not hidden and (_is_zip(relative) or relative.suffix.lower() in suffixes)
