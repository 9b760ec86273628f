"""The commands that set models, leagues or teams against each other."""

from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Parameter, validators

from bayesfoot.cli.options import (
    FigureFile,
    Fixtures,
    Interval,
    Names,
    PageFile,
    Paths,
    Provider,
    Sampling,
    Seed,
    Since,
    TableFile,
    Until,
)

Positive = Annotated[int, Parameter(validator=validators.Number(gte=1))]


def compare(
    *,
    league: str | None = None,
    events: Paths = None,
    provider: Provider = None,
    fixtures: Fixtures = None,
    since: Since = None,
    until: Until = None,
    models: Names = None,
    out: TableFile = None,
    report: PageFile = None,
    plot: FigureFile = None,
    sampling: Sampling = Sampling(),
) -> None:
    """Rank Markov and classical distributions of possession length, by leave-one-out prediction.

    Parameters
    ----------
    league
        A bundled league (see `bayesfoot leagues`). With --events, only a name for the report.
    events
        Your own files, folders or zips of events.
    models
        Two or more of simple, adjusted, mixture, poisson, negative-binomial, pareto and benford,
        or your edited TOML files. By default, all seven.
    report
        Where to write the report. By default, reports/NAME-compare.html.
    """
    from bayesfoot.possession.data import gather_data
    from bayesfoot.possession.dates import Dates

    evidence = gather_data(league, events, provider, fixtures).within(Dates.of(since, until))

    from bayesfoot.cli.printing import draw, say, show
    from bayesfoot.cli.report import default_path
    from bayesfoot.possession.lengths.comparison import compare_distributions
    from bayesfoot.reporting.pages.comparison import comparison_report
    from bayesfoot.reporting.pages.page import write_page

    page = report or default_path("reports", f"{evidence.name}-compare", "html")
    comparison = compare_distributions(evidence, models, **vars(sampling))
    built = comparison_report(comparison)
    write_page(built.html, page)
    if plot:
        draw(built.figure, plot)
    say(f"{evidence.title}: distributions of possession length, best first", style="bold")
    say(comparison.sentence)
    say()
    show(built.table, out)
    for line in ["", *built.remarks]:
        say(line)
    comparison.require_sound()


def contrast(
    fits: list[Path],
    /,
    *,
    teams: Names = None,
    out: TableFile = None,
    pairs: TableFile = None,
    plot: FigureFile = None,
    interval: Interval = 0.9,
) -> None:
    """Set leagues or teams side by side, with the probability that one exceeds another.

    Parameters
    ----------
    fits
        Saved fits of possession, or bundled leagues of 2017-18, such as `epl-2017`.
    teams
        Contrast these teams, from whichever fits hold them, instead of the leagues. A team that
        was split stands for its spells, which are the default for one such fit.
    pairs
        Write the differences between every two here, instead of printing their probabilities.
    """
    from bayesfoot.cli.printing import draw, say, show
    from bayesfoot.possession.answers.contrasts import Contrast
    from bayesfoot.reporting.tables import with_intervals

    found = Contrast.of(fits, teams)
    table, differences = found.table(interval), found.differences(interval)
    if not out:
        of_teams = teams or len(fits) == 1
        subject = "Each team against its league's average" if of_teams else "Means over the teams"
        say(f"{subject}, with {interval * 100:g}% intervals", style="bold")
    show(table if out else with_intervals(table), out)
    if pairs:
        show(differences, pairs)
    elif not out:
        say()
        say("The probability that the first exceeds the second", style="bold")
        chances = differences.pivot_table("p_higher", ["first", "second"], "quantity", sort=False)
        show(chances.reset_index())
    if plot:
        from bayesfoot.reporting.figures.leagues import plot_contrast

        draw(plot_contrast(found, interval), plot)


