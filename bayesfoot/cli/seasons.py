"""What the commands that work match by match share: their options, and their output."""

import logging
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter, validators

if TYPE_CHECKING:
    import pandas as pd

    from bayesfoot.batch import Season

log = logging.getLogger(__name__)


@Parameter(name="*", group="Seasons")
@dataclass(frozen=True)
class SeasonOptions:
    scheduler: str | None = None
    "The address of a Dask scheduler, to work on its cluster."
    workers: Annotated[int | None, Parameter(validator=validators.Number(gte=1))] = None
    "How many cores to use here; all by default. Each holds one match in memory."
    scratch: Path | None = None
    "Where finished matches wait until the run ends; your cache folder by default."

    @contextmanager
    def season(self) -> Iterator["Season"]:
        """Lets the block write what finished, and only then fails for the matches that didn't."""
        from bayesfoot.batch import Season

        season = Season(self.scheduler, self.workers, self.scratch, keep_going=True)
        yield season
        season.require_complete()


def show_parts(parts: Iterable["pd.DataFrame"], out: Path | None) -> None:
    """Shows the matches' tables as one. A file is written without holding them all."""
    import pandas as pd

    from bayesfoot.cli.printing import show
    from bayesfoot.reporting.tables import write_parts

    if out is None:
        show(pd.concat(parts, ignore_index=True))
    else:
        write_parts(parts, out)
        log.info(f"Wrote {out}")
