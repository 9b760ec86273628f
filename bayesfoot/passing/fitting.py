"""From kick tables, or events, to a pass fit."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd
import pymc as pm
import xarray as xr

from bayesfoot.data.events.reading import EventSources
from bayesfoot.data.kicks.reading import Kicks, KickSources
from bayesfoot.errors import UnsoundFitError
from bayesfoot.inference.analysis import Analysis
from bayesfoot.inference.checks import CHECK_DRAWS
from bayesfoot.inference.draws import flat_draws
from bayesfoot.inference.spec import ModelSpec
from bayesfoot.inference.storage import require_sound, table_hash
from bayesfoot.passing import scoring
from bayesfoot.passing.fits import model_for, pass_model, pass_spec
from bayesfoot.passing.matches import kicks_to_fit
from bayesfoot.passing.models import observed
from bayesfoot.passing.models.events import FAMILY as EVENTS
from bayesfoot.passing.models.events.fitting import EventAnalysis
from bayesfoot.passing.models.protocol import PassModel, as_group
from bayesfoot.passing.prediction import predictions
from bayesfoot.passing.selection import RULES
from bayesfoot.text import counted

log = logging.getLogger(__name__)

PRIOR_DRAWS = 250  # a chain; they are only ever drawn as a density


@dataclass(frozen=True)
class PassAnalysis(Analysis):
    """The passes that a model is to be fitted to, and the model, not yet sampled.

    `given` are all the passes that were read, if `kicks` were picked from them.
    """

    kicks: Kicks
    model: PassModel
    given: Kicks | None = None

    @classmethod
    def of(cls, kicks: KickSources, model: str | Path | None = None) -> "PassAnalysis":
        given = kicks_to_fit(kicks)
        chosen = model_for(given, model)
        return cls(chosen.select(given), chosen, given)

    @property
    def spec(self) -> ModelSpec:  # type: ignore[override]
        return self.model.spec

    @property
    def name(self) -> str:
        return "passes" if self.spec == pass_model().spec else f"passes-{self.spec.name}"

    @cached_property
    def data_hash(self) -> str:
        # A table is the same data with or without the columns that the model doesn't read.
        return table_hash(self.kicks.to_table().drop(columns=list(self.model.unread)))

    def pymc_model(self) -> pm.Model:
        return self.model.pymc_model(self.kicks)

    def sampler_settings(self) -> Mapping[str, Any]:
        return self.model.sampler

    def description(self, fit: xr.DataTree) -> dict[str, str]:
        passes = counted(len(self.kicks), "pass")
        matches = counted(self.kicks.passes["match"].nunique(), "match")
        filtered = " that meet the paper's filter" * self.model.is_filtered
        return {
            "kind": "passes",
            "title": f"{passes} in {matches}",
            "evidence": f"The evidence is {passes}{filtered}, in {matches}.",
            "source": f"Kick tables in {self.kicks.source}",
        }

    def add_groups(self, fit: xr.DataTree, model: pm.Model) -> None:
        """Adds all that a fit keeps of its passes, which is only totals."""
        kicks, matches = self.kicks, self.kicks.passes["match"].nunique()
        fit["prior"] = fit["prior"].to_dataset().head(draw=PRIOR_DRAWS).astype("float32")
        fit["log_prior"] = fit["log_prior"].to_dataset().astype("float32")
        observed.add_blocks(
            fit, model, observed.blocks_of(len(kicks), matches), scoring.completed(kicks)
        )
        for name, group in self.model.own_groups(flat_draws(fit, self.model.draws), kicks).items():
            fit[name] = group
        # A match's fitted effects were drawn towards the very outcomes that are on trial.
        simulated = observed.simulated_completions(model, fit, CHECK_DRAWS, new_matches=True)
        groupings = {"all": "all passes", "match": kicks.passes["match"]}
        groupings |= self.model.measures(kicks, fit)
        fit["completions"] = observed.completions(
            pd.DataFrame(groupings), scoring.completed(kicks), simulated
        )
        self.add_record(fit)

    def add_record(self, fit: xr.DataTree) -> None:
        """Adds the scores, the counts of the passes that were left out, and the matches' names."""
        given, reasons = self.given or self.kicks, self.kicks.unusable["reason"]
        # The other reasons quote names and positions, so only their number is kept.
        reasons = reasons.where(reasons.isin(RULES), "without a usable result")
        reasons[: len(given.unusable)] = "with a fault in the kick table"
        tables = self.scorecard(fit)._asdict() | {
            "left_out": reasons.value_counts(sort=False).reset_index(name="passes"),
            "matches": scoring.fingerprints(given)[
                self.kicks.passes["match"].unique()
            ].reset_index(),
        }
        for name, table in tables.items():
            fit[name] = as_group(table)

    def scorecard(self, fit: xr.DataTree) -> scoring.Scorecard:
        """With each match held out in turn where that can be done, and otherwise in sample."""
        kicks, model = self.kicks, self.model
        if len(seen := kicks.passes["match"].unique()) > 1:
            try:
                return scoring.held_out_scorecard(kicks, model, fit.attrs["seed"], kicks)
            except UnsoundFitError as error:  # no reason to lose the sampling
                log.warning(f"A held-out refit failed, so the scores are in sample. {error}")
        predicted = predictions(kicks, model.posterior_of(fit))
        return scoring.scorecard(kicks, predicted, self.spec.name, seen=seen)


