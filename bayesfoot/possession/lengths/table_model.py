"""The hierarchy of `adjusted`, fitted to a published table of estimates instead of to events."""

import numpy as np
import pandas as pd
import pymc as pm
import xarray as xr

from bayesfoot.inference.hierarchy import add_pools
from bayesfoot.inference.sampling import Sampler, compile_model, sample, top_level
from bayesfoot.inference.spec import ModelSpec
from bayesfoot.possession.lengths.distribution import LengthDistribution
from bayesfoot.possession.lengths.model import add_team_quantities, pool
from bayesfoot.possession.lengths.published import OTHER_NOISE_SCALES, table_error


def table_model(table: pd.DataFrame, spec: ModelSpec) -> pm.Model:
    """Takes each team's published p_k and p_s as noisy measurements of its true ones."""
    seen = {name: table[name].to_numpy() for name in ("p_k", "p_s", "b")}
    with pm.Model(coords={"team": list(table.index)}) as model:
        noise = pm.Data("noise_scale", 1.0)
        parameters = ("p_k", "shot_share")
        leagues = {name: top_level(spec, f"league_{name}") for name in parameters}
        add_pools([pool(spec, "team", name) for name in parameters])
        p_k, shot_share = (
            pm.math.sigmoid(pm.math.logit(league) + model[f"team_effect_{name}"])
            for name, league in leagues.items()
        )

        # The table's b is all but a function of its p_k, so it is no second measurement. Each
        # team keeps its residual from that line, and moves along it with its true p_k.
        slope = top_level(spec, "line_slope")
        line = top_level(spec, "line_height") + slope * (seen["p_k"] - seen["p_k"].mean())
        law = LengthDistribution.adjusted(p_k, seen["b"] + slope * (p_k - seen["p_k"]), shot_share)
        add_team_quantities(law)

        measurements = {
            "p_k": (law.p_k, noise * table_error(spec, "p_k")),
            "p_s": (law.p_s, noise * table_error(spec, "p_s")),
            "b": (line, top_level(spec, "line_scatter")),
        }
        for name, (mean, error) in measurements.items():
            pm.Normal(f"table_{name}", mean, error, observed=seen[name], dims="team")
    return model


def sample_table(
    table: pd.DataFrame, spec: ModelSpec, model: pm.Model, reported: list[str], sampler: Sampler
) -> xr.DataTree:
    """Fits the table, and again at half and twice the assumed noise (group `other_noise`)."""
    compiled = compile_model(model, changing=["noise_scale"])
    fit = sample(compiled, spec, reported, sampler)
    problems = [fit.attrs["problems"]]
    others = []
    for scale in OTHER_NOISE_SCALES:
        other = sample(compiled.with_data(noise_scale=np.array(scale)), spec, reported, sampler)
        if other.attrs["problems"]:
            problems.append(f"at {scale:g} times the noise, {other.attrs['problems']}")
        others.append(other["posterior"].to_dataset()[["p_k", "p_s", "b"]])
    scales = pd.Index(OTHER_NOISE_SCALES, name="noise_scale")
    # A harder attempt has more draws; the inner join keeps as many as all of them have.
    fit["other_noise"] = xr.concat(others, scales, join="inner").transpose("chain", "draw", ...)
    fit["observed_data"] = xr.Dataset(
        {f"table_{name}": ("team", column.to_numpy()) for name, column in table.items()},
        coords={"team": table.index.to_numpy(object)},
    )
    fit.attrs["problems"] = "; ".join(filter(None, problems))
    return fit
