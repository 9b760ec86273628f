"""Passes received against those expected (the paper's equation 10 and Table 1).

The expected counts know where a player was and how they moved, but not their name or position.
"""

from functools import partial
from typing import Literal

import numpy as np
import pandas as pd

from bayesfoot.batch import Season
from bayesfoot.data.kicks.columns import UNNAMED
from bayesfoot.data.kicks.reading import Kicks, KickSources
from bayesfoot.data.notices import matches_called, tell
from bayesfoot.errors import InputError
from bayesfoot.inference.fits import FitSource
from bayesfoot.inference.intervals import DEFAULT_INTERVAL, estimate
from bayesfoot.inference.spec import ModelSpec
from bayesfoot.passing.fits import pass_posterior, pass_spec, posteriors_for
from bayesfoot.passing.matches import kick_matches
from bayesfoot.passing.measures import by_player
from bayesfoot.passing.models.protocol import PassPosterior
from bayesfoot.passing.prediction import predictions
from bayesfoot.passing.selection import judged_passes
from bayesfoot.passing.situations import contenders

# For each kind of efficiency, the player's role in the pass and the name of the count.
KINDS = {"receiving": ("teammate", "received"), "interception": ("opponent", "intercepted")}
BORROWED_CHANCES = 5
_UNNAMED = "most players in the frames are unnamed"


def players(
    kicks: KickSources,
    fit: FitSource | None = None,
    *,
    by: Literal["player", "position", "team"] = "player",
    paper_filter: bool = False,
    interval: float = DEFAULT_INTERVAL,
    seed: int | None = None,
    season: Season | None = None,
) -> pd.DataFrame:
    """Compares the passes that players received and intercepted with those expected of them.

    Parameters
    ----------
    kicks
        Kick tables: files, folders or zips, a DataFrame, or what `read_kicks` returns.
    fit
        A fit of a pass model, its path, or a bundled one's name. By default `aleague-2024`, or
        for a pass without velocities, `worldcup-aleague`.
    by
        A row for each `player`, `position` or `team`.
    paper_filter
        Count only the passes that the paper would keep.
    interval
        The probability that each interval holds.
    seed
        Changes the simulated variation between matches. Without it, every run is the same.
    season
        Where to compute the matches; on all this machine's cores by default.

    Returns
    -------
    pandas.DataFrame
        `total`, `receiving` and `interception` efficiency, pooled within position.
        Each has its interval and the paper's ratio, `_raw`. Then come the passes `received` and
        `intercepted`, each with the number `_expected` and the `_sd` of that. `rank`, which for
        a player is within position, is missing where the data can't tell the rows apart.
    """
    by_player.check_grouping(by, ("player", "position", "team"), interval)
    kept_by = pass_spec("paper") if paper_filter else None
    posterior = None if fit is None else pass_posterior(fit, seed)
    work = partial(reception_tallies, posterior=posterior, paper_filter=kept_by, seed=seed)
    tallies = (season or Season()).table(kick_matches(kicks), work)
    if tallies.empty:
        raise InputError(f"No player's receptions can be counted, as {_UNNAMED}.")
    return efficiency_table(tallies, by, interval)


def reception_tallies(
    kicks: Kicks,
    posterior: PassPosterior | None,
    paper_filter: ModelSpec | None = None,
    seed: int | None = None,
) -> pd.DataFrame:
    """Return `tally_receptions` for the passes whose outcomes are known."""
    if contenders(kicks)["player"].str.fullmatch(rf"{UNNAMED} \d+").mean() > 0.5:
        # A player who is named only on getting the ball would seem never to miss it.
        tell(f"No receptions are counted in {matches_called(kicks.passes['match'])}: {_UNNAMED}.")
        return tally_receptions(contenders(kicks).assign(p=0.0, match="")[:0])
    judged = judged_passes(kicks, paper_filter)
    _, chances = predictions(judged, posteriors_for(judged, posterior, seed=seed))
    return tally_receptions(contenders(judged).join(chances[["match", "p"]]))


def count_columns(count: str) -> list[str]:
    return [count, f"{count}_expected", f"{count}_variance"]


def tally_receptions(chances: pd.DataFrame) -> pd.DataFrame:
    """Sum the `passes` faced and each kind's `count_columns`, by player and match.

    `chances` has a row per player per pass, with its `match`, `role`, `p` and `received`.
    """
    rows = chances[keys := [*by_player.WHO, "match"]].assign(passes=1)
    for role, count in KINDS.values():
        p = chances["p"] * (has_role := chances["role"] == role)
        rows[count] = (chances["received"] & has_role).astype(int)
        rows[f"{count}_expected"], rows[f"{count}_variance"] = p, p * (1 - p)
    return rows.groupby(keys, dropna=False, as_index=False).sum()


def efficiency_table(
    tallies: pd.DataFrame, by: str = "player", interval: float = DEFAULT_INTERVAL
) -> pd.DataFrame:
    """Return total, receiving and interception efficiency in the long run, pooled and raw."""
    rows = by_player.identified(tallies, across_teams=by != "team")
    pooling, names = by_player.pooling_by(by, rows), [count for _, count in KINDS.values()]
    ratios = np.array([pooling.ratios(rows[count_columns(count)]) for count in names])
    sums = np.array([[pooling.total(rows[c]) for c in count_columns(count)] for count in names])
    seen, expected, variance = sums.swapaxes(0, 1)
    usual = pooling.group_mean(expected, np.ones(len(pooling.members))) + 1e-9
    usual /= usual.sum(axis=0)
    # The total weighs a player's two ratios by their chances, but a handful say little of the mix.
    mix = expected + BORROWED_CHANCES * usual
    total = (seen.sum(axis=0), expected.sum(axis=0), (ratios * mix[:, None]).sum(0) / mix.sum(0))

    table = pooling.members.assign(passes=pooling.total(rows["passes"]))
    if by != "player":
        table["players"] = pooling.total(~rows.duplicated(by_player.WHO)).astype(int)
    # The total also varies with the mix of the two kinds of chance, which is role and no skill.
    table["rank"] = by_player.ranks((ratios * usual[:, None]).sum(axis=0), table)
    kinds = zip(KINDS, seen, expected, ratios, strict=True)
    for kind, hits, mean, ratio in [("total", *total), *kinds]:
        divisor = np.where(mean > 0, mean, np.nan)
        table = table.assign(**estimate(kind, ratio * mean / divisor, interval))
        table[f"{kind}_raw"] = hits / divisor
    for row, count in enumerate(names):
        table[count], table[f"{count}_expected"] = seen[row].astype(int), expected[row]
        table[f"{count}_sd"] = np.sqrt(variance[row])
    return by_player.in_order(table.drop(columns="passes"))
