"""The reports of the fits of passes: the answer, then scores and checks."""

from collections.abc import Callable
from typing import Any

import pandas as pd
import xarray as xr

from bayesfoot.data.kicks.columns import POSITIONS
from bayesfoot.inference.storage import spec_of
from bayesfoot.passing.fits import PUBLISHED, parameter_table, pass_model
from bayesfoot.passing.models.events.summary import per_hundred, spread_table, team_table
from bayesfoot.passing.models.meant.model import MeantPosterior
from bayesfoot.passing.models.struck.model import StruckPosterior
from bayesfoot.passing.scoring import HELD_OUT, Scorecard, check, recorded, scorecard_of
from bayesfoot.reporting.figures import pass_fit as figures
from bayesfoot.reporting.pages.page import Report, check_summary
from bayesfoot.reporting.tables import with_intervals

# A family's own template, which extends passes.html, and its main figure.
OWN_PARTS: dict[type, tuple[str, Any]] = {
    StruckPosterior: ("passes_struck.html", figures.plot_joint),
    MeantPosterior: ("passes_meant.html", figures.plot_arrivals),
}


def pass_report(fit: xr.DataTree, interval: float, page: Callable[..., str]) -> Report:
    card, checks, table = scorecard_of(fit), _named_checks(fit), parameter_table(fit, interval)
    posterior = pass_model(spec_of(fit)).posterior_of(fit)
    template, plot = OWN_PARTS.get(type(posterior), ("passes.html", None))
    figure = plot(posterior, interval) if plot else figures.plot_scores(card, interval)
    # Row by row, since each parameter has its own scale.
    headline = pd.concat(with_intervals(table.iloc[[row]]) for row in range(len(table)))
    findings = [_scores(card), _bias(card), check_summary("of completions", checks)]
    html = page(
        template,
        figures=figures,
        figure=figure,
        posterior=posterior,
        published=PUBLISHED,
        recorded=recorded,
        parameters=table.set_index("parameter"),
        headline=headline,
        findings=findings,
        is_held_out=card.overall["basis"] == HELD_OUT,
        card=card,
        receivers=_receivers(card.confusion) if len(card.confusion) else None,
        checks=checks,
    )
    return Report(html, table, headline.drop(columns="meaning"), figure, findings)


def event_report(fit: xr.DataTree, interval: float, page: Callable[..., str]) -> Report:
    table, checks = spread_table(fit, interval), _named_checks(fit)
    figure = figures.plot_team_effects(team_table(fit, interval))
    findings = [_spreads(fit), check_summary("of completions", checks)]
    shown = {"headline": table, "findings": findings, "checks": checks}
    html = page("passes_events.html", figures=figures, figure=figure, **shown)
    return Report(html, table, table, figure, findings)


def _named_checks(fit: xr.DataTree) -> pd.DataFrame:
    checks = check(fit)
    checks.loc[checks["measure"] != "all", "check"] = checks["measure"] + ": " + checks["check"]
    return checks


def _receivers(confusion: pd.DataFrame) -> pd.DataFrame:
    """Passes by the side and position of the actual receiver, and of the likeliest."""
    every = [
        f"{side} {job}".strip() for side in ("teammate", "opponent") for job in (*POSITIONS, "")
    ]
    kinds = [kind for kind in every if kind in {*confusion["actual"], *confusion["predicted"]}]
    counts = confusion.pivot_table("passes", "actual", "predicted", "sum").reindex(columns=kinds)
    counts["the very player"] = confusion.groupby("actual")["right_player"].sum()
    names = {kind: kind.replace("teammate", "team-mate") for kind in kinds}
    return counts.reindex(kinds).rename(index=names, columns=names)


def _scores(card: Scorecard) -> str:
    model, base = card.overall, card.base_rate
    basis = "With matches held out in turn" if model["basis"] == HELD_OUT else "In sample"
    return (
        f"{basis}, the log loss is {model['log_loss']:.3f} against the base rate's "
        f"{base['log_loss']:.3f}, and the likeliest receiver is the right one for "
        f"{model['receiver_accuracy']:.0%} of received passes."
    )


def _bias(card: Scorecard) -> str:
    # Rounded first, so that the gap is that of the two numbers as they are read.
    predicted, observed = (round(100 * card.overall[n], 1) for n in ("mean_p", "completion_rate"))
    said = f"The model expects {predicted:.1f}% of passes to be completed, and {observed:.1f}% were"
    gap = (
        f": {abs(predicted - observed):.1f} points too {'few' if predicted < observed else 'many'}"
    )
    return f"{said}{gap if predicted != observed else ''}."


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
