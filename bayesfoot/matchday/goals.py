"""How each goal came about, in words. A missed penalty and a red card are told with them."""

import numpy as np
import pandas as pd

from bayesfoot.data.actions import SOON, UNBLAMED
from bayesfoot.data.events.columns import AIMED_PASSES, KICKS, PITCH_LENGTH, RESTARTS, STOPPAGES
from bayesfoot.text import counted

LONGEST_MOVE = 30.0  # s of a build-up that its clip shows
LONGEST_WAIT = 420.0  # s from a foul to its penalty, with a video review
FORCED_WITHIN = 10.0  # s from a kick to the own goal that it forced
THIRD = PITCH_LENGTH / 6  # m from the half-way line
TOUCHES = KICKS | STOPPAGES | {"interception", "touch", "bad_touch", "block", "save"}
DUELS = ("aerial", "loose_ball", "dribble")  # the winner touched the ball
KINDS = {"build_up": "Build-up", "set_piece": "Set piece", "own_goal": "Own goal"}
_COLUMNS = ["period", "time", "team", "player", "moment", "kind", "account", "start", "is_goal"]
_COLUMNS += ["foul", "foul_time", "giveaway"]


def decisive_moments(actions: pd.DataFrame, play: pd.DataFrame, us: str) -> pd.DataFrame:
    """Return the goals, missed penalties and red cards, from the enriched `actions` of `play`.

    A goal's `team` is whom it counts for. The `account` tells its move, which began at `start`. A
    penalty may have a `foul` at `foul_time`. `giveaway` is the label of the action that lost the
    ball before the goal or the foul, if that was soon before.
    """
    rows = []
    for place in np.flatnonzero(actions["goal_for"].notna() | actions["set_piece"].eq("penalty")):
        last, before = actions.iloc[place], actions.iloc[: place + 1]
        before, row = before[before["period"] == last["period"]], last[_COLUMNS[:4]].to_dict()
        if is_goal := pd.notna(last["goal_for"]):
            row |= {"time": last["goal_time"], "team": last["goal_for"], "player": last["scorer"]}
        kind = last["goal_kind"] if is_goal else "missed penalty"
        told = _penalty(before, play) if kind.endswith("penalty") else _move(before)
        parts = [told.pop("how", "")]
        if told.get("giveaway") is not None:
            lost, until = actions.loc[told["giveaway"]], told.get("foul_time", row["time"])
            ago = f"{seconds(until - lost['lost_time'])} before{' the foul' * ('foul' in told)}"
            parts.append(f"{loss_words(lost, us)}, {ago}")
        if last["goal"] and pd.isna(last["set_piece"]) and (assist := _assist(last, play)):
            parts.append(f"Assist by {assist}")
        side = "for" if row["team"] == us else "against"
        row |= {"moment": f"{'goal' if is_goal else kind} {side}", "is_goal": is_goal}
        row |= {"kind": KINDS.get(kind, kind.capitalize()), "start": row["time"]}
        rows.append(row | told | {"account": " ".join(f"{part}." for part in parts if part)})
    cards = play[(play["type"] == "card") & (play["card"] == "red")]
    whose = np.where(cards["team"] == us, "our red card", "their red card")
    told = {"moment": whose, "kind": "Red card", "account": "", "start": cards["time"]}
    rows += cards.assign(**told, is_goal=False).to_dict("records")
    table = pd.DataFrame(rows, columns=_COLUMNS).astype({"is_goal": bool, "foul_time": float})
    return table.sort_values(["period", "time"], kind="stable", ignore_index=True)


def loss_words(lost: pd.Series, us: str) -> str:
    """Say who lost the ball in a turnover among the enriched actions, and where, and how."""
    x, how = lost["lost_x"], lost["how"]
    is_named = pd.notna(lost["lost_by"]) and how not in UNBLAMED
    who = lost["lost_by"] if is_named else "We" if lost["team"] == us else "They"
    third = "midfield" if abs(x) <= THIRD else "defence" if x < 0 else "attack"
    where = f" in {third}," if pd.notna(x) else ""
    way = "in" if how == "duel or touch" else "with"
    return f"{who} lost the ball{where} {way} a {_said(how)}"


def seconds(time: float) -> str:
    return counted(max(round(time), 1), "second")


