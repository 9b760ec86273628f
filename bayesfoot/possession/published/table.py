"""A published table of estimates as data: its assumed errors, and how a fit holds it."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from bayesfoot.inference.spec import ModelSpec
from bayesfoot.possession.lengths.distribution import LengthDistribution

# The table has three decimals, so each entry is off by up to 0.0005, uniformly.
ROUNDING_SD = 0.001 / np.sqrt(12)
OTHER_NOISE_SCALES = (0.5, 2.0)
PARAMETERS = ("p_k", "shot_share")
LINE = ("height", "slope", "scatter")


def table_error(spec: ModelSpec, quantity: str) -> float:
    """The assumed standard error of the table's p_k or p_s."""
    return float(np.hypot(spec.constants[f"table_error_{quantity}"], ROUNDING_SD))


def is_of_table(fit: xr.DataTree) -> bool:
    return "table_p_k" in fit["data"]


def table_of(fit: xr.DataTree) -> pd.DataFrame:
    """The published table that a fit was made from."""
    table = fit["data"].to_dataset().to_dataframe()
    return table.rename(columns=lambda name: name.removeprefix("table_"))


def true_rates(table: pd.DataFrame, values: Mapping[str, Any], xp: Any) -> LengthDistribution:
    """Each team's, from the model's variables. `xp` is NumPy or `pytensor.tensor`."""

    def chance(name: str) -> Any:
        odds_against = 1 / values[f"league_{name}"][..., None] - 1
        return 1 / (1 + odds_against * xp.exp(-values[f"team_effect_{name}"]))

    p_k, shot_share = map(chance, PARAMETERS)
    # The table's b is all but a function of its p_k, so it is no second measurement. Each team
    # keeps its residual from that line, and moves along it with its true p_k.
    shift = values["line_slope"][..., None] * (p_k - table["p_k"].to_numpy())
    return LengthDistribution.adjusted(p_k, table["b"].to_numpy() + shift, shot_share)


def measurements(
    spec: ModelSpec, table: pd.DataFrame, values: Mapping[str, Any], xp: Any, noise: Any = 1.0
) -> dict[str, tuple[Any, Any]]:
    """The mean and sd of each published column, which is normal."""
    rates, p_k = true_rates(table, values, xp), table["p_k"].to_numpy()
    height, slope, scatter = (values[f"line_{name}"][..., None] for name in LINE)
    return {
        "p_k": (rates.p_k, noise * table_error(spec, "p_k")),
        "p_s": (rates.p_s, noise * table_error(spec, "p_s")),
        "b": (height + slope * (p_k - p_k.mean()), scatter),
    }


def draw_table(
    spec: ModelSpec, table: pd.DataFrame, draws: Mapping[str, np.ndarray], rng: np.random.Generator
) -> dict[str, np.ndarray]:
    return {name: rng.normal(*one) for name, one in measurements(spec, table, draws, np).items()}
