"""From events to a fit of the `events` model."""

import logging
from dataclasses import dataclass
from functools import cached_property
from hashlib import sha256
from pathlib import Path

import numpy as np
import pandas as pd
import pymc as pm
import xarray as xr

from bayesfoot.data.events.reading import EventSources, listed_sources, read_events
from bayesfoot.data.notices import listed
from bayesfoot.errors import InputError
from bayesfoot.inference.sampling import Sampler
from bayesfoot.inference.spec import ModelSpec, load_spec
from bayesfoot.inference.storage import describe
from bayesfoot.passing.models.events import FAMILY
from bayesfoot.passing.models.events.checks import data_groups
from bayesfoot.passing.models.events.difficulty import fit_difficulty
from bayesfoot.passing.models.events.hierarchy import Hierarchy
from bayesfoot.passing.models.events.table import pass_table
from bayesfoot.text import counted

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class EventAnalysis:
    """A `pass_table` and a specification, not yet sampled."""

    passes: pd.DataFrame
    spec: ModelSpec
    source: str = "a table"

    @classmethod
    def of(cls, events: EventSources, model: str | Path | ModelSpec = FAMILY) -> "EventAnalysis":
        spec, sources = load_spec(model, [FAMILY]), listed_sources(events)
        passes = pass_table(read_events(sources))
        if passes["complete"].nunique() < 2:
            fate = "is complete" if passes["complete"].all() else "failed"
            raise InputError(f"Every pass in these events {fate}, and the model needs both.")
        names = (one.name if isinstance(one, Path) else "a table" for one in sources)
        return cls(passes, spec, listed(names, 3))

    @property
    def name(self) -> str:
        return f"passes-{self.spec.name}"

    @cached_property
    def data_hash(self) -> str:
        # `table_hash` writes every cell as text, which for a season takes too long.
        rows = self.passes[["match", "period", "time", "player_id", "x", "y", "complete"]].round(2)
        hashes = np.sort(pd.util.hash_pandas_object(rows, index=False).to_numpy())
        return sha256(hashes.astype("<u8").tobytes()).hexdigest()

    @cached_property
    def _stages(self) -> tuple[np.ndarray, Hierarchy]:
        log.info(f"Finding the difficulty of {counted(len(self.passes), 'pass')}")
        coefficients, log_odds = fit_difficulty(self.passes, self.spec)
        return coefficients, Hierarchy.of(self.passes, log_odds, self.spec)

    def pymc_model(self) -> pm.Model:
        return self._stages[1].pymc_model()

    def sample(self, **settings: float | None) -> xr.DataTree:
        """The fit, sound or not. `settings` are those of `Sampler`."""
        Sampler().given(**settings)  # refuses bad ones before the work
        (coefficients, hierarchy), passes = self._stages, self.passes
        fit = hierarchy.sample(**settings)
        fit["difficulty"] = xr.Dataset({"coefficient": ("column", coefficients)})
        log.info("Simulating the passes, for the checks")
        for name, group in data_groups(fit, passes, hierarchy).items():
            fit[name] = group
        number, matches = counted(len(passes), "pass"), counted(passes["match"].nunique(), "match")
        players = counted(passes["player_id"].nunique(), "player")
        return describe(
            fit,
            kind="events",
            title=f"{number} in {matches}",
            evidence=f"The evidence is {number} in open play, by {players} in {matches}.",
            source=f"Events in {self.source}",
            data_hash=self.data_hash,
        )
