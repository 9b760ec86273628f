"""Results on the screen, or in the files that `--out` and `--plot` name."""

import logging
import sys
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from cyclopts import Parameter
from rich.cells import cell_len
from rich.console import Console

from bayesfoot.cli.options import FigureFile, Interval, Seed, TableFile
from bayesfoot.text import printable

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

log = logging.getLogger(__name__)

SCREEN_ROWS = 100


def say(text: str = "", style: str | None = None) -> None:
    Console(soft_wrap=True).out(printable(text), style=style, highlight=False)


def show(
    table: "pd.DataFrame | Iterable[pd.DataFrame]", out: Path | None = None, *, folded: bool = False
) -> None:
    """Writes the table to `out`, or else prints it: whole, unless it would flood a terminal.

    It may come in parts, which a file takes one at a time. On a screen, which is narrow, a table
    that is `folded` has each interval beside its estimate.
    """
    import pandas as pd

    from bayesfoot.reporting.tables import as_text, with_intervals, write_parts

    parts = [table] if isinstance(table, pd.DataFrame) else table
    if out is not None:
        write_parts(parts, out)
        log.info(f"Wrote {out}")
        return
    table = pd.concat(parts, ignore_index=True)
    table = with_intervals(table) if folded else table
    shown = as_text(table.head(SCREEN_ROWS) if sys.stdout.isatty() else table)
    if sys.stdout.isatty() and len(shown):
        shown = shown.loc[:, (shown != "").any()]
    columns = []
    for name, cells in shown.items():
        texts = [printable(text) for text in (str(name), *cells)]
        width = max(map(cell_len, texts))
        pads = [" " * (width - cell_len(text)) for text in texts]
        is_number = pd.api.types.is_numeric_dtype(table[name])
        pairs = zip(pads, texts, strict=True) if is_number else zip(texts, pads, strict=True)
        columns.append([left + right for left, right in pairs])
    header, *rows = ("  ".join(row).rstrip() for row in zip(*columns, strict=True))
    say(header, style="bold")
    print(*rows, sep="\n")
    if len(shown) < len(table):
        say(f"... and {len(table) - len(shown):,} more rows; --out writes them all.", style="dim")


def draw(plot: Path | None, figure: Callable[[], "Figure"]) -> None:
    """Makes and writes the figure only if it is asked for, so a table needs no Matplotlib."""
    if plot:
        from bayesfoot.reporting.figures.style import save_figure

        save_figure(figure(), plot)
        log.info(f"Wrote {plot}")


@Parameter(name="*")
@dataclass(frozen=True)
class Results:
    """The options of a command whose answer is a table with intervals, and a picture."""

    out: TableFile = None
    plot: FigureFile = None
    interval: Interval = 0.9

    def show(
        self, table: "pd.DataFrame", title: str, *notes: str, omit: Iterable[str] = ()
    ) -> None:
        """A file gets the table alone. The screen gets these words too, and not those columns."""
        if not self.out:
            say(f"{title}, with {self.interval * 100:g}% intervals", style="bold")
            for line in (*notes, ""):
                say(line)
        show(table if self.out else table.drop(columns=list(omit)), self.out, folded=True)


@Parameter(name="*")
@dataclass(frozen=True)
class SeededResults(Results):
    seed: Seed = None
