"""The pass as meant: the paper's race, averaged over six kicks, after blocks and miskicks.

The kicks are along the ground or lofted, and straight at the team-mate or to either side:

    p = (1 − miskick) Σ_style P(style) P(not blocked | style) Σ_angle P(angle) P(the target wins)

Their paths are fixed, so the times to intercept are found once. Their pace and their weights are
parameters. Each SIMD lane holds one option: a pass, and the team-mate whom it is meant for.
"""

from typing import Any, NamedTuple

import numpy as np

from bayesfoot.physics.compiling import inlined, kernel
from bayesfoot.physics.player import FIELDS, ROUGH, TIME, VX, VY, MotionLimits, X, Y, solve_runs
from bayesfoot.physics.simd import (
    WIDTH,
    Simd,
    add_to,
    exp,
    full,
    load,
    logistic,
    minimum,
    sqrt,
    store,
    where,
)

NODES = 12
ANGLES = 3  # to the right, straight, and to the left
STYLES = 2  # along the ground, and lofted

# What the parameters act on. Each is a sum of coefficients times features of the option.
(
    LOG_SIGMA, LOG_LAM, LOG_LAM_OPPONENT, REACTION, REACTION_OPPONENT, HEIGHT_COST,
    LOG_PACE, LOG_LOFTED_PACE, LOG_PACE_ERROR, LOG_AIM_ERROR, LOFT, MISKICK,
    LOG_BLOCK, LOG_REACH, LOG_POSITION_ERROR,
) = range(15)  # fmt: skip
CHANNELS = 15

# Of a node: its metres from the ball; the ball's time to get there, and to cross it, at a pace of
# 1 m/s; a lofted ball's height there; and how far it counts as on the pitch.
DISTANCE, TRAVEL, DWELL, HEIGHT, IN_PLAY = range(5)
NODE_FIELDS = 5
# Of a player: the place as the ball passes, and how far a block is possible in each style.
ALONG, ACROSS, EXPOSED = range(3)
PLAYER_FIELDS = EXPOSED + STYLES
# Of an option: the angle of the kicks to either side, and 1 unless its positions are exact.
ASIDE, TRACKED = range(2)

_LOGISTIC = np.pi / np.sqrt(3)  # a logistic's standard deviation, in units of its scale


class Races(NamedTuple):
    """Blocks of `WIDTH` options. A block's first player is the target, and the rest opponents."""

    first_player: np.ndarray  # (blocks + 1,)
    options: np.ndarray  # (blocks, 2, WIDTH)
    nodes: np.ndarray  # (blocks, NODES, NODE_FIELDS, WIDTH)
    players: np.ndarray  # (players, PLAYER_FIELDS, WIDTH)
    times: np.ndarray  # (players, ANGLES, NODES, WIDTH): to intercept
    features: np.ndarray  # (blocks, coefficients, WIDTH)
    channels: np.ndarray  # (coefficients,): what each acts on


@kernel
def times_to_intercept(
    first_player: np.ndarray,
    nodes: np.ndarray,
    rays: np.ndarray,
    motion: np.ndarray,
    limits: MotionLimits,
) -> np.ndarray:
    """`rays` has each block's cosine and sine of `ASIDE`, and `motion` each player's x, y, vx and
    vy, with the ball at the origin and x towards the target.
    """
    times = np.empty((len(motion), ANGLES, NODES, WIDTH), np.float32)
    runs = np.empty((ANGLES * NODES, FIELDS, WIDTH), np.float32)
    for block in range(len(nodes)):
        cosine, sine = load(rays, 2 * block), load(rays, 2 * block + 1)
        for player in range(first_player[block], first_player[block + 1]):
            for run in range(ANGLES * NODES):
                side, at = run // NODES - 1, run * FIELDS
                distance = load(nodes, (block * NODES + run % NODES) * NODE_FIELDS + DISTANCE)
                ahead = distance * cosine if side else distance
                store(runs, at + X, ahead - load(motion, 4 * player))
                store(runs, at + Y, distance * sine * side - load(motion, 4 * player + 1))
                store(runs, at + VX, load(motion, 4 * player + 2))
                store(runs, at + VY, load(motion, 4 * player + 3))
            solve_runs(runs, len(runs), limits, ROUGH)
            for run in range(ANGLES * NODES):
                store(times, player * ANGLES * NODES + run, load(runs, run * FIELDS + TIME))
    return times


