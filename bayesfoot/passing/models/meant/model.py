"""The family `meant`: draws of its parameters, and what they say of passes and of options."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar, NamedTuple

import numpy as np
import pandas as pd
import xarray as xr
from scipy import sparse

from bayesfoot.data.kicks.reading import Kicks
from bayesfoot.inference.draws import Draws
from bayesfoot.passing.models.meant import choices, terms
from bayesfoot.passing.models.meant.lanes import Lanes
from bayesfoot.passing.models.meant.races import PreparedLanes, prepare
from bayesfoot.passing.models.meant.targets import inferred_targets, meant_lanes, stated_targets
from bayesfoot.passing.models.protocol import (
    Chances,
    Groups,
    PassModel,
    PassPosterior,
    as_group,
    in_batches,
    in_metres,
)
from bayesfoot.passing.position_error import JITTERS
from bayesfoot.passing.situations import Scenes, contenders, offside

_GRAVITY = 9.8
_BATCH = 1024  # passes
_REACH_OF_CHOICE = 10.0  # m: before a fit, a target's chance falls by e in each such length


class Fates(NamedTuple):
    """What becomes of the pass down each lane. Places are complex, x + iy."""

    arrives: np.ndarray  # (draws, options): with any team-mate
    receiver: np.ndarray  # (options, team-mates' slots), given that it arrives
    winner: np.ndarray  # (options, opponents' slots and then out), given that it doesn't
    received_at: np.ndarray  # as `receiver`
    lost_at: np.ndarray  # as `winner`; the last is where the ball leaves the pitch


@dataclass(frozen=True)
class MeantPosterior(PassPosterior):
    """`weights` are those of each of `choices`. They are fitted last, and until then are empty."""

    weights: Mapping[str, np.ndarray]

    @cached_property
    def coefficients(self) -> np.ndarray:
        return terms.coefficients(self.values, np)

    def prepare(self, lanes: Lanes) -> PreparedLanes:
        return prepare(lanes, self.model.spec.constants)

    def arrives(self, prepared: PreparedLanes) -> np.ndarray:
        """By (draw, option)."""
        won = prepared.arrivals(self.coefficients)
        return terms.with_second_balls(won, self.values, prepared.is_tracked, np)

    def fates(self, lanes: Lanes) -> Fates:
        prepared = self.prepare(lanes)
        receiver = choices.who_receives(lanes).chances(self.weights["receiver"])
        winner = self.who_wins_it(lanes, prepared).chances(self.weights["winner"])
        mates, opponents = lanes.scenes.teammates, lanes.scenes.opponents
        is_target = np.arange(mates.row.shape[1]) == lanes.slot[:, None]
        received_at = np.where(is_target, lanes.aim[:, None], mates.soon)
        lost_at = np.column_stack([opponents.soon, lanes.way_out])
        return Fates(self.arrives(prepared), receiver, winner, received_at, lost_at)

    def choice(self, kicks: Kicks, lanes: Lanes) -> np.ndarray:
        """The chance that a player picks each lane, of those to all the team-mates of `kicks`."""
        by_slot = self.whom_it_is_for(kicks, lanes).chances(self.weights["target"])
        return by_slot[lanes.kick, lanes.slot]

    def targets(self, kicks: Kicks, scenes: Scenes, *, hindsight: bool = False) -> np.ndarray:
        """By (pass, slot), the chance that the pass was meant for that team-mate."""
        shares = stated_targets(kicks, scenes, hindsight=hindsight)
        has_teammates = (scenes.teammates.row >= 0).any(axis=1)
        if len(unstated := np.flatnonzero(~shares.any(axis=1) & has_teammates)):
            some = kicks.take(unstated)
            lanes = Lanes.of(Scenes.of(some))
            log_choice = -lanes.length / _REACH_OF_CHOICE
            if self.weights:
                log_choice = np.log(self.choice(some, lanes) + 1e-12)
            found = inferred_targets(some, lanes, log_choice, self.coefficients.mean(axis=0))
            shares[unstated, : found.shape[1]] = found
        return shares

    def lanes(self, kicks: Kicks) -> tuple[Lanes, np.ndarray]:
        """The lanes that the passes may have been meant for, with the chance of each."""
        scenes = Scenes.of(kicks)
        return meant_lanes(kicks, scenes, self.targets(kicks, scenes))

    def chances(self, kicks: Kicks) -> Chances:
        return self._chances(kicks, *self.lanes(kicks))

    def chances_and_jitters(self, kicks: Kicks, metres: float) -> tuple[Chances, Chances]:
        lanes, share = self.lanes(kicks)
        moved = self.mean()._chances(kicks, lanes.jittered(metres), share, JITTERS)
        return self._chances(kicks, lanes, share), moved

    def _chances(self, kicks: Kicks, lanes: Lanes, share: np.ndarray, copies: int = 1) -> Chances:
        """`lanes` may hold several copies of each lane, which then come back as rows."""
        fates, players, kick = self.fates(lanes), len(contenders(kicks)), lanes.kick[:, None]
        copy, share = np.arange(copies).repeat(len(share)), np.tile(share, copies)
        arrives, fails = (x * share.astype(np.float32) for x in (fates.arrives, 1 - fates.arrives))

        def onto(draws: np.ndarray, columns: np.ndarray, parts: Any, size: int) -> np.ndarray:
            """Shares each option's draws out among its columns, but for those that are −1."""
            option, slot = np.nonzero(columns >= 0)
            places = option, columns[option, slot] + size * copy[option]
            matrix = sparse.csr_array((parts[option, slot], places), (len(lanes), size * copies))
            return (draws @ matrix).reshape(-1, size)

        return Chances(
            onto(arrives, lanes.scenes.teammates.row, fates.receiver, players)
            + onto(fails, lanes.scenes.opponents.row, fates.winner, players),
            onto(fails, kick, fates.winner[:, -1:], len(kicks)),
            onto(arrives, kick, np.ones_like(kick, np.float32), len(kicks)),
        )

    def usual_kicks(self, lanes: Lanes) -> np.ndarray:
        """By option, `vx, vy, vz` in the style that most players would use."""
        table, mean = terms.features(lanes), self.coefficients.mean(axis=0)
        is_lofted = terms.UsualKick.of(table, False, mean).log_odds_of_loft > 0
        velocity = np.exp(terms.UsualKick.of(table, is_lofted, mean).log_pace) * lanes.heading
        peak = self.model.spec.constants["lofted_rise"] * lanes.length
        rise = np.sqrt(2 * _GRAVITY * peak) * is_lofted
        return np.column_stack([velocity.real, velocity.imag, rise])

    def kick_errors(self, lanes: Lanes) -> tuple[np.ndarray, np.ndarray]:
        """By option, the spread of the direction in radians, and of the pace as a share of it."""
        usual = terms.UsualKick.of(terms.features(lanes), False, self.coefficients.mean(axis=0))
        return np.exp(usual.log_aim_error), np.exp(usual.log_pace_error)

    def whom_it_is_for(self, kicks: Kicks, lanes: Lanes) -> choices.Question:
        arrives = self.mean().arrives(self.prepare(lanes))[0]
        return choices.whom_it_is_for(lanes, arrives, offside(kicks)[lanes.row], len(kicks))

    def who_wins_it(self, lanes: Lanes, prepared: PreparedLanes) -> choices.Question:
        mean = self.coefficients.mean(axis=0)
        won = prepared.arrivals(mean[None])[0]
        return choices.who_wins_it(lanes, prepared.interceptions(mean), won)


