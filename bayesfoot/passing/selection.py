"""Choosing passes: those that a model is fitted and scored on, and those that a user names."""

import logging
from dataclasses import replace

import pandas as pd

from bayesfoot.data.kicks.columns import KEY
from bayesfoot.data.kicks.reading import Kicks, KickSources, read_kicks, with_outcomes
from bayesfoot.data.leagues import BUNDLED
from bayesfoot.errors import InputError, unknown
from bayesfoot.inference.spec import ModelSpec
from bayesfoot.text import counted, printable

log = logging.getLogger(__name__)

# Why a pass with a known result may be left out.
OFFSIDE, ALONE, OUT_OF_PLAY = "offside", "with no team-mate", "out of play"
FILTERED = "too brief, too long or too curved for the paper's filter"
RULES = (OFFSIDE, ALONE, OUT_OF_PLAY, FILTERED)


def judged_passes(
    kicks: KickSources, paper_filter: ModelSpec | None = None, *, needs_receiver: bool = True
) -> Kicks:
    """The passes with a known result, offsides aside; or only those that the paper would keep.

    `paper_filter` is the `paper` model's specification, which holds the filter's limits. Passes
    that are judged as meant need no receiver, but do need a team-mate. The others join `unusable`.
    """
    known = with_outcomes(read_kicks(kicks), needs_receiver=needs_receiver)
    passes = known.passes
    reasons = {OFFSIDE: passes["outcome"] == "offside"}
    if not needs_receiver:
        ours = known.players.loc[known.players["role"] == "teammate", "kick"]
        reasons[ALONE] = ~passes.index.to_series().isin(ours)
    if paper_filter:
        if passes["duration"].isna().all() or passes["curvature"].isna().all():
            raise InputError(
                f"{known.source}: the paper's filter needs the columns `duration` and `curvature`."
            )
        limits = paper_filter.constants
        is_kept = passes["duration"].between(
            limits["shortest_duration"], limits["longest_duration"]
        )
        is_kept &= passes["curvature"] < limits["most_curvature"]
        reasons |= {OUT_OF_PLAY: passes["outcome"] == "out", FILTERED: ~is_kept}
    failed = pd.DataFrame(reasons)
    left_out = passes[KEY].assign(reason=failed.idxmax(axis=1))[failed.any(axis=1)]
    account = ", ".join(
        f"{n:,} {reason}" for reason, n in left_out["reason"].value_counts().items()
    )
    if not len(kept := passes.index.difference(left_out.index)):
        raise InputError(f"{known.source}: no pass is left to judge the model by ({account}).")
    if account:
        matches = passes["match"].unique()
        of = f" of match {printable(matches[0])}" * (len(matches) == 1)
        log.info(f"Kept {counted(len(kept), 'pass')}{of}, and left out {account}")
    unusable = pd.concat([known.unusable, left_out], ignore_index=True)
    return replace(known, unusable=unusable).take(kept)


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
