"""Pitch control for whole matches: finding them, and writing their maps a part at a time."""

from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import h5netcdf
import h5py
import numpy as np
import xarray as xr

from bayesfoot.batch import Match, Season
from bayesfoot.data.events.reading import EventSources, read_events
from bayesfoot.data.kicks.reading import Kicks, KickSources, read_kicks
from bayesfoot.data.tracking.match import Tracking
from bayesfoot.data.tracking.reading import TrackingSources, list_tracking
from bayesfoot.errors import InputError
from bayesfoot.files import check_writable, replacing
from bayesfoot.inference.fits import FitSource
from bayesfoot.inference.netcdf import appending, netcdf_bytes
from bayesfoot.inference.storage import holds_fit
from bayesfoot.passing.control.frames import Clip, Whose, as_source
from bayesfoot.passing.control.maps import CELLS, ControlModel, ControlRequest
from bayesfoot.passing.extraction import extracted_matches
from bayesfoot.passing.fits import PUBLISHED_FIT
from bayesfoot.passing.matches import kick_matches, only_match
from bayesfoot.passing.selection import named_passes
from bayesfoot.text import storable

# Sixteen bits halve the file, and are fifty times finer than the integral's own error.
STEPS, MISSING = 50_000, np.uint16(65_535)
CHUNK_FRAMES = 16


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
        matches = extracted_matches(tracking, read_events(events))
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
