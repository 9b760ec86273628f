"""The one way to find a fit: by a bundled name, by its path, or as it is."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from pkgutil import resolve_name

import xarray as xr

from bayesfoot.data.leagues import BUNDLED, COUNTED_LEAGUES, LEAGUES
from bayesfoot.errors import InputError, unknown
from bayesfoot.inference.storage import read_fit, require_sound, upgraded, write_fit

type FitSource = xr.DataTree | str | Path

KINDS = {
    "possession": "a fit of a possession length model",
    "automaton": "a fit of an automaton",
    "passes": "a fit of a pass model",
    "events": "a fit of the pass model for events",
    "value": "a fit of pass value",
    "shots": "a fit of expected goals",
}
# By name and kind: a file, or the function that makes the fit from published values.
BUNDLED_FITS: dict[tuple[str, str], Path | str] = {
    **{(league, "possession"): BUNDLED / f"{league}.nc" for league in COUNTED_LEAGUES},
    ("aleague-2024", "passes"): BUNDLED / "aleague-2024.nc",
    ("worldcup-aleague", "passes"): BUNDLED / "worldcup-aleague.nc",
    ("spearman-2017", "passes"): "bayesfoot.passing.fits:published_fit",
    ("epl-2017", "value"): BUNDLED / "epl-2017-value.nc",
    ("published", "value"): "bayesfoot.passing.measures.value.model:published_fit",
}
_ALLOW_UNSOUND = ContextVar("allow_unsound", default=False)


@contextmanager
def allowing_unsound() -> Iterator[None]:
    """For a fit's report, which is made of the public answers and must show a failure too."""
    token = _ALLOW_UNSOUND.set(True)
    try:
        yield
    finally:
        _ALLOW_UNSOUND.reset(token)


def load_fit(
    fit: FitSource, *, kind: str | tuple[str, ...] | None = None, allow_unsound: bool = False
) -> xr.DataTree:
    """Finds a fit and reads it into memory, in the current format.

    Parameters
    ----------
    fit
        The path of a saved fit, a fit in memory, or a bundled name: a league with counts,
        such as `epl-2017`, for possession; `aleague-2024`,
        `worldcup-aleague` or `spearman-2017` for passes, and
        `published` or, with `kind="value"`, `epl-2017` for value.
    kind
        What it must be a fit of: `possession`, `automaton`, `passes`, `events` or `value`, or a
        tuple of them. By default, any.
    allow_unsound
        Return a fit that failed its diagnostics, so that it can be examined.

    Returns
    -------
    xarray.DataTree
        The fit, with ArviZ's groups.

    Raises
    ------
    InputError
        If there is no such fit, or it is damaged, or of another kind.
    UnsoundFitError
        If it failed its diagnostics.

    Examples
    --------
    >>> bayesfoot.load_fit("aleague-2024").attrs["kind"]
    'passes'
    """
    kinds = (kind,) if isinstance(kind, str) else kind or ()
    for wanted in kinds:
        if wanted not in KINDS:
            raise unknown("kind of fit", wanted, KINDS)
    if isinstance(fit, str | Path):
        found, called = _find(fit, kinds), str(fit)
    elif isinstance(fit, xr.DataTree) and {"format_version", "kind"} <= fit.attrs.keys():
        found, called = fit, "The fit"
    else:
        raise InputError(
            f"Give a fit that bayesfoot made, its path or its name, not this {type(fit).__name__}."
        )
    if kinds and (its := found.attrs["kind"]) not in kinds:
        needed = " or ".join(KINDS[wanted] for wanted in kinds)
        raise InputError(f"{called} is {KINDS.get(its, its)}, and this needs {needed}.")
    if not (allow_unsound or _ALLOW_UNSOUND.get()):
        require_sound(found, called)
    return upgraded(found)


def save_fit(fit: FitSource, path: str | Path, *, force: bool = False) -> Path:
    """Saves a fit as one compressed netCDF file with a checksum, whole or not at all.

    Parameters
    ----------
    fit
        A fit, its path or its name.
    path
        The file to write. An earlier fit of the same data is replaced.
    force
        Also replace a fit of other data, or a file that is no fit.

    Returns
    -------
    Path
        Where it went. A fit that failed its diagnostics never displaces a sound one: it goes
        beside it, as `NAME-failed.nc`.

    Examples
    --------
    >>> path = bayesfoot.save_fit("aleague-2024", "fits/copy.nc")
    """
    return write_fit(load_fit(fit, allow_unsound=True), Path(path), force=force)


def _find(fit: str | Path, kinds: tuple[str, ...]) -> xr.DataTree:
    leagues, path = [league.name for league in LEAGUES], Path(fit)
    bundled = {
        name: source
        for (name, kind), source in BUNDLED_FITS.items()
        # A league's name stands for its possessions, unless another kind is asked for.
        if kind in (kinds or ["possession"]) or name not in leagues
    }
    if (isinstance(fit, str) or not path.is_file()) and (source := bundled.get(str(fit))):
        return read_fit(source) if isinstance(source, Path) else resolve_name(source)()
    if path.suffix or path.name != str(fit) or path.is_file():
        return read_fit(path)
    if path.name in leagues and {"possession", "automaton"} & set(kinds or KINDS):
        raise InputError(
            f"{fit} is a league, which comes as data and not as a fit. Fit it first, as in "
            f"bayesfoot.fit('{fit}') or with the command `fit`, and give that fit or its file."
        )
    if names := [
        name for name, kind in BUNDLED_FITS if name in bundled and kind in (kinds or KINDS)
    ]:
        raise unknown("fit", path.name, names)
    return read_fit(path)
