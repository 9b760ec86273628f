"""How hard a pass is, whoever plays it."""

import numpy as np
import pandas as pd
import xarray as xr

from bayesfoot.errors import InputError
from bayesfoot.inference.spec import ModelSpec
from bayesfoot.inference.storage import spec_of
from bayesfoot.passing.models.events.cells import Cells
from bayesfoot.passing.models.events.mode import bent, joint_mode
from bayesfoot.passing.models.events.terms import design, spreads


def fit_difficulty(passes: pd.DataFrame, spec: ModelSpec) -> tuple[np.ndarray, np.ndarray]:
    """The coefficients, and the log odds that they give these passes."""
    matrix, prior = design(passes), np.array([spec.constants[name] for name in spreads(passes)])
    complete, nothing = passes["complete"].to_numpy(), np.zeros(len(passes))
    coefficients = joint_mode(matrix, prior, nothing, complete, Cells.of(passes), spec).coefficients
    return coefficients, bent(matrix @ coefficients, spec)[0]


def log_odds(fit: xr.DataTree, passes: pd.DataFrame) -> np.ndarray:
    """Of completing each pass of a `pass_table`, before any effect of the hierarchy."""
    if "difficulty" not in fit.children:
        raise InputError("This fit was given each pass's difficulty, and can't judge new passes.")
    return bent(design(passes) @ fit["difficulty"]["coefficient"].to_numpy(), spec_of(fit))[0]
