"""A fit on disk: one netCDF file that carries its own description. See docs/fits.md."""

import hashlib
from pathlib import Path
from pkgutil import resolve_name

import pandas as pd
import xarray as xr

from bayesfoot.data.notices import note_input
from bayesfoot.errors import InputError, UnsoundFitError
from bayesfoot.files import check_writable, claiming, replacing
from bayesfoot.inference.netcdf import check_intact, damaged, netcdf_bytes
from bayesfoot.inference.spec import ModelSpec

FORMAT_VERSION = 3
# By format and kind, the "module:function" that takes such a fit and returns it in the next format.
# They are named and not imported, since they live with their models.
MIGRATIONS: dict[tuple[int, str], str] = {
    (1, "possession"): "bayesfoot.possession.groups:keep_data",
    (1, "automaton"): "bayesfoot.possession.groups:keep_data",
    (2, "possession"): "bayesfoot.possession.migrations:table_to_format_3",
    (2, "automaton"): "bayesfoot.possession.migrations:automaton_to_format_3",
    (2, "value"): "bayesfoot.passing.measures.value.fitting:add_rings",
}
_HDF5_ERRORS = (OSError, ValueError, KeyError, RuntimeError, TypeError, AttributeError)
_ZEROED_DRAWS = 8


def table_hash(table: pd.DataFrame) -> str:
    """A fingerprint of the data behind a fit, the same in any order of rows and on any machine."""
    rows = table.to_csv(index=False, header=False, lineterminator="\n", float_format="%.6g")
    return hashlib.sha256(
        "\n".join(sorted(rows.splitlines())).encode(errors="surrogatepass")
    ).hexdigest()


def describe(
    fit: xr.DataTree, *, kind: str, title: str, evidence: str, source: str, data_hash: str
) -> xr.DataTree:
    """Records what a fit is of. `evidence` is one sentence for the user, and `source` a credit."""
    fit.attrs |= {
        "format_version": FORMAT_VERSION,
        "kind": kind,
        "title": title,
        "evidence": evidence,
        "source": source,
        "data_hash": data_hash,
    }
    return fit


def spec_of(fit: xr.DataTree) -> ModelSpec:
    return ModelSpec.from_json(fit.attrs["specification"])


def require_sound(fit: xr.DataTree, called: str | Path = "The fit") -> None:
    if fit.attrs["problems"]:
        raise UnsoundFitError(
            f"{called} failed its diagnostics, so its numbers can't be trusted: "
            f"{fit.attrs['problems']}. Fit again with more draws and tuning, or firmer priors.",
            see=["draws", "tune"],
        )


def check_destination(path: Path, data_hash: str, *, force: bool = False) -> None:
    """Refuses a path that holds anything but a fit of the same data, unless `force` is set."""
    check_writable(path, may_be_input=holds_fit(path))
    if force or not path.exists():
        return
    advice = "Choose another path, or force its replacement."
    try:
        earlier, _ = _inspect(path)
    except InputError as error:
        raise InputError(f"{error} {advice}", see=["out", "force"]) from error
    if earlier["data_hash"] != data_hash:
        raise InputError(
            f"{path} holds a fit of other data ({earlier['title']}). {advice}", see=["out", "force"]
        )


def write_fit(fit: xr.DataTree, path: Path, *, force: bool = False) -> Path:
    """Writes the fit atomically, and returns where: a failed fit goes beside a sound one."""
    with claiming([path], fit.attrs["data_hash"]):
        check_destination(path, fit.attrs["data_hash"], force=force)
        if fit.attrs["problems"] and holds_fit(path, sound=True):
            return write_fit(fit, path.with_stem(f"{path.stem}-failed"), force=force)
        # A refit may take the place of the fit that it started from.
        with replacing(path, may_be_input=holds_fit(path)) as scratch:
            scratch.write_bytes(netcdf_bytes(fit))
    return path


def read_fit(path: Path) -> xr.DataTree:
    """The file as it was saved. `load_fit` is the way in for everybody else."""
    _, has_checksum = _inspect(path)
    note_input(path)
    try:
        fit = xr.load_datatree(path, engine="h5netcdf")
    except _HDF5_ERRORS as error:
        raise damaged(path) from error
    if not has_checksum and _has_zeroed_draws(fit):
        raise damaged(path)
    return fit


def upgraded(fit: xr.DataTree) -> xr.DataTree:
    """The fit in the current format. The one given is left as it is."""
    for version in range(fit.attrs["format_version"], FORMAT_VERSION):
        fit = fit.copy()
        if migration := MIGRATIONS.get((version, fit.attrs["kind"])):
            fit = resolve_name(migration)(fit)
        fit.attrs = {"first_format_version": version, **fit.attrs, "format_version": version + 1}
    return fit


def _has_zeroed_draws(fit: xr.DataTree) -> bool:
    """Whether a continuous variable is all zeros in some draws but not in others, as stored."""
    groups = fit.children.keys() & {"posterior", "prior", "log_prior"}
    for values in (values for group in groups for values in fit[group].data_vars.values()):
        if values.dtype.kind == "f" and values.dims[:2] == ("chain", "draw"):
            is_zero = values.to_numpy() == values.encoding.get("add_offset", 0)
            draws = is_zero.all(axis=tuple(range(2, values.ndim))).ravel()
            # Packed into integers, a draw is zero by chance, but not many in a row.
            if not draws.all() and b"\1" * _ZEROED_DRAWS in draws.tobytes():
                return True
    return False


def _inspect(path: Path) -> tuple[dict, bool]:
    """A saved fit's attributes, and whether it has a checksum."""
    if not path.is_file():
        raise InputError(f"{path}: there is no such file.")
    has_checksum = check_intact(path)
    try:
        with xr.open_dataset(path, engine="h5netcdf") as root:
            attributes = dict(root.attrs)
    except _HDF5_ERRORS as error:
        raise InputError(f"{path} is not a saved fit: it is cut short, or damaged.") from error
    if not {"format_version", "data_hash"} <= attributes.keys():
        raise InputError(f"{path} is a netCDF file, but not a fit that bayesfoot saved.")
    if attributes["format_version"] > FORMAT_VERSION:
        raise InputError(
            f"{path} has format version {attributes['format_version']}, and this bayesfoot reads "
            f"up to {FORMAT_VERSION}. Upgrade bayesfoot to open it."
        )
    return attributes, has_checksum


def holds_fit(path: Path, *, sound: bool = False) -> bool:
    try:
        return not (_inspect(path)[0]["problems"] and sound)
    except InputError:
        return False
