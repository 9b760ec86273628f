"""Where on the pitch our possessions broke, against where they usually do."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import expit

from bayesfoot.data.actions import UNBLAMED, enriched_actions
from bayesfoot.data.counts import states_of
from bayesfoot.data.events.possessions import cut_possessions
from bayesfoot.matchday.baseline import venue_of
from bayesfoot.matchday.course import course_of
from bayesfoot.matchday.findings import Question, Statistic
from bayesfoot.matchday.on_the_ball import usual_for
from bayesfoot.matchday.zone_baseline import ZoneBaseline
from bayesfoot.possession.automata.automaton import Automaton
from bayesfoot.possession.automata.conditions import first_match
from bayesfoot.possession.automata.transitions import MOST_SKIPPED
from bayesfoot.possession.simulation.forecaster import AT_HOME

MOST_CLIPS = 8
NO_BUILD_UP = (*UNBLAMED, "goal kick")
PHRASES = {
    "own box": "in our own box",
    "own left": "on the left of our own third",
    "own right": "on the right of our own third",
    "middle left": "on the left of the middle third",
    "middle right": "on the right of the middle third",
    "own third": "in our own third",
    "middle third": "in the middle third",
    "left wing": "on the left wing",
    "right wing": "on the right wing",
    "before the box": "in front of their box",
    "box": "in their box",
}


@dataclass(frozen=True)
class BuildUp:
    """`zones` has `actions, lost, usual` (the number expected) by zone, where `lost` is the
    paper's: any end but a shot. `losses` is the turnovers among those, bar clearances, headers and
    goal kicks, with the `player` who lost the ball and the `zone`. `questions` are by zone.
    """

    automaton: Automaton
    zones: pd.DataFrame
    losses: pd.DataFrame
    questions: dict[str, Question]

    @classmethod
    def of(
        cls,
        events: pd.DataFrame,
        teams: Sequence[str],
        baseline: ZoneBaseline,
        count: int,
        rng: np.random.Generator,
    ) -> "BuildUp | None":
        """Of the first team. None if the events don't say where the actions were."""
        (team, opponent), automaton = teams, baseline.automaton
        actions = _placed_actions(events, team, automaton)
        if not actions["zone"].isna().mean() <= MOST_SKIPPED:
            return None
        course = course_of(actions.drop_duplicates("possession"))
        actions["at_home"] = AT_HOME[venue_of(teams, events["home"].iloc[0])]
        zones = actions.groupby("zone")["lost"].agg(actions="size", lost="sum")
        zones = zones.reindex(list(automaton.states), fill_value=0).assign(usual=0.0)
        knows_team, questions = baseline.knows(team), {}
        for zone, played, *_ in zones[zones["actions"] > 0].itertuples():
            there = actions[actions["zone"] == zone]
            mean, sd = baseline.log_odds(zone, team, opponent, there, course)
            rates = expit(rng.normal(mean, sd, count))
            zones.loc[zone, "usual"] = played * rates.mean()
            questions[zone] = _question(zone, there, rates, len(zones), knows_team, rng)
        return cls(automaton, zones, _turnovers(actions), questions)

    @property
    def weakest(self) -> str | None:
        """The zone with the most unusual excess of losses, if any has one."""
        asked = self.questions
        worse = [zone for zone in asked if asked[zone].is_unusual and not asked[zone].is_good]
        return max(worse, key=lambda zone: asked[zone].rarity, default=None)

    @property
    def clips(self) -> pd.DataFrame:
        """The deepest losses in the weakest zone, in order."""
        there = self.losses[self.losses["zone"] == self.weakest]
        return there.nsmallest(MOST_CLIPS, "x").sort_values(["period", "time"])


def phrase(zone: str) -> str:
    return PHRASES.get(zone, f"in the area '{zone}'")


def _placed_actions(events: pd.DataFrame, team: str, automaton: Automaton) -> pd.DataFrame:
    possessions = cut_possessions(events, automaton.rule)
    actions = enriched_actions(events, automaton.rule).reset_index(drop=True)
    own = possessions.iloc[actions["possession"]].set_axis(actions.index)
    is_last = actions["step"] == own["length"]
    actions = actions.assign(lost=is_last & (own["outcome"] == "loss"), **states_of(own))
    actions = actions[(actions["team"] == team) & ~(is_last & (own["outcome"] == "censored"))]
    state = first_match(automaton.states.values(), actions)
    return actions.assign(
        zone=pd.Categorical.from_codes(state, list(automaton.states)).astype("str")
    )


def _turnovers(actions: pd.DataFrame) -> pd.DataFrame:
    lost = actions[(actions["ending"] == "turnover") & ~actions["how"].isin(NO_BUILD_UP)]
    return lost.assign(player=lost["lost_by"], time=lost["lost_time"]).dropna(subset="zone")


def _question(
    zone: str,
    there: pd.DataFrame,
    rates: np.ndarray,
    zones: int,
    knows_team: bool,
    rng: np.random.Generator,
) -> Question:
    actions, lost = len(there), int(there["lost"].sum())
    cleared = (there["how"].isin(NO_BUILD_UP) | there["type"].isin(["clearance", "goal_kick"]))[
        there["lost"]
    ].sum()
    losses, where = Statistic.of_count(lost, actions, rates, rng), phrase(zone)
    return Question(
        topic="build-up",
        subject=where[0].upper() + where[1:],
        statistic=losses,
        higher_is_better=False,
        claim=f"we gave up the ball {'more' if losses.is_higher else 'less'} than usual {where}",
        evidence=(
            f"{lost} of our {actions} actions there ended a move without a shot"
            f"{f', {cleared} of them by a clearance, header or goal kick' if cleared else ''}. "
            f"{losses.usual.low:.0f} to {losses.usual.high:.0f} is {usual_for(knows_team)}."
        ),
        knows_team=knows_team,
        group=zones,
    )
