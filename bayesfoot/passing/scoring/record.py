"""What a pass fit keeps of its data: totals for its scores and checks, and no pass or position."""

from collections.abc import Iterable, Mapping

import numpy as np
import pandas as pd
import xarray as xr

from bayesfoot.data.kicks.columns import KEY, MOTION
from bayesfoot.data.kicks.reading import Kicks
from bayesfoot.errors import InputError
from bayesfoot.inference.checks import statistic_check
from bayesfoot.inference.fits import FitSource, load_fit
from bayesfoot.inference.storage import table_hash
from bayesfoot.passing.scoring.scorecard import Scorecard, completed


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


def check(fit: FitSource) -> pd.DataFrame:
    """Sets a fit's completions against simulated ones: in all, by match, and by kind of pass.

    Parameters
    ----------
    fit
        A pass fit, its path, or the name of a bundled one.

    Returns
    -------
    pandas.DataFrame
        A row for each group of passes: its `measure`, `check` and `passes`, the `observed` rate,
        the `expected` one with its interval, and a `p_value`. `verdict` is passes, doubtful or
        rejected, and `reading` says why.
    """
    bins = recorded_group(fit, "completions", ("passes", "events"))
    rows = []
    for i, passes in enumerate(bins["passes"].to_numpy()):
        rates = bins["observed"][i].item() / passes, bins["replicated"][:, i].to_numpy() / passes
        where = {"measure": bins["measure"][i].item(), "check": bins["label"][i].item()}
        rows.append(where | {"passes": passes} | statistic_check(*rates, "completion"))
    return pd.DataFrame(rows)


def recorded_group(fit: FitSource, name: str, kind: str | tuple[str, ...] = "passes") -> xr.Dataset:
    """A fit that failed its diagnostics may be examined, once it is in memory."""
    fit = load_fit(fit, kind=kind, allow_unsound=isinstance(fit, xr.DataTree))
    if name not in fit.children:
        raise InputError(f"{fit.attrs['title']} was fitted to no passes, so it has no {name}.")
    return fit[name].to_dataset()


def completions(
    kicks: Kicks, measures: Mapping[str, pd.Categorical], simulated: Iterable[np.ndarray]
) -> xr.Dataset:
    """By `bin`: its `measure` and `label`, its `passes`, and their `observed` and `replicated`
    completions. `simulated` says, for each draw, which passes were completed.
    """
    groupings = {
        "all": pd.Categorical(["all passes"] * len(kicks)),
        "match": pd.Categorical(kicks.passes["match"]),
        **measures,
    }
    bins = [
        (measure, label, members)
        for measure, grouping in groupings.items()
        for code, label in enumerate(grouping.categories)
        if len(members := np.flatnonzero(grouping.codes == code))
    ]
    names, labels, members = zip(*bins, strict=True)
    complete = completed(kicks)
    replicated = [[draw[rows].sum() for rows in members] for draw in simulated]
    return xr.Dataset(
        {
            "measure": ("bin", list(names)),
            "label": ("bin", list(labels)),
            "passes": ("bin", [len(rows) for rows in members]),
            "observed": ("bin", [complete[rows].sum() for rows in members]),
            "replicated": (("replicate", "bin"), np.array(replicated, np.int32)),
        }
    )
