"""The reception integral for all players at once (the paper's equations 3, 5 and 6).

Player j's hazard of controlling the ball at time T is

    h_j = λ_j · logistic((T − τ_j + lead_j) / s_j),   with s = √3 σ / π,

and he receives the pass with probability ∫ h_j S dT, where S = exp(−∫ Σ h). Both integrals use the
two-stage Gauss method, of fourth order, on the nodes of `QuadratureGrid`. The shares are divided
by their sum, so they add up to 1 on any mesh.

Terms let the ball's state at each node act on one side's λ, lead or σ. Each is a weight times a
feature, added to log λ, to the lead, or to log σ.
"""

from typing import NamedTuple

import numpy as np

from bayesfoot.physics import simd
from bayesfoot.physics.compiling import inlined, kernel
from bayesfoot.physics.quadrature import QuadratureGrid
from bayesfoot.physics.simd import WIDTH, Simd

LOG_RATE, LEAD, LOG_SIGMA = range(3)  # what a term acts on
CHANNELS = 3
GROUP, SIDE, TARGET = range(3)  # the columns of `Contest.players`
DEPTH = 10.5  # chances below exp(−DEPTH) are left out
AHEAD = 6  # chunks
LOGISTIC_SCALE = np.sqrt(3) / np.pi

# How much of its partner's hazard a Gauss node has behind it, beyond a plain running sum.
_PARTNER = (np.tile([1, -1], WIDTH // 2) * (0.5 - 1 / np.sqrt(3))).astype(np.float32)


class Contest(NamedTuple):
    """Who goes for the ball, and what acts on them."""

    players: np.ndarray  # int32 (players, 3): parameter group, side (0 or 1), 1 if a target
    terms: np.ndarray  # (terms, 2): side * CHANNELS + channel, and the feature's number
    features: np.ndarray  # float32 (chunks, features, WIDTH)


class Skills(NamedTuple):
    """One set of parameters, in the form that the inner loop reads."""

    groups: np.ndarray  # float32 (groups, 3): λ, lead, 1 / s
    weights: np.ndarray  # float32 (terms,)
    most_lead: np.ndarray  # this and the next are the extremes over all groups, as (1,)
    most_scale: np.ndarray


class Sweep(NamedTuple):
    """What `sweep` leaves behind for one pass, by its tiles and chunks."""

    hazard: np.ndarray  # (tiles, WIDTH): h times the node's weight
    logit: np.ndarray  # (tiles, WIDTH): the logistic's argument
    slope: np.ndarray  # (tiles, WIDTH): the hazard's derivative by that
    used: np.ndarray  # (chunks,): how many of the chunk's tiles counted
    survival: np.ndarray  # (chunks, WIDTH)
    everyone: np.ndarray  # (chunks, WIDTH): the hazards' sum
    targets: np.ndarray  # (chunks, WIDTH): the same over the targets
    factors: np.ndarray  # (chunks * 2 * CHANNELS, WIDTH): weight × rate, lead, sharpness, by side


@kernel
def skills_of(sigma: np.ndarray, lam: np.ndarray, lead: np.ndarray, weights: np.ndarray) -> Skills:
    groups = np.empty((len(sigma), 3), np.float32)
    for g in range(len(sigma)):
        groups[g, LOG_RATE], groups[g, LEAD] = lam[g], lead[g]
        groups[g, LOG_SIGMA] = 1 / (LOGISTIC_SCALE * sigma[g])
    extremes = np.array([lead.max(), LOGISTIC_SCALE * sigma.max()], np.float32)
    return Skills(groups, weights.astype(np.float32), extremes[:1], extremes[1:])


@kernel
def new_sweep(grid: QuadratureGrid) -> Sweep:
    """Room for the longest of the grid."""
    chunks = tiles = 1
    for i in range(len(grid.goes_out)):
        first, end = grid.first_chunk[i], grid.first_chunk[i + 1]
        chunks = max(chunks, end - first)
        tiles = max(tiles, grid.first_tile[end] - grid.first_tile[first])
    by_tile = np.empty((3, tiles, WIDTH), np.float32)
    by_chunk = np.empty((3, chunks, WIDTH), np.float32)
    factors = np.empty((chunks * 2 * CHANNELS, WIDTH), np.float32)
    used = np.empty(chunks, np.int64)
    return Sweep(
        by_tile[0], by_tile[1], by_tile[2], used, by_chunk[0], by_chunk[1], by_chunk[2], factors
    )


@inlined
def _set_factors(
    grid: QuadratureGrid, contest: Contest, skills: Skills, chunk: int, out: np.ndarray, at: int
) -> tuple[float, float]:
    """Applies the terms to one chunk. Returns the most that they add to a lead, and scale a σ."""
    weight = simd.load(grid.weights, chunk)
    if len(contest.terms) == 0:
        for side in (at, at + CHANNELS):
            simd.store(out, side + LOG_RATE, weight)
            simd.store(out, side + LEAD, simd.full(0))
            simd.store(out, side + LOG_SIGMA, simd.full(1))
        return 0.0, 1.0
    for slot in range(2 * CHANNELS):
        simd.store(out, at + slot, simd.full(0))
    for t in range(len(contest.terms)):
        feature = simd.load(
            contest.features, chunk * contest.features.shape[1] + contest.terms[t, 1]
        )
        simd.add_to(out, at + contest.terms[t, 0], feature * skills.weights[t])
    lead, sharpness = simd.full(-np.inf), simd.full(np.inf)
    for side in (at, at + CHANNELS):
        simd.store(out, side + LOG_RATE, weight * simd.exp(simd.load(out, side + LOG_RATE)))
        sharper = simd.exp(0 - simd.load(out, side + LOG_SIGMA))
        simd.store(out, side + LOG_SIGMA, sharper)
        lead = simd.maximum(lead, simd.load(out, side + LEAD))
        sharpness = simd.minimum(sharpness, sharper)
    return simd.largest(lead), simd.largest(1 / sharpness)


@inlined
def partner_part(x: Simd) -> Simd:
    return simd.load(_PARTNER, 0) * x


@inlined
def sweep(
    grid: QuadratureGrid, contest: Contest, skills: Skills, i: int, depth: float, out: Sweep
) -> tuple[int, float, float, float]:
    """Integrates pass i. Returns how many chunks that took, and three unscaled probabilities:
    that a target receives it, that anyone does, and that it goes out.
    """
    first, end = grid.first_chunk[i], grid.first_chunk[i + 1]
    to_targets, to_anyone, so_far, row = simd.full(0), simd.full(0), 0.0, 0
    for chunk in range(first, end):
        c, at = chunk - first, (chunk - first) * 2 * CHANNELS
        # A season doesn't fit in the cache, and skipped tiles hide the pattern from the processor.
        coming = grid.first_tile[min(chunk + AHEAD, len(grid.first_tile) - 1)]
        for tile in range(coming, coming + 10):
            simd.prefetch(grid.margins, tile)
        more_lead, more_scale = _set_factors(grid, contest, skills, chunk, out.factors, at)
        too_late = (so_far - depth) * skills.most_scale[0] * more_scale
        too_late -= skills.most_lead[0] + more_lead
        everyone, targets, first_row = simd.full(0), simd.full(0), row
        for tile in range(grid.first_tile[chunk], grid.first_tile[chunk + 1]):
            margin = simd.load(grid.margins, tile)
            if not simd.any_lane(margin > too_late):
                break
            player = grid.tile_player[tile]
            group = contest.players[player, GROUP]
            side = at + CHANNELS * contest.players[player, SIDE]
            margin += skills.groups[group, LEAD] + simd.load(out.factors, side + LEAD)
            sharpness = skills.groups[group, LOG_SIGMA] * simd.load(out.factors, side + LOG_SIGMA)
            logit = margin * sharpness
            there = simd.logistic(logit)
            hazard = there * (skills.groups[group, LOG_RATE] * simd.load(out.factors, side))
            simd.store(out.hazard, row, hazard)
            simd.store(out.logit, row, logit)
            simd.store(out.slope, row, hazard - hazard * there)
            everyone += hazard
            targets += hazard * contest.players[player, TARGET]
            row += 1
        behind = (
            simd.running_sum(everyone) - 0.5 * everyone + partner_part(simd.swap_pairs(everyone))
        )
        survival = simd.exp(-so_far - behind)
        out.used[c] = row - first_row
        simd.store(out.survival, c, survival)
        simd.store(out.everyone, c, everyone)
        simd.store(out.targets, c, targets)
        to_targets += targets * survival
        to_anyone += everyone * survival
        so_far += simd.total(everyone)
        if so_far > depth:
            return c + 1, simd.total(to_targets), simd.total(to_anyone), 0.0
    goes_out = np.exp(-so_far) if grid.goes_out[i] else 0.0
    return end - first, simd.total(to_targets), simd.total(to_anyone), goes_out


@kernel
def shares(
    grid: QuadratureGrid,
    contest: Contest,
    sigma: np.ndarray,
    lam: np.ndarray,
    lead: np.ndarray,
    weights: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """Each player's chance of receiving (draws, players), and the ball's of going out (draws,
    passes). The parameters have a row for each draw.
    """
    passes, work = len(grid.goes_out), new_sweep(grid)
    received = np.zeros((len(sigma), len(contest.players)), np.float32)
    out = np.empty((len(sigma), passes), np.float32)
    for draw in range(len(sigma)):
        skills = skills_of(sigma[draw], lam[draw], lead[draw], weights[draw])
        for i in range(passes):
            chunks, _, anyone, gone = sweep(grid, contest, skills, i, DEPTH, work)
            out[draw, i], scale, row = gone / (anyone + gone), 1 / (anyone + gone), 0
            for c in range(chunks):
                survival = simd.load(work.survival, c) * scale
                first = grid.first_tile[grid.first_chunk[i] + c]
                for tile in range(first, first + work.used[c]):
                    share = simd.total(simd.load(work.hazard, row) * survival)
                    received[draw, grid.tile_player[tile]] += share
                    row += 1
    return received, out


@kernel
def shares_by_node(
    grid: QuadratureGrid,
    contest: Contest,
    sigma: np.ndarray,
    lam: np.ndarray,
    lead: np.ndarray,
    weights: np.ndarray,
) -> np.ndarray:
    """For the grid of a single pass, `shares` as (draws, players, nodes)."""
    work = new_sweep(grid)
    received = np.zeros((len(sigma), len(contest.players), grid.weights.size), np.float32)
    for draw in range(len(sigma)):
        skills = skills_of(sigma[draw], lam[draw], lead[draw], weights[draw])
        chunks, _, anyone, gone = sweep(grid, contest, skills, 0, DEPTH, work)
        row = 0
        for c in range(chunks):
            survival = simd.load(work.survival, c) * (1 / (anyone + gone))
            for tile in range(grid.first_tile[c], grid.first_tile[c] + work.used[c]):
                share = simd.load(work.hazard, row) * survival
                simd.store(received[draw, grid.tile_player[tile]], c, share)
                row += 1
    return received


@kernel
def closeness(
    grid: QuadratureGrid,
    contest: Contest,
    sigma: np.ndarray,
    lam: np.ndarray,
    lead: np.ndarray,
    weights: np.ndarray,
    distances: np.ndarray,
    decay: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """By (draw, pass): the targets' share ∫ dP, and ∫ exp(−decay × distance) dP.

    `distances` has a value for each node, like `grid.weights`, and `decay` one for each draw.
    """
    passes, work = len(grid.goes_out), new_sweep(grid)
    share, close = np.empty((len(sigma), passes)), np.empty((len(sigma), passes))
    for draw in range(len(sigma)):
        skills = skills_of(sigma[draw], lam[draw], lead[draw], weights[draw])
        for i in range(passes):
            chunks, targets, anyone, gone = sweep(grid, contest, skills, i, DEPTH, work)
            total = simd.full(0)
            for c in range(chunks):
                near = simd.exp(simd.load(distances, grid.first_chunk[i] + c) * -decay[draw])
                total += near * simd.load(work.targets, c) * simd.load(work.survival, c)
            share[draw, i] = targets / (anyone + gone)
            close[draw, i] = simd.total(total) / (anyone + gone)
    return share, close
