"""The report of a fit of the pass model for events."""

import xarray as xr

from bayesfoot.passing.models.events.summary import per_hundred, spread_table, team_table
from bayesfoot.passing.scoring.record import check
from bayesfoot.reporting.figures import event_model as figures
from bayesfoot.reporting.pages.fit_page import render_fit
from bayesfoot.reporting.pages.page import Report
from bayesfoot.reporting.pages.passes import check_names, check_summary
from bayesfoot.reporting.tables import with_intervals


def event_report(fit: xr.DataTree, interval: float) -> Report:
    table, teams, checks = spread_table(fit, interval), team_table(fit, interval), check(fit)
    named, is_team = checks.assign(check=check_names(checks)), checks["measure"] == "team"
    headline, figure = with_intervals(table), figures.plot_teams(teams)
    findings = {"spreads": _spreads(fit), "checks": check_summary(checks)}
    html = render_fit(
        "passes_events.html",
        fit,
        interval,
        headline=headline,
        findings=findings,
        surface=figures.plot_surface(fit["surface"].to_dataset()),
        fewest=figures.FEWEST,
        teams=figure,
        completions=figures.plot_checks(named[~is_team]),
        checks=named[~is_team],
        team_checks=checks[is_team],
    )
    return Report(html, table, headline, figure, list(findings.values()))


def _spreads(fit: xr.DataTree) -> str:
    by_position = per_hundred(fit, "sd_passer").mean(axis=0)
    places = fit["posterior"].indexes["position"].get_indexer(fit["players"]["position"].to_numpy())
    team, opponent = (per_hundred(fit, name).mean() for name in ("sd_team", "sd_opponent"))
    after, before = (xr.ufuncs.log(fit[group]["sd_passer"]) for group in ("posterior", "prior"))
    is_prior = bool((after.var(["chain", "draw"]) > before.var() / 2).all())
    return "These passes are too few to tell players apart, so the priors decide. " * is_prior + (
        f"In 100 typical passes, one standard deviation is about {by_position[places].mean():.1f} "
        f"completions between passers of one position, {team:.1f} between teams, and "
        f"{opponent:.1f} between opponents."
    )
