"""What a fit of the hierarchy says of any passes, seen or new."""

from collections.abc import Collection

import numpy as np
import pandas as pd
import xarray as xr
from scipy.special import expit

from bayesfoot.inference.draws import flat_draws
from bayesfoot.passing.models.events import difficulty
from bayesfoot.passing.models.events.cells import EFFECTS, Cells


def expected(
    fit: xr.DataTree, passes: pd.DataFrame, log_odds: np.ndarray | None = None
) -> np.ndarray:
    """Each pass's chance for an average player of the passer's position, between average teams."""
    draws, cell = effect_draws(fit, passes, ["position"])
    given = difficulty.log_odds(fit, passes) if log_odds is None else log_odds
    return expit(given + draws.mean(axis=0, dtype=float)[cell])


def effect_draws(
    fit: xr.DataTree,
    passes: pd.DataFrame,
    effects: Collection[str] = tuple(EFFECTS),
    most: int | None = None,
    seed: int = 0,
) -> tuple[np.ndarray, np.ndarray]:
    """The sum of some effects by draw and cell, and each pass's cell.

    A passer, team or side that the fit hasn't seen is drawn from the hierarchy, and such a
    position is the mean of the others.
    """
    cells = Cells.of(passes, fit["players"]["position"].to_pandas())
    known = {name: fit["posterior"].indexes[dim] for name, dim in EFFECTS.items()}
    places = {name: known[name].get_indexer(cells.labels[name]) for name in EFFECTS}

    def drawn(variable: str) -> np.ndarray:
        return flat_draws(fit, most, variables=[variable])[variable].astype(np.float32)

    def by_position(variable: str) -> np.ndarray:
        values = drawn(variable)
        return np.column_stack([values, values.mean(axis=1)])[:, places["position"]]

    total = np.zeros((len(drawn("sd_side")), len(cells)), np.float32)
    for name in effects:
        if name == "position":
            values = by_position("position_effect")
        else:
            values, is_new = drawn(f"{name}_effect")[:, places[name]], places[name] < 0
            if name == "passer":
                spread = by_position("sd_passer")[:, cells.position_of_passer[is_new]]
            else:
                spread = drawn(f"sd_{name}")[:, None]
            rng = np.random.default_rng([seed, list(EFFECTS).index(name)])
            values[:, is_new] = spread * rng.normal(size=(len(values), is_new.sum()))
        total += values[:, cells.codes[name]]
    return total, cells.cell
