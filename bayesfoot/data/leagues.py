"""The leagues that ship with the package, and how their files are stored."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import pandas as pd

from bayesfoot.data.counts import SIDE, Counts, counts_from
from bayesfoot.data.notices import note_input
from bayesfoot.errors import InputError, unknown

BUNDLED = Path(__file__).with_name("bundled")

_PAPER = "López Peña (2014), arXiv:1403.7993, Table 1; published estimates from Opta events"
_WYSCOUT = "Wyscout events, Pappalardo et al. (2019), Scientific Data 6, 236; CC BY 4.0"


@dataclass(frozen=True)
class League:
    """A bundled season. `source` is a one-line credit."""

    name: str
    title: str
    evidence: Literal["counts", "published table"]
    source: str


LEAGUES = (
    League("epl-2012", "Premier League 2012-13", "published table", _PAPER),
    League("epl-2017", "Premier League 2017-18", "counts", _WYSCOUT),
    League("laliga-2017", "La Liga 2017-18", "counts", _WYSCOUT),
    League("seriea-2017", "Serie A 2017-18", "counts", _WYSCOUT),
    League("bundesliga-2017", "Bundesliga 2017-18", "counts", _WYSCOUT),
    League("ligue1-2017", "Ligue 1 2017-18", "counts", _WYSCOUT),
)
COUNTED_LEAGUES = [league.name for league in LEAGUES if league.evidence == "counts"]


def leagues() -> pd.DataFrame:
    """List the leagues that ship with the package.

    Returns
    -------
    DataFrame
        `league, title, evidence, teams, matches, source`.
    """
    return pd.DataFrame(
        [(one.name, one.title, one.evidence, *_size(one), one.source) for one in LEAGUES],
        columns=["league", "title", "evidence", "teams", "matches", "source"],
    )


def find_league(name: str) -> League:
    for league in LEAGUES:
        if league.name == name.lower():
            return league
    raise unknown("league", name, [league.name for league in LEAGUES])


def league_counts(name: str) -> Counts:
    """Load a bundled league's possessions.

    Parameters
    ----------
    name : str
        One of `leagues()` that has counts, such as "epl-2017".

    Returns
    -------
    Counts
    """
    league = find_league(name)
    if league.evidence != "counts":
        raise InputError(
            f"'{league.name}' has only a published table, as its events aren't public. "
            "Give your own copy of them as the events.",
            see=["events"],
        )
    sides = league_sides(league)
    cells = read_bundled(league_file(BUNDLED, league, "cells"))
    owners = sides.loc[cells.pop("side"), SIDE]
    return counts_from(owners.reset_index(drop=True).join(cells), sides)


def published_table() -> pd.DataFrame:
    """Load Table 1 of López Peña (2014).

    Returns
    -------
    DataFrame
        By `team`: its final `position`, `p_k`, `p_s` and `b`.
    """
    return read_bundled(BUNDLED / "epl-2012-table.csv", index_col="team")


def read_bundled(path: Path, **options: Any) -> pd.DataFrame:
    note_input(path)
    return pd.read_csv(path, **options)


def league_file(folder: Path, league: League, part: str) -> Path:
    return folder / f"{league.name}-{part}.csv.gz"


def league_sides(league: League) -> pd.DataFrame:
    return read_bundled(
        league_file(BUNDLED, league, "sides"), dtype={"match": str}, parse_dates=["date"]
    )


def _size(league: League) -> tuple[int, int]:
    """The number of teams, and of matches."""
    if league.evidence == "published table":
        teams = len(published_table())
        return teams, teams * (teams - 1)
    sides = league_sides(league)
    return sides["team"].nunique(), sides["match"].nunique()
