"""New matches between two teams, played from a fit's posterior."""

from collections.abc import Sequence
from functools import cached_property
from typing import Literal

import numpy as np
import pandas as pd
import xarray as xr

from bayesfoot.errors import InputError, find_team, unknown
from bayesfoot.inference.draws import flat_draws
from bayesfoot.inference.fits import FitSource, load_fit
from bayesfoot.inference.intervals import DEFAULT_INTERVAL, estimate
from bayesfoot.inference.storage import spec_of
from bayesfoot.possession.answers.teams import team_names
from bayesfoot.possession.lengths.distribution import LengthDistribution
from bayesfoot.possession.lengths.effects import distribution_from_effects
from bayesfoot.possession.published.table import is_of_table
from bayesfoot.possession.simulation.match_model import MATCHES, Clock, MatchModel, varying_by_match

type Venue = Literal["home", "away", "neutral"]

AT_HOME = {"home": 1, "away": -1, "neutral": 0}
PLACES = {"home": "at home to", "away": "away to", "neutral": "on neutral ground against"}
LONG_ENOUGH = 10  # actions
ROOM = 3  # no simulated match has more than this many times the usual number of possessions


class Simulator:
    """Plays any number of fixtures from one fit, whose `MatchModel` it estimates once."""

    def __init__(self, fit: FitSource, seed: int | None = None) -> None:
        self._fit = load_fit(fit, kind="possession")
        if is_of_table(self._fit):
            raise InputError(
                f"{self._fit.attrs['title']} was fitted to a published table, and simulating a "
                "match needs events."
            )
        self._seed = int(self._fit.attrs["seed"] if seed is None else seed)
        posterior = self._fit["posterior"].data_vars
        lasting = [str(name) for name, values in posterior.items() if "side" not in values.dims]
        self._draws = {
            name: np.resize(values, (MATCHES, *values.shape[1:]))
            for name, values in flat_draws(self._fit, MATCHES, variables=lasting).items()
        }

    @cached_property
    def match_model(self) -> MatchModel:
        return MatchModel.estimate(self._fit, np.random.default_rng(self._seed))

    def play(
        self, team: str, opponent: str, venue: Venue = "neutral", long: int = LONG_ENOUGH
    ) -> xr.Dataset:
        """Simulated matches, over `match` and `team`. `venue` is where `team` plays."""
        names = team_names(self._fit)
        pair = [names.index(find_team(name, names)) for name in (team, opponent)]
        if pair[0] == pair[1]:
            raise InputError(f"{names[pair[0]]} can't play itself. Name another opponent.")
        at_home, model, spec = self._at_home(venue), self.match_model, spec_of(self._fit)
        rng = np.random.default_rng([self._seed, *pair])

        effects = zip(
            varying_by_match(spec), model.effects.draw(MATCHES, at_home, rng), strict=True
        )
        values = self._draws | {f"match_effect_{name}": drawn for name, drawn in effects}
        usual = distribution_from_effects(spec, values, np, team=pair, opponent=pair[::-1])
        distribution = distribution_from_effects(
            spec, values, np, team=pair, opponent=pair[::-1], match=[0, 1]
        )

        lengths = _possessions(
            distribution, model.split.draw(distribution.mean_length, at_home, rng), model.clock, rng
        )
        possessions, actions = (lengths > 0).sum(axis=-1), lengths.sum(axis=-1)
        factor = model.shots.draw(
            np.log(distribution.mean_length / usual.mean_length), at_home, rng
        )
        shot_chance = actions * distribution.p_s * factor / possessions.clip(1)
        totals = {
            "possessions": possessions,
            "actions": actions,
            "share_of_actions": actions / actions.sum(axis=1, keepdims=True),
            "long_possessions": (lengths >= max(long, 1)).sum(axis=-1),
            "shots": rng.binomial(possessions, shot_chance.clip(0, 1)),
        }
        teams = [names[i] for i in pair]
        return xr.Dataset(
            {name: (("match", "team"), total) for name, total in totals.items()},
            coords={"team": teams},
            attrs={"title": self._title(teams, venue), "long": long},
        )

    def _at_home(self, venue: str) -> int:
        if venue not in AT_HOME:
            raise unknown("venue", venue, AT_HOME)
        if AT_HOME[venue] and "side_home" not in self._fit["data"]:
            raise InputError(
                f"{self._fit.attrs['title']} was fitted to events, which don't say who was at "
                "home. Leave the venue neutral, or fit again with fixtures."
            )
        return AT_HOME[venue]

    def _title(self, teams: Sequence[str], venue: str) -> str:
        return f"{teams[0]} {PLACES[venue]} {teams[1]}, simulated from {self._fit.attrs['title']}"


