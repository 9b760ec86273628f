"""The one table of actions that turnovers, the match page and scouting all read.

docs/possessions.md describes each column.
"""

import numpy as np
import pandas as pd

from bayesfoot.data.events.columns import (
    PITCH_LENGTH,
    RESTARTS,
    SHOOT_OUT_PERIOD,
    STOPPAGES,
    in_order_of_play,
    period_numbers,
)
from bayesfoot.data.events.possessions import (
    FOOTBALL,
    WITHOUT_CONTROL,
    Rule,
    cut_actions,
    opponents,
)
from bayesfoot.data.events.score import margins_at

SOON, SOON_FOR_A_GOAL = 20.0, 45.0  # s; a later shot or goal owes little to the turnover
ORIGINS = ("set_piece", "cross", "counter", "high_ball", "build_up")  # the first that fits
UNBLAMED = ("clearance", "header")  # ways to lose the ball that are nobody's fault

SAME_ATTACK = 15.0  # s from a set piece, or from getting the ball, to a shot that comes of it
FROM_A_CROSS = 5.0  # s
_SAME_DUEL = 0.5  # s; its two sides are logged this close together
_PENALTY_SPOT = PITCH_LENGTH / 2 - 11


def enriched_actions(events: pd.DataFrame, rule: Rule = FOOTBALL) -> pd.DataFrame:
    """Return the events that are actions, in order, with what can be derived about each.

    Beside the event table's columns, every action has its `possession`, its `step` in it, and
    the possession's `lead` and `reaches_shot`. It `is_open` if it is in open play with the ball
    under control. A shot's or a goal's `origin` says how the attack came about.

    A possession's last action has its `ending`. If that is a turnover, it also has `lost_x,
    lost_y, lost_by, lost_time` and `how` the ball was lost. It `is_lost` if the ball went from
    one side's control to the other's, whose first action then has `is_won, won_x, won_y`. If a
    shot or a goal soon followed, it has `led_to, led_after` and `shooter`.

    Each goal is told on the action that scored, or else on the last one before it: `goal_for`
    (a team), `goal_kind`, `goal_time` and `scorer`.
    """
    play = in_order_of_play(events[events["period"] != SHOOT_OUT_PERIOD])
    labels, play = play.index, play.reset_index(drop=True)
    # A passage of play runs from one restart or stoppage to the next.
    has_stopped = (play["type"].isin(STOPPAGES) | play["goal"]).shift(fill_value=False)
    is_new_period = np.diff(period_numbers(play), prepend=-1) > 0
    play["passage"] = (has_stopped | play["type"].isin(RESTARTS) | is_new_period).cumsum()

    actions = cut_actions(play, rule, with_endings=True)
    kind, possession = actions["type"], actions["possession"]
    actions["is_loose"] = kind.isin(WITHOUT_CONTROL) | actions["kind"].eq("head")
    actions["is_held"] = ~actions["is_loose"].groupby(possession).transform("all")
    actions["reaches_shot"] = (kind == "shot").groupby(possession).transform("any")
    leads = margins_at(events, actions[actions["step"] == 1])["lead"]
    actions["lead"] = leads.to_numpy(float, na_value=np.nan)[possession]

    actions = _with_set_pieces(actions, play)
    actions = actions.assign(**_turnovers(actions, play), origin=_origins(actions))
    actions = _with_punishments(actions.join(_goals(actions, play)))
    actions["origin"] = actions["origin"].where((kind == "shot") | actions["goal_for"].notna())
    actions = actions.drop(columns=["passage", "is_loose", "is_held", "is_restart"])
    return actions.set_axis(labels[actions.index])


def _with_set_pieces(actions: pd.DataFrame, play: pd.DataFrame) -> pd.DataFrame:
    """Where the events don't say, a shot straight after a whistle is a free kick or a penalty."""
    whistles = play["type"].isin(["foul", "offside"]).cumsum()[actions.index]
    is_direct = (actions["type"] == "shot") & (actions["step"] == 1) & (whistles.diff() > 0)
    is_on_spot = np.hypot(actions["x"] - _PENALTY_SPOT, actions["y"]) < 2
    guess = is_on_spot.map({True: "penalty", False: "free_kick"}).where(is_direct)
    set_piece = actions["set_piece"].fillna(guess.astype("str"))
    return actions.assign(
        set_piece=set_piece, is_restart=actions["type"].isin(RESTARTS) | set_piece.notna()
    )


def _turnovers(actions: pd.DataFrame, play: pd.DataFrame) -> dict[str, pd.Series]:
    """How and when each turnover happened, and whether both sides had the ball under control."""
    kind, is_loose = actions["type"], actions["is_loose"]
    is_turnover, next_time = actions["ending"] == "turnover", actions["time"].shift(-1)
    is_own = actions["lost_by"].isna() | actions["lost_by"].eq(actions["player"])
    has_failed = ~actions["success"].fillna(False).astype(bool) & (kind != "dribble")
    is_played = is_own & (is_loose | has_failed)

    # Otherwise the ball was lost after that action, at the last thing that its loser did.
    whose = ["match", "period", "player"]
    later = actions[whose[:2]].assign(player=actions["lost_by"], until=next_time + _SAME_DUEL)
    later = later[~is_played].dropna().sort_values("until")
    done = play[[*whose, "time", "type"]].dropna().sort_values("time", kind="stable")
    last = pd.merge_asof(later, done, left_on="until", right_on="time", by=whose)
    last = last[["time", "type"]].set_axis(later.index).reindex(actions.index)
    last = last.where(last["time"] > actions["time"])

    ways = [
        (is_played & (kind == "clearance"), "clearance"),
        (is_played & is_loose | (last["type"] == "aerial"), "header"),
        (~is_played, "duel or touch"),
    ]
    is_open = ~actions["is_restart"] & ~kind.isin(WITHOUT_CONTROL)
    is_taken = ~actions["is_restart"] & is_open.groupby(actions["possession"]).transform("any")
    is_lost = is_turnover & is_open & is_taken.shift(-1, fill_value=False)
    lost_time = actions["time"].where(is_played, last["time"].fillna(next_time))
    return {
        "how": kind.str.replace("_", " ").case_when(ways).where(is_turnover),
        "lost_time": lost_time.where(is_turnover),
        "is_open": is_open,
        "is_lost": is_lost,
        "is_won": is_lost.shift(fill_value=False),
        "won_x": -actions["lost_x"].shift(),
        "won_y": -actions["lost_y"].shift(),
    }


