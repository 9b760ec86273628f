"""Choosing passes: those that a model is fitted and scored on, and those that a user names."""

import logging

import pandas as pd

from bayesfoot.data.kicks.reading import Kicks, KickSources, read_kicks, with_outcomes
from bayesfoot.data.leagues import BUNDLED
from bayesfoot.errors import InputError, unknown
from bayesfoot.inference.spec import ModelSpec
from bayesfoot.text import counted, printable

log = logging.getLogger(__name__)


def judged_passes(
    kicks: KickSources, paper_filter: ModelSpec | None = None, *, needs_receiver: bool = True
) -> Kicks:
    """The passes with a known result, offsides aside; or only those that the paper would keep.

    `paper_filter` is the `paper` model's specification, which holds the filter's limits.
    """
    known = with_outcomes(read_kicks(kicks), needs_receiver=needs_receiver)
    passes = known.passes
    reasons = {"offside": passes["outcome"] == "offside"}
    if paper_filter:
        if passes["duration"].isna().all() or passes["curvature"].isna().all():
            raise InputError(
                f"{known.source}: the paper's filter needs the columns `duration` and `curvature`."
            )
        limits = paper_filter.constants
        shortest, longest = limits["shortest_duration"], limits["longest_duration"]
        reasons |= {
            "out of play": passes["outcome"] == "out",
            "without a duration or curvature": passes[["duration", "curvature"]].isna().any(axis=1),
            f"not of {shortest:g} to {longest:g} s": ~passes["duration"].between(shortest, longest),
            "curved": passes["curvature"] >= limits["most_curvature"],
        }
    failed = pd.DataFrame(reasons)
    left_out = failed.any(axis=1)
    if left_out.any():
        first = passes["match"].iloc[0]
        counts = failed[left_out].idxmax(axis=1).value_counts()
        account = ", ".join(f"{count:,} {reason}" for reason, count in counts.items())
        if left_out.all():
            raise InputError(f"{known.source}: no pass is left to judge the model by ({account}).")
        of = f" of match {printable(first)}" if (passes["match"] == first).all() else ""
        log.info(f"Kept {counted((~left_out).sum(), 'pass')}{of}, and left out {account}")
    return known.take(~left_out)


def example() -> Kicks:
    """A made-up through ball, typed as a kick table.

    Returns
    -------
    Kicks
        One pass, without a result. `to_table()` gives its rows, to edit.
    """
    return read_kicks(BUNDLED / "example-pass.csv")


def named_passes(kicks: Kicks, match: str | None = None, pass_id: str | None = None) -> Kicks:
    """The passes of this match, with this id; None stands for any."""
    names = {"match": match, "pass": pass_id}
    wanted = {column: str(name) for column, name in names.items() if name is not None}

    def is_named(table: pd.DataFrame) -> pd.Series:
        return table[list(wanted)].eq(pd.Series(wanted, dtype="str")).all(axis=1)

    if (found := is_named(kicks.passes)).any():
        return kicks.take(found)
    place = ", ".join([kicks.source, *(f"{column} {name}" for column, name in wanted.items())])
    if len(reasons := kicks.unusable.loc[is_named(kicks.unusable), "reason"]):
        raise InputError(f"{place}: {reasons.iloc[0]}.")
    if match is not None and not kicks.passes["match"].eq(str(match)).any():
        raise unknown("match", str(match), kicks.passes["match"].unique())
    raise InputError(f"{place}: there is no such pass.")


def one_pass(kicks: Kicks, match: str | None = None, pass_id: str | None = None) -> Kicks:
    found = named_passes(kicks, match, pass_id)
    if len(found) > 1:
        first = found.passes.iloc[0]
        raise InputError(
            f"This is for one pass, and that leaves {counted(len(found), 'pass')}. "
            f"Choose one, such as pass {first['pass']} of match {first['match']}.",
            see=["match", "pass"],
        )
    return found
