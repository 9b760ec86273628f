"""Finding the passes that a user names, and the example that needs no data."""

import pandas as pd

from bayesfoot.data.kicks.reading import Kicks, read_kicks
from bayesfoot.data.leagues import BUNDLED
from bayesfoot.errors import InputError, unknown
from bayesfoot.text import counted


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
            f"The picture is of one pass, and that leaves {counted(len(found), 'pass')}. "
            f"Choose one, such as pass {first['pass']} of match {first['match']}.",
            see=["match", "pass"],
        )
    return found
