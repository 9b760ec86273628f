"""Two or more passers, side by side."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd

from bayesfoot.batch import Season
from bayesfoot.errors import InputError
from bayesfoot.inference.fits import FitSource
from bayesfoot.inference.intervals import DEFAULT_INTERVAL, estimate, tails
from bayesfoot.passing.measures.passers.fitting import fit_for
from bayesfoot.passing.measures.passers.maps import local_ratings
from bayesfoot.passing.measures.passers.names import find_player
from bayesfoot.passing.measures.passers.ratings import Ratings
from bayesfoot.passing.measures.passers.reading import PassSources, Played
from bayesfoot.passing.measures.passers.table import ACROSS_LEAGUES
from bayesfoot.passing.measures.value_constants import DEFAULT_CONSTANTS, Constants
from bayesfoot.text import printable

ACROSS_POSITIONS = (
    "Their positions differ, and each is rated against his own position's average, on the passes "
    "that he plays. That doesn't say who would do better in the other's place."
)


@dataclass(frozen=True)
class PasserComparison:
    """What `compare_passers` finds.

    Attributes
    ----------
    players : DataFrame
        Their rows of `passers`, with the chance that each is the best of them: `p_best` by
        `above`, and `p_best_own` without their teams' parts.
    pairs : DataFrame
        `player, other`, the `difference` in `above` with its interval, and the chances `p_better`
        and `p_better_own`.
    parts : DataFrame
        `player, player_id, by, part, passes, above, above_low, above_high`, by zone and direction.
    relative_to : str
        What the ratings are measured against.
    interval : float
        The probability that each interval holds.
    """

    players: pd.DataFrame
    pairs: pd.DataFrame
    parts: pd.DataFrame
    relative_to: str
    interval: float


def compare_passers(
    sources: PassSources,
    players: Sequence[str],
    fit: FitSource | None = None,
    *,
    save: str | Path | None = None,
    force: bool = False,
    meant_fit: FitSource | None = None,
    constants: Constants = DEFAULT_CONSTANTS,
    provider: str | None = None,
    interval: float = DEFAULT_INTERVAL,
    seed: int | None = None,
    season: Season | None = None,
) -> PasserComparison:
    """Sets passers side by side, with the chance that one is better, and where.

    Parameters
    ----------
    sources, fit, save, force, meant_fit, constants, provider, interval, seed, season
        As for `passers`. Give the whole league, since it sets what is expected.
    players
        Two or more names or ids. Case and accents don't matter, and a surname will do if only
        one player has it.

    Returns
    -------
    PasserComparison

    Examples
    --------
    >>> passes.compare_passers("season.zip", ["de bruyne", "Ozil"], "fits/league.nc").pairs
    """
    tails(interval)
    if isinstance(players, str) or len(players) < 2:
        raise InputError("A comparison needs two or more players.")
    played = Played.of(sources, constants, provider, meant_fit, season)
    roster = played.roster()
    ids = [find_player(str(name), roster) for name in players]
    if twice := [key for key in ids if ids.count(key) > 1]:
        raise InputError(f"{printable(roster['player'][twice[0]])} is named more than once.")
    return compared(Ratings.of(played, fit_for(played, fit, save, force, seed)), ids, interval)


def compared(ratings: Ratings, ids: Sequence[str], interval: float) -> PasserComparison:
    rows, chosen = ratings.players.index.get_indexer(pd.Index(ids)), ratings.players.loc[list(ids)]
    above, own = ratings.above[:, rows], ratings.own[:, rows]
    names = chosen["player"]
    names = names.mask(names.duplicated(keep=False), names + " (" + chosen["team"] + ")")
    best = {
        name: np.bincount(draws.argmax(axis=1), minlength=len(ids)) / len(draws)
        for name, draws in (("p_best", above), ("p_best_own", own))
    }
    one, other = np.array(list(combinations(range(len(ids)), 2))).T
    pairs = pd.DataFrame({"player": names.array[one], "other": names.array[other]}).assign(
        **estimate("difference", above[:, one] - above[:, other], interval),
        p_better=(above[:, one] > above[:, other]).mean(axis=0),
        p_better_own=(own[:, one] > own[:, other]).mean(axis=0),
    )
    parts = local_ratings(ratings, ids, interval)
    parts.insert(0, "player", parts["player_id"].map(names))
    notes = [ACROSS_POSITIONS] * (chosen["position"].nunique() > 1)
    notes += [ACROSS_LEAGUES] * (chosen["league"].nunique() > 1)
    usual = "Each is rated against an average player of his position and league, on his own passes."
    table = ratings.table(interval).iloc[rows].reset_index(drop=True).assign(**best)
    return PasserComparison(table, pairs, parts, " ".join(notes) or usual, interval)
