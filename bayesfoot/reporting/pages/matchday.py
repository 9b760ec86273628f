"""The coach's pages on a match and on the next opponent, and their clips for the video room."""

import logging
import re
import shlex
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from bayesfoot.data import actions
from bayesfoot.files import check_writable, plan_results
from bayesfoot.matchday import passing
from bayesfoot.matchday.build_up import PHRASES
from bayesfoot.matchday.chances import Luck
from bayesfoot.matchday.clips import clock, minute
from bayesfoot.matchday.review import MatchReview
from bayesfoot.matchday.scouting import measures, players
from bayesfoot.matchday.scouting.report import ScoutReport
from bayesfoot.reporting.figures import matchday as figures
from bayesfoot.reporting.pages.page import render, write_page
from bayesfoot.reporting.sportscode import period_starts, write_sportscode
from bayesfoot.reporting.tables import write_table

log = logging.getLogger(__name__)


def write_match_report(
    review: MatchReview, path: str | Path | None = None, kick_offs: Sequence[float] | None = None
) -> tuple[Path, Path, Path]:
    """Write a match's page for the coach, and beside it the clips for the video room.

    Parameters
    ----------
    review
        What `match` returns.
    path
        Where to write the page. By default, reports/match-ID-TEAM.html.
    kick_offs
        The second of the video at which each period starts. By default they run end to end.

    Returns
    -------
    tuple of Path
        `NAME.html`, `NAME-moments.csv`, and `NAME-moments.xml` for Sportscode.
    """
    name = f"match {review.match[:60]} {review.team[:60]}"
    page, table, codes = _checked_files(path, name, "csv", "xml")
    starts, html = period_starts(review.period_lengths, kick_offs), match_page(review)
    write_table(clips := review.moments, table, for_excel=True)
    write_sportscode(clips, starts, codes)
    write_page(html, page)
    log.info(f"Wrote {table} and {codes}")
    return page, table, codes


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
    page, table = _checked_files(path, f"scout {report.team[:60]}", "csv")
    html = _render("scout.html", report=report, measures=measures, players=players)
    write_table(report.moments, table, for_excel=True)
    write_page(html, page)
    log.info(f"Wrote {table}")
    return page, table


def clip_files(page: Path, *endings: str) -> list[Path]:
    return [page.with_name(f"{page.stem}-moments.{ending}") for ending in endings]


def _checked_files(path: str | Path | None, name: str, *endings: str) -> list[Path]:
    """Return the page and its clips' files, once it is known that all of them may be written."""
    page = Path(path or f"reports/{re.sub(r'\W+', '-', name).lower()}.html")
    files = [page, *clip_files(page, *endings)]
    if path is None:  # a command has already planned any that it was given
        plan_results(*files)
    for file in files:
        check_writable(file)
    return files


def match_page(review: MatchReview) -> str:
    luck = Luck.of(review.story.shots, review.team) if review.story else None
    words = {"phrases": PHRASES, "quoted": shlex.quote, "called": passing.called}
    return _render("match.html", review=review, luck=luck, safe=passing.SAFE, **words)


def _render(template: str, **context: Any) -> str:
    shared = {"figures": figures, "limits": actions, "clock": clock, "minute": minute}
    return render(template, known=pd.notna, **shared, **context)
