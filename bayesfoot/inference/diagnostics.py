"""Whether a posterior can be trusted, and how much it owes to its priors."""

import json
import warnings
from collections.abc import Sequence
from functools import lru_cache

import arviz as az
import numpy as np
import pandas as pd
import xarray as xr
from scipy.special import ndtri

from bayesfoot.inference.draws import LARGE
from bayesfoot.text import counted

MAX_R_HAT = 1.01
MIN_ESS = 400
MIXING_R_HAT = 1.05  # chains below this roam the same ground, and more draws will bring it down
TOTAL_LOG_LIKELIHOOD = "total_log_likelihood"


def reported(fit: xr.DataTree) -> list[str]:
    """The variables that a fit shows to its user, and that the diagnostics therefore judge."""
    return list(json.loads(fit.attrs["reported"]))


def convergence(fit: xr.DataTree) -> pd.DataFrame:
    """Each reported variable's worst R-hat, and least bulk and tail ESS, over its elements."""
    rows = []
    for name in reported(fit):
        draws = fit["posterior"][name].transpose("chain", "draw", ...).to_numpy()
        rows.append((name, *_worst(draws.astype(float).tobytes(), draws.shape[:2])))
    return pd.DataFrame(rows, columns=["variable", "r_hat", "ess_bulk", "ess_tail"])


@lru_cache(maxsize=64)  # sampling judges the draws, and then their report does
def _worst(content: bytes, shape: tuple[int, ...]) -> tuple[float, float, float]:
    draws = np.frombuffer(content).reshape(*shape, -1)
    # ArviZ's rank-normalised R-hat and bulk ESS, from two rankings where it would make three.
    bulk, folded = _normal_scores(draws), _normal_scores(abs(draws - np.median(draws, (0, 1))))
    with np.errstate(invalid="ignore", divide="ignore"):  # a stuck chain gives NaN, which fails
        return (
            np.max([az.rhat(scores, method="split") for scores in (bulk, folded)]),
            np.min(az.ess(bulk, method="mean")),
            np.min(az.ess(draws, method="tail", prob=(0.05, 0.95))),
        )


def _normal_scores(draws: np.ndarray) -> np.ndarray:
    """Each draw's rank among all chains', as a normal quantile. What never moved has 0."""
    flat = np.ascontiguousarray(draws.reshape(-1, draws.shape[-1]).T)
    quantiles = ndtri((np.arange(flat.shape[1]) + 5 / 8) / (flat.shape[1] + 1 / 4))
    scores = np.zeros_like(flat)
    np.put_along_axis(scores, flat.argsort(axis=1), quantiles, axis=1)
    return (scores.T * (np.ptp(flat, axis=1) > 0)).reshape(draws.shape)


def problems(fit: xr.DataTree) -> list[str]:
    """What is wrong with the sampling, a phrase each; empty if the fit is sound."""
    table = convergence(fit).set_index("variable")
    found = []
    if divergences := int(fit["sample_stats"]["diverging"].sum()):
        found.append(counted(divergences, "divergent transition"))
    r_hat = table["r_hat"].fillna(np.inf)
    if r_hat.max() > MAX_R_HAT:
        found.append(f"R-hat {r_hat.max():.3f} for {r_hat.idxmax()} (above {MAX_R_HAT})")
    for kind in ("bulk", "tail"):
        ess = table[f"ess_{kind}"].fillna(0)
        if ess.min() < MIN_ESS:
            found.append(f"{kind} ESS {int(ess.min())} for {ess.idxmin()} (under {MIN_ESS})")
    return found


def only_too_short(fit: xr.DataTree) -> bool:
    """Whether more draws of the same kind would mend the fit's `problems`."""
    diverged = fit["sample_stats"]["diverging"].any()
    return not diverged and bool((convergence(fit)["r_hat"] < MIXING_R_HAT).all())


def prior_sensitivity(fit: xr.DataTree, variables: Sequence[str] | None = None) -> pd.DataFrame:
    """ArviZ's power-scaling sensitivity to the top-level priors and to the likelihood.

    A variable with several elements gets the row of the one that is most sensitive to the priors.
    By default they are the reported ones, but for any that are `LARGE`.
    """
    posterior = fit["posterior"].to_dataset()
    small = [name for name in reported(fit) if posterior[name][0, 0].size <= LARGE]
    groups = {
        "posterior": posterior[list(variables or small)],
        "log_prior": fit["log_prior"].to_dataset(),
    }
    # Only a fit of format 1 may lack the pointwise likelihood, which `az.psense_summary` scales.
    if "log_likelihood" in fit:
        groups["log_likelihood"] = fit["log_likelihood"].to_dataset()
    else:
        groups["log_likelihood"] = fit["sample_stats"].to_dataset()[[TOTAL_LOG_LIKELIHOOD]]
    tree = xr.DataTree.from_dict(groups)
    with warnings.catch_warnings(action="ignore", category=FutureWarning):  # xarray's, at ArviZ
        prior, likelihood = az.psense(tree, group="prior"), az.psense(tree, group="likelihood")
    rows = []
    for name in tree["posterior"].data_vars:
        element = int(np.argmax(prior[name].values))
        rows.append((name, prior[name].values.flat[element], likelihood[name].values.flat[element]))
    table = pd.DataFrame(rows, columns=["variable", "prior", "likelihood"])
    sensitive = table[["prior", "likelihood"]] >= 0.05  # the threshold of `az.psense_summary`
    table["reading"] = np.select(
        [~sensitive["prior"], sensitive["likelihood"]],
        ["the data decide", "prior and data both pull"],
        "the prior decides",
    )
    return table
