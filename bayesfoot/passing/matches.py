"""What was given: kick tables or events, and kick tables as matches, none held before its turn."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import lru_cache, partial
from pathlib import Path

import numpy as np
import pandas as pd

from bayesfoot.batch import Match
from bayesfoot.data.clean.copies import SCENE, copied_matches, scenes_in
from bayesfoot.data.clean.identity import NAMED, Names, roster
from bayesfoot.data.finding.recognition import recognise
from bayesfoot.data.kicks.columns import COLUMNS
from bayesfoot.data.kicks.reading import Kicks, KickSources, kick_files, kicks_in, read_kicks
from bayesfoot.data.notices import note_input, refusal
from bayesfoot.data.providers.registry import READERS
from bayesfoot.data.sources import SourceFile, listed_sources, walk
from bayesfoot.data.tables.formats import SUFFIXES, read_header
from bayesfoot.data.tables.reading import Table, read_table
from bayesfoot.errors import InputError, unknown
from bayesfoot.passing.selection import named_passes

# What is read first: who plays in each match, and whether it is a copy of another.
_TELLING = [column for column in COLUMNS if column.name in (*NAMED, "pass", *SCENE)]


def kick_matches(
    sources: KickSources, only: str | None = None, pass_id: str | None = None
) -> list[Match[Kicks]]:
    """The matches in kick tables, or `only` that one, or only the passes with this id.

    A file may hold many matches, or a part of one. One that can't be read is listed under its own
    name, and fails in its turn.
    """
    if pass_id is not None:
        sources = named_passes(read_match(sources, only), only, pass_id)
    if isinstance(sources, Kicks):
        matches = [
            Match(str(name), partial(_pack_taken, sources, np.asarray(rows)))
            for name, rows in sources.passes.groupby("match", sort=False).indices.items()
        ]
    else:
        matches = _in_files(list(kick_files(sources)), keep_copies=only is not None)
    if not matches:
        raise InputError("No kick tables were given.")
    return only_match(matches, only)


def only_match[T](matches: list[Match[T]], name: str | None) -> list[Match[T]]:
    """The match of this name; None stands for all."""
    if name is None:
        return matches
    if named := [match for match in matches if match.name == str(name)]:
        return named
    raise unknown("match", str(name), [match.name for match in matches])


def read_match(sources: KickSources, match: str | None) -> Kicks:
    """One match, without holding the others; or all of them, if none is named."""
    return read_kicks(sources) if match is None else kick_matches(sources, match)[0].load()


def _in_files(files: list[SourceFile], keep_copies: bool) -> list[Match[Kicks]]:
    for file in files:
        note_input(file.path)  # here, a result at its path stops the run and not one match

    @lru_cache(maxsize=1)  # a file of many matches is read once, not once for each
    def read(number: int) -> Table:
        return read_table(files[number], COLUMNS, keep_faults=True)

    def pack(match: str, numbers: list[int]) -> Callable[[], Kicks]:
        tables = [spelling.put_right(_rows_of(read(number), match)) for number in numbers]
        return partial(kicks_in, tables, [files[number].name for number in numbers])

    held_in, unreadable, rosters, scenes = defaultdict(list), [], [], []
    for number, file in enumerate(files):
        try:
            table = read_table(file, _TELLING, keep_faults=True)
            people = roster(table.rows)
            # Where files were joined, the header is repeated.
            people = people[~people["match"].str.lower().isin(["", "match"])]
            if people.empty:
                raise refusal(file.place, "`match` has no usable value, and every row needs one")
        except InputError as error:
            unreadable.append(Match(file.place, partial(_refuse, str(error))))
            continue
        rosters.append(people)
        scenes.append(scenes_in(table))
        for match in people["match"].unique():
            held_in[match].append(number)
    if not rosters:
        return unreadable
    if not keep_copies:
        for copy in copied_matches(scenes):
            del held_in[copy]
    # A worker sees one match, but a team or a player must have one name all season.
    spelling = Names.among(rosters)
    return [Match(name, partial(pack, name, at)) for name, at in held_in.items()] + unreadable


def _rows_of(table: Table, match: str) -> Table:
    """A row that names no match goes with the one above it, and is refused there."""
    rows = table.rows[table.rows["match"].ffill().bfill() == match]
    if rows["intended"].isna().all() and table.rows["intended"].notna().any():
        # The table names targets, so this match needs no velocities either.
        rows = rows.assign(intended=np.where(rows["role"] == "teammate", 0, np.nan))
    return table.keeping(rows)


def _pack_taken(kicks: Kicks, rows: np.ndarray) -> Callable[[], Kicks]:
    return partial(read_kicks, kicks.take(rows))


def _refuse(message: str) -> Callable[[], Kicks]:
    raise InputError(message)


def has_kicks(given: list) -> bool:
    def is_kicks(part: object) -> bool:
        if isinstance(part, pd.DataFrame) or (
            isinstance(part, SourceFile) and part.suffix in SUFFIXES and recognise(part)
        ):
            header = set(read_header(part, COLUMNS))
            return header >= {"pass", "role"} and bool(header & {"vx", "intended"})
        return isinstance(part, Kicks)

    return any(map(is_kicks, _parts(given)))


def place_of_events(given: list) -> str | None:
    """The first file that holds events."""
    feeds = [one.feed for own in READERS.values() for one in own if one.subject == "events"]
    found = (recognise(part) for part in _parts(given) if isinstance(part, SourceFile))
    return next((f.file.place for f in found if f and f.feed in feeds and not f.lacks), None)


def kicks_to_fit(sources: KickSources) -> Kicks:
    """`read_kicks`, which tells someone who gave events what to add."""
    try:
        return read_kicks(sources)
    except InputError:
        given = listed_sources(sources)
        if has_kicks(given) or not (place := place_of_events(given)):
            raise
        raise InputError(
            f"{place} holds events, not a kick table. To fit them, add the model `events`.",
            see=["model events"],
        ) from None


def _parts(given: list) -> Iterator[object]:
    for one in given:
        yield from walk(one) if isinstance(one, Path) else [one]
