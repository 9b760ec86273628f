"""A published table of estimates as data: its assumed errors, its model, and its checks."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr
from scipy.special import logit

from bayesfoot.inference.checks import CHECK_DRAWS, draws_for_checks, statistic_check
from bayesfoot.inference.draws import Draws, correlation, flat_draws
from bayesfoot.inference.spec import ModelSpec
from bayesfoot.inference.storage import spec_of
from bayesfoot.possession.lengths.distribution import LengthDistribution
from bayesfoot.possession.replicates import Check, Curve, X

# The table has three decimals, so each entry is off by up to 0.0005, uniformly.
ROUNDING_SD = 0.001 / np.sqrt(12)
B_ERROR = 3 * ROUNDING_SD  # its own rounding, and p_k's, which it follows about threefold
# `league_b_ratio` is at this p_k. At the league's own, the table would tie the two too tightly.
USUAL_P_K = 0.775
OTHER_NOISE_SCALES = (0.5, 2.0)
PARAMETERS = ("p_k", "shot_share", "b_ratio")
COLUMNS = ("p_k", "p_s", "b")


def table_error(spec: ModelSpec, quantity: str) -> float:
    """The assumed standard error of the table's p_k or p_s."""
    return float(np.hypot(spec.constants[f"table_error_{quantity}"], ROUNDING_SD))


def is_of_table(fit: xr.DataTree) -> bool:
    return "table_p_k" in fit["data"]


def table_of(fit: xr.DataTree) -> pd.DataFrame:
    """The published table that a fit was made from."""
    table = fit["data"].to_dataset().to_dataframe()
    return table.rename(columns=lambda name: name.removeprefix("table_"))


def true_rates(values: Mapping[str, Any], xp: Any, p_k: Any = None) -> LengthDistribution:
    """Each team's, from the model's variables; or as they would be at another `p_k`.

    `xp` is NumPy or `pytensor.tensor`. Whatever the values, b and p_s lie within their bounds.
    """

    def log_odds(chance: Any) -> Any:
        return xp.log(chance) - xp.log1p(-chance)

    league = {name: log_odds(values[f"league_{name}"])[..., None] for name in PARAMETERS}
    keeping = league["p_k"] + values["team_effect_p_k"] if p_k is None else log_odds(p_k)
    above = {"shot_share": keeping - league["p_k"], "b_ratio": keeping - logit(USUAL_P_K)}
    logits = [keeping] + [
        league[name] + values[f"slope_{name}"][..., None] * gap + values[f"team_effect_{name}"]
        for name, gap in above.items()
    ]
    p_k, shot_share, b_ratio = (1 / (1 + xp.exp(-one)) for one in logits)
    return LengthDistribution.adjusted(p_k, p_k * b_ratio, shot_share)


def b_at(values: Mapping[str, Any], published_p_k: Any, xp: Any) -> Any:
    """The paper fitted b together with p_k, so it shares that one's error, and has none of its own.

    It is the team's b as it would be at the published p_k.
    """
    return true_rates(values, xp, xp.clip(published_p_k, 0.001, 0.999)).b


def draw_table(spec: ModelSpec, draws: Draws, rng: np.random.Generator) -> dict[str, np.ndarray]:
    rates = true_rates(draws, np)
    table = {
        name: rng.normal(getattr(rates, name), table_error(spec, name)) for name in COLUMNS[:2]
    }
    return table | {"b": rng.normal(b_at(draws, table["p_k"], np), B_ERROR)}


@dataclass(frozen=True)
class TableReplicates:
    fit: xr.DataTree

    @cached_property
    def draws(self) -> Draws:
        draws = draws_for_checks(self.fit)
        rng = np.random.default_rng([self.fit.attrs["seed"], 1])
        # New team effects, since the fitted ones were drawn towards the very entries on trial.
        for name in PARAMETERS:
            effects = rng.normal(0, draws[f"sd_team_{name}"][:, None], draws["p_k"].shape)
            draws[f"team_effect_{name}"] = effects - effects.mean(axis=1, keepdims=True)
        return draws

    @cached_property
    def tables(self) -> dict[str, np.ndarray]:
        """Of new leagues, with each column by (draw, team)."""
        return draw_table(
            spec_of(self.fit), self.draws, np.random.default_rng(self.fit.attrs["seed"])
        )

    def statistics(self) -> Iterator[tuple[str, float, np.ndarray]]:
        """Of the whole table: each one's name, its published value, and the new tables' values."""
        seen = {name: table_of(self.fit)[name].to_numpy() for name in COLUMNS}
        statistics: dict[str, Callable[[Draws], Any]] = {
            "spread of p_k": lambda t: t["p_k"].std(-1, ddof=1),
            "range of p_k": lambda t: np.ptp(t["p_k"], axis=-1),
            "spread of p_s": lambda t: t["p_s"].std(-1, ddof=1),
            "correlation of p_k and p_s": lambda t: correlation(t["p_k"], t["p_s"]),
            "correlation of p_k and b": lambda t: correlation(t["p_k"], t["b"]),
        }
        for name, statistic in statistics.items():
            yield name, statistic(seen), statistic(self.tables)
        # What is said of b alone is said at the published p_k.
        keeping, both = seen["p_k"] - seen["p_k"].mean(), (seen["b"], self._b_as_published.T)
        published, new = (np.polyfit(keeping, b, 2)[0] for b in both)
        yield "curvature of b in p_k", published, new

    @property
    def _b_as_published(self) -> np.ndarray:
        return b_at(self.draws, table_of(self.fit)["p_k"].to_numpy(), np)

    def checks(self) -> Iterator[Check]:
        for name, published, new in self.statistics():
            yield None, name, statistic_check(published, new, f"the {name}")
        tables = self.tables | {"b": self._b_as_published}
        for i, (team, row) in enumerate(table_of(self.fit).iterrows()):
            for name, new in tables.items():
                yield team, name, statistic_check(row[name], new[:, i], f"the published {name}")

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
