"""The published table beside the tables of new leagues, and the curves that it implies."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import xarray as xr

from bayesfoot.inference.checks import CHECK_DRAWS, statistic_check
from bayesfoot.inference.draws import flat_draws
from bayesfoot.inference.storage import spec_of
from bayesfoot.possession.lengths.distribution import LengthDistribution
from bayesfoot.possession.published.table import PARAMETERS, draw_table, table_of
from bayesfoot.possession.replicates import Check, Curve, X


@dataclass(frozen=True)
class TableReplicates:
    fit: xr.DataTree

    def checks(self) -> Iterator[Check]:
        table, draws = table_of(self.fit), flat_draws(self.fit, CHECK_DRAWS)
        rng = np.random.default_rng(self.fit.attrs["seed"])
        # New team effects, since the fitted ones were drawn towards the very entries on trial.
        for name in PARAMETERS:
            effects = rng.normal(0, draws[f"sd_team_{name}"][:, None], draws["p_k"].shape)
            draws[f"team_effect_{name}"] = effects - effects.mean(axis=1, keepdims=True)
        new = draw_table(spec_of(self.fit), table, draws, rng)
        seen = {name: table[name].to_numpy() for name in new}

        def correlation(t: dict[str, np.ndarray]) -> Any:
            p_k, p_s = (t[name] - t[name].mean(-1, keepdims=True) for name in ("p_k", "p_s"))
            return (p_k * p_s).sum(-1) / np.sqrt((p_k**2).sum(-1) * (p_s**2).sum(-1))

        def curvature(t: dict[str, np.ndarray]) -> Any:
            # b is replicated at the published p_k, as the model's line is fitted.
            return np.polyfit(seen["p_k"] - seen["p_k"].mean(), t["b"].T, 2)[0]

        statistics: dict[str, Callable[[dict[str, np.ndarray]], Any]] = {
            "spread of p_k": lambda t: t["p_k"].std(-1, ddof=1),
            "range of p_k": lambda t: np.ptp(t["p_k"], axis=-1),
            "spread of p_s": lambda t: t["p_s"].std(-1, ddof=1),
            "correlation of p_k and p_s": correlation,
            "curvature of b in p_k": curvature,
        }
        for name, statistic in statistics.items():
            yield None, name, statistic_check(statistic(seen), statistic(new), f"the {name}")
        for i, team in enumerate(table.index):
            for name in new:
                what = f"the published {name}"
                yield team, name, statistic_check(seen[name][i], new[name][:, i], what)

    def curves(self) -> Iterator[Curve]:
        draws = flat_draws(self.fit, CHECK_DRAWS, variables=["p_k", "p_s", "b"])
        p_k, p_s, b = (draws[name][..., None] for name in ("p_k", "p_s", "b"))
        shot_share = p_s / (1 - p_k)
        implied = {
            "length": LengthDistribution.adjusted(p_k, b, shot_share).length_probability(X),
            "shot": LengthDistribution.simple(p_k, shot_share).shot_within(X),  # equation 3
        }
        for curve, values in implied.items():
            yield None, curve, np.nan, values.mean(axis=1)
        for i, team in enumerate(table_of(self.fit).index):
            for curve, values in implied.items():
                yield team, curve, np.nan, values[:, i]