# A kick's state at each node, which its three angles share.
_TIME, _SHARPNESS, _FROM_PACE, _OURS, _THEIRS = range(5)
_STATES = 5


@inlined
def _set_channels(races: Races, block: int, coefficients: np.ndarray, channels: np.ndarray) -> None:
    channels[:] = 0
    for term in range(len(coefficients)):
        feature = load(races.features, block * len(coefficients) + term)
        add_to(channels, races.channels[term], feature * coefficients[term])


@inlined
def _fly(races: Races, block: int, style: int, channels: np.ndarray, flight: np.ndarray) -> None:
    slowness = exp(0 - load(channels, LOG_PACE + style))
    sigma2, error2 = exp(2 * load(channels, LOG_SIGMA)), exp(2 * load(channels, LOG_PACE_ERROR))
    lam, lam_opponent = exp(load(channels, LOG_LAM)), exp(load(channels, LOG_LAM_OPPONENT))
    for node in range(NODES):
        at, to = (block * NODES + node) * NODE_FIELDS, node * _STATES
        time = load(races.nodes, at + TRAVEL) * slowness
        # An error in the pace makes the ball early or late, in proportion to its time.
        from_pace = error2 * time * time
        precision = 1 / (sigma2 + from_pace)
        playable = load(races.nodes, at + DWELL) * slowness * load(races.nodes, at + IN_PLAY)
        if style:
            playable *= exp(0 - load(channels, HEIGHT_COST) * load(races.nodes, at + HEIGHT))
        store(flight, to + _TIME, time)
        store(flight, to + _SHARPNESS, _LOGISTIC * sqrt(precision))
        store(flight, to + _FROM_PACE, from_pace * precision)
        store(flight, to + _OURS, lam * playable)
        store(flight, to + _THEIRS, lam_opponent * playable)


@inlined
def _in_time(
    races: Races, player: int, angle: int, node: int, ready: Simd, sharpness: Simd
) -> tuple[Simd, Simd]:
    """The chance that a player can be there by the time `ready`, and its log-odds."""
    margin = (ready - load(races.times, (player * ANGLES + angle) * NODES + node)) * sharpness
    return logistic(margin), margin


@inlined
def _taken(hazard: Simd) -> tuple[Simd, Simd, Simd]:
    """e^−H; the share (1 − e^−H) / H; and that share's slope. Near 0 they need their series."""
    survives, per_hazard, small = exp(0 - hazard), 1 / (hazard + 1e-12), hazard <= 0.05
    share = where(small, 1 - hazard * (0.5 - hazard * (1 / 6)), (1 - survives) * per_hazard)
    slope = where(small, hazard * (1 / 3 - hazard * 0.125) - 0.5, (survives - share) * per_hazard)
    return survives, share, slope


@inlined
def _race(
    races: Races, block: int, style: int, angle: int, channels: np.ndarray, flight: np.ndarray
) -> tuple[Simd, tuple[Simd, ...], Simd, Simd]:
    """The target's chance of winning it, and the slopes of that: by each of the channels up to
    `HEIGHT_COST`, by the log pace, and by the log of its error.

    From the last node to the first, so that the slopes can be carried along.
    """
    target, end = races.first_player[block], races.first_player[block + 1]
    wins = by_sigma = by_lam = by_theirs = by_reaction = by_opponents = full(0)
    by_height = by_pace = by_error = full(0)
    for node in range(NODES - 1, -1, -1):
        at = node * _STATES
        time, sharpness = load(flight, at + _TIME), load(flight, at + _SHARPNESS)
        ready = time - load(channels, REACTION)
        in_time, margin = _in_time(races, target, angle, node, ready, sharpness)
        ready = time - load(channels, REACTION_OPPONENT)
        theirs = density = moment = full(0)
        for opponent in range(target + 1, end):
            there, its_margin = _in_time(races, opponent, angle, node, ready, sharpness)
            theirs += there
            density += there * (1 - there)
            moment += there * (1 - there) * its_margin
        our_rate, their_rate = load(flight, at + _OURS), load(flight, at + _THEIRS)
        ours, theirs = our_rate * in_time, their_rate * theirs
        survives, share, slope = _taken(ours + theirs)
        per_theirs = slope * ours - survives * wins
        per_ours = per_theirs + share
        wins = share * ours + survives * wins

        our_slope, their_slope = per_ours * ours * (1 - in_time), per_theirs * their_rate * density
        by_rates = per_ours * ours + per_theirs * theirs
        by_spread = 0 - our_slope * margin - per_theirs * their_rate * moment
        by_lateness = by_spread * load(flight, at + _FROM_PACE)
        by_sigma = survives * by_sigma + by_spread - by_lateness
        by_error = survives * by_error + by_lateness
        by_lam = survives * by_lam + per_ours * ours
        by_theirs = survives * by_theirs + per_theirs * theirs
        by_reaction = survives * by_reaction - our_slope * sharpness
        by_opponents = survives * by_opponents - their_slope * sharpness
        by_time = (our_slope + their_slope) * sharpness * time
        by_pace = survives * by_pace - by_time - by_rates - by_lateness
        height = load(races.nodes, (block * NODES + node) * NODE_FIELDS + HEIGHT)
        by_height = survives * by_height - by_rates * height * style
    by_race = by_sigma, by_lam, by_theirs, by_reaction, by_opponents, by_height
    return wins, by_race, by_pace, by_error


