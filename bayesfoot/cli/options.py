"""Options that several commands share."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter, validators

TABLE_ENDINGS = ("csv", "parquet", "json")
FIGURE_ENDINGS = ("png", "svg", "pdf")

Paths = Annotated[list[Path] | None, Parameter(consume_multiple=(1, None))]
Names = Annotated[list[str] | None, Parameter(consume_multiple=(1, None))]
Provider = Annotated[
    str | None,
    Parameter(
        help="Read only this provider's files: opta, statsperform, statsbomb, sportec, wyscout, "
        "impect, datafactory, metrica or table. By default each file's is recognised."
    ),
]
TableFile = Annotated[
    Path | None,
    Parameter(
        help="Write the table here, as CSV, Parquet or JSON by its ending, instead of printing it.",
        validator=validators.Path(ext=TABLE_ENDINGS, dir_okay=False),
    ),
]
FigureFile = Annotated[
    Path | None,
    Parameter(
        help="Draw the result here, as PNG, SVG or PDF by its ending.",
        validator=validators.Path(ext=FIGURE_ENDINGS, dir_okay=False),
    ),
]
FitFile = Annotated[Path | None, Parameter(validator=validators.Path(dir_okay=False))]
PageFile = Annotated[
    Path | None,
    Parameter(
        help="Where to write the report. By default, in reports/ under the fit's name.",
        validator=validators.Path(ext=("html", "htm"), dir_okay=False),
    ),
]
Interval = Annotated[
    float,
    Parameter(
        help="The probability that each interval holds.", validator=validators.Number(gt=0, lt=1)
    ),
]
Seed = Annotated[
    int | None,
    Parameter(
        help="Changes the simulated variation between matches. Without it, every run is the same.",
        validator=validators.Number(gte=0),
    ),
]
Force = Annotated[bool, Parameter(help="Replace a fit of other data at the same path.")]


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
