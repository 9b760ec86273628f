"""Was this an unusual match? Each number is set against those of many simulated ordinary matches.

They have the same teams, venue, score and numbers, with the variation between matches and the luck
of the count. What the page says, "1 ordinary match in 40 is this low", is the share of them.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.special import softmax
from scipy.stats import poisson

from bayesfoot.data.counts import STATE, states_of
from bayesfoot.errors import InputError
from bayesfoot.inference.intervals import DEFAULT_INTERVAL, estimate
from bayesfoot.matchday.story import Story
from bayesfoot.matchday.usual import PlayBaseline, course_of
from bayesfoot.possession.simulation.forecaster import NewMatch
from bayesfoot.text import counted

PREDICTIVE_DRAWS = 10_000
COUNTS_A_DRAW = 10  # counts are cheap to draw, and a zone's limit lies far out
LIKELY, CLEAR = 30, 150  # 1 in so many; times its size for a question that is one of a group
RAREST = 200  # a season has too few matches to check a rarer claim
SHOWN = 3
_PRONOUNS = (("We", "our"), ("They", "their"))
_COLUMNS = ["topic", "subject", "finding", "mark", "probability", "one_in", "observed", "usual"]
_COLUMNS += ["usual_low", "usual_high", "evidence"]


@dataclass(frozen=True)
class Question:
    """An `observed` number of this match, and the same number in many simulated `ordinary` ones.

    The `claim` has its words for `(higher|lower)`. `facts` has gaps for the usual range, and for
    whose that is. Unless the fit knows the team, its style can't be told from an unusual match, and
    so nothing is marked. The question is one of a `group` of so many like it.
    """

    topic: str
    subject: str
    observed: float
    ordinary: np.ndarray
    claim: str = ""
    facts: str = ""
    higher_is_better: bool = True
    knows_team: bool = False
    group: int = 1
    form: str = "{:.0f}"
    despite: str = ""  # the result, where the finding cuts against it

    @cached_property
    def usual(self) -> dict[str, np.ndarray]:
        return estimate("usual", self.ordinary, DEFAULT_INTERVAL)

    @property
    def usual_range(self) -> str:
        return " to ".join(self.form.format(self.usual[f"usual_{end}"]) for end in ("low", "high"))

    @cached_property
    def _tails(self) -> tuple[float, float]:
        return (self.ordinary <= self.observed).mean(), (self.ordinary >= self.observed).mean()

    @property
    def is_higher(self) -> bool:
        return bool(self._tails[1] < self._tails[0])

    @property
    def is_good(self) -> bool:
        return self.is_higher == self.higher_is_better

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

    @property
    def rarity(self) -> float:
        return 1 / (self.share * self.group)

    @property
    def is_unusual(self) -> bool:
        return self.knows_team and self.rarity >= LIKELY

    @property
    def mark(self) -> str:
        if self.is_unusual:
            return "clear" if self.rarity >= CLEAR else "likely"
        return "too early to tell" if self.knows_team else ""

    @property
    def headline(self) -> str:
        if self.is_unusual:
            return f"{worded(self.claim, self.is_higher)}{self.despite}."
        return f"{self.subject}: {'nothing unusual' if self.knows_team else 'not judged'}."

    @property
    def evidence(self) -> str:
        usual = "usual" if self.knows_team else "usual for the league's teams"
        facts = self.facts.format(self.usual_range, usual)
        if not self.is_unusual:
            return facts
        about = "Fewer than" if self.share < 1 / RAREST else "About"
        side = "high" if self.is_higher else "low"
        return f"{facts} {about} 1 ordinary match in {self.one_in} is this {side}."


def leading(questions: Iterable[Question]) -> list[Question]:
    """Return the unusual ones, rarest first, with at most one on each topic."""
    by_topic: dict[str, Question] = {}
    for question in sorted(questions, key=lambda one: -one.rarity):
        if question.is_unusual:
            by_topic.setdefault(question.topic, question)
    return list(by_topic.values())[:SHOWN]


def question_table(questions: Iterable[Question]) -> pd.DataFrame:
    rows = []
    for one in questions:
        rarity = (1 - one.share, one.one_in) if one.knows_team else (np.nan, np.nan)
        numbers = (*rarity, one.observed, *one.usual.values())
        rows.append((one.topic, one.subject, one.headline, one.mark, *numbers, one.evidence))
    return pd.DataFrame(rows, columns=_COLUMNS).astype({"one_in": "Int64"})


def drawn_counts(tries: int, rates: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Draw a count in so many tries, for ordinary matches that have these true `rates`."""
    return rng.binomial(tries, np.tile(rates, COUNTS_A_DRAW))


