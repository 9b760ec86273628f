"""A match's page for the coach, and its clips for the video room."""

import logging
import re
import shlex
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from bayesfoot.data.actions import SOON, SOON_FOR_A_GOAL
from bayesfoot.files import check_writable, plan_results
from bayesfoot.matchday import choices
from bayesfoot.matchday.build_up import phrase
from bayesfoot.matchday.clips import FATES, clock, goal_words, minute, turnover_words
from bayesfoot.matchday.findings import Statistic
from bayesfoot.matchday.passing import Passing
from bayesfoot.matchday.review import MatchReview
from bayesfoot.matchday.story import Story
from bayesfoot.reporting.figures import match as figures
from bayesfoot.reporting.pages.page import render, write_page
from bayesfoot.reporting.sportscode import period_starts, write_sportscode
from bayesfoot.reporting.tables import write_table

log = logging.getLogger(__name__)


def match_files(page: Path) -> tuple[Path, Path, Path]:
    """The page, and beside it the clips as CSV and as Sportscode XML."""
    clips = page.with_stem(f"{page.stem}-moments")
    return page, clips.with_suffix(".csv"), clips.with_suffix(".xml")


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
    name = re.sub(r"\W+", "-", f"match {review.match[:60]} {review.team[:60]}").lower()
    page, table, codes = files = match_files(Path(path or f"reports/{name}.html"))
    if path is None:  # a command has already planned any that it was given
        plan_results(*files)
    for result in files:
        check_writable(result)
    html, starts = match_page(review), period_starts(review.period_lengths, kick_offs)
    write_table(clips := review.moments, table, for_excel=True)
    write_sportscode(clips, starts, codes)
    write_page(html, page)
    log.info(f"Wrote {table} and {codes}")
    return files


def match_page(review: MatchReview) -> str:
    build_up, best = review.build_up, review.best_passes
    return render(
        "match.html",
        review=review,
        findings=review.unusual,
        story=_story(review.story) if review.story else None,
        best=None if best is None or best.empty else (best, figures.plot_listed_passes(best)),
        build_up=build_up,
        build_up_figure=figures.plot_build_up(build_up) if build_up and build_up.weakest else None,
        passing=_passing(review.passing) if review.passing else None,
        clock=clock,
        quoted=shlex.quote,
        minute=minute,
        called=choices.called,
        phrase=phrase,
        gauge=_gauge,
        fates=FATES,
    )


def _story(story: Story) -> dict[str, Any]:
    spells, incidents, us = story.spells, story.incidents, story.sides.index[0]
    # The periods run end to end, and a place along the timeline is a percentage.
    periods = spells.groupby("period").agg(start=("start", "min"), end=("end", "max"))
    lengths = periods["end"] - periods["start"]
    periods["before"] = lengths.cumsum() - lengths
    own = periods.reindex(incidents["period"])
    seconds = np.clip(incidents["time"].to_numpy(), own["start"], own["end"]) - own["start"]
    at = (100 * (own["before"] + seconds) / lengths.sum()).fillna(100).to_numpy()
    shots = story.luck.shots if story.luck else pd.DataFrame(columns=["x"])
    return {
        "spells": spells.assign(width=100 * (spells["end"] - spells["start"]) / lengths.sum()),
        "incidents": incidents.assign(at=at),
        "turnovers": [
            (lost, *turnover_words(lost, lost["team"] == us))
            for _, lost in story.turnovers.iterrows()
        ],
        "goals": [(goal, goal_words(goal, story)) for _, goal in story.goals.iterrows()],
        "shot_map": figures.plot_shots(shots, us) if shots["x"].notna().any() else None,
        "race": figures.plot_expected_goals(shots, us, periods) if len(shots) else None,
        "soon": (SOON, SOON_FOR_A_GOAL),
    }


def _passing(passing: Passing) -> dict[str, Any]:
    ledger = passing.ledger
    risked, better = choices.risked_most(ledger), choices.better_pass_on(ledger)
    return {
        "risked": (risked, figures.plot_listed_passes(risked)),
        "freeze_frames": [
            (one, figures.plot_freeze_frame(passing.ours.take([row]), one))
            for row, one in better.iterrows()
        ],
        "losses": ledger["cause"].value_counts().reindex(choices.CAUSES, fill_value=0),
        "space_figure": figures.plot_space(passing.conceded) if passing.conceded else None,
        "safe": choices.SAFE,
        "drawn": ledger.loc[risked.index.union(better.index).union(ledger["cause"].dropna().index)],
    }


def _gauge(statistic: Statistic) -> dict[str, str]:
    """Where the usual range and the match lie along a bar, as CSS lengths."""
    _, low, high = statistic.usual
    reach = max(1.2 * (high - low), 1.15 * abs(statistic.observed - (low + high) / 2), 1e-9)
    start, end, mark = (
        50 + 25 * (2 * x - low - high) / reach for x in (low, high, statistic.observed)
    )
    return {"start": f"{start:.1f}%", "width": f"{end - start:.1f}%", "mark": f"{mark:.1f}%"}
