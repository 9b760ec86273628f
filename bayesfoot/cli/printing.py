"""Results on the screen, or in the files that `--out` and `--plot` name."""

import logging
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from rich.cells import cell_len
from rich.console import Console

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


def draw(figure: "Figure", plot: Path) -> None:
    from bayesfoot.reporting.figures.style import save_figure

    save_figure(figure, plot)
    log.info(f"Wrote {plot}")
