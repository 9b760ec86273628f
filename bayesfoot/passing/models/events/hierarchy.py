"""Passers within their positions, teams, opponents and matches, given each pass's difficulty."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import pymc as pm
import pytensor.tensor as pt
import xarray as xr
from scipy import sparse
from scipy.special import expit, log_expit, logit

from bayesfoot.inference.compiling import compile_model
from bayesfoot.inference.hierarchy import POOLS, Pool, add_pools
from bayesfoot.inference.sampling import Sampler, sample, top_level
from bayesfoot.inference.spec import ModelSpec
from bayesfoot.passing.models.events.cells import EFFECTS, Cells
from bayesfoot.passing.models.events.mode import joint_mode, rough_spread

SAMPLER: dict[str, Any] = {"draws": 750, "tune": 250, "target_accept": 0.8}
_SUREST = 12.0  # log odds; a given chance of 0 or 1 would make one pass decide everything


@dataclass(frozen=True)
class CellLikelihood:
    """The log-likelihood of each cell's passes, as a function of the shift in their log odds.

    Their sum is taken as a shifted binomial with the same three cumulants at `centre` (Peköz et
    al., 2009). That costs one term a cell, and is exact if its passes are equally hard.
    """

    centre: np.ndarray
    at_centre: np.ndarray
    trials: np.ndarray
    successes: np.ndarray
    log_odds: np.ndarray
    information: np.ndarray

    @classmethod
    def of(
        cls, cells: Cells, log_odds: np.ndarray, complete: np.ndarray, centre: np.ndarray
    ) -> "CellLikelihood":
        p = expit(shifted := log_odds + centre[cells.cell])
        variance = cells.total(p * (1 - p))
        chance = cells.total(p * p * (1 - p)) / variance
        trials = variance / (chance * (1 - chance))
        successes = cells.total(complete - p) + trials * chance
        at_centre = cells.total(log_expit(np.where(complete, shifted, -shifted)))
        return cls(centre, at_centre, trials, successes, logit(chance), variance)

    def __call__(self, shift: Any, xp: Any = np) -> Any:
        def binomial(odds: Any, xp: Any) -> Any:
            softplus = pt.softplus(odds) if xp is pt else np.logaddexp(0, odds)
            return self.successes * odds - self.trials * softplus

        constant = self.at_centre - binomial(self.log_odds, np)
        return constant + binomial(shift + (self.log_odds - self.centre), xp)


@dataclass(frozen=True)
class Hierarchy:
    """Passes with their difficulty, ready to sample."""

    cells: Cells
    log_odds: np.ndarray
    complete: np.ndarray
    spec: ModelSpec

    @classmethod
    def of(cls, passes: pd.DataFrame, log_odds: np.ndarray, spec: ModelSpec) -> "Hierarchy":
        bounded = np.asarray(log_odds, float).clip(-_SUREST, _SUREST)
        return cls(Cells.of(passes), bounded, passes["complete"].to_numpy(bool), spec)

    @cached_property
    def likelihood(self) -> CellLikelihood:
        none = sparse.csr_array((len(self.log_odds), 0))
        mode = joint_mode(none, np.ones(0), self.log_odds, self.complete, self.cells, self.spec)
        return CellLikelihood.of(self.cells, self.log_odds, self.complete, mode.shift)

    def pymc_model(self, *, by_cell: bool = False) -> pm.Model:
        """Pass by pass, or `by_cell`, which has the same variables and is far quicker."""
        cells, spec = self.cells, self.spec
        coords = {dim: list(cells.labels[name]) for name, dim in EFFECTS.items()}
        with pm.Model(coords=coords) as model:
            top_level(spec, "position_effect", dims="position")
            spread = {"passer": top_level(spec, "sd_passer", dims="position")}
            spread["passer"] = spread["passer"][cells.position_of_passer]
            spread |= {name: top_level(spec, f"sd_{name}") for name in ("team", "opponent", "side")}
            add_pools([self._pool(name, sd) for name, sd in spread.items()])
            shift = sum(model[f"{name}_effect"][cells.codes[name]] for name in EFFECTS)
            if by_cell:
                pm.Potential("cells", self.likelihood(shift, pt).sum())
            else:
                model.add_coord("pass", range(len(cells.cell)))
                log_odds = self.log_odds + pt.as_tensor(shift)[cells.cell]
                pm.Bernoulli("complete", logit_p=log_odds, observed=self.complete, dims="pass")
        return model

    def _pool(self, name: str, spread: Any) -> Pool:
        # A squad's passers don't sum to zero: a team may happen to have good ones, and that doubt
        # belongs in its effect and in theirs.
        if name in ("team", "opponent") and len(self.cells.labels[name]) > 1:
            return Pool(f"{name}_effect", spread, name, True, self._informed(name).mean() ** 2)
        return Pool(f"{name}_effect", spread, EFFECTS[name], False, self._informed(name))

    def _informed(self, name: str) -> np.ndarray:
        """The share of each effect's variance that the passes resolve, if its spread is low."""
        information = np.bincount(self.cells.codes[name], self.likelihood.information)
        ratio = information * (0.7 * rough_spread(self.spec, name)) ** 2
        pools = len(ratio)  # a few effects say little of their spread, and make a funnel
        return ratio / (1 + ratio) * pools / (pools + 3)

    def sample(self, **settings: float | None) -> xr.DataTree:
        sampler = Sampler(**SAMPLER, pilot=False).given(**settings)
        compiled = compile_model(self.pymc_model(by_cell=True))
        centred = compiled.with_data(centring=np.ones(len(compiled.coords[POOLS])))
        reported = [*self.spec.priors, "team_effect", "opponent_effect"]
        fit, cells = sample(centred, self.spec, reported, sampler), self.cells
        fit["posterior"] = fit["posterior"].to_dataset().astype("float32")
        players = {
            "position": ("player", list(cells.labels["position"][cells.position_of_passer])),
            "passes": ("player", np.bincount(cells.codes["passer"][cells.cell])),
        }
        fit["players"] = xr.Dataset(players, {"player": list(cells.labels["passer"])})
        return fit
