"""Carries the error in tracked positions into an interval, and leaves the chance as it is.

A fitted σ already holds that error on average. What it can't say is how far this one pass's chance
would move if its players stood a little otherwise. So they are moved, and the answer is watched.
"""

from dataclasses import replace

import numpy as np
from scipy.special import expit, logit, ndtri

from bayesfoot.data.kicks.reading import Kicks
from bayesfoot.errors import InputError
from bayesfoot.passing.models.protocol import DRAWS, Chances, PassPosterior

POSITION_ERROR = 1.0  # m on each axis, which suits broadcast tracking
JITTERS = 24
_LARGEST = 10.0  # m
_SURE = 0.002  # nearer than this to 0 or 1, log-odds swing widely and mean nothing


def check_position_error(metres: float) -> None:
    if not 0 <= metres <= _LARGEST:
        raise InputError(
            f"The error in the positions must be from 0 to {_LARGEST:g} m, not {metres:g}.",
            see=["position_error"],
        )


def jittered(kicks: Kicks, metres: float, rng: np.random.Generator, copies: int = 1) -> Kicks:
    """The passes, `copies` times over, with the ball and each player moved by a normal error of
    `metres` on each axis. A typed pass is exact, and stays as it is.

    Errors go by a player's place in his pass's rows, so no pass's depend on the other passes.
    """
    many = kicks.take(np.tile(np.arange(len(kicks)), copies))
    kick, copy = many.players["kick"].to_numpy(), np.arange(copies).repeat(len(kicks))
    slot = 1 + np.arange(len(kick)) - np.searchsorted(kick, kick)  # the ball's is 0
    errors = np.random.default_rng(rng.integers(2**63)).normal(size=(slot.max() + 1, copies, 2))
    size = metres * many.passes[["time"]].notna().to_numpy()
    passes, players = many.passes.copy(), many.players.copy()
    for place in (["x", "y"], ["end_x", "end_y"]):  # so that a pass keeps its direction
        passes[place] += size * errors[0, copy]
    players[["x", "y"]] += size[kick] * errors[slot, copy[kick]]
    return replace(many, passes=passes, players=players)


def normal_scores(draws: int, seed: int) -> np.ndarray:
    """Even quantiles of a standard normal in a fixed, shuffled order. A single one is 0."""
    return np.random.default_rng(seed).permutation(ndtri((np.arange(draws) + 0.5) / draws))


def widened(draws: np.ndarray, moved: np.ndarray) -> np.ndarray:
    """Draws of some chances, spread in log-odds as far as jitters move them.

    `moved` has the chances as they stand, and then a row for each jitter. Each direction has its
    own spread, since a safe pass can become much less safe but hardly safer.
    """
    log_odds = logit(moved.clip(_SURE, 1 - _SURE))
    shifts = log_odds[1:] - log_odds[0]
    up, down = (np.sqrt(2 * np.mean((way * shifts).clip(0) ** 2, axis=0)) for way in (1, -1))
    scores = normal_scores(max(len(draws), DRAWS), seed=0).astype(np.float32)[:, None]
    draws = draws[np.arange(len(scores)) % len(draws)]
    start = logit(draws.clip(_SURE, 1 - _SURE))
    change = expit(start + scores * np.where(scores > 0, up, down)) - expit(start)
    return (draws + change).clip(0, 1)


def with_position_error(
    chances: Chances, kicks: Kicks, posterior: PassPosterior, metres: float
) -> Chances:
    """The passes' `chances`, widened. They are for intervals alone, and don't add up to 1."""
    if not metres or kicks.passes["time"].isna().all():
        return chances
    typical = posterior.mean()
    still = typical.chances(kicks)
    moved = typical.chances(jittered(kicks, metres, np.random.default_rng(0), JITTERS))
    return Chances(
        *(
            widened(draws, np.vstack([before, after.reshape(JITTERS, -1)]))
            for draws, before, after in zip(chances, still, moved, strict=True)
        )
    )