def analysis_of(sources: Any, model: str | Path | None) -> PassAnalysis | EventAnalysis:
    """The model's family says whether the `sources` are kick tables or events."""
    if (spec := pass_spec(model)).family == EVENTS:
        return EventAnalysis.of(sources, spec)
    return PassAnalysis.of(sources, model)


def fit(
    kicks: KickSources | EventSources,
    *,
    model: str | Path | None = None,
    seed: int | None = None,
    draws: int | None = None,
    tune: int | None = None,
    chains: int | None = None,
    retry: bool = True,
) -> xr.DataTree:
    """Fits a pass model, checks it, and scores a model of kicks with each match held out.

    Parameters
    ----------
    kicks
        Kick tables with their outcomes: files, folders or zips, a DataFrame, or `Kicks`.
        For the model `events`, whatever `read_events` takes.
    model
        `extended`, `paper`, `meant`, `events`, or the path of your edited copy of one. The default
        is `extended`, or `meant` for passes without velocities.
    seed
        Makes the sampling repeatable.
    draws, tune, chains
        The sampler's settings, in place of the model's own.
    retry
        Lengthen or harden chains that fail the diagnostics. Without it, there is one attempt.

    Returns
    -------
    xarray.DataTree
        The fit, with ArviZ's groups. Of the passes it keeps only totals.

    Raises
    ------
    UnsoundFitError
        If the diagnostics still fail after longer and harder attempts.

    Examples
    --------
    >>> fit = passes.fit("kicks/", seed=1)
    >>> passes.predict("new-match.csv", fit)
    """
    analysis = analysis_of(kicks, model)
    result = analysis.sample(seed=seed, draws=draws, tune=tune, chains=chains, retry=retry)
    require_sound(result)
    return result


def pymc_model(kicks: KickSources | EventSources, *, model: str | Path | None = None) -> pm.Model:
    """The model that `fit` would sample, for you to inspect, extend or sample yourself.

    Parameters
    ----------
    kicks
        Kick tables with their outcomes: files, folders or zips, a DataFrame, or `Kicks`.
        For the model `events`, whatever `read_events` takes.
    model
        `extended`, `paper`, `meant`, `events`, or the path of your edited copy of one. The default
        is `extended`, or `meant` for passes without velocities.

    Returns
    -------
    pymc.Model
        Its observed variable `receiver` is 1, 2, … for a pass's team-mates in the order of their
        rows, −1, −2, … for its opponents, and 0 for out of play. In `paper` only the sign is kept.
        `meant` observes `complete`, and of measured kicks `lofted`, `log_speed` and `angle`.
        `events` observes `complete`, given each pass's fitted difficulty.

    Examples
    --------
    >>> pm.sample_posterior_predictive(fit, model=passes.pymc_model("kicks/"))
    """
    return analysis_of(kicks, model).pymc_model()
