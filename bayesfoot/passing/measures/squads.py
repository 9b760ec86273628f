"""Tallies by player: how matches' tallies add up, who is pooled with whom, and who is ranked."""

import logging
from collections.abc import Iterable

import numpy as np
import numpy.typing as npt
import pandas as pd

from bayesfoot.data.kicks.reading import Kicks
from bayesfoot.errors import InputError, unknown
from bayesfoot.inference.intervals import estimate, tails
from bayesfoot.inference.pooling import DRAWS, effective_counts, pool_means
from bayesfoot.text import printable

log = logging.getLogger(__name__)

WHO = ["player", "player_id", "team", "position"]
ZONE = (10.5, 11.5)  # m along the pitch, and out from its axis
# Fewer repeated passes than this say too little of their spread to give an interval. A small pool
# borrows this many from everybody else, and so does a zone.
_LEAST_FREEDOM = 10
# An order needs this share of the estimates' spread to be real, which is about how well it would
# repeat in as many matches again; and this chance that its first player is better than its last.
LEAST_REAL, CLEARLY_APART = 0.5, 0.99
_BY_NAME = "They are listed by name, with no rank."


def check_grouping(by: str, known: tuple[str, ...], interval: float) -> None:
    """Refuses now what would only fail when every match was done."""
    if by not in known:
        raise unknown("way to group passes", by, known)
    tails(interval)


def passers(kicks: Kicks) -> pd.DataFrame:
    """Each pass's `player, player_id, team, position`."""
    return kicks.players.loc[kicks.players["role"] == "passer", WHO].reset_index(drop=True)


def tallied(rows: pd.DataFrame, by: list[str] = WHO) -> pd.DataFrame:
    """The sum of every column of numbers. A missing team or position is a group like any other."""
    return rows.groupby(by, dropna=False).sum(numeric_only=True).reset_index()


def by_player(tallies: pd.DataFrame) -> pd.DataFrame:
    """A row for each player, with the name, team and position in which he has most `passes`."""
    return tallied(identified(tallies))


def identified(tallies: pd.DataFrame, *, across_teams: bool = True) -> pd.DataFrame:
    """The same rows, with one `WHO` for all of a player's.

    In a team he is known by his id, or else his name. In another team he must have both, since
    providers' ids clash; and a name with a number in it is only a shirt's.
    """
    if tallies["team"].isna().any():
        log.warning("Some players have no `team`, so those who share a name count as one.")
    rows = tallies.astype(dict.fromkeys(WHO, "str")).reset_index(drop=True)
    ids = rows.groupby(["player", "team"], dropna=False)["player_id"]
    # The reader has told namesakes apart, so a name with two ids shows that ids don't last.
    do_last = ids.transform("nunique").groupby(rows["team"], dropna=False).transform("max") < 2
    rows["player_id"] = ids.transform("first").where(do_last)

    def usual(column: str, *person: pd.Series) -> pd.Series:
        passes = rows.groupby([*person, rows[column]], dropna=False)["passes"].transform("sum")
        most_first = rows.assign(passes=passes).sort_values(["passes", column], ascending=False)
        return most_first.groupby([*person], dropna=False)[column].transform("first")

    is_known = rows["player_id"].notna()
    rows["player"] = usual("player", rows["team"], rows["player_id"], rows["player"].mask(is_known))
    if across_teams:
        name = rows["player"].str.replace(r" \(.*\)$", "", regex=True)  # a namesake's id
        is_followed = is_known & ~name.str.contains(r"\d")
        person = name, rows["player_id"], rows["team"].mask(is_followed)
        rows = rows.assign(player=usual("player", *person), team=usual("team", *person))
    return rows.assign(position=usual("position", rows["player"], rows["team"]))


def require_named(tallies: pd.DataFrame, column: str) -> None:
    if tallies[column].isna().all():
        raise InputError(f"A table by {column} needs the column `{column}` in the kick tables.")


