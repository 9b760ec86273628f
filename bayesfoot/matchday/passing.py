"""All that a match's kick table adds to its review. Every chance shown is of the pass as meant."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from bayesfoot.data.kicks.reading import Kicks
from bayesfoot.matchday import receiving
from bayesfoot.matchday.choices import called, pass_ledger
from bayesfoot.matchday.findings import Question
from bayesfoot.matchday.sources import Fits
from bayesfoot.matchday.space import Space
from bayesfoot.matchday.story import Story
from bayesfoot.passing.measures.efficiency import reception_tallies
from bayesfoot.passing.measures.options import Models
from bayesfoot.passing.models.protocol import Chances, in_batches
from bayesfoot.passing.prediction import predictions_from
from bayesfoot.passing.scoring.record import seen_matches
from bayesfoot.passing.scoring.scorecard import Scorecard, scorecard
from bayesfoot.passing.selection import judged_passes


@dataclass(frozen=True)
class Outcomes:
    """Both sides' passes against the model, and the model's own `scores`.

    `standouts` single out some of our players. It is None if the table doesn't name them.
    """

    questions: list[Question]
    standouts: list[str] | None
    scores: Scorecard

    @classmethod
    def of(cls, kicks: Kicks, team: str, fits: Fits, rng: np.random.Generator) -> "Outcomes":
        judged = judged_passes(kicks, needs_receiver=False)  # a frame may not show the receiver
        parts = in_batches(lambda batch: fits.meant.chances(judged.take(batch)), len(judged))
        chances = Chances(*map(np.hstack, zip(*parts, strict=True)))
        is_ours = judged.passes["team"] == team
        questions = [
            receiving.completion(judged.take(rows), chances.complete[:, rows], side, rng)
            for side in (True, False)
            if (rows := is_ours == side).any()
        ]
        predicted, seen = predictions_from(judged, chances), seen_matches(fits.meant_fit, kicks)
        scores = scorecard(judged, predicted, fits.meant_fit.attrs["model"], seen=seen)
        tallies = reception_tallies(judged, fits.posterior if kicks.are_struck else fits.meant)
        standouts = None if tallies.empty else receiving.standouts(tallies, team, rng)
        return cls(questions, standouts, scores)


@dataclass(frozen=True)
class Passing:
    """`ours` are our passes, and `ledger` has a row for each. Without results, no `outcomes`."""

    kicks: Kicks
    ours: Kicks
    ledger: pd.DataFrame
    conceded: Space | None
    found: Space | None
    outcomes: Outcomes | None

    @classmethod
    def of(
        cls, kicks: Kicks, team: str, story: Story | None, fits: Fits, rng: np.random.Generator
    ) -> "Passing":
        is_ours = kicks.passes["team"] == team
        ours, theirs = kicks.take(is_ours), kicks.take(~is_ours)
        outcomes = Outcomes.of(kicks, team, fits, rng) if kicks.players["received"].any() else None
        models = Models(fits.posterior, fits.meant, fits.state_value)
        goals = story.goals[story.goals["team"] == team] if story else None
        ledger = pass_ledger(ours, models, goals)
        ledger["recipient"] = _recipients(ledger, story)
        conceded, found = (Space.of(side, fits.control, rng) for side in (theirs, ours))
        return cls(kicks, ours, ledger, conceded, found, outcomes)


def _recipients(ledger: pd.DataFrame, story: Story | None) -> pd.Series:
    """By name, which the events may know where a freeze frame doesn't."""
    named = ledger["receiver"].where(ledger["receiver"].map(called) == ledger["receiver"])
    if story is None:
        return named
    key = ["pass", "passer"]
    logged = story.passes.dropna(subset=key).drop_duplicates(key).set_index(key)["recipient"]
    return named.fillna(ledger[key].join(logged, on=key)["recipient"])
