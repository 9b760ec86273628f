"""The commands that write the coach's pages, on one match and on the next opponent."""

import logging
import shlex
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Parameter

import bayesfoot
from bayesfoot.cli.options import Fixtures, Names, PageFile, Paths, Provider, Seed, TableFile
from bayesfoot.cli.printing import say, show
from bayesfoot.files import plan_results

log = logging.getLogger(__name__)

Seconds = Annotated[list[float] | None, Parameter(consume_multiple=(1, None))]


@Parameter(name="*")
@dataclass(frozen=True, kw_only=True)
class Reviewing:
    """The arguments of `bayesfoot.match`."""

    events: Paths = None
    "The match's events: a file, a folder or a zip. Any freeze frames with them are used."
    tracking: Paths = None
    "Its tracking, with any metadata, to judge single passes, space and players."
    kicks: Paths = None
    "A kick table, in place of tracking. It may also stand alone."
    team: str | None = None
    "Whose report it is. By default, the first team in the files."
    match: str | None = None
    "Which match, where the files hold several."
    league: str | None = None
    "The bundled league that the match belongs to. By default, one that has its id or its date."
    provider: Provider = None
    fixtures: Fixtures = None
    by_shirt: bool = False
    "Pair the events' and the tracking's players by shirt number, where their ids differ."
    shirts: Path | None = None
    "A table of `player, shirt` for a file that has no shirt numbers. Implies --by-shirt."
    seed: Seed = 0

    @property
    def board(self) -> str:
        """The command that opens the same passes on the board."""
        paths = [f"--events={path}" for path in self.events or ()]
        paths += [f"--tracking={path}" for path in self.tracking or ()]
        named = {"shirts": self.shirts, "provider": self.provider}
        flags = [f"--{name}={value}" for name, value in named.items() if value]
        extraction = paths + flags + ["--by-shirt"] * self.by_shirt
        return shlex.join(["bayesfoot", "board", *map(str, self.kicks or extraction)])


def match(
    *,
    given: Reviewing = Reviewing(),
    fit: Names = None,
    kick_offs: Seconds = None,
    out: PageFile = None,
    table: TableFile = None,
) -> None:
    """Write one match's report for a coach, and its clips for the video room.

    Parameters
    ----------
    fit
        Your own fits in place of the bundled ones: of possession, zones, passes or value.
    kick_offs
        The second of the video at which each period starts. By default they run end to end.
    out
        Where to write the page; reports/match-ID-TEAM.html by default. The clips go beside it.
    table
        Also write every question that was asked here, as CSV, Parquet, JSON or xlsx.
    """
    from bayesfoot.matchday.clips import minute
    from bayesfoot.matchday.passing import called
    from bayesfoot.reporting.pages.matchday import clip_files
    from bayesfoot.reporting.sportscode import check_kick_offs

    check_kick_offs(kick_offs or ())
    if out:
        plan_results(*clip_files(out, "csv", "xml"))
    review = bayesfoot.match(**vars(given), fits=fit or ())
    bayesfoot.write_match_report(replace(review, board=given.board), out, kick_offs)
    if table:
        show(review.questions, table)
    if given.team is None:
        log.info(f"This is from the side of {review.team}; --team chooses the other.")
    say(review.result, style="bold")
    for one in review.story.told.itertuples() if review.story else ():
        who = called(one.player, "A player") + (
            f", {one.score}" if one.is_goal else f" of {one.team}"
        )
        say(f"{minute(one.period, one.time)}' {who}. {one.kind}. {one.account}")
    for finding in review.findings.itertuples():
        say(f"{finding.finding} {finding.evidence}")
    if review.findings.empty:
        say(review.verdict)
    for question in review.play or ():
        if not question.knows_team:
            say(question.evidence)


@Parameter(name="*")
@dataclass(frozen=True, kw_only=True)
class Scouting:
    """The arguments of `bayesfoot.scout`."""

    events: Annotated[list[Path], Parameter(consume_multiple=(1, None))]
    "Its matches, with as many of the league's others as you have: files, folders or zips."
    last: int | None = None
    "Describe it by its last so many matches. The other teams keep all of theirs."
    since: str | None = None
    "Describe it by its matches from this day on, such as 2018-01-01."
    until: str | None = None
    "Write the report as on this day, which is included: no team's later match is used."
    us: str | None = None
    "Our own team, to add the chances of the result."
    venue: Literal["home", "away", "neutral"] = "neutral"
    "Where we play."
    fit: str | None = None
    "The possession fit for that forecast. By default, a bundled league's, or one is sampled."
    provider: Provider = None
    fixtures: Fixtures = None
    seed: Seed = 0


def scout(team: str, /, *, given: Scouting, out: PageFile = None) -> None:
    """Write one page on the next opponent, and its clips for the video room.

    Parameters
    ----------
    team
        The opponent.
    out
        Where to write the page; reports/scout-TEAM.html by default. The clips go beside it.
    """
    from bayesfoot.reporting.pages.matchday import clip_files

    if out:
        plan_results(*clip_files(out, "csv"))
    report = bayesfoot.scout(team, **vars(given))
    bayesfoot.write_scout_report(report, out)
    say(f"{report.team}, set against {report.yardstick}", style="bold")
    for one in report.traits.itertuples():
        say(
            f"{one.trait}: {one.share:.1%} ({one.share_low:.1%} to {one.share_high:.1%}), "
            f"against {one.league:.1%}."
        )
    if report.traits.empty:
        say("Nothing surely sets them apart.")
    if (forecast := report.forecast) is not None:
        win, lose = forecast["p_win"]
        say(f"{forecast['team'][0]} win {win:.0%}, draw {1 - win - lose:.0%} and lose {lose:.0%}.")
