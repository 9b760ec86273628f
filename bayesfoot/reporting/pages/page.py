"""Self-contained HTML pages. Templates escape everything, and a page fetches nothing."""

import base64
import io
import logging
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined
from matplotlib.figure import Figure

from bayesfoot.files import replacing
from bayesfoot.reporting.figures.style import chance, in_percent, styled
from bayesfoot.reporting.tables import as_text, with_intervals
from bayesfoot.text import counted, storable

log = logging.getLogger(__name__)

MOST_NAMED = 5


@dataclass(frozen=True)
class Report:
    """A fit's page, and the parts of it that the command line also shows."""

    html: str
    table: pd.DataFrame
    headline: pd.DataFrame
    figure: Figure
    remarks: list[str]


def write_page(html: str, path: Path) -> None:
    with replacing(path) as scratch:
        scratch.write_text(html, encoding="utf-8")
    log.info(f"Wrote {path}")


@styled
def render(template: str, **context: Any) -> str:
    return storable(_TEMPLATES.get_template(template).render(context))


def check_summary(subject: str, checks: pd.DataFrame) -> str:
    """How the checks came out, with the names of those that didn't pass if they are few."""
    tested = checks[checks["verdict"] != "untested"]
    sentence = f"Checks {subject}: {(tested['verdict'] == 'passes').sum()} of {len(tested)} pass"
    for verdict in ("doubtful", "rejected"):
        if len(found := tested.loc[tested["verdict"] == verdict, "check"].value_counts()):
            names = [f"{name}{f' for {count}' * (count > 1)}" for name, count in found.items()]
            listed = f" ({'; '.join(names)})" if len(names) <= MOST_NAMED else ""
            sentence += f", {found.sum()} {verdict}{listed}"
    return f"{sentence}."


def _data_uri(figure: Figure) -> str:
    image = io.BytesIO()
    figure.savefig(image, format="svg", metadata={"Date": None, "Creator": None})
    return "data:image/svg+xml;base64," + base64.b64encode(image.getvalue()).decode()


_TEMPLATES = Environment(
    loader=PackageLoader("bayesfoot.reporting.pages"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.filters |= {
    "data_uri": _data_uri,
    "as_text": lambda table: as_text(with_intervals(table)),
    "percent": in_percent,
    "chance": chance,
    "counted": counted,
}
