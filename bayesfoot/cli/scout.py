"""The command that writes the page on the next opponent."""

from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Parameter

from bayesfoot.cli.options import Fixtures, PageFile, Provider, Seed, Until
from bayesfoot.files import plan_results


def scout(
    team: str,
    /,
    *,
    events: Annotated[list[Path], Parameter(consume_multiple=(1, None))],
    last: int | None = None,
    since: str | None = None,
    until: Until = None,
    us: str | None = None,
    venue: Literal["home", "away", "neutral"] = "neutral",
    fit: str | None = None,
    provider: Provider = None,
    fixtures: Fixtures = None,
    seed: Seed = None,
    out: PageFile = None,
) -> None:
    """Write one page on the next opponent, and its clips for the video room.

    Parameters
    ----------
    team
        The opponent.
    events
        Its matches, with as many of the league's others as you have: files, folders or zips.
    last
        Describe it by its last so many matches. The other teams keep all of theirs.
    since
        Describe it by its matches from this day on, such as 2018-01-01.
    us
        Our own team, to add the chances of the result.
    venue
        Where we play.
    fit
        The possession fit for that forecast. By default, a bundled league's, or one is sampled.
    out
        Where to write the page; reports/scout-TEAM.html by default. The clips go beside it.
    """
    import bayesfoot
    from bayesfoot.cli.printing import say
    from bayesfoot.reporting.pages.matchday import clip_files

    if out:
        plan_results(*clip_files(out, "csv"))
    report = bayesfoot.scout(
        team,
        events,
        last=last,
        since=since,
        until=until,
        us=us,
        venue=venue,
        fit=fit,
        provider=provider,
        fixtures=fixtures,
        seed=seed or 0,
    )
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
