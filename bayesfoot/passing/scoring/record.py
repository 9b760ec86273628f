"""What a pass fit keeps of its data: totals for its report, and no pass or position."""

import pandas as pd
import xarray as xr

from bayesfoot.data.kicks.columns import KEY, MOTION
from bayesfoot.data.kicks.reading import Kicks
from bayesfoot.inference.fits import FitSource
from bayesfoot.inference.storage import table_hash
from bayesfoot.passing.scoring.checks import recorded_group
from bayesfoot.passing.scoring.scorecard import Scorecard


def add_record(fit: xr.DataTree, given: Kicks, fitted: Kicks, card: Scorecard) -> None:
    """`given` are all the passes that were read, and `fitted` those that the model kept."""
    prints = _fingerprints(given).loc[fitted.passes["match"].unique()]
    tables = card._asdict() | {
        "left_out": _left_out(given, fitted),
        "matches": prints.rename("fingerprint").reset_index(),
    }
    for name, table in tables.items():
        fit[name] = xr.Dataset({column: ("row", cells.tolist()) for column, cells in table.items()})


def recorded(fit: FitSource, name: str) -> pd.DataFrame:
    return recorded_group(fit, name).to_dataframe().reset_index(drop=True)


def scorecard_of(fit: FitSource) -> Scorecard:
    """The scores that were worked out when a fit was made.

    Parameters
    ----------
    fit
        A pass fit, its path, or the name of a bundled one.

    Returns
    -------
    Scorecard
        As from `evaluate`, with matches held out if the fit had two or more.
    """
    return Scorecard(*(recorded(fit, name) for name in Scorecard._fields))


def seen_matches(fit: xr.DataTree, kicks: Kicks) -> list[str]:
    """The matches in `kicks` that have the name, or the very kicks, of one in the fit's data."""
    if "matches" not in fit.children:
        return []
    known, prints = recorded(fit, "matches"), _fingerprints(kicks)
    return list(prints.index[prints.index.isin(known["match"]) | prints.isin(known["fingerprint"])])


def _fingerprints(kicks: Kicks) -> pd.Series:
    return kicks.passes.groupby("match")[MOTION].apply(table_hash)


def _left_out(given: Kicks, fitted: Kicks) -> pd.DataFrame:
    # The reasons in `unusable` quote names and positions, so only their number is kept.
    unknown = given.passes[KEY].merge(fitted.unusable[KEY], how="left", indicator=True)
    outcomes = given.passes.loc[unknown["_merge"] == "left_only", "outcome"]
    offside = (outcomes == "offside").sum()
    out = (outcomes == "out").sum() - (fitted.passes["outcome"] == "out").sum()
    counts = {
        "with a fault in the kick table": len(given.unusable),
        "without a usable result": len(given) - len(outcomes),
        "offside": offside,
        "out of play": out,
        "too brief, too long or too curved for the paper's filter": (
            len(outcomes) - offside - out - len(fitted)
        ),
    }
    return pd.DataFrame(counts.items(), columns=["reason", "passes"])
