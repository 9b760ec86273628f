"""The command that draws a fit's report again, and any fit's answer on the screen."""

from typing import TYPE_CHECKING

from bayesfoot.cli.options import FigureFile, Interval, PageFile, TableFile

if TYPE_CHECKING:
    import xarray as xr

    from bayesfoot.reporting.pages.page import Report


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


def print_answer(fit: "xr.DataTree", report: "Report", interval: float) -> None:
    from bayesfoot.cli.printing import say, show
    from bayesfoot.reporting.tables import with_intervals

    say()
    say(f"{fit.attrs['title']}: the {fit.attrs['model']} model", style="bold")
    say(fit.attrs["evidence"])
    say(f"Posterior means, with {interval * 100:g}% intervals.")
    say()
    show(with_intervals(report.headline))
    say()
    for line in report.remarks:
        say(line)
