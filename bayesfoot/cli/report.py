"""What the commands that fit share, and the command that draws a fit's report again.

Every path is checked before the work starts, so that no sampling is lost to a bad one.
"""

import logging
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from cyclopts import Parameter

import bayesfoot
from bayesfoot.cli import options
from bayesfoot.cli.options import FigureFile, Interval, PageFile, Sampling, TableFile
from bayesfoot.cli.printing import draw, say, show
from bayesfoot.errors import InputError
from bayesfoot.files import claiming, plan_results

log = logging.getLogger(__name__)


@Parameter(name="*")
@dataclass(frozen=True)
class Shown:
    """The options for a fit's own table and picture."""

    table: TableFile = None
    plot: FigureFile = None
    interval: Interval = 0.9


@Parameter(name="*")
@dataclass(frozen=True)
class Fitting(Shown):
    """The options of a command that samples, saves and reports."""

    out: options.FitFile = None
    "Where to save the fit. By default, in fits/ under the name of its data and model."
    report: PageFile = None
    "Where to write the report. By default, in reports/ under the fit's name."
    force: options.Force = False
    sampling: Sampling = Sampling()

    def run(self, analysis: Any) -> None:
        """A fit that fails its diagnostics is saved and gets its page, and then is an error."""
        from bayesfoot.inference.storage import check_destination

        path = self.out or default_path("fits", analysis.name, "nc")
        page = self.report or default_path("reports", path.stem, "html")
        with claiming(filter(None, (path, page, self.table, self.plot)), analysis.data_hash):
            check_destination(path, analysis.data_hash, force=self.force)
            fit = analysis.sample(**vars(self.sampling))
            saved = bayesfoot.save_fit(fit, path, force=self.force)
            log.info(f"Wrote {saved}")
            # A failed fit that was put beside a sound one leaves that one's page alone too.
            if saved != path:
                page = self.report or default_path("reports", saved.stem, "html")
            _report(fit, saved, page, self)


def report(fit: str, /, *, out: PageFile = None, shown: Shown = Shown()) -> None:
    """Draw a saved fit's report again, without sampling.

    Parameters
    ----------
    fit
        A saved fit, or a bundled one: `aleague-2024` or `worldcup-aleague`.
    out
        Where to write the report. By default, in reports/ under the fit's name.
    """
    found = bayesfoot.load_fit(fit, allow_unsound=True)
    _report(found, fit, out or default_path("reports", Path(fit).stem, "html"), shown)


def _report(fit: Any, called: str | Path, page: Path, shown: Shown) -> None:
    from bayesfoot.inference.storage import require_sound
    from bayesfoot.reporting.pages.fit_report import build_report
    from bayesfoot.reporting.pages.page import write_page

    report = build_report(fit, shown.interval)
    write_page(report.html, page)
    require_sound(fit, called)  # its page says what went wrong, but its numbers go no further
    if shown.table:
        show(report.table, shown.table)
    draw(shown.plot, lambda: report.figure)
    say()
    say(f"{fit.attrs['title']}: the {fit.attrs['model']} model", style="bold")
    say(fit.attrs["evidence"])
    say(f"Posterior means, with {shown.interval * 100:g}% intervals.")
    say()
    show(report.headline, folded=True)
    for line in ["", *report.remarks]:
        say(line)


def default_path(folder: str, name: str, ending: str) -> Path:
    if "/" in name or "\\" in name:
        raise InputError(
            f"The name '{name}' has a slash, so it can't name a file in {folder}/. "
            f"Change it, or say where to write the .{ending} file."
        )
    plan_results(path := Path(folder, f"{name}.{ending}"))
    return path
