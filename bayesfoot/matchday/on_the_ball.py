"""From events alone: did each side keep the ball, and reach shots, as it usually would?"""

import numpy as np
from scipy.stats import poisson

from bayesfoot.matchday.baseline import PredictiveDraws
from bayesfoot.matchday.findings import THEIR_QUESTIONS, Expected, Question, weigh
from bayesfoot.possession.lengths.distribution import LengthDistribution
from bayesfoot.text import counted


def keeping(draws: PredictiveDraws, is_ours: bool, rng: np.random.Generator) -> Question:
    lengths = draws.possessions["length"]
    likelihood = draws.summed(lambda own, x: np.log(own.length_probability(x).clip(1e-300)))
    verdict = weigh(draws.keep_rate(), likelihood, 1 if is_ours else THEIR_QUESTIONS)
    observed = 1 - len(lengths) / lengths.sum()
    actions = draws.match.replay(draws.side, draws.possessions, rng)["actions"]
    usual = Expected.of(1 - len(lengths) / actions)
    who, whose = ("we", "our") if is_ours else ("they", "their")
    return Question(
        topic=f"{whose} keeping",
        subject=f"{who.title()} kept the ball",
        observed=observed,
        expected=usual,
        verdict=verdict,
        higher_is_better=is_ours,
        claim=f"{who} kept the ball {'better' if verdict.is_higher else 'worse'} "
        f"than {draws.yardstick}",
        evidence=(
            f"{who.title()} still had it after {observed:.0%} of {whose} "
            f"{counted(lengths.sum(), 'action')}. Anything from {usual.low:.0%} to "
            f"{usual.high:.0%} is usual."
        ),
    )


def shooting(draws: PredictiveDraws, is_ours: bool, rng: np.random.Generator) -> Question:
    """For the lengths that the side really had, so that this doesn't repeat `keeping`."""
    possessions = draws.possessions
    shots, actions = int((possessions["outcome"] == "shot").sum()), possessions["length"].sum()
    expected = draws.summed(LengthDistribution.shot_given)
    verdict = weigh(expected, poisson.logpmf(shots, expected), 1 if is_ours else THEIR_QUESTIONS)
    usual = Expected.of(rng.poisson(expected))
    who, whose = ("we", "our") if is_ours else ("they", "their")
    return Question(
        topic=f"{whose} shots",
        subject=f"{whose.title()} shots",
        observed=shots,
        expected=usual,
        verdict=verdict,
        higher_is_better=is_ours,
        claim=f"{who} turned {whose} play into {'more' if verdict.is_higher else 'fewer'} shots "
        f"than {draws.yardstick}",
        evidence=(
            f"{who.title()} had {counted(shots, 'shot')} from {counted(actions, 'action')}. With "
            f"that much of the ball, {usual.low:.0f} to {usual.high:.0f} is usual."
        ),
    )
