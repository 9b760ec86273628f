"""The probability of each pass's observed outcome, with its exact Jacobian.

The integral is that of `reception.py`, for one set of parameters and with a node in each SIMD lane.
`sweep` goes forwards along a pass, and `_sweep_back` differentiates the sums that it stored.
"""

from typing import Any, NamedTuple

import numpy as np

from bayesfoot.physics import simd
from bayesfoot.physics.compiling import inlined, kernel
from bayesfoot.physics.quadrature import QuadratureGrid
from bayesfoot.physics.reception import (
    CHANNELS,
    GROUP,
    LEAD,
    LOG_RATE,
    LOG_SIGMA,
    LOGISTIC_SCALE,
    PARTNER,
    SIDE,
    TARGET,
    Contest,
)
from bayesfoot.physics.simd import WIDTH, Simd, add_to, load, store

IMPOSSIBLE = 1e-9  # the least probability of an outcome, which keeps its logarithm finite
# A sweep leaves out chances below exp(−depth). What it leaves out changes with σ and λ, so it must
# be small beside the outcome's own chance, or the log-likelihood has steps that the gradient can't
# see. A rare outcome is therefore swept again, deeper by the logarithm of its chance.
DEPTH, RARE, RARE_DEPTH = 12.5, 0.04, 11.0
AHEAD = 6  # chunks
_PARTNER = (np.tile([1, -1], WIDTH // 2) * PARTNER).astype(np.float32)


class Skills(NamedTuple):
    """One set of parameters, in the form that the inner loop reads."""

    groups: np.ndarray  # float32 (groups, 3): λ, lead, 1 / s
    weights: np.ndarray  # float32 (terms,)
    most_lead: np.float32  # this and the next are the extremes over all groups
    most_scale: np.float32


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
    most_lead, most_scale = np.float32(lead.max()), np.float32(LOGISTIC_SCALE * sigma.max())
    return Skills(groups, weights.astype(np.float32), most_lead, most_scale)


@kernel
def new_sweep(grid: QuadratureGrid) -> Sweep:
    """Makes room for the grid's longest pass."""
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
    weight = load(grid.weights, chunk)
    if len(contest.terms) == 0:
        for side in (at, at + CHANNELS):
            store(out, side + LOG_RATE, weight)
            store(out, side + LEAD, simd.full(0))
            store(out, side + LOG_SIGMA, simd.full(1))
        return 0.0, 1.0
    for slot in range(2 * CHANNELS):
        store(out, at + slot, simd.full(0))
    for t in range(len(contest.terms)):
        feature = load(contest.features, chunk * contest.features.shape[1] + contest.terms[t, 1])
        add_to(out, at + contest.terms[t, 0], feature * skills.weights[t])
    lead, sharpness = simd.full(-np.inf), simd.full(np.inf)
    for side in (at, at + CHANNELS):
        store(out, side + LOG_RATE, weight * simd.exp(load(out, side + LOG_RATE)))
        sharper = simd.exp(0 - load(out, side + LOG_SIGMA))
        store(out, side + LOG_SIGMA, sharper)
        lead = simd.maximum(lead, load(out, side + LEAD))
        sharpness = simd.minimum(sharpness, sharper)
    return simd.largest(lead), simd.largest(1 / sharpness)


@inlined
def sweep(
    grid: QuadratureGrid, contest: Contest, skills: Skills, i: int, depth: float, out: Sweep
) -> tuple[int, float, float, float]:
    """Integrates pass i. Returns how many chunks that took, and three unscaled probabilities:
    that a target receives it, that anyone does, and that it goes out. Chances below exp(−depth)
    are left out.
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
        too_late = (so_far - depth) * skills.most_scale * more_scale
        too_late -= skills.most_lead + more_lead
        everyone, targets, first_row = simd.full(0), simd.full(0), row
        for tile in range(grid.first_tile[chunk], grid.first_tile[chunk + 1]):
            margin = load(grid.margins, tile)
            if not simd.any_lane(margin > too_late):
                break
            player = grid.tile_player[tile]
            group = contest.players[player, GROUP]
            side = at + CHANNELS * contest.players[player, SIDE]
            margin += skills.groups[group, LEAD] + load(out.factors, side + LEAD)
            sharpness = skills.groups[group, LOG_SIGMA] * load(out.factors, side + LOG_SIGMA)
            logit = margin * sharpness
            there = simd.logistic(logit)
            hazard = there * (skills.groups[group, LOG_RATE] * load(out.factors, side))
            store(out.hazard, row, hazard)
            store(out.logit, row, logit)
            store(out.slope, row, hazard - hazard * there)
            everyone += hazard
            targets += hazard * contest.players[player, TARGET]
            row += 1
        from_partner = load(_PARTNER, 0) * simd.swap_pairs(everyone)
        behind = simd.running_sum(everyone) - 0.5 * everyone + from_partner
        survival = simd.exp(-so_far - behind)
        out.used[c] = row - first_row
        store(out.survival, c, survival)
        store(out.everyone, c, everyone)
        store(out.targets, c, targets)
        to_targets += targets * survival
        to_anyone += everyone * survival
        so_far += simd.total(everyone)
        if so_far > depth:
            return c + 1, simd.total(to_targets), simd.total(to_anyone), 0.0
    goes_out = np.exp(-so_far) if grid.goes_out[i] else 0.0
    return end - first, simd.total(to_targets), simd.total(to_anyone), goes_out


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
    """Adds the derivatives of one pass's `chance` to the totals. `scale` normalises its shares."""
    earlier, row, has_terms = 0.0, 0, len(contest.terms) > 0
    for c in range(chunks):
        # Hazard at a node wins the ball there, and takes it from all that comes later. These
        # surpluses add up to 0 over a pass, so what comes later is minus what came before.
        survival = load(work.survival, c) * scale
        surplus = survival * (load(work.targets, c) - chance * load(work.everyone, c))
        taken = earlier + simd.running_sum(surplus) - 0.5 * surplus
        by_hazard = taken - simd.swap_pairs(load(_PARTNER, 0) * surplus) - chance * survival
        earlier += simd.total(surplus)
        if has_terms:
            for slot in range(2 * CHANNELS):
                store(by_slot, slot, simd.full(0))

        first_tile = grid.first_tile[first + c]
        for tile in range(first_tile, first_tile + work.used[c]):
            player = grid.tile_player[tile]
            group, side = contest.players[player, GROUP], CHANNELS * contest.players[player, SIDE]
            by_share = by_hazard + survival * contest.players[player, TARGET]
            by_logit = by_share * load(work.slope, row)
            sharpness = load(work.factors, c * 2 * CHANNELS + side + LOG_SIGMA)
            by_log_rate = by_share * load(work.hazard, row)
            by_lead = by_logit * (sharpness * skills.groups[group, LOG_SIGMA])
            by_log_sigma = 0 - by_logit * load(work.logit, row)
            _add(by_group, group * CHANNELS, by_log_rate, by_lead, by_log_sigma)
            if has_terms:
                _add(by_slot, side, by_log_rate, by_lead, by_log_sigma)
            row += 1

        for t in range(len(contest.terms)):
            feature = (first + c) * contest.features.shape[1] + contest.terms[t, 1]
            slot = load(by_slot, contest.terms[t, 0])
            add_to(by_term, t, slot * load(contest.features, feature))


@inlined
def _add(totals: np.ndarray, at: int, log_rate: Simd, lead: Simd, log_sigma: Simd) -> None:
    add_to(totals, at + LOG_RATE, log_rate)
    add_to(totals, at + LEAD, lead)
    add_to(totals, at + LOG_SIGMA, log_sigma)


@inlined
def _unpacked(data: tuple) -> tuple[QuadratureGrid, Contest]:
    plain = np.ascontiguousarray  # PyTensor doesn't promise it, and `load` needs it
    grid = QuadratureGrid(data[0], data[1], data[2], plain(data[3]), data[4], plain(data[5]))
    return grid, Contest(data[6], data[7], plain(data[8]))


@kernel
def receiver_probabilities(
    sigma: np.ndarray,
    lam: np.ndarray,
    lead: np.ndarray,
    weights: np.ndarray,
    went_out: np.ndarray,
    *data: Any,
) -> tuple[np.ndarray, np.ndarray]:
    """Each player's chance of receiving, and each ball's of going out, whatever did happen.

    The arguments are those of `outcome_probabilities`.
    """
    grid, contest = _unpacked(data)
    skills, work = skills_of(sigma, lam, lead, weights), new_sweep(grid)
    received, out = np.zeros(len(contest.players), np.float32), np.empty(len(went_out), np.float32)
    for i in range(len(went_out)):
        chunks, _, anyone, gone = sweep(grid, contest, skills, i, DEPTH, work)
        scale, row = 1 / (anyone + gone + 1e-30), 0
        out[i] = gone * scale
        for c in range(chunks):
            survival = load(work.survival, c) * scale
            first = grid.first_tile[grid.first_chunk[i] + c]
            for tile in range(first, first + work.used[c]):
                received[grid.tile_player[tile]] += simd.total(load(work.hazard, row) * survival)
                row += 1
    return received, out


@kernel
def outcome_probabilities(
    sigma: np.ndarray,
    lam: np.ndarray,
    lead: np.ndarray,
    weights: np.ndarray,
    went_out: np.ndarray,
    *data: Any,
) -> tuple:
    """The chance that each pass reaches one of its targets, or goes out if `went_out` says so.

    `data` is the arrays of a `QuadratureGrid` and then of a `Contest`: an Op's inputs are arrays.

    Returns the chances; their derivatives by σ, λ and the lead, as three sparse matrices that
    share the `passes` and `groups` of their entries; and their derivatives by (pass, weight).
    The chances are NaN unless every σ and λ is positive and finite.
    """
    grid, contest = _unpacked(data)
    skills, work = skills_of(sigma, lam, lead, weights), new_sweep(grid)
    by_group = np.zeros((len(sigma) * CHANNELS, WIDTH), np.float32)
    by_term = np.zeros((len(weights), WIDTH), np.float32)
    by_slot = np.empty((2 * CHANNELS, WIDTH), np.float32)
    chances, by_weights = np.full(len(went_out), np.nan), np.zeros((len(went_out), len(weights)))
    most = min(len(contest.players), len(went_out) * len(sigma))
    passes, groups, slopes = np.empty(most, np.int64), np.empty(most, np.int64), np.empty((3, most))
    last_pass, n = np.full(len(sigma), -1), 0
    is_possible = np.isfinite(np.log(sigma).sum() + np.log(lam).sum())
    for i in range(len(went_out) * is_possible):
        depth = DEPTH
        for _ in range(2):
            chunks, targets, anyone, gone = sweep(grid, contest, skills, i, depth, work)
            scale = 1 / (anyone + gone + 1e-30)
            chance = min((targets + gone * went_out[i]) * scale, 1.0)
            if chance > RARE:
                break
            depth = RARE_DEPTH - np.log(chance + IMPOSSIBLE)
        chances[i], first = chance, grid.first_chunk[i]
        _sweep_back(
            grid, contest, skills, work, first, chunks, chance, scale, by_group, by_term, by_slot
        )
        for term in range(len(weights)):
            by_weights[i, term] = _emptied(by_term, term)
        for c in range(chunks):
            first_tile = grid.first_tile[first + c]
            for tile in range(first_tile, first_tile + work.used[c]):
                g = contest.players[grid.tile_player[tile], GROUP]
                if last_pass[g] < i:
                    passes[n], groups[n], last_pass[g] = i, g, i
                    slopes[0, n] = _emptied(by_group, g * CHANNELS + LOG_SIGMA) / sigma[g]
                    slopes[1, n] = _emptied(by_group, g * CHANNELS + LOG_RATE) / lam[g]
                    slopes[2, n] = _emptied(by_group, g * CHANNELS + LEAD)
                    n += 1
    return chances, slopes[0, :n], slopes[1, :n], slopes[2, :n], passes[:n], groups[:n], by_weights


@inlined
def _emptied(totals: np.ndarray, row: int) -> float:
    """The sum of a row, which is set to 0 for the next pass."""
    total = simd.total(load(totals, row))
    store(totals, row, simd.full(0))
    return total
