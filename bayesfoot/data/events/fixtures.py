"""Dates, home sides and scores, which event files don't hold."""

from dataclasses import replace
from pathlib import Path

import pandas as pd

from bayesfoot.data.counts import Counts
from bayesfoot.errors import InputError

_COLUMN_TYPES = {
    "match": "str",
    "date": "str",
    "home": "str",
    "away": "str",
    "home_goals": "int64",
    "away_goals": "int64",
}


def read_results(path: Path) -> pd.DataFrame:
    """Read a CSV of a row per match as a row per side: `match, team, date, home, goals`."""
    try:
        matches = pd.read_csv(path, usecols=list(_COLUMN_TYPES), dtype=_COLUMN_TYPES)
        dates = pd.to_datetime(matches["date"], format="ISO8601")
    except (OSError, ValueError) as error:
        raise InputError(f"{path}: the results can't be read ({error}).") from error
    if (repeated := matches["match"][matches["match"].duplicated()]).size:
        raise InputError(f"{path}: match {repeated.iloc[0]} is listed twice.")
    return pd.concat(
        matches[["match"]].assign(
            team=matches[side], date=dates, home=side == "home", goals=matches[f"{side}_goals"]
        )
        for side in ("home", "away")
    )


def add_results(counts: Counts, results: pd.DataFrame) -> Counts:
    """The counts, with `date`, `home` and `goals` for every side."""
    sides = counts.sides.merge(results, on=["match", "team"], how="left")
    if len(unlisted := sides[sides["goals"].isna()]):
        match, team = unlisted[["match", "team"]].iloc[0]
        raise InputError(f"The results have no row for {team} in match {match}.")
    return replace(counts, sides=sides)
