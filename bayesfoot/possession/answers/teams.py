"""What a possession fit says about each team, over a season and match by match."""

from collections.abc import Iterable

import numpy as np
import pandas as pd
import xarray as xr

from bayesfoot.data.counts import OUTCOMES
from bayesfoot.errors import InputError, unknown
from bayesfoot.inference.diagnostics import reported
from bayesfoot.inference.draws import flat_draws
from bayesfoot.inference.fits import FitSource, load_fit
from bayesfoot.inference.intervals import DEFAULT_INTERVAL, estimate, estimates, tails
from bayesfoot.inference.storage import spec_of
from bayesfoot.possession.context import at_home
from bayesfoot.possession.dates import find_spells, match_days, without_spell
from bayesfoot.possession.groups import team_names
from bayesfoot.possession.lengths.design import Design, counts_of, require_whole
from bayesfoot.possession.lengths.distribution import GOAL_QUANTITIES, TEAM_QUANTITIES
from bayesfoot.possession.lengths.effects import distribution_from_effects, varying_by
from bayesfoot.possession.published.table import OTHER_NOISE_SCALES, is_of_table, table_of

FORM_DRAWS = 2000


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
    columns = {"team": team_names(fit)} | estimates(draws, interval)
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
    table = rank_chances(ranks, team_names(fit))
    return table.iloc[np.argsort(ranks.mean(axis=0))].rename_axis(columns="rank")


def noise_table(fit: xr.DataTree, interval: float = DEFAULT_INTERVAL) -> pd.DataFrame:
    """For a fit to a published table: p_k, p_s and b at half, once and twice the assumed noise."""
    names = ("p_k", "p_s", "b")
    others = flat_draws(fit, group="other_noise")
    by_scale = {1.0: flat_draws(fit, variables=names)} | {
        scale: {name: others[name][:, i] for name in names}
        for i, scale in enumerate(OTHER_NOISE_SCALES)
    }
    tables = [
        pd.DataFrame({"noise_scale": scale, "team": team_names(fit)} | estimates(draws, interval))
        for scale, draws in sorted(by_scale.items())
    ]
    return pd.concat(tables, ignore_index=True)


def noise_sensitivity(fit: xr.DataTree) -> pd.Series:
    """How far each variable's mean moves between half and twice the assumed errors, in its sds."""
    draws, others = flat_draws(fit), flat_draws(fit, group="other_noise")
    moves = {name: np.ptp(both.mean(axis=0), axis=0) for name, both in others.items()}
    return pd.Series({name: np.max(move / draws[name].std(axis=0)) for name, move in moves.items()})


def ranks_of(draws: np.ndarray) -> np.ndarray:
    """Of values by (draw, team); 1 is the highest."""
    return (-draws).argsort(axis=1).argsort(axis=1) + 1


def rank_chances(ranks: np.ndarray, teams: Iterable[str]) -> pd.DataFrame:
    """The share of draws in which each team has each rank, from ranks by (draw, team)."""
    chances = {rank: (ranks == rank).mean(axis=0) for rank in range(1, ranks.shape[1] + 1)}
    return pd.DataFrame(chances, pd.Index(list(teams), name="team"))


def rank_estimate(name: str, ranks: np.ndarray, interval: float) -> dict[str, np.ndarray]:
    """The columns `name` (the median), `name_low` and `name_high`, as whole ranks."""
    middle, low, high = np.quantile(ranks, [0.5, *tails(interval)], axis=0, method="nearest")
    return {name: middle, f"{name}_low": low, f"{name}_high": high}


def form(fit: FitSource, team: str, interval: float = DEFAULT_INTERVAL) -> pd.DataFrame:
    """Tabulate a team's keep and shot rates in each match, allowing for the opponent and the state.

    A rate is what that day's play would have given against an average opponent, and for `mixture`
    at a level score, eleven against eleven, on neutral ground. It is drawn towards the team's usual
    rate, as far as one match leaves room for luck.

    Parameters
    ----------
    fit
        A fit of possession whose matches have dates, or its path.
    team
        One of its teams. A team that was split has all its spells.
    interval
        The probability that each interval holds.

    Returns
    -------
    pandas.DataFrame
        A row for each match, by date: `date, match, team, opponent, venue`. Then `keep_rate` and
        `p_s` with their intervals, each as `usual_` for the team, and as `observed_`, which allows
        for nothing. `p_s` is empty unless the model lets shooting vary between matches.

    Examples
    --------
    >>> bayesfoot.form("fits/epl-2017.nc", "Everton")
    """
    fit = load_fit(fit, kind="possession")
    if is_of_table(fit):
        raise InputError(f"{fit.attrs['title']} is a published table, and has no matches.")
    require_whole(fit)
    spells, spec, counts = find_spells(team, team_names(fit)), spec_of(fit), counts_of(fit)
    design, sides = Design.of(counts), counts.sides
    own = np.flatnonzero(sides["team"].isin(spells))
    table = sides.iloc[own][["match", "team", "opponent"]]
    table.insert(0, "date", match_days(sides.iloc[own]))
    table["opponent"] = table["opponent"].map(without_spell)
    table["venue"] = np.array(["away", "", "home"])[at_home(sides)[own] + 1]

    draws = flat_draws(fit, FORM_DRAWS)
    that_day = distribution_from_effects(spec, draws, np, team=design.team[own], match=own)
    actions = design.total(design.length * sum(getattr(design, name) for name in OUTCOMES))[own]
    shots, losses, unfinished = (design.total(getattr(design, name))[own] for name in OUTCOMES)
    observed = {
        "keep_rate": 1 - (shots + losses) / np.maximum(actions - unfinished, 1),
        "p_s": shots / np.maximum(actions, 1),
    }
    varying = varying_by(spec, "match")
    for rate, parameter in {"keep_rate": "p_k", "p_s": "shot_share"}.items():
        by_match = getattr(that_day, rate) * (1 if parameter in varying else np.nan)
        table = table.assign(**estimate(rate, by_match, interval))
        table[f"usual_{rate}"] = draws[rate].mean(axis=0)[design.team[own]]
        table[f"observed_{rate}"] = observed[rate]
    return table.sort_values(["date", "match"], ignore_index=True)