def _origins(actions: pd.DataFrame) -> pd.Series:
    kind, time = actions["type"], actions["time"]
    is_set = actions["set_piece"].notna() | (kind == "corner")
    is_set |= (kind == "free_kick") & (actions["x"] > 0)
    # Across possessions, since a corner that is half cleared is still a corner.
    moments = pd.DataFrame({"set": time.where(is_set), "cross": time.where(kind == "cross")})
    latest = moments.groupby([actions["match"], actions["period"], actions["team"]]).ffill()
    starts = actions.loc[actions["step"] == 1, ["time", "x", "is_restart"]]
    start = starts.iloc[actions["possession"]].set_axis(actions.index)
    is_quick = ~start["is_restart"] & (time - start["time"] <= SAME_ATTACK)
    fits = [
        time - latest["set"] <= SAME_ATTACK,
        time - latest["cross"] <= FROM_A_CROSS,
        is_quick & (start["x"] <= 0),
        is_quick & (start["x"] > 0),
    ]
    first_fit = np.select(fits, range(len(fits)), len(fits))
    return pd.Series(pd.array(ORIGINS, "str").take(first_fit), actions.index)


def _goals(actions: pd.DataFrame, play: pd.DataFrame) -> pd.DataFrame:
    """Each goal, indexed by its action: the last in its passage by a side that had the ball."""
    goals = play[play["goal"] | (play["type"] == "own_goal")]
    is_own_goal = goals["type"] == "own_goal"

    def latest(among: pd.DataFrame, within: str) -> pd.Series:
        rows = among[[within]].assign(row=among.index)
        found = pd.merge_asof(goals[[within]], rows, left_index=True, right_index=True, by=within)
        return found["row"]

    is_scoring = actions["is_held"] | actions["goal"]
    row = latest(actions[is_scoring], "passage").fillna(latest(actions, "match"))
    told = {
        "goal_for": goals["team"].mask(is_own_goal, opponents(goals, play)),
        "goal_kind": goals["type"].where(is_own_goal),
        "goal_time": goals["time"],
        "scorer": goals["player"],
    }
    table = pd.DataFrame(told).assign(row=row).dropna(subset="row").drop_duplicates("row")
    return table.astype({"row": int}).set_index("row")


def _with_punishments(actions: pd.DataFrame) -> pd.DataFrame:
    """Marks the turnovers that soon led to a shot or a goal, and settles each goal's kind.

    Play didn't stop in between, and the side that lost the ball did no more than clear or head it.
    """
    held = actions[actions["is_held"]]
    is_first = held["team"].ne(held["team"].shift()) | held["passage"].diff().ne(0)
    # For each action, the row of the last one before its side got the ball.
    losses = held.index.to_series().shift().where(is_first).ffill()
    is_goal = held["goal_for"] == held["team"]
    ends = held.assign(loss=losses, is_goal=is_goal)[is_goal | (held["type"] == "shot")]
    # An attack is told by its goal, or else by its first shot.
    ends = ends.dropna(subset="loss").sort_values("is_goal", ascending=False, kind="stable")
    ends = ends.drop_duplicates("loss").astype({"loss": int})
    lost = actions.loc[ends["loss"], ["passage", "lost_time"]].set_axis(ends.index)
    is_goal, is_own_goal = ends["is_goal"], ends["is_goal"] & (ends["goal_kind"] == "own_goal")
    seconds = ends["goal_time"].where(is_goal, ends["time"]) - lost["lost_time"]
    is_soon = seconds <= np.where(is_goal, SOON_FOR_A_GOAL, SOON)
    led = ends[["loss"]].assign(
        led_to=pd.array(np.select([is_own_goal, is_goal], ["own goal", "goal"], "shot"), "str"),
        led_after=seconds,
        shooter=ends["scorer"].where(is_goal, ends["player"]),
    )[is_soon & (lost["passage"] == ends["passage"])]

    kinds = {
        "own_goal": actions["goal_kind"] == "own_goal",
        "penalty": actions["set_piece"] == "penalty",
        "set_piece": actions["origin"] == "set_piece",
        "turnover": actions.index.isin(led.index),
    }
    is_told = actions["goal_for"].notna().to_numpy()
    kind = np.select([fits[is_told] for fits in kinds.values()], list(kinds), "build_up")
    goal_kind = pd.Series(kind, actions.index[is_told], "str")
    return actions.assign(goal_kind=goal_kind).join(led.set_index("loss"))
