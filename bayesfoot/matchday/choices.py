"""Our passes one by one: what each gained and risked, what else was on, and why it was lost."""

import numpy as np
import pandas as pd

from bayesfoot.data.events.columns import RESTARTS
from bayesfoot.data.kicks.reading import Kicks, outcomes
from bayesfoot.inference.intervals import DEFAULT_INTERVAL, estimate
from bayesfoot.passing.measures.decisions import JUDGEMENTS, is_forced, pass_decisions
from bayesfoot.passing.measures.rating import Models
from bayesfoot.passing.measures.value import pass_values
from bayesfoot.passing.models.meant.scenes import Scenes

LOST = ("intercepted", "out", "offside")
LISTED, FREEZE_FRAMES = 5, 4
SAFE = 0.7  # a pass with this chance of arriving is no gamble
EVENS = 0.5
LEAST_MARGIN = 0.002  # goals; a smaller one isn't worth a coach's time
AT_HIS_FEET = 3.0  # m; with the ball further from the passer, the frame isn't that of the kick
RISKY_CHOICE, POOR_EXECUTION, NEITHER = CAUSES = ("risky choice", "poor execution", "neither")


def pass_ledger(kicks: Kicks, p: np.ndarray, models: Models) -> pd.DataFrame:
    """`Kicks.passes` with the columns of `passes predict`, `value` and `decisions`, and more.

    `p` has the draws of their chances as struck. `risk` is the chance of failing times what that
    would cost. `cause` is set for a pass that was lost.
    """
    passes, players = kicks.passes.assign(outcome=outcomes(kicks)), kicks.players
    ledger = passes.assign(**estimate("p", p, DEFAULT_INTERVAL))
    values = pass_values(kicks, models.struck, models.state_value)
    ledger = ledger.join(values[["value", "gain", "risk", "added"]])
    passer, scenes = players[players["role"] == "passer"].set_index("kick"), Scenes.of(kicks)
    ledger = ledger.assign(
        receiver=players[players["received"]].drop_duplicates("kick").set_index("kick")["player"],
        reach=np.hypot(passes["x"] - passer["x"], passes["y"] - passer["y"]),
        is_forced=is_forced(scenes),
    )
    ledger = ledger.join(pass_decisions(kicks, models)[JUDGEMENTS])
    return ledger.assign(cause=causes(ledger))


def causes(ledger: pd.DataFrame) -> pd.Series:
    """A cause is named only where it is plain.

    A risky choice is a free one that mostly fails, or is offside. Poor execution is a safe option,
    struck so that it mostly fails.
    """
    is_risky = ~(ledger["p_chosen"] >= EVENS) & ~ledger["is_forced"]
    is_risky |= ledger["outcome"] == "offside"
    is_mishit = (ledger["p_chosen"] >= SAFE) & (ledger["p"] < EVENS)
    cause = np.select([is_risky, is_mishit], [RISKY_CHOICE, POOR_EXECUTION], NEITHER)
    return pd.Series(cause, ledger.index, "str").where(ledger["outcome"].isin(LOST))


def gained_most(ledger: pd.DataFrame) -> pd.DataFrame:
    arrived = ledger["outcome"].eq("complete") | ledger["outcome"].isna().all()
    return ledger[arrived & (ledger["gain"] > 0)].nlargest(LISTED, "gain")


def risked_most(ledger: pd.DataFrame) -> pd.DataFrame:
    return ledger.nlargest(LISTED, "risk")


def better_pass_on(ledger: pd.DataFrame) -> pd.DataFrame:
    """Open play in which a safe option beat both the one chosen and the real kick, by `margin`."""
    ledger = ledger.assign(margin=np.minimum(ledger["regret"], ledger["best"] - ledger["value"]))
    is_better = (
        (ledger["regret_low"] > 0) & (ledger["margin"] >= LEAST_MARGIN) & (ledger["p_best"] >= SAFE)
    )
    is_other = ledger["best_target"] != ledger["receiver"]
    is_open_play = ~ledger["type"].isin(RESTARTS) & (ledger["reach"] < AT_HIS_FEET)
    return ledger[is_open_play & is_better & is_other].nlargest(FREEZE_FRAMES, "margin")
