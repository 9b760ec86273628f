"""The commands about possession."""

from pathlib import Path

from bayesfoot.cli.options import (
    FigureFile,
    FitFile,
    Fixtures,
    Force,
    Interval,
    PageFile,
    Paths,
    Provider,
    Sampling,
    TableFile,
)
from bayesfoot.cli.report import print_answer


def leagues(*, out: TableFile = None) -> None:
    """List the bundled leagues, with their evidence and its source."""
    import bayesfoot
    from bayesfoot.cli.printing import show

    show(bayesfoot.leagues(), out)


def possessions(
    events: list[Path],
    /,
    *,
    provider: Provider = None,
    fixtures: Fixtures = None,
    out: TableFile = None,
) -> None:
    """Cut events into possessions.

    Parameters
    ----------
    events
        Files, folders or zips of events.
    """
    import bayesfoot
    from bayesfoot.cli.printing import show

    show(bayesfoot.possessions(events, provider, fixtures=fixtures), out)


def fit(
    *,
    league: str | None = None,
    events: Paths = None,
    provider: Provider = None,
    fixtures: Fixtures = None,
    model: str | None = None,
    team: str | None = None,
    out: FitFile = None,
    report: PageFile = None,
    table: TableFile = None,
    plot: FigureFile = None,
    interval: Interval = 0.9,
    force: Force = False,
    sampling: Sampling = Sampling(),
) -> None:
    """Fit a possession model, check it, and write its report.

    Parameters
    ----------
    league
        A bundled league (see `bayesfoot leagues`). With --events, only a name for the fit.
    events
        Your own files, folders or zips of events.
    model
        `mixture` (the default for events), `adjusted`, `simple`; an automaton: `zones`,
        `positional`, `divided`, `players`; or your own TOML file.
    team
        The team whose players are the states, for --model players.
    out
        Where to save the fit. By default, fits/NAME.nc.
    report
        Where to write the report. By default, in reports/ under the fit's name.
    """
    from bayesfoot.possession.fitting import PossessionAnalysis

    analysis = PossessionAnalysis.of(model, league, events, provider, team, fixtures)

    from bayesfoot.reporting.outputs import Outputs, fit_and_report

    outputs = Outputs(report, table, plot, interval)
    print_answer(*fit_and_report(analysis, out, outputs, force=force, **vars(sampling)), interval)
