"""The search for the kick that is likeliest to reach each team-mate (the paper's section 6.2).

A kick is (direction, speed, vz). Every trial gives all the players' chances at once, so one spread
of first guesses serves all of a pass's targets. The best ground and lofted guesses for each target
are then improved by compass search, with a whole batch's trials in each call of the integrator.
"""

from dataclasses import dataclass, replace
from itertools import product

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from bayesfoot.data.kicks.reading import Kicks
from bayesfoot.errors import InputError
from bayesfoot.inference.intervals import estimate
from bayesfoot.passing.measures.value.model import StateValue
from bayesfoot.passing.measures.value.table import struck_stakes
from bayesfoot.passing.models.meant.lanes import Lanes
from bayesfoot.passing.models.meant.model import MeantPosterior
from bayesfoot.passing.models.meant.terms import TAILS
from bayesfoot.passing.models.struck.model import StruckPosterior
from bayesfoot.passing.situations import TEAMMATE, Scenes, Situations, offside

DIRECTION, SPEED, VZ = range(3)
FIRST_STEP = np.array([0.08, 2.5, 1.6])
HALVINGS, MOST_ROUNDS = 4, 24
STARTS = 2  # for each target, on the ground and again in the air
TOLERANCE = 4e-3  # of the mesh, in trials
SEARCH_DRAWS = 100
# Equally likely errors in (direction, pace), in units of their scales.
_ERRORS = np.stack(
    np.meshgrid(*(stdtrit(TAILS, (np.arange(n) + 0.5) / n) for n in (7, 3)))
).reshape(2, -1)


@dataclass(frozen=True)
class Trials:
    """Kicks to try in some situations, under one set of parameters."""

    posterior: StruckPosterior
    situations: Situations
    by_foot: np.ndarray  # (passes,)

    def kicked(self, passes: np.ndarray, kicks: np.ndarray) -> Situations:
        """These passes, with the ball sent as `kicks` say. It has still to face blocks."""
        taken = self.situations.take(passes)
        direction, speed, vz = kicks.T
        velocity = np.column_stack([speed * np.cos(direction), speed * np.sin(direction), vz])
        launch = np.hstack([taken.launch[:, :3], velocity])
        return replace(taken, launch=launch, is_searched=np.ones(len(taken), bool))

    def place_of(self, targets: np.ndarray, tried: Situations) -> np.ndarray:
        """Each target's row in `tried`, which holds one copy of the pass for each."""
        return tried.first_player[:-1] + self.situations.slot[targets]

    def everyones_chances(self, tried: Situations) -> np.ndarray:
        """What the search maximises, on a coarser mesh than answers have."""
        coarse = self.posterior.model.variant.resolution._replace(tolerance=TOLERANCE)
        return self.posterior.chances(tried, coarse).received[0]

    def chances(self, targets: np.ndarray, kicks: np.ndarray) -> np.ndarray:
        tried = self.kicked(self.situations.kick[targets], kicks)
        return self.everyones_chances(tried)[self.place_of(targets, tried)]

    def within_limits(self, passes: np.ndarray, kicks: np.ndarray) -> np.ndarray:
        """The nearest kicks like those that the model was fitted on. A ground pass stays one."""
        limits, lofted = self.posterior.model.spec.constants, kicks[:, VZ] > 0
        least, most = np.where(lofted[:, None], limits["lofted_speed"], limits["ground_speed"]).T
        most = np.where(self.by_foot[passes], most, np.minimum(most, limits["fastest_header"]))
        vz = np.where(lofted, kicks[:, VZ].clip(*limits["lofted_vz"]), 0)
        return np.column_stack([kicks[:, DIRECTION], kicks[:, SPEED].clip(least, most), vz])


def best_kicks(trials: Trials, targets: np.ndarray) -> np.ndarray:
    """A kick for each target, who is a row of the situations' players."""
    owner, kicks, chance = _starts(trials, targets)
    step = np.ones(len(kicks))
    moves = np.vstack([np.eye(3), -np.eye(3)]) * FIRST_STEP
    for _ in range(MOST_ROUNDS):
        leader = np.zeros(len(targets))
        np.maximum.at(leader, owner, chance)
        # A start that trails by more than its steps could still win is given up.
        live = np.flatnonzero((step > 0.5**HALVINGS) & (chance > leader[owner] - 0.2 * step))
        if not len(live):
            break
        start = np.repeat(live, len(moves))
        nearby = kicks[start] + np.tile(moves, (len(live), 1)) * step[start, None]
        nearby[:, VZ] *= kicks[start, VZ] > 0
        nearby = trials.within_limits(trials.situations.kick[targets[owner[start]]], nearby)
        found, is_new = np.zeros(len(start)), (nearby != kicks[start]).any(axis=1)
        found[is_new] = trials.chances(targets[owner[start[is_new]]], nearby[is_new])
        best = found.reshape(len(live), -1).argmax(axis=1) + len(moves) * np.arange(len(live))
        gain = found[best] - chance[live]
        improved, better = live[gain > 0], best[gain > 0]
        kicks[improved], chance[improved] = nearby[better], found[better]
        step[live[gain < 1e-3]] /= 2
    order = np.lexsort([-chance, owner])
    return kicks[order[np.searchsorted(owner[order], np.arange(len(targets)))]]


