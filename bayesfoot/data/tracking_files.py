"""A tracking file that can be opened again later, in another process."""

import bz2
import gzip
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import IO, Any
from zipfile import ZipFile

from bayesfoot.data import limits
from bayesfoot.data.sources import SourceFile, walk
from bayesfoot.data.table_files import SUFFIXES
from bayesfoot.errors import InputError

PROVIDER_MEGABYTES = 2_000  # unpacked; PFF's 5 kB a frame make about 1,000 a match

_UNPACKERS: dict[str, Any] = {".bz2": bz2.open, ".gz": gzip.open}
_SUFFIXES = (*SUFFIXES, ".xml", ".json", ".jsonl", ".dat", ".txt", *_UNPACKERS)
_HEAD_BYTES = 65_536


@dataclass(frozen=True)
class TrackingFile:
    """`path` is on disk, and is a zip if there is a `member`. `place` is what messages call it."""

    place: str
    path: Path
    member: str | None
    size: int

    @property
    def name(self) -> str:
        return PurePosixPath(self.member or self.path.name).name

    def head(self) -> bytes:
        return self.as_source().head(_HEAD_BYTES) if self.size else b""

    def read(self) -> bytes:
        most = PROVIDER_MEGABYTES * limits.MEGABYTE
        limits.check_limit(self.place, self.size / limits.MEGABYTE, PROVIDER_MEGABYTES, "megabytes")
        content = self.as_source().head(most + 1 if self._unpacker else self.size)
        if len(content) > most:
            raise InputError(f"{self.place}: it unpacks to over {PROVIDER_MEGABYTES:,} megabytes.")
        return content

    def as_source(self) -> SourceFile:
        return SourceFile(self.place, self.name, self.size, self._opened)

    @contextmanager
    def _opened(self) -> Iterator[IO[bytes]]:
        with ExitStack() as opened:
            stream: IO[bytes] = opened.enter_context(self.path.open("rb"))
            if self.member:
                archive = opened.enter_context(ZipFile(stream))
                stream = opened.enter_context(archive.open(self.member))
            if self._unpacker:
                stream = opened.enter_context(self._unpacker(stream))
            yield stream

    @property
    def _unpacker(self) -> Any:
        return _UNPACKERS.get(PurePosixPath(self.name).suffix.lower())


def tracking_files(path: Path) -> Iterator[TrackingFile]:
    """The file at `path`, or those in that folder or zip that might hold tracking."""
    for file in walk(path, _SUFFIXES):
        place = Path(file.place)
        on_disk = next(part for part in (place, *place.parents) if part.is_file())
        member = file.place.removeprefix(f"{on_disk}/") if on_disk != place else None
        yield TrackingFile(file.place, on_disk.absolute(), member, file.size)
