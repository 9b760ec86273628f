"""Did passes arrive, and did players get to them, as often as their difficulty suggests?"""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy.stats import norm

from bayesfoot.data.kicks.reading import Kicks
from bayesfoot.inference.intervals import DEFAULT_INTERVAL, estimate, tails
from bayesfoot.matchday.findings import THEIR_QUESTIONS, Expected, Question, Verdict, weigh
from bayesfoot.passing.measures.efficiency import KINDS, pooled_ratios
from bayesfoot.passing.measures.squads import groups, in_order, ranks
from bayesfoot.passing.scoring.scorecard import completed
from bayesfoot.text import counted

WORTH_NOTING = 1.2  # times as many as others in his position, for the same chances


def completion(kicks: Kicks, p: np.ndarray, is_ours: bool, rng: np.random.Generator) -> Question:
    """Of one side's passes, whose chances `p` are by (ordinary match, pass)."""
    arrived = int(completed(kicks).sum())
    expected, spread = p.sum(axis=1), np.sqrt((p * (1 - p)).sum(axis=1) + 1 / 12)
    verdict = weigh(
        expected, norm.logpdf(arrived, expected, spread), 1 if is_ours else THEIR_QUESTIONS
    )
    usual = Expected.of((rng.random((8, *p.shape)) < p).sum(axis=-1))
    whose = "our" if is_ours else "their"
    return Question(
        topic=f"{whose} passes",
        subject=f"{whose.title()} passes that arrived",
        observed=arrived,
        expected=usual,
        verdict=verdict,
        higher_is_better=is_ours,
        claim=f"{whose} passes arrived {'more' if verdict.is_higher else 'less'} often than such "
        "passes do",
        evidence=(
            f"{arrived} of {counted(len(kicks), 'pass')} arrived. Struck like that, with everyone "
            f"placed as they were, {usual.low:.0f} to {usual.high:.0f} would."
        ),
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
    """By position; and in one whose players can be told apart, by `rank`."""
    table = players[["player", "team", "position"]]
    for kind, (_, count) in KINDS.items():
        table = table.join(players[[count, f"{count}_expected"]])
        table = table.assign(**estimate(kind, ratios[kind], DEFAULT_INTERVAL))
    both = np.mean(list(ratios.values()), axis=0)
    return in_order(table.assign(rank=ranks(both, players["position"], players["passes"])))


def player_questions(
    players: pd.DataFrame, ratios: dict[str, np.ndarray], team: str
) -> Iterator[Question]:
    """Pooling draws everybody towards his peers, and so guards against the luckiest of many."""
    limits = norm.ppf(tails(DEFAULT_INTERVAL))
    for kind, (_, count) in KINDS.items():
        for row in np.flatnonzero(players["team"].eq(team) & (players[f"{count}_expected"] >= 1)):
            player, draws = players.iloc[row], ratios[kind][:, row]
            mean, is_higher = player[f"{count}_expected"], bool(np.median(draws) > 1)
            beyond = draws > WORTH_NOTING if is_higher else draws < 1 / WORTH_NOTING
            usual = (mean + limits * np.sqrt(player[f"{count}_variance"])).clip(0)
            yield Question(
                topic=kind,
                subject=player["player"],
                observed=player[count],
                expected=Expected(mean, *usual),
                verdict=Verdict(is_higher, float(beyond.mean())),
                higher_is_better=True,
                claim=f"{player['player']} {count} {'more' if is_higher else 'fewer'} passes than "
                "others in his position would",
                evidence=f"He {count} {player[count]}, where his chances were worth {mean:.1f}.",
            )
