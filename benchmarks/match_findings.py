"""Holds what match reports say against what happened in a league's real matches.

    python benchmarks/match_findings.py LEAGUE EVENTS [FOLDER]

The matches are dealt by date into two halves, and each half is reviewed, from both sides, with fits
of the other. Those are kept in FOLDER. The fall is planted in each real side, by dropping actions
at random until its keep rate is 0.15 lower.
"""

import sys
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from forecasts import fitted
from match_zones import RARITIES, due

import bayesfoot
from bayesfoot.data.counts import of_matches
from bayesfoot.data.leagues import find_league, league_counts
from bayesfoot.inference.spec import load_spec
from bayesfoot.matchday import findings
from bayesfoot.matchday.build_up import BuildUp
from bayesfoot.matchday.findings import Question, Side, leading
from bayesfoot.matchday.story import Story
from bayesfoot.matchday.usual import PlayBaseline, ZoneBaseline
from bayesfoot.possession.automata.bundled import built_in, league_transitions
from bayesfoot.possession.data import gather_data

FALL = 0.15
findings.PREDICTIVE_DRAWS = 4000


def baselines(league: str, folder: Path) -> Iterator[tuple[np.ndarray, PlayBaseline, ZoneBaseline]]:
    """Each half's matches, with what the other half says is usual."""
    season, zones = league_counts(league), built_in("zones")
    transitions = league_transitions(find_league(league), zones)
    in_order = season.sides.sort_values(["date", "match"])["match"].unique()
    for fold in (0, 1):
        seen, path = in_order[fold::2], folder / f"{league}-fold-{fold}.nc"
        data = replace(gather_data(league), observed=of_matches(season, seen))
        yield (
            in_order[1 - fold :: 2],
            PlayBaseline.of(fitted(data, load_spec("mixture", ["mixture"]), path)),
            ZoneBaseline.pooled(transitions.of_matches(seen), zones),
        )


def with_fall(side: Side, rng: np.random.Generator) -> Side:
    lengths = side.possessions["length"].to_numpy()
    kept = max(round(len(lengths) / (len(lengths) / lengths.sum() + FALL)) - len(lengths), 0)
    shorter = 1 + rng.multivariate_hypergeometric(lengths - 1, kept)
    return replace(side, possessions=side.possessions.assign(length=shorter))


def row(question: Question, own: pd.DataFrame) -> dict:
    return due(question.ordinary) | {
        "topic": question.topic,
        "share": question.share,
        "better": question.is_good,
        "told": question.is_unusual,
        "trailed": (own["lead"] < 0).mean() > 1 / 2,
        "led": (own["lead"] > 0).mean() > 1 / 2,
        "had ten": (own["extra_players"] < 0).mean() > 1 / 4,
    }


def reviews(
    events: pd.DataFrame, play: PlayBaseline, zones: ZoneBaseline, rng: np.random.Generator
) -> Iterator[tuple[list[dict], dict]]:
    """For each side of one match: a row for each of its own questions, and what its report says."""
    story = Story(events, list(events["team"].dropna().unique()))
    sides = Side.both(story, play, rng)
    asked = [[side.keeping(rng), side.shooting(rng)] for side in sides]
    for us, them in ((0, 1), (1, 0)):
        build_up = BuildUp.of(replace(story, teams=story.teams[::-1]) if us else story, zones, rng)
        ours = [replace(question, group=1, higher_is_better=True) for question in asked[us]]
        ours += build_up.questions.values()
        theirs = [replace(question, group=2) for question in asked[them]]
        fall = replace(with_fall(sides[us], rng).keeping(rng), group=1, higher_is_better=True)
        report = {
            "find the planted fall": fall.is_unusual and not fall.is_good,
            "have a finding": bool(leading([*ours, *theirs])),
            "name a zone": build_up.weakest is not None,
        }
        yield [row(question, sides[us].possessions) for question in ours], report


def main(league: str, source: str, folder: str = "fits") -> None:
    rng, events = np.random.default_rng(0), bayesfoot.read_events(source).groupby("match")
    found = [
        review
        for matches, *usual in baselines(league, Path(folder))
        for match in matches
        for review in reviews(events.get_group(match), *usual, rng)
    ]
    table = pd.DataFrame([one for rows, _ in found for one in rows])
    print("'1 in N' or rarer, in either direction: seen / due (2 in N)")
    for topic, own in table.groupby("topic"):
        seen = (
            f"{n}: {(own['share'] <= 1 / n).sum()} / {own[f'due {n}'].sum():.0f} "
            f"({2 * len(own) / n:.0f})"
            for n in RARITIES
        )
        print(f"  {topic}, {len(own)} questions", *seen, sep="; ")
    print("Better : worse, as told on the page; at 1 in 10; and on either side of the middle")
    for state in ("trailed", "led", "had ten"):
        for topic, own in table[table[state]].groupby("topic"):
            parts = (own[own["told"]], own[own["share"] <= 0.1], own)
            told = (f"{part['better'].sum()} : {(~part['better']).sum()}" for part in parts)
            print(f"  {state}, {topic}", *told, sep="; ")
    for what, share in pd.DataFrame([report for _, report in found]).mean().items():
        print(f"Of {len(found)} reports, {share:.1%} {what}")


if __name__ == "__main__":
    main(*sys.argv[1:])
