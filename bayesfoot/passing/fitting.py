"""From kick tables to a pass fit."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import pymc as pm
import xarray as xr

from bayesfoot.data.kicks import Kicks, KickSources
from bayesfoot.inference.sampling import Sampler, compile_model, sample
from bayesfoot.inference.spec import ModelSpec, load_spec
from bayesfoot.inference.storage import describe, require_sound, table_hash
from bayesfoot.passing.formula import FAMILIES, Formula
from bayesfoot.passing.model import build_model
from bayesfoot.passing.selection import judged_passes
from bayesfoot.text import counted

DEFAULT_MODEL = "extended"


@dataclass(frozen=True)
class PassAnalysis:
    """The passes that a model is to be fitted to, and the model, not yet sampled."""

    kicks: Kicks
    spec: ModelSpec

    @classmethod
    def of(cls, kicks: KickSources, model: str | Path | None = None) -> "PassAnalysis":
        spec = load_spec(model or DEFAULT_MODEL, FAMILIES)
        return cls(judged_passes(kicks, spec if spec.family == "paper" else None), spec)

    @property
    def name(self) -> str:
        """The default name of the fit and its report."""
        is_default = self.spec == load_spec(DEFAULT_MODEL, FAMILIES)
        return "passes" if is_default else f"passes-{self.spec.name}"

    @cached_property
    def data_hash(self) -> str:
        return table_hash(self.kicks.to_table())

    def pymc_model(self) -> pm.Model:
        return build_model(self.kicks, Formula(self.spec))

    def sample(self, **settings: float | None) -> xr.DataTree:
        """The fit, sound or not. `settings` are those of `Sampler`."""
        sampler = Sampler(draws=600, target_accept=0.9).given(**settings)
        fit = sample(compile_model(self.pymc_model()), self.spec, list(self.spec.priors), sampler)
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
