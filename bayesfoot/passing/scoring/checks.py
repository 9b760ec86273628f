"""Posterior predictive checks of a pass fit: are as many passes completed as it expects?"""

from collections.abc import Iterable, Mapping

import numpy as np
import pandas as pd
import xarray as xr

from bayesfoot.data.kicks.reading import Kicks
from bayesfoot.errors import InputError
from bayesfoot.inference.checks import statistic_check
from bayesfoot.inference.fits import FitSource, load_fit
from bayesfoot.passing.scoring.scorecard import completed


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
