"""`paper` and `extended`: from situations and parameters to the chances of a struck ball.

Fitting and predicting both go through `StruckModel`, one with PyTensor and the other with NumPy.

`extended` adds terms to the paper. A term is a parameter times a feature of the ball's state, added
to one or both sides' log λ, lead or log σ. A model has the terms for which its file has a prior.
"""

import logging
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any, ClassVar, NamedTuple

import numpy as np
import pandas as pd
import xarray as xr

from bayesfoot.data.kicks.reading import Kicks
from bayesfoot.inference.draws import Draws, flat_draws
from bayesfoot.passing.models.protocol import (
    Chances,
    Groups,
    PassModel,
    PassPosterior,
    in_metres,
    summed,
)
from bayesfoot.passing.models.struck.blocks import Blocks
from bayesfoot.passing.position_error import JITTERS, errors_of
from bayesfoot.passing.situations import OPPONENT, OUT, TEAMMATE, Situations
from bayesfoot.physics.ball import Ball
from bayesfoot.physics.likelihood import receiver_probabilities
from bayesfoot.physics.mesh import Resolution
from bayesfoot.physics.player import MotionLimits
from bayesfoot.physics.quadrature import QuadratureGrid, plan_quadrature
from bayesfoot.physics.reception import (
    CHANNELS,
    GROUP,
    LOG_RATE,
    LOG_SIGMA,
    SIDE,
    Contest,
    Jitters,
    shares,
)
from bayesfoot.physics.simd import WIDTH
from bayesfoot.text import counted

log = logging.getLogger(__name__)

BOTH = (TEAMMATE, OPPONENT)
STRAYS = ((TEAMMATE, "stray_teammate"), (OPPONENT, "stray_opponent"), (OUT, "stray_out"))
# Real flights are not always as modelled, so a feature stops growing where the data thin out.
HIGHEST, LATEST, OLDEST = 4.0, 6.0, 1.0  # m, s, s
UNTIMED = "untimed"  # the group that marks a fit which takes every launch as measured
# Each parameter's unit and meaning.
GLOSSARY = {
    "sigma": ("s", "σ: how unsure the moment is at which a player can reach the ball"),
    "lam": ("per s", "λ: how quickly a player who is at the ball controls it"),
    "lam_opponent": ("per s", "The same for an opponent; lam is then a team-mate's"),
    "reaction": ("s", "Added to a team-mate's time to intercept; below 0, it is anticipation"),
    "reaction_opponent": ("s", "The same for an opponent"),
    "sigma_growth": ("", "σ grows with the time since the kick, to about this power"),
    "sigma_staleness": ("per s", "How fast log σ grows with the age of the tracking frame"),
    "height_cost": ("per m", "How fast log λ falls with the ball's height"),
    "loft_cost": ("", "How much a lofted ball slows a team-mate's control, even after it lands"),
    "loft_cost_opponent": ("", "The same for an opponent"),
    "forward_contest": ("", "How much higher an opponent's log λ is for a forward pass"),
    "stray_teammate": ("odds", "That the ball leaves its course and falls to some team-mate"),
    "stray_opponent": ("odds", "That it falls to some opponent"),
    "stray_out": ("odds", "That it goes out"),
    "stray_loft": ("", "How much more often a lofted ball is lost in those two ways"),
    "sd_match_sigma": ("", "How much σ differs between matches, as a share of itself"),
    "sd_match_lam": ("", "How much λ differs between matches, as a share of itself"),
}


@dataclass(frozen=True)
class Nodes:
    """The ball at the nodes of some passes. Each array has a row per chunk of nodes."""

    situations: Situations
    kick: np.ndarray
    time: np.ndarray
    distance: np.ndarray
    height: np.ndarray
    speed: np.ndarray

    def of_kick(self, by_pass: np.ndarray) -> np.ndarray:
        return by_pass[self.kick, None]


@dataclass(frozen=True)
class Term:
    channel: int
    sides: tuple[int, ...]
    feature: Callable[[Nodes], np.ndarray]


def loft(situations: Situations) -> np.ndarray:
    """log(1 + the height in metres that the kick would reach without drag)."""
    z, vz = situations.launch[:, 2].clip(0), situations.launch[:, 5].clip(0)
    return np.log1p(z + vz**2 / (2 * 9.8))


