"""The paper's comparison of p_k and p_s with the final league table."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from bayesfoot.errors import InputError
from bayesfoot.inference.draws import correlation, flat_draws
from bayesfoot.inference.fits import FitSource, load_fit
from bayesfoot.inference.intervals import DEFAULT_INTERVAL, estimate
from bayesfoot.possession.answers.positions import PositionSource, final_positions
from bayesfoot.possession.answers.teams import rank_estimate, ranks_of
from bayesfoot.possession.groups import team_names

RATES = ("p_k", "p_s")
FEWEST_TEAMS = 3
FAR = 0.25  # of the league


@dataclass(frozen=True)
class Standings:
    """A fit's ranks against the final league table. Make one with `Standings.of`."""

    title: str
    basis: str
    positions: pd.Series
    ranks: dict[str, np.ndarray]  # each rate's, by (draw, team) in the order of `positions`

    @classmethod
    def of(cls, fit: FitSource, positions: PositionSource | None = None) -> "Standings":
        """Set a fit's ranks against the final league table.

        Parameters
        ----------
        fit
            A fit of possession, or its path.
        positions
            A table or file with `team` and `position`. By default they are the published ones, or
            follow from the fit's own scores.

        Returns
        -------
        Standings
            For its `table` and `correlations`, or for `plot_standings`.
        """
        fit = load_fit(fit, kind="possession")
        teams, title = team_names(fit), fit.attrs["title"]
        if len(teams) < FEWEST_TEAMS:
            raise InputError(f"{title} has {len(teams)} teams, too few for a rank correlation.")
        final, basis = final_positions(fit, positions)
        if final.nunique() == 1:
            raise InputError("Every team has the same position, so there is no table to follow.")
        final, draws = final.sort_values(kind="stable"), flat_draws(fit, variables=RATES)
        order = [teams.index(team) for team in final.index]
        return cls(title, basis, final, {rate: ranks_of(draws[rate])[:, order] for rate in RATES})

    @property
    def places(self) -> np.ndarray:
        """The positions as ranks among the fitted teams, who may be only part of a league."""
        return self.positions.rank().to_numpy()

    def correlations(self, interval: float = DEFAULT_INTERVAL) -> pd.DataFrame:
        """Correlate p_k and p_s with the final table: Spearman's, draw by draw.

        Parameters
        ----------
        interval
            The probability that each interval holds.

        Returns
        -------
        pandas.DataFrame
            `quantity, correlation, p_positive`. It is positive if higher rates finished better.
        """
        draws = np.column_stack([correlation(self.ranks[rate], self.places) for rate in RATES])
        columns = estimate("correlation", draws, interval) | {"p_positive": (draws > 0).mean(0)}
        return pd.DataFrame({"quantity": RATES, **columns})

    def table(self, interval: float = DEFAULT_INTERVAL) -> pd.DataFrame:
        """Tabulate the teams, and say which are out of line with their rates.

        A team is when its median rank is a quarter of the league or more from its place in the
        table, and the rank's interval leaves that place out.

        Parameters
        ----------
        interval
            The probability that each interval holds.

        Returns
        -------
        pandas.DataFrame
            `team, position`, and for each rate its `rank_` and the verdict `against_`.
        """
        places, far = self.places, FAR * len(self.places)
        columns: dict[str, Any] = {"team": self.positions.index, "position": self.positions.array}
        for rate in RATES:
            ranks = rank_estimate(f"rank_{rate}", self.ranks[rate], interval)
            middle, low, high = ranks.values()
            below = (places >= middle + far) & (places > high)
            above = (places <= middle - far) & (places < low)
            verdict = np.select([below, above], ["finished lower", "finished higher"], "")
            columns |= ranks | {f"against_{rate}": verdict}
        return pd.DataFrame(columns)


def standings(
    fit: FitSource, positions: PositionSource | None = None, interval: float = DEFAULT_INTERVAL
) -> pd.DataFrame:
    """Set the final table beside the ranks by p_k and p_s. `Standings` has their correlations.

    Parameters
    ----------
    fit
        A fit of possession, or its path.
    positions
        A table or file with `team` and `position`. By default they are the published ones, or
        follow from the fit's own scores.
    interval
        The probability that each interval holds.

    Returns
    -------
    pandas.DataFrame
        `team, position`, and for each rate its `rank_` and the verdict `against_`.

    Examples
    --------
    >>> bayesfoot.standings("fits/epl-2017.nc")
    """
    return Standings.of(fit, positions).table(interval)
