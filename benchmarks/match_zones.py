"""Holds what match reports say of the build-up against a league's real matches.

    python benchmarks/match_zones.py LEAGUE EVENTS

The matches are dealt by date into two halves, and each is judged, from both sides, by the other
half's counts. It also prints what leaving out clearances and goal kicks does to each zone.
"""

import sys
from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy.special import logit

import bayesfoot
from bayesfoot.data.leagues import find_league
from bayesfoot.matchday import findings
from bayesfoot.matchday.build_up import NO_BUILD_UP, BuildUp, placed_actions
from bayesfoot.matchday.story import Story
from bayesfoot.matchday.usual import ZoneBaseline
from bayesfoot.possession.automata.bundled import built_in, league_transitions

RARITIES = (10, 30, 100, 200)
findings.PREDICTIVE_DRAWS = 2000


def due(ordinary: np.ndarray) -> dict[str, float]:
    """How often the page would say "1 in N" or rarer, if all that it said were exactly true.

    That is less than twice in N for a count, which moves in steps: if 1 match in 20 has 4 shots or
    fewer, and 1 in 60 has 3 or fewer, then "1 in 30 or rarer" can be said only once in 60.
    """
    each = np.unique(ordinary, return_counts=True)[1] / len(ordinary)
    share = np.minimum(each.cumsum(), each[::-1].cumsum()[::-1])
    return {f"due {n}": each[share <= 1 / n].sum() for n in RARITIES}


def stories(season: Story) -> Iterator[tuple[str, Story]]:
    """Each match from each side. Deriving the whole season's actions at once is much quicker."""
    actions = season.actions.groupby("match")
    for match, events in season.events.groupby("match"):
        teams = list(events["team"].dropna().unique())
        for story in (Story(events, teams), Story(events, teams[::-1])):
            vars(story).update(actions=actions.get_group(match), possessions=season.possessions)
            yield match, story


def main(league: str, source: str) -> None:
    rng, zones = np.random.default_rng(0), built_in("zones")
    season = Story(bayesfoot.read_events(source), [])
    actions = placed_actions(season, zones)
    without = actions[~actions["type"].isin(NO_BUILD_UP)]
    whole, net = (logit(table.groupby("zone")["broke"].mean()) for table in (actions, without))
    print("Log-odds moved by leaving them out:", (net - whole).round(2).to_dict())

    counts = league_transitions(find_league(league), zones)
    in_order = list(counts.sides.sort_values(["date", "match"])["match"].unique())
    halves = [ZoneBaseline.pooled(counts.of_matches(in_order[i::2]), zones) for i in (1, 0)]
    rows, named = [], []
    for match, story in stories(season):
        build_up = BuildUp.of(story, halves[in_order.index(match) % 2], rng)
        named.append(build_up.weakest is not None)
        for zone, asked in build_up.questions.items():
            seen = {f"seen {n}": asked.share <= 1 / n for n in RARITIES}
            worse = {"worse at 10": seen["seen 10"] and not asked.is_good}
            rows.append({"zone": zone} | seen | due(asked.ordinary) | worse)
    table = pd.DataFrame(rows).groupby("zone").sum()
    table.loc["all"] = table.sum()
    print(table.round().astype(int).to_string())
    print(f"Of {len(named)} reports, {np.mean(named):.1%} name a zone")


if __name__ == "__main__":
    main(*sys.argv[1:])