TERMS: dict[str, Term] = {
    # Errors in the kick and in the chase build up, so σ grows from its value at one second.
    "sigma_growth": Term(LOG_SIGMA, BOTH, lambda at: np.log((at.time.clip(0, LATEST) + 0.3) / 1.3)),
    # Positions that were carried forward from an earlier frame are less sure.
    "sigma_staleness": Term(
        LOG_SIGMA, BOTH, lambda at: at.of_kick(at.situations.frame_age.clip(0, OLDEST))
    ),
    "height_cost": Term(LOG_RATE, BOTH, lambda at: -at.height.clip(0, HIGHEST)),
    # A ball that has been in the air is still hard to bring down when it lands.
    "loft_cost": Term(LOG_RATE, (TEAMMATE,), lambda at: -at.of_kick(loft(at.situations))),
    "loft_cost_opponent": Term(LOG_RATE, (OPPONENT,), lambda at: -at.of_kick(loft(at.situations))),
    # Opponents face a forward pass and contest it; a back pass they mostly let go.
    "forward_contest": Term(
        LOG_RATE, (OPPONENT,), lambda at: at.of_kick(at.situations.heading[:, 0])
    ),
}


class Variant(NamedTuple):
    """How `paper` and `extended` differ, beyond the priors and constants in their files."""

    sides_differ: bool  # each side has its own λ
    names_receiver: bool  # it is fitted to who received the ball, and not only to which side did
    resolution: Resolution


# `extended`'s σ starts smaller and its team-mates are quicker, while a high ball is nobody's.
_EXTENDED_MESH = Resolution(tolerance=1e-3, scale=0.12, fast_rate=10.0, slow_rate=1.5, ceiling=1.8)
VARIANTS = {
    "paper": Variant(False, False, Resolution()),
    "extended": Variant(True, True, _EXTENDED_MESH),
}


class Prepared(NamedTuple):
    """Situations made ready for the integrator. Each player's group is the side."""

    grid: QuadratureGrid
    contest: Contest
    nodes: Nodes


