"""Was this an unusual match? Each number is set against those of many simulated ordinary matches.

They have the same teams, venue, score and numbers, with the variation between matches and the luck
of the count. What the page says, "1 ordinary match in 40 is this low", is the share of them.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from bayesfoot.inference.intervals import DEFAULT_INTERVAL, tails

PREDICTIVE_DRAWS = 10_000
LIKELY, CLEAR = 30, 150  # 1 in so many; times its size for a question that is one of a group
RAREST = 200  # a season has too few matches to check a rarer claim
SHOWN = 3
ORDINARY, UNMARKED = "too early to tell", ""


class Expected(NamedTuple):
    """What ordinary matches would show, counting noise included."""

    mean: float
    low: float
    high: float

    @classmethod
    def of(cls, replicated: np.ndarray) -> "Expected":
        return cls(replicated.mean(), *np.quantile(replicated, tails(DEFAULT_INTERVAL)))


class Tail(NamedTuple):
    """The `share` of ordinary matches that are this far out or further, on the nearer side."""

    is_higher: bool
    share: float

    @classmethod
    def of(cls, at_most: np.ndarray, at_least: np.ndarray) -> "Tail":
        """From each ordinary match's chance of at most, and of at least, what was seen."""
        low, high = float(at_most.mean()), float(at_least.mean())
        return cls(high < low, max(min(low, high), 1 / PREDICTIVE_DRAWS))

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
    observed: float
    expected: Expected
    tail: Tail
    higher_is_better: bool
    claim: str
    evidence: str
    knows_team: bool
    group: int = 1

    @property
    def rarity(self) -> float:
        return 1 / (self.tail.share * self.group)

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
        return self.tail.is_higher == self.higher_is_better

    @property
    def headline(self) -> str:
        if self.is_unusual:
            return f"{self.claim[0].upper()}{self.claim[1:]}."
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
            *((1 - q.tail.share, q.tail.one_in) if q.knows_team else (np.nan, np.nan)),
            q.observed,
            *q.expected,
            f"{q.evidence} {q.tail}" if q.is_unusual else q.evidence,
        )
        for q in questions
    ]
    table = pd.DataFrame(rows, columns=[*columns, "usual", "usual_low", "usual_high", "evidence"])
    return table.astype({"one_in": "Int64"})
