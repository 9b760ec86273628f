"""Sort what a user points at into matches, tables and the rest. Every file is read or named."""

import logging
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path

from bayesfoot.data.finding.deliveries import deliveries
from bayesfoot.data.finding.own_tables import EVENT_TABLE, RESULT, TRACKING_TABLE
from bayesfoot.data.finding.recognition import MARKUP_SUFFIXES, recognise
from bayesfoot.data.notices import refusal
from bayesfoot.data.providers.common.feeds import Delivery, Reader, Recognised, Subject, feeds_of
from bayesfoot.data.providers.registry import PROVIDERS, TABLE, provider_called, provider_names
from bayesfoot.data.sources import SourceFile, walk
from bayesfoot.errors import InputError
from bayesfoot.files import note_input
from bayesfoot.text import counted, printable

logger = logging.getLogger(__name__)

_COMPANION_FOLDERS = re.compile(
    "lineups?|f7|ma1|meta|metadata|matches|rosters|squads|players|three.?sixty|360"
)
_TABLES = {"events": EVENT_TABLE, "tracking": TRACKING_TABLE}
_NOUNS = {
    "events": "events",
    "tracking": "frames of tracking",
    "freeze frames": "events with freeze frames",
}
_UNKNOWN = "of no known kind"
_EXAMPLES = 5


@dataclass(frozen=True)
class Found:
    """Each provider's matches by its name, and our own tables."""

    deliveries: list[tuple[str, Delivery]]
    tables: list[SourceFile]


def find(paths: Sequence[Path], subject: Subject, provider: str | None = None) -> Found:
    """The events, the tracking or the freeze frames at `paths`: of one provider, or of any.

    A file that is named must be of use. In a folder or zip, the others are named and passed over.
    """
    search = _Search(subject, provider_called(provider, subject))
    files = list({(file.path, file.member): file for path in paths for file in walk(path)}.values())
    met = {file: search.judge(file) for file in files}
    usable = [known for known in met.values() if known and not known.lacks]
    beside = cache(partial(_beside, paths))
    found = Found(
        [
            (name, one)
            for name, reader in search.readers
            for one in deliveries(reader, usable, beside)
        ],
        [known.file for known in usable if known.feed == search.table],
    )
    used = _files_of(found)
    for file in used:
        note_input(file.path)
    left = {file: known for file, known in met.items() if file not in used}
    _refuse_lookalikes([file for file in left if not left[file]], found, subject)
    passed_over = search.account(left)
    if paths and not used:
        whose = f" of the provider `{search.provider}`" if search.provider else ""
        only = f", only {'; '.join(line for _, line in passed_over)}" if passed_over else ""
        where = ", ".join(map(str, paths[:3]))
        raise InputError(f"{where}: there are no {_NOUNS[subject]}{whose} here{only}.")
    for level, line in passed_over:
        logger.log(level, f"Passed over {line}.")
    return found


