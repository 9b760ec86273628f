"""Making the posterior that ships in the package."""

import logging
from pathlib import Path

import numpy as np
import xarray as xr

from bayesfoot.files import check_writable
from bayesfoot.inference.fits import save_fit
from bayesfoot.inference.storage import require_sound
from bayesfoot.passing.fits import DEFAULT_FIT
from bayesfoot.passing.fitting import PassAnalysis

log = logging.getLogger(__name__)

SEED = 2024
TITLE = "A-League 2024-25"
CREDIT = "SkillCorner open data, © 2020 SkillCorner, MIT licence; broadcast tracking at 10 Hz"


def bundle_passes(folder: Path, out: Path) -> Path:
    """Fits the default model to the open A-League passes in `folder`, and saves it in `out`."""
    path = out / f"{DEFAULT_FIT}.nc"
    check_writable(path)
    fit = PassAnalysis.of(folder).sample(seed=SEED)
    require_sound(fit)
    fit.attrs |= {"title": TITLE, "source": CREDIT}
    save_fit(slimmed(fit), path, force=True)
    log.info(f"Wrote {path} ({path.stat().st_size / 1000:,.0f} kB)")
    return path


def slimmed(fit: xr.DataTree) -> xr.DataTree:
    """A copy that saves small: its draws in 16 bits."""
    slim = fit.copy()
    for group in ("posterior", "prior", "log_prior", "sample_stats"):
        for values in slim[group].data_vars.values():
            if values.dtype.kind == "f" and (span := np.ptp(values.to_numpy())) > 0:
                scale = {
                    "scale_factor": span / 65_000,
                    "add_offset": values.min().item() + span / 2,
                }
                values.encoding = {"dtype": "int16", "_FillValue": -32_768, **scale}
            elif values.dtype.kind in "iu":
                values.encoding = {"dtype": np.min_scalar_type(values.max().item())}
    return slim
