"""Did passes arrive, and did players get to them, as often as their difficulty suggests?"""

import numpy as np
import pandas as pd

from bayesfoot.data.kicks.reading import Kicks
from bayesfoot.inference.pooling import Pooling
from bayesfoot.matchday.findings import Question, Statistic
from bayesfoot.passing.measures.by_player import WHO, identified
from bayesfoot.passing.measures.efficiency import KINDS, count_columns
from bayesfoot.passing.scoring.scorecard import completed
from bayesfoot.text import counted

WORTH_NOTING = 1.2  # times as many as others in the same position, for the same chances
SURE = 0.9


def completion(kicks: Kicks, p: np.ndarray, is_ours: bool, rng: np.random.Generator) -> Question:
    """Of one side's passes, whose chances `p` are by (draw, pass). A pass fit knows no team."""
    replayed = (rng.random((8, *p.shape)) < p).sum(axis=-1).ravel()
    arrived = Statistic(int(completed(kicks).sum()), replayed)
    whose = "our" if is_ours else "their"
    return Question(
        topic=f"{whose} passes",
        subject=f"{whose.title()} passes that arrived",
        statistic=arrived,
        higher_is_better=is_ours,
        claim=f"{whose} passes arrived {'more' if arrived.is_higher else 'less'} often than such "
        "passes do",
        evidence=(
            f"{arrived.observed} of {counted(len(kicks), 'pass')} arrived. From an average passer, "
            f"with everyone placed as they were, {arrived.usual.low:.0f} to "
            f"{arrived.usual.high:.0f} would."
        ),
        knows_team=False,
    )


def standouts(tallies: pd.DataFrame, team: str, rng: np.random.Generator) -> list[str]:
    """Return a sentence on each of our players whose efficiency is far from the position's.

    The model knows no roles, so without this every defender would seem to intercept well. Pooling
    draws everybody towards their peers, and so guards against the luckiest of many.
    """
    rows = identified(tallies).drop(columns="match")  # it is of this match, and not the long run
    pooling = Pooling.of(rows, WHO, "position", rng)
    table, sentences = pooling.members, []
    for _, count in KINDS.values():
        seen, expected = (pooling.total(rows[name]) for name in count_columns(count)[:2])
        ratios = pooling.ratios(rows[count_columns(count)])
        ratios /= pooling.group_mean(ratios, expected)
        beyond = {"more": ratios > WORTH_NOTING, "fewer": ratios < 1 / WORTH_NOTING}
        sentences += [
            f"{table['player'][row]} {count} {word} passes than others in that position would: "
            f"{seen[row]:.0f}, from chances worth {expected[row]:.1f}."
            for row in np.flatnonzero(table["team"].eq(team) & (expected >= 1))
            for word in beyond
            if beyond[word][:, row].mean() >= SURE
        ]
    return sentences
