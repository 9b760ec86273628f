"""Leagues or teams side by side, from one fit or several."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from bayesfoot.data.notices import tell
from bayesfoot.errors import InputError
from bayesfoot.inference.draws import flat_draws
from bayesfoot.inference.fits import FitSource, load_fit
from bayesfoot.inference.intervals import DEFAULT_INTERVAL, estimate
from bayesfoot.inference.storage import spec_of
from bayesfoot.possession.dates import find_spells, spells_in
from bayesfoot.possession.groups import team_names
from bayesfoot.possession.published.table import is_of_table

QUANTITIES = ("keep_rate", "p_k", "p_s")


@dataclass(frozen=True)
class Entry:
    """A league or a team. Entries are like for like if they have the same `basis`."""

    name: str
    basis: str
    draws: dict[str, np.ndarray]  # by (draw, team); a league's value is the mean of its teams'

    def values(self, quantity: str) -> np.ndarray:
        return self.draws[quantity].mean(axis=1)


@dataclass(frozen=True)
class Contrast:
    """Leagues or teams side by side, with their differences. Make one with `Contrast.of`."""

    entries: list[Entry]

    @classmethod
    def of(cls, fits: Sequence[FitSource], teams: Sequence[str] | None = None) -> "Contrast":
        """Set leagues or teams side by side, with a warning if they aren't like for like.

        Parameters
        ----------
        fits
            Fits of possession, or their paths.
        teams
            The teams to set side by side, from each fit that has them. A team that was split
            stands for its spells. By default, whole leagues, or the spells in a single fit.

        Returns
        -------
        Contrast
            For its `table` and `differences`, or for `plot_contrast`.
        """
        loaded = [load_fit(fit, kind="possession") for fit in fits]
        leagues = _leagues(loaded)
        known = list(dict.fromkeys(team for fit in loaded for team in team_names(fit)))
        if not teams and len(loaded) == 1:
            teams = list(spells_in(known))
        chosen = [
            Entry(
                f"{team}, {league.name}" if len(leagues) > 1 else team,
                league.basis,
                {q: by[:, [team_names(fit).index(team)]] for q, by in league.draws.items()},
            )
            for team in dict.fromkeys(t for name in teams or () for t in find_spells(name, known))
            for fit, league in zip(loaded, leagues, strict=True)
            if team in team_names(fit)
        ]
        contrast = cls(chosen or leagues)
        if len(contrast.entries) < 2:
            raise InputError("A contrast needs two fits or more, or two teams.", see=["teams"])
        if contrast.warning:
            tell(f"warning: {contrast.warning}")
        return contrast

    @property
    def warning(self) -> str:
        bases = list(dict.fromkeys(entry.basis for entry in self.entries))
        if len(bases) == 1:
            return ""
        return (
            f"These fits are not like for like ({'; '.join(bases)}), so a difference between "
            "them may come from the method, and not from the football."
        )

    def table(self, interval: float = DEFAULT_INTERVAL) -> pd.DataFrame:
        """Tabulate each entry's rates.

        Parameters
        ----------
        interval
            The probability that each interval holds.

        Returns
        -------
        pandas.DataFrame
            `name, basis`, and `keep_rate`, `p_k` and `p_s` with their intervals.
        """
        columns: dict[str, Any] = {
            "name": [entry.name for entry in self.entries],
            "basis": [entry.basis for entry in self.entries],
        }
        for quantity in QUANTITIES:
            draws = np.column_stack([entry.values(quantity) for entry in self.entries])
            columns |= estimate(quantity, draws, interval)
        return pd.DataFrame(columns)

    def differences(self, interval: float = DEFAULT_INTERVAL) -> pd.DataFrame:
        """Compare every two entries in each rate.

        Parameters
        ----------
        interval
            The probability that each interval holds.

        Returns
        -------
        pandas.DataFrame
            `first, second, quantity`; the first less the second, as `difference`; and `p_higher`.
        """
        rows = []
        for first, second in combinations(self.entries, 2):
            for quantity in QUANTITIES:
                gap = first.values(quantity) - second.values(quantity)
                rows.append(
                    {"first": first.name, "second": second.name, "quantity": quantity}
                    | estimate("difference", gap, interval)
                    | {"p_higher": (gap > 0).mean(), "like_for_like": first.basis == second.basis}
                )
        return pd.DataFrame(rows)


def contrast(
    *fits: FitSource, teams: Sequence[str] | None = None, interval: float = DEFAULT_INTERVAL
) -> pd.DataFrame:
    """Set several leagues, or teams, in one table. `Contrast` also has their differences.

    Parameters
    ----------
    *fits
        Fits of possession, or their paths.
    teams
        The teams to set side by side, from each fit that has them. A team that was split stands
        for its spells. By default, whole leagues, or the spells in a single fit.
    interval
        The probability that each interval holds.

    Returns
    -------
    pandas.DataFrame
        `name, basis`, and `keep_rate`, `p_k` and `p_s` with their intervals.

    Examples
    --------
    >>> bayesfoot.contrast("fits/epl-2017.nc", teams=["Arsenal", "Burnley"])
    """
    return Contrast.of(fits, teams).table(interval)


def _leagues(fits: Sequence[xr.DataTree]) -> list[Entry]:
    draws = [flat_draws(fit, variables=QUANTITIES) for fit in fits]
    titles, leagues = [fit.attrs["title"] for fit in fits], []
    for i, (fit, title) in enumerate(zip(fits, titles, strict=True)):
        # Teams of one fit keep their joint draws. Separate fits are independent, but their
        # chains may share a seed, so each is shuffled in its own way.
        order = np.random.default_rng(i).permutation(len(draws[i]["p_k"]))
        order = order[: min(len(one["p_k"]) for one in draws)]
        basis = f"{spec_of(fit).family}, {'published table' if is_of_table(fit) else 'events'}"
        name = title if titles.count(title) == 1 else f"{title} (fit {i + 1})"
        leagues.append(Entry(name, basis, {q: values[order] for q, values in draws[i].items()}))
    return leagues
