"""The report for a fit of any kind."""

import json
import logging
from functools import partial
from pathlib import Path
from pkgutil import resolve_name

import pandas as pd
import xarray as xr
from threadpoolctl import threadpool_limits

from bayesfoot.errors import InputError
from bayesfoot.files import check_writable
from bayesfoot.inference import checks, diagnostics
from bayesfoot.inference.fits import FitSource, allowing_unsound, load_fit
from bayesfoot.inference.intervals import DEFAULT_INTERVAL
from bayesfoot.inference.storage import spec_of
from bayesfoot.possession.answers.teams import noise_sensitivity
from bayesfoot.possession.lengths.design import require_whole
from bayesfoot.reporting.figures import sampler, style
from bayesfoot.reporting.pages.page import Report, render, write_page

log = logging.getLogger(__name__)

# Each is imported when it is needed, since a fit of one kind shouldn't wait for the others' models.
_REPORTS = {
    "possession": "possession:possession_report",
    "automaton": "possession:automaton_report",
    "passes": "passes:pass_report",
    "events": "passes:event_report",
}
_NO_REPORT = {
    "value": "A fit of value has no report. It is used as the `constants` of a pass's value, and "
    "can be drawn when it is fitted.",
    "shots": "A fit of expected goals has no report. `shots` gives its answers.",
}


@style.styled
def build_report(fit: xr.DataTree, interval: float = DEFAULT_INTERVAL) -> Report:
    """Each kind of fit gives its answer and its checks to a template that extends `fit.html`."""
    if refusal := _NO_REPORT.get(fit.attrs["kind"]):
        raise InputError(refusal)
    require_whole(fit)
    if "sample_stats" not in fit.children:
        raise InputError(
            f"{fit.attrs['title']} is a set of published values, with no sampling or passes to "
            "report on. To test it on your own passes, score them with it as the `fit`."
        )
    log.info("Checking the model and drawing the report")
    report = resolve_name(f"{__package__}.{_REPORTS[fit.attrs['kind']]}")
    with allowing_unsound(), threadpool_limits(1, "blas"):
        shared: dict = {"fit": fit, "about": fit.attrs, "spec": spec_of(fit), "interval": interval}
        shared |= {name: json.loads(fit.attrs[name]) for name in ("sampler", "versions")}
        shared |= {"p_limits": checks, "sampler_limits": diagnostics, "sampler_figures": sampler}
        return report(fit, interval, partial(render, diagnostics=_diagnostics(fit), **shared))


def _diagnostics(fit: xr.DataTree) -> pd.DataFrame:
    """A row for each reported variable: how well it mixed, and what it is sensitive to."""
    table = diagnostics.convergence(fit).merge(diagnostics.prior_sensitivity(fit), how="left")
    table = table.round({"ess_bulk": 0, "ess_tail": 0})
    table["r_hat"] = table["r_hat"].map("{:.3f}".format)
    if "other_noise" in fit:  # the likelihood of a published table is itself an assumption
        moves = table["variable"].map(noise_sensitivity(fit))
        readings = table.pop("reading").str.replace("the data decide", "the table, at these errors")
        table = table.assign(
            errors=moves, reading=readings.mask(moves > 1, "the assumed errors decide")
        )
    return table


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