@dataclass(frozen=True)
class MeantModel(PassModel):
    likelihood = "bayesfoot.passing.models.meant.likelihood"
    sampler: ClassVar = {"draws": 750, "tune": 100, "target_accept": 0.8}
    draws = 250  # half of a struck ball's, so that a table with both repeats each of these once
    needs_receiver, unread = False, ("player_id",)
    glossary = terms.GLOSSARY

    def posterior(self, draws: Draws, rng: np.random.Generator, groups: Groups) -> MeantPosterior:
        question, weight = (groups["choices"][name].to_numpy() for name in ("question", "weight"))
        weights = {name: weight[question == name] for name in np.unique(question)}
        return MeantPosterior(self, {name: draws[name] for name in self.spec.priors}, weights)

    def measures(self, kicks: Kicks, fit: xr.DataTree) -> dict[str, pd.Categorical]:
        scenes = Scenes.of(kicks)
        likeliest = self.targets(kicks, scenes).argmax(axis=1)
        lanes = Lanes.of(scenes, np.arange(scenes.teammates.row.shape[1]) == likeliest[:, None])
        opponents = scenes.opponents.place
        way = pd.cut(lanes.heading.real, [-2, -0.5, 0.5, 2], labels=["back", "square", "forward"])
        third = (scenes.ball.real / scenes.corner_flag.real).clip(-1, 1)
        kind = np.where(scenes.has_velocities, "with velocities", "freeze frames")

        def room(places: np.ndarray, *edges: float) -> pd.Categorical:
            return in_metres(abs(opponents - places).min(axis=1), *edges)

        return {
            "length": in_metres(lanes.length, 10, 15, 20, 30, 45),
            "direction": way,
            "third": pd.cut(third, [-2, -1 / 3, 1 / 3, 2], labels=["own", "middle", "final"]),
            "pressure on the passer": room(scenes.ball[:, None], 2, 4, 8),
            "pressure on the target": room(lanes.aim[:, None], 2, 4, 8),
            "nearest opponent to the lane": room(lanes.nearest(opponents), 0.5, 1, 2, 4),
            "data": pd.Categorical(kind),
        }

    def targets(self, kicks: Kicks, scenes: Scenes) -> np.ndarray:
        """For fitting: by (pass, slot). What isn't stated follows from the priors' usual kick."""
        medians = {name: one.distribution.median()[None] for name, one in self.spec.priors.items()}
        return MeantPosterior(self, medians, {}).targets(kicks, scenes, hindsight=True)

    def own_groups(self, draws: Draws, kicks: Kicks) -> Groups:
        """`choices` has, by `term`, its `question`, and its `weight` with the `sd` of that."""
        race, tables = MeantPosterior(self, draws, {}), []
        cases = in_batches(lambda rows: self._cases(race, kicks.take(rows)), len(kicks), _BATCH)
        batches = list(cases)
        for name in batches[0]:
            questions, chosen = zip(*(batch[name] for batch in batches), strict=True)
            names, features, is_there = zip(*questions, strict=True)
            question = choices.Question(names[0], _stacked(features), _stacked(is_there))
            prior_sd = self.spec.constants["choice_prior_sd"]
            found = question.fit(_stacked(chosen).astype(np.float32), prior_sd)
            columns = {"question": name, "name": names[0], "weight": found.mode, "sd": found.sd}
            tables.append(pd.DataFrame(columns))
        return {"choices": as_group(pd.concat(tables), "term")}

    def _cases(self, race: MeantPosterior, kicks: Kicks) -> dict[str, tuple]:
        """Each question's cases whose answer is known, with that answer."""
        scenes, received = Scenes.of(kicks), np.append(contenders(kicks)["received"], False)
        shares = self.targets(kicks, scenes)
        played = Lanes.of(scenes, shares >= np.maximum(shares.max(axis=1, keepdims=True), 0.5))
        went_out = (kicks.passes["outcome"] == "out").to_numpy()[played.kick]
        # A target who is known only as the receiver says nothing of how often that is so.
        is_stated = stated_targets(kicks, scenes)[played.kick].any(axis=1)
        for_target = shares / shares.sum(axis=1, keepdims=True)
        for_receiver = received[played.scenes.teammates.row] & is_stated[:, None]
        for_winner = np.column_stack([received[played.scenes.opponents.row], went_out])
        return {
            "target": race.whom_it_is_for(kicks, Lanes.of(scenes)).answered(for_target),
            "receiver": choices.who_receives(played).answered(for_receiver),
            "winner": race.who_wins_it(played, race.prepare(played)).answered(for_winner),
        }


def _stacked(parts: Any) -> np.ndarray:
    """Cases from batches that may have different numbers of candidates."""
    most = max(part.shape[1] for part in parts)
    return np.concatenate(
        [np.pad(p, [(0, 0), (0, most - p.shape[1]), *[(0, 0)] * (p.ndim - 2)]) for p in parts]
    )
