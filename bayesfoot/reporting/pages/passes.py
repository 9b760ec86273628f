"""The report of a pass fit: the answer, then scores and checks, then the diagnostics."""

from functools import singledispatch
from typing import Any

import pandas as pd
import xarray as xr

from bayesfoot.inference.storage import spec_of
from bayesfoot.passing.fits import PUBLISHED, parameter_table
from bayesfoot.passing.models.families import pass_model
from bayesfoot.passing.models.meant.posterior import MeantPosterior
from bayesfoot.passing.models.protocol import PassPosterior
from bayesfoot.passing.models.struck.posterior import StruckPosterior
from bayesfoot.passing.scoring.record import check, recorded, scorecard_of
from bayesfoot.passing.scoring.scorecard import HELD_OUT, Scorecard
from bayesfoot.reporting.figures import meant_fit
from bayesfoot.reporting.figures import pass_fit as figures
from bayesfoot.reporting.pages.fit_page import render_fit
from bayesfoot.reporting.pages.page import Report
from bayesfoot.reporting.tables import with_intervals


@singledispatch
def own_part(
    posterior: PassPosterior, fit: xr.DataTree, interval: float
) -> tuple[str, dict[str, Any]]:
    """A family's template, which extends passes.html, and what it shows. Its `figure` is the
    fit's main one.
    """
    return "passes.html", {}


@own_part.register
def _struck_part(
    posterior: StruckPosterior, fit: xr.DataTree, interval: float
) -> tuple[str, dict[str, Any]]:
    return "passes_struck.html", {
        "sides_differ": posterior.model.variant.sides_differ,
        "published": PUBLISHED,
        "figure": figures.plot_joint(posterior),
        "components": figures.plot_components(posterior, interval),
    }


@own_part.register
def _meant_part(
    posterior: MeantPosterior, fit: xr.DataTree, interval: float
) -> tuple[str, dict[str, Any]]:
    return "passes_meant.html", {
        "figure": meant_fit.plot_arrivals(posterior, interval),
        "kicks": meant_fit.plot_kicks(posterior, interval),
        "choices": recorded(fit, "choices"),
    }


def pass_report(fit: xr.DataTree, interval: float) -> Report:
    spec, card, checks = spec_of(fit), scorecard_of(fit), check(fit)
    template, own = own_part(pass_model(spec).posterior_of(fit), fit, interval)
    table, curves = parameter_table(fit, interval), figures.plot_scores(card, interval)
    # Row by row, since each parameter has its own scale.
    headline = pd.concat(with_intervals(table.iloc[[row]]) for row in range(len(table)))
    is_biased = checks["verdict"].iloc[0] == "rejected"
    findings = {"scores": _scores(card), "bias": _bias(card), "checks": check_summary(checks)}
    html = render_fit(
        template,
        fit,
        interval,
        **own,
        parameters=table.set_index("parameter").to_dict("index"),
        headline=headline,
        findings=findings,
        is_biased=is_biased,
        is_held_out=card.overall["basis"] == HELD_OUT,
        card=card,
        left_out=recorded(fit, "left_out").query("passes > 0"),
        curves=curves,
        confusion=figures.plot_confusion(card.confusion) if len(card.confusion) else None,
        completions=figures.plot_checks(checks),
        checks=checks.assign(check=check_names(checks)),
    )
    figure = own.get("figure", curves)
    return Report(html, table, headline.drop(columns="meaning"), figure, list(findings.values()))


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
    gap = (
        f": {abs(predicted - observed):.1f} points too {'few' if predicted < observed else 'many'}"
    )
    return (
        f"The model expects {predicted:.1f}% of passes to be completed, and {observed:.1f}% "
        f"were{gap if predicted != observed else ''}."
    )


def check_names(checks: pd.DataFrame) -> pd.Series:
    return checks["check"].where(
        checks["measure"] == "all", checks["measure"] + ": " + checks["check"]
    )


def check_summary(checks: pd.DataFrame) -> str:
    verdicts = checks["verdict"].value_counts()
    sentence = f"Checks of completions: {verdicts.get('passes', 0)} of {len(checks)} pass"
    for verdict in ("doubtful", "rejected"):
        if names := list(check_names(checks)[checks["verdict"] == verdict]):
            listed = f" ({'; '.join(names)})" if len(names) <= 3 else ""
            sentence += f", {len(names)} {verdict}{listed}"
    return f"{sentence}."
