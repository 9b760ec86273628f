"""The report for a fit of any kind."""

import logging
from pathlib import Path

import xarray as xr

from bayesfoot.errors import InputError
from bayesfoot.files import check_writable
from bayesfoot.inference.intervals import DEFAULT_INTERVAL
from bayesfoot.reporting.pages.automaton import automaton_report
from bayesfoot.reporting.pages.page import Report
from bayesfoot.reporting.pages.passes import pass_report
from bayesfoot.reporting.pages.possession import possession_report

log = logging.getLogger(__name__)

_BY_KIND = {"possession": possession_report, "automaton": automaton_report, "passes": pass_report}


def build_report(fit: xr.DataTree, interval: float = DEFAULT_INTERVAL) -> Report:
    if fit.attrs["kind"] == "value":
        raise InputError(
            "A fit of value has no report. `bayesfoot passes fit-value --plot` draws it, and "
            "--constants uses it."
        )
    if "sample_stats" not in fit.children:
        raise InputError(
            f"{fit.attrs['title']} is a set of published values, with no sampling or passes to "
            "report on. To test it on your own passes, give it to `bayesfoot passes score --fit`."
        )
    log.info("Checking the model and drawing the report")
    return _BY_KIND[fit.attrs["kind"]](fit, interval)


def write_report(fit: xr.DataTree, path: str | Path, interval: float = DEFAULT_INTERVAL) -> Path:
    """Writes the fit's report as one HTML file, from the fit alone."""
    check_writable(Path(path))
    return build_report(fit, interval).write(Path(path))
