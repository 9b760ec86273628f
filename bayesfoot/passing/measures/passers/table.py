"""The table of passers."""

from pathlib import Path

import pandas as pd

from bayesfoot.batch import Season
from bayesfoot.data.kicks.columns import POSITIONS
from bayesfoot.data.notices import tell
from bayesfoot.errors import InputError, find_team, unknown
from bayesfoot.inference.fits import FitSource
from bayesfoot.inference.intervals import DEFAULT_INTERVAL, tails
from bayesfoot.passing.measures.passers.fitting import fit_for
from bayesfoot.passing.measures.passers.ratings import Ratings
from bayesfoot.passing.measures.passers.reading import PassSources, Played
from bayesfoot.passing.measures.squads import in_order
from bayesfoot.passing.measures.value_constants import DEFAULT_CONSTANTS, Constants

ACROSS_LEAGUES = (
    "These leagues never meet, so each player is rated against his own league's average. "
    "That doesn't say which league is stronger."
)


def passers(
    sources: PassSources,
    fit: FitSource | None = None,
    *,
    position: str | None = None,
    team: str | None = None,
    min_passes: int = 0,
    save: str | Path | None = None,
    force: bool = False,
    meant_fit: FitSource | None = None,
    constants: Constants = DEFAULT_CONSTANTS,
    provider: str | None = None,
    interval: float = DEFAULT_INTERVAL,
    seed: int | None = None,
    season: Season | None = None,
) -> pd.DataFrame:
    """Rates who completes more passes than an average player in his position would.

    Parameters
    ----------
    sources
        Events or kick tables: files, folders or zips, a DataFrame, or `Kicks`.
    fit
        A fit of `events` or one kept by `save`, or its path. If it is of these passes, nothing is
        sampled. If it is of other events, it says how hard these are, and the passers are refitted.
    position, team, min_passes
        List only this position, those who played for this team, or those with so many passes.
        That changes no rating or rank.
    save
        Where to keep the fit.
    force
        Let `save` replace a fit of other data.
    meant_fit
        For kick tables, a fit of `meant` in place of `worldcup-aleague`.
    constants
        What a place on the pitch is worth: `epl-2017`, `published`, or a fit by `fit_value`.
    provider
        Read only this provider's events.
    interval
        The probability that each interval holds.
    seed
        Changes the sampling. Without it, every run is the same.
    season
        Where to compute the matches of kick tables; on all this machine's cores by default.

    Returns
    -------
    pandas.DataFrame
        By position and `rank`: `player, team, position, passes, completed, expected`; `above`,
        the completions per 100 passes beyond those expected, which is the sum of his `own` and
        `from_team`; `p_top_quarter`; `difficulty`, the passes in 100 expected to fail;
        `added_above`, in goals per 100 passes; and `minutes, other_teams, player_id`. `above`,
        `own` and `added_above` have `_low` and `_high`. `rank` is empty in a position whose
        players can't be told apart, and for anyone with under 50 passes.

    Examples
    --------
    >>> passes.passers("season.zip", position="midfielder", min_passes=500, save="fits/league.nc")
    """
    tails(interval)
    if position is not None and position.lower() not in POSITIONS:
        raise unknown("position", position, POSITIONS)
    played = Played.of(sources, constants, provider, meant_fit, season)
    passes = played.passes
    if team is not None:  # before the sampling, which a slip of the pen shouldn't waste
        passes = passes[passes["team"] == find_team(team, sorted(passes["team"].unique()))]
    if (most := played.passes["player_id"].value_counts().max()) < min_passes:
        raise InputError(
            f"Nobody has {min_passes:,} passes. The most is {most:,}.", see=["min_passes"]
        )
    ratings = Ratings.of(played, fit_for(played, fit, save, force, seed))
    if ratings.players["league"].nunique() > 1:
        tell(ACROSS_LEAGUES)
    table = ratings.table(interval)
    is_listed = table["player_id"].isin(passes["player_id"].unique())
    is_listed &= table["passes"] >= min_passes
    if position is not None:
        is_listed &= table["position"] == position.lower()
    if not is_listed.any():
        raise InputError(
            "No player meets all of those conditions.", see=["position", "team", "min_passes"]
        )
    return in_order(table[is_listed])
