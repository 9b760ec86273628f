"""How each goal came about, and whether the chances deserved the result."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from bayesfoot.data.actions import SOON
from bayesfoot.data.events.columns import AIMED_PASSES, KICKS, RESTARTS
from bayesfoot.possession.shots import goal_chances, shot_rows

LONGEST_MOVE = 30.0  # s of a build-up that its clip shows
LONGEST_WAIT = 420.0  # s from a foul to its penalty, with a video review
TOUCHES = KICKS | {"interception", "touch", "bad_touch", "block", "save"}
RESULTS = ("win", "draw", "lose")
_COLUMNS = ["period", "time", "team", "kind", "scorer", "assist", "how", "start"]
_COLUMNS += ["foul_time", "giveaway"]


def goal_table(actions: pd.DataFrame, play: pd.DataFrame) -> pd.DataFrame:
    """Return a row for each goal among the enriched `actions` of the events `play`, both in order.

    `team` is whom it counts for, and `how` tells its move, which began at `start`. A penalty may
    have a `foul_time`. `giveaway` is the label of the action that lost the ball before the goal
    or the foul, if that was soon before.
    """
    rows = []
    for place in np.flatnonzero(actions["goal_for"].notna()):
        last, before = actions.iloc[place], actions.iloc[: place + 1]
        before = before[before["period"] == last["period"]]
        goal = {"period": last["period"], "time": last["goal_time"], "team": last["goal_for"]}
        goal |= {"kind": last["goal_kind"], "scorer": last["scorer"]}
        rows.append(goal | _move(before, play))
    return pd.DataFrame(rows, columns=_COLUMNS)


def _move(before: pd.DataFrame, play: pd.DataFrame) -> dict:
    """Tell the move of the goal that the last of the actions `before` it carries."""
    last = before.iloc[-1]
    kind, ours = last["goal_kind"], before[before["team"] == last["goal_for"]]
    if kind == "penalty":
        return _penalty(before, play)
    kicks = before[before["type"].isin(KICKS)]
    told = {
        "start": last["goal_time"],
        "how": "",
        "assist": _assist(last, play) if last["goal"] else None,
    }
    lost = before[before["led_to"].isin(["goal", "own goal"])].tail(1)
    if (
        kind != "set_piece"
        and np.isclose(lost["lost_time"] + lost["led_after"], told["start"]).any()
    ):
        told |= {"giveaway": lost.index[0], "start": lost["lost_time"].iloc[0]}
    if kind == "own_goal":
        forced = ours[last["goal_time"] - ours["time"] <= 10].tail(1)
        for _, kick in forced.iterrows():
            told |= {"how": f"After {_by(kick)}", "start": min(told["start"], kick["time"])}
    elif kind == "set_piece":
        kick = ours[ours["type"].isin(["corner", "free_kick"]) | ours["set_piece"].notna()].iloc[-1]
        how = "A direct free kick" if kick.name == last.name else f"From {_by(kick)}"
        told |= {"how": how, "start": kick["time"]}
    elif kind == "build_up":
        move = before[before["possession"] == last["possession"]]
        passes, first = move["type"].isin(AIMED_PASSES).sum(), move.iloc[0]
        how = f"A move of {passes} passes" if passes > 1 else "A short move"
        if first["type"] in ("throw_in", "goal_kick", "free_kick", "kick_off"):
            how += f", from {_by(first)}"
        if len(kicks) > 1 and kicks["type"].iloc[-2] == "shot":
            how = f"The rebound from {_by(kicks.iloc[-2])}"
        told |= {"how": how, "start": max(first["time"], last["goal_time"] - LONGEST_MOVE)}
    return told


def _penalty(before: pd.DataFrame, play: pd.DataFrame) -> dict:
    kick = before.iloc[-1]
    waited = kick["time"] - play["time"].where(play["period"] == kick["period"])
    is_foul = (play["type"] == "foul") & (play["team"] != kick["team"])
    fouls = play[is_foul & waited.between(0, LONGEST_WAIT)]
    if fouls.empty:
        return {"how": "", "start": kick["time"]}
    foul = fouls.iloc[-1]
    lost = _giveaway(before[before["time"] <= foul["time"]], kick["team"], foul["time"])
    told = {"foul_time": foul["time"], "giveaway": lost}
    return told | {"how": f"For {_by(foul)}", "start": kick["time"]}


def _giveaway(before: pd.DataFrame, team: str, foul_time: float) -> int | None:
    """Return the label of the open-play turnover that gave `team` the ball soon before a foul."""
    since = before[::-1]
    since = since[~since["type"].isin(RESTARTS).cummax()]
    theirs = since[(since["team"] != team) & since["is_open"]].head(1)
    is_soon = (foul_time - theirs["lost_time"]).between(0, SOON)
    return theirs.index[0] if is_soon.any() else None


def _assist(shot: pd.Series, play: pd.DataFrame) -> str | None:
    """Return the team-mate whose pass or header was the last touch by anyone but the scorer."""
    earlier = play.iloc[: play.index.get_loc(shot.name)]
    is_won = earlier["type"].isin(["aerial", "loose_ball"]) & earlier["success"].fillna(False)
    # One contest may be logged as won by several, of whom only the scorer played the ball.
    shared = earlier["time"][is_won & earlier["player"].eq(shot["player"])]
    is_won &= earlier["player"].notna() & ~earlier["time"].round().isin(shared.round())
    is_accurate = earlier["success"].fillna(True)
    is_receiving = earlier["player"].eq(shot["player"]) & ~earlier["type"].isin(KICKS)
    for _, given in earlier[(earlier["type"].isin(TOUCHES) | is_won) & ~is_receiving][
        -1:
    ].iterrows():
        is_pass = given["type"] in AIMED_PASSES | {"aerial"} and is_accurate[given.name]
        if is_pass and given["team"] == shot["team"] and given["player"] != shot["player"]:
            return given["player"]
    return None


def _by(event: pd.Series) -> str:
    kind = event["set_piece"] if pd.notna(event["set_piece"]) else event["type"]
    what = {"aerial": "header", "throw_in": "throw-in", "kick_off": "kick-off"}.get(kind, kind)
    who = f" by {event['player']}" if pd.notna(event["player"]) else ""
    return f"a {what.replace('_', ' ')}{who}"


@dataclass(frozen=True)
class Luck:
    """Both sides' `shots` with their `xg`, and the probability of each of our `results` from them.

    `provided` is how many of the shots have the provider's figure. The rest have the bundled fit's.
    """

    shots: pd.DataFrame
    results: pd.Series
    provided: int

    @classmethod
    def of(cls, events: pd.DataFrame, team: str) -> "Luck | None":
        """From the side of `team`. None if nobody had a shot."""
        if (shots := shot_rows(events)).empty:
            return None
        provided = shots["provider_xg"].to_numpy(float)
        xg = np.where(np.isnan(provided), goal_chances(shots), provided)
        ours, theirs = (
            goal_distribution(xg[:, own], shots["rebound"].to_numpy(bool)[own])
            for own in ((shots["team"] == team).to_numpy(), (shots["team"] != team).to_numpy())
        )
        scores = ours.T @ theirs / len(xg)
        results = pd.Series([np.tril(scores, -1).sum(), np.trace(scores), np.triu(scores, 1).sum()])
        count = int(shots["provider_xg"].count())
        return cls(shots.assign(xg=xg.mean(axis=0)), results.set_axis(RESULTS), count)

    def verdict(self, margin: float) -> str:
        """Call a result lucky or not only where the chances give a better or worse one 2 in 3."""
        place = 1 - int(np.sign(margin))
        if self.results.iloc[:place].sum() >= 2 / 3:
            return "Yes: the chances usually bring a better result."
        if self.results.iloc[place + 1 :].sum() >= 2 / 3:
            return "No, we were fortunate: the chances usually bring a worse result."
        return "No: the result is an ordinary one for these chances."


def goal_distribution(xg: np.ndarray, is_rebound: np.ndarray) -> np.ndarray:
    """Return the probability of 0, 1, 2, … goals by draw, from `xg` by draw and shot.

    A shot and its rebounds are one attack, which scores at most once.
    """
    attack, goals = np.cumsum(~is_rebound), np.ones((len(xg), 1))
    for number in np.unique(attack):
        miss = (1 - xg[:, attack == number]).prod(axis=1, keepdims=True)
        goals = np.pad(goals * miss, ((0, 0), (0, 1))) + np.pad(
            goals - goals * miss, ((0, 0), (1, 0))
        )
    return goals
