"""`paper` and `extended`: from situations and parameters to the integrator's arguments.

Fitting and predicting both go through here, the one with PyTensor and the other with NumPy.

`extended` adds terms to the paper. A term is a parameter times a feature of the ball's state, added
to one or both sides' log λ, lead or log σ. A model has the terms for which its file has a prior.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from bayesfoot.passing.models.protocol import PassModel
from bayesfoot.passing.situations import OPPONENT, OUT, TEAMMATE, Situations
from bayesfoot.physics.ball import Ball
from bayesfoot.physics.mesh import Resolution
from bayesfoot.physics.player import MotionLimits
from bayesfoot.physics.quadrature import QuadratureGrid, plan_quadrature
from bayesfoot.physics.reception import CHANNELS, GROUP, LOG_RATE, LOG_SIGMA, SIDE, Contest
from bayesfoot.physics.simd import WIDTH

BOTH = (TEAMMATE, OPPONENT)
STRAYS = ((TEAMMATE, "stray_teammate"), (OPPONENT, "stray_opponent"), (OUT, "stray_out"))
# Real flights are not always as modelled, so a feature stops growing where the data thin out.
HIGHEST, LATEST, OLDEST = 4.0, 6.0, 1.0  # m, s, s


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


TERMS: Mapping[str, Term] = {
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
    is_filtered: bool
    resolution: Resolution


VARIANTS = {
    "paper": Variant(False, False, True, Resolution()),
    # Its σ starts smaller and its team-mates are quicker, while a high ball is nobody's.
    "extended": Variant(
        True,
        True,
        False,
        Resolution(tolerance=1e-3, scale=0.12, fast_rate=10.0, slow_rate=1.5, ceiling=1.8),
    ),
}


class Prepared(NamedTuple):
    """Situations made ready for the integrator. Each player's group is the side."""

    grid: QuadratureGrid
    contest: Contest
    nodes: Nodes


@dataclass(frozen=True)
class StruckPhysics(PassModel):
    """The physics of a ball that has been struck, under the constants of a model's file."""

    known_terms: Mapping[str, Term] = field(default_factory=lambda: TERMS)
    # Fitting takes every launch as measured. A fit to passes with no `frame_age` goes on doing so.
    all_are_measured: bool = False

    @property
    def variant(self) -> Variant:
        return VARIANTS[self.spec.family]

    @property
    def is_filtered(self) -> bool:
        return self.variant.is_filtered

    @property
    def parameters(self) -> list[str]:
        """Those of a typical match: all but the spreads between matches."""
        return [name for name in self.spec.priors if not name.startswith("sd_match_")]

    @property
    def terms(self) -> dict[str, Term]:
        return {name: term for name, term in self.known_terms.items() if name in self.spec.priors}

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

    def skills(self, values: Mapping[str, Any], xp: Any) -> dict[str, Any]:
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
        return {
            "sigma": sigma,
            "lam": by_side("lam") * xp.exp(lam_effect),
            "lead": xp.zeros_like(sigma) - by_side("reaction"),
            "weights": xp.stack(weights, axis=-1)
            if weights
            else values["sigma"][..., None][..., :0],
        }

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
