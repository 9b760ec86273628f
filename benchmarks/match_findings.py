"""How often a match report's findings are false alarms, and how often a real fall is found.

    python benchmarks/match_findings.py [KICKS [WYSCOUT_ZIP]]

Ordinary matches are simulated from epl-2017. With KICKS, each also gets the questions about passes
and players, from real kicks whose receivers are simulated from the bundled posterior. With
WYSCOUT_ZIP, every real match in it is reviewed too, from both sides.
"""

import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from scenes import with_simulated_results
from simulated_matches import SimulatedMatches

import bayesfoot
from bayesfoot.matchday.findings import leading
from bayesfoot.matchday.passing import Outcomes
from bayesfoot.matchday.review import Play
from bayesfoot.matchday.sources import Fits

LEAGUE, REPORTS, FALL = "epl-2017", 400, 0.15
FITS = Fits.of((), LEAGUE, [])


def asked(events: pd.DataFrame, rng: np.random.Generator, turn: int = 1) -> list:
    play = Play.of(events, list(events["team"].dropna().unique())[::turn], FITS, rng)
    return play.questions + play.build_up.questions


def about_passes(kicks, rng: np.random.Generator) -> list:
    own = kicks.take(kicks.passes["match"] == rng.choice(kicks.passes["match"].unique()))
    draw = rng.integers(len(FITS.posterior.values["sigma"]), size=1)
    today = replace(FITS.posterior, values={k: v[draw] for k, v in FITS.posterior.values.items()})
    own, team = with_simulated_results(own, today, rng), rng.choice(own.passes["team"].unique())
    return Outcomes.of(own, FITS.posterior.chances(own), team, "extended", rng, []).questions


def tell(what: str, reports: list[list]) -> None:
    marks = [{question.mark for question in leading(report)} for report in reports]
    clear, likely = (
        np.mean([bool(m & wanted) for m in marks]) for wanted in ({"clear"}, {"clear", "likely"})
    )
    questions = np.mean([len(report) for report in reports])
    print(f"{what}: {len(reports)} reports of {questions:.0f} questions;", end=" ")
    print(f"clear in {clear:.1%}, clear or likely in {likely:.1%}", flush=True)


def main(kicks: str | None = None, real: str | None = None) -> None:
    rng, league = np.random.default_rng(0), SimulatedMatches(LEAGUE)
    ordinary = [asked(league.events(rng), rng) for _ in range(REPORTS)]
    tell("ordinary, events only", ordinary)
    fallen = [leading(asked(league.events(rng, FALL), rng)) for _ in range(REPORTS)]
    found = [[q for q in top if q.topic == "our keeping" and not q.is_good] for top in fallen]
    tell(f"a fall of {FALL}, counting only that finding", found)
    if kicks:
        passes = bayesfoot.read_kicks(kicks)
        tell("ordinary, with passes", [r + about_passes(passes, rng) for r in ordinary[:200]])
    if real:
        matches = bayesfoot.read_events(real).groupby("match")
        tell("real", [asked(events, rng, turn) for _, events in matches for turn in (1, -1)])


if __name__ == "__main__":
    main(*sys.argv[1:])
