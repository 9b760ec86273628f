"""The numbers behind the paper's Figures 5 and 6."""

import numpy as np
import pandas as pd
import xarray as xr

from bayesfoot.inference.checks import CHECK_DRAWS
from bayesfoot.inference.draws import flat_draws
from bayesfoot.inference.intervals import DEFAULT_INTERVAL, estimate
from bayesfoot.possession.answers.teams import team_names
from bayesfoot.possession.checks import replicates_of
from bayesfoot.possession.lengths.distribution import LengthDistribution
from bayesfoot.possession.lengths.published import is_of_table
from bayesfoot.possession.lengths.replicates import LAST_BIN, Replicates

X = np.arange(1, LAST_BIN)


def curves(
    fit: xr.DataTree, interval: float = DEFAULT_INTERVAL, replicates: Replicates | None = None
) -> pd.DataFrame:
    """`team, curve, x, observed, p, p_low, p_high`, where the league's `team` is missing.

    The curve `length` is the share of possessions with x actions, and `shot` the chance of a
    shot within x. From counts, the bands are predictive: the data should lie in them. From a
    published table nothing is observed, and the bands are the posterior's own.
    """
    parts = _implied(fit) if is_of_table(fit) else _predicted(replicates or replicates_of(fit))
    return pd.concat(
        [
            pd.DataFrame(
                {"team": team, "curve": curve, "x": X, "observed": observed}
                | estimate("p", draws, interval)
            ).astype({"team": "str"})
            for team, curve, observed, draws in parts
        ],
        ignore_index=True,
    )


def _predicted(replicates: Replicates) -> list[tuple]:
    parts = []
    for team, members in replicates.groups():
        lengths, shots = replicates.lengths.of(members), replicates.shots.of(members)
        total = max(lengths.observed.sum(), 1)
        for curve, observed, replicated in (
            ("length", lengths.observed, lengths.replicated),
            ("shot", shots.observed.cumsum(), shots.replicated.cumsum(axis=1)),
        ):
            parts.append((team, curve, observed[:-1] / total, replicated[:, :-1] / total))
    return parts


def _implied(fit: xr.DataTree) -> list[tuple]:
    draws = flat_draws(fit, CHECK_DRAWS, variables=["p_k", "p_s", "b"])
    p_k, p_s, b = (draws[name][..., None] for name in ("p_k", "p_s", "b"))
    shot_share = p_s / (1 - p_k)
    implied = {
        "length": LengthDistribution.adjusted(p_k, b, shot_share).length_probability(X),
        "shot": LengthDistribution.simple(p_k, shot_share).shot_within(
            X
        ),  # equation 3, as in the paper
    }
    parts: list[tuple] = [(None, c, np.nan, values.mean(axis=1)) for c, values in implied.items()]
    for i, team in enumerate(team_names(fit)):
        parts += [(team, curve, np.nan, values[:, i]) for curve, values in implied.items()]
    return parts