def _starts(trials: Trials, targets: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The best first guesses: whose each is, as a place in `targets`, the kick, and its chance."""
    s = trials.situations
    guesses = _guesses(s, targets)
    passes = np.repeat(s.kick[targets], guesses.shape[1])
    guesses = trials.within_limits(passes, guesses.reshape(-1, 3))
    tried = trials.kicked(passes, guesses)
    everyone = trials.everyones_chances(tried)
    starts = []
    for number, target in enumerate(targets):
        own = np.flatnonzero(passes == s.kick[target])
        chances = everyone[tried.first_player[own] + s.slot[target]]
        for is_kind in (guesses[own, VZ] == 0, guesses[own, VZ] > 0):
            for _ in range(STARTS):
                best = np.argmax(chances * is_kind)
                starts.append((number, guesses[own[best]], chances[best]))
                # The next start should be another idea, and not this one's neighbour.
                apart = abs(guesses[own] - guesses[own[best]]) / FIRST_STEP
                is_kind = is_kind & (apart.max(axis=1) > 2)
    owner, kicks, chance = (np.array(column) for column in zip(*starts, strict=True))
    return owner, kicks, chance


def _guesses(s: Situations, targets: np.ndarray) -> np.ndarray:
    """(targets, guesses, 3): to feet, into the run, and to either side, in several ways."""
    offset = s.players[targets, :2] - s.launch[s.kick[targets], :2]
    guesses = []
    for lead, aside in ((0.4, 0), (1.5, 0), (1, 3.5), (1, -3.5), (1, 8), (1, -8)):
        aim = offset + lead * s.players[targets, 2:]
        distance = np.hypot(*aim.T)
        direction = np.arctan2(aim[:, 1], aim[:, 0]) + np.arctan2(aside, distance)
        ways = [(speed + 0 * distance, 0.0) for speed in (5, 9, 13, 18)]
        for vz, beyond in product((3.5, 7.0, 10.5), (0, 6)):
            ways.append((1.15 * (distance + beyond) / (0.8 + 0.15 * vz), vz))
        guesses += [np.column_stack([direction, speed, vz + 0 * speed]) for speed, vz in ways]
    return np.stack(guesses, axis=1)


def for_options(posterior: StruckPosterior) -> StruckPosterior:
    """Fewer draws, and a pitch with edges, which `paper` lacks and a search would exploit."""
    spec = posterior.model.spec
    for name in ("ground_speed", "lofted_speed", "lofted_vz"):
        if len(limits := spec.constants[name]) != 2 or limits[0] > limits[1]:
            raise InputError(f"Model {spec.name}: {name} must be [least, most], not {limits}.")
    bounded = replace(spec, constants={"line_margin": 0.0, **spec.constants})
    every = max(1, len(posterior.values["sigma"]) // SEARCH_DRAWS)
    values = {name: draws[::every] for name, draws in posterior.values.items()}
    return StruckPosterior(replace(posterior.model, spec=bounded), values)


def trials_of(kicks: Kicks, posterior: StruckPosterior) -> tuple[Trials, np.ndarray]:
    """The search's setting, and the rows of the team-mates who may be passed to."""
    situations, passes = Situations.of(kicks), kicks.passes
    by_foot = ~(passes["header"] | passes["type"].eq("throw_in")).to_numpy(bool)
    targets = np.flatnonzero((situations.side == TEAMMATE) & ~offside(kicks))
    return Trials(posterior.mean(), situations, by_foot), targets


def best_kick_table(
    kicks: Kicks, struck: StruckPosterior, meant: MeantPosterior, f: StateValue, interval: float
) -> pd.DataFrame:
    """A row for each team-mate who is onside."""
    posterior = for_options(struck)
    trials, targets = trials_of(kicks, posterior)
    best = best_kicks(trials, targets)
    ideal = trials.kicked(trials.situations.kick[targets], best)
    received = posterior.chances(ideal).received[:, trials.place_of(targets, ideal)]

    lanes = Lanes.of(Scenes.of(kicks))
    scales = meant.kick_errors(lanes.take(np.searchsorted(lanes.row, targets)))
    aside, harder = (np.outer(scale, errors) for scale, errors in zip(scales, _ERRORS, strict=True))
    direction, speed, vz = best.T[..., None]
    tries = np.stack([direction + aside, speed * np.exp(harder), vz * np.exp(harder)], axis=-1)
    each = np.repeat(targets, _ERRORS.shape[1])
    cloud = trials.kicked(trials.situations.kick[each], tries.reshape(-1, 3))
    reached = trials.posterior.chances(cloud).received[0, trials.place_of(each, cloud)]
    reached = reached.reshape(len(targets), -1)
    mean, spread = reached.mean(axis=1), reached.std(axis=1)
    launch = pd.DataFrame(ideal.launch[:, 3:], columns=["vx", "vy", "vz"])
    return launch.assign(
        **estimate("p", received, interval),
        p_poor=(mean - spread).clip(0),
        p_good=(mean + spread).clip(max=1),
        **estimate("value", struck_stakes(f, posterior, ideal).value, interval),
    )