def simulate_matches(
    fit: FitSource,
    team: str,
    opponent: str,
    *,
    venue: Venue = "neutral",
    long: int = LONG_ENOUGH,
    seed: int | None = None,
) -> xr.Dataset:
    """Simulate one fixture many times, and keep every match.

    Parameters
    ----------
    fit
        A fit of possession, or its path.
    team
        The first side.
    opponent
        The other side.
    venue
        Where `team` plays: `home`, `away` or `neutral`.
    long
        The fewest actions in a long possession.
    seed
        By default, the fit's own.

    Returns
    -------
    xarray.Dataset
        `possessions, actions, share_of_actions, long_possessions, shots`, by `match` and `team`.
    """
    return Simulator(fit, seed).play(team, opponent, venue, long)


def simulate(
    fit: FitSource,
    team: str,
    opponent: str,
    *,
    venue: Venue = "neutral",
    long: int = LONG_ENOUGH,
    interval: float = DEFAULT_INTERVAL,
    seed: int | None = None,
) -> pd.DataFrame:
    """Forecast one fixture, by simulating it many times.

    Parameters
    ----------
    fit
        A fit of possession, or its path.
    team
        The first side.
    opponent
        The other side.
    venue
        Where `team` plays: `home`, `away` or `neutral`.
    long
        The fewest actions in a long possession.
    interval
        The probability that each interval holds.
    seed
        By default, the fit's own.

    Returns
    -------
    pandas.DataFrame
        A row for each side: its possessions, actions, share of actions, long possessions and
        shots, with intervals, and `p_more_shots`.

    Examples
    --------
    >>> bayesfoot.simulate("fits/epl-2017.nc", "Burnley", "Arsenal", venue="home")
    """
    matches = simulate_matches(fit, team, opponent, venue=venue, long=long, seed=seed)
    return match_table(matches, interval)


def match_table(matches: xr.Dataset, interval: float = DEFAULT_INTERVAL) -> pd.DataFrame:
    """A row for each side, with the probability that it has more shots than the other."""
    columns = {"team": matches["team"].to_numpy()}
    for name, values in matches.items():
        columns |= estimate(str(name), values, interval)
    shots = matches["shots"].to_numpy()
    return pd.DataFrame(columns | {"p_more_shots": (shots > shots[:, ::-1]).mean(axis=0)})


def _possessions(
    distribution: LengthDistribution,
    first_share: np.ndarray,
    clock: Clock,
    rng: np.random.Generator,
) -> np.ndarray:
    """Lengths by (match, side, turn); 0 where the turn is the other side's, or time is up."""
    turns = np.arange(1, ROOM * np.exp(np.median(clock.level)) + 1)
    is_first = np.diff(np.round(first_share[:, None] * turns), prepend=0) > 0

    def of_side(values: np.ndarray) -> np.ndarray:
        return np.where(is_first, values[:, :1], values[:, 1:])

    is_settled = rng.random(is_first.shape) < of_side(distribution.w)
    lengths = rng.geometric(
        1 - np.where(is_settled, of_side(distribution.p_k), of_side(distribution.b))
    )
    has_time = turns - 0.5 < clock.draw(lengths.cumsum(axis=1) / turns, rng)
    has_time[:, 0] = True
    lengths *= np.logical_and.accumulate(has_time, axis=1)
    return np.stack([lengths * is_first, lengths * ~is_first], axis=1)
