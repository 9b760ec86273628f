"""Passers within their positions, teams, opponents and matches: effects and likelihood."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import linalg, sparse
from scipy.special import expit, log_expit

from bayesfoot.inference.mode import find_mode
from bayesfoot.inference.spec import ModelSpec
from bayesfoot.passing.models.events import difficulty
from bayesfoot.passing.models.events.table import UNKNOWN

# Each effect, and its dimension.
EFFECTS = {"position": "position", "passer": "player"} | {
    x: x for x in ("team", "opponent", "side")
}
_SAMPLE = 15_000  # passes from which the difficulty's curvature is estimated
_SUREST = 12.0  # log odds; a given chance of 0 or 1 would make one pass decide everything
_TRUSTED = 1.5  # log odds from its centre, within which a Taylor series is used in full


@dataclass(frozen=True)
class Appearances:
    """Groups of passes that share all their effects: one player's, in one match.

    `of_pass` numbers each pass's appearance. By effect, `codes` are each appearance's place among
    the `labels`. A player's position is the commonest of those logged.
    """

    of_pass: np.ndarray
    codes: dict[str, np.ndarray]
    labels: dict[str, pd.Index]

    @classmethod
    def of(cls, passes: pd.DataFrame) -> "Appearances":
        of_pass = passes.groupby(["match", "team", "player_id"], observed=True).ngroup().to_numpy()
        first = passes.iloc[np.unique(of_pass, return_index=True)[1]]
        logged = passes[passes["position"] != UNKNOWN].groupby(["player_id", "position"]).size()
        usual = logged.sort_values(kind="stable").reset_index().groupby("player_id")["position"]
        position = first["player_id"].map(usual.last()).astype("str").fillna(UNKNOWN)
        side = first["match"] + ": " + first["team"]
        columns = (position, first["player_id"], first["team"], first["opponent"], side)
        found = zip(*(pd.factorize(column, sort=True) for column in columns), strict=True)
        return cls(of_pass, *(dict(zip(EFFECTS, part, strict=True)) for part in found))

    def total(self, by_pass: np.ndarray | None = None) -> np.ndarray:
        return np.bincount(self.of_pass, by_pass)

    def code_for(self, effect: str, of_each: str) -> np.ndarray:
        """Return, say, the code of the `position` of each `passer`."""
        return self.codes[effect][np.unique(self.codes[of_each], return_index=True)[1]]

    def shift(self, effects: Any) -> Any:
        """Sum each appearance's effects, from a mapping of PyTensor variables or of arrays."""

        def spread(effect: str, over: str) -> Any:
            return effects[f"{effect}_effect"][..., self.code_for(effect, over)]

        # Players and sides are far fewer than appearances, so their sums are taken first.
        player = effects["passer_effect"] + spread("position", "passer")
        side = effects["side_effect"] + spread("team", "side") + spread("opponent", "side")
        return player[..., self.codes["passer"]] + side[..., self.codes["side"]]


def rough_spread(spec: ModelSpec, effect: str) -> float:
    """Return the standard deviation of an effect that its prior makes typical."""
    if effect == "position":
        return float(spec.priors["position_effect"].distribution.std())
    return float(spec.priors[f"sd_{effect}"].distribution.median())


def effect_design(appearances: Appearances, spec: ModelSpec) -> sparse.csr_array:
    """Return a row per appearance and a column per effect, scaled to a standard normal prior."""
    blocks = [
        rough_spread(spec, name)
        * sparse.eye_array(len(labels), format="csr")[appearances.codes[name]]
        for name, labels in appearances.labels.items()
    ]
    return sparse.hstack(blocks, format="csr")


