"""A published table of estimates as evidence: its assumed errors, and how a fit holds it."""

import numpy as np
import pandas as pd
import xarray as xr

from bayesfoot.inference.spec import ModelSpec

# The table has three decimals, so each entry is off by up to 0.0005, uniformly.
ROUNDING_SD = 0.001 / np.sqrt(12)
OTHER_NOISE_SCALES = (0.5, 2.0)


def table_error(spec: ModelSpec, quantity: str) -> float:
    """The assumed standard error of the table's p_k or p_s."""
    return float(np.hypot(spec.constants[f"table_error_{quantity}"], ROUNDING_SD))


def is_of_table(fit: xr.DataTree) -> bool:
    return "table_p_k" in fit["observed_data"]


def table_of(fit: xr.DataTree) -> pd.DataFrame:
    """The published table that a fit was made from."""
    table = fit["observed_data"].to_dataset().to_dataframe()
    return table.rename(columns=lambda name: name.removeprefix("table_"))
