"""Passes received against those expected (the paper's equation 10 and Table 1).

The expected counts know where a player was and how he moved, but not his name or position.
"""

from functools import partial
from typing import Literal, get_args

import numpy as np
import pandas as pd

from bayesfoot.batch import Season
from bayesfoot.data.kicks.columns import UNNAMED
from bayesfoot.data.kicks.reading import Kicks, KickSources
from bayesfoot.data.notices import matches_called, tell
from bayesfoot.errors import InputError
from bayesfoot.inference.fits import FitSource
from bayesfoot.inference.intervals import DEFAULT_INTERVAL, estimate
from bayesfoot.inference.pooling import DRAWS, match_variance, pool_ratios
from bayesfoot.inference.spec import ModelSpec, load_spec
from bayesfoot.passing.fits import fit_for, pass_posterior
from bayesfoot.passing.matches import kick_matches
from bayesfoot.passing.measures.squads import (
    WHO,
    check_grouping,
    groups,
    identified,
    in_order,
    ranks,
    require_named,
    tallied,
)
from bayesfoot.passing.models.families import FAMILIES
from bayesfoot.passing.models.protocol import PassPosterior
from bayesfoot.passing.prediction import predictions
from bayesfoot.passing.selection import judged_passes
from bayesfoot.passing.situations import contenders

type Grouping = Literal["player", "position", "team"]

# For each kind of efficiency, the player's role in the pass and the name of his count.
KINDS = {"receiving": ("teammate", "received"), "interception": ("opponent", "intercepted")}
BORROWED_CHANCES = 5
_NEARLY_NORMAL = 1.0  # the least variance of a count that can show how matches differ
_UNNAMED = "most players in the frames are unnamed"


