"""Where on the pitch our moves broke down, against where they usually do."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.special import expit

from bayesfoot.data.actions import UNBLAMED
from bayesfoot.data.counts import states_of
from bayesfoot.matchday import findings
from bayesfoot.matchday.findings import Question
from bayesfoot.matchday.story import Story
from bayesfoot.matchday.usual import ZoneBaseline, course_of
from bayesfoot.possession.automata.automaton import Automaton
from bayesfoot.possession.automata.bundled import built_in
from bayesfoot.possession.automata.conditions import first_match
from bayesfoot.possession.automata.transitions import MOST_SKIPPED
from bayesfoot.possession.simulation.forecaster import AT_HOME

MOST_CLIPS = 8
NO_BUILD_UP = ("clearance", "goal_kick")
# A fit counts those too. Leaving them out moves a built-in zone's log-odds of a loss by this much
# in the Premier League of 2017-18, as benchmarks/match_zones.py prints.
WITHOUT_THEM = {"own box": -0.46, "own left": -0.13, "own right": -0.11}
PHRASES = {
    **{f"own {side}": f"on the {side} of our own third" for side in ("left", "right")},
    **{f"middle {side}": f"on the {side} of the middle third" for side in ("left", "right")},
    **{zone: f"on the {zone}" for zone in ("left wing", "right wing")},
    **{zone: f"in our {zone}" for zone in ("own box", "own third")},
    "middle third": "in the middle third",
    "before the box": "in front of their box",
    "box": "in their box",
}


@dataclass(frozen=True)
class BuildUp:
    """Our `actions` other than clearances and goal kicks, and `questions` by the zones they are in.

    An action `broke` if it ended a move without a shot.
    """

    automaton: Automaton
    actions: pd.DataFrame
    questions: dict[str, Question]

    @classmethod
    def of(cls, story: Story, usual: ZoneBaseline, rng: np.random.Generator) -> "BuildUp | None":
        """None if the events don't say where the actions were."""
        (team, opponent), automaton = story.teams, usual.automaton
        actions = placed_actions(story, automaton)
        actions = actions[actions["team"] == team].assign(at_home=AT_HOME[story.venue])
        if not actions["zone"].isna().mean() <= MOST_SKIPPED:
            return None
        course, knows_team = course_of(actions.drop_duplicates("possession")), usual.knows(team)
        # Events that show no clearance or goal kick have them among their passes.
        tells_apart = story.events["type"].isin(NO_BUILD_UP).any()
        actions["shift"] = _zones(actions, built_in("zones")).map(WITHOUT_THEM) * tells_apart
        actions, questions = actions[~actions["type"].isin(NO_BUILD_UP)], {}
        for zone in automaton.states:
            if (there := actions[actions["zone"] == zone]).empty:
                continue
            mean, sd = usual.log_odds(zone, team, opponent, there, course)
            mean += there["shift"].fillna(0).mean()
            rates = expit(rng.normal(mean, sd, findings.PREDICTIVE_DRAWS))
            where = PHRASES.get(zone, f"in the area '{zone}'")
            questions[zone] = Question(
                topic="build-up",
                subject=where[0].upper() + where[1:],
                observed=(broke := int(there["broke"].sum())),
                ordinary=findings.drawn_counts(len(there), rates, rng),
                claim=f"We gave up the ball (more|less) than usual {where}",
                facts=f"Clearances and goal kicks aside, {broke} of our {len(there)} actions there "
                "ended a move without a shot. {} is {}.",
                higher_is_better=False,
                knows_team=knows_team,
                group=len(automaton.states),
            )
        return cls(automaton, actions, questions)

    @property
    def weakest(self) -> str | None:
        """The zone with the most unusual excess of losses, if any has one."""
        asked = self.questions
        worse = [zone for zone in asked if asked[zone].is_unusual and not asked[zone].is_good]
        return max(worse, key=lambda zone: asked[zone].rarity, default=None)

    @property
    def clips(self) -> pd.DataFrame:
        """The deepest turnovers in the weakest zone that were somebody's doing, in order."""
        lost = self.actions[self.actions["zone"] == self.weakest]
        lost = lost[lost["how"].notna() & ~lost["how"].isin(UNBLAMED)].nsmallest(MOST_CLIPS, "x")
        note = "Lost " + lost["zone"].replace(PHRASES)
        told = {"moment": "build-up broke", "player": lost["lost_by"], "note": note}
        return lost.assign(time=lost["lost_time"], **told).sort_values(["period", "time"])


def placed_actions(story: Story, automaton: Automaton) -> pd.DataFrame:
    """Return the actions whose fate is known, with their state of the game, `zone` and `broke`."""
    story = story if story.rule == automaton.rule else replace(story, rule=automaton.rule)
    actions = story.actions.reset_index(drop=True)
    own = story.possessions.iloc[actions["possession"]].set_axis(actions.index)
    fate = own["outcome"].where(actions["step"] == own["length"])
    actions = actions.assign(zone=_zones(actions, automaton), **states_of(own))
    return actions.assign(broke=fate == "loss")[fate != "censored"]


def _zones(actions: pd.DataFrame, automaton: Automaton) -> pd.Series:
    state = first_match(automaton.states.values(), actions)
    return pd.Series(state, actions.index).map(dict(enumerate(automaton.states))).astype("str")
