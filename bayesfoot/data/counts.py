"""Counts of possessions: all that the length and shot models need to know of a match."""

from dataclasses import dataclass

import pandas as pd

OUTCOMES = ("shot", "loss", "censored")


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
        possession), and `date, home, goals` as far as the events tell them.
    """

    cells: pd.DataFrame
    sides: pd.DataFrame
