"""From an automaton's counts to its fit."""

from dataclasses import dataclass
from functools import cached_property

import pymc as pm
import xarray as xr

from bayesfoot.inference.sampling import Sampler, compile_model, sample
from bayesfoot.inference.storage import describe
from bayesfoot.possession.automata.automaton import Automaton
from bayesfoot.possession.automata.choice_tree import ChoiceTree
from bayesfoot.possession.automata.data import AutomatonData
from bayesfoot.possession.automata.model import build_model


@dataclass(frozen=True)
class AutomatonAnalysis:
    """An automaton and its counts, not yet sampled."""

    evidence: AutomatonData

    @property
    def name(self) -> str:
        return f"{self.evidence.name}-{self.evidence.spec.name}"

    @cached_property
    def data_hash(self) -> str:
        return self.evidence.data_hash

    def pymc_model(self) -> pm.Model:
        data, spec = self.evidence.data, self.evidence.spec
        return build_model(data, ChoiceTree.of(Automaton.of(spec).allowed(data.states)), spec)

    def sample(self, **settings: float | None) -> xr.DataTree:
        """The fit, sound or not. `settings` are those of `Sampler`."""
        evidence, model = self.evidence, self.pymc_model()
        top = [name for name in evidence.spec.priors if name in model.named_vars]
        reported = ["p", "pooled_p", *top]
        fit = sample(compile_model(model), evidence.spec, reported, Sampler().given(**settings))
        # The effects are in a basis of the sampler's own, and `p` says all that they do.
        posterior = fit["posterior"].to_dataset()[[*reported, "fork_concentration"]]
        groups = {"posterior": posterior.assign(p=posterior["p"].astype("float32"))}
        groups |= evidence.data.to_groups()
        fit.update({name: xr.DataTree(group) for name, group in groups.items()})
        return describe(
            fit,
            kind="automaton",
            title=evidence.title,
            evidence=evidence.sentence,
            source=evidence.source,
            data_hash=self.data_hash,
        )
