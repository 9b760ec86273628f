"""From passes to a fit of the `events` model."""

import logging
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pymc as pm
import xarray as xr

from bayesfoot.data.events.reading import EventSources, read_events
from bayesfoot.data.sources import listed_sources
from bayesfoot.errors import InputError
from bayesfoot.inference.analysis import Analysis
from bayesfoot.inference.hierarchy import Pool, add_pools, top_level
from bayesfoot.inference.spec import ModelSpec, load_spec
from bayesfoot.passing.models.events import FAMILY, checks
from bayesfoot.passing.models.events.hierarchy import EFFECTS, Hierarchy, rough_spread
from bayesfoot.passing.models.events.table import pass_hashes, pass_table, source_names
from bayesfoot.text import counted

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class EventAnalysis(Analysis):
    """A `pass_table` and a specification, not yet sampled.

    If the passes have a column `log_odds`, that is their difficulty. It came from the `meant` fit
    of that description, or else from these `coefficients` of another fit.
    """

    passes: pd.DataFrame
    spec: ModelSpec
    source: str = "a table"
    meant: str = ""
    coefficients: np.ndarray = field(default_factory=lambda: np.empty(0))
    is_kept: bool = True  # or else nobody will see the fit, and it needs no checks

    def __post_init__(self) -> None:
        if (complete := self.passes["complete"]).nunique() < 2:
            fate = "is complete" if complete.all() else "failed"
            raise InputError(f"Every one of these passes {fate}, and the model needs both.")

    @classmethod
    def of(cls, events: EventSources, model: str | Path | ModelSpec = FAMILY) -> "EventAnalysis":
        spec, sources = load_spec(model, [FAMILY]), listed_sources(events)
        return cls(pass_table(read_events(sources)), spec, source_names(sources))

    @property
    def name(self) -> str:
        return f"passes-{self.spec.name}"

    @cached_property
    def data_hash(self) -> str:
        return pass_hashes(self.passes)["data_hash"]

    @cached_property
    def hierarchy(self) -> Hierarchy:
        log.info(f"Finding the difficulty of {counted(len(self.passes), 'pass')}")
        return Hierarchy.of(self.passes, self.spec)

    def pymc_model(self) -> pm.Model:
        with self.prior_model() as model:
            model.add_coord("pass", range(len(self.passes)))
            appearances, complete = self.hierarchy.appearances, self.passes["complete"].to_numpy()
            log_odds = self.hierarchy.log_odds + appearances.shift(model)[appearances.of_pass]
            pm.Bernoulli("complete", logit_p=log_odds, observed=complete, dims="pass")
        return model

    def sampled_model(self) -> pm.Model:
        with self.prior_model() as model:
            shift = self.hierarchy.appearances.shift(model)
            pm.Potential("appearances", self.hierarchy.log_likelihood(shift).sum())
        return model

    def prior_model(self) -> pm.Model:
        spec, appearances = self.spec, self.hierarchy.appearances
        position, team = (appearances.code_for(name, "passer") for name in ("position", "team"))
        coords = {dim: list(appearances.labels[name]) for name, dim in EFFECTS.items()}
        with pm.Model(coords=coords) as model:
            levels = top_level(spec, "position_effect", dims="position")[position]
            passers = self._pool("passer", top_level(spec, "sd_passer", dims="position")[position])
            pools = [
                self._pool(x, top_level(spec, f"sd_{x}")) for x in ("team", "opponent", "side")
            ]
            # The passes pin down a passer's sum with their position and team, and not its parts.
            add_pools(
                [*pools, replace(passers, added_to=lambda: levels + model["team_effect"][team])]
            )
        return model

    def _pool(self, name: str, spread: Any) -> Pool:
        """Give the sampler what the passes say of each effect."""
        information = np.bincount(
            self.hierarchy.appearances.codes[name], self.hierarchy.information
        )
        # A few effects are confounded with one another, and count for less than their passes.
        count = len(information)
        information /= 1 + 3 * information * rough_spread(self.spec, name) ** 2 / count
        # A squad's passers don't sum to zero: a team may happen to have good ones, and that
        # uncertainty belongs in its effect and in theirs.
        if name in ("team", "opponent") and count > 1:
            return Pool(f"{name}_effect", spread, name, True, information.mean())
        return Pool(f"{name}_effect", spread, EFFECTS[name], False, information)

    def sampler_settings(self) -> dict[str, Any]:
        return {"draws": 600, "tune": 150, "target_accept": 0.8, "pilot": False}

    def reported(self, model: pm.Model) -> list[str]:
        return [*self.spec.priors, "team_effect", "opponent_effect"]

    def add_groups(self, fit: xr.DataTree, model: pm.Model) -> None:
        passes, hierarchy, appearances = self.passes, self.hierarchy, self.hierarchy.appearances
        fit["posterior"] = fit["posterior"].to_dataset().astype("float32")
        if self.is_kept:
            checks.add_blocks(fit, passes, hierarchy)
            fit["completions"] = checks.completions(fit, passes, hierarchy)
            fit["surface"] = checks.surface(passes, hierarchy)
        positions = appearances.labels["position"][appearances.code_for("position", "passer")]
        counts = np.bincount(appearances.codes["passer"][appearances.of_pass])
        players = {"position": ("player", list(positions)), "passes": ("player", counts)}
        fit["players"] = xr.Dataset(players, {"player": list(appearances.labels["passer"])})
        if len(coefficients := np.r_[self.coefficients, hierarchy.coefficients]):
            fit["difficulty"] = xr.Dataset({"coefficient": ("column", coefficients)})
        fit.attrs |= pass_hashes(passes) | {"meant": self.meant}

    def description(self, fit: xr.DataTree) -> dict[str, str]:
        passes, players = self.passes, counted(fit["posterior"].sizes["player"], "player")
        title = f"{counted(len(passes), 'pass')} in {counted(passes['match'].nunique(), 'match')}"
        judged = f", with the difficulty that {'`meant`' if self.meant else 'another fit'} gave"
        evidence = f"The evidence is {title}, in open play, by {players}"
        evidence += judged * ("log_odds" in passes) + "."
        source = f"{'Kick tables' if self.meant else 'Events'} in {self.source}"
        return {"kind": "events", "title": title, "evidence": evidence, "source": source}
