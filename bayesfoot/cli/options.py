"""Options that several commands share."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from cyclopts import Parameter, validators

from bayesfoot import passes
from bayesfoot.errors import InputError
from bayesfoot.files import plan_results

TABLE_ENDINGS = ("csv", "parquet", "json", "xlsx")
FIGURE_ENDINGS = ("png", "svg", "pdf")


def result_file(*endings: str) -> Callable[[Any, Path | None], None]:
    """The validator of an option that names a result. It tells the guard before any work starts."""

    def validate(hint: Any, path: Path | None) -> None:
        if path is not None:
            validators.Path(ext=endings or None, dir_okay=False)(hint, path)
            plan_results(path)

    return validate


def kicks_or_example(kicks: list[Path] | None, example: bool) -> Any:
    if bool(kicks) == example:
        raise InputError("Give either kick tables or --example.")
    return kicks or passes.example()


Paths = Annotated[list[Path] | None, Parameter(consume_multiple=(1, None))]
Names = Annotated[list[str] | None, Parameter(consume_multiple=(1, None))]
Provider = Annotated[
    str | None,
    Parameter(
        help="Read only this provider's files: opta, statsperform, statsbomb, sportec, wyscout, "
        "impect, datafactory, metrica, pff or table. By default each file's is recognised."
    ),
]
Encoding = Annotated[
    str | None,
    Parameter(
        help="The encoding of files that aren't Unicode, such as cp1250; Windows-1252 by default."
    ),
]
Fixtures = Annotated[
    Path | None,
    Parameter(help="A table of `match, date, home`, for event files that don't state them."),
]
TableFile = Annotated[
    Path | None,
    Parameter(
        help="Write the table here, as CSV, Parquet, JSON or xlsx by its ending.",
        validator=result_file(*TABLE_ENDINGS),
    ),
]
FigureFile = Annotated[
    Path | None,
    Parameter(
        help="Draw the result here, as PNG, SVG or PDF by its ending.",
        validator=result_file(*FIGURE_ENDINGS),
    ),
]
FitFile = Annotated[Path | None, Parameter(validator=result_file())]
PageFile = Annotated[Path | None, Parameter(validator=result_file("html", "htm"))]
Interval = Annotated[
    float,
    Parameter(
        help="The probability that each interval holds.", validator=validators.Number(gt=0, lt=1)
    ),
]
Seed = Annotated[
    int | None,
    Parameter(
        help="Changes what is simulated. Without it, every run is the same.",
        validator=validators.Number(gte=0),
    ),
]
Positive = Annotated[int, Parameter(validator=validators.Number(gte=1))]
Force = Annotated[bool, Parameter(help="Replace a fit of other data at the same path.")]
KICKS_HELP = "Files, folders or zips of kick tables."
KickFiles = Annotated[list[Path], Parameter(help=KICKS_HELP)]
PassId = Annotated[str | None, Parameter(name="--pass")]
MEANT_HELP = "Judge each pass as meant, before it is struck: the default without velocities."
Meant = Annotated[bool, Parameter(help=MEANT_HELP)]
FitPair = Annotated[
    list[str] | None,
    Parameter(
        help="A fit of `meant`, in place of `worldcup-aleague`, or of a struck ball, in place of "
        "`aleague-2024`. Repeat the flag to give one of each.",
    ),
]
ERROR_HELP = "The error in tracked positions, in metres on each axis. It only widens the intervals."
PositionError = Annotated[float, Parameter(help=ERROR_HELP)]
Constants = Annotated[
    str, Parameter(help="What a place is worth: `epl-2017`, `published`, or a file by fit-value.")
]


@Parameter(name="*")
@dataclass(frozen=True)
class Reading:
    """How events are read, and which of their matches are taken."""

    provider: Provider = None
    fixtures: Fixtures = None
    since: str | None = None
    "Take only the matches from this day on, such as 2018-01-01."
    until: str | None = None
    "Take only the matches up to this day, which is included."


@Parameter(name="*", group="Sampling")
@dataclass(frozen=True)
class Sampling:
    seed: int | None = None
    "Makes the run repeatable. Without it one is drawn, and saved in the fit."
    draws: int | None = None
    "Draws a chain on the first attempt."
    tune: int | None = None
    "Tuning steps a chain on the first attempt."
    chains: int | None = None
    "The number of chains; 4 by default."
    retry: Annotated[bool, Parameter(negative="--no-retry")] = True
    "Sample longer, or again, until the fit is sound. Without it there is one quick attempt."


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
    def season(self) -> Iterator[Any]:
        """Lets the block write what finished, and only then fails for the matches that didn't."""
        from bayesfoot.batch import Season

        season = Season(self.scheduler, self.workers, self.scratch, keep_going=True)
        yield season
        season.require_complete()
