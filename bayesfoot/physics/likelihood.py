"""The log-likelihood of passes under the reception integral, with its exact gradient.

Pass i contributes log(clean_i P_i + floor_i), where P_i is the chance that one of its targets
receives it, or that it goes out if `went_out` says so. The gradient is that of the sums in
`sweep`, taken backwards through what it stored.
"""

from typing import Any

import numpy as np

from bayesfoot.physics import simd
from bayesfoot.physics.compiling import inlined, kernel
from bayesfoot.physics.quadrature import QuadratureGrid
from bayesfoot.physics.reception import (
    CHANNELS,
    DEPTH,
    GROUP,
    LEAD,
    LOG_RATE,
    LOG_SIGMA,
    SIDE,
    TARGET,
    Contest,
    Skills,
    Sweep,
    new_sweep,
    partner_part,
    skills_of,
    sweep,
)
from bayesfoot.physics.simd import WIDTH

# What `sweep` leaves out is small beside 1, but not beside the chance of a freak outcome. Those
# passes are integrated again, further, so that the log-likelihood has no steps to trip NUTS.
RARE, RARE_DEPTH = 0.01, 20.0


@inlined
def _sweep_back(
    grid: QuadratureGrid,
    contest: Contest,
    skills: Skills,
    work: Sweep,
    first: int,
    chunks: int,
    chance: float,
    scale: float,
    by_group: np.ndarray,
    by_term: np.ndarray,
    by_slot: np.ndarray,
) -> None:
    """Adds `scale` times the derivatives of one pass's `chance` to the running totals."""
    earlier, row, has_terms = 0.0, 0, len(contest.terms) > 0
    for c in range(chunks):
        # Hazard at a node wins the ball there, and takes it from all that comes later. These
        # surpluses add up to 0 over a pass, so what comes later is minus what came before.
        survival = simd.load(work.survival, c) * scale
        surplus = survival * (simd.load(work.targets, c) - chance * simd.load(work.everyone, c))
        taken = earlier + simd.running_sum(surplus) - 0.5 * surplus
        by_hazard = taken - simd.swap_pairs(partner_part(surplus)) - chance * survival
        earlier += simd.total(surplus)
        if has_terms:
            for slot in range(2 * CHANNELS):
                simd.store(by_slot, slot, simd.full(0))

        first_tile = grid.first_tile[first + c]
        for tile in range(first_tile, first_tile + work.used[c]):
            player = grid.tile_player[tile]
            group, side = contest.players[player, GROUP], CHANNELS * contest.players[player, SIDE]
            pull = by_hazard + survival * contest.players[player, TARGET]
            by_logit = pull * simd.load(work.slope, row)
            sharpness = simd.load(work.factors, c * 2 * CHANNELS + side + LOG_SIGMA)
            by_log_rate = pull * simd.load(work.hazard, row)
            by_lead = by_logit * (sharpness * skills.groups[group, LOG_SIGMA])
            by_log_sigma = 0 - by_logit * simd.load(work.logit, row)
            _add(by_group, group * CHANNELS, by_log_rate, by_lead, by_log_sigma)
            if has_terms:
                _add(by_slot, side, by_log_rate, by_lead, by_log_sigma)
            row += 1

        for t in range(len(contest.terms)):
            feature = (first + c) * contest.features.shape[1] + contest.terms[t, 1]
            slot = simd.load(by_slot, contest.terms[t, 0])
            simd.add_to(by_term, t, slot * simd.load(contest.features, feature))


@inlined
def _add(
    totals: np.ndarray, at: int, log_rate: simd.Simd, lead: simd.Simd, log_sigma: simd.Simd
) -> None:
    simd.add_to(totals, at + LOG_RATE, log_rate)
    simd.add_to(totals, at + LEAD, lead)
    simd.add_to(totals, at + LOG_SIGMA, log_sigma)


@kernel
def log_likelihood(
    sigma: np.ndarray,
    lam: np.ndarray,
    lead: np.ndarray,
    weights: np.ndarray,
    clean: np.ndarray,
    floor: np.ndarray,
    went_out: np.ndarray,
    *data: Any,
) -> tuple:
    """The total, and then its derivatives by each of the first six arguments.

    `data` is the arrays of a `QuadratureGrid` and then of a `Contest`: an Op's inputs are arrays.
    """
    plain = np.ascontiguousarray  # PyTensor doesn't promise it, and `simd.load` needs it
    grid = QuadratureGrid(data[0], data[1], data[2], plain(data[3]), data[4], plain(data[5]))
    contest = Contest(data[6], data[7], plain(data[8]))
    skills, work = skills_of(sigma, lam, lead, weights), new_sweep(grid)
    by_group = np.zeros((len(sigma) * CHANNELS, WIDTH), np.float32)
    by_term = np.zeros((len(weights), WIDTH), np.float32)
    by_slot = np.empty((2 * CHANNELS, WIDTH), np.float32)
    by_clean, by_floor = np.empty(len(clean)), np.empty(len(clean))
    total = 0.0
    for i in range(len(clean)):
        for depth in (DEPTH, RARE_DEPTH):
            chunks, targets, anyone, gone = sweep(grid, contest, skills, i, depth, work)
            chance = (targets + gone * went_out[i]) / (anyone + gone)
            likelihood = clean[i] * chance + floor[i]
            if likelihood > RARE:
                break
        total += np.log(likelihood)
        by_clean[i], by_floor[i] = chance / likelihood, 1 / likelihood
        scale = clean[i] / (likelihood * (anyone + gone))
        first = grid.first_chunk[i]
        _sweep_back(
            grid, contest, skills, work, first, chunks, chance, scale, by_group, by_term, by_slot
        )

    by_sigma, by_lam, by_lead = np.empty(len(sigma)), np.empty(len(sigma)), np.empty(len(sigma))
    for g in range(len(sigma)):
        by_sigma[g] = simd.total(simd.load(by_group, g * CHANNELS + LOG_SIGMA)) / sigma[g]
        by_lam[g] = simd.total(simd.load(by_group, g * CHANNELS + LOG_RATE)) / lam[g]
        by_lead[g] = simd.total(simd.load(by_group, g * CHANNELS + LEAD))
    by_weights = np.empty(len(weights))
    for t in range(len(weights)):
        by_weights[t] = simd.total(simd.load(by_term, t))
    return np.asarray(total), by_sigma, by_lam, by_lead, by_weights, by_clean, by_floor