@inlined
def _block(
    races: Races, block: int, player: int, style: int, channels: np.ndarray
) -> tuple[Simd, Simd, Simd, Simd]:
    """An opponent's chance of a block, and its log's slopes by the reach, position and aim.

    It is Gaussian in the distance from the line. Errors in the place and in the aim widen it, and
    lower it in proportion.
    """
    at = player * PLAYER_FIELDS
    along, across = load(races.players, at + ALONG), load(races.players, at + ACROSS)
    reach = exp(2 * load(channels, LOG_REACH))
    place = exp(2 * load(channels, LOG_POSITION_ERROR)) * load(races.options, 2 * block + TRACKED)
    aim = exp(2 * load(channels, LOG_AIM_ERROR)) * along * along
    precision = 1 / (reach + place + aim)
    z2 = across * across * precision
    chance = exp(load(channels, LOG_BLOCK) - 0.5 * z2) * sqrt(reach * precision)
    by_variance = (z2 - 1) * precision
    exposed = load(races.players, at + EXPOSED + style)
    return chance * exposed, 1 + by_variance * reach, by_variance * place, by_variance * aim


@inlined
def _weights(races: Races, block: int, channels: np.ndarray) -> tuple[Simd, Simd, Simd]:
    """The chances of a clean kick, of a lofted one, and of one that goes to either side."""
    aside = load(races.options, 2 * block + ASIDE)
    # These weights give the three angles the variance of the error in aim.
    astray = minimum(exp(2 * load(channels, LOG_AIM_ERROR)) / (aside * aside), 1)
    return logistic(0 - load(channels, MISKICK)), logistic(load(channels, LOFT)), astray


@inlined
def _arrival(
    races: Races,
    block: int,
    channels: np.ndarray,
    flight: np.ndarray,
    slopes: np.ndarray,
    sloped: bool,
) -> Simd:
    clean, lofted, astray = _weights(races, block, channels)
    arrives = full(0)
    for style in range(STYLES):
        free, by_block, by_reach, by_place, by_aim = full(1), full(0), full(0), full(0), full(0)
        for opponent in range(races.first_player[block] + 1, races.first_player[block + 1]):
            chance, reach, place, aim = _block(races, block, opponent, style, channels)
            odds = chance / (1 - chance)
            free *= 1 - chance
            by_block, by_reach = by_block - odds, by_reach - odds * reach
            by_place, by_aim = by_place - odds * place, by_aim - odds * aim
        _fly(races, block, style, channels, flight)
        struck, its_part = clean * free * (lofted if style else 1 - lofted), full(0)
        for angle in range(ANGLES):
            wins, by_race, by_pace, by_error = _race(races, block, style, angle, channels, flight)
            weight = struck * (1 - astray if angle == 1 else 0.5 * astray)
            its_part += weight * wins
            if sloped:
                for channel in range(HEIGHT_COST + 1):
                    add_to(slopes, channel, weight * by_race[channel])
                add_to(slopes, LOG_PACE + style, weight * by_pace)
                add_to(slopes, LOG_PACE_ERROR, weight * by_error)
                moved = where(astray <= 0.99999, astray, 0) * (-2 if angle == 1 else 1)
                add_to(slopes, LOG_AIM_ERROR, struck * moved * wins)
        arrives += its_part
        if sloped:
            add_to(slopes, LOFT, its_part * (style - lofted))
            add_to(slopes, MISKICK, its_part * (clean - 1))
            add_to(slopes, LOG_BLOCK, its_part * by_block)
            add_to(slopes, LOG_REACH, its_part * by_reach)
            add_to(slopes, LOG_POSITION_ERROR, its_part * by_place)
            add_to(slopes, LOG_AIM_ERROR, its_part * by_aim)
    return arrives


