"""Tables by player or team: who is who, their pooled means, and who is ranked."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from bayesfoot.data.kicks.reading import Kicks
from bayesfoot.data.notices import tell
from bayesfoot.errors import InputError, unknown
from bayesfoot.inference.intervals import estimate, tails
from bayesfoot.inference.pooling import DRAWS, Pooling
from bayesfoot.text import printable

WHO = ["player", "player_id", "team", "position"]
ZONE = (10.5, 11.5)  # m along the pitch, and out from its axis
# Fewer repeated passes than this say too little of their spread to give an interval. A small
# position borrows this many from everybody else, and so does a zone.
_LEAST_FREEDOM = 10
# An order needs this share of the estimates' spread to be real, which is about how well it would
# repeat in as many matches again; and this chance that its first player is better than its last.
LEAST_REAL, CLEARLY_APART = 0.5, 0.99
_BY_NAME = "They are listed by name, with no rank."


def check_grouping(by: str, known: tuple[str, ...], interval: float) -> None:
    """Refuse now what would only fail when every match was done."""
    if by not in known:
        raise unknown("way to group passes", by, known)
    tails(interval)


def passers_of(kicks: Kicks) -> pd.DataFrame:
    """Return each pass's `player, player_id, team, position`."""
    return kicks.players.loc[kicks.players["role"] == "passer", WHO].reset_index(drop=True)


def identified(table: pd.DataFrame, *, across_teams: bool = True) -> pd.DataFrame:
    """Give all of a player's rows the name, team and position that have most of their `passes`.

    In a team, a player is known by id, or else by name. In another team both must agree, since
    providers' ids clash; and a name with a number in it is only a shirt's. Without a column
    `passes`, each row is one pass.
    """
    if table["team"].isna().any():
        tell("Some players have no `team`, so those who share a name count as one.")
    named = table[WHO].astype("str").assign(passes=table.get("passes", 1))
    rows = (spells := named.groupby(WHO, dropna=False)).sum().reset_index()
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
    rows["position"] = usual("position", rows["player"], rows["team"])
    return table.assign(**rows[WHO].iloc[spells.ngroup()].set_axis(table.index))


def pooling_by(by: str, rows: pd.DataFrame) -> Pooling:
    """Pool `identified` players within their positions, or teams with each other."""
    if by != "player" and rows[by].isna().all():
        raise InputError(f"A table by {by} needs the column `{by}` in the kick tables.")
    return Pooling.of(rows, WHO if by == "player" else [by], None if by == "team" else "position")


def mean_table(
    passes: pd.DataFrame, measures: Iterable[str], interval: float, by: str = "player"
) -> pd.DataFrame:
    """Return each player's or team's mean of each measure, pooled and `_raw`, from a row per pass.

    `rank` goes by the first measure. A measure `NAME_above` is the column `NAME`, beyond what
    passes from the same zones have, and then beyond the position's mean.
    """
    pooling = pooling_by(by, passes)
    count = pooling.total()
    table = pooling.members.assign(passes=count.astype(int))
    zones = [passes["x"].clip(-52, 52) // ZONE[0], passes["y"].abs().clip(0, 34) // ZONE[1]]
    for name in measures:
        values = passes[name.removesuffix("_above")].astype(float)
        if is_relative := name.endswith("_above"):
            values = values - _smoothed(values, zones)
            # Passes near goal vary far more, and one of them can make a player's mean.
            squares = np.maximum(*map(pooling.total, (values**2, _smoothed(values**2, zones))))
        else:
            deviations = values - (pooling.total(values) / count)[pooling.member]
            freedom = (1 - 1 / count)[pooling.member]
            pool = [pooling.group[pooling.member]]
            squares = pooling.total(_smoothed(deviations**2, pool, freedom))
        raw, draws = pooling.total(values) / count, np.full((DRAWS, len(count)), np.nan)
        if (count - 1).sum() >= _LEAST_FREEDOM and squares.min() > 0:
            draws = pooling.means(values, 1, squares / count)
        if is_relative:
            raw, draws = (x - pooling.group_mean(x, count) for x in (raw, draws))
        if "rank" not in table:
            table["rank"] = ranks(draws, table)
        table = table.assign(**estimate(name, draws, interval), **{f"{name}_raw": raw})
    return table


def _smoothed(values: pd.Series, keys: list, weights: np.ndarray | float = 1.0) -> pd.Series:
    """Return each row's group's sum of `values` over that of `weights`, with some borrowed."""
    rows = values.to_frame("sum").assign(weight=weights)
    own, overall = rows.groupby(keys).transform("sum"), values.sum() / max(rows["weight"].sum(), 1)
    return (own["sum"] + _LEAST_FREEDOM * overall) / (own["weight"] + _LEAST_FREEDOM)


def ranks(draws: np.ndarray, table: pd.DataFrame, least_real: float = LEAST_REAL) -> pd.Series:
    """Rank a table's rows by their pooled draws, highest first, and players within position.

    A position has ranks only if their order would mostly repeat, counting each player by their
    `passes`, and its two ends are clearly apart, which guards against the luck of a few.
    """
    found, means = pd.Series(pd.NA, table.index, "Int64"), draws.mean(axis=0)
    positions = table["position"] if "player" in table else np.zeros(len(table))
    for rows in table.groupby(positions, dropna=False).indices.values():
        order = rows[np.argsort(-means[rows], kind="stable")]
        share = (passes := table["passes"].to_numpy(float)[rows]) / passes.sum()
        apart = draws[:, rows] - (draws[:, rows] @ share)[:, None]
        is_real = apart.mean(axis=0) ** 2 @ share >= least_real * (apart**2).mean(axis=0) @ share
        if is_real and (draws[:, order[0]] > draws[:, order[-1]]).mean() >= CLEARLY_APART:
            found.iloc[order] = np.arange(1, len(order) + 1)
    return found


def in_order(table: pd.DataFrame) -> pd.DataFrame:
    """Sort a table by position and `rank`. The rows that have no rank come last, by name."""
    names = ["position", "rank", "player", "team"] if "player" in table else ["rank", *table][:2]
    keyed = table.assign(is_unranked=table["rank"].isna())
    return keyed.sort_values(["is_unranked", *names], ignore_index=True)[table.columns]


def no_order(table: pd.DataFrame) -> str:
    """Return a sentence on the positions that have no `rank`, or nothing if all have."""
    if "player" not in table:
        sentence = f"The data can't tell the {table.columns[0]}s apart. {_BY_NAME}"
        return sentence if len(table) > 1 and table["rank"].isna().all() else ""
    ranked = table.groupby("position", dropna=False)["rank"].transform("count")
    positions = table.loc[ranked == 0, "position"].drop_duplicates()
    names = printable(", ".join(positions.astype(object).fillna("no position")))
    where = "any position" if table["rank"].isna().all() else f"these positions: {names}"
    return f"The data can't tell players apart in {where}. {_BY_NAME}" if names else ""
