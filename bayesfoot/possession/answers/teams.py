"""What a possession fit says about each team."""

import numpy as np
import pandas as pd
import xarray as xr

from bayesfoot.errors import unknown
from bayesfoot.inference.diagnostics import reported
from bayesfoot.inference.draws import flat_draws
from bayesfoot.inference.fits import FitSource, load_fit
from bayesfoot.inference.intervals import DEFAULT_INTERVAL, estimate, tails
from bayesfoot.possession.groups import team_names
from bayesfoot.possession.lengths.distribution import GOAL_QUANTITIES, TEAM_QUANTITIES
from bayesfoot.possession.published.table import OTHER_NOISE_SCALES, is_of_table, table_of


def team_table(fit: FitSource, interval: float = DEFAULT_INTERVAL) -> pd.DataFrame:
    """Tabulate each team's rates, with intervals.

    They are against an average opponent, in a typical match.

    Parameters
    ----------
    fit
        A fit of possession, or its path.
    interval
        The probability that each interval holds.

    Returns
    -------
    pandas.DataFrame
        A row for each team, with `p_k`, `keep_rate`, `mean_length`, `p_s`, and `b` and `w` if the
        model leaves them free. If it has finishing, `p_goal` is the chance that the team's shot
        scores and `p_concede` that one against it does, penalties aside. Teams are ranked by
        `keep_rate`, the average over all actions: `rank` is the median rank, and `p_first` the
        probability of being first. A fit to the published table also has its values:
        `published_p_k, published_p_s, published_b`.

    Examples
    --------
    >>> bayesfoot.team_table("fits/epl-2017.nc", interval=0.5)
    """
    fit = load_fit(fit, kind="possession")
    names = [name for name in (*TEAM_QUANTITIES, *GOAL_QUANTITIES) if name in reported(fit)]
    draws = flat_draws(fit, variables=names)
    columns: dict[str, object] = {"team": team_names(fit)}
    for name in names:
        columns |= estimate(name, draws[name], interval)
    ranks = ranks_of(draws["keep_rate"])
    columns |= rank_estimate("rank", ranks, interval)
    table = pd.DataFrame(columns | {"p_first": (ranks == 1).mean(axis=0)})
    if is_of_table(fit):
        for name in ("p_k", "p_s", "b"):
            beside = list(table).index(f"{name}_high") + 1
            table.insert(beside, f"published_{name}", table["team"].map(table_of(fit)[name]))
    return table.sort_values("keep_rate", ascending=False, ignore_index=True)


def published_spread(table: pd.DataFrame) -> str:
    """How far our values are pulled together, from the `team_table` of a published table."""
    ours, theirs = table["p_k"].std(), table["published_p_k"].std()
    return (
        "Our values are not the published ones, as the assumed errors pull the teams together: "
        f"the standard deviation of p_k over the teams is {theirs:.4f} as published, and "
        f"{ours:.4f} here, or {ours / theirs:.0%} of that."
    )


def rank_probabilities(fit: FitSource, quantity: str = "keep_rate") -> pd.DataFrame:
    """Give the probability that each team has each rank.

    Parameters
    ----------
    fit
        A fit of possession, or its path.
    quantity
        What to rank by: `keep_rate`, `p_k`, `p_s`, `b`, `w` or `mean_length`.

    Returns
    -------
    pandas.DataFrame
        A row for each team and a column for each rank, where 1 is the highest value.
    """
    fit = load_fit(fit, kind="possession")
    if quantity not in TEAM_QUANTITIES:
        raise unknown("quantity", quantity, TEAM_QUANTITIES)
    ranks = ranks_of(flat_draws(fit, variables=[quantity])[quantity])
    places = np.arange(1, ranks.shape[1] + 1)
    table = pd.DataFrame(
        {place: (ranks == place).mean(axis=0) for place in places},
        index=pd.Index(team_names(fit), name="team"),
    )
    return table.iloc[np.argsort(ranks.mean(axis=0))].rename_axis(columns="rank")


def noise_table(fit: xr.DataTree, interval: float = DEFAULT_INTERVAL) -> pd.DataFrame:
    """For a fit to a published table: p_k, p_s and b at half, once and twice the assumed noise."""
    names = ("p_k", "p_s", "b")
    others = flat_draws(fit, group="other_noise")
    by_scale = {1.0: flat_draws(fit, variables=names)} | {
        scale: {name: others[name][:, i] for name in names}
        for i, scale in enumerate(OTHER_NOISE_SCALES)
    }
    tables = []
    for scale, draws in sorted(by_scale.items()):
        columns: dict[str, object] = {"noise_scale": scale, "team": team_names(fit)}
        for name in names:
            columns |= estimate(name, draws[name], interval)
        tables.append(pd.DataFrame(columns))
    return pd.concat(tables, ignore_index=True)


def noise_sensitivity(fit: xr.DataTree) -> pd.Series:
    """How far each variable's mean moves between half and twice the assumed errors, in its sds."""
    draws, others = flat_draws(fit), flat_draws(fit, group="other_noise")
    moves = {name: np.ptp(both.mean(axis=0), axis=0) for name, both in others.items()}
    return pd.Series({name: np.max(move / draws[name].std(axis=0)) for name, move in moves.items()})


def ranks_of(draws: np.ndarray) -> np.ndarray:
    """Of values by (draw, team); 1 is the highest."""
    return (-draws).argsort(axis=1).argsort(axis=1) + 1


def rank_estimate(name: str, ranks: np.ndarray, interval: float) -> dict[str, np.ndarray]:
    """The columns `name` (the median), `name_low` and `name_high`, as whole ranks."""
    middle, low, high = np.quantile(ranks, [0.5, *tails(interval)], axis=0, method="nearest")
    return {name: middle, f"{name}_low": low, f"{name}_high": high}
