"""A pass as meant, one number at a time, with every opponent: written apart from the kernel."""

from math import exp, expm1, hypot, pi, sqrt

import numpy as np
from run_times import intercept_times

from bayesfoot.passing.models.meant.terms import TERMS, features
from bayesfoot.physics.meant import CHANNELS
from bayesfoot.physics.player import MotionLimits

DRAG, RISE, LIMITS = 0.0138, 0.1, MotionLimits(6.5, 7.0)


def laid_out(lanes, option, coefficients, split=1):
    """The arguments of `wins` for one lane. Each of the model's nodes is `split` into as many."""
    s, length = lanes.scenes, float(lanes.length[option])
    heading, ball, flag = lanes.heading[option], s.ball[option], s.corner_flag[option]
    slot, there = lanes.slot[option], s.opponents.row[option] >= 0
    places = np.append(s.teammates.place[option, slot], s.opponents.place[option, there])
    speeds = np.append(s.teammates.velocity[option, slot], s.opponents.velocity[option, there])
    places, speeds = (places - ball) / heading, speeds / heading

    around = 1.5 + 0.1 * length
    short = min(around, 0.4 * length)
    edges = [*np.linspace(0, length - short, 7), length - short / 2, length]
    edges += [length + beyond * around for beyond in (0.5, 1.1, 2, 3.5)]
    edges = np.interp(np.linspace(0, 12, 12 * split + 1), range(13), edges)
    metres = (edges[1:] + edges[:-1]) / 2
    spots = ball + heading * metres
    inside = np.minimum(flag.real - abs(spots.real), flag.imag - abs(spots.imag))
    in_play = np.where(metres < length, 1, 1 / (1 + np.exp(-1 - inside / 1.5)))
    in_play *= np.exp(-lanes.off_pitch[option] * np.maximum(-inside, 0))

    aside = min(0.3 * (length / 15) ** -0.3, 0.5)
    offsets = np.outer(np.exp(1j * aside * np.arange(-1, 2)), metres)[..., None] - places
    running = np.broadcast_to(speeds, offsets.shape)
    pairs = (np.column_stack([z.real.ravel(), z.imag.ravel()]) for z in (offsets, running))
    times = intercept_times(*pairs, LIMITS).reshape(offsets.shape).astype(float)

    channels = np.zeros(CHANNELS)
    terms = features(lanes.take(np.array([option])))[0] * coefficients
    np.add.at(channels, [term.channel for term in TERMS.values()], terms)
    passing = (places + speeds * np.clip(places.real / 12, 0, 0.5))[1:].astype(complex)
    return channels, length, aside, bool(s.is_typed[option]), edges, in_play, times, passing


def wins(channels, length, aside, is_typed, edges, in_play, times, passing):
    """The target's chance of winning the ball. Numba can compile it as it is."""
    sigma, lam, lam_opponent = exp(channels[0]), exp(channels[1]), exp(channels[2])
    reaction, reaction_opponent, height_cost = channels[3], channels[4], channels[5]
    pace_error, aim_error = exp(channels[8]), exp(channels[9])
    block, reach, position_error = exp(channels[12]), exp(channels[13]), exp(channels[14])

    def logistic(x):
        return 1 / (1 + exp(min(-x, 700)))

    def height(metres):
        flown = metres / (length + 1)
        return min(max(4 * RISE * length * flown * (1 - flown), 0.0), 4.0)

    def seconds(metres, pace):
        return expm1(DRAG * metres) / (DRAG * pace)

    astray, total = min((aim_error / aside) ** 2, 1.0), 0.0
    for lofted in (0, 1):
        weight, pace = logistic(channels[10] * (2 * lofted - 1)), exp(channels[6 + lofted])
        for place in passing:
            doubt = hypot(0.0 if is_typed else position_error, aim_error * max(place.real, 0.0))
            width = hypot(reach, doubt)
            chance = block * reach / width * exp(-((place.imag / width) ** 2) / 2)
            chance *= logistic(place.real / 0.5) * logistic((length - place.real) / 0.7)
            weight *= 1 - chance / (1 + (lofted * height(place.real) / 1.7) ** 4)
        for angle in range(3):
            loose = weight * (1 - astray if angle == 1 else astray / 2)
            for node in range(len(in_play)):
                metres = (edges[node] + edges[node + 1]) / 2
                time = seconds(metres, pace)
                scale = sqrt(3) / pi * hypot(sigma, pace_error * time)
                dwell = seconds(edges[node + 1], pace) - seconds(edges[node], pace)
                dwell *= in_play[node] * exp(-height_cost * lofted * height(metres))
                ours = lam * logistic((time - reaction - times[angle, node, 0]) / scale)
                rate = ours + 1e-300
                for other in range(1, times.shape[2]):
                    spare = time - reaction_opponent - times[angle, node, other]
                    rate += lam_opponent * logistic(spare / scale)
                total -= loose * expm1(-rate * dwell) * ours / rate
                loose *= exp(-rate * dwell)
    return total * logistic(-channels[11])