def standings(
    fit: Path,
    /,
    *,
    positions: Path | None = None,
    out: TableFile = None,
    plot: FigureFile = None,
    interval: Interval = 0.9,
) -> None:
    """Set a fit's p_k and p_s against the final league table.

    Parameters
    ----------
    fit
        A saved fit of possession, or a bundled league of 2017-18, such as `epl-2017`.
    positions
        A table with the columns team and position. By default they follow from the fit's scores.
    """
    from bayesfoot.cli.printing import draw, say, show
    from bayesfoot.possession.answers.standings import Standings
    from bayesfoot.reporting.tables import with_intervals

    found = Standings.of(fit, positions)
    table = found.table(interval)
    say(f"{found.title}: ranks by p_k and p_s, with {interval * 100:g}% intervals", style="bold")
    say(found.basis)
    say()
    show(table if out else with_intervals(table), out)
    say()
    say("Rank correlation with the table (+1: the higher the rate, the better the finish)", "bold")
    show(with_intervals(found.correlations(interval)))
    if plot:
        from bayesfoot.reporting.figures.leagues import plot_standings

        draw(plot_standings(found, interval), plot)


def simulate(
    fit: Path,
    team: str,
    opponent: str,
    /,
    *,
    venue: Literal["home", "away", "neutral"] = "neutral",
    minute: float = 0,
    score: tuple[int, int] = (0, 0),
    long: Positive = 10,
    out: TableFile = None,
    plot: FigureFile = None,
    interval: Interval = 0.9,
    seed: Seed = None,
) -> None:
    """Simulate a match: who wins, and each side's goals, shots and possessions.

    Parameters
    ----------
    fit
        A saved fit of possession, or a bundled league of 2017-18, such as `epl-2017`.
    team
        One of the fit's teams.
    opponent
        Another.
    venue
        Where TEAM plays. The fit must know its matches' home sides.
    minute
        Start at this minute of the match.
    score
        Start from this score, with TEAM's goals first.
    long
        The fewest actions in a long possession.
    """
    from bayesfoot.cli.printing import draw, say, show
    from bayesfoot.possession.simulation.matches import match_table, simulate_matches
    from bayesfoot.reporting.tables import with_intervals

    matches = simulate_matches(
        fit, team, opponent, venue=venue, minute=minute, score=score, long=long, seed=seed
    )
    table = match_table(matches, interval)
    if out:
        show(table, out)
    else:
        (ours, theirs), (wins, losses) = table["team"], table["p_win"]
        say(matches.attrs["title"], style="bold")
        say(f"{ours} win {wins:.0%}, draw {table['p_draw'][0]:.0%}, {theirs} win {losses:.0%}.")
        say(
            f"Means of {matches.sizes['match']:,} simulated matches, with {interval * 100:g}% "
            f"intervals. A long possession has {long} actions or more."
            + " The goals are the final score, and the rest is what is still to come."
            * bool(minute)
        )
        say()
        show(with_intervals(table.drop(columns=["p_win", "p_draw"])))
    if plot:
        from bayesfoot.reporting.figures.simulation import plot_matches

        draw(plot_matches(matches, interval), plot)


def forecast(
    fit: Path,
    /,
    *,
    fixtures: Path | None = None,
    by: Literal["match", "team"] = "match",
    top: Positive = 4,
    bottom: Positive = 3,
    out: TableFile = None,
    plot: FigureFile = None,
    interval: Interval = 0.9,
    seed: Seed = None,
) -> None:
    """Forecast the matches to come, or the final table.

    Parameters
    ----------
    fit
        A saved fit of possession, to the season so far.
    fixtures
        A table with the columns home and away. By default, what is left of a double round robin.
    by
        A row for each match, or for each team.
    top
        How many places p_top is of.
    bottom
        How many places p_bottom is of.
    plot
        Draw each team's chance of each final place here.
    """
    from bayesfoot.cli.printing import draw, say, show
    from bayesfoot.possession.simulation.season import Forecast
    from bayesfoot.reporting.tables import with_intervals

    found = Forecast.of(fit, fixtures, seed)
    table = found.matches() if by == "match" else found.table(top, bottom, interval)
    if not out:
        say(found.title, style="bold")
        if by == "team":
            say(
                f"With {interval * 100:g}% intervals, and the chances of finishing first, in the "
                f"top {top} and in the bottom {bottom}."
            )
        say()
    show(table if out else with_intervals(table), out)
    if plot:
        from bayesfoot.reporting.figures.simulation import plot_forecast

        draw(plot_forecast(found), plot)
