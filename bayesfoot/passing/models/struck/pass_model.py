"""A pass model's structure: from situations and parameters to the integrator's arguments.

Fitting and predicting both go through here, the one with PyTensor and the other with NumPy.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from bayesfoot.inference.spec import ModelSpec
from bayesfoot.passing.models.struck.terms import TERMS, Moments, Term, loft
from bayesfoot.passing.situations import OUT, Situations
from bayesfoot.physics.ball import Ball
from bayesfoot.physics.mesh import Resolution
from bayesfoot.physics.player import MotionLimits
from bayesfoot.physics.quadrature import QuadratureGrid, plan_quadrature
from bayesfoot.physics.reception import CHANNELS, GROUP, SIDE, Contest
from bayesfoot.physics.simd import WIDTH

FAMILIES = ("extended", "paper")
STRAYS = ("stray_teammate", "stray_opponent", "stray_out")
RESOLUTIONS = {
    "paper": Resolution(),
    # Its σ starts smaller and its team-mates are quicker, while a high ball is nobody's.
    "extended": Resolution(tolerance=1e-3, scale=0.12, fast_rate=10.0, slow_rate=1.5, ceiling=1.8),
}


class Prepared(NamedTuple):
    """Situations made ready for the integrator. Each player's group is his side."""

    courses: QuadratureGrid
    contest: Contest
    moments: Moments


@dataclass(frozen=True)
class PassModel:
    spec: ModelSpec
    known_terms: Mapping[str, Term] = field(default_factory=lambda: TERMS)

    @property
    def is_paper(self) -> bool:
        return self.spec.family == "paper"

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
    def legs(self) -> MotionLimits:
        return MotionLimits(self.spec.constants["v_max"], self.spec.constants["a_max"])

    def prepare(self, situations: Situations, resolution: Resolution | None = None) -> Prepared:
        s = situations
        courses, states = plan_quadrature(
            s.launch,
            s.to_line(self.spec.constants.get("line_margin", np.inf)),
            s.players,
            s.first_player,
            self.ball,
            self.legs,
            resolution or RESOLUTIONS[self.spec.family],
        )
        kick = np.repeat(np.arange(len(s)), np.diff(courses.first_chunk))
        moments = Moments(s, kick, *states.transpose(1, 0, 2))
        features, slots = np.empty((len(kick), len(self.terms), WIDTH), np.float32), []
        for number, term in enumerate(self.terms.values()):
            features[:, number] = term.feature(moments)
            slots += [(side * CHANNELS + term.channel, number) for side in term.sides]
        players = np.zeros((len(s.side), 3), np.int32)
        players[:, GROUP] = players[:, SIDE] = s.side
        contest = Contest(players, np.array(slots, np.int64).reshape(-1, 2), features)
        return Prepared(courses, contest, moments)

    def skills(self, values: Mapping[str, Any], xp: Any) -> dict[str, Any]:
        """σ, λ and the lead by (..., match, side), and the terms' weights by (..., slot).

        `values` are the model's variables, with any leading axes. `xp` is NumPy or PyTensor's.
        """

        def by_side(name: str) -> Any:
            own = values.get(name, 0 * values["sigma"])
            return xp.stack([own, values.get(f"{name}_opponent", own)], axis=-1)[..., None, :]

        lam_effect = values["match_effect_lam"]
        sigma = by_side("sigma") * xp.exp(values["match_effect_sigma"])[..., None]
        weights = [values[name] for name, term in self.terms.items() for _ in term.sides]
        return {
            "sigma": sigma,
            "lam": by_side("lam") * xp.exp(lam_effect[..., None] if self.is_paper else lam_effect),
            "lead": xp.zeros_like(sigma) - by_side("reaction"),
            "weights": xp.stack(weights, axis=-1)
            if weights
            else values["sigma"][..., None][..., :0],
        }

    def strays(self, values: Mapping[str, Any], situations: Situations, xp: Any) -> Any:
        """(..., pass, 3): the chance that the ball leaves its course, by a deflection or a bad
        bounce, for any team-mate, any opponent, or out of play.
        """
        if STRAYS[0] not in values:
            return np.zeros((*np.shape(values["sigma"] if xp is np else 0), len(situations), 3))
        odds = xp.stack([values[name] for name in STRAYS], axis=-1)[..., None, :]
        odds = odds * (situations.takers > 0)
        if "stray_loft" in values:
            more = xp.exp(values["stray_loft"][..., None] * loft(situations))[..., None]
            is_lost = np.arange(OUT + 1) > 0
            odds = odds * (more * is_lost + ~is_lost)
        return odds / (1 + odds.sum(axis=-1, keepdims=True))
