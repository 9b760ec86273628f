"""From events alone: did each side keep the ball, and reach shots, as it usually would?"""

import numpy as np
import pandas as pd
from scipy.special import softmax
from scipy.stats import poisson

from bayesfoot.data.events.columns import SHOOT_OUT_PERIOD
from bayesfoot.matchday.baseline import PredictiveDraws
from bayesfoot.matchday.findings import Question, Statistic
from bayesfoot.possession.lengths.distribution import LengthDistribution
from bayesfoot.text import counted

THEIR_QUESTIONS = 2  # the opponent's keeping and shots are one group


def keeping(draws: PredictiveDraws, is_ours: bool, rng: np.random.Generator) -> Question:
    possessions, actions = len(draws.possessions), draws.possessions["length"].sum()
    replayed = draws.match.replay(draws.side, draws.possessions, rng)["actions"]
    odds = np.exp(draws.shift) * (replayed / possessions - 1)
    kept = Statistic(1 - possessions / actions, odds / (1 + odds))
    who, whose = ("we", "our") if is_ours else ("they", "their")
    return Question(
        topic=f"{whose} keeping",
        subject=f"{who.title()} kept the ball",
        statistic=kept,
        higher_is_better=is_ours,
        claim=f"{who} kept the ball {'better' if kept.is_higher else 'worse'} than usual",
        evidence=(
            f"{who.title()} still had it after {kept.observed:.0%} of {whose} "
            f"{counted(actions, 'action')}. Anything from {kept.usual.low:.0%} to "
            f"{kept.usual.high:.0%} is {usual_for(draws.knows_team)}."
        ),
        knows_team=draws.knows_team,
        group=1 if is_ours else THEIR_QUESTIONS,
    )


def scoring_shots(events: pd.DataFrame, team: str) -> int:
    is_goal = (events["type"] == "shot") & events["goal"] & (events["period"] != SHOOT_OUT_PERIOD)
    return int((is_goal & (events["team"] == team)).sum())


def shooting(
    draws: PredictiveDraws, goals: int, is_ours: bool, rng: np.random.Generator
) -> Question:
    """For the lengths that the side really had, so that this doesn't repeat `keeping`.

    An ordinary match with this score has these `goals` among its shots. Without that, a side that
    led would be praised for the shots that put it ahead.
    """
    possessions = draws.possessions
    shots, actions = int((possessions["outcome"] == "shot").sum()), possessions["length"].sum()
    expected = draws.summed(LengthDistribution.shot_given)
    if draws.shows_score:
        scored = expected * draws.match.values["conversion"]
        alike = rng.choice(len(scored), len(scored), p=softmax(poisson.logpmf(goals, scored)))
        expected = (expected - scored)[alike]
    tries = max(len(possessions) - goals, 1)
    missed = Statistic.of_count(shots - goals, tries, (expected / tries).clip(0, 1), rng)
    taken = Statistic(shots, goals + missed.ordinary)
    who, whose = ("we", "our") if is_ours else ("they", "their")
    return Question(
        topic=f"{whose} shots",
        subject=f"{whose.title()} shots",
        statistic=taken,
        higher_is_better=is_ours,
        claim=f"{who} turned {whose} play into {'more' if taken.is_higher else 'fewer'} shots "
        "than usual",
        evidence=(
            f"{who.title()} had {counted(shots, 'shot')} from {counted(actions, 'action')}. With "
            f"that much of the ball and this score, {taken.usual.low:.0f} to "
            f"{taken.usual.high:.0f} is {usual_for(draws.knows_team)}."
        ),
        knows_team=draws.knows_team,
        group=1 if is_ours else THEIR_QUESTIONS,
    )


def usual_for(knows_team: bool) -> str:
    return "usual" if knows_team else "usual for the league's teams"
