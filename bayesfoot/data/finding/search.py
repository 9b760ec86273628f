"""Sort what a user points at into what is wanted and the rest. Every file is read or named."""

import logging
import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from typing import Any

import pandas as pd

from bayesfoot.data.finding.pairing import deliveries
from bayesfoot.data.finding.recognition import KICK_TABLE, MARKUP_SUFFIXES, Recognised, recognise
from bayesfoot.data.notices import listed, note_input, refusal
from bayesfoot.data.providers.feeds import Delivery, Feed, Subject
from bayesfoot.data.providers.registry import (
    EVENT_TABLE,
    READERS,
    TRACKING_TABLE,
    provider_called,
    provider_names,
)
from bayesfoot.data.sources import SourceFile, Sources, listed_sources, walk
from bayesfoot.data.tables.columns import Column, lacking
from bayesfoot.data.tables.formats import SUFFIXES, is_table, read_header
from bayesfoot.errors import InputError
from bayesfoot.text import counted, printable

logger = logging.getLogger(__name__)

_COMPANION_FOLDERS = "lineups?|f7|ma1|meta|metadata|matches|rosters|squads|players|three.?sixty|360"
_NOUNS = {"tracking": "frames of tracking", "freeze frames": "events with freeze frames"}
_EXAMPLES = 5

_UNKNOWN = Feed("a file of no known kind")
_DATA_SUFFIXES = (*SUFFIXES, *MARKUP_SUFFIXES, ".dat", ".xls", ".ods", ".zip")
_COMPANION_FILES = r"(?i)\.(jsonl?|xml|ball)\b|(frames|360).*\.(csv|parquet|xlsx)"


def find(
    sources: Sequence[Path | pd.DataFrame], subject: Subject, provider: str | None = None
) -> list[Delivery]:
    """The events, the tracking or the freeze frames in `sources`: of one provider, or of any.

    A file that is named must be of use. In a folder or zip, the others are named and passed over.
    """
    provider = provider_called(provider, subject)
    chosen = {provider: READERS[provider]} if provider else READERS
    readers = [(name, one) for name in chosen for one in chosen[name] if one.subject == subject]
    mains, met = [reader.feed for _, reader in readers], _survey(sources)
    wanted = mains + [feed for _, reader in readers for feed in reader.companions]
    for number, known in enumerate(met):
        if known.lacks and known.feed in mains and not is_table(known.file):
            raise refusal(known.file.place, _verdict(known))
        if known.file.named and (known.lacks or known.feed not in wanted):
            met[number] = Recognised(known.file, _feed_to_try(known, subject, provider, mains))
    usable = [known for known in met if not known.lacks]
    beside = cache(partial(_beside, [path for path in sources if isinstance(path, Path)]))
    found = [one for name, reader in readers for one in deliveries(name, reader, usable, beside)]

    used = {file for one in found for files in one.files.values() for file in files}
    whose = f" of the provider `{provider}`" * bool(provider)
    lacks = f"there are no {_NOUNS.get(subject, subject)}{whose} here"
    where = listed((one if isinstance(one, Path) else "the DataFrame" for one in sources), 3)
    _account(met, used, [one.file for one in found], where and f"{where}: {lacks}")
    return found


def table_files(
    sources: Sources | pd.DataFrame,
    columns: Sequence[Column] = (),
    feed: Feed | None = None,
    advice: str = "",
) -> Iterator[SourceFile]:
    """The files given, and the tables in the folders and zips given that have these `columns`.

    Where such tables are a `feed`, all of that feed are taken, so that reading says what one lacks.
    """

    def is_wanted(known: Recognised) -> bool:
        if known.file.named or (known.feed is feed and not known.lacks):
            return True
        if feed is KICK_TABLE or known.error or not is_table(known.file):
            return False
        return not columns or not lacking(read_header(known.file, columns), columns)

    for source in listed_sources(sources):
        met = _survey([source], is_named_known=True)
        wanted = {known.file for known in met if is_wanted(known)}
        # One that is damaged fails when it is read, so that a season can go on without it.
        kinds = {file.suffix for file in wanted}
        taken = [one.file for one in met if one.file in wanted or _is_damaged(one, kinds)]
        lacks = f"there are no tables ({', '.join(SUFFIXES)}) of this kind in it"
        _account(met, set(taken), [], "" if taken else f"{source}: {lacks}", advice)
        yield from taken


def _survey(sources: Sequence[Any], is_named_known: bool = False) -> list[Recognised]:
    files = (file for source in sources for file in walk(source))
    met = []
    for file in {(file.path, file.member, id(file.frame)): file for file in files}.values():
        try:
            known = None if file.named and is_named_known else recognise(file)
            met.append(known or Recognised(file, _UNKNOWN))
        except InputError as error:
            met.append(Recognised(file, _UNKNOWN, error=error))
    return met


