"""A whole piece of work with its files: fit, save, and write the page, the table and the picture.

Every path is checked before the work starts, so that no sampling is lost to a bad one.
"""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd
import xarray as xr

from bayesfoot.errors import InputError
from bayesfoot.files import claiming, plan_results
from bayesfoot.inference.analysis import Analysis
from bayesfoot.inference.fits import load_fit, save_fit
from bayesfoot.inference.intervals import DEFAULT_INTERVAL
from bayesfoot.inference.storage import check_destination, require_sound
from bayesfoot.passing.measures.value.fitting import fit_value
from bayesfoot.passing.measures.value.model import constants_table
from bayesfoot.possession.data import PossessionData
from bayesfoot.possession.lengths.comparison import Comparison, compare_distributions
from bayesfoot.reporting.figures.measures import plot_constants
from bayesfoot.reporting.figures.style import save_figure
from bayesfoot.reporting.pages.comparison import comparison_report
from bayesfoot.reporting.pages.fit_report import build_report
from bayesfoot.reporting.pages.page import Report, write_page
from bayesfoot.reporting.tables import write_table

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Outputs:
    """Where a report's parts go. The page has a default; the others are written only if named."""

    page: Path | None = None
    table: Path | None = None
    plot: Path | None = None
    interval: float = DEFAULT_INTERVAL

    def page_for(self, name: str) -> Path:
        return self.page or _default("reports", name, "html")

    def write_answer(self, report: Report) -> None:
        if self.table:
            write_table(report.table, self.table)
            log.info(f"Wrote {self.table}")
        if self.plot:
            save_figure(report.figure, self.plot)
            log.info(f"Wrote {self.plot}")


def fit_and_report(
    analysis: Analysis,
    path: Path | None,
    outputs: Outputs,
    *,
    force: bool = False,
    **settings: float | None,
) -> tuple[xr.DataTree, Report]:
    """Samples, saves at `path` (by default fits/NAME.nc), and reports. `settings` are `Sampler`'s.

    A fit that fails its diagnostics is saved and gets its page, and then raises `UnsoundFitError`.
    """
    path = path or _default("fits", analysis.name, "nc")
    page = outputs.page_for(path.stem)
    with claiming(filter(None, (path, page, outputs.table, outputs.plot)), analysis.data_hash):
        check_destination(path, analysis.data_hash, force=force)
        fit = analysis.sample(**settings)
        saved = save_fit(fit, path, force=force)
        log.info(f"Wrote {saved}")
        # A failed fit that was put beside a sound one leaves that one's page alone too.
        return _report(fit, saved, page if saved == path else outputs.page_for(saved.stem), outputs)


def report_again(source: str | Path, outputs: Outputs) -> tuple[xr.DataTree, Report]:
    """What `fit_and_report` wrote beside a saved or bundled fit, without sampling."""
    fit = load_fit(source, allow_unsound=True)
    return _report(fit, source, outputs.page_for(Path(source).stem), outputs)


def compare_and_report(
    data: PossessionData, models: Sequence[str] | None, outputs: Outputs, **settings: float | None
) -> tuple[Comparison, Report]:
    """The ranking is written even if some of the models fail their diagnostics."""
    page = outputs.page_for(f"{data.name}-compare")
    comparison = compare_distributions(data, models, **settings)
    report = comparison_report(comparison)
    write_page(report.html, page)
    outputs.write_answer(report)
    return comparison, report


def fit_value_and_save(
    events: list[Path], path: Path | None, outputs: Outputs, *, force: bool, **options: Any
) -> pd.DataFrame:
    """`fit_value`, saved at `path` (by default fits/value.nc). Returns its `constants_table`."""
    path, data = path or _default("fits", "value", "nc"), str([one.resolve() for one in events])
    with claiming(filter(None, (path, outputs.table, outputs.plot)), data):
        fit = fit_value(events, **options)
        log.info(fit.attrs["evidence"])
        log.info(f"Wrote {save_fit(fit, path, force=force)}")
        table = constants_table(fit, outputs.interval)
        outputs.write_answer(Report("", table, table, plot_constants(fit, outputs.interval), []))
    return table


def _report(
    fit: xr.DataTree, called: str | Path, page: Path, outputs: Outputs
) -> tuple[xr.DataTree, Report]:
    report = build_report(fit, outputs.interval)
    write_page(report.html, page)
    require_sound(fit, called)  # its page says what went wrong, but its numbers go no further
    outputs.write_answer(report)
    return fit, report


def _default(folder: str, name: str, ending: str) -> Path:
    if "/" in name or "\\" in name:
        raise InputError(
            f"The name '{name}' has a slash, so it can't name a file in {folder}/. "
            f"Change it, or say where to write the .{ending} file."
        )
    plan_results(path := Path(folder, f"{name}.{ending}"))
    return path
