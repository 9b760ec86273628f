"""Our passes one by one: what each gained and risked, what else was on, and why it was lost."""

import logging

import numpy as np
import pandas as pd

from bayesfoot.data.events.columns import RESTARTS
from bayesfoot.data.kicks.reading import Kicks, outcomes
from bayesfoot.inference.intervals import DEFAULT_INTERVAL, estimate
from bayesfoot.passing.measures.decisions import JUDGEMENTS, pass_decisions
from bayesfoot.passing.measures.value import StateValue, pass_values
from bayesfoot.passing.models.struck.posterior import StruckPosterior
from bayesfoot.text import counted

log = logging.getLogger(__name__)

LOST = ("intercepted", "out", "offside")
LISTED, FREEZE_FRAMES = 5, 4
SAFE = 0.7  # a pass with this chance of arriving is no gamble
LEAST_MARGIN = 0.002  # goals; a smaller one isn't worth a coach's time
AT_HIS_FEET = 3.0  # m; with the ball further from the passer, the frame isn't that of the kick
RISKY_CHOICE, POOR_EXECUTION, NEITHER = CAUSES = ("risky choice", "poor execution", "neither")


def pass_ledger(
    kicks: Kicks, p: np.ndarray, posterior: StruckPosterior, state_value: StateValue
) -> pd.DataFrame:
    """`Kicks.passes` with the columns of `passes predict`, `value` and `decisions`, and more.

    `p` has the draws of their chances.
    `risk` is the second term of the paper's equation 11. `cause` is set for a pass that was lost.
    """
    passes, players = kicks.passes.assign(outcome=outcomes(kicks)), kicks.players
    ledger = passes.assign(**estimate("p", p, DEFAULT_INTERVAL))
    ledger = ledger.join(pass_values(kicks, posterior, state_value)[["value", "gain"]])
    from_own_goal = np.hypot(passes["x"] + passes["pitch_length"] / 2, passes["y"]).to_numpy()
    passer = players[players["role"] == "passer"].set_index("kick")
    ledger = ledger.assign(
        risk=(1 - ledger["p"]) * state_value.at(from_own_goal).mean(axis=0),
        receiver=players[players["received"]].drop_duplicates("kick").set_index("kick")["player"],
        reach=np.hypot(passes["x"] - passer["x"], passes["y"] - passer["y"]),
    )
    # The search is most of a report's time, and a safe pass in our own half has little to regret.
    could_regret = _had_a_choice(ledger) & ((ledger["x"] > 0) | (ledger["p"] < SAFE))
    searched = np.flatnonzero(could_regret | ledger["outcome"].isin(LOST))
    searched = searched if len(searched) else np.zeros(1, int)  # for the columns' sake
    log.info(f"Searching the options of {counted(len(searched), 'pass')}")
    decisions = pass_decisions(kicks.take(searched), posterior, state_value)
    ledger = ledger.join(decisions[JUDGEMENTS].set_axis(searched))
    return ledger.assign(cause=causes(ledger))


def _had_a_choice(ledger: pd.DataFrame) -> pd.Series:
    return ~ledger["header"] & ~ledger["type"].isin(RESTARTS) & (ledger["reach"] < AT_HIS_FEET)


def causes(ledger: pd.DataFrame) -> pd.Series:
    """The real kick's chance of failing is the chosen option's, plus what the strike added.

    The larger part is the cause, unless the kick was safe. A pass at an offside target is a choice.
    """
    choice = (1 - ledger["p_chosen"]).fillna(1)
    is_safe = (ledger["p"] >= SAFE) & (ledger["outcome"] != "offside")
    is_choice = (choice >= ledger["p_chosen"].fillna(0) - ledger["p"]) | (
        ledger["outcome"] == "offside"
    )
    cause = np.select([is_safe, is_choice], [NEITHER, RISKY_CHOICE], POOR_EXECUTION)
    is_lost = ledger["outcome"].isin(LOST)
    return pd.Series(cause, ledger.index, "str").where(is_lost)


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
    return ledger[_had_a_choice(ledger) & is_better & is_other].nlargest(FREEZE_FRAMES, "margin")
