"""Pitch control for whole matches, written to netCDF a part at a time."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import h5netcdf
import h5py
import numpy as np
import pandas as pd
import xarray as xr

from bayesfoot.data.events.reading import read_events
from bayesfoot.data.kicks.reading import Kicks, read_kicks
from bayesfoot.data.sources import Sources
from bayesfoot.data.tracking.match import Tracking
from bayesfoot.data.tracking.reading import list_tracking
from bayesfoot.errors import unknown
from bayesfoot.passing.control.maps import PART_CELLS, ControlRequest
from bayesfoot.passing.lookup import named_passes
from bayesfoot.seasons.extraction import Logged, extractor, logged_matches
from bayesfoot.seasons.matches import Match, kick_matches, tracked_matches

# Sixteen bits halve the file, and are fifty times finer than the integral's own error.
STEPS, MISSING = 50_000, np.uint16(65_535)


def matches_of(
    kicks: Sources | None,
    tracking: Sources | None,
    events: Sources | None,
    match: str | None,
    pass_id: str | None,
) -> list[Match[Any]]:
    """Matches that load as passes; or, from tracking without events, as their frames."""
    if kicks:
        return [
            _then(one, partial(named_passes, pass_id=pass_id)) for one in kick_matches(kicks, match)
        ]
    found = list_tracking(tracking or [])
    if match is not None and match not in (names := [one.match for one in found]):
        raise unknown("match", match, names)
    found = [one for one in found if match in (None, one.match)]
    if not events:
        return list(tracked_matches(found))
    extract = partial(_passes_in, extractor(by_shirt=False, shirts=None), pass_id)
    return [_then(one, extract) for one in logged_matches(found, read_events(events))]


def _then[T](match: Match[T], change: Callable[[T], Kicks]) -> Match[Kicks]:
    return Match(match.name, lambda: partial(_changed, match.pack(), change))


def _changed[T](load: Callable[[], T], change: Callable[[T], Kicks]) -> Kicks:
    return change(load())


def _passes_in(
    extract: Callable[[Logged], pd.DataFrame], pass_id: str | None, logged: Logged
) -> Kicks:
    return named_passes(read_kicks(extract(logged)), pass_id=pass_id)


def control_of_match(
    request: ControlRequest, is_only_match: bool, source: Kicks | Tracking, path: Path
) -> None:
    """In a season, a match without the team or player has no frames, and is no fault."""
    is_wanted = is_only_match or request.whose.plays_in(source)
    write_maps(request.maps(source) if is_wanted else [], path)


def write_maps(parts: Iterable[xr.Dataset], path: Path) -> int:
    """Writes the parts end to end along `frame`, and returns the number of frames."""
    written = 0
    with h5netcdf.File(path, "w") as file:
        for part in parts:
            if not written:
                _declare(file, part)
            file.resize_dimension("frame", written + part.sizes["frame"])
            for name, values in part.variables.items():
                if "frame" in values.dims:
                    file[name][written:] = _as_stored(values)
            written += part.sizes["frame"]
    return written


def read_maps(paths: Iterable[Path]) -> Iterator[xr.Dataset]:
    for path in paths:
        with xr.open_dataset(path, engine="h5netcdf") as maps:
            if "control" in maps:
                size = max(1, PART_CELLS // (maps.sizes["x"] * maps.sizes["y"]))
                for first in range(0, maps.sizes["frame"], size):
                    yield maps.isel(frame=slice(first, first + size)).load()


def _declare(file: h5netcdf.File, part: xr.Dataset) -> None:
    file.dimensions = {"frame": None, "y": part.sizes["y"], "x": part.sizes["x"]}
    labels = [str(name) for name in part.coords if name not in ("x", "y")]
    for axis in ("x", "y"):
        file.create_variable(axis, (axis,), data=part[axis].to_numpy()).attrs["units"] = "m"
    for name in labels:
        kind = h5py.string_dtype() if part[name].dtype.kind in "OUT" else part[name].dtype
        file.create_variable(name, ("frame",), kind, chunks=(1024,))
    for measure, values in part.data_vars.items():
        chunks = (16, *values.shape[1:])
        stored = file.create_variable(
            measure, values.dims, np.uint16, fillvalue=MISSING, chunks=chunks
        )
        stored.attrs.update(scale_factor=np.float32(1 / STEPS), coordinates=" ".join(labels))


def _as_stored(values: xr.Variable) -> np.ndarray:
    array = values.to_numpy()
    if values.ndim > 1:
        return np.nan_to_num(np.rint(array * STEPS), nan=float(MISSING)).astype(np.uint16)
    return array.astype(object) if array.dtype.kind in "UT" else array
