"""From a bundled league or a user's events to a possession fit."""

from dataclasses import dataclass
from pathlib import Path

import pymc as pm
import xarray as xr

from bayesfoot.data.counts import Counts
from bayesfoot.data.events.fixtures import Fixtures
from bayesfoot.data.events.reading import EventSources
from bayesfoot.errors import InputError
from bayesfoot.inference.sampling import Sampler, compile_model, sample
from bayesfoot.inference.spec import ModelSpec, load_spec
from bayesfoot.inference.storage import describe, require_sound
from bayesfoot.possession.automata.data import AutomatonData
from bayesfoot.possession.automata.fitting import AutomatonAnalysis
from bayesfoot.possession.choice import evidence_for
from bayesfoot.possession.data import PossessionData
from bayesfoot.possession.lengths.design import Design, counts_to_groups
from bayesfoot.possession.lengths.effects import FAMILIES
from bayesfoot.possession.lengths.model import build_model, reported_variables
from bayesfoot.possession.lengths.table_model import sample_table, table_model


@dataclass(frozen=True)
class PossessionAnalysis:
    """PossessionData and a model, checked against each other and not yet sampled."""

    evidence: PossessionData
    spec: ModelSpec

    @classmethod
    def of(cls, evidence: PossessionData, model: str | Path | None = None) -> "PossessionAnalysis":
        spec = load_spec(model or evidence.default_model, FAMILIES)
        if not isinstance(evidence.data, Counts) and spec.family != "adjusted":
            raise InputError(
                f"{evidence.name} is a published table of the adjusted model's estimates. "
                f"The {spec.name} model needs events: give them with --events."
            )
        return cls(evidence, spec)

    @property
    def name(self) -> str:
        """The default name of the fit and its report."""
        is_default = self.spec == load_spec(self.evidence.default_model, FAMILIES)
        return self.evidence.name if is_default else f"{self.evidence.name}-{self.spec.name}"

    @property
    def data_hash(self) -> str:
        return self.evidence.data_hash

    def pymc_model(self) -> pm.Model:
        data = self.evidence.data
        if isinstance(data, Counts):
            return build_model(Design.of(data), self.spec)
        return table_model(data, self.spec)

    def sample(self, **settings: float | None) -> xr.DataTree:
        """The fit, sound or not. `settings` are those of `Sampler`."""
        data, model = self.evidence.data, self.pymc_model()
        reported = reported_variables(model, self.spec)
        if isinstance(data, Counts):
            fit = sample(compile_model(model), self.spec, reported, Sampler().given(**settings))
            fit.update({name: xr.DataTree(group) for name, group in counts_to_groups(data).items()})
            # Match effects are nine tenths of the file, and nothing needs their eighth digit.
            for name, values in fit.posterior.data_vars.items():
                if "side" in values.dims:
                    fit.posterior[name] = values.astype("float32")
        else:
            sampler = Sampler(draws=2000, tune=1000, target_accept=0.95).given(**settings)
            fit = sample_table(data, self.spec, model, reported, sampler)
        return describe(
            fit,
            kind="possession",
            title=self.evidence.title,
            evidence=self.evidence.sentence,
            source=self.evidence.source,
            data_hash=self.data_hash,
        )


def analysis_of(
    evidence: PossessionData | AutomatonData, model: str | Path | None
) -> PossessionAnalysis | AutomatonAnalysis:
    if isinstance(evidence, AutomatonData):
        return AutomatonAnalysis(evidence)
    return PossessionAnalysis.of(evidence, model)


def fit(
    league: str | None = None,
    *,
    events: EventSources | None = None,
    provider: str | None = None,
    fixtures: Fixtures | None = None,
    model: str | Path | None = None,
    team: str | None = None,
    seed: int | None = None,
    draws: int | None = None,
    tune: int | None = None,
    chains: int | None = None,
) -> xr.DataTree:
    """Fits a possession model to a bundled league, or to whatever `read_events` takes.

    `model` is a law of lengths or an automaton, and `team` says whose `players` to fit.
    Raises `UnsoundFitError` if the diagnostics still fail after two harder attempts.
    """
    analysis = analysis_of(evidence_for(model, league, events, provider, team, fixtures), model)
    result = analysis.sample(seed=seed, draws=draws, tune=tune, chains=chains)
    require_sound(result)
    return result


def pymc_model(
    league: str | None = None,
    *,
    events: EventSources | None = None,
    provider: str | None = None,
    fixtures: Fixtures | None = None,
    model: str | Path | None = None,
    team: str | None = None,
) -> pm.Model:
    """The model that `fit` would sample, for you to inspect, extend or sample yourself."""
    return analysis_of(
        evidence_for(model, league, events, provider, team, fixtures), model
    ).pymc_model()
