"""What the commands that fit share, and the command that draws a fit's report again."""

from dataclasses import dataclass
from typing import Any

from cyclopts import Parameter

from bayesfoot.cli.options import (
    FigureFile,
    FitFile,
    Force,
    Interval,
    PageFile,
    Sampling,
    TableFile,
)
from bayesfoot.cli.printing import say, show


@Parameter(name="*")
@dataclass(frozen=True)
class Fitting:
    """The options of a command that samples, saves and reports."""

    out: FitFile = None
    "Where to save the fit. By default, in fits/ under the name of its data and model."
    report: PageFile = None
    "Where to write the report. By default, in reports/ under the fit's name."
    table: TableFile = None
    plot: FigureFile = None
    interval: Interval = 0.9
    force: Force = False
    sampling: Sampling = Sampling()

    def run(self, analysis: Any) -> None:
        from bayesfoot.reporting.outputs import Outputs, fit_and_report

        outputs = Outputs(self.report, self.table, self.plot, self.interval)
        done = fit_and_report(analysis, self.out, outputs, force=self.force, **vars(self.sampling))
        print_answer(*done, self.interval)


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
        A saved fit, or a bundled one: `aleague-2024` or `worldcup-aleague`.
    out
        Where to write the report. By default, in reports/ under the fit's name.
    """
    from bayesfoot.reporting.outputs import Outputs, report_again

    print_answer(*report_again(fit, Outputs(out, table, plot, interval)), interval)


def print_answer(fit: Any, report: Any, interval: float) -> None:
    say()
    say(f"{fit.attrs['title']}: the {fit.attrs['model']} model", style="bold")
    say(fit.attrs["evidence"])
    say(f"Posterior means, with {interval * 100:g}% intervals.")
    say()
    show(report.headline, folded=True)
    for line in ["", *report.remarks]:
        say(line)
