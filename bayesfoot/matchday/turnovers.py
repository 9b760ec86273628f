"""The turnovers that led to shots and goals."""

import numpy as np
import pandas as pd

from bayesfoot.data.events.columns import RESTARTS, SHOOT_OUT_PERIOD, STOPPAGES, in_order_of_play
from bayesfoot.data.events.possessions import FOOTBALL, Rule, cut_actions_with_endings
from bayesfoot.data.events.turnovers import WITHOUT_CONTROL

SOON, SOON_FOR_A_GOAL = 20.0, 45.0  # s; a later shot owes little to the turnover
UNBLAMED = ("clearance", "header")
AT_ONCE = 0.5  # s; the two sides of a duel are logged this close together
COLUMNS = ["team", "period", "event", "x", "y", "player", "how", "time"]
COLUMNS += ["seconds", "shooter", "result"]


def actions_with_losses(events: pd.DataFrame, rule: Rule = FOOTBALL) -> pd.DataFrame:
    """One match's `cut_actions_with_endings`, with `how` a turnover came about, and `lost_time`.

    An action `is_loose` if it is a clearance or a header. Nobody is named for losing the ball so.
    """
    actions = cut_actions_with_endings(events, rule).reset_index(drop=True)
    kind, next_time = actions["type"], actions["time"].shift(-1)
    is_loose = kind.isin(WITHOUT_CONTROL) | actions["kind"].eq("head") & kind.ne("shot")
    is_his = actions["lost_by"].isna() | actions["lost_by"].eq(actions["player"])
    is_played = is_his & (is_loose | ~actions["success"].fillna(False) & kind.ne("dribble"))

    # Otherwise the ball was lost after that action, at the last thing that its loser did.
    later = actions.assign(player=actions["lost_by"], until=next_time + AT_ONCE)
    later = later.loc[~is_played & later["player"].notna(), ["period", "player", "until"]]
    later = later.sort_values("until")
    done = events[["period", "player", "time", "type"]].dropna().sort_values("time", kind="stable")
    last = pd.merge_asof(later, done, left_on="until", right_on="time", by=["period", "player"])
    last = last.set_axis(later.index).reindex(actions.index)
    last = last.where(last["time"] > actions["time"])

    ways = {
        "clearance": is_played & kind.eq("clearance"),
        "header": is_played & is_loose | last["type"].eq("aerial"),
        "duel or touch": ~is_played,
    }
    how = np.select([way.to_numpy(bool) for way in ways.values()], list(ways), "")
    return actions.assign(
        is_loose=is_loose,
        how=kind.str.replace("_", " ").mask(how != "", how),
        lost_by=actions["lost_by"].mask(np.isin(how, UNBLAMED)),
        lost_time=actions["time"].where(is_played, last["time"].fillna(next_time)),
    )


def punished(events: pd.DataFrame) -> pd.DataFrame:
    """One match's turnovers that soon led to a shot or a goal, in the order of play.

    Play didn't stop in between, and the `team` that lost the ball did no more than clear or head
    it. `x, y` is where the opponents got it, as that team sees the pitch. The `result` is `shot`,
    `goal` or `own goal`, so many `seconds` later.
    """
    play = in_order_of_play(events[events["period"] != SHOOT_OUT_PERIOD])
    has_stopped = (play["type"].isin(STOPPAGES) | play["goal"]).shift(fill_value=False)
    opens = has_stopped | play["type"].isin(RESTARTS) | play["period"].diff().ne(0)
    play = play.assign(passage=opens.cumsum())
    actions = actions_with_losses(play)
    held = actions[~actions.groupby("possession")["is_loose"].transform("all")]
    spell = (held["team"].ne(held["team"].shift()) | held["passage"].diff().ne(0)).cumsum()
    lasts = held.groupby(spell).tail(1).set_axis(spell.unique())

    shots = held.assign(spell=spell)[held["type"] == "shot"]
    shots = shots.assign(result=shots["goal"].map({True: "goal", False: "shot"}))
    final = lasts.assign(spell=lasts.index).drop_duplicates("passage", keep="last")
    own_goals = play[play["type"] == "own_goal"].merge(
        final[["passage", "spell", "team"]].rename(columns={"team": "attackers"})
    )
    own_goals = own_goals[own_goals["team"] != own_goals["attackers"]].assign(result="own goal")
    ends = pd.concat([shots, own_goals])
    # An attack is told by its goal, or else by its first shot.
    ends = ends.sort_values("result", key=lambda result: result == "shot", kind="stable")

    rows = []
    for _, end in ends.drop_duplicates("spell").sort_values("spell").iterrows():
        if end["spell"] == 1:
            continue
        lost = lasts.loc[end["spell"] - 1]
        if lost["passage"] != end["passage"] or lost["ending"] != "turnover":
            continue
        seconds = end["time"] - lost["lost_time"]
        if seconds <= (SOON if end["result"] == "shot" else SOON_FOR_A_GOAL):
            told = lost[["team", "period", "event", "lost_x", "lost_y", "lost_by", "how"]]
            rows.append((*told, lost["lost_time"], seconds, end["player"], end["result"]))
    return pd.DataFrame(rows, columns=COLUMNS).astype({"x": float, "y": float, "player": "str"})
