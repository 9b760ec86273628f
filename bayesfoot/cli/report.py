"""What follows any fit: saving it, its report, and its answer on the screen."""

from __future__ import annotations

import logging
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from bayesfoot.cli.options import FigureFile, Interval, PageFile, Sampling, TableFile
from bayesfoot.errors import InputError
from bayesfoot.files import claiming, plan_results

if TYPE_CHECKING:
    import xarray as xr

log = logging.getLogger(__name__)


class Analysis(Protocol):
    """Data and a model that are ready to sample."""

    @property
    def name(self) -> str: ...
    @property
    def data_hash(self) -> str: ...
    def sample(self, **settings: float | None) -> xr.DataTree: ...


@dataclass(frozen=True)
class Outputs:
    page: Path | None
    table: Path | None
    plot: Path | None
    interval: float

    def page_for(self, fit_path: Path) -> Path:
        return self.page or Path("reports") / f"{fit_path.stem}.html"


def report(
    fit: str,
    /,
    *,
    out: PageFile = None,
    table: TableFile = None,
    plot: FigureFile = None,
    interval: Interval = 0.9,
) -> None:
    """Draw a saved fit's report again, without sampling.

    Parameters
    ----------
    fit
        The netCDF file of a fit, or the bundled `aleague-2024`.
    """
    from bayesfoot.inference.fits import load_fit

    found, outputs = load_fit(fit, allow_unsound=True), Outputs(out, table, plot, interval)
    if out is None:
        plan_results(outputs.page_for(Path(fit)))
    _present(found, Path(fit), outputs)


def fit_and_report(
    analysis: Analysis, sampling: Sampling, out: Path | None, force: bool, outputs: Outputs
) -> None:
    from bayesfoot.inference.storage import check_destination, save_fit

    if out is None and ("/" in analysis.name or "\\" in analysis.name):
        raise InputError(f"The name '{analysis.name}' has a slash. Change it, or give --out.")
    path = out or Path("fits") / f"{analysis.name}.nc"
    page = outputs.page_for(path)
    if out is None:
        plan_results(path)
    if outputs.page is None:
        plan_results(page)
    with claiming(filter(None, (path, page, outputs.table, outputs.plot)), analysis.data_hash):
        check_destination(path, analysis.data_hash, force=force)
        fit = analysis.sample(**vars(sampling))
        path = save_fit(fit, path, force=force)
        log.info(f"Wrote {path}")
        _present(fit, path, outputs)


def _present(fit: xr.DataTree, path: Path, outputs: Outputs) -> None:
    from bayesfoot.cli.printing import draw, say, show
    from bayesfoot.inference.storage import require_sound
    from bayesfoot.reporting.pages.fit_report import build_report
    from bayesfoot.reporting.tables import with_intervals

    built = build_report(fit, outputs.interval)
    log.info(f"Wrote {built.write(outputs.page_for(path))}")
    require_sound(fit, path)  # its report says what went wrong, but its numbers go no further

    say()
    say(f"{fit.attrs['title']}: the {fit.attrs['model']} model", style="bold")
    say(fit.attrs["evidence"])
    say(f"Posterior means, with {outputs.interval * 100:g}% intervals.")
    say()
    show(with_intervals(built.headline))
    say()
    for line in built.remarks:
        say(line)
    if outputs.table:
        show(built.table, outputs.table)
    if outputs.plot:
        draw(built.figure, outputs.plot)