class _Search:
    """What is sought, and so what becomes of each file."""

    def __init__(self, subject: Subject, provider: str | None) -> None:
        self.subject, self.provider = subject, provider
        self.readers: list[tuple[str, Reader]] = [
            (one.name, reader)
            for one in PROVIDERS
            if provider in (None, one.name)
            for reader in one.readers(subject)
        ]
        self.table = _TABLES.get(subject) if provider in (None, TABLE) else None
        self.mains = [reader.feed for _, reader in self.readers]
        self.wanted = {*feeds_of(reader for _, reader in self.readers), self.table}

    def judge(self, file: SourceFile) -> Recognised | None:
        known = recognise(file)
        if (known is None or known.lacks) and not file.named and file.is_result:
            return Recognised(file, RESULT)
        if known and known.lacks and known.feed in self.mains:
            raise _lacking(known)
        return self._named(file, known) if file.named else known

    def _named(self, file: SourceFile, known: Recognised | None) -> Recognised:
        if known and not known.lacks and known.feed in self.wanted:
            return known
        if self.table and _may_be_table(file, known):
            return Recognised(file, self.table)  # reading it says what it lacks
        if known and known.lacks:
            raise _lacking(known)
        if known and self.subject == "freeze frames" and not self.provider:
            raise InputError(
                f"{file.place}: this looks like {known.feed.title}, with no freeze frames, so its "
                "passes need tracking.",
                see=["tracking"],
            )
        if known:
            why = (
                f"but the provider is `{self.provider}`" if self.provider else f"not {self.subject}"
            )
            raise InputError(f"{file.place}: this looks like {known.feed.title}, {why}.")
        if self.provider and self.mains:
            return Recognised(file, self.mains[0])
        raise InputError(
            f"{file.place}: this isn't {self.subject} in a form that is known. "
            f"The providers are {', '.join(provider_names(self.subject))}."
        )

    def account(self, left: dict[SourceFile, Recognised | None]) -> list[tuple[int, str]]:
        """A line for each reason to pass files over. Those that may be matches are all named."""
        groups = defaultdict(list)
        for file, known in left.items():
            groups[self._reason(file, known)].append(file.place)
        lines = []
        for (level, reason), places in groups.items():
            shown = places if level == logging.WARNING else places[:_EXAMPLES]
            listed = printable(", ".join(shown)) + ", …" * (len(shown) < len(places))
            lines.append((level, f"{counted(len(places), 'file')} {reason}: {listed}"))
        return lines

    def _reason(self, file: SourceFile, known: Recognised | None) -> tuple[int, str]:
        if known is None:
            is_empty = file.suffix == ".json" and b"".join(file.head(64).split()) == b"[]"
            return (logging.INFO, "with an empty list") if is_empty else (logging.WARNING, _UNKNOWN)
        if known.lacks:
            return logging.WARNING, f"that would be {known.feed.title}, but {_lack(known)}"
        if known.feed in self.wanted:
            return logging.INFO, f"of {known.feed.title} that no match here needs"
        return logging.INFO, f"of another kind ({known.feed.title})"


def _may_be_table(file: SourceFile, known: Recognised | None) -> bool:
    if known is None:
        return file.suffix not in MARKUP_SUFFIXES
    return known.feed in _TABLES.values()


def _lacking(known: Recognised) -> InputError:
    return refusal(known.file.place, f"this looks like {known.feed.title}, but {_lack(known)}")


def _lack(known: Recognised) -> str:
    return f"lacks {' and '.join(f'`{mark}`' for mark in known.lacks)}"


def _files_of(found: Found) -> set[SourceFile]:
    matches = [one for _, one in found.deliveries]
    seasons = {id(one.season): one.season for one in matches}.values()
    holders = [*(one.files for one in matches), *(season.files for season in seasons)]
    return {*found.tables, *(file for held in holders for files in held.values() for file in files)}


def _refuse_lookalikes(strangers: Iterable[SourceFile], found: Found, subject: Subject) -> None:
    """`events/101.json` beside `events/100.json` was meant to be a match, whatever it holds."""

    def shape(file: SourceFile) -> tuple[object, str]:
        return file.whole_path.parent, re.sub(r"\d{3,}|(?<![^\W_])\d+", "0", file.name)

    shapes = {shape(one.file) for _, one in found.deliveries}
    for file in strangers:
        if shape(file) in shapes:
            raise InputError(
                f"{file.place}: this is named like the matches beside it, but holds no {subject}."
            )


def _beside(paths: Sequence[Path]) -> list[Recognised]:
    """What lies beside each path, or in a folder such as `lineups` in or next to its folder."""
    homes = {(path if path.is_dir() else path.parent).resolve() for path in paths}
    nearby = {
        entry
        for path in paths
        if not path.is_dir()
        for entry in path.parent.resolve().glob("[!.]*")
    }
    for parent in {*homes, *(home.parent for home in homes)}:
        for folder in parent.glob("*"):
            if _COMPANION_FOLDERS.fullmatch(folder.name.lower()):
                nearby.update(folder.rglob("[!.]*"))
    found = []
    for entry in sorted(nearby):
        if set(map(str.lower, entry.suffixes)) & {*MARKUP_SUFFIXES, ".ball"} and entry.is_file():
            with suppress(InputError):  # nobody asked for this file
                known = recognise(next(walk(entry, named=False)))
                found += [known] if known and not known.lacks else []
    return found
