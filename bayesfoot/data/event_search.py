"""Sort the files that a user points at into events, their companions and the rest."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path, PurePath

from bayesfoot.data.event_feeds import (
    HEAD_BYTES,
    PROVIDERS,
    TABLE,
    FeedFile,
    feed_of,
    recognise,
)
from bayesfoot.data.event_markup import check_json_nesting, read_markup, unpadded
from bayesfoot.data.event_tables import kind_of_table
from bayesfoot.data.sources import SourceFile, walk
from bayesfoot.data.table_files import SUFFIXES
from bayesfoot.errors import InputError
from bayesfoot.text import counted, printable

logger = logging.getLogger(__name__)

MARKUP_SUFFIXES = (".json", ".xml")
COMPANION_FOLDERS = {"lineups", "lineup", "f7", "ma1", "meta", "metadata", "squads", "players"}


def find_feeds(paths: Sequence[Path], provider: str | None) -> list[FeedFile]:
    """The events and companions at `paths`, of one provider or of any.

    A file that is named must be of use. In a folder or zip, other files are passed over.
    """
    found: list[FeedFile] = []
    strangers: list[SourceFile] = []
    for path in paths:
        already = len(found), len(strangers)
        for file in walk(path, (*MARKUP_SUFFIXES, *SUFFIXES)):
            if file.place == str(path):
                found.append(_named(file, provider))
            elif (known := _met(file)) is None:
                strangers.append(file)
            elif known.feed.role != "unused" and provider in (None, known.feed.provider):
                found.append(known)
        if len(found) == already[0]:
            raise _no_events([path], provider, strangers[already[1] :])
    if paths and not any(known.feed.role == "events" for known in found):
        raise _no_events(paths, provider, strangers)
    if strangers:
        logger.warning("Passed over %s.", _not_recognised(strangers))
    return found


def feeds_beside(paths: Sequence[Path]) -> list[FeedFile]:
    """Companions in the folder of each path, or in one such as `lineups` in or next to it."""
    homes = sorted({(path if path.is_dir() else path.parent).resolve() for path in paths})
    folders = set(homes) | {
        folder
        for parent in {*homes, *(home.parent for home in homes)}
        for folder in _entries(parent)
        if folder.name.lower() in COMPANION_FOLDERS
    }
    return [known for folder in sorted(folders) for known in _companions_in(folder)]


def _companions_in(folder: Path) -> Iterator[FeedFile]:
    for path in _entries(folder):
        if path.suffix.lower() in MARKUP_SUFFIXES and path.is_file():
            with suppress(InputError):  # nobody asked for this file
                file = next(walk(path, MARKUP_SUFFIXES))
                known = recognise(file, file.head(HEAD_BYTES))
                if known and known.feed.role not in ("events", "unused"):
                    yield known


def _entries(folder: Path) -> list[Path]:
    return sorted(folder.glob("[!.]*"))


def _named(file: SourceFile, provider: str | None) -> FeedFile:
    head = unpadded(file.head(HEAD_BYTES))
    is_markup = _suffix(file) in MARKUP_SUFFIXES or (
        _suffix(file) not in SUFFIXES and head.startswith((b"<", b"[", b"{"))
    )
    known = _markup(file, head) if is_markup else FeedFile(file, TABLE)
    if known is None and provider and (forced := feed_of(provider, "events")):
        return FeedFile(file, forced)
    if known is None:
        raise InputError(
            f"{file.place}: these aren't events in a form that is known. "
            f"The providers are {', '.join(PROVIDERS)}."
        )
    if known.feed.role == "unused":
        raise InputError(f"{file.place}: this looks like {known.feed.title}, not events.")
    if provider not in (None, known.feed.provider):
        raise InputError(
            f"{file.place}: this looks like {known.feed.title}, but the provider is `{provider}`."
        )
    return known


def _met(file: SourceFile) -> FeedFile | None:
    if _suffix(file) in MARKUP_SUFFIXES:
        return _markup(file, unpadded(file.head(HEAD_BYTES)))
    feeds = {"events": TABLE, "other": feed_of("", "unused"), None: None}
    feed = feeds[kind_of_table(file)]
    return FeedFile(file, feed) if feed else None


def _markup(file: SourceFile, head: bytes) -> FeedFile | None:
    """A file that is broken is refused even if it isn't recognised: it may have been a match."""
    known = recognise(file, head)
    if known is None or known.feed.role == "unused":
        if file.size <= HEAD_BYTES and known is None:
            read_markup(file)
        elif not head.startswith(b"<"):
            check_json_nesting(file.place, head)
        compact = b"".join(head[:100].split())
        if compact in (b"[]", b"{}") or b'"events":[]' in compact:
            raise InputError(f"{file.place}: the file holds no events.")
    return known


def _suffix(file: SourceFile) -> str:
    return PurePath(file.name).suffix.lower()


def _no_events(
    paths: Sequence[Path], provider: str | None, strangers: Sequence[SourceFile]
) -> InputError:
    whose = f" of the provider `{provider}`" if provider else ""
    only = f", only {_not_recognised(strangers)}" if strangers else ""
    hint = " Name one to learn what it lacks." if strangers else ""
    return InputError(f"{', '.join(map(str, paths))}: there are no events{whose} here{only}.{hint}")


def _not_recognised(files: Sequence[SourceFile]) -> str:
    places = printable(", ".join(file.place for file in files[:5]))
    return f"{counted(len(files), 'file')} of no known kind: {places}{', …' * (len(files) > 5)}"
