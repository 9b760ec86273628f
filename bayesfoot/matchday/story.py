"""What happened in a match: facts, which need no test."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from bayesfoot.data.actions import UNBLAMED, enriched_actions
from bayesfoot.data.events.columns import AIMED_PASSES, SHOOT_OUT_PERIOD, in_order_of_play
from bayesfoot.data.events.possessions import FOOTBALL, Rule, cut_possessions
from bayesfoot.data.events.score import side_sheets
from bayesfoot.matchday.chances import rated_shots
from bayesfoot.matchday.goals import decisive_moments, loss_words, seconds
from bayesfoot.passing.measures.value.model import StateValue

SPELL, MOST_SPELLS = 300.0, 30  # s


@dataclass(frozen=True)
class Story:
    """One match's `events`, from the side of the first of its `teams`."""

    events: pd.DataFrame
    teams: list[str]
    rule: Rule = FOOTBALL

    @cached_property
    def play(self) -> pd.DataFrame:
        """The events in order, without any shoot-out."""
        return in_order_of_play(self.events[self.events["period"] != SHOOT_OUT_PERIOD])

    @cached_property
    def possessions(self) -> pd.DataFrame:
        return cut_possessions(self.events, self.rule)

    @cached_property
    def actions(self) -> pd.DataFrame:
        return enriched_actions(self.events, self.rule)

    @cached_property
    def shots(self) -> pd.DataFrame:
        return rated_shots(self.events)

    @cached_property
    def decisive(self) -> pd.DataFrame:
        """The goals, missed penalties and red cards."""
        return decisive_moments(self.actions, self.play, self.teams[0])

    @cached_property
    def sides(self) -> pd.DataFrame:
        """By team, `goals, home, shoot_out, shots, share` (of the ball). Goals may be unknown."""
        events, possessions = self.events, self.possessions
        sides = side_sheets(events).set_index("team").loc[self.teams, ["goals", "home"]]
        is_scored = events["goal"] & (events["period"] == SHOOT_OUT_PERIOD)
        held = possessions.groupby("team")["duration"].sum()
        return sides.assign(
            goals=sides["goals"] if possessions["lead"].notna().any() else np.nan,
            shoot_out=is_scored.groupby(events["team"]).sum(),
            shots=possessions["outcome"].eq("shot").groupby(possessions["team"]).sum(),
            share=held / held.sum(),
        )

    @property
    def home_first(self) -> pd.DataFrame:
        """`sides`, in the order of a score. On neutral ground we are first."""
        return self.sides.sort_values("home", ascending=False, kind="stable")

    @property
    def told(self) -> pd.DataFrame:
        """`decisive`, with the `score` that each goal made."""
        told = self.decisive
        goals = (told["is_goal"] & told["team"].eq(team) for team in self.home_first.index)
        first, second = (scored.cumsum().astype("str") for scored in goals)
        return told.assign(score=(first + "–" + second).where(told["is_goal"], ""))

    @property
    def venue(self) -> str:
        """Where we played."""
        places = dict(zip(self.teams, ("home", "away"), strict=True))
        return places.get(self.events["home"].iloc[0], "neutral")

    @property
    def margin(self) -> float:
        """Our goals less theirs, or NaN if the score isn't known."""
        return float(self.sides["goals"].iloc[0] - self.sides["goals"].iloc[1])

    @cached_property
    def turnovers(self) -> pd.DataFrame:
        """The actions that lost the ball soon before a shot, a goal or a penalty's foul.

        That `result` came a `duration` after the `time` of the loss. `words` tell the loss, and
        `then` what followed.
        """
        actions, us = self.actions, self.teams[0]
        fouls = self.decisive.dropna(subset=["foul_time", "giveaway"])
        fouls = fouls.groupby("giveaway")["foul_time"].first().reindex(actions.index)
        lost = actions.assign(
            time=actions["lost_time"],
            player=actions["lost_by"].mask(actions["how"].isin(UNBLAMED)),
            result=actions["led_to"].mask(fouls.notna(), "penalty"),
            duration=(fouls - actions["lost_time"]).fillna(actions["led_after"]),
            by=(" by " + actions["shooter"].astype("str").mask(fouls.notna())).fillna(""),
        ).dropna(subset="result")
        rows = [row for _, row in lost.iterrows()]
        return lost.assign(
            words=pd.array([loss_words(row, us) for row in rows], "str"),
            then=[f"{r.result.capitalize()}{r.by}, {seconds(r.duration)} later" for r in rows],
        )

    @property
    def clips(self) -> list[pd.DataFrame]:
        """A goal's clip starts with its move, and a penalty's foul has its own."""
        told, lost = self.decisive, self.turnovers
        note = (told["kind"] + ". " + told["account"]).str.rstrip(". ")
        fouls = told.dropna(subset="foul_time")
        side = np.where(fouls["team"] == self.teams[0], "penalty for", "penalty against")
        way = np.where(lost["team"] == self.teams[0], "we lost it", "we won it")
        return [
            told.assign(time=told["start"], duration=told["time"] - told["start"], note=note),
            fouls.assign(moment=side, time=fouls["foul_time"], player=None, note=fouls["foul"]),
            lost.assign(moment=way, note=lost["words"] + ". " + lost["then"].astype("str")),
        ]

    def spells(self, starts: pd.Series, end: float) -> tuple[np.ndarray, np.ndarray]:
        """Return the edges of spells of about five minutes, and our share of the ball in each.

        The periods run end to end, from their `starts` to the `end`.
        """
        edges = np.linspace(0, end, np.clip(round(end / SPELL), 1, MOST_SPELLS) + 1)
        own = self.possessions
        first = (own["time"] + own["period"].map(starts)).to_numpy()[:, None]
        last = first + own[["duration"]].to_numpy()
        held = pd.DataFrame(np.diff(edges.clip(first, last)), own["team"])
        return edges, (held[held.index == self.teams[0]].sum() / held.sum()).to_numpy()

    def passes(self, value: StateValue) -> pd.DataFrame:
        """Return our passes after which we still had the ball, with the value that each `added`."""
        # A provider may call a cross accurate though the defender wins the header.
        is_kept = self.actions["possession"].eq(self.actions["possession"].shift(-1))
        ours = self.actions[is_kept & (self.actions["team"] == self.teams[0])]
        has_arrived = ours["type"].isin(AIMED_PASSES) & ours["success"].fillna(True)
        passes = ours[has_arrived].dropna(subset=["x", "y", "end_x", "end_y"])
        passes = passes.assign(added=value.added_in_events(passes), outcome="complete")
        return passes.rename(columns={"event": "pass", "player": "passer"})