def _move(before: pd.DataFrame) -> dict:
    """Tell the move of the goal that the last of the actions `before` it carries."""
    last, told = before.iloc[-1], {}
    kind, time = last["goal_kind"], last["goal_time"]
    ours = before[before["team"] == last["goal_for"]]
    if kind == "set_piece":
        kick = ours[ours["type"].isin(["corner", "free_kick"]) | ours["set_piece"].notna()].iloc[-1]
        how = "A direct free kick" if kick.name == last.name else f"From {_by(kick)}"
        return {"how": how, "start": kick["time"]}
    lost = before[np.isclose(before["lost_time"] + before["led_after"], time, rtol=0, atol=1e-6)]
    if len(lost):
        told = {"giveaway": lost.index[-1], "start": lost["lost_time"].iloc[-1]}
    if kind == "own_goal":
        for _, kick in ours[time - ours["time"] <= FORCED_WITHIN].tail(1).iterrows():
            told = {"how": f"After {_by(kick)}", "start": kick["time"]} | told
    elif kind == "build_up":
        move = before[before["possession"] == last["possession"]]
        passes, first = move["type"].isin(AIMED_PASSES).sum(), move.iloc[0]
        how = f"A move of {passes} passes" if passes > 1 else "A short move"
        if first["type"] in RESTARTS:
            how += f", from {_by(first)}"
        kicks = before[before["type"].isin(KICKS)]
        if len(kicks) > 1 and (kicks.iloc[-2][["type", "team"]] == ["shot", last["team"]]).all():
            how, first = f"The rebound from {_by(kicks.iloc[-2])}", kicks.iloc[-2]
        told = {"how": how, "start": max(first["time"], time - LONGEST_MOVE)}
    return told


def _penalty(before: pd.DataFrame, play: pd.DataFrame) -> dict:
    """Tell the foul, and any turnover in open play that gave the ball away soon before it."""
    kick = before.iloc[-1]
    waited = kick["time"] - play["time"].where(play["period"] == kick["period"])
    is_foul = (play["type"] == "foul") & (play["team"] != kick["team"])
    if (fouls := play[is_foul & waited.between(0, LONGEST_WAIT)]).empty:
        return {}
    foul = fouls.iloc[-1]
    since = before[before["time"] <= foul["time"]][::-1]
    since = since[~since["type"].isin(RESTARTS).cummax()]
    theirs = since[(since["team"] != kick["team"]) & since["is_open"]].head(1)
    is_soon = (foul["time"] - theirs["lost_time"]).between(0, SOON).any()
    told = {"how": f"For {_by(foul)}", "foul": f"For {_by(foul)}", "foul_time": foul["time"]}
    return told | {"giveaway": theirs.index[0] if is_soon else None}


def _assist(shot: pd.Series, play: pd.DataFrame) -> str | None:
    """Return the team-mate whose pass, header or lay-off last came before the scorer's touches."""
    earlier = play.iloc[: play.index.get_loc(shot.name)]
    is_scorer = earlier["player"].eq(shot["player"])
    is_won = earlier["type"].isin(DUELS) & earlier["success"].fillna(False)
    # One contest may be logged as won by several, of whom only the scorer played the ball.
    shared = earlier["time"][is_won & is_scorer]
    is_won &= earlier["player"].notna() & ~earlier["time"].round().isin(shared.round())
    is_receiving = is_scorer & ~earlier["type"].isin(KICKS)
    last = earlier[(earlier["type"].isin(TOUCHES) | is_won) & ~is_receiving].tail(1)
    is_pass = last["type"].isin(AIMED_PASSES | {"aerial", "touch"})
    is_mates = (last["team"] == shot["team"]) & (last["player"] != shot["player"])
    return next(iter(last.loc[is_pass & is_mates, "player"].dropna()), None)


def _by(event: pd.Series) -> str:
    kind = event["set_piece"] if pd.notna(event["set_piece"]) else event["type"]
    who = f" by {event['player']}" if pd.notna(event["player"]) else ""
    return f"a {_said(kind)}{who}"


def _said(kind: str) -> str:
    kind = kind.replace("_", " ")
    return {"aerial": "header", "throw in": "throw-in", "kick off": "kick-off"}.get(kind, kind)
