"""Holds what match reports say against what happened in a league's real matches.

    python benchmarks/match_findings.py LEAGUE EVENTS [WHOLE_REPORTS [DRAWS]]

Both sides of every match are asked about their keeping and shots. A seeded sample of the matches,
100 by default, gets one side's whole report, with its zones. The fall is planted in each real side,
by dropping actions at random until its keep rate is 0.15 lower.
"""

import sys
from dataclasses import replace

import numpy as np
import pandas as pd

import bayesfoot
from bayesfoot.data.events.possessions import cut_possessions
from bayesfoot.matchday.baseline import PredictiveDraws
from bayesfoot.matchday.build_up import BuildUp
from bayesfoot.matchday.findings import Question, leading
from bayesfoot.matchday.on_the_ball import THEIR_QUESTIONS, keeping, scoring_shots, shooting
from bayesfoot.matchday.sources import Fits

FALL, RARITIES = 0.15, (10, 30, 100, 200)


def with_fall(draws: PredictiveDraws, rng: np.random.Generator) -> PredictiveDraws:
    lengths = draws.possessions["length"].to_numpy()
    kept = max(round(len(lengths) / (len(lengths) / lengths.sum() + FALL)) - len(lengths), 0)
    shorter = 1 + rng.multivariate_hypergeometric(lengths - 1, kept)
    return replace(draws, possessions=draws.possessions.assign(length=shorter))


def row(question: Question, own: pd.DataFrame) -> dict:
    return {
        "topic": question.topic,
        "share": question.tail.share,
        "better": question.is_good,
        "told": question.is_unusual,
        "trailed": (own["lead"] < 0).mean() > 1 / 2,
        "led": (own["lead"] > 0).mean() > 1 / 2,
        "had ten": (own["extra_players"] < 0).mean() > 1 / 4,
    }


def main(league: str, source: str, whole: str = "100", count: str = "2000") -> None:
    rng, fits = np.random.default_rng(0), Fits.of((), league, [])
    events = bayesfoot.read_events(source)
    possessions, matches = cut_possessions(events), events.groupby("match")
    homes = matches["home"].first()
    sample = set(rng.permutation(homes.index.to_numpy())[: int(whole)])
    rows, falls, reports = [], [], []
    for match, finished in possessions[possessions["outcome"] != "censored"].groupby("match"):
        teams = list(rng.permutation(finished["team"].unique().to_numpy()))
        sides = fits.play.predictive(teams, homes[match], finished, int(count), rng)
        logged = matches.get_group(match)
        ours, theirs = (
            [keeping(own, True, rng), shooting(own, scoring_shots(logged, team), True, rng)]
            for team, own in zip(teams, sides, strict=True)
        )
        rows += [row(question, sides[0].possessions) for question in ours]
        rows += [row(question, sides[1].possessions) for question in theirs]
        falls.append(keeping(with_fall(sides[0], rng), True, rng))
        if match in sample:
            build_up = BuildUp.of(logged, teams[0], fits.zones, sides[0], rng)
            zones = list(build_up.questions.values())
            rows += [row(question, sides[0].possessions) for question in zones]
            asked = [*ours, *(replace(one, group=THEIR_QUESTIONS) for one in theirs), *zones]
            reports.append((bool(leading(asked)), build_up.weakest is not None))

    table = pd.DataFrame(rows)
    print(f"{league}: {len(homes)} matches. '1 in N' or rarer, in either direction: seen / due")
    for topic, own in table.groupby("topic"):
        seen = (f"{n}: {(own['share'] <= 1 / n).sum()} / {2 * len(own) / n:.0f}" for n in RARITIES)
        print(f"  {topic}, {len(own)} questions", *seen, sep="; ")
    print("Better : worse, as told on the page; at 1 in 10; and on either side of the middle")
    for state in ("trailed", "led", "had ten"):
        for topic, own in table[table[state]].groupby("topic"):
            parts = (own[own["told"]], own[own["share"] <= 0.1], own)
            told = (f"{part['better'].sum()} : {(~part['better']).sum()}" for part in parts)
            print(f"  {state}, {topic}", *told, sep="; ")
    found = np.mean([one.is_unusual and not one.is_good for one in falls])
    print(f"A fall of {FALL} is found in {found:.1%} of {len(falls)} sides")
    findings, zones = np.mean(reports, axis=0)
    print(f"Of {len(reports)} reports, {findings:.0%} have a finding and {zones:.0%} name a zone")


if __name__ == "__main__":
    main(*sys.argv[1:])
