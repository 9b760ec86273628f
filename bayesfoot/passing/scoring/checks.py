"""Posterior predictive checks of a pass fit: are as many passes completed as it expects?"""

from itertools import pairwise

import numpy as np
import pandas as pd
import xarray as xr

from bayesfoot.data.kicks.reading import Kicks
from bayesfoot.inference.checks import CHECK_DRAWS, statistic_check
from bayesfoot.inference.draws import flat_draws
from bayesfoot.inference.storage import spec_of
from bayesfoot.passing.models.struck.pass_model import PassModel
from bayesfoot.passing.models.struck.posterior import PassPosterior, in_batches
from bayesfoot.passing.models.struck.terms import loft
from bayesfoot.passing.scoring.scorecard import completed
from bayesfoot.passing.situations import OPPONENT, TEAMMATE, Situations

# In metres. Each is known at the kick: sorted by the length that they reached, blocked passes
# would all be short, and even the true model would fail.
EDGES = {
    "length": (10, 15, 20, 30),
    "height": (0.5, 2, 5),
    "pressure on the passer": (2, 4, 8),
    "pressure on the target": (2, 4, 8),
}


def check(fit: xr.DataTree) -> pd.DataFrame:
    """The completion rate against its replicates: of all passes, by match, and by `EDGES`.

    `verdict` is passes, doubtful or rejected, and `reading` says why.
    """
    bins = fit["completions"].to_dataset()
    rows = []
    for i, passes in enumerate(bins["passes"].to_numpy()):
        rates = bins["observed"][i].item() / passes, bins["replicated"][:, i].to_numpy() / passes
        where = {"measure": bins["measure"][i].item(), "check": bins["label"][i].item()}
        rows.append(where | {"passes": passes} | statistic_check(*rates, "completion"))
    return pd.DataFrame(rows)


def completions(kicks: Kicks, fit: xr.DataTree) -> xr.Dataset:
    """By `bin`: its `measure` and `label`, its `passes`, and their `observed` and `replicated`
    completions.
    """
    situations, matches = Situations.of(kicks), pd.Categorical(kicks.passes["match"])
    replicated, chances = _replicate(situations, matches.codes, fit)
    groupings = {"all": pd.Categorical(["all passes"] * len(kicks)), "match": matches}
    for measure, metres in _measures(situations, chances).items():
        groupings[measure] = _binned(metres, EDGES[measure])
    bins = [
        (measure, label, members)
        for measure, grouping in groupings.items()
        for code, label in enumerate(grouping.categories)
        if len(members := np.flatnonzero(grouping.codes == code))
    ]
    measures, labels, members = zip(*bins, strict=True)
    complete = completed(kicks)
    simulated = np.array([replicated[rows].sum(axis=0) for rows in members], np.int32)
    return xr.Dataset(
        {
            "measure": ("bin", list(measures)),
            "label": ("bin", list(labels)),
            "passes": ("bin", [len(rows) for rows in members]),
            "observed": ("bin", [complete[rows].sum() for rows in members]),
            "replicated": (("replicate", "bin"), simulated.T),
        }
    )


def _replicate(
    situations: Situations, match: np.ndarray, fit: xr.DataTree
) -> tuple[np.ndarray, np.ndarray]:
    """Simulated completions by (pass, draw), and each player's mean chance of receiving.

    Each match gets new effects, since its fitted ones were drawn towards the outcomes on trial.
    """
    formula, draws = PassModel(spec_of(fit)), flat_draws(fit, CHECK_DRAWS)
    rng = np.random.default_rng(fit.attrs["seed"])
    replicated = np.empty((len(situations), len(draws["sigma"])), bool)
    chances = np.empty(len(situations.side))
    for code in np.unique(match):
        passes = np.flatnonzero(match == code)
        posterior = PassPosterior.for_new_match(formula, draws, rng)
        complete, chances[match[situations.kick] == code] = _chances(
            posterior, situations.take(passes)
        )
        replicated[passes] = (rng.random(complete.shape) < complete).T
    return replicated, chances


def _chances(posterior: PassPosterior, situations: Situations) -> tuple[np.ndarray, np.ndarray]:
    def of_batch(batch: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        chances = posterior.chances(situations.take(batch))
        return chances.complete, chances.received.mean(axis=0)

    complete, received = zip(*in_batches(of_batch, len(situations)), strict=True)
    return np.hstack(complete), np.concatenate(received)


def _measures(situations: Situations, chances: np.ndarray) -> dict[str, np.ndarray]:
    """The target is the likeliest team-mate. With nobody to measure to, a measure is NaN."""
    ball, places, kick = situations.launch[:, :2], situations.players[:, :2], situations.kick
    ours, theirs = situations.side == TEAMMATE, situations.side == OPPONENT
    likeliest = pd.Series(chances)[ours].groupby(kick[ours]).idxmax()
    target = np.full_like(ball, np.nan)
    target[likeliest.index] = places[likeliest]

    def to_nearest_opponent(points: np.ndarray) -> np.ndarray:
        gaps = pd.Series(np.hypot(*(places - points[kick]).T))
        return gaps.where(theirs).groupby(kick).min().to_numpy()

    return {
        "length": np.hypot(*(target - ball).T),
        "height": np.expm1(loft(situations)),
        "pressure on the passer": to_nearest_opponent(ball),
        "pressure on the target": to_nearest_opponent(target),
    }


def _binned(metres: np.ndarray, edges: tuple[float, ...]) -> pd.Categorical:
    between = [f"{low:g} to {high:g} m" for low, high in pairwise(edges)]
    labels = [f"under {edges[0]:g} m", *between, f"over {edges[-1]:g} m"]
    return pd.cut(metres, [-np.inf, *edges, np.inf], labels=labels)
