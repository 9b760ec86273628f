"""A possession fit against its own data: predictive checks, and the paper's Figures 5 and 6."""

import pandas as pd
import xarray as xr
from threadpoolctl import threadpool_limits

from bayesfoot.inference.fits import FitSource, load_fit
from bayesfoot.inference.intervals import DEFAULT_INTERVAL, estimate
from bayesfoot.possession.automata.replicates import replicate_automaton
from bayesfoot.possession.lengths.replicates import replicate_lengths
from bayesfoot.possession.published.table import TableReplicates, is_of_table
from bayesfoot.possession.replicates import Replicates, X

type Predictive = Replicates | TableReplicates

KINDS = ("possession", "automaton")
COLUMNS = ["team", "check", "observed", "expected", "expected_low", "expected_high"]
COLUMNS += ["p_value", "verdict", "reading"]


def check(fit: FitSource) -> pd.DataFrame:
    """Test whether a model can reproduce its data, by simulating them again from the posterior.

    Parameters
    ----------
    fit
        A fit of possession or of an automaton, or its path.

    Returns
    -------
    pandas.DataFrame
        A row for each `check` of the league (`team` is missing) and of each team, with its
        `p_value`. `verdict` is passes, doubtful, rejected or untested, and `reading` says why.

    Examples
    --------
    >>> bayesfoot.check("fits/epl-2017.nc").query("verdict == 'rejected'")
    """
    return check_table(replicates_of(load_fit(fit, kind=KINDS)))


def curves(fit: FitSource, interval: float = DEFAULT_INTERVAL) -> pd.DataFrame:
    """Tabulate how long possessions last and how soon they bring a shot, as seen and as fitted.

    Parameters
    ----------
    fit
        A fit of possession or of an automaton, or its path.
    interval
        The probability that each band holds. From counts the bands are predictive, so the data
        should lie in them. From a published table they are the posterior's own.

    Returns
    -------
    pandas.DataFrame
        `team, curve, x, observed, p, p_low, p_high`, where the league's `team` is missing. The
        curve `length` is the share of possessions with x actions, and `shot` the chance of a shot
        within x.
    """
    return curve_table(replicates_of(load_fit(fit, kind=KINDS)), interval)


def replicates_of(fit: xr.DataTree) -> Predictive:
    """The fit's data, simulated again for its checks and curves; the same each time."""
    with threadpool_limits(1, "blas"):  # its threads would wait on thousands of small products
        if fit.attrs["kind"] == "automaton":
            return replicate_automaton(fit)
        return TableReplicates(fit) if is_of_table(fit) else replicate_lengths(fit)


def check_table(replicates: Predictive) -> pd.DataFrame:
    rows = [{"team": team, "check": name, **result} for team, name, result in replicates.checks()]
    return pd.DataFrame(rows, columns=COLUMNS)


def curve_table(replicates: Predictive, interval: float) -> pd.DataFrame:
    parts = [
        {"team": team, "curve": curve, "x": X, "observed": seen} | estimate("p", draws, interval)
        for team, curve, seen, draws in replicates.curves()
    ]
    return pd.concat(map(pd.DataFrame, parts), ignore_index=True).astype({"team": "str"})