def worded(claim: str, is_more: bool) -> str:
    """Choose between the words in a claim such as "keep it (more|less) often"."""
    return re.sub(r"\((.*?)\|(.*?)\)", r"\1" if is_more else r"\2", claim, count=1)


@dataclass(frozen=True)
class Side:
    """One side's finished `possessions`, and draws of an ordinary `match`. Ours is `number` 0."""

    usual: PlayBaseline
    match: NewMatch
    number: int
    possessions: pd.DataFrame
    goals: int | None  # from its own shots; None if the events don't show the score

    @classmethod
    def both(cls, story: Story, usual: PlayBaseline, rng: np.random.Generator) -> list["Side"]:
        us, them = story.teams
        match, sides = usual.new_match(us, them, story.venue, PREDICTIVE_DRAWS, rng), []
        finished = story.possessions[story.possessions["outcome"] != "censored"]
        scorers = story.play.loc[story.play["goal"] & (story.play["type"] == "shot"), "team"]
        for number, team in enumerate(story.teams):
            if (own := finished[finished["team"] == team]).empty:
                raise InputError(f"{team} finish no possession in these events.")
            goals = int(scorers.eq(team).sum()) if own["lead"].notna().any() else None
            sides.append(cls(usual, match, number, own.assign(**states_of(own)), goals))
        return sides

    @property
    def _shared(self) -> dict:
        """The opponents' keeping and shots are one group."""
        knows_team = self.usual.place_of(self.possessions["team"].iloc[0]) is not None
        is_ours = self.number == 0
        return {"knows_team": knows_team, "higher_is_better": is_ours, "group": 1 if is_ours else 2}

    def keeping(self, rng: np.random.Generator) -> Question:
        """Did it keep the ball as it usually would?"""
        own, (who, whose) = self.possessions, _PRONOUNS[self.number]
        actions, replayed = own["length"].sum(), self.match.replay(self.number, own, rng)["actions"]
        odds = np.exp(self.usual.slopes @ course_of(own)) * (replayed / len(own) - 1)
        return Question(
            topic=f"{whose} keeping",
            subject=f"{who} kept the ball",
            observed=(kept := 1 - len(own) / actions),
            ordinary=odds / (1 + odds),
            claim=f"{who} kept the ball (better|worse) than usual",
            facts=f"{who} still had it after {kept:.0%} of {whose} {counted(actions, 'action')}. "
            "Anything from {} is {}.",
            form="{:.0%}",
            **self._shared,
        )

    def shooting(self, rng: np.random.Generator) -> Question:
        """Did it reach shots as usual, from possessions of the lengths that it really had?

        An ordinary match with this score has these goals among its shots. Without that, a side
        that led would be praised for the shots that put it ahead.
        """
        own, (who, whose), goals = self.possessions, _PRONOUNS[self.number], self.goals or 0
        expected, scored = np.zeros((2, PREDICTIVE_DRAWS))
        for _, alike in own.groupby(STATE):
            state, (length, count) = alike.head(1), np.unique(alike["length"], return_counts=True)
            more = self.match.lengths(self.number, state).shot_given(length) @ count
            expected += more
            scored += more * self.match.conversion(self.number, state["lead"].to_numpy())[:, 0]
        if self.goals is not None:
            chosen = rng.choice(len(scored), len(scored), p=softmax(poisson.logpmf(goals, scored)))
            expected = (expected - scored)[chosen]
        tries, actions = max(len(own) - goals, 1), own["length"].sum()
        return Question(
            topic=f"{whose} shots",
            subject=f"{whose.title()} shots",
            observed=(shots := int(own["outcome"].eq("shot").sum())),
            ordinary=goals + drawn_counts(tries, (expected / tries).clip(0, 1), rng),
            claim=f"{who} turned {whose} play into (more|fewer) shots than usual",
            facts=f"{who} had {counted(shots, 'shot')} from {counted(actions, 'action')}. "
            "With that much of the ball and this score, {} is {}.",
            **self._shared,
        )
