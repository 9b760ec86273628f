"""Posterior predictive p-values, and what they mean in plain words."""

from typing import Any

import numpy as np
import xarray as xr

from bayesfoot.inference.draws import flat_draws
from bayesfoot.inference.intervals import DEFAULT_INTERVAL, estimate

REJECT_BELOW = 0.01
DOUBT_BELOW = 0.05
CHECK_DRAWS = 1000


def draws_for_checks(fit: xr.DataTree, count: int = CHECK_DRAWS) -> dict[str, np.ndarray]:
    """So many of the `flat_draws`. A thinned fit's are used again, to keep p-values sharp."""
    draws = flat_draws(fit, count)
    return {name: np.resize(one, (count, *one.shape[1:])) for name, one in draws.items()}


def statistic_check(observed: float, replicated: np.ndarray, what: str) -> dict[str, Any]:
    """Two-sided: is the observed statistic, called `what`, among those of the replicated data?"""
    above, below = _tail(replicated >= observed), _tail(replicated <= observed)
    fault = f"{what} is {'higher' if above < below else 'lower'} than the model expects"
    expected = estimate("expected", replicated, DEFAULT_INTERVAL)
    return {
        "observed": float(observed),
        **{name: float(value) for name, value in expected.items()},
        **_verdict(min(1.0, 2 * min(above, below)), fault),
    }


def discrepancy_check(observed: np.ndarray, replicated: np.ndarray, what: str) -> dict[str, Any]:
    """One-sided: draw by draw, are the data further from the model than its own replicates?"""
    return _verdict(_tail(replicated >= observed), f"{what} has a shape that the model can't make")


def _tail(as_extreme: np.ndarray) -> float:
    # Counting the data among the replicates keeps a finite simulation from claiming p = 0.
    return (1 + int(as_extreme.sum())) / (1 + len(as_extreme))


def _verdict(p_value: float, fault: str) -> dict[str, Any]:
    if p_value > DOUBT_BELOW:
        return {"p_value": p_value, "verdict": "passes", "reading": "as the model expects"}
    verdict = "doubtful" if p_value > REJECT_BELOW else "rejected"
    return {"p_value": p_value, "verdict": verdict, "reading": fault}
