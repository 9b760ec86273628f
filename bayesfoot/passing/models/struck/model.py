"""The families `paper` and `extended`, as fitting, predicting and scoring see them."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, ClassVar

import numpy as np
import pandas as pd
import xarray as xr

from bayesfoot.data.kicks.reading import Kicks
from bayesfoot.inference.draws import flat_draws
from bayesfoot.passing.models.protocol import PassModel, PassPosterior, in_metres
from bayesfoot.passing.models.struck.physics import StruckPhysics, loft
from bayesfoot.passing.models.struck.posterior import StruckPosterior
from bayesfoot.passing.situations import OPPONENT, TEAMMATE, Situations
from bayesfoot.text import counted

if TYPE_CHECKING:
    import pymc as pm

log = logging.getLogger(__name__)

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
class StruckModel(StruckPhysics):
    """A model of a ball that has been struck, and whose launch is known."""

    sampler: ClassVar = {"draws": 750, "tune": 100, "target_accept": 0.85}
    glossary: ClassVar = GLOSSARY

    def pymc_model(self, kicks: Kicks, *, matches_differ: bool = True) -> "pm.Model":
        from bayesfoot.passing.models.struck.likelihood import build_model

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
        model = replace(self, all_are_measured=UNTIMED in fit.children)
        return PassModel.posterior_of(model, fit, seed)

    def refitted(
        self, draws: Mapping[str, np.ndarray], kicks: Kicks, rng: np.random.Generator
    ) -> PassPosterior:
        return replace(self, all_are_measured=True).posterior(draws, rng)

    def own_groups(self, fit: xr.DataTree, kicks: Kicks) -> dict[str, xr.Dataset]:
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
