"""What a match's keeping and shots are set against: new matches, in the states of the real one."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from bayesfoot.data.counts import STATE, states_of
from bayesfoot.data.leagues import COUNTED_LEAGUES, find_league, league_sides
from bayesfoot.errors import InputError
from bayesfoot.matchday.course import course_of, keeping_slopes
from bayesfoot.possession.lengths.distribution import LengthDistribution
from bayesfoot.possession.simulation.forecaster import Forecaster, NewMatch

SHELF_LIFE = pd.Timedelta(days=365)  # the same club in another season is another team


def is_stale(sides: pd.DataFrame, day: pd.Timestamp | None) -> bool:
    """Is the `day` far from all the matches of a fit? Not if either has no date."""
    return "date" in sides and pd.notna(day) and (sides["date"] - day).abs().min() > SHELF_LIFE


@dataclass(frozen=True)
class PlayBaseline(Forecaster):
    """Unless the match is of this fit's season, every team is a stranger, whatever its name."""

    is_same_season: bool = True

    def place_of(self, team: str) -> int | None:
        return super().place_of(team) if self.is_same_season else None

    @cached_property
    def slopes(self) -> np.ndarray:
        return keeping_slopes(self)

    def has_seen(self, match: str) -> bool:
        return match in self.fit["data"]["side_match"].to_numpy()

    def predictive(
        self,
        teams: Sequence[str],
        home: str | None,
        possessions: pd.DataFrame,
        count: int,
        rng: np.random.Generator,
    ) -> list["PredictiveDraws"]:
        """For each team: ordinary matches, in the states of its finished `possessions`."""
        match, sides = self.new_match(teams[0], teams[1], venue_of(teams, home), count, rng), []
        for side, team in enumerate(teams):
            own = possessions[possessions["team"] == team]
            if own.empty:
                raise InputError(f"{team} finish no possession in these events.")
            knows_team = self.place_of(team) is not None
            shows_score, own = bool(own["lead"].notna().any()), own.assign(**states_of(own))
            shift = self.slopes @ course_of(own)
            sides.append(PredictiveDraws(match, side, own, knows_team, shows_score, shift))
        return sides


@dataclass(frozen=True)
class PredictiveDraws:
    """One side's true rates in ordinary matches, for the `possessions` that it really finished.

    `shift` is what the course of the match adds to its log-odds of keeping the ball.
    """

    match: NewMatch
    side: int
    possessions: pd.DataFrame
    knows_team: bool
    shows_score: bool
    shift: float

    def summed(self, of_length: Callable[[LengthDistribution, np.ndarray], Any]) -> np.ndarray:
        """By draw, the sum over the possessions of a function of their state and length."""
        total: Any = 0
        for _, own in self.possessions.groupby(STATE):
            x, count = np.unique(own["length"], return_counts=True)
            total += of_length(self.match.lengths(self.side, own.head(1)), x) @ count
        return total


def venue_of(teams: Sequence[str], home: str | None) -> str:
    """Where the first team played."""
    return {teams[0]: "home", teams[1]: "away"}.get(str(home), "neutral")


def league_of(events: pd.DataFrame) -> str | None:
    """Return the bundled league that has this match: by its id and a team, or its date and both.

    Names alone don't tell, since a club's women, its youth and its later sides all share one.
    """
    teams, (match, day) = events["team"].str.casefold().unique(), events[["match", "date"]].iloc[0]
    for league in COUNTED_LEAGUES:
        sides = league_sides(find_league(league))
        sides = sides[sides["team"].str.casefold().isin(teams)]
        that_day = sides.loc[sides["date"] == day, "match"]
        if sides["match"].eq(match).any() or that_day.duplicated().any():
            return league
    return None