@dataclass(frozen=True)
class Hierarchy:
    """Passes with their difficulty, in `log_odds`, and the mode of each appearance's shift.

    `coefficients` are the difficulty's, and are empty if it was given. `taylor` holds the first
    five coefficients of each appearance's log-likelihood, as a series about `mode`.
    """

    appearances: Appearances
    log_odds: np.ndarray
    coefficients: np.ndarray
    mode: np.ndarray
    taylor: np.ndarray

    @classmethod
    def of(cls, passes: pd.DataFrame, spec: ModelSpec) -> "Hierarchy":
        """Fit the difficulty, unless the passes have a column `log_odds`."""
        appearances, complete = Appearances.of(passes), passes["complete"].to_numpy(bool)
        coefficients, log_odds, mode = _joint_mode(passes, appearances, spec)
        p = expit(shifted := log_odds + mode[appearances.of_pass])
        at_mode, variance = log_expit(np.where(complete, shifted, -shifted)), p * (1 - p)
        higher = variance * [np.full(len(p), -1 / 2), (2 * p - 1) / 6, (6 * variance - 1) / 24]
        taylor = np.array([appearances.total(term) for term in (at_mode, complete - p, *higher)])
        return cls(appearances, log_odds, coefficients, mode, taylor)

    @property
    def information(self) -> np.ndarray:
        """The Fisher information about each appearance's shift."""
        return -2 * self.taylor[2]

    def log_likelihood(self, shift: Any) -> Any:
        """Return that of each appearance's passes, to fourth order in the shift of their log odds.

        It needs no exponential. Far from the mode it is a parabola, so that it stays bounded.
        """
        near = (step := shift - self.mode).clip(-_TRUSTED, _TRUSTED)
        at_mode, first, second, third, fourth = self.taylor
        return at_mode + step * (first + step * (second + near * (third + near * fourth)))


def _joint_mode(
    passes: pd.DataFrame, appearances: Appearances, spec: ModelSpec
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the most probable coefficients, their log odds, and each appearance's shift.

    They are found together, or the passes that good teams play would seem easy, and take the
    teams' credit. The search is in coordinates that a sample's curvature makes nearly round.
    """
    if is_given := "log_odds" in passes:
        design, spreads = sparse.csr_array((len(passes), 0)), np.ones(0)
    else:
        design, spreads = difficulty.design(passes), difficulty.prior_spreads(passes, spec)
    effects, count, sizes = effect_design(appearances, spec), len(spreads), appearances.total()
    weight = 0.1  # about p(1 − p); it sets only the speed
    few = design[:: (step := len(passes) // _SAMPLE + 1)]
    root = linalg.cholesky(step * weight * (few.T @ few).toarray() + np.diag(spreads**-2.0))
    scale = np.r_[np.ones(count), (1 + effects.power(2).T @ (weight * sizes)) ** -0.5]
    sign = np.where(passes["complete"], 1.0, -1.0)
    # Where there are terms, the general level is theirs, and the effects average zero.
    mean = effects.T @ sizes / len(passes) * (not is_given)

    def unpacked(point: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray, Any]:
        coefficients = linalg.solve_triangular(root, point[:count], check_finite=False)
        shift = effects @ point[count:] - mean @ point[count:]
        if is_given:
            return coefficients, passes["log_odds"].to_numpy().clip(-_SUREST, _SUREST), shift, 1.0
        total = (design @ coefficients.astype(np.float32)).astype(float)
        log_odds, steepness = difficulty.link(total, spec)
        return coefficients, log_odds, shift, steepness

    def log_density(point: np.ndarray) -> tuple[float, np.ndarray]:
        (coefficients, log_odds, shift, steepness), standard = unpacked(point), point[count:]
        chance = expit(sign * (log_odds + shift[appearances.of_pass])).clip(1e-300)
        error, of_prior = sign * (1 - chance), coefficients / spreads**2
        by_coefficient = design.T @ (steepness * error).astype(np.float32) - of_prior
        gradient = np.r_[
            linalg.solve_triangular(root, by_coefficient, trans="T", check_finite=False),
            effects.T @ appearances.total(error) - mean * error.sum() - standard,
        ]
        return np.log(chance).sum() - (coefficients @ of_prior + standard @ standard) / 2, gradient

    return unpacked(find_mode(log_density, np.zeros(len(scale)), scale, tolerance=0.03))[:3]
