"""Tallies by player: how matches' tallies add up, and who is pooled with whom."""

import logging
from collections.abc import Iterable

import numpy as np
import pandas as pd

from bayesfoot.data.kicks.reading import Kicks
from bayesfoot.errors import InputError, unknown
from bayesfoot.inference.intervals import estimate, tails
from bayesfoot.inference.pooling import DRAWS, pool_means
from bayesfoot.text import printable

log = logging.getLogger(__name__)

WHO = ["player", "team", "position"]
# Fewer repeated passes than this say too little of their spread to give an interval. A small pool
# borrows this many from everybody else.
_LEAST_FREEDOM = 10
# How sure it must be that a position's first player is better than its last, to give an order.
CLEARLY_APART = 0.99


def check_grouping(by: str, known: tuple[str, ...], interval: float) -> None:
    """Refuses now what would only fail when every match was done."""
    if by not in known:
        raise unknown("way to group passes", by, known)
    tails(interval)


def passers(kicks: Kicks) -> pd.DataFrame:
    """Each pass's `player, team, position`."""
    return kicks.players.loc[kicks.players["role"] == "passer", WHO].reset_index(drop=True)


def tallied(rows: pd.DataFrame, by: list[str] = WHO) -> pd.DataFrame:
    """The sum of every column of numbers. A missing team or position is a group like any other."""
    return rows.groupby(by, dropna=False).sum(numeric_only=True).reset_index()


def by_player(tallies: pd.DataFrame) -> pd.DataFrame:
    """A row for each name in each team, at the position where he has the most `passes`."""
    if tallies["team"].isna().any():
        log.warning("Some players have no `team`, so those who share a name count as one.")
    placed = tallied(tallies).sort_values("passes", ascending=False, kind="stable")
    usual = placed.groupby(["player", "team"], dropna=False)["position"].transform("first")
    return tallied(placed.assign(position=usual))


def require_named(tallies: pd.DataFrame, column: str) -> None:
    if tallies[column].isna().all():
        raise InputError(f"A table by {column} needs the column `{column}` in the kick tables.")


def groups(labels: pd.Series) -> Iterable[np.ndarray]:
    """The row numbers of each label, and of the rows that have none."""
    codes = pd.factorize(labels, sort=True, use_na_sentinel=False)[0]
    return (np.flatnonzero(codes == code) for code in range(codes.max() + 1))


def sums(rows: pd.DataFrame, measures: Iterable[str]) -> pd.DataFrame:
    """From a row a pass, each passer's `passes`, and each measure's sum and sum of squares."""
    columns: dict[str, pd.Series] = {}
    for name in measures:
        values = rows[name].astype(float)
        columns |= {f"{name}_sum": values, f"{name}_squares": values**2}
    return tallied(rows[WHO].assign(passes=1, **columns))


def player_means(tallies: pd.DataFrame, measures: Iterable[str], interval: float) -> pd.DataFrame:
    """From `sums`, each player's mean of each measure: pooled within position, and `_raw`."""
    players = by_player(tallies)
    table = players[[*WHO, "passes"]]
    for name in measures:
        table = table.assign(**_means(players, name, groups(players["position"]), interval))
    return table


def team_means(tallies: pd.DataFrame, measures: Iterable[str], interval: float) -> pd.DataFrame:
    """The same for teams, which are pooled with each other."""
    require_named(tallies, "team")
    teams = tallied(tallies, ["team"])
    table = teams[["team", "passes"]]
    for name in measures:
        table = table.assign(**_means(teams, name, [np.arange(len(teams))], interval))
    return table


def ranked(table: pd.DataFrame, by: str, *, lowest_first: bool = False) -> pd.DataFrame:
    """By the pooled column, or by the raw one where there were too few passes to pool."""
    return table.sort_values([by, f"{by}_raw"], ascending=lowest_first, ignore_index=True)


def ranks(draws: np.ndarray, positions: pd.Series) -> pd.Series:
    """Each player's rank in his position, highest first, from pooled draws by (draw, player).

    A position has no ranks unless its first and last players are clearly apart. Pooling has
    already allowed for their being the extremes of many.
    """
    found, means = pd.Series(pd.NA, positions.index, "Int64"), draws.mean(axis=0)
    for rows in groups(positions):
        order = rows[np.argsort(-means[rows], kind="stable")]
        if (draws[:, order[0]] > draws[:, order[-1]]).mean() >= CLEARLY_APART:
            found.iloc[order] = np.arange(1, len(order) + 1)
    return found


def in_order(table: pd.DataFrame) -> pd.DataFrame:
    """By position and `rank`. The positions that have no ranks come last, by name."""
    keys = table.assign(is_unranked=table["rank"].isna()).reset_index(drop=True)
    order = keys.sort_values(["is_unranked", "position", "rank", "player", "team"]).index
    return table.iloc[order].reset_index(drop=True)


def no_order(table: pd.DataFrame) -> str:
    """A sentence on the positions that have no `rank`, or nothing if all have."""
    positions = table.loc[table["rank"].isna(), "position"].drop_duplicates()
    if positions.empty:
        return ""
    names = printable(", ".join(positions.astype(object).fillna("no position")))
    where = "any position" if table["rank"].isna().all() else f"these positions: {names}"
    return f"The data can't tell players apart in {where}. They are listed by name, with no rank."


def _means(
    tallies: pd.DataFrame, name: str, pools: Iterable[np.ndarray], interval: float
) -> dict[str, np.ndarray]:
    count, total, squares = tallies[["passes", f"{name}_sum", f"{name}_squares"]].to_numpy(float).T
    mean, freedom = total / count, count - 1
    scatter = (squares - total * mean).clip(0)
    draws, rng = np.full((DRAWS, len(tallies)), np.nan), np.random.default_rng(0)
    if scatter.sum() > 0 and freedom.sum() >= _LEAST_FREEDOM:
        borrowed = _LEAST_FREEDOM * scatter.sum() / freedom.sum()
        for rows in pools:
            variance = (scatter[rows].sum() + borrowed) / (freedom[rows].sum() + _LEAST_FREEDOM)
            draws[:, rows] = pool_means(count[rows], mean[rows], variance**0.5, rng)
    return estimate(name, draws, interval) | {f"{name}_raw": mean}
