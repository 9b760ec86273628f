"""The page on the next opponent, and its clips for the video room."""

import logging
import re
from pathlib import Path

import pandas as pd

from bayesfoot.data.actions import FROM_A_CROSS, SAME_ATTACK
from bayesfoot.files import check_writable, plan_results
from bayesfoot.matchday.scouting import measures, players
from bayesfoot.matchday.scouting.report import ScoutReport
from bayesfoot.reporting.figures.scouting import plot_network, plot_zones
from bayesfoot.reporting.pages.page import render, write_page
from bayesfoot.reporting.tables import write_table

log = logging.getLogger(__name__)

RECENT = 6  # matches


def scout_files(page: Path) -> tuple[Path, Path]:
    return page, page.with_name(f"{page.stem}-moments.csv")


def write_scout_report(report: ScoutReport, path: str | Path | None = None) -> tuple[Path, Path]:
    """Write the page on the next opponent, and beside it the clips for the video room.

    Parameters
    ----------
    report
        What `scout` returns.
    path
        Where to write the page. By default, reports/scout-TEAM.html.

    Returns
    -------
    tuple of Path
        `NAME.html` and `NAME-moments.csv`.
    """
    name = re.sub(r"\W+", "-", f"scout {report.team[:60]}").lower()
    page, table = files = scout_files(Path(path or f"reports/{name}.html"))
    if path is None:  # a command has already planned any that it was given
        plan_results(*files)
    for result in files:
        check_writable(result)
    html = scout_page(report)
    write_table(report.moments, table, for_excel=True)
    write_page(html, page)
    log.info(f"Wrote {table}")
    return files


def scout_page(report: ScoutReport) -> str:
    shares = report.shares
    has_zones = shares.index.astype(str).str.match(r"lost_-?\d").any()
    return render(
        "scout.html",
        report=report,
        measures=measures.MEASURES,
        network=plot_network(report.network) if report.network else None,
        zones={way: plot_zones(shares, way) for way in ("lost", "won") if has_zones},
        recent=report.matches.head(RECENT),
        most_named=players.MOST_NAMED,
        long_pass=measures.LONG_PASS,
        at_once=FROM_A_CROSS,
        soon=SAME_ATTACK,
        known=pd.notna,
        along=_along,
    )


def _along(share: float, row: pd.Series) -> float:
    """Per cent of the way along a bar that spans the league's teams and this one's interval."""
    least, most = min(row["least"], row["share_low"]), max(row["most"], row["share_high"])
    return round(2 + 96 * (share - least) / max(most - least, 1e-9), 1)
