"""The fit behind the ratings: a saved one if it is of these passes, or else a new one."""

import logging
from pathlib import Path

import numpy as np
import xarray as xr

from bayesfoot.errors import InputError
from bayesfoot.files import claiming
from bayesfoot.inference.fits import FitSource, load_fit, save_fit
from bayesfoot.inference.spec import load_spec
from bayesfoot.inference.storage import check_destination, describe, require_sound, spec_of
from bayesfoot.passing.measures.passers.reading import Played
from bayesfoot.passing.models.events.cells import Cells
from bayesfoot.passing.models.events.difficulty import log_odds
from bayesfoot.text import counted

log = logging.getLogger(__name__)


def fit_for(
    played: Played, given: FitSource | None, save: str | Path | None, force: bool, seed: int | None
) -> xr.DataTree:
    """A sound fit of these very passes. One of other events lends them its difficulty."""
    lent = None if given is None else load_fit(given, kind="events")
    if lent is not None:
        if ("difficulty" in lent.children) != (played.meant is None):
            kinds = ("kick tables", "events")[:: 1 if played.meant is None else -1]
            raise InputError("The fit is of {}, and these are {}.".format(*kinds), see=["fit"])
        if _is_of(lent, played):
            if save is not None:
                log.info(f"Wrote {save_fit(lent, save, force=force)}")
            return lent
        if played.meant is not None:
            raise InputError(
                "The fit is of other kick tables, or used another fit of `meant`.",
                see=["fit", "meant_fit"],
            )
        log.info("The fit is of other passes, so it only says how hard these are.")
    return _sampled(played, lent, None if save is None else Path(save), force, seed)


def difficulty_of(played: Played, fit: xr.DataTree) -> np.ndarray:
    """Each pass's log odds, before any effect of the hierarchy."""
    if played.meant is None:
        return log_odds(fit, played.passes)
    return played.passes["log_odds"].to_numpy()


def _is_of(fit: xr.DataTree, played: Played) -> bool:
    """By its totals, since the data's hash can't be had without loading PyMC."""
    passes, counts = played.passes, fit["players"]["passes"].to_series()
    return (
        counts.to_dict() == passes["player_id"].value_counts().to_dict()
        and set(fit["posterior"].indexes["side"]) == set(Cells.of(passes).labels["side"])
        and int(fit["observed_data"]["completed"].sum()) == passes["complete"].sum()
        and fit.attrs.get("meant", "") == _meant_mark(played)
    )


def _meant_mark(played: Played) -> str:
    return "" if played.meant is None else "{data_hash} {seed}".format_map(played.meant.attrs)


def _sampled(
    played: Played, lent: xr.DataTree | None, path: Path | None, force: bool, seed: int | None
) -> xr.DataTree:
    from bayesfoot.passing.models.events import FAMILY
    from bayesfoot.passing.models.events.checks import data_groups
    from bayesfoot.passing.models.events.fitting import EventAnalysis
    from bayesfoot.passing.models.events.hierarchy import Hierarchy

    passes, spec = played.passes, load_spec(FAMILY, [FAMILY]) if lent is None else spec_of(lent)
    if passes["complete"].nunique() < 2:
        fate = "is complete" if passes["complete"].all() else "failed"
        raise InputError(f"Every one of these passes {fate}, so no passer is better than another.")
    analysis = EventAnalysis(passes, spec, played.source)

    def with_known_difficulty() -> xr.DataTree:
        odds = passes["log_odds"].to_numpy() if lent is None else log_odds(lent, passes)
        fit = (hierarchy := Hierarchy.of(passes, odds, spec)).sample(seed=seed or 0)
        for name, group in data_groups(fit, passes, hierarchy).items():
            fit[name] = group
        if lent is not None:
            fit["difficulty"] = lent["difficulty"].to_dataset()
        fit.attrs["meant"] = _meant_mark(played)
        title = f"{counted(len(passes), 'pass')} in {counted(passes['match'].nunique(), 'match')}"
        judge = "`meant`" if lent is None else "another fit"
        return describe(
            fit,
            kind="events",
            title=title,
            evidence=f"The evidence is {title}, whose difficulty was judged by {judge}.",
            source=f"{'Kick tables' if lent is None else 'Events'} in {played.source}",
            data_hash=analysis.data_hash,
        )

    with claiming(filter(None, [path]), analysis.data_hash):
        if path:
            check_destination(path, analysis.data_hash, force=force)
        is_known = lent is not None or played.meant is not None
        fit = with_known_difficulty() if is_known else analysis.sample(seed=seed or 0)
        if path:
            log.info(f"Wrote {save_fit(fit, path, force=force)}")
    require_sound(fit)
    return fit
