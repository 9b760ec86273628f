"""The report for a fit of any kind."""

from pathlib import Path

import xarray as xr

from bayesfoot.inference.intervals import DEFAULT_INTERVAL
from bayesfoot.reporting.page import Report
from bayesfoot.reporting.possession_report import possession_report

_BY_KIND = {"possession": possession_report}


def build_report(fit: xr.DataTree, interval: float = DEFAULT_INTERVAL) -> Report:
    return _BY_KIND[fit.attrs["kind"]](fit, interval)


def write_report(fit: xr.DataTree, path: str | Path, interval: float = DEFAULT_INTERVAL) -> Path:
    """Writes the fit's report as one HTML file, from the fit alone."""
    return build_report(fit, interval).write(Path(path))
