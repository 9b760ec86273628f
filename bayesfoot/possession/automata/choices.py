"""A transition as up to three choices, each of which is pooled on its own scale.

After an action the ball is kept or not (`keep`). If it isn't, the action was a shot or a loss
(`shot`). If it is, it goes to some state (`route`). A link's probability is the product.
"""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from bayesfoot.possession.automata.chain import KEPT, LOSS, SHOT, fates_of
from bayesfoot.possession.context import Context, state_effect, total_effect

BINARY = ("keep", "shot")


class Choices(NamedTuple):
    """What a season's matches are played by. The arrays are NumPy's or PyTensor's."""

    routes: Any  # by (team, start or state, state)
    concentration: Any  # of a match's routes about those, by start or state
    log_odds: Any  # by (keep or shot, team, stage, state)
    shifts: Any  # added to those, by (keep or shot, segment)


def shifts_of(context: Context, values: Mapping[str, Any], xp: Any) -> Any:
    """Log-odds by (keep or shot, segment), from the model's variables with any leading axes."""
    sides = {"opponent": context.opponent[context.side], "match": context.side}
    keep, shot = (
        total_effect(values, name, **sides) + state_effect(values, name, context.matrix)
        for name in BINARY
    )
    return xp.stack([keep, shot + xp.zeros_like(keep)], axis=-2)


def are_open(allowed: np.ndarray) -> np.ndarray:
    """By (keep or shot, state): whether the links leave a choice."""
    can = fates_of(allowed) > 0
    return np.array([can[:, KEPT] & can[:, SHOT:].any(axis=1), can[:, SHOT] & can[:, LOSS]])


def forced(allowed: np.ndarray) -> np.ndarray:
    """By (keep or shot, state): whether the links leave no other choice than that."""
    return (fates_of(allowed)[:, :LOSS].T > 0) & ~are_open(allowed)


def fate_chances(keep: Any, shot: Any, allowed: np.ndarray, xp: Any) -> Any:
    """From two log-odds by state, the chances by (state, fate). `xp` is NumPy or PyTensor's."""
    keep, shot = (
        is_open / (1 + xp.exp(-log_odds)) + is_forced
        for log_odds, is_open, is_forced in zip(
            (keep, shot), 1.0 * are_open(allowed), 1.0 * forced(allowed), strict=True
        )
    )
    return xp.stack([keep, (1 - keep) * shot, (1 - keep) * (1 - shot)], axis=-1)


def tallies(fates: np.ndarray, allowed: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """From counts by (segment, stage, state, fate): how often each choice was taken, and faced.

    Both are by (keep or shot, segment, stage, state).
    """
    taken = np.array([fates[..., KEPT], fates[..., SHOT]])
    faced = np.array([fates.sum(axis=-1), fates[..., SHOT:].sum(axis=-1)])
    is_open = are_open(allowed)[:, None, None]
    return taken * is_open, faced * is_open
