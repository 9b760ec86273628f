"""Counts of possessions: all that the length and shot models need to know of a match."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
import pandas as pd

OUTCOMES = ("shot", "loss", "censored")
SCORING = ("goal", "penalty", "penalty_goal")  # kinds of shot
SIDE = ["match", "team", "opponent"]
STATE = ["lead", "extra_players", "phase"]
MOST_LEAD = 2  # goals; a larger lead counts as this
PHASES = 3  # of half an hour each


@dataclass(frozen=True, eq=False)
class Counts:
    """Possessions counted by match, team, length and ending.

    Attributes
    ----------
    cells : DataFrame
        `match, team, opponent, length, shot, loss, censored`: how many of the team's possessions
        had that length and each ending. It is sorted by match, team and length, with no empty cell.
    sides : DataFrame
        A row per match and team, in the same order: `match, team, opponent, seconds` (the time in
        possession), and `date, home, goals` as far as the events tell them. If any match had extra
        time, `in_extra_time` counts the possessions that began in it.
    by_state : DataFrame or None
        `cells`, split by the state in which the possessions began: `lead` (-2 to 2),
        `extra_players` (-1 to 1) and `phase` (the half hour, 0 to 2). None if that isn't known.
        If the events show goals, it also says how many of the shots were a `goal`, a `penalty`,
        and both: a `penalty_goal`.
    """

    cells: pd.DataFrame
    sides: pd.DataFrame
    by_state: pd.DataFrame | None = None


def counts_from(cells: pd.DataFrame, sides: pd.DataFrame) -> Counts:
    """From cells that may be split by state."""
    if STATE[0] not in cells:
        return Counts(cells, sides)
    whole = cells.groupby([*SIDE, "length"], as_index=False)[list(OUTCOMES)].sum()
    return Counts(whole, sides, cells)


def finest_cells(counts: Counts) -> pd.DataFrame:
    return counts.cells if counts.by_state is None else counts.by_state


def of_matches(counts: Counts, matches: Collection[str]) -> Counts:
    cells, sides = (
        table[table["match"].isin(matches)].reset_index(drop=True)
        for table in (finest_cells(counts), counts.sides)
    )
    return counts_from(cells, sides)


def states_of(possessions: pd.DataFrame) -> pd.DataFrame:
    """The state in which each possession began. What the table doesn't say is taken as level.

    Added time belongs to the end of its half, and extra time to the last phase.
    """
    given = possessions.reindex(columns=["lead", "extra_players", "period", "time"])
    lead, extra, period, time = given.astype(float).fillna(0).to_numpy().T
    minute = 45 * (period - 1) + np.minimum(time / 60, 45)
    state = (lead.clip(-MOST_LEAD, MOST_LEAD), np.sign(extra), (minute // 30).clip(0, PHASES - 1))
    return pd.DataFrame(dict(zip(STATE, state, strict=True)), possessions.index).astype("int64")
