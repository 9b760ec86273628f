"""New matches between two teams, played from a fit's posterior."""

import numpy as np
import pandas as pd
import xarray as xr

from bayesfoot.errors import InputError, find_team
from bayesfoot.inference.fits import FitSource
from bayesfoot.inference.intervals import DEFAULT_INTERVAL, estimate
from bayesfoot.possession.simulation.forecaster import Forecaster, Venue

PLACES = {"home": "at home to", "away": "away to", "neutral": "on neutral ground against"}
MATCHES = 4000  # simulated for each fixture
LONG_ENOUGH = 10  # actions


def play_fixture(
    forecaster: Forecaster,
    team: str,
    opponent: str,
    venue: Venue = "neutral",
    long: int = LONG_ENOUGH,
    seed: int | None = None,
    count: int = MATCHES,
) -> xr.Dataset:
    """`simulate_matches`, from a fit that is already open."""
    teams = [find_team(name, forecaster.teams) for name in (team, opponent)]
    if teams[0] == teams[1]:
        raise InputError(f"{teams[0]} can't play itself. Name another opponent.")
    if venue in ("home", "away") and not forecaster.played.at_home.any():
        raise InputError(
            f"{forecaster.title} was fitted to events, which don't say who was at "
            "home. Leave the venue neutral, or fit again with fixtures."
        )
    seed = int(forecaster.fit.attrs["seed"] if seed is None else seed)
    rng = np.random.default_rng([seed, *map(forecaster.teams.index, teams)])
    drawn = forecaster.new_match(teams[0], teams[1], venue, count, rng).play(long, rng)
    drawn["share_of_actions"] = drawn["actions"] / drawn["actions"].sum(axis=1, keepdims=True)
    shown = ("possessions", "actions", "share_of_actions", "long_possessions", "shots")
    title = f"{teams[0]} {PLACES[venue]} {teams[1]}, simulated from {forecaster.title}"
    return xr.Dataset(
        {name: (("match", "team"), drawn[name]) for name in shown},
        coords={"team": teams},
        attrs={"title": title, "long": long},
    )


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
        A fit of possession, its path, or a bundled league's name.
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
    return play_fixture(Forecaster.of(fit), team, opponent, venue, long, seed)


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
        A fit of possession, its path, or a bundled league's name.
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
    >>> bayesfoot.simulate("epl-2017", "Burnley", "Arsenal", venue="home")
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
