"""The command that writes one match's report."""

import logging
import shlex
from dataclasses import replace
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from bayesfoot.cli.options import Fixtures, Names, PageFile, Paths, Provider, Seed, TableFile
from bayesfoot.files import plan_results

log = logging.getLogger(__name__)

Seconds = Annotated[list[float] | None, Parameter(consume_multiple=(1, None))]


def match(
    *,
    events: Paths = None,
    tracking: Paths = None,
    kicks: Paths = None,
    team: str | None = None,
    match: str | None = None,
    league: str | None = None,
    fit: Names = None,
    provider: Provider = None,
    fixtures: Fixtures = None,
    by_shirt: bool = False,
    shirts: Path | None = None,
    kick_offs: Seconds = None,
    seed: Seed = None,
    out: PageFile = None,
    table: TableFile = None,
) -> None:
    """Write one match's report for a coach, and its clips for the video room.

    Parameters
    ----------
    events
        The match's events: a file, a folder or a zip. Any freeze frames with them are used.
    tracking
        Its tracking, with any metadata, to judge single passes, space and players.
    kicks
        A kick table, in place of tracking. It may also stand alone.
    team
        Whose report it is. By default, the first team in the files.
    match
        Which match, where the files hold several.
    league
        The bundled league that the match belongs to. By default, one that has its id or its date.
    fit
        Your own fits in place of the bundled ones: of possession, zones, passes or value.
    by_shirt
        Pair the events' and the tracking's players by shirt number, where their ids differ.
    shirts
        A table of `player, shirt` for a file that has no shirt numbers. Implies --by-shirt.
    kick_offs
        The second of the video at which each period starts. By default they run end to end.
    out
        Where to write the page; reports/match-ID-TEAM.html by default. The clips go beside it.
    table
        Also write every question that was asked here, as CSV, Parquet, JSON or xlsx.
    """
    import bayesfoot
    from bayesfoot.cli.printing import say, show
    from bayesfoot.matchday.clips import minute
    from bayesfoot.matchday.passing import called
    from bayesfoot.reporting.pages.matchday import clip_files
    from bayesfoot.reporting.sportscode import check_kick_offs

    check_kick_offs(kick_offs or ())
    if out:
        plan_results(*clip_files(out, "csv", "xml"))
    review = bayesfoot.match(
        events,
        tracking=tracking,
        kicks=kicks,
        team=team,
        match=match,
        league=league,
        fits=fit or (),
        provider=provider,
        fixtures=fixtures,
        by_shirt=by_shirt,
        shirts=shirts,
        seed=seed or 0,
    )
    files = {"events": events, "tracking": tracking, "shirts": shirts and [shirts]}
    extraction = [f"--{name}={path}" for name, paths in files.items() for path in paths or ()]
    extraction += ["--by-shirt"] * by_shirt + [f"--provider={provider}"] * bool(provider)
    board = shlex.join(["bayesfoot", "board", *map(str, kicks or extraction)])
    bayesfoot.write_match_report(replace(review, board=board), out, kick_offs)
    if table:
        show(review.questions, table)
    if team is None:
        log.info(f"This is from the side of {review.team}; --team chooses the other.")
    say(review.result, style="bold")
    for one in review.story.decisive.itertuples() if review.story else ():
        who = f"{called(one.player, 'A player')}, {'for' if one.is_goal else 'of'} {one.team}"
        say(f"{minute(one.period, one.time)}' {who}. {one.kind}. {one.account}")
    for finding in review.findings.itertuples():
        say(f"{finding.finding} {finding.evidence}")
    if review.findings.empty:
        say(review.verdict)
    for question in review.play or ():
        if not question.knows_team:
            say(question.evidence)
