"""Was this an unusual match? Each number is set against those of many simulated ordinary matches.

They have the same teams, venue, score and numbers, with the variation between matches and the luck
of the count. What the page says, "1 ordinary match in 40 is this low", is the share of them.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from bayesfoot.inference.intervals import DEFAULT_INTERVAL, tails

PREDICTIVE_DRAWS = 10_000
COUNTS_A_DRAW = 10  # counts are cheap to draw, and a zone's limit lies far out
LIKELY, CLEAR = 30, 150  # 1 in so many; times its size for a question that is one of a group
RAREST = 200  # a season has too few matches to check a rarer claim
SHOWN = 3
ORDINARY, UNMARKED = "too early to tell", ""


class Usual(NamedTuple):
    mean: float
    low: float
    high: float


@dataclass(frozen=True)
class Statistic:
    """A number of this match, and the same number in many simulated `ordinary` ones."""

    observed: float
    ordinary: np.ndarray

    @classmethod
    def of_count(cls, seen: int, tries: int, rates: np.ndarray, rng: np.random.Generator) -> Self:
        """A count in so many tries, where ordinary matches have these true `rates`."""
        return cls(seen, rng.binomial(tries, np.tile(rates, COUNTS_A_DRAW)))

    @cached_property
    def usual(self) -> Usual:
        return Usual(self.ordinary.mean(), *np.quantile(self.ordinary, tails(DEFAULT_INTERVAL)))

    @cached_property
    def _tails(self) -> tuple[float, float]:
        return (self.ordinary <= self.observed).mean(), (self.ordinary >= self.observed).mean()

    @property
    def is_higher(self) -> bool:
        return bool(self._tails[1] < self._tails[0])

    @property
    def share(self) -> float:
        """Of ordinary matches, those that are this far out or further, on the nearer side."""
        return max(min(self._tails), 1 / PREDICTIVE_DRAWS)

    @property
    def one_in(self) -> int:
        """As it is said: a round number, and no more than `RAREST`."""
        exact = min(1 / self.share, RAREST)
        step = 1 if exact < 15 else 5 if exact < 50 else 10
        return step * round(exact / step)

    def __str__(self) -> str:
        about = "Fewer than" if self.share < 1 / RAREST else "About"
        side = "high" if self.is_higher else "low"
        return f"{about} 1 ordinary match in {self.one_in} is this {side}."


@dataclass(frozen=True)
class Question:
    """One thing that was looked at, in a `group` of so many like it.

    `claim` starts as it would in the middle of a sentence. Unless the fit knows the team, its usual
    style can't be told from an unusual match, and so nothing is marked.
    """

    topic: str
    subject: str
    statistic: Statistic
    higher_is_better: bool
    claim: str
    evidence: str
    knows_team: bool
    group: int = 1
    despite: str = ""  # the result, where the finding cuts against it

    @property
    def rarity(self) -> float:
        return 1 / (self.statistic.share * self.group)

    @property
    def is_unusual(self) -> bool:
        return self.knows_team and self.rarity >= LIKELY

    @property
    def mark(self) -> str:
        if self.is_unusual:
            return "clear" if self.rarity >= CLEAR else "likely"
        return ORDINARY if self.knows_team else UNMARKED

    @property
    def is_good(self) -> bool:
        return self.statistic.is_higher == self.higher_is_better

    @property
    def headline(self) -> str:
        if self.is_unusual:
            return f"{self.claim[0].upper()}{self.claim[1:]}{self.despite}."
        return f"{self.subject}: {'nothing unusual' if self.knows_team else 'not judged'}."


def leading(questions: Iterable[Question]) -> list[Question]:
    """The unusual ones, rarest first, with at most one on each topic."""
    by_topic: dict[str, Question] = {}
    for question in sorted(questions, key=lambda one: -one.rarity):
        if question.is_unusual:
            by_topic.setdefault(question.topic, question)
    return list(by_topic.values())[:SHOWN]


def question_table(questions: Iterable[Question]) -> pd.DataFrame:
    columns = ["topic", "subject", "finding", "mark", "probability", "one_in", "observed"]
    rows = [
        (
            q.topic,
            q.subject,
            q.headline,
            q.mark,
            *((1 - q.statistic.share, q.statistic.one_in) if q.knows_team else (np.nan, np.nan)),
            q.statistic.observed,
            *q.statistic.usual,
            f"{q.evidence} {q.statistic}" if q.is_unusual else q.evidence,
        )
        for q in questions
    ]
    table = pd.DataFrame(rows, columns=[*columns, "usual", "usual_low", "usual_high", "evidence"])
    return table.astype({"one_in": "Int64"})
