"""From possessions to the counts that the models are fitted to, and that the package bundles."""

from pathlib import Path

import pandas as pd

from bayesfoot.data.counts import OUTCOMES, Counts
from bayesfoot.data.events.fixtures import add_results, read_results
from bayesfoot.data.events.reading import read_events
from bayesfoot.data.leagues import LEAGUES, write_league
from bayesfoot.errors import InputError
from bayesfoot.possession.rule import cut_possessions

_SIDE = ["match", "team", "opponent"]


def count_possessions(possessions: pd.DataFrame) -> Counts:
    """Count the rows of `cut_possessions` by match, team, length and ending."""
    endings = {outcome: possessions["outcome"] == outcome for outcome in OUTCOMES}
    cells = possessions.assign(**endings).groupby([*_SIDE, "length"])[list(OUTCOMES)].sum()
    seconds = possessions.groupby(_SIDE)["duration"].sum().round(3)
    return Counts(cells.reset_index(), seconds.reset_index(name="seconds"))


def bundle_leagues(wyscout_folder: Path, out: Path) -> None:
    """Recompute the bundled counts from `LEAGUE.zip` and `results.csv`, and write them to `out`."""
    results = read_results(wyscout_folder / "results.csv")
    counted = {}
    for league in LEAGUES:
        if league.evidence == "counts":
            events = read_events(wyscout_folder / f"{league.name}.zip")
            counted[league] = add_results(count_possessions(cut_possessions(events)), results)
    try:
        out.mkdir(parents=True, exist_ok=True)
        for league, counts in counted.items():
            write_league(league, counts, out)
    except OSError as error:
        raise InputError(f"{out}: the counts can't be written there ({error}).") from error
