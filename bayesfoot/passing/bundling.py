"""Making the posteriors that ship in the package."""

import logging
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import xarray as xr

from bayesfoot.data.kicks.reading import Kicks, read_kicks
from bayesfoot.files import check_writable
from bayesfoot.inference.fits import save_fit
from bayesfoot.inference.storage import require_sound
from bayesfoot.passing.fits import DEFAULT_FIT, MEANT_FIT
from bayesfoot.passing.fitting import PassAnalysis

log = logging.getLogger(__name__)

SEED = 2024
TITLE = "A-League 2024-25"
CREDIT = "SkillCorner open data, © 2020 SkillCorner, MIT licence; broadcast tracking at 10 Hz"
MEANT_TITLE = "World Cup 2022 and A-League 2024-25"
MEANT_CREDIT = (
    "PFF FC's free World Cup release, with targets labelled by PFF's analysts; it states no "
    "licence, so this holds only scores and population-level parameters. " + CREDIT
)
PARTIAL_EVERY = 4


def bundle_passes(folder: Path, out: Path) -> Path:
    """Fits the default model to the open A-League passes in `folder`, and saves it in `out`."""
    return _bundle(PassAnalysis.of(folder), out / f"{DEFAULT_FIT}.nc", TITLE, CREDIT)


def bundle_meant(frames: Path, tracked: Path, intended: Path, out: Path) -> Path:
    """Fits `meant` to the World Cup's freeze frames and the A-League's tracked passes together."""
    kicks = open_passes(frames, tracked, intended)
    analysis = PassAnalysis.of(as_filmed(kicks.take(is_sound(kicks)), PARTIAL_EVERY), "meant")
    return _bundle(analysis, out / f"{MEANT_FIT}.nc", MEANT_TITLE, MEANT_CREDIT)


def open_passes(frames: Path, tracked: Path, intended: Path) -> Kicks:
    """Both sets of kick tables, with the targets that the CSV `intended` names for the second."""
    targets = pd.read_csv(intended, dtype="str").rename(columns={"intended": "player"})
    struck = read_kicks(tracked).to_table().drop(columns="intended")
    struck = struck.merge(targets.assign(role="teammate", intended=1), how="left")
    return read_kicks(pd.concat([read_kicks(frames).to_table(), struck], ignore_index=True))


def is_sound(kicks: Kicks) -> pd.Series:
    """All but extra time, for which three of four World Cup matches misname their players.

    Their corners are taken at the side's own end, and their targets are no likelier than chance.
    """
    return ~(kicks.passes["period"] > 2)


def as_filmed(kicks: Kicks, every: int) -> Kicks:
    """Without the players who were out of view, in every nth pass whose target was in view.

    Some providers' frames lack them, and a fit can only learn to allow for that from such frames.
    """
    players = kicks.players
    unseen = ~players["visible"].fillna(True).astype(bool) & (players["role"] != "passer")
    is_blind = players["kick"].isin(players["kick"][unseen & (players["intended"] > 0)])
    dropped = unseen & ~is_blind & (players["kick"] % every == 0)
    return replace(kicks, players=players[~dropped].reset_index(drop=True))


def _bundle(analysis: PassAnalysis, path: Path, title: str, credit: str) -> Path:
    check_writable(path)
    fit = analysis.sample(seed=SEED)
    require_sound(fit)
    fit.attrs |= {"title": title, "source": credit}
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
