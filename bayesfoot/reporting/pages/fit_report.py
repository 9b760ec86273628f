"""The report for a fit of any kind."""

import logging
from pathlib import Path

import xarray as xr
from threadpoolctl import threadpool_limits

from bayesfoot.errors import InputError
from bayesfoot.files import check_writable
from bayesfoot.inference.fits import FitSource, allowing_unsound, load_fit
from bayesfoot.inference.intervals import DEFAULT_INTERVAL
from bayesfoot.possession.lengths.design import require_whole
from bayesfoot.reporting.pages.automaton import automaton_report
from bayesfoot.reporting.pages.event_model import event_report
from bayesfoot.reporting.pages.page import Report, write_page
from bayesfoot.reporting.pages.passes import pass_report
from bayesfoot.reporting.pages.possession import possession_report

log = logging.getLogger(__name__)

_BY_KIND = {
    "possession": possession_report,
    "automaton": automaton_report,
    "passes": pass_report,
    "events": event_report,
}


def build_report(fit: xr.DataTree, interval: float = DEFAULT_INTERVAL) -> Report:
    if fit.attrs["kind"] == "value":
        raise InputError(
            "A fit of value has no report. It is used as the `constants` of a pass's value, and "
            "can be drawn when it is fitted."
        )
    if fit.attrs["kind"] == "shots":
        raise InputError("A fit of expected goals has no report. `shots` gives its answers.")
    require_whole(fit)
    if "sample_stats" not in fit.children:
        raise InputError(
            f"{fit.attrs['title']} is a set of published values, with no sampling or passes to "
            "report on. To test it on your own passes, score them with it as the `fit`."
        )
    log.info("Checking the model and drawing the report")
    with allowing_unsound(), threadpool_limits(1, "blas"):
        return _BY_KIND[fit.attrs["kind"]](fit, interval)


def write_report(fit: FitSource, path: str | Path, interval: float = DEFAULT_INTERVAL) -> Path:
    """Write a fit's report as one HTML file, from the fit alone.

    Parameters
    ----------
    fit
        A fit of possession, an automaton or passes; or its name or path. If it failed its
        diagnostics, the page says how.
    path
        Where to write the page.
    interval
        The probability that each interval holds.

    Returns
    -------
    Path
        The page.

    Examples
    --------
    >>> bayesfoot.write_report("aleague-2024", "aleague.html")
    """
    found = load_fit(fit, allow_unsound=True)
    check_writable(page := Path(path))
    write_page(build_report(found, interval).html, page)
    return page
