"""The value constants from a season's events: `possession` cuts them, and `passing` fits them."""

from pathlib import Path

import xarray as xr

from bayesfoot.data.events.reading import EventSources, listed_sources, read_events
from bayesfoot.data.leagues import find_league
from bayesfoot.files import check_writable
from bayesfoot.inference.storage import require_sound, save_fit
from bayesfoot.passing.measures.value_constants import (
    BUNDLED_FILE,
    DEFAULT_CONSTANTS,
    fit_constants,
)
from bayesfoot.possession.rule import label_actions


def fit_value(
    events: EventSources, model: str | Path = "value", *, provider: str | None = None, seed: int = 0
) -> xr.DataTree:
    """A posterior for the constants of pass value, from events with `x`, `y` and `goal`."""
    sources = listed_sources(events)
    actions = label_actions(read_events(sources, provider))
    first = sources[0].name if isinstance(sources[0], Path) else "Your events"
    return fit_constants(
        actions, model, source=first + " and others" * (len(sources) > 1), seed=seed
    )


def bundle_value(wyscout_folder: Path, out: Path) -> Path:
    """Fits the bundled constants to `epl-2017.zip` in the folder, and saves them in `out`."""
    league = find_league(DEFAULT_CONSTANTS)
    check_writable(out / BUNDLED_FILE)
    fit = fit_value(wyscout_folder / f"{league.name}.zip")
    require_sound(fit)
    fit.attrs |= {"title": league.title, "source": league.source}
    return save_fit(fit, out / BUNDLED_FILE, force=True)