@dataclass(frozen=True)
class StruckModel(PassModel):
    """A model of a ball that has been struck, and whose launch is known."""

    likelihood = "bayesfoot.passing.models.struck.likelihood"
    sampler: ClassVar = {"draws": 750, "tune": 100, "target_accept": 0.85}
    glossary = GLOSSARY

    # Fitting takes every launch as measured. A fit to passes with no `frame_age` goes on doing so.
    all_are_measured: bool = False

    @property
    def variant(self) -> Variant:
        return VARIANTS[self.spec.family]

    @property
    def parameters(self) -> list[str]:
        """Those of a typical match: all but the spreads between matches."""
        return [name for name in self.spec.priors if not name.startswith("sd_match_")]

    @property
    def terms(self) -> dict[str, Term]:
        return {name: term for name, term in TERMS.items() if name in self.spec.priors}

    @property
    def ball(self) -> Ball:
        c = self.spec.constants
        drag = c["air_density"] * c["drag_coefficient"] * c["ball_area"] / (2 * c["ball_mass"])
        return Ball(c["gravity"], drag)

    @property
    def limits(self) -> MotionLimits:
        return MotionLimits(self.spec.constants["v_max"], self.spec.constants["a_max"])

    def to_line(self, situations: Situations) -> np.ndarray:
        """How far each ball goes before it is out. Only a measured course has a margin of error."""
        if (margin := self.spec.constants.get("line_margin")) is None:
            return situations.to_line(np.inf)
        is_exact = situations.is_typed & (not self.all_are_measured)
        return situations.to_line(np.where(is_exact, 0.0, margin)[:, None])

    def prepare(self, situations: Situations, resolution: Resolution | None = None) -> Prepared:
        s = situations
        grid, states = plan_quadrature(
            s.launch,
            np.minimum(self.to_line(s), s.cut),
            s.players,
            s.first_player,
            self.ball,
            self.limits,
            resolution or self.variant.resolution,
        )
        kick = np.repeat(np.arange(len(s)), np.diff(grid.first_chunk))
        nodes = Nodes(s, kick, *states.transpose(1, 0, 2))
        features, slots = np.empty((len(kick), len(self.terms), WIDTH), np.float32), []
        for number, term in enumerate(self.terms.values()):
            features[:, number] = term.feature(nodes)
            slots += [(side * CHANNELS + term.channel, number) for side in term.sides]
        players = np.zeros((len(s.side), 3), np.int32)
        players[:, GROUP] = players[:, SIDE] = s.side
        contest = Contest(players, np.array(slots, np.int64).reshape(-1, 2), features)
        return Prepared(grid, contest, nodes)

    def skills(self, values: Mapping[str, Any], xp: Any) -> list[Any]:
        """σ, λ and the lead by (..., match, side), and the terms' weights by (..., slot).

        `values` are the model's variables, with any leading axes. `xp` is NumPy or PyTensor's.
        """

        def by_side(name: str) -> Any:
            own = values.get(name, 0 * values["sigma"])
            return xp.stack([own, values.get(f"{name}_opponent", own)], axis=-1)[..., None, :]

        lam_effect = values["match_effect_lam"]
        lam_effect = lam_effect if self.variant.sides_differ else lam_effect[..., None]
        sigma = by_side("sigma") * xp.exp(values["match_effect_sigma"])[..., None]
        weights = [values[name] for name, term in self.terms.items() for _ in term.sides]
        none = values["sigma"][..., None][..., :0]
        return [
            sigma,
            by_side("lam") * xp.exp(lam_effect),
            xp.zeros_like(sigma) - by_side("reaction"),
            xp.stack(weights, axis=-1) if weights else none,
        ]

    def strays(self, values: Mapping[str, Any], lofts: Any, takers: Any, xp: Any) -> list[Any]:
        """The chances, each by (..., pass), that a deflection or a bad bounce takes the ball off
        its course: to any team-mate, to any opponent, and out of play.

        `lofts` are those of `loft`, and `takers` those of `Situations`.
        """
        none = 0 * values["sigma"]
        more = xp.exp(values.get("stray_loft", none)[..., None] * lofts)
        odds = [values.get(name, none)[..., None] * (takers[:, i] > 0) for i, name in STRAYS]
        odds = [odds[TEAMMATE], odds[OPPONENT] * more, odds[OUT] * more]
        total = 1 + sum(odds)
        return [one / total for one in odds]

    def posterior(self, draws: Draws, rng: np.random.Generator, groups: Groups) -> PassPosterior:
        """Draws new match effects, so that intervals include the variation between matches."""
        values = {name: draws[name] for name in self.parameters}
        for name, sides in (("sigma", ()), ("lam", (2,) if self.variant.sides_differ else ())):
            spread = draws.get(f"sd_match_{name}", 0 * draws[name])
            values[f"match_effect_{name}"] = rng.normal(0, spread, (*sides, 1, len(spread))).T
        return StruckPosterior(replace(self, all_are_measured=UNTIMED in groups), values)

    def refitted(self, draws: Draws, kicks: Kicks, rng: np.random.Generator) -> PassPosterior:
        return self.posterior(draws, rng, {UNTIMED: None})

    def own_groups(self, draws: Draws, kicks: Kicks) -> Groups:
        if not (untimed := int(kicks.passes["frame_age"].isna().sum())):
            return {}
        log.warning(
            f"With no `frame_age` for {counted(untimed, 'pass')}, this fit takes every launch as "
            "measured, so a typed scene won't face blocks in it. Give measured passes a "
            "`frame_age`, which is 0 if the players were seen at the kick."
        )
        return {UNTIMED: xr.Dataset({"passes": untimed})}

    def measures(self, kicks: Kicks, fit: xr.DataTree) -> dict[str, pd.Categorical]:
        """The target is the likeliest team-mate. With nobody to measure to, a pass is left out."""
        s = Situations.of(kicks)
        typical = self.posterior(flat_draws(fit), np.random.default_rng(0), {}).mean()
        ball, places, ours = s.launch[:, :2], s.players[:, :2], s.side == TEAMMATE
        chances = pd.Series(typical.chances(kicks).received[0])
        likeliest = chances[ours].groupby(s.kick[ours]).idxmax()
        target = np.full_like(ball, np.nan)
        target[likeliest.index] = places[likeliest]

        def pressure(points: np.ndarray) -> pd.Categorical:
            gaps = pd.Series(np.hypot(*(places - points[s.kick]).T)).where(s.side == OPPONENT)
            return in_metres(gaps.groupby(s.kick).min().to_numpy(), 2, 4, 8)

        # Each is known at the kick: sorted by the length that they reached, blocked passes would
        # all be short, and even the true model would fail.
        return {
            "length": in_metres(np.hypot(*(target - ball).T), 10, 15, 20, 30),
            "height": in_metres(np.expm1(loft(s)), 0.5, 2, 5),
            "pressure on the passer": pressure(ball),
            "pressure on the target": pressure(target),
        }


