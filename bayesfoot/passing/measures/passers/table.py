"""The table of passers, and two or more of them side by side, found as people type their names."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path

import numpy as np
import pandas as pd

from bayesfoot.batch import Season
from bayesfoot.data.kicks.columns import POSITIONS
from bayesfoot.data.notices import listed, tell
from bayesfoot.errors import InputError, find_team, unknown
from bayesfoot.inference.fits import FitSource
from bayesfoot.inference.intervals import DEFAULT_INTERVAL, estimate, tails
from bayesfoot.passing.measures.by_player import in_order
from bayesfoot.passing.measures.passers.ratings import PassLog, PassSources, Ratings
from bayesfoot.passing.measures.value.model import DEFAULT_CONSTANTS, Constants
from bayesfoot.text import printable, spelling_key

ACROSS_POSITIONS = (
    "Their positions differ, and each is rated against their own position's average, on the passes "
    "that they play. That doesn't say who would do better in the other's place."
)
ACROSS_LEAGUES = (
    "These leagues never meet, so each player is rated against their own league's average. "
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
    """Rates who completes more passes than an average player in that position would.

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
        By position and `rank`: `player, team, position, passes, completed, expected`; `own`, the
        completions per 100 passes that the player would add in an average team; `rank` and
        `p_top_quarter`, which go by `own`; `above`, which is `own` plus `from_team`; `difficulty`,
        the passes in 100 expected to fail; `added_above`, in goals per 100 passes, with its own
        `rank_added`; and `minutes, other_teams, player_id`. `own`, `above` and `added_above` have
        `_low` and `_high`. `rank` is for keeping the ball and `rank_added` for creating, and the
        two are nearly unrelated. Each is empty in a position whose players can't be told apart,
        and for anyone with under 50 passes.

    Examples
    --------
    >>> passes.passers("season.zip", position="midfielder", min_passes=500, save="fits/league.nc")
    """
    tails(interval)
    if position is not None and position.lower() not in POSITIONS:
        raise unknown("position", position, POSITIONS)
    played = PassLog.of(sources, constants, provider, meant_fit, season)
    passes = played.passes
    if team is not None:  # before the sampling, which a slip of the pen shouldn't waste
        passes = passes[passes["team"] == find_team(team, sorted(passes["team"].unique()))]
    if (most := played.passes["player_id"].value_counts().max()) < min_passes:
        fault = f"Nobody has {min_passes:,} passes. The most is {most:,}."
        raise InputError(fault, see=["min_passes"])
    ratings = Ratings.of(played, played.fitted(fit, save, force, seed))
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
        By zone and direction: `player, player_id, by, part, passes`, and `above` and `own` with
        their intervals.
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
    played = PassLog.of(sources, constants, provider, meant_fit, season)
    roster = played.roster()
    ids = [find_player(str(name), roster) for name in players]
    if twice := [key for key in ids if ids.count(key) > 1]:
        raise InputError(f"{printable(roster['player'][twice[0]])} is named more than once.")
    return compared(Ratings.of(played, played.fitted(fit, save, force, seed)), ids, interval)


def compared(ratings: Ratings, ids: Sequence[str], interval: float) -> PasserComparison:
    rows, chosen = ratings.players.index.get_indexer(pd.Index(ids)), ratings.players.loc[list(ids)]
    above, own = (ratings.per_hundred[name][:, rows] for name in ("above", "own"))
    names = chosen["player"]
    names = names.mask(names.duplicated(keep=False), names + " (" + chosen["team"] + ")")
    best = {
        name: np.bincount(draws.argmax(axis=1), minlength=len(ids)) / len(draws)
        for name, draws in (("p_best", above), ("p_best_own", own))
    }
    one, other = np.triu_indices(len(ids), 1)
    pairs = pd.DataFrame({"player": names.array[one], "other": names.array[other]}).assign(
        **estimate("difference", above[:, one] - above[:, other], interval),
        p_better=(above[:, one] > above[:, other]).mean(axis=0),
        p_better_own=(own[:, one] > own[:, other]).mean(axis=0),
    )
    parts = ratings.parts(ids, interval)
    parts.insert(0, "player", parts["player_id"].map(names))
    notes = [ACROSS_POSITIONS] * (chosen["position"].nunique() > 1)
    notes += [ACROSS_LEAGUES] * (chosen["league"].nunique() > 1)
    usual = "Each is rated against an average player of that position and league, on their passes."
    table = ratings.table(interval).iloc[rows].reset_index(drop=True).assign(**best)
    return PasserComparison(table, pairs, parts, " ".join(notes) or usual, interval)


def find_player(typed: str, roster: pd.DataFrame) -> str:
    """Return the id of the one player of a `roster` whom a name, part of one or id can mean."""
    asked, names = _words(typed), roster["player"].map(_words)
    joined = "".join(asked)
    readings = (  # the strictest first
        roster["player"] == typed,
        roster.index == typed,
        names.map("".join) == joined,
        names.map(lambda name: _is_part(asked, name)),
        names.map(lambda name: _is_abbreviated(asked, name)),
    )
    for is_meant in readings if asked else ():
        if len(found := roster[is_meant]) == 1:
            return str(found.index[0])
        if len(found):
            raise InputError(
                f"'{printable(typed)}' could be {len(found)} players: {_described(found)}. "
                "Give more of the name, or the id."
            )
    known = {word for name in names for word in name if len(word) > 2}
    near = {like for word in asked[-1:] for like in get_close_matches(word, known, 2, 0.75)}
    alike = roster[names.map(lambda name: not near.isdisjoint(name))]
    hint = f" The nearest: {_described(alike)}." if len(alike) else ""
    raise InputError(f"Nobody called '{printable(typed)}' has a pass here.{hint}")


def _words(name: str) -> list[str]:
    return [spelling_key(word) for word in re.split(r"[\s.\-()]+", name) if word]


def _is_part(asked: list[str], name: list[str]) -> bool:
    """Say whether words are part of a name, as `Silva David` and `debruyne` can be."""
    endings = ("".join(name[start:]) for start in range(len(name)))
    return set(asked) <= set(name) or "".join(asked) in endings


def _is_abbreviated(asked: list[str], name: list[str]) -> bool:
    """Say whether one name shortens the other, as `H. Kane` does `Harry Kane`."""
    if len(asked) < 2 or len(name) < 2:
        return False
    short, long = sorted([asked[0], name[0]], key=len)
    return long.startswith(short) and _is_part(asked[1:], name[1:])


def _described(players: pd.DataFrame) -> str:
    rows = players[["player", "team"]].itertuples()
    return printable(listed((f"{name} of {team} (id {key})" for key, name, team in rows), 15))
