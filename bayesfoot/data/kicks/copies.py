"""A pass counts once, however it is repeated, and so does a match that is given under two ids."""

from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd

from bayesfoot.data.kicks.columns import KEY, MOTION
from bayesfoot.data.kicks.faults import pass_place
from bayesfoot.data.notices import refusal, tell, tell_of_copy
from bayesfoot.data.tables.reading import Table
from bayesfoot.text import counted

SCENE = [*MOTION, "vz"]  # what tells one pass from another, whatever it is called
_FEWEST_PASSES = 20  # two typed examples may be alike and yet be two matches
_NEARLY_ALL = 0.8


def scenes_in(table: Table) -> pd.DataFrame:
    """A row per pass: `match, place`, and `scene`, a hash of where everybody is and is heading."""
    means = table.rows.groupby(KEY, sort=False)[SCENE].mean()
    # Cut where no mean of rounded numbers falls, so that a copy in float32 has the same hash.
    scenes = pd.util.hash_pandas_object(np.floor(1000 * means + 1 / np.pi), index=False)
    scenes = scenes.rename("scene").reset_index("match").astype({"match": "str"})
    return scenes.assign(place=table.place)


def copied_matches(scenes: Iterable[pd.DataFrame]) -> set[str]:
    """The matches whose passes a fuller match has too, or an earlier one that is as full."""
    passes = pd.concat(scenes, ignore_index=True).drop_duplicates(["match", "scene"])
    places = passes.groupby("match")["place"].first()
    passes["size"] = passes.groupby("match").transform("size")
    passes = passes.sort_values("size", ascending=False, kind="stable")
    passes["original"] = passes.groupby("scene")["match"].transform("first")
    shared = passes[passes["match"] != passes["original"]].value_counts(
        ["match", "original", "size"], sort=False
    )
    copies = set()
    for (match, original, size), count in shared.items():
        if count >= max(_FEWEST_PASSES, _NEARLY_ALL * size):
            tell_of_copy(places[match], match, places[original], original)
            copies.add(match)
    return copies


def without_pasted_copies(rows: pd.DataFrame) -> pd.DataFrame:
    """A `kick` with two balls is one pass, if each of its rows is there twice."""
    balls = (rows["role"] == "ball").groupby(rows["kick"]).transform("sum")
    if (doubled := rows[balls > 1]).empty:
        return rows
    hashes = pd.util.hash_pandas_object(doubled, index=False)
    in_every_copy = hashes.groupby(hashes).transform("size") == balls[doubled.index]
    copied_whole = in_every_copy.groupby(doubled["kick"]).transform("all")
    return rows.drop(doubled.index[copied_whole & hashes.duplicated()])


def without_renumbered_copies(rows: pd.DataFrame, place: str) -> pd.DataFrame:
    """Passes alike in all but their id are one, if they state the same moment of the match."""
    balls = rows[(rows["role"] == "ball") & rows["time"].notna()]
    alike = balls.loc[balls.duplicated(["match", "period", "time", *MOTION], keep=False), "kick"]
    is_copy = _contents(rows[rows["kick"].isin(alike)].drop(columns="pass")).duplicated()
    if not is_copy.any():
        return rows
    copies = counted(int(is_copy.sum()), "pass")
    tell(f"{place}: left out {copies} that only repeat others under another id.")
    rows = rows[~rows["kick"].isin(is_copy.index[is_copy])]
    return rows.assign(kick=pd.factorize(rows["kick"])[0])


def each_pass_once(passes: pd.DataFrame, tables: Sequence[Table]) -> pd.DataFrame:
    """The tables' `passes`, less those that an earlier file has given. Copies must agree."""
    if not (repeated := passes.duplicated(KEY)).any():
        return passes
    contents = np.concatenate([_contents(table.rows) for table in tables])
    versions = passes.assign(content=contents).drop_duplicates([*KEY, "content"])
    if len(rivals := versions[versions.duplicated(KEY, keep=False)]):
        first, second = rivals.sort_values(KEY, kind="stable").head(2).to_dict("records")
        raise refusal(
            pass_place(second["place"], second["match"], second["pass"]),
            f"it is also in {first['place']}, and the copies differ. Give only one of them",
        )
    return passes[~repeated]


def _contents(rows: pd.DataFrame) -> pd.Series:
    """By pass, the sum of its rows' hashes, which doesn't depend on their order."""
    hashes = pd.util.hash_pandas_object(rows.drop(columns="kick"), index=False)
    return hashes.groupby(rows["kick"]).sum()