def _feed_to_try(
    known: Recognised, subject: Subject, provider: str | None, mains: list[Feed]
) -> Feed:
    """For a named file that isn't what is sought. Reading it as that feed says what it lacks."""
    if known.error:
        raise known.error
    file, is_known = known.file, known.feed is not _UNKNOWN
    tables = (EVENT_TABLE, TRACKING_TABLE)
    may_be_table = known.feed in tables if is_known else file.suffix not in MARKUP_SUFFIXES
    may_be_table |= file.frame is not None and known.feed is not KICK_TABLE
    if (may_be_table and mains[0] in tables) or (provider and not is_known):
        return mains[0]
    if not is_known:
        cause = f"this isn't {subject} in a form that is known"
        names = ", ".join(provider_names(subject))
        raise refusal(file.place, f"{cause}. The providers are {names}")
    if subject == "freeze frames" and not (provider or known.lacks):
        cause = f"{_verdict(known)}, with no freeze frames, so its passes need tracking"
        raise refusal(file.place, cause, see=["tracking"])
    why = f", but the provider is `{provider}`" if provider else f", not {subject}"
    raise refusal(file.place, _verdict(known) + why * (not known.lacks))


def _verdict(known: Recognised) -> str:
    lacks = f", but lacks {' and '.join(f'`{mark}`' for mark in known.lacks)}" * bool(known.lacks)
    return f"this looks like {known.feed.title}{lacks}"


def _is_broken(known: Recognised) -> bool:
    """It has something in it, which can't be read."""
    return bool(known.error) and not str(known.error).endswith("the file is empty.")


def _is_damaged(known: Recognised, kinds: Collection[str]) -> bool:
    """A broken table of the same kind as the matches."""
    return _is_broken(known) and known.file.suffix in set(kinds) & set(SUFFIXES) - {".txt"}


def _account(
    met: list[Recognised],
    used: set[SourceFile],
    mains: list[SourceFile],
    lacks: str,
    advice: str = "",
) -> None:
    """Record the inputs and name the rest, unless one of those was meant to be a match.

    If none is `used`, that is an error which says what the search `lacks`.
    """

    def shape(file: SourceFile) -> tuple[object, str]:
        return file.whole_path.parent, re.sub(r"\d{3,}|(?<![^\W_])\d+", "0", file.name)

    for file in used:
        note_input(file.path)
    shapes, kinds = set(map(shape, mains)), {file.suffix for file in mains}
    groups = defaultdict(list)
    for known in (known for known in met if known.file not in used):
        file, is_alike = known.file, shape(known.file) in shapes
        is_fatal = is_alike or (_is_damaged(known, kinds) if used else _is_broken(known))
        if known.error and is_fatal:
            raise known.error
        if known.feed is _UNKNOWN and is_alike and not is_table(file):
            raise refusal(file.place, "this is named like the matches beside it, but holds none")
        groups[_reason(known)].append(file.place)
    lines = []
    for (level, reason), places in groups.items():
        shown = listed(places, len(places) if level == logging.WARNING else _EXAMPLES)
        lines.append((level, printable(f"{counted(len(places), 'file')} {reason}: {shown}")))
    if lacks and not used:
        only = f", only {'; '.join(line for _, line in lines)}" * bool(lines)
        raise InputError(f"{lacks}{only}. {advice}".strip())
    for level, line in lines:
        logger.log(level, f"Passed over {line}.")


def _reason(known: Recognised) -> tuple[int, str]:
    """Why a file is passed over. It is a warning if the file might have been a match."""
    file = known.file
    if known.error:
        cause = str(known.error).removeprefix(file.place).strip(":,. ")
        return logging.WARNING, f"of no use ({cause})"
    if known.feed is not _UNKNOWN:
        level = logging.WARNING if known.lacks else logging.INFO
        return level, f"not needed here ({_verdict(known)})"
    if file.suffix == ".json" and b"".join(file.head(64).split()) == b"[]":
        return logging.INFO, "with an empty list"
    return (logging.WARNING if file.suffix in _DATA_SUFFIXES else logging.INFO), "of no known kind"


def _beside(paths: Sequence[Path]) -> list[Recognised]:
    """What lies beside each path, or in a folder such as `lineups` in or next to its folder."""
    homes = {(path if path.is_dir() else path.parent).resolve() for path in paths}
    parents = {path.parent.resolve() for path in paths if not path.is_dir()}
    nearby = {entry for parent in parents for entry in parent.glob("[!.]*")}
    for parent in {*homes, *(home.parent for home in homes)}:
        for folder in parent.glob("*"):
            if re.fullmatch(_COMPANION_FOLDERS, folder.name.lower()):
                nearby.update(folder.rglob("[!.]*"))
    found: list[Recognised] = []
    for entry in sorted(nearby):
        if re.search(_COMPANION_FILES, entry.name) and entry.is_file():
            with suppress(InputError):  # nobody asked for this file
                found += filter(None, map(recognise, walk(entry, named=False)))
    return [known for known in found if not known.lacks]
