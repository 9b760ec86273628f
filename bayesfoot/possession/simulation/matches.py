"""New matches between two teams, played from a fit's posterior."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import xarray as xr

from bayesfoot.data.notices import tell
from bayesfoot.errors import InputError
from bayesfoot.inference.fits import FitSource
from bayesfoot.inference.intervals import DEFAULT_INTERVAL, estimates
from bayesfoot.possession.dates import find_spells
from bayesfoot.possession.simulation.forecaster import PART_OF_A_MATCH, Forecaster, Venue
from bayesfoot.possession.simulation.play import Rates

PLACES = {"home": "at home to", "away": "away to", "neutral": "on neutral ground against"}
MATCHES = 4000  # simulated for each fixture
LONG_ENOUGH = 10  # actions
LAST_MINUTE, MOST_GOALS = 90, 99


def play_fixture(
    forecaster: Forecaster,
    team: str,
    opponent: str,
    venue: Venue = "neutral",
    long: int = LONG_ENOUGH,
    seed: int | None = None,
    count: int = MATCHES,
    minute: float = 0,
    score: Sequence[int] = (0, 0),
) -> xr.Dataset:
    """`simulate_matches`, from a fit that is already open."""
    teams = [find_spells(name, forecaster.teams)[0] for name in (team, opponent)]
    if teams[0] == teams[1]:
        raise InputError(f"{teams[0]} can't play itself. Name another opponent.")
    if venue in ("home", "away") and not forecaster.played.at_home.any():
        raise InputError(
            f"{forecaster.title} was fitted to events that don't say who was at "
            "home. Leave the venue neutral, or fit again with fixtures."
        )
    if not 0 <= minute <= LAST_MINUTE:
        raise InputError(f"The minute must be from 0 to {LAST_MINUTE}.", see=["minute"])
    if minute and not forecaster.played.phases.all():
        raise InputError(f"{PART_OF_A_MATCH}, so it can start only at kick-off.", see=["minute"])
    if np.shape(score) != (2,) or not all(goals in range(MOST_GOALS + 1) for goals in score):
        raise InputError("A score is two whole numbers of goals, the team's first.", see=["score"])
    seed = int(forecaster.fit.attrs["seed"] if seed is None else seed)
    rng = np.random.default_rng([seed, *map(forecaster.teams.index, teams)])
    ours, theirs = map(int, score)
    rates = Rates.of(forecaster.new_match(teams[0], teams[1], venue, count, rng), rng)
    drawn = rates.play(long, rng, minute, (ours, theirs))
    actions = drawn["actions"] + 1e-9  # added time may see none
    drawn["share_of_actions"] = actions / actions.sum(axis=1, keepdims=True)
    shown = ("possessions", "actions", "share_of_actions", "long_possessions", "shots", "goals")
    start = f" from {ours}-{theirs} in minute {minute:g}" if minute or ours or theirs else ""
    title = f"{teams[0]} {PLACES[venue]} {teams[1]}{start}, simulated from {forecaster.title}"
    return xr.Dataset(
        {name: (("match", "team"), drawn[name]) for name in shown},
        coords={"team": teams},
        attrs={"title": title, "long": long, "minute": minute},
    )


def simulate_matches(
    fit: FitSource,
    team: str,
    opponent: str,
    *,
    venue: Venue = "neutral",
    minute: float = 0,
    score: Sequence[int] = (0, 0),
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
    minute, score
        Start in mid-match, with `team`'s goals first. The goals are then the final score, and all
        else is what is still to come.
    long
        The fewest actions in a long possession.
    seed
        By default, the fit's own.

    Returns
    -------
    xarray.Dataset
        `possessions, actions, share_of_actions, long_possessions, shots, goals`, by `match` and
        `team`.
    """
    forecaster = Forecaster.of(fit)
    matches = play_fixture(forecaster, team, opponent, venue, long, seed, MATCHES, minute, score)
    if forecaster.caveat:
        tell(forecaster.caveat)
    return matches


def simulate(
    fit: FitSource,
    team: str,
    opponent: str,
    *,
    venue: Venue = "neutral",
    minute: float = 0,
    score: Sequence[int] = (0, 0),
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
    minute, score
        Start in mid-match, with `team`'s goals first. The goals are then the final score, and all
        else is what is still to come.
    long
        The fewest actions in a long possession.
    interval
        The probability that each interval holds.
    seed
        By default, the fit's own.

    Returns
    -------
    pandas.DataFrame
        A row for each side: its possessions, actions, share of actions, long possessions,
        shots and goals, with intervals; and `p_more_shots`, `p_win` and `p_draw`.

    Examples
    --------
    >>> bayesfoot.simulate("epl-2017", "Burnley", "Arsenal", venue="home")
    """
    matches = simulate_matches(
        fit, team, opponent, venue=venue, minute=minute, score=score, long=long, seed=seed
    )
    return match_table(matches, interval)


def match_table(matches: xr.Dataset, interval: float = DEFAULT_INTERVAL) -> pd.DataFrame:
    """A row for each side, with its chances of having more shots, of winning and of drawing."""
    columns = {"team": matches["team"].to_numpy()} | estimates(matches, interval)
    shots, goals = (matches[name].to_numpy() for name in ("shots", "goals"))
    margin = goals - goals[:, ::-1]
    events = {"p_more_shots": shots > shots[:, ::-1], "p_win": margin > 0, "p_draw": margin == 0}
    return pd.DataFrame(columns | {name: is_so.mean(axis=0) for name, is_so in events.items()})