def players(
    kicks: KickSources,
    fit: FitSource | None = None,
    *,
    by: Grouping = "player",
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
        for a match without velocities, `worldcup-aleague`.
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
        a player is in his position, is missing where the data can't tell the rows apart.
    """
    check_grouping(by, get_args(Grouping.__value__), interval)
    kept_by = load_spec("paper", FAMILIES) if paper_filter else None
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
    """By player and match, his counts and their means and variances, where outcomes are known."""
    if contenders(kicks)["player"].str.fullmatch(rf"{UNNAMED} \d+").mean() > 0.5:
        # A player who is named only when he gets the ball would seem never to miss it.
        tell(f"No receptions are counted in {matches_called(kicks.passes['match'])}: {_UNNAMED}.")
        return tally_receptions(contenders(kicks).assign(p=0.0, match="")[:0])
    posterior = posterior or pass_posterior(fit_for(kicks, None, meant=False), seed)
    kicks = judged_passes(kicks, paper_filter)
    return tally_receptions(
        contenders(kicks).join(predictions(kicks, posterior).players[["match", "p"]])
    )


def tally_receptions(chances: pd.DataFrame) -> pd.DataFrame:
    """The same from a row per player per pass, with its `match`, `role`, `p` and `received`."""
    rows = chances[[*WHO, "match"]].assign(passes=1)
    for role, count in KINDS.values():
        p = chances["p"] * (is_his := chances["role"] == role)
        rows[count] = (chances["received"] & is_his).astype(int)
        rows[f"{count}_expected"], rows[f"{count}_variance"] = p, p * (1 - p)
    return tallied(rows, [*WHO, "match"])


def pooled_ratios(players: pd.DataFrame, count: str, rng: np.random.Generator) -> np.ndarray:
    """By (draw, player), his `count` over that expected, pooled within his position."""
    own = players[[count, f"{count}_expected", f"{count}_variance"]].to_numpy(float)
    ratios = np.empty((DRAWS, len(players)))
    for rows in groups(players["position"]):
        seen, mean, variance = own[rows].T
        ratios[:, rows] = pool_ratios(seen, mean, variance, rng)
    return ratios


def efficiency_table(
    tallies: pd.DataFrame, by: Grouping = "player", interval: float = DEFAULT_INTERVAL
) -> pd.DataFrame:
    """Total, receiving and interception efficiency in the long run, pooled and raw.

    Players are pooled within their position, and teams with each other.
    """
    rows, keys = identified(tallies, across_teams=by != "team"), WHO if by == "player" else [by]
    if by != "player":
        require_named(rows, by)
    rows, keys = rows.assign(pool="teams" if by == "team" else rows["position"]), [*keys, "pool"]
    matches = tallied(rows, [*keys, "match"])
    table = tallied(matches, keys)

    rng, names = np.random.default_rng(0), [count for _, count in KINDS.values()]
    ratios = np.array([_long_run_ratios(matches, keys, count, rng) for count in names])
    counts = table[names].to_numpy(float).T
    expected = table[[f"{count}_expected" for count in names]]
    # The total weighs his two ratios by his chances, but a handful say little of their mix.
    usual = expected.groupby(table["pool"], dropna=False).transform("sum") + 1e-9
    share, chances = usual.div(usual.sum(axis=1), axis=0).to_numpy().T, expected.to_numpy().T
    mix = chances + BORROWED_CHANCES * share
    total = (ratios * mix[:, None]).sum(axis=0) / mix.sum(axis=0)
    kinds = {"total": (counts.sum(axis=0), chances.sum(axis=0), total)}
    kinds |= zip(KINDS, zip(counts, chances, ratios, strict=True), strict=True)

    columns: dict[str, np.ndarray] = {}
    for kind, (seen, mean, ratio) in kinds.items():
        divisor = np.where(mean > 0, mean, np.nan)
        columns |= estimate(kind, ratio * mean / divisor, interval)
        columns[f"{kind}_raw"] = seen / divisor
    for count in names:
        columns |= {name: table[name].to_numpy() for name in (count, f"{count}_expected")}
        columns[f"{count}_sd"] = np.sqrt(table[f"{count}_variance"].to_numpy())
    # The total also varies with the mix of the two kinds of chance, which is role and no skill.
    skill = (ratios * share[:, None]).sum(axis=0)
    if by == "player":
        rank = ranks(skill, table["position"], table["passes"])
        return in_order(table[WHO].assign(rank=rank, **columns))
    rank = ranks(skill, pd.Series(0, table.index), table["passes"])
    players = tallied(tallied(rows).assign(players=1), [by])["players"]
    return in_order(table[[by]].assign(players=players, rank=rank, **columns))


def _long_run_ratios(
    matches: pd.DataFrame, keys: list[str], count: str, rng: np.random.Generator
) -> np.ndarray:
    """`pooled_ratios`, allowing for the good and bad matches of a member and of his pool."""
    table = tallied(matches, keys)
    within, whole = count_variances(matches, keys, count)
    worth = table.filter(like=count).mul(within / whole, axis=0)
    ratios = pooled_ratios(worth.assign(position=table["pool"]), count, rng)
    _, of_pools = count_variances(tallied(matches, ["pool", "match"]), ["pool"], count)
    for rows, variance in zip(groups(table["pool"]), of_pools, strict=True):
        shared = max(variance - whole[rows].sum(), 0) ** 0.5 / (table[count][rows].sum() + 1)
        ratios[:, rows] *= rng.lognormal(-(shared**2) / 2, shared, (DRAWS, 1))
    return ratios


def count_variances(
    matches: pd.DataFrame, keys: list[str], count: str
) -> tuple[np.ndarray, np.ndarray]:
    """By member, the variance of his `count`: if his chances were independent, and as they are.

    A match moves the log-odds of all his chances in it, so the count by its variance times that.
    """
    member = matches.groupby(keys, dropna=False).ngroup().to_numpy()
    columns = [count, f"{count}_expected", f"{count}_variance"]
    seen, mean, variance = matches[columns].to_numpy(float).T
    ratio = ((np.bincount(member, seen) + 1) / (np.bincount(member, mean) + 1))[member]
    variance = variance * np.minimum(ratio, 1) + 1e-9
    rows = variance >= _NEARLY_NORMAL
    some, excess = pd.factorize(member[rows])[0], (seen - ratio * mean)[rows]
    alike = match_variance(some, variance[rows], excess, np.ones(len(member)))
    return np.bincount(member, variance), np.bincount(member, variance + alike * variance**2)
