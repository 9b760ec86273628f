"""`paper` and `extended`: from situations and parameters to the integrator's arguments.

Fitting and predicting both go through here, the one with PyTensor and the other with NumPy.
"""

import logging
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

import numpy as np
import pandas as pd
import xarray as xr

from bayesfoot.data.kicks.reading import Kicks
from bayesfoot.inference.draws import flat_draws
from bayesfoot.passing.models.protocol import PassModel, PassPosterior, in_metres
from bayesfoot.passing.models.struck.parameters import GLOSSARY
from bayesfoot.passing.models.struck.posterior import StruckPosterior
from bayesfoot.passing.models.struck.terms import TERMS, Nodes, Term, loft
from bayesfoot.passing.situations import OPPONENT, OUT, TEAMMATE, Situations
from bayesfoot.physics.ball import Ball
from bayesfoot.physics.mesh import Resolution
from bayesfoot.physics.player import MotionLimits
from bayesfoot.physics.quadrature import QuadratureGrid, plan_quadrature
from bayesfoot.physics.reception import CHANNELS, GROUP, SIDE, Contest
from bayesfoot.physics.simd import WIDTH
from bayesfoot.text import counted

if TYPE_CHECKING:
    import pymc as pm

log = logging.getLogger(__name__)

UNTIMED = "untimed"  # the group of a fit to passes with no `time`
STRAYS = ("stray_teammate", "stray_opponent", "stray_out")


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
    """Situations made ready for the integrator. Each player's group is his side."""

    grid: QuadratureGrid
    contest: Contest
    nodes: Nodes


@dataclass(frozen=True)
class StruckModel(PassModel):
    """A model of a ball that has been struck, and whose launch is known."""

    known_terms: Mapping[str, Term] = field(default_factory=lambda: TERMS)
    # Fitting takes every launch as measured. A fit to passes with no `time` goes on doing so.
    untimed_are_measured: bool = False

    # Rates and reaction times trade off, and a gradient is dear: learn that, and keep trees short.
    sampler: ClassVar = {"draws": 500, "tune": 250, "adaptation": "low_rank", "maxdepth": 5}
    glossary: ClassVar = GLOSSARY

    @property
    def variant(self) -> Variant:
        return VARIANTS[self.spec.family]

    @property
    def is_filtered(self) -> bool:
        return self.variant.is_filtered

    def pymc_model(self, kicks: Kicks, *, matches_differ: bool = True) -> "pm.Model":
        from bayesfoot.passing.models.struck.hierarchy import build_model

        return build_model(kicks, self, matches_differ)

    def posterior(
        self, draws: Mapping[str, np.ndarray], rng: np.random.Generator
    ) -> StruckPosterior:
        """Draws new match effects, so that intervals include the variation between matches."""
        values = {name: draws[name] for name in self.parameters}
        for name, sides in (("sigma", ()), ("lam", (2,) if self.variant.sides_differ else ())):
            spread = draws.get(f"sd_match_{name}", 0 * draws[name])
            values[f"match_effect_{name}"] = rng.normal(0, spread, (*sides, 1, len(spread))).T
        return StruckPosterior(self, values)

    def posterior_of(self, fit: xr.DataTree, seed: int | None = None) -> PassPosterior:
        model = replace(self, untimed_are_measured=UNTIMED in fit.children)
        return PassModel.posterior_of(model, fit, seed)

    def refits(
        self, kicks: Kicks, folds: np.ndarray, rng: np.random.Generator
    ) -> Iterator[PassPosterior]:
        return PassModel.refits(replace(self, untimed_are_measured=True), kicks, folds, rng)

    def own_groups(self, fit: xr.DataTree, kicks: Kicks) -> dict[str, xr.Dataset]:
        if not (untimed := int(kicks.passes["time"].isna().sum())):
            return {}
        log.warning(
            f"With no `time` for {counted(untimed, 'pass')}, this fit takes all such passes as "
            "measured, so a typed scene won't face blocks in it. Give the times to tell them apart."
        )
        return {UNTIMED: xr.Dataset({"passes": untimed})}

    def measures(self, kicks: Kicks, fit: xr.DataTree) -> dict[str, pd.Categorical]:
        """The target is the likeliest team-mate. With nobody to measure to, a pass is left out."""
        s, typical = Situations.of(kicks), self.posterior(flat_draws(fit), np.random.default_rng(0))
        ball, places, ours = s.launch[:, :2], s.players[:, :2], s.side == TEAMMATE
        chances = pd.Series(typical.mean().chances(s).received[0])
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
        return situations.to_line(self.spec.constants.get("line_margin", np.inf))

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
