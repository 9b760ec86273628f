"""Finding kick tables among other files, such as results written beside them."""

from collections.abc import Iterator

from bayesfoot.data.kicks.columns import COLUMNS
from bayesfoot.data.sources import SourceFile, Sources
from bayesfoot.data.tables.folders import table_files
from bayesfoot.data.tables.formats import lacking


def kick_files(sources: Sources) -> Iterator[SourceFile]:
    advice = "This needs kick tables, which are extracted from tracking or freeze frames."
    return table_files(sources, COLUMNS, _resembles_kicks, _is_result, advice)


def _is_result(header: set[str]) -> bool:
    """Results name passes, players and places too, but have a probability or an interval."""
    is_kicks = header >= {"role", "x", "y"} and bool(header & {"vx", "intended"})
    return not is_kicks and ("p" in header or any(name.endswith("_low") for name in header))


def _resembles_kicks(header: set[str]) -> bool:
    telling = len(header & {"pass", "role"})
    return telling > 0 and len(lacking(list(header), COLUMNS)) <= 2 * telling
