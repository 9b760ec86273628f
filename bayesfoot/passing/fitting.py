"""From kick tables to a pass fit."""

import logging
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import pymc as pm
import xarray as xr

from bayesfoot.data.kicks.reading import Kicks, KickSources, read_kicks
from bayesfoot.errors import UnsoundFitError
from bayesfoot.inference.draws import flat_draws
from bayesfoot.inference.sampling import Sampler, compile_model, sample
from bayesfoot.inference.spec import ModelSpec, load_spec
from bayesfoot.inference.storage import describe, require_sound, table_hash
from bayesfoot.passing.models.struck.hierarchy import build_model
from bayesfoot.passing.models.struck.pass_model import FAMILIES, PassModel
from bayesfoot.passing.models.struck.posterior import DRAWS, PassPosterior
from bayesfoot.passing.prediction import predictions
from bayesfoot.passing.scoring.held_out import folds_of, held_out_predictions
from bayesfoot.passing.scoring.record import add_record
from bayesfoot.passing.scoring.scorecard import Scorecard, scorecard
from bayesfoot.passing.selection import judged_passes
from bayesfoot.text import counted

log = logging.getLogger(__name__)

DEFAULT_MODEL = "extended"


def default_sampler() -> Sampler:
    # Rates and reaction times trade off, and a gradient is dear: learn that, and keep trees short.
    return Sampler(draws=500, tune=250, adaptation="low_rank", maxdepth=5)


@dataclass(frozen=True)
class PassAnalysis:
    """The passes that a model is to be fitted to, and the model, not yet sampled.

    `given` are all the passes that were read, if `kicks` were picked from them.
    """

    kicks: Kicks
    spec: ModelSpec
    given: Kicks | None = None

    @classmethod
    def of(cls, kicks: KickSources, model: str | Path | None = None) -> "PassAnalysis":
        spec = load_spec(model or DEFAULT_MODEL, FAMILIES)
        given = read_kicks(kicks)
        return cls(judged_passes(given, spec if spec.family == "paper" else None), spec, given)

    @property
    def name(self) -> str:
        """The default name of the fit and its report."""
        is_default = self.spec == load_spec(DEFAULT_MODEL, FAMILIES)
        return "passes" if is_default else f"passes-{self.spec.name}"

    @cached_property
    def data_hash(self) -> str:
        # No model reads these, so a table is the same data with or without them.
        return table_hash(self.kicks.to_table().drop(columns=["player_id", "visible"]))

    def pymc_model(self) -> pm.Model:
        return build_model(self.kicks, PassModel(self.spec))

    def sample(self, **settings: float | None) -> xr.DataTree:
        """The fit, sound or not. `settings` are those of `Sampler`."""
        compiled, sampler = compile_model(self.pymc_model()), default_sampler().given(**settings)
        fit = sample(compiled, self.spec, list(self.spec.priors), sampler, pilot=False)
        add_record(fit, self.given or self.kicks, self.kicks, self.scorecard(fit))
        passes = counted(len(self.kicks), "pass")
        matches = counted(self.kicks.passes["match"].nunique(), "match")
        filtered = " that meet the paper's filter" * (self.spec.family == "paper")
        return describe(
            fit,
            kind="passes",
            title=f"{passes} in {matches}",
            evidence=f"The evidence is {passes}{filtered}, in {matches}.",
            source=f"Kick tables in {self.kicks.source}",
            data_hash=self.data_hash,
        )

    def scorecard(self, fit: xr.DataTree) -> Scorecard:
        """With each match held out in turn where that can be done, and otherwise in sample."""
        kicks, formula, seed = self.kicks, PassModel(self.spec), fit.attrs["seed"]
        if (folds := folds_of(kicks)).any():
            try:
                predicted = held_out_predictions(kicks, formula, seed)
            except UnsoundFitError as error:  # no reason to lose the sampling
                log.warning(f"A held-out refit failed, so the scores are in sample. {error}")
            else:
                return scorecard(kicks, predicted, self.spec.name, folds=folds)
        rng = np.random.default_rng(seed)
        posterior = PassPosterior.for_new_match(formula, flat_draws(fit, DRAWS), rng)
        seen = kicks.passes["match"].unique()
        return scorecard(kicks, predictions(kicks, posterior), self.spec.name, seen=seen)


def fit(
    kicks: KickSources,
    *,
    model: str | Path | None = None,
    seed: int | None = None,
    draws: int | None = None,
    tune: int | None = None,
    chains: int | None = None,
) -> xr.DataTree:
    """Fits `extended`, `paper` or an edited copy of one to kick tables.

    Raises `UnsoundFitError` if the diagnostics still fail after two harder attempts.
    """
    result = PassAnalysis.of(kicks, model).sample(seed=seed, draws=draws, tune=tune, chains=chains)
    require_sound(result)
    return result


def pymc_model(kicks: KickSources, *, model: str | Path | None = None) -> pm.Model:
    """The model that `fit` would sample, for you to inspect, extend or sample yourself."""
    return PassAnalysis.of(kicks, model).pymc_model()
