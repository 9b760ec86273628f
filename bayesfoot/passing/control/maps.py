"""Pitch control, with its posterior spread."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import xarray as xr

from bayesfoot.data.kicks.reading import Kicks, KickSources
from bayesfoot.data.tracking.match import Tracking
from bayesfoot.errors import InputError
from bayesfoot.inference.fits import FitSource
from bayesfoot.passing.control.frames import Clip, Frames, Whose, as_source
from bayesfoot.passing.fits import PUBLISHED_FIT, struck_posterior
from bayesfoot.passing.models.protocol import in_batches
from bayesfoot.physics.control import pitch_control
from bayesfoot.physics.player import MotionLimits
from bayesfoot.physics.simd import WIDTH

CELLS, MOST_CELLS = (50, 32), 250_000
EXTENT = (105.0, 68.0)  # m; one grid for all pitches, so that matches can be compared
BLOCK = 4  # cells a side that share their SIMD vectors, and so their nearby players
BATCH_CELLS = 400_000
PART_CELLS = 8 * BATCH_CELLS


@dataclass(frozen=True)
class ControlModel:
    """Four sets of σ and λ with the mean and covariance of a new match's, on the log scale.

    Control is smooth in both, so these give its mean and spread as hundreds of draws would.
    """

    limits: MotionLimits
    sigma: np.ndarray
    lam: np.ndarray

    @classmethod
    def of(cls, fit: FitSource = PUBLISHED_FIT) -> "ControlModel":
        posterior = struck_posterior(fit)
        if posterior.model.variant.sides_differ:
            raise InputError(
                "Pitch control needs a fit of the `paper` model, such as spearman-2017: "
                "`extended` favours the side that a pass is meant for."
            )
        logs = np.log([skill[:, 0] for skill in posterior.skills()[:2]])
        variances, axes = np.linalg.eigh(np.cov(logs, bias=True))
        steps = axes * np.sqrt(2 * variances.clip(0))
        sigma, lam = np.exp(logs.mean(axis=1, keepdims=True) + np.hstack([steps, -steps]))
        return cls(posterior.model.limits, sigma, lam)

    def at(self, frames: Frames, spots: np.ndarray) -> np.ndarray:
        """Return control by (frame, set, spot), for rows (x, y); NaN where `frames` can't tell."""
        padded = np.pad(spots, ((0, -len(spots) % WIDTH), (0, 0)), "edge")
        blocks = np.ascontiguousarray(padded.reshape(-1, WIDTH, 2).transpose(0, 2, 1), np.float32)

        def controlled(batch: np.ndarray) -> np.ndarray:
            players, counted = frames.players[batch], frames.counted[batch]
            shares = pitch_control(players, counted, blocks, self.limits, self.sigma, self.lam)
            shares = shares[..., : len(spots)]
            np.copyto(shares, np.nan, where=frames.unknown(batch, spots)[:, None])
            return shares

        size = max(1, BATCH_CELLS // len(spots))
        return np.concatenate(list(in_batches(controlled, len(frames), size)))

    def map(self, frames: Frames, cells: tuple[int, int] = CELLS) -> xr.Dataset:
        """Return `control` and `control_sd` over (frame, y, x), at the cells' centres."""
        x, y = (((np.arange(cells[i]) + 0.5) / cells[i] - 0.5) * EXTENT[i] for i in (0, 1))
        row, column = np.divmod(np.arange(len(x) * len(y)), len(x))
        order = np.lexsort([row // BLOCK, column // BLOCK])
        shares = self.at(frames, np.column_stack([x[column], y[row]])[order])
        summaries = {"control": shares.mean(axis=1), "control_sd": shares.std(axis=1)}
        grids = {
            name: (("frame", "y", "x"), values[:, order.argsort()].reshape(-1, len(y), len(x)))
            for name, values in summaries.items()
        }
        labels = frames.labels.fillna({"team": ""})
        labelled = {name: ("frame", values.to_numpy()) for name, values in labels.items()}
        return xr.Dataset(grids, {"x": x, "y": y} | labelled)


@dataclass(frozen=True)
class ControlRequest:
    """Which maps are wanted, and from which model."""

    model: ControlModel
    whose: Whose
    clip: Clip
    cells: tuple[int, int] = CELLS

    def __post_init__(self) -> None:
        if min(self.cells) < 1 or self.cells[0] * self.cells[1] > MOST_CELLS:
            raise InputError(f"The grid must have from 1 to {MOST_CELLS:,} cells.")

    def parts(self, frames: int) -> list[slice]:
        """Cut so many frames into parts, so that a match's maps are never all in memory."""
        size = max(1, PART_CELLS // (self.cells[0] * self.cells[1]))
        return [slice(first, first + size) for first in range(0, frames, size)]

    def maps(self, source: Kicks | Tracking) -> Iterator[xr.Dataset]:
        if isinstance(source, Tracking):
            rows = self.clip.rows(source)
            parts = (Frames.of_tracking(source, rows[x], self.whose) for x in self.parts(len(rows)))
        elif self.clip != Clip():
            raise InputError("A period and times choose from tracking. A pass is chosen by its id.")
        else:
            every = Frames.of_kicks(source, self.whose)
            parts = (every.take(part) for part in self.parts(len(every)))
        return (self.model.map(frames, self.cells) for frames in parts)


def control(
    source: KickSources | Tracking,
    fit: FitSource = PUBLISHED_FIT,
    *,
    team: str | None = None,
    player: str | None = None,
    clip: Clip = Clip(),
    cells: tuple[int, int] = CELLS,
) -> xr.Dataset:
    """Maps who would get a ball left at each spot of the pitch, and how sure that is.

    The result is held in memory, at 13 kB a frame. `write_control` writes a file instead.

    Parameters
    ----------
    source
        Kick tables, for a frame at each pass; or a `Tracking`, for each of its frames.
    fit
        A fit of the `paper` model, its path, or a bundled one's name.
    team
        Whose control. By default the passer's side, or the first team in the tracking.
    player
        One player's control, in place of the team's.
    clip
        The part of the tracking to map.
    cells
        The grid's columns and rows, over 105 x 68 m.

    Returns
    -------
    xarray.Dataset
        `control` and `control_sd` over `(frame, y, x)`. They are missing wherever a player who
        isn't tracked might matter.

    Examples
    --------
    >>> maps = bayesfoot.control(passes.example())
    >>> maps["control"].sel(x=30, y=0, method="nearest")
    """
    request = ControlRequest(ControlModel.of(fit), Whose(team, player), clip, cells)
    return xr.concat(list(request.maps(as_source(source))), "frame")
