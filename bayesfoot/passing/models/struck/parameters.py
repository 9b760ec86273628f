"""What the parameters of `paper` and `extended` mean, and the two curves that they stand for."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit

from bayesfoot.passing.models.struck.posterior import StruckPosterior
from bayesfoot.physics.reception import LOGISTIC_SCALE

# Each parameter's unit and meaning.
GLOSSARY = {
    "sigma": ("s", "σ: how unsure the moment is at which a player can reach the ball"),
    "lam": ("per s", "λ: how quickly a player who is at the ball controls it"),
    "lam_opponent": ("per s", "The same for an opponent; lam is then a team-mate's"),
    "reaction": ("s", "Added to a team-mate's time to intercept; below 0, he anticipates"),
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


def skills_by_side(posterior: StruckPosterior) -> dict[str, dict[str, np.ndarray]]:
    """Draws of `sigma`, `lam` and `lead`, before any term acts on them, for each side modelled."""
    sigma, lam, lead, _ = posterior.skills()
    sides = ["team-mates", "opponents"] if posterior.model.variant.sides_differ else ["everybody"]
    return {
        side: {"sigma": sigma[:, i], "lam": lam[:, i], "lead": lead[:, i]}
        for i, side in enumerate(sides)
    }


def chance_to_intercept(spare_time: np.ndarray, sigma: ArrayLike, lead: ArrayLike) -> np.ndarray:
    """The paper's equation 3, by (draw, time)."""
    return expit(np.add.outer(lead, spare_time) / np.expand_dims(sigma, -1) / LOGISTIC_SCALE)


def chance_to_control(time_at_ball: np.ndarray, lam: ArrayLike) -> np.ndarray:
    """The paper's equation 4, by (draw, time)."""
    return -np.expm1(-np.multiply.outer(lam, time_at_ball))
