"""Our passes one by one: what each gained and risked, what else was on, and why it was lost."""

import re

import numpy as np
import pandas as pd

from bayesfoot.data.events.columns import RESTARTS
from bayesfoot.data.kicks.columns import UNNAMED
from bayesfoot.data.kicks.reading import Kicks, outcomes
from bayesfoot.passing.measures.decisions import JUDGEMENTS, is_forced, pass_decisions
from bayesfoot.passing.measures.options import Models
from bayesfoot.passing.measures.value.table import pass_values
from bayesfoot.passing.models.meant.scenes import Scenes
from bayesfoot.passing.prediction import predictions

LOST = ("intercepted", "out", "offside")
LISTED, FREEZE_FRAMES = 5, 4
SAFE = 0.7  # a pass with this chance of arriving is no gamble
EVENS = 0.5
LEAST_MARGIN = 0.002  # goals; a smaller one isn't worth a coach's time
AT_THE_BALL = 3.0  # m; with the ball further from the passer, the frame isn't that of the kick
SAME_MOVE = 5.0  # s; a cross that is turned in, or half cleared to the scorer, was no bad pass
RISKY_CHOICE, POOR_EXECUTION, NEITHER = CAUSES = ("risky choice", "poor execution", "neither")


def pass_ledger(kicks: Kicks, models: Models, goals: pd.DataFrame | None = None) -> pd.DataFrame:
    """`Kicks.passes` with the columns of `passes predict`, `value` and `decisions`, as meant.

    `p_struck` is the chance once the ball was on its way, if that was measured. `cause` is set for
    a pass that was lost, unless it `led_to_goal`: one of ours in `goals`, by `period` and `time`.
    """
    passes, players = kicks.passes.assign(outcome=outcomes(kicks)), kicks.players
    ledger = passes.join(predictions(kicks, models.meant).passes[["p", "p_low", "p_high"]])
    values = pass_values(kicks, models.meant, models.state_value)
    ledger = ledger.join(values[["value", "gain", "risk", "added"]])
    passer, scenes = players[players["role"] == "passer"].set_index("kick"), Scenes.of(kicks)
    struck = predictions(kicks, models.struck).passes["p"] if kicks.are_struck else np.nan
    ledger = ledger.assign(
        p_struck=struck,
        receiver=players[players["received"]].drop_duplicates("kick").set_index("kick")["player"],
        reach=np.hypot(passes["x"] - passer["x"], passes["y"] - passer["y"]),
        is_forced=is_forced(scenes),
        led_to_goal=False if goals is None else _just_before(passes, goals),
    )
    ledger = ledger.join(pass_decisions(kicks, models)[JUDGEMENTS])
    # A cause goes by the chance that the page shows.
    cause = causes(ledger.assign(p_chosen=ledger["p"], p=ledger["p_struck"]))
    return ledger.assign(cause=cause.mask(ledger["led_to_goal"]))


def _just_before(passes: pd.DataFrame, goals: pd.DataFrame) -> np.ndarray:
    period, time = (
        goals[name].to_numpy(float) - passes[[name]].to_numpy(float) for name in ("period", "time")
    )
    return ((period == 0) & (time >= 0) & (time <= SAME_MOVE)).any(axis=1)


def called(player: object, otherwise: str = "a team-mate") -> str:
    """A freeze frame may only number its players."""
    is_named = isinstance(player, str) and not re.fullmatch(rf"{UNNAMED} \d+", player)
    return str(player) if is_named else otherwise


def causes(ledger: pd.DataFrame) -> pd.Series:
    """A cause is named only where it is plain, from `p_chosen` as meant and `p` as struck.

    A risky choice is a free one that mostly fails, or is offside. Poor execution is a safe option,
    struck so that it mostly fails.
    """
    is_risky = ~(ledger["p_chosen"] >= EVENS) & ~ledger["is_forced"]
    is_risky |= ledger["outcome"] == "offside"
    is_mishit = (ledger["p_chosen"] >= SAFE) & (ledger["p"] < EVENS)
    cause = np.select([is_risky, is_mishit], [RISKY_CHOICE, POOR_EXECUTION], NEITHER)
    return pd.Series(cause, ledger.index, "str").where(ledger["outcome"].isin(LOST))


def added_most(ledger: pd.DataFrame) -> pd.DataFrame:
    """Of the passes that arrived. With no results, by what they stood to add."""
    if ledger["outcome"].isna().all() and "gain" in ledger:
        ledger = ledger.assign(added=ledger["gain"])
    else:
        ledger = ledger[ledger["outcome"] == "complete"]
    return ledger[ledger["added"] > 0].nlargest(LISTED, "added")


def risked_most(ledger: pd.DataFrame) -> pd.DataFrame:
    """A header or a clearance is no choice, so those are left out."""
    return ledger[~ledger["is_forced"] & ~ledger["led_to_goal"]].nlargest(LISTED, "risk")


def better_pass_on(ledger: pd.DataFrame) -> pd.DataFrame:
    """Open play in which a safe option beat both the one chosen and the real kick, by `margin`."""
    ledger = ledger.assign(margin=ledger["regret"] - ledger["execution"].fillna(0).clip(0))
    is_better = (
        (ledger["regret_low"] > 0) & (ledger["margin"] >= LEAST_MARGIN) & (ledger["p_best"] >= SAFE)
    )
    is_other = (ledger["best_target"] != ledger["receiver"]) & ~ledger["led_to_goal"]
    is_open_play = ~ledger["type"].isin(RESTARTS) & (ledger["reach"] < AT_THE_BALL)
    return ledger[is_open_play & is_better & is_other].nlargest(FREEZE_FRAMES, "margin")