def groups(labels: pd.Series) -> Iterable[np.ndarray]:
    """The row numbers of each label, and of the rows that have none."""
    codes = pd.factorize(labels, sort=True, use_na_sentinel=False)[0]
    return (np.flatnonzero(codes == code) for code in range(codes.max() + 1))


def sums(rows: pd.DataFrame, measures: Iterable[str]) -> pd.DataFrame:
    """By passer, `match` and `zone`, the `passes`, and each measure's sum and sum of squares."""
    along, out = rows["x"].clip(-52, 52) // ZONE[0], rows["y"].abs().clip(0, 34) // ZONE[1]
    columns = {"match": rows["match"], "zone": 3 * along + out}
    for name in measures:
        values = rows[name].astype(float)
        columns |= {f"{name}_sum": values, f"{name}_squares": values**2}
    return tallied(rows[WHO].assign(passes=1, **columns), [*WHO, "match", "zone"])


def player_means(tallies: pd.DataFrame, measures: Iterable[str], interval: float) -> pd.DataFrame:
    """From `sums`, each player's mean of each measure: pooled within position, and `_raw`."""
    matches = tallied(identified(tallies), [*WHO, "match"])
    table = tallied(matches)[[*WHO, "passes"]]
    for name in measures:
        draws, raw = _means(matches, WHO, name, groups(table["position"]))
        table = table.assign(**estimate(name, draws, interval), **{f"{name}_raw": raw})
    return table


def above_usual(
    tallies: pd.DataFrame, name: str, interval: float, *, lowest_first: bool = False
) -> pd.DataFrame:
    """From `sums`, each player's `rank`, and the mean of `name` that it goes by.

    That is `{name}_above`: beyond what passes from the same zones have, and then his position.
    """
    count, total, squares = (tallies[c] for c in ("passes", f"{name}_sum", f"{name}_squares"))

    def in_zone(summed: pd.Series) -> pd.Series:
        there = pd.DataFrame({"sum": summed, "passes": count}).groupby(tallies["zone"].to_numpy())
        own, borrowed = there.transform("sum"), _LEAST_FREEDOM * summed.sum() / count.sum()
        return (own["sum"] + borrowed) / (own["passes"] + _LEAST_FREEDOM)

    usual = in_zone(total)
    squares = squares - 2 * usual * total + count * usual**2
    parts = {"sum": total - count * usual, "squares": squares, "usual": count * in_zone(squares)}
    matches = tallied(identified(tallies.assign(**parts)), [*WHO, "match"])
    players = tallied(matches)
    passes, excess, own, placed = players[["passes", *parts]].to_numpy(float).T
    # Passes near goal vary far more, and one of them can make a player's mean.
    mean, variance = excess / passes, np.maximum(own, placed) / passes
    draws, rng = np.full((DRAWS, len(players)), np.nan), np.random.default_rng(0)
    can_pool = (passes - 1).sum() >= _LEAST_FREEDOM and variance.min() > 0
    noise = variance / _effective(matches, WHO, "sum", variance) if can_pool else variance
    for rows in groups(players["position"]):
        weights = passes[rows] / passes[rows].sum()
        if can_pool:
            typical = weights @ variance[rows]
            pooled = pool_means(typical / noise[rows], mean[rows], typical**0.5, rng)
            draws[:, rows] = pooled - (pooled @ weights)[:, None]
        mean[rows] -= weights @ mean[rows]
    rank = ranks(-draws if lowest_first else draws, players["position"], passes)
    above = estimate(f"{name}_above", draws, interval) | {f"{name}_above_raw": mean}
    return players[[*WHO, "passes"]].assign(rank=rank, **above)


def team_means(tallies: pd.DataFrame, measures: Iterable[str], interval: float) -> pd.DataFrame:
    """The same for teams, which are pooled with each other, and ranked by the first measure."""
    require_named(tallies, "team")
    matches = tallied(tallies, ["team", "match"])
    table = tallied(matches, ["team"])[["team", "passes"]]
    for name in measures:
        draws, raw = _means(matches, ["team"], name, [np.arange(len(table))])
        if "rank" not in table:
            table["rank"] = ranks(draws, pd.Series(0, table.index), table["passes"])
        table = table.assign(**estimate(name, draws, interval), **{f"{name}_raw": raw})
    return table


