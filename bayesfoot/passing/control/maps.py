"""Pitch control with its posterior spread, for some frames or for whole matches."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import h5netcdf
import h5py
import numpy as np
import xarray as xr

from bayesfoot.batch import Match, Season
from bayesfoot.data.events.reading import EventSources
from bayesfoot.data.kicks.reading import Kicks, KickSources, read_kicks
from bayesfoot.data.tracking.match import Tracking
from bayesfoot.data.tracking.reading import TrackingSources, list_tracking
from bayesfoot.errors import InputError
from bayesfoot.files import check_writable, replacing
from bayesfoot.inference.fits import FitSource
from bayesfoot.inference.netcdf import appending, netcdf_bytes
from bayesfoot.inference.storage import holds_fit
from bayesfoot.passing.control.frames import Clip, Frames, Whose, as_source
from bayesfoot.passing.extraction import matches_to_extract
from bayesfoot.passing.fits import PUBLISHED_FIT, Posterior, struck_posterior
from bayesfoot.passing.matches import kick_matches, only_match
from bayesfoot.passing.models.protocol import in_batches
from bayesfoot.passing.selection import named_passes
from bayesfoot.physics.control import pitch_control
from bayesfoot.physics.player import MotionLimits
from bayesfoot.physics.simd import WIDTH
from bayesfoot.text import storable

CELLS, MOST_CELLS = (50, 32), 250_000
EXTENT = (105.0, 68.0)  # m; one grid for all pitches, so that matches can be compared
BLOCK = 4  # cells a side that share their SIMD vectors, and so their nearby players
BATCH_CELLS = 400_000
PART_CELLS = 8 * BATCH_CELLS
# Sixteen bits halve the file, and are fifty times finer than the integral's own error.
STEPS, MISSING = 50_000, np.uint16(65_535)
CHUNK_FRAMES = 16


@dataclass(frozen=True)
class ControlModel:
    """Four sets of σ and λ with the mean and covariance of a new match's, on the log scale.

    Control is smooth in both, so these give its mean and spread as hundreds of draws would.
    """

    limits: MotionLimits
    sigma: np.ndarray
    lam: np.ndarray

    @classmethod
    def of(cls, fit: Posterior = PUBLISHED_FIT) -> "ControlModel":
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


def control_matches(
    kicks: KickSources | None = None,
    tracking: TrackingSources | None = None,
    events: EventSources | None = None,
    match: str | None = None,
    pass_id: str | None = None,
) -> list[Match[Any]]:
    """Return matches that load as `Kicks` or, from tracking without events, as `Tracking`."""
    if kicks is not None and tracking is None and events is None:
        matches: list[Match[Any]] = kick_matches(kicks)
    elif kicks is not None or tracking is None:
        raise InputError("Give either kick tables, or tracking with or without events.")
    elif events is not None:
        matches, _ = matches_to_extract(tracking, events)
    elif pass_id is not None:
        raise InputError("Choosing a pass needs kick tables, or events beside the tracking.")
    else:
        found = list_tracking(tracking)
        return only_match([Match(one.match, partial(partial, one.load)) for one in found], match)
    return [one.then(partial(_passes, pass_id)) for one in only_match(matches, match)]


def write_control(
    path: str | Path,
    kicks: KickSources | None = None,
    fit: FitSource = PUBLISHED_FIT,
    *,
    tracking: TrackingSources | None = None,
    events: EventSources | None = None,
    match: str | None = None,
    pass_id: str | None = None,
    team: str | None = None,
    player: str | None = None,
    clip: Clip = Clip(),
    cells: tuple[int, int] = CELLS,
    season: Season | None = None,
) -> int:
    """Writes what `control` returns to a file, for more frames than memory would hold.

    Parameters
    ----------
    path
        The netCDF file to write. `xarray.open_dataset` reads it.
    kicks
        Kick tables, for a frame at each pass.
    fit, team, player, clip, cells
        As for `control`. Of several matches, one without the team or player has no frames.
    tracking
        In place of kick tables: every tracked frame, or with `events`, a frame at each pass.
    events
        The tracked matches' events.
    match, pass_id
        Only this match, and only the pass with this id.
    season
        Where to compute the matches; on all this machine's cores by default.

    Returns
    -------
    int
        The number of frames written.
    """
    if holds_fit(path := Path(path)):
        raise InputError(f"{path} holds a fit, which would be lost. Write to another path.")
    request = ControlRequest(ControlModel.of(fit), Whose(team, player), clip, cells)
    matches = control_matches(kicks, tracking, events, match, pass_id)
    check_writable(path)
    work = partial(_write_match, request, len(matches) == 1)
    with (season or Season()).files(matches, work, ".nc") as parts, replacing(path) as unfinished:
        if not (frames := _write_maps(_read_maps(parts, request), unfinished)):
            raise InputError(f"'{player or team}' plays in none of these matches.")
    return frames


def _passes(pass_id: str | None, kicks: KickSources) -> Kicks:
    return named_passes(read_kicks(kicks), pass_id=pass_id)


def _write_match(
    request: ControlRequest, is_only_match: bool, source: Kicks | Tracking, path: Path
) -> None:
    """Write one match's maps. In a season, one without the team or player has none."""
    is_wanted = is_only_match or request.whose.plays_in(source)
    _write_maps(request.maps(as_source(source)) if is_wanted else [], path)


