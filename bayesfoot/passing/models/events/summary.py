"""A fit's hierarchy in completions per 100 passes."""

import numpy as np
import pandas as pd
import xarray as xr

from bayesfoot.inference.draws import flat_draws
from bayesfoot.inference.intervals import estimate
from bayesfoot.passing.models.events.table import UNKNOWN

_MEANINGS = {
    "sd_team": "how much teams differ, beyond their passers",
    "sd_opponent": "how much opponents differ",
    "sd_side": "how much a team varies between matches",
}


def per_hundred(fit: xr.DataTree, variable: str) -> np.ndarray:
    """Return draws of a small effect on the log odds, as completions in 100 of the fit's passes."""
    return flat_draws(fit, variables=[variable])[variable] * fit["completions"].attrs["slope"]


def spread_table(fit: xr.DataTree, interval: float) -> pd.DataFrame:
    meanings = {
        f"sd_passer[{name}]": f"how much {'other passer' if name == UNKNOWN else name}s differ"
        for name in fit["posterior"].indexes["position"]
    } | _MEANINGS
    names = ["sd_passer", *_MEANINGS]
    draws = np.column_stack([flat_draws(fit, variables=[name])[name] for name in names])
    table = pd.DataFrame({"parameter": list(meanings), **estimate("value", draws, interval)})
    return table.assign(unit="log odds", meaning=list(meanings.values()))


def team_table(fit: xr.DataTree, interval: float) -> pd.DataFrame:
    """Return what each team adds to the completion of its `own` passes, and those `against` it."""
    labels = fit["posterior"].indexes
    own, against = (
        pd.DataFrame(estimate(name, per_hundred(fit, f"{dim}_effect"), interval), labels[dim])
        for name, dim in (("own", "team"), ("against", "opponent"))
    )
    return own.join(against).sort_values("own", ascending=False).reset_index(names="team")
