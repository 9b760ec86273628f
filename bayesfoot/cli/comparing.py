"""The commands that set models, leagues or teams against each other."""

from pathlib import Path
from typing import Literal

import bayesfoot
from bayesfoot.cli import options
from bayesfoot.cli.options import Names, Positive, Sampling, TableFile
from bayesfoot.cli.printing import Results, SeededResults, draw, say, show
from bayesfoot.cli.report import default_path


def compare(
    *,
    league: str | None = None,
    events: options.Paths = None,
    reading: options.Reading = options.Reading(),
    models: Names = None,
    out: TableFile = None,
    report: options.PageFile = None,
    plot: options.FigureFile = None,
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

    dates = Dates.of(reading.since, reading.until)
    evidence = gather_data(league, events, reading.provider, reading.fixtures).within(dates)

    from bayesfoot.possession.lengths.comparison import compare_distributions
    from bayesfoot.reporting.pages.comparison import comparison_report
    from bayesfoot.reporting.pages.page import write_page

    page = report or default_path("reports", f"{evidence.name}-compare", "html")
    comparison = compare_distributions(evidence, models, **vars(sampling))
    built = comparison_report(comparison)
    write_page(built.html, page)
    draw(plot, lambda: built.figure)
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
    pairs: TableFile = None,
    results: Results = Results(),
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
    found = bayesfoot.Contrast.of(fits, teams)
    table, differences = found.table(results.interval), found.differences(results.interval)
    of_teams = teams or len(fits) == 1
    results.show(
        table, "Each team against its league's average" if of_teams else "Means over the teams"
    )
    if pairs:
        show(differences, pairs)
    elif not results.out:
        say()
        say("The probability that the first exceeds the second", style="bold")
        chances = differences.pivot_table("p_higher", ["first", "second"], "quantity", sort=False)
        show(chances.reset_index())
    draw(results.plot, lambda: bayesfoot.plot_contrast(found, results.interval))


def standings(fit: Path, /, *, positions: Path | None = None, results: Results = Results()) -> None:
    """Set a fit's p_k and p_s against the final league table.

    Parameters
    ----------
    fit
        A saved fit of possession, or a bundled league of 2017-18, such as `epl-2017`.
    positions
        A table with the columns team and position. By default they follow from the fit's scores.
    """
    found = bayesfoot.Standings.of(fit, positions)
    results.show(found.table(results.interval), f"{found.title}: ranks by p_k and p_s", found.basis)
    say()
    say("Rank correlation with the table (+1: the higher the rate, the better the finish)", "bold")
    show(found.correlations(results.interval), folded=True)
    draw(results.plot, lambda: bayesfoot.plot_standings(found, results.interval))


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
    results: SeededResults = SeededResults(),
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
    from bayesfoot.possession.simulation.matches import match_table

    matches = bayesfoot.simulate_matches(
        fit, team, opponent, venue=venue, minute=minute, score=score, long=long, seed=results.seed
    )
    table = match_table(matches, results.interval)
    (ours, theirs), (wins, losses) = table["team"], table["p_win"]
    results.show(
        table,
        matches.attrs["title"],
        f"{ours} win {wins:.0%}, draw {table['p_draw'][0]:.0%}, {theirs} win {losses:.0%}.",
        f"Means of {matches.sizes['match']:,} simulated matches. "
        f"A long possession has {long} actions or more.",
        *["The goals are the final score, and the rest is what is still to come."] * bool(minute),
        omit=["p_win", "p_draw"],
    )
    draw(results.plot, lambda: bayesfoot.plot_matches(matches, results.interval))


def forecast(
    fit: Path,
    /,
    *,
    fixtures: Path | None = None,
    by: Literal["match", "team"] = "match",
    top: Positive = 4,
    bottom: Positive = 3,
    results: SeededResults = SeededResults(),
) -> None:
    """Forecast the matches to come, or the final table.

    The picture is of each team's chance of each final place.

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
    """
    found = bayesfoot.Forecast.of(fit, fixtures, results.seed)
    if by == "team":
        note = f"The chances are of finishing first, in the top {top} and in the bottom {bottom}."
        results.show(found.table(top, bottom, results.interval), found.title, note)
    else:
        if not results.out:
            say(found.title, style="bold")
        show(found.matches(), results.out)
    draw(results.plot, lambda: bayesfoot.plot_forecast(found))