def ranks(draws: np.ndarray, positions: pd.Series, passes: npt.ArrayLike = 1) -> pd.Series:
    """Each player's rank in his position, highest first, from pooled draws by (draw, player).

    A position has ranks only if their order would mostly repeat, counting each player by his
    `passes`, and its two ends are clearly apart, which guards against the luck of a few.
    """
    found, means = pd.Series(pd.NA, positions.index, "Int64"), draws.mean(axis=0)
    weights = np.broadcast_to(np.asarray(passes, float), means.shape)
    for rows in groups(positions):
        order = rows[np.argsort(-means[rows], kind="stable")]
        if not (draws[:, order[0]] > draws[:, order[-1]]).mean() >= CLEARLY_APART:
            continue
        share = weights[rows] / weights[rows].sum()
        apart = draws[:, rows] - (draws[:, rows] @ share)[:, None]
        if apart.mean(axis=0) ** 2 @ share >= LEAST_REAL * (apart**2).mean(axis=0) @ share:
            found.iloc[order] = np.arange(1, len(order) + 1)
    return found


def in_order(table: pd.DataFrame) -> pd.DataFrame:
    """By position and `rank`. The positions that have no ranks come last, by name."""
    names = (
        ["position", "rank", "player", "team"] if "player" in table else ["rank", table.columns[0]]
    )
    keys = table.assign(is_unranked=table["rank"].isna()).reset_index(drop=True)
    order = keys.sort_values(["is_unranked", *names]).index
    return table.iloc[order].reset_index(drop=True)


def no_order(table: pd.DataFrame) -> str:
    """A sentence on the positions that have no `rank`, or nothing if all have."""
    if "player" not in table:
        sentence = f"The data can't tell the {table.columns[0]}s apart. {_BY_NAME}"
        return sentence if len(table) > 1 and table["rank"].isna().all() else ""
    ranked = table.groupby("position", dropna=False)["rank"].transform("count")
    positions = table.loc[ranked == 0, "position"].drop_duplicates()
    if positions.empty:
        return ""
    names = printable(", ".join(positions.astype(object).fillna("no position")))
    where = "any position" if table["rank"].isna().all() else f"these positions: {names}"
    return f"The data can't tell players apart in {where}. {_BY_NAME}"


def _effective(
    matches: pd.DataFrame, by: list[str], total: str, variance: np.ndarray
) -> np.ndarray:
    member = matches.groupby(by, dropna=False).ngroup().to_numpy()
    count, sums = matches[["passes", total]].to_numpy(float).T
    return effective_counts(member, count, sums, variance)


def _means(
    matches: pd.DataFrame, by: list[str], name: str, pools: Iterable[np.ndarray]
) -> tuple[np.ndarray, np.ndarray]:
    """Draws of each member's long-run mean, and his plain one."""
    columns = ["passes", f"{name}_sum", f"{name}_squares"]
    count, total, squares = tallied(matches, by)[columns].to_numpy(float).T
    mean, freedom, pools = total / count, count - 1, list(pools)
    scatter = (squares - total * mean).clip(0)
    draws, rng = np.full((DRAWS, len(count)), np.nan), np.random.default_rng(0)
    if scatter.sum() > 0 and freedom.sum() >= _LEAST_FREEDOM:
        borrowed, variance = _LEAST_FREEDOM * scatter.sum() / freedom.sum(), np.empty(len(count))
        for rows in pools:
            variance[rows] = (scatter[rows].sum() + borrowed) / (
                freedom[rows].sum() + _LEAST_FREEDOM
            )
        count = _effective(matches, by, f"{name}_sum", variance)
        for rows in pools:
            draws[:, rows] = pool_means(count[rows], mean[rows], variance[rows[0]] ** 0.5, rng)
    return draws, mean
