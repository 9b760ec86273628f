"""Carries the error in tracked positions into a chance's draws, and leaves their mean as it is.

A fitted σ already holds that error on average. What it can't say is how far this one pass's chance
would move if its players stood a little otherwise. So they are jittered, and the answer is watched.
The jitters, and the way in which each draw mixes them, are fixed. Two versions of a scene therefore
have the same errors in the same draw, and their difference is paired.
"""

from functools import cache

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import logit

from bayesfoot.errors import InputError
from bayesfoot.passing.models.protocol import Chances, summed

POSITION_ERROR = 1.0  # m on each axis, which suits broadcast tracking
JITTERS = 32  # the first moves nobody
_LARGEST = 10.0  # m
_SURE = 0.002  # nearer than this to 0 or 1, log-odds swing widely and mean nothing
_NEWTON_STEPS, _SCALINGS = 5, 8


def check_position_error(metres: float) -> None:
    if not 0 <= metres <= _LARGEST:
        raise InputError(
            f"The error in the positions must be from 0 to {_LARGEST:g} m, not {metres:g}.",
            see=["position_error"],
        )


def errors_of(slots: ArrayLike) -> np.ndarray:
    """Returns errors of 1 m on each axis, as x + iy, along a last axis of jitters.

    Slot 0 is the ball, and a player's slot is 1 more than the place among the pass's contenders.
    So no pass's errors depend on the other passes.
    """
    errors = np.random.default_rng(0).normal(
        size=(int(np.asarray(slots).max()) + 1, 2, JITTERS - 1)
    )
    errors = (errors - errors.mean(axis=-1, keepdims=True)) / errors.std(axis=-1, keepdims=True)
    return np.insert(errors[:, 0] + 1j * errors[:, 1], 0, 0, axis=-1)[np.asarray(slots)]


@cache
def _mixing(draws: int) -> np.ndarray:
    """By (draw, jitter), uncorrelated normal weights with a mean of 0 and a variance of 1."""
    weights = np.random.default_rng(1).normal(size=(max(draws, JITTERS), JITTERS - 1))
    weights = np.linalg.qr(weights - weights.mean(axis=0)).Q * np.sqrt(len(weights))
    return weights[:draws].astype(np.float32)


def noise(jittered: np.ndarray, draws: int) -> np.ndarray:
    """Returns normal draws that vary, and vary together, as the columns do over the jitters."""
    return _mixing(draws) @ (jittered[1:] - jittered[0]) / (JITTERS - 1) ** 0.5


def widened(draws: np.ndarray, jittered: np.ndarray) -> np.ndarray:
    """Spreads the draws of some chances, in log-odds, as far as the jitters move them.

    Each direction has its own spread, since a safe pass can become much less safe but hardly safer.
    """
    log_odds = logit(jittered.clip(_SURE, 1 - _SURE))
    shifts = log_odds[1:] - log_odds[0]
    up, down = (np.sqrt(2 * np.mean((way * shifts).clip(0) ** 2, axis=0)) for way in (1, -1))
    scores = noise(log_odds, len(draws)) / np.sqrt((up**2 + down**2) / 2 + 1e-12)
    odds = np.exp(scores * np.where(scores > 0, up, down)) * draws / (1 - draws).clip(1e-7)
    mean = draws.mean(axis=0, dtype=float)
    for _ in range(_NEWTON_STEPS):  # on the shift of log-odds that restores the mean
        chances = odds / (1 + odds)
        slope = (chances * (1 - chances)).mean(axis=0) + 1e-12
        odds *= np.exp(((mean - chances.mean(axis=0, dtype=float)) / slope).clip(-2, 2))
    return np.where(up + down > 0, odds / (1 + odds), draws)


def widened_shares(chances: Chances, jittered: Chances, sides: np.ndarray) -> Chances:
    """Widens all of the chances, so that each side's still add up to its chance in every draw.

    `sides` numbers each player's side: twice the pass, and 1 more for an opponent.
    """
    complete, players = widened(chances.complete, jittered.complete), len(sides)
    draws = np.hstack([chances.received, chances.out])
    wide = widened(draws, np.hstack([jittered.received, jittered.out]))
    sides, mean = np.append(sides, 2 * np.arange(complete.shape[1]) + 1), draws.mean(0, float)
    totals = np.dstack([complete, 1 - complete]).reshape(len(draws), -1)
    # A side's players lack the share of any whom the frame lacks.
    totals *= np.bincount(sides, mean) / (totals.mean(axis=0, dtype=float) + 1e-30)
    for _ in range(_SCALINGS):  # iterative proportional fitting, to the totals and the means
        wide *= (totals / (summed(wide, sides) + 1e-30))[:, sides]
        wide *= (mean / (wide.mean(axis=0, dtype=float) + 1e-30)).astype(wide.dtype)
    return Chances(wide[:, :players].clip(max=1), wide[:, players:].clip(max=1), complete)
