"""Which of the files given hold the table that is wanted. The others are named."""

import logging
from collections.abc import Callable, Iterator, Sequence

from bayesfoot.data.sources import SourceFile, Sources, as_paths, walk
from bayesfoot.data.tables.columns import Column
from bayesfoot.data.tables.formats import SUFFIXES, lacking, read_header
from bayesfoot.errors import InputError
from bayesfoot.text import counted, printable

logger = logging.getLogger(__name__)


def table_files(
    sources: Sources,
    columns: Sequence[Column] = (),
    resembles: Callable[[set[str]], bool] = lambda header: False,
    is_other: Callable[[set[str]], bool] = lambda header: False,
    advice: str = "",
) -> Iterator[SourceFile]:
    """The files given, and the tables in the folders and zips given that have these columns.

    A table whose header `resembles` theirs is taken too, so that reading it says what it lacks.
    One that `is_other` isn't, whatever columns it has.
    """
    for path in as_paths(sources):
        taken, others, results = [], [], []
        for file in walk(path):
            if file.named or not (cause := _why_not(file, columns, resembles, is_other)):
                taken.append(file)
            elif file.is_result:
                results.append(printable(f"{file.place} (a result)"))
            else:
                others.append(printable(f"{file.place} ({cause})"))
        if not taken:
            but = f", only {'; '.join(others + results)}" if others or results else ""
            kinds = ", ".join(SUFFIXES)
            refusal = f"{path}: there are no tables ({kinds}) of this kind in it{but}. {advice}"
            raise InputError(refusal.strip())
        for level, places in ((logging.WARNING, others), (logging.INFO, results)):
            if places:
                logger.log(
                    level, f"Passed over {counted(len(places), 'file')}: {'; '.join(places)}."
                )
        yield from taken


def _why_not(
    file: SourceFile,
    columns: Sequence[Column],
    resembles: Callable[[set[str]], bool],
    is_other: Callable[[set[str]], bool],
) -> str | None:
    if file.suffix not in SUFFIXES:
        return "it isn't a table"
    try:
        header = read_header(file, columns)
    except InputError:
        # A damaged table may have been a match, so it is read and refused. Notes can be anything.
        return "it isn't a table" if file.suffix == ".txt" else None
    if not (lacks := lacking(header, columns)):
        return "it is a table of another kind" if is_other(set(header)) else None
    if resembles(set(header)) and not is_other(set(header)):
        return None
    return f"it lacks `{', '.join(lacks)}`"
