"""The leagues' fits as they ship: enough for the teams' values and for new matches."""

from math import ceil
from pathlib import Path

import xarray as xr

from bayesfoot.data.leagues import COUNTED_LEAGUES
from bayesfoot.inference.draws import rounded
from bayesfoot.inference.fits import load_fit, save_fit

DRAWS = 250  # of each chain
BITS, EFFECT_BITS = 14, 8  # the error is then under a fiftieth of any posterior sd


def slimmed(fit: xr.DataTree, league: str) -> xr.DataTree:
    """Thinned, and without each match's own effects or anything that is computed from them."""
    step = ceil(fit["posterior"].sizes["draw"] / DRAWS)
    posterior = fit["posterior"].to_dataset().drop_dims("side").thin(draw=step)
    for name, values in posterior.items():
        is_effect = "_effect_" in str(name) or name == "reaction"
        posterior[name] = rounded(values, EFFECT_BITS if is_effect else BITS).drop_encoding()
    slim = xr.DataTree.from_dict({"posterior": posterior, "data": fit["data"].to_dataset()})
    slim.attrs = {**fit.attrs, "slimmed": league}
    return slim


def bundle_fits(fits: Path, out: Path) -> None:
    """From each `LEAGUE.nc` in `fits`, as `bayesfoot fit` names it."""
    for league in COUNTED_LEAGUES:
        fit = load_fit(fits / f"{league}.nc", kind="possession")
        save_fit(slimmed(fit, league), out / f"{league}.nc", force=True)