@inlined
def _scratch() -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    by_channel = np.empty((2, CHANNELS, WIDTH), np.float32)
    return by_channel[0], np.empty((NODES, _STATES, WIDTH), np.float32), by_channel[1]


@kernel
def arrivals(races: Races, draws: np.ndarray) -> np.ndarray:
    """By (draw of the coefficients, option), the chance that the pass arrives."""
    blocks, (channels, flight, slopes) = len(races.nodes), _scratch()
    chances = np.empty((len(draws), blocks * WIDTH), np.float32)
    for block in range(blocks):
        for draw in range(len(draws)):
            _set_channels(races, block, draws[draw], channels)
            arrives = _arrival(races, block, channels, flight, slopes, False)
            store(chances, draw * blocks + block, arrives)
    return chances


@kernel
def arrivals_and_jacobian(coefficients: np.ndarray, *data: Any) -> tuple[np.ndarray, np.ndarray]:
    """Each option's chance, and the derivatives of those by (coefficient, option).

    `data` is the arrays of `Races`: an Op's inputs are arrays.
    """
    plain = np.ascontiguousarray  # PyTensor doesn't promise it, and `load` needs it
    first, options, nodes, players, times, features, acts_on = data
    races = Races(
        first, plain(options), plain(nodes), plain(players), plain(times), plain(features), acts_on
    )
    blocks, (channels, flight, slopes) = len(nodes), _scratch()
    chances = np.empty(blocks * WIDTH, np.float32)
    jacobian = np.empty((len(coefficients), blocks * WIDTH), np.float32)
    for block in range(blocks):
        _set_channels(races, block, coefficients, channels)
        slopes[:] = 0
        store(chances, block, _arrival(races, block, channels, flight, slopes, True))
        for term in range(len(coefficients)):
            feature = load(races.features, block * len(coefficients) + term)
            store(jacobian, term * blocks + block, feature * load(slopes, acts_on[term]))
    return chances, jacobian


@kernel
def interceptions(races: Races, coefficients: np.ndarray) -> np.ndarray:
    """By (player, lane), the chance that an opponent blocks the pass or wins the race for it."""
    channels, flight, _ = _scratch()
    shares = np.zeros((len(races.players), WIDTH), np.float32)
    rates = np.empty_like(shares)
    for block in range(len(races.nodes)):
        target, end = races.first_player[block], races.first_player[block + 1]
        _set_channels(races, block, coefficients, channels)
        clean, lofted, astray = _weights(races, block, channels)
        for style in range(STYLES):
            struck = clean * (lofted if style else 1 - lofted)
            free, blocks = full(1), full(1e-12)
            for opponent in range(target + 1, end):
                store(rates, opponent, _block(races, block, opponent, style, channels)[0])
                free, blocks = free * (1 - load(rates, opponent)), blocks + load(rates, opponent)
            for opponent in range(target + 1, end):
                add_to(shares, opponent, struck * (1 - free) * load(rates, opponent) / blocks)
            _fly(races, block, style, channels, flight)
            for angle in range(ANGLES):
                loose = struck * free * (1 - astray if angle == 1 else 0.5 * astray)
                for node in range(NODES):
                    at, hazard = node * _STATES, full(0)
                    time, sharpness = load(flight, at + _TIME), load(flight, at + _SHARPNESS)
                    for player in range(target, end):
                        side = int(player > target)
                        ready = time - load(channels, REACTION + side)
                        there = _in_time(races, player, angle, node, ready, sharpness)[0]
                        store(rates, player, there * load(flight, at + _OURS + side))
                        hazard += load(rates, player)
                    survives, share, _ = _taken(hazard)
                    for opponent in range(target + 1, end):
                        add_to(shares, opponent, loose * share * load(rates, opponent))
                    loose *= survives
    return shares
