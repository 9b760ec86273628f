"""From a bundled league or a user's events to a fit of any possession model."""

from pathlib import Path

import pymc as pm
import xarray as xr

from bayesfoot.data.counts import Counts
from bayesfoot.data.events.fixtures import Fixtures
from bayesfoot.data.events.reading import EventSources
from bayesfoot.errors import InputError
from bayesfoot.inference.spec import load_spec
from bayesfoot.inference.storage import require_sound
from bayesfoot.possession.automata.automaton import AUTOMATA
from bayesfoot.possession.automata.data import gather_transitions
from bayesfoot.possession.automata.model import AutomatonAnalysis
from bayesfoot.possession.data import gather_data
from bayesfoot.possession.dates import ALL_DATES, Dates, Day, Splits
from bayesfoot.possession.lengths.effects import FAMILIES
from bayesfoot.possession.lengths.model import LengthAnalysis
from bayesfoot.possession.model import Extension, PossessionAnalysis
from bayesfoot.possession.published.model import TableAnalysis


def analysis_of(
    model: str | Path | None,
    league: str | None,
    events: EventSources | None = None,
    provider: str | None = None,
    team: str | None = None,
    fixtures: Fixtures | None = None,
    dates: Dates = ALL_DATES,
    extend: Extension | None = None,
) -> PossessionAnalysis:
    """The one place that chooses between lengths, an automaton and a published table."""
    spec = load_spec(model, (*FAMILIES, *AUTOMATA)) if model else None
    if team is not None and (spec is None or spec.family != "players"):
        raise InputError(
            "A team is named only for the model players. The others fit all at once.",
            see=["team", "model"],
        )
    if spec and spec.family in AUTOMATA:
        data = gather_transitions(spec, league, events, provider, team, fixtures, dates)
        return AutomatonAnalysis(data.within(dates), spec, extend)
    data = gather_data(league, events, provider, fixtures).within(dates)
    if isinstance(data.observed, Counts):
        return LengthAnalysis(data, spec or load_spec("mixture", FAMILIES), extend)
    if extend or (spec and spec.family != "adjusted"):
        raise InputError(
            f"{data.name} is a published table of the adjusted model's estimates. "
            f"The {spec.name if spec and not extend else 'extended'} model needs events.",
            see=["events"],
        )
    return TableAnalysis(data, spec or load_spec("adjusted", FAMILIES))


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
    extend: Extension | None = None,
    seed: int | None = None,
    draws: int | None = None,
    tune: int | None = None,
    chains: int | None = None,
    retry: bool = True,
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
    extend
        Adds terms of your own. It is called inside the PyMC model with the table of sides
        (`match, team, opponent`, ...), and returns what to add to each side's log-odds, by
        parameter: `p_k`, `w`, `b_ratio` or `shot_share`, or for an automaton `keep` or `shot`.
    seed
        Makes the fit repeatable. By default one is drawn, and kept in the fit.
    draws, tune, chains
        The sampler's first attempt. By default it has 4 chains, of 900 draws for `mixture`.
    retry
        With False, there is only that attempt, and the fit is returned even if it isn't sound.
        Its attribute `problems` then says why, and other functions refuse it.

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
    analysis = analysis_of(model, league, events, provider, team, fixtures, dates, extend)
    result = analysis.sample(seed=seed, draws=draws, tune=tune, chains=chains, retry=retry)
    if retry:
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
    extend: Extension | None = None,
) -> pm.Model:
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
    extend
        Adds terms of your own. It is called inside the PyMC model with the table of sides
        (`match, team, opponent`, ...), and returns what to add to each side's log-odds, by
        parameter: `p_k`, `w`, `b_ratio` or `shot_share`, or for an automaton `keep` or `shot`.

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
    analysis = analysis_of(model, league, events, provider, team, fixtures, dates, extend)
    return analysis.pymc_model()
