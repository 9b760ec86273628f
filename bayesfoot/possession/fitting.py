"""From a bundled league or a user's events to a fit of any possession model."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import xarray as xr

from bayesfoot.data.events.fixtures import Fixtures
from bayesfoot.data.events.reading import EventSources
from bayesfoot.inference.spec import ModelSpec, load_spec
from bayesfoot.inference.storage import describe, require_sound
from bayesfoot.possession.data import PossessionData
from bayesfoot.possession.dates import ALL_DATES, Dates, Day, Splits
from bayesfoot.possession.families import Family, choose
from bayesfoot.possession.lengths.segments import terms_of
from bayesfoot.possession.state import allowed_for

if TYPE_CHECKING:
    import pymc as pm


@dataclass(frozen=True)
class PossessionAnalysis:
    """Data and a model, checked against each other and not yet sampled."""

    family: Family
    data: PossessionData
    spec: ModelSpec

    @classmethod
    def of(
        cls,
        model: str | Path | None,
        league: str | None,
        events: EventSources | None = None,
        provider: str | None = None,
        team: str | None = None,
        fixtures: Fixtures | None = None,
        dates: Dates = ALL_DATES,
    ) -> "PossessionAnalysis":
        return cls(*choose(model, league, events, provider, team, fixtures, dates))

    @property
    def name(self) -> str:
        """The default name of the fit and its report."""
        default = self.family.default
        is_default = default and self.spec == load_spec(default, [default])
        return self.data.name if is_default else f"{self.data.name}-{self.spec.name}"

    @property
    def data_hash(self) -> str:
        return self.data.data_hash

    def pymc_model(self) -> "pm.Model":
        return self.family.model.build_model(self.data.observed, self.spec)

    def sample(self, **settings: float | None) -> xr.DataTree:
        """The fit, sound or not. `settings` are those of `Sampler`."""
        result = self.family.model.sample_model(self.data.observed, self.spec, **settings)
        state = f" {allowed_for(terms_of(result))}" if self.spec.family == "mixture" else ""
        return describe(
            result,
            kind=self.family.kind,
            title=self.data.title,
            evidence=self.data.sentence + state,
            source=self.data.source,
            data_hash=self.data_hash,
        )


def fit(
    league: str | None = None,
    *,
    events: EventSources | None = None,
    provider: str | None = None,
    fixtures: Fixtures | None = None,
    since: Day | None = None,
    until: Day | None = None,
    split: Splits | None = None,
    model: str | Path | None = None,
    team: str | None = None,
    seed: int | None = None,
    draws: int | None = None,
    tune: int | None = None,
    chains: int | None = None,
) -> xr.DataTree:
    """Fit a possession model to a bundled league, or to your own events.

    Parameters
    ----------
    league
        A bundled league, as `leagues` lists them. With `events`, it is only a name for them.
    events
        Your own events: files, folders, zips, DataFrames or kloppy datasets.
    provider
        Whose format the events are in. By default it is recognised.
    fixtures
        A table of `match, date, home`, for events that don't give those.
    since, until
        Take only the matches from and up to these days, both included, such as "2018-01-01".
    split
        Teams and days, such as `{"Everton": "2017-11-30"}`, or a list of such pairs. A team's
        matches before its day, and from it on, are fitted as two teams', for `contrast`.
    model
        A distribution of lengths (`mixture`, the default for events; `adjusted`; `simple`), an
        automaton (`zones`, `positional`, `divided`, `players`), or your own TOML file.
    team
        For the model `players`, the team whose players are the states.
    seed
        Makes the fit repeatable. By default one is drawn, and kept in the fit.
    draws, tune, chains
        The sampler's first attempt. By default, 4 chains of 400 tuning steps and 1,000 draws;
        `mixture` gets 300 and 750, and a published table 1,000 and 2,000.

    Returns
    -------
    xarray.DataTree
        The fit, with ArviZ's groups.

    Raises
    ------
    UnsoundFitError
        If the diagnostics still fail after longer and harder attempts.

    Examples
    --------
    >>> fit = bayesfoot.fit("epl-2017", seed=1)
    >>> bayesfoot.team_table(fit)
    """
    dates = Dates.of(since, until, split)
    analysis = PossessionAnalysis.of(model, league, events, provider, team, fixtures, dates)
    result = analysis.sample(seed=seed, draws=draws, tune=tune, chains=chains)
    require_sound(result)
    return result


def pymc_model(
    league: str | None = None,
    *,
    events: EventSources | None = None,
    provider: str | None = None,
    fixtures: Fixtures | None = None,
    since: Day | None = None,
    until: Day | None = None,
    split: Splits | None = None,
    model: str | Path | None = None,
    team: str | None = None,
) -> "pm.Model":
    """Build the model that `fit` would sample, to inspect, extend, sample or predict from.

    Parameters
    ----------
    league
        A bundled league, as `leagues` lists them. With `events`, it is only a name for them.
    events
        Your own events: files, folders, zips, DataFrames or kloppy datasets.
    provider
        Whose format the events are in. By default it is recognised.
    fixtures
        A table of `match, date, home`, for events that don't give those.
    since, until
        Take only the matches from and up to these days, both included, such as "2018-01-01".
    split
        Teams and days, such as `{"Everton": "2017-11-30"}`, or a list of such pairs. A team's
        matches before its day, and from it on, are fitted as two teams', for `contrast`.
    model
        A distribution of lengths (`mixture`, the default for events; `adjusted`; `simple`), an
        automaton (`zones`, `positional`, `divided`, `players`), or your own TOML file.
    team
        For the model `players`, the team whose players are the states.

    Returns
    -------
    pymc.Model
        Its free variables are all in the posterior of a fit with the same arguments.

    Examples
    --------
    >>> with bayesfoot.pymc_model("epl-2012"):
    ...     predictive = pm.sample_posterior_predictive(bayesfoot.load_fit("fits/epl-2012.nc"))
    """
    dates = Dates.of(since, until, split)
    analysis = PossessionAnalysis.of(model, league, events, provider, team, fixtures, dates)
    return analysis.pymc_model()
