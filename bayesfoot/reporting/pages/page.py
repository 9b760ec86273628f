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
from bayesfoot.reporting.figures.style import house_style
from bayesfoot.reporting.tables import as_text, with_intervals
from bayesfoot.text import counted, storable

log = logging.getLogger(__name__)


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


def render(template: str, **context: Any) -> str:
    environment = Environment(
        loader=PackageLoader("bayesfoot.reporting.pages"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "data_uri": _data_uri,
        "as_text": lambda table: as_text(with_intervals(table)),
        "percent": lambda share: f"{share * 100:g}%",
        "counted": counted,
    }
    return storable(environment.get_template(template).render(context))


def _data_uri(figure: Figure) -> str:
    image = io.BytesIO()
    with house_style():
        figure.savefig(image, format="svg", metadata={"Date": None, "Creator": None})
    return "data:image/svg+xml;base64," + base64.b64encode(image.getvalue()).decode()
