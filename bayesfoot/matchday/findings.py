"""Was this an unusual match, and how sure is that?

A team's true rate varies between matches, and one match measures its own only roughly. So we draw
the rates of many ordinary matches, weigh each by how well it explains this one, and ask how much of
the weight lies in their tail. A rate that is barely measured stays near its prior, however odd.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import softmax

from bayesfoot.inference.intervals import DEFAULT_INTERVAL, tails

PREDICTIVE_DRAWS = 10_000
UNUSUAL = 1 / 8  # the share of matches in each tail; a group of questions divides it between them
THEIR_QUESTIONS = 3  # the opponent's keeping, shots and passes are one such group
CLEAR, LIKELY = 0.9, 2 / 3
SHOWN = 3


class Verdict(NamedTuple):
    is_higher: bool
    probability: float  # that the match was unusual, in that direction


class Expected(NamedTuple):
    """What ordinary matches would show, counting noise included."""

    mean: float
    low: float
    high: float

    @classmethod
    def of(cls, replicated: np.ndarray) -> "Expected":
        return cls(replicated.mean(), *np.quantile(replicated, tails(DEFAULT_INTERVAL)))


@dataclass(frozen=True)
class Question:
    """One thing that was looked at. `claim` starts as it would in the middle of a sentence."""

    topic: str
    subject: str
    observed: float
    expected: Expected
    verdict: Verdict
    higher_is_better: bool
    claim: str
    evidence: str

    @property
    def mark(self) -> str:
        probability = self.verdict.probability
        if probability >= LIKELY:
            return "clear" if probability >= CLEAR else "likely"
        return "too early to tell"

    @property
    def is_good(self) -> bool:
        return self.verdict.is_higher == self.higher_is_better

    @property
    def headline(self) -> str:
        if self.verdict.probability < LIKELY:
            return f"Perhaps {self.claim}."
        return f"{self.claim[0].upper()}{self.claim[1:]}."


def weigh(rates: np.ndarray, log_likelihood: np.ndarray, questions: int = 1) -> Verdict:
    """From ordinary matches' rates, each with the match's likelihood, in a group of `questions`."""
    weights, tail = softmax(log_likelihood), UNUSUAL / questions
    low, middle, high = np.quantile(rates, [tail, 0.5, 1 - tail])
    is_higher = bool(weights[rates > middle].sum() > 0.5)
    return Verdict(is_higher, float(weights[rates > high if is_higher else rates < low].sum()))


def leading(questions: Iterable[Question]) -> list[Question]:
    """The likeliest to be unusual, with at most one on each topic."""
    by_topic: dict[str, Question] = {}
    for question in sorted(questions, key=lambda one: -one.verdict.probability):
        by_topic.setdefault(question.topic, question)
    return list(by_topic.values())[:SHOWN]


def question_table(questions: Iterable[Question]) -> pd.DataFrame:
    columns = ["topic", "subject", "finding", "mark", "probability", "observed"]
    rows = [
        (
            q.topic,
            q.subject,
            q.headline,
            q.mark,
            q.verdict.probability,
            q.observed,
            *q.expected,
            q.evidence,
        )
        for q in questions
    ]
    return pd.DataFrame(rows, columns=[*columns, "usual", "usual_low", "usual_high", "evidence"])