@dataclass(frozen=True)
class StruckPosterior(PassPosterior[StruckModel]):
    """Its match effects are those of a single match."""

    def blocks(self, s: Situations) -> Blocks:
        """The blocks that each ball has still to face, unless its launch was measured in flight."""
        is_past = ~s.is_searched & (s.is_measured | self.model.all_are_measured)
        return Blocks.of(
            s, is_past, self.model.to_line(s), self.model.ball, len(self.values["sigma"])
        )

    def chances(self, kicks: Kicks | Situations, resolution: Resolution | None = None) -> Chances:
        blocks = self.blocks(Situations.of(kicks) if isinstance(kicks, Kicks) else kicks)
        return self._chances(blocks, self.model.prepare(blocks.copies, resolution))

    def chances_and_jitters(self, kicks: Kicks, metres: float) -> tuple[Chances, Chances]:
        blocks = self.blocks(Situations.of(kicks))
        s, prepared = blocks.copies, self.model.prepare(blocks.copies)
        nodes = prepared.nodes
        ball = nodes.of_kick(s.launch[:, :2]) + nodes.of_kick(s.heading) * nodes.distance[..., None]
        errors = (errors_of(1 + s.slot) - errors_of(0)) * (metres * ~s.is_typed[s.kick, None])
        errors = np.stack([errors.real, errors.imag], axis=1, dtype=np.float32)
        jitters = Jitters(errors, s.players, np.dstack([nodes.time, ball]), self.model.limits)
        typical = self.mean()
        moved = typical._chances(typical.blocks(blocks.passes), prepared, jitters)
        return self._chances(blocks, prepared), moved

    def _chances(
        self, blocks: Blocks, prepared: Prepared, jitters: Jitters | None = None
    ) -> Chances:
        (grid, contest, _), skills, copies = prepared, self.skills(), blocks.copies
        if jitters is not None:
            skills = [skill.repeat(JITTERS, axis=0) for skill in skills]
            received, left, _ = shares(grid, contest, *skills, jitters=jitters)
        elif len(skills[0]) > 1:
            received, left, _ = shares(grid, contest, *skills)
        else:  # one draw would fill only one of that kernel's lanes
            given = *(skill[0] for skill in skills), grid.goes_out, *grid, *contest
            received, left = np.atleast_2d(*receiver_probabilities(*given))
        clean, stray_to_player, stray_out = self.strays(copies)
        received *= clean.T[copies.kick].T
        received += stray_to_player
        is_cut = np.isfinite(copies.cut)
        out = left * clean * ~is_cut + stray_out
        if is_cut.any():  # all that nobody else gets is the blocker's
            taken = summed(received, copies.kick) + out
            received[:, blocks.blockers_in_copies] += (1 - taken[:, is_cut]).clip(0)
        received, s = blocks.by_player(received), blocks.passes
        complete = summed(received, s.kick, s.side == TEAMMATE).clip(0, 1)
        return Chances(received, blocks.by_pass(out), complete)

    def chances_by_node(self, situation: Situations) -> tuple[Prepared, np.ndarray]:
        """For one pass, (draws, players, nodes): where each receives it, if nobody blocks it."""
        prepared = self.model.prepare(situation)
        received = shares(prepared.grid, prepared.contest, *self.skills(), by_node=True)[0]
        return prepared, received * self.strays(situation)[0][..., None]

    def skills(self) -> list[np.ndarray]:
        """The integrator's σ, λ, lead and weights, with a row for each draw."""
        skills = self.model.skills(self.values, np)
        return [np.array(skill.reshape(len(skill), -1), order="C") for skill in skills]

    def strays(self, situations: Situations) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """By draw, the chance that each pass keeps to its course, that each player gets a ball
        that didn't, and that such a ball goes out. A blocked ball strays to no team-mate.
        """
        s, counts = situations, np.maximum(situations.takers, 1, dtype=np.float32)
        strays = self.model.strays(self.values, loft(s), s.takers, np)
        ours, theirs, out = (np.asfortranarray(stray, np.float32) for stray in strays)
        each = ours * np.isinf(s.cut) / counts[:, TEAMMATE], theirs / counts[:, OPPONENT]
        return 1 - ours - theirs - out, np.hstack(each).T[s.kick + len(s) * s.side].T, out
