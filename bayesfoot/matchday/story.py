"""What happened in a match: facts, which need no test."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pandas as pd

from bayesfoot.data.actions import UNBLAMED, enriched_actions
from bayesfoot.data.events.columns import (
    PASSES,
    PITCH_LENGTH,
    PITCH_WIDTH,
    SHOOT_OUT_PERIOD,
    in_order_of_play,
)
from bayesfoot.data.events.score import side_sheets
from bayesfoot.matchday.goals import Luck, goal_table
from bayesfoot.passing.measures.value.model import StateValue

SPELL = 300.0  # s


@dataclass(frozen=True)
class Story:
    """`sides` has `goals, shoot_out, home, shots, share` (of the ball) by team, ours first.

    Its goals are missing if the events can't show any. `incidents` has `period, time, team, what,
    player, recipient`, where an own goal is of the team that it counts for. `spells` has our
    `share` of the ball from `start` to `end` of a `period`. `passes` are those after which we
    still had the ball, with the value that each `added`. `goals` is that of `goal_table`, and
    `turnovers` that of `punished`.
    """

    sides: pd.DataFrame
    incidents: pd.DataFrame
    spells: pd.DataFrame
    turnovers: pd.DataFrame
    passes: pd.DataFrame
    goals: pd.DataFrame
    luck: Luck | None

    @classmethod
    def of(
        cls, events: pd.DataFrame, possessions: pd.DataFrame, teams: list[str], value: StateValue
    ) -> "Story":
        sides = side_sheets(events).set_index("team").loc[teams, ["goals", "home"]]
        is_kick = events["period"] == SHOOT_OUT_PERIOD
        held = possessions.groupby("team")["duration"].sum()
        sides = sides.assign(
            goals=sides["goals"] if possessions["lead"].notna().any() else np.nan,
            shoot_out=(events["goal"] & is_kick).groupby(events["team"]).sum(),
            shots=possessions["outcome"].eq("shot").groupby(possessions["team"]).sum(),
            share=held / held.sum(),
        )
        play, actions = in_order_of_play(events[~is_kick]), enriched_actions(events)
        goals = goal_table(actions, play)
        return cls(
            sides,
            _incidents(play, teams),
            _spells(possessions, teams[0]),
            punished(actions, goals),
            _valued_passes(actions, teams[0], value),
            goals,
            Luck.of(events, teams[0]),
        )

    @property
    def margin(self) -> float:
        """Our goals less theirs, or NaN if the score isn't known."""
        return float(self.sides["goals"].iloc[0] - self.sides["goals"].iloc[1])


def punished(actions: pd.DataFrame, goals: pd.DataFrame) -> pd.DataFrame:
    """The turnovers among `enriched_actions` that soon led to a shot, or to one of `goals`.

    `x, y` is where the opponents got the ball, as the `team` that lost it sees the pitch. The
    `result` is `shot`, `goal`, `own goal` or `penalty` (its foul), so many `seconds` later.
    """
    fouls = goals.dropna(subset=["foul_time", "giveaway"]).set_index("giveaway")["foul_time"]
    seconds = fouls.astype(float).reindex(actions.index) - actions["lost_time"]
    lost = actions.assign(
        led_to=actions["led_to"].mask(seconds.notna(), "penalty"),
        led_after=seconds.fillna(actions["led_after"]),
        shooter=actions["shooter"].mask(seconds.notna()),
    ).dropna(subset="led_to")
    return lost[["team", "period", "event", "how", "shooter"]].assign(
        x=lost["lost_x"],
        y=lost["lost_y"],
        player=lost["lost_by"].mask(lost["how"].isin(UNBLAMED)),
        time=lost["lost_time"],
        seconds=lost["led_after"],
        result=lost["led_to"],
    )


def _incidents(play: pd.DataFrame, teams: list[str]) -> pd.DataFrame:
    kind, is_card = play["type"], play["type"] == "card"
    kinds = {
        "own goal": kind == "own_goal",
        "goal": play["goal"],
        "red card": is_card & play["card"].eq("red"),
        "yellow card": is_card & play["card"].eq("yellow"),
        "substitution": kind == "substitution",
    }
    other = play["team"].map(dict(zip(teams, teams[::-1], strict=True)))
    table = play.assign(
        what=np.select(list(kinds.values()), list(kinds), ""),
        team=play["team"].mask(kinds["own goal"], other),
    )
    table = table[(table["what"] != "") & table["team"].notna()]
    return table[["period", "time", "team", "what", "player", "recipient"]].reset_index(drop=True)


def _spells(possessions: pd.DataFrame, team: str) -> pd.DataFrame:
    rows = []
    for period, own in possessions.groupby("period"):
        starts, ends = own["time"], own["time"] + own["duration"]
        first = starts.min() // SPELL * SPELL
        # A period's last spell takes in any short remainder. Hours are no period of football.
        count = int(np.clip(round((ends.max() - first) / SPELL), 1, 30))
        edges = [*(first + SPELL * np.arange(count)), max(ends.max(), first + 1)]
        for start, end in pairwise(edges):
            held = ends.clip(start, end) - starts.clip(start, end)
            share = held[own["team"] == team].sum() / held.sum() if held.sum() else np.nan
            rows.append((period, start, end, share))
    return pd.DataFrame(rows, columns=["period", "start", "end", "share"])


def _valued_passes(actions: pd.DataFrame, team: str, value: StateValue) -> pd.DataFrame:
    """With the columns of a pass ledger that events can give."""
    # A provider may call a cross accurate though the defender wins the header.
    is_kept = actions["possession"].eq(actions["possession"].shift(-1))
    ours = actions[is_kept & (actions["team"] == team)]
    has_arrived = ours["type"].isin(PASSES - {"clearance"}) & ours["success"].fillna(True)
    passes = ours[has_arrived].dropna(subset=["x", "y", "end_x", "end_y"])
    return passes.rename(columns={"event": "pass", "player": "passer"}).assign(
        added=value.added_in_events(passes),
        outcome="complete",
        pitch_length=PITCH_LENGTH,
        pitch_width=PITCH_WIDTH,
    )
