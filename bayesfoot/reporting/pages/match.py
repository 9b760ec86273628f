"""A match's page for the coach, and its moments for the video room."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from bayesfoot.files import check_writable, replacing
from bayesfoot.matchday import choices
from bayesfoot.matchday.build_up import phrase
from bayesfoot.matchday.clips import clock
from bayesfoot.matchday.findings import CLEAR, LIKELY, Question, leading
from bayesfoot.matchday.passing import Passing
from bayesfoot.matchday.review import MatchReview
from bayesfoot.reporting.figures import match as figures
from bayesfoot.reporting.pages.page import render
from bayesfoot.reporting.sportscode import period_starts, write_sportscode
from bayesfoot.reporting.tables import write_table


def match_files(page: Path) -> tuple[Path, Path, Path]:
    """The page, and beside it the moments as CSV and as Sportscode XML."""
    moments = page.with_stem(f"{page.stem}-moments")
    return page, moments.with_suffix(".csv"), moments.with_suffix(".xml")


def write_match_report(
    review: MatchReview, path: str | Path, kick_offs: Sequence[float] | None = None
) -> tuple[Path, Path, Path]:
    """Writes `match_files`. `kick_offs` are the seconds at which the periods start in the video."""
    page, table, codes = match_files(Path(path))
    for result in (page, table, codes):
        check_writable(result)
    html, starts = match_page(review), period_starts(review.period_lengths, kick_offs)
    moments = review.moments
    write_table(moments, table)
    write_sportscode(moments, starts, codes)
    with replacing(page) as scratch:
        scratch.write_text(html, encoding="utf-8")
    return page, table, codes


def match_page(review: MatchReview) -> str:
    build_up = review.build_up
    return render(
        "match.html",
        review=review,
        findings=leading(review.asked),
        marks={"clear": CLEAR, "likely": LIKELY},
        build_up=build_up,
        build_up_figure=figures.plot_build_up(build_up) if build_up else None,
        passing=_passing(review.passing) if review.passing else None,
        clock=clock,
        phrase=phrase,
        gauge=_gauge,
    )


def _passing(passing: Passing) -> dict[str, Any]:
    ledger = passing.ledger
    listed = {"gained": choices.gained_most(ledger), "risked": choices.risked_most(ledger)}
    return {
        **{name: (rows, figures.plot_listed_passes(rows)) for name, rows in listed.items()},
        "freeze_frames": [
            (one, figures.plot_freeze_frame(passing.ours.take([row]), one))
            for row, one in choices.better_pass_on(ledger).iterrows()
        ],
        "losses": {cause: ledger[ledger["cause"] == cause] for cause in choices.CAUSES},
        "losses_figure": figures.plot_losses(ledger),
        "space_figure": figures.plot_space(passing.conceded) if passing.conceded else None,
        "safe": choices.SAFE,
    }


def _gauge(question: Question) -> dict[str, str]:
    """Where the usual range and the match lie along a bar, as CSS lengths."""
    _, low, high = question.expected
    reach = max(1.2 * (high - low), 1.15 * abs(question.observed - (low + high) / 2), 1e-9)
    start, end, mark = (
        50 + 25 * (2 * x - low - high) / reach for x in (low, high, question.observed)
    )
    return {"start": f"{start:.1f}%", "width": f"{end - start:.1f}%", "mark": f"{mark:.1f}%"}
