"""Did passes arrive, and did players get to them, as often as their difficulty suggests?"""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from bayesfoot.data.kicks.columns import POSITIONS
from bayesfoot.data.kicks.reading import Kicks
from bayesfoot.inference.intervals import DEFAULT_INTERVAL, estimate
from bayesfoot.matchday.findings import Question, Statistic
from bayesfoot.passing.measures.efficiency import KINDS, pooled_ratios
from bayesfoot.passing.measures.squads import groups
from bayesfoot.passing.scoring.scorecard import completed
from bayesfoot.text import counted

WORTH_NOTING = 1.2  # times as many as others in his position, for the same chances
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


def against_peers(players: pd.DataFrame, rng: np.random.Generator) -> dict[str, np.ndarray]:
    """By (draw, player), each kind of efficiency over that of both teams' players in his position.

    The model knows no roles, so without this every defender would seem to intercept well.
    """
    ratios = {}
    for kind, (_, count) in KINDS.items():
        ratios[kind], weights = pooled_ratios(players, count, rng), players[f"{count}_expected"]
        for rows in groups(players["position"]):
            peers = np.average(ratios[kind][:, rows], axis=1, weights=weights.iloc[rows] + 1e-9)
            ratios[kind][:, rows] /= peers[:, None]
    return ratios


def player_table(players: pd.DataFrame, ratios: dict[str, np.ndarray]) -> pd.DataFrame:
    """By position, from the goalkeeper forwards, and then by name."""
    table = players[["player", "team", "position"]]
    for kind, (_, count) in KINDS.items():
        table = table.join(players[[count, f"{count}_expected"]])
        table = table.assign(**estimate(kind, ratios[kind], DEFAULT_INTERVAL))
    line = pd.Index(POSITIONS).get_indexer(table["position"]) % (len(POSITIONS) + 1)
    return table.iloc[np.lexsort([table["player"], line])]


def standouts(players: pd.DataFrame, ratios: dict[str, np.ndarray], team: str) -> Iterator[str]:
    """Pooling draws everybody towards his peers, and so guards against the luckiest of many."""
    for kind, (_, count) in KINDS.items():
        for row in np.flatnonzero(players["team"].eq(team) & (players[f"{count}_expected"] >= 1)):
            player, draws = players.iloc[row], ratios[kind][:, row]
            beyond = {"more": draws > WORTH_NOTING, "fewer": draws < 1 / WORTH_NOTING}
            for word in (word for word in beyond if beyond[word].mean() >= SURE):
                yield (
                    f"{player['player']} {count} {word} passes than others in his position would: "
                    f"{player[count]}, where his chances were worth "
                    f"{player[f'{count}_expected']:.1f}."
                )