def _write_maps(parts: Iterable[xr.Dataset], path: Path) -> int:
    """Write the parts end to end along `frame`, and return the number of frames."""
    written = 0
    path.write_bytes(netcdf_bytes(xr.DataTree()))
    for part in parts:
        stored = {name: _as_stored(v) for name, v in part.variables.items() if "frame" in v.dims}
        with appending(path, sum(map(_most_bytes, stored.values()))) as file:
            if not written:
                _declare(file, part)
            file.resize_dimension("frame", written + part.sizes["frame"])
            for name, values in stored.items():
                file[name][written:] = values
        written += part.sizes["frame"]
    return written


def _read_maps(paths: Iterable[Path], request: ControlRequest) -> Iterator[xr.Dataset]:
    teams: set[str] = set()
    for path in paths:
        with xr.open_dataset(path, engine="h5netcdf") as maps:
            if request.whose.team and "team" in maps.coords:
                # Part of a name may fit one team in this match, and another in the next.
                teams.add(str(maps["team"][0].item()))
                if len(teams) > 1:
                    cause = f"could be {' or '.join(sorted(teams))}. Give more of the name"
                    raise InputError(f"'{request.whose.team}' {cause}.")
            for part in request.parts(maps.sizes.get("frame", 0)):
                yield maps.isel(frame=part).load()


def _declare(file: h5netcdf.File, part: xr.Dataset) -> None:
    file.dimensions = {"frame": None, "y": part.sizes["y"], "x": part.sizes["x"]}
    labels = [str(name) for name in part.coords if name not in ("x", "y")]
    for axis in ("x", "y"):
        file.create_variable(axis, (axis,), data=part[axis].to_numpy()).attrs["units"] = "m"
    for name in labels:
        kind = h5py.string_dtype() if part[name].dtype.kind in "OUT" else part[name].dtype
        file.create_variable(name, ("frame",), kind, chunks=(1024,))
    for measure, values in part.data_vars.items():
        chunks = (CHUNK_FRAMES, *values.shape[1:])
        stored = file.create_variable(
            measure, values.dims, np.uint16, fillvalue=MISSING, chunks=chunks
        )
        stored.attrs.update(scale_factor=np.float32(1 / STEPS), coordinates=" ".join(labels))


def _as_stored(values: xr.Variable) -> np.ndarray:
    array = values.to_numpy()
    if values.ndim > 1:
        return np.nan_to_num(np.rint(array * STEPS), nan=float(MISSING)).astype(np.uint16)
    if array.dtype.kind in "OUT":
        return np.array([storable(str(text)) for text in array], object)
    return array


def _most_bytes(values: np.ndarray) -> int:
    """Bound the size on disk, where each string has a header, and the last chunk is whole."""
    if values.dtype.kind == "O":
        return sum(128 + 8 * len(text) for text in values)
    return values.nbytes + CHUNK_FRAMES * values[:1].nbytes
