"""A team's keep and shot rates, match by match."""

import numpy as np
import pandas as pd

from bayesfoot.data.counts import OUTCOMES
from bayesfoot.errors import InputError
from bayesfoot.inference.draws import flat_draws
from bayesfoot.inference.fits import FitSource, load_fit
from bayesfoot.inference.intervals import DEFAULT_INTERVAL, estimate
from bayesfoot.inference.storage import spec_of
from bayesfoot.possession.context import at_home
from bayesfoot.possession.dates import find_spells, match_days, without_spell
from bayesfoot.possession.groups import team_names
from bayesfoot.possession.lengths.design import Design, counts_of, require_whole
from bayesfoot.possession.lengths.effects import distribution_from_effects, varying_by
from bayesfoot.possession.published.table import is_of_table

DRAWS = 2000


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

    draws = flat_draws(fit, DRAWS)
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
