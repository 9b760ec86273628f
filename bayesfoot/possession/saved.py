"""A fit of a length model, from a file or from memory, for the questions that follow a fit."""

from pathlib import Path

import xarray as xr

from bayesfoot.errors import InputError
from bayesfoot.inference.storage import load_fit, require_sound

type FitSource = xr.DataTree | str | Path


def possession_fit(source: FitSource) -> xr.DataTree:
    """The fit, unless it is of another kind or failed its diagnostics."""
    if isinstance(source, xr.DataTree):
        fit, called = source, "That"
    else:
        fit, called = load_fit(source, allow_unsound=True), str(source)
    if fit.attrs.get("kind") != "possession":
        raise InputError(
            f"{called} is a fit of the kind '{fit.attrs.get('kind')}', and this needs a possession "
            "fit: `bayesfoot fit` with the mixture, adjusted or simple model."
        )
    require_sound(fit, called)
    return fit
