"""What a new match needs, for a fit whose model lacks it: `simple`, `adjusted`, or one of 0.1.0.

Each of `mixture`'s terms is given the normal approximation to its posterior, from the fit's own
matches and their effects, under `mixture`'s prior. Such a fit knows no state but the venue.
"""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import xarray as xr

from bayesfoot.data.counts import Counts
from bayesfoot.inference.draws import flat_draws
from bayesfoot.inference.spec import ModelSpec, load_spec
from bayesfoot.inference.storage import spec_of
from bayesfoot.possession.context import FACTORS
from bayesfoot.possession.lengths.clock import Played, scatter
from bayesfoot.possession.lengths.design import cells_with_scores
from bayesfoot.possession.lengths.effects import varying_by

EFFECT_DRAWS = 400


def completed(
    fit: xr.DataTree, counts: Counts, draws: Mapping[str, np.ndarray]
) -> tuple[ModelSpec, dict[str, np.ndarray], list[str]]:
    """The specification, the draws and the terms of the state, as if of `mixture`."""
    spec, priors = spec_of(fit), load_spec("mixture", ["mixture"]).priors
    played, size = Played.of(counts), len(draws["league_p_k"])
    rng = np.random.default_rng(fit.attrs["seed"])
    found: dict[str, np.ndarray] = {}

    def update(names: list[str], score: np.ndarray, information: np.ndarray) -> None:
        """From the log-likelihood's slope at 0, and its curvature."""
        mean, variance = np.transpose([priors[name].distribution.stats() for name in names])
        covariance = np.linalg.inv(information + np.diag(1 / variance))
        drawn = rng.multivariate_normal(covariance @ (score + mean / variance), covariance, size)
        found.update(zip(names, drawn.T, strict=True))

    for name, line in played.lines().items():
        x, y = np.column_stack(list(line.terms.values())), line.observed
        residuals, usual = y - x @ np.linalg.lstsq(x, y)[0], priors[f"sd_{name}"].distribution
        variance = (residuals @ residuals + 3 * usual.median() ** 2) / (len(y) + 1)
        found[f"sd_{name}"] = np.full(size, np.sqrt(variance))
        weight = scatter(np.sqrt(variance)) ** -2
        update(list(line.terms), weight * x.T @ y, weight * x.T @ x)

    names = varying_by(spec, "match")
    fitted = flat_draws(fit, EFFECT_DRAWS, variables=[f"match_effect_{name}" for name in names])
    effects = np.stack(list(fitted.values()), axis=-1)[:, played.sides]  # draw, side, match, name
    variance = np.array([np.mean(draws[f"sd_match_{name}"] ** 2) for name in names])
    scores, matches = effects.mean(axis=0) / variance, played.sides.shape[1]
    unresolved = (effects / variance - scores).reshape(-1, len(names))
    information = np.diag(1 / variance) - unresolved.T @ unresolved / max(len(unresolved), 1)
    sizes, directions = np.linalg.eigh(information)
    information = (directions * sizes.clip(0)) @ directions.T
    update(
        [f"corr_match_{name}" for name in names],
        variance * (scores[0] * scores[1]).sum(axis=0),
        matches * information**2 * np.outer(variance, variance),
    )
    found |= {key: found[key].clip(-0.9, 0.9) for key in found if key.startswith("corr_")}

    venue = played.at_home / 2
    if terms := list(FACTORS["venue"].terms.values()) if venue.any() else []:
        pull = (venue[..., None] * scores).sum(axis=(0, 1))
        update([f"state_{name}" for name in names], pull, (venue**2).sum() * information)
        expected = played.possessions * played.shots.sum() / played.possessions.sum()
        pull, weight = (venue * (played.shots - expected)).sum(), (venue**2 * expected).sum()
        update(["state_shot_share"], np.array([pull]), np.array([[weight]]))
        found |= {key: found[key][:, None] for key in found if key.startswith("state_")}

    found["sd_match_shot_share"] = np.full(
        size, priors["sd_match_shot_share"].distribution.median()
    )
    varying = {**spec.priors, "sd_match_shot_share": priors["sd_match_shot_share"]}
    return replace(spec, priors=varying), {**draws, **found}, terms


def league_finishing(counts: Counts, size: int, seed: int) -> dict[str, np.ndarray]:
    """Draws for a fit with no finishing, in which all shots have the same chance of a goal.

    That chance takes in penalties and own goals. With no goals in the events, it is the prior's.
    """
    alpha, beta = load_spec("mixture", ["mixture"]).priors["conversion"].parameters.values()
    if "goals" in counts.sides:
        goals, shots = counts.sides["goals"].sum(), cells_with_scores(counts)["shot"].sum()
        alpha, beta = alpha + goals, beta + max(shots - goals, 0)
    absent = ("penalty_share", "penalty_conversion", "own_goal_rate")
    return dict.fromkeys(absent, np.zeros(size)) | {
        "conversion": np.random.default_rng(seed).beta(alpha, beta, size),
        "finishing_lead": np.zeros((size, len(FACTORS["lead"].terms))),
    }
