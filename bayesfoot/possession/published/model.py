"""The hierarchy of `adjusted`, fitted to a published table of estimates instead of to events."""

import logging

import numpy as np
import pandas as pd
import pymc as pm
import pytensor.tensor as pt
import xarray as xr
from scipy.stats import norm

from bayesfoot.inference.compiling import compile_model
from bayesfoot.inference.draws import flat_draws, rounded
from bayesfoot.inference.hierarchy import add_pools
from bayesfoot.inference.marginal import Draws, marginal_log_likelihood
from bayesfoot.inference.sampling import Sampler, sample, top_level
from bayesfoot.inference.spec import ModelSpec
from bayesfoot.possession.groups import add_data, add_log_likelihood, add_predictive
from bayesfoot.possession.lengths.model import add_team_quantities, pool, reported_variables
from bayesfoot.possession.published.table import (
    LINE,
    OTHER_NOISE_SCALES,
    PARAMETERS,
    draw_table,
    measurements,
    true_rates,
)

log = logging.getLogger(__name__)

UNIT = "one team's row of the table, with that team's own effects integrated out"


def build_model(table: pd.DataFrame, spec: ModelSpec) -> pm.Model:
    """Takes each team's published p_k and p_s as noisy measurements of its true ones."""
    with pm.Model(coords={"team": list(table.index)}) as model:
        for name in (*(f"league_{name}" for name in PARAMETERS), *(f"line_{n}" for n in LINE)):
            top_level(spec, name)
        add_pools([pool(spec, "team", name) for name in PARAMETERS])
        add_team_quantities(true_rates(table, model.named_vars, pt))
        noise = pm.Data("noise_scale", 1.0)
        for name, normal in measurements(spec, table, model.named_vars, pt, noise).items():
            pm.Normal(f"table_{name}", *normal, observed=table[name].to_numpy(), dims="team")
    return model


def sample_model(table: pd.DataFrame, spec: ModelSpec, **settings: float | None) -> xr.DataTree:
    """Fits the table, and again at half and twice the assumed noise (group `other_noise`)."""
    sampler = Sampler(draws=2000, tune=1000, target_accept=0.95).given(**settings)
    model = build_model(table, spec)
    compiled, reported = compile_model(model), reported_variables(model, spec)
    fit = sample(compiled, spec, reported, sampler)
    problems, others = [fit.attrs["problems"]], []
    for scale in OTHER_NOISE_SCALES:
        log.info(f"Again, at {scale:g} times the assumed errors")
        other = sample(compiled.with_data(noise_scale=np.array(scale)), spec, reported, sampler)
        if other.attrs["problems"]:
            problems.append(f"at {scale:g} times the noise, {other.attrs['problems']}")
        others.append(other["posterior"].to_dataset()[["p_k", "p_s", "b"]].map(rounded))
    scales = pd.Index(OTHER_NOISE_SCALES, name="noise_scale")
    # A longer attempt has more draws; the inner join keeps as many as all of them have.
    fit["other_noise"] = xr.concat(others, scales, join="inner").transpose("chain", "draw", ...)
    fit.attrs["problems"] = "; ".join(filter(None, problems))

    columns = {f"table_{name}": ("team", column.to_numpy()) for name, column in table.items()}
    add_data(fit, xr.Dataset(columns, {"team": table.index.to_numpy(object)}), xr.Dataset())
    add_predictive(
        fit,
        "team",
        {f"table_{name}": table[name].to_numpy() for name in ("p_k", "p_s", "b")},
        lambda *given: {f"table_{k}": v for k, v in draw_table(spec, table, *given).items()},
    )
    add_log_likelihood(fit, "table", "team", _of_new_teams(table, spec, flat_draws(fit)), UNIT)
    return fit


def _of_new_teams(table: pd.DataFrame, spec: ModelSpec, draws: Draws) -> np.ndarray:
    def conditional(values: Draws) -> np.ndarray:
        columns = measurements(spec, table, values, np).items()
        return np.sum([norm.logpdf(table[name], *normal) for name, normal in columns], axis=0)

    def about_the_others(values: Draws) -> dict[str, tuple[np.ndarray, np.ndarray]]:
        """The league's level is the mean of all the teams, so it too knows the one left out."""
        others = len(table) - 1
        return {
            f"team_effect_{name}": (
                -values[f"team_effect_{name}"] / others,
                values[f"sd_team_{name}"][:, None] * np.sqrt(1 + 1 / others),
            )
            for name in PARAMETERS
        }

    return marginal_log_likelihood(conditional, draws, about_the_others)
