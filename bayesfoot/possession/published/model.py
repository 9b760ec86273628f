"""The hierarchy of `adjusted`, fitted to a published table of estimates instead of to events."""

import logging
from typing import Any

import numpy as np
import pandas as pd
import pymc as pm
import pytensor.tensor as pt
import xarray as xr

from bayesfoot.inference.analysis import Analysis, add_pointwise
from bayesfoot.inference.compiling import compile_model
from bayesfoot.inference.draws import flat_draws, rounded
from bayesfoot.inference.hierarchy import add_pools, top_level
from bayesfoot.inference.marginal import marginal_log_likelihood, pointwise
from bayesfoot.inference.sampling import Sampler, sample
from bayesfoot.possession.lengths.model import add_team_quantities
from bayesfoot.possession.model import PossessionAnalysis, add_data, pool
from bayesfoot.possession.published import table as published
from bayesfoot.possession.published.table import OTHER_NOISE_SCALES, PARAMETERS

log = logging.getLogger(__name__)

UNIT = "one team's row of the table, with that team's own effects integrated out"


class TableAnalysis(PossessionAnalysis):
    default = "adjusted"

    def pymc_model(self) -> pm.Model:
        """Takes each team's published p_k and p_s as noisy measurements of its true ones."""
        table, spec = self.data.observed, self.spec
        with pm.Model(coords={"team": list(table.index)}) as model:
            for name in PARAMETERS:
                top_level(spec, f"league_{name}")
            for name in PARAMETERS[1:]:
                top_level(spec, f"slope_{name}")
            add_pools([pool(spec, "team", name) for name in PARAMETERS])
            add_team_quantities(published.true_rates(model.named_vars, pt))
            noise = pm.Data("noise_scale", 1.0)
            for name in ("p_k", "p_s"):
                error = noise * published.table_error(spec, name)
                pm.Normal(f"table_{name}", model[name], error, observed=table[name], dims="team")
            b = published.b_at(model.named_vars, model["table_p_k"], pt)
            pm.Normal("table_b", b, published.B_ERROR, observed=table["b"], dims="team")
        return model

    def sampler_settings(self) -> dict[str, Any]:
        pilot = {"pilot_tune": 300, "pilot_maxdepth": 10}  # the published b makes a narrow ridge
        return {"draws": 1500, "tune": 300, "target_accept": 0.95, **pilot}

    def reported(self, model: pm.Model) -> list[str]:
        return ["p_k", "keep_rate", "mean_length", "p_s", "b", *Analysis.reported(self, model)]

    def sample(self, **settings: Any) -> xr.DataTree:
        """Fits the table, and again at half and twice the assumed noise (group `other_noise`)."""
        fit, model, others = super().sample(**settings), self.pymc_model(), []
        sampler = Sampler(**self.sampler_settings()).given(**settings | {"seed": fit.attrs["seed"]})
        compiled, reported = compile_model(model), self.reported(model)
        problems = [fit.attrs["problems"]]
        for scale in OTHER_NOISE_SCALES:
            log.info(f"Again, at {scale:g} times the assumed errors")
            other = sample(compiled.with_data(noise_scale=scale), self.spec, reported, sampler)
            if other.attrs["problems"]:
                problems.append(f"at {scale:g} times the noise, {other.attrs['problems']}")
            others.append(other["posterior"].to_dataset()[reported].map(rounded))
        scales = pd.Index(OTHER_NOISE_SCALES, name="noise_scale")
        # A longer attempt has more draws; the inner join keeps as many as all of them have.
        fit["other_noise"] = xr.concat(others, scales, join="inner").transpose("chain", "draw", ...)
        fit.attrs["problems"] = "; ".join(filter(None, problems))
        return fit

    def add_groups(self, fit: xr.DataTree, model: pm.Model) -> None:
        table, draws = self.data.observed, flat_draws(fit)
        rng = np.random.default_rng(fit.attrs["seed"])
        columns = {f"table_{name}": ("team", column.to_numpy()) for name, column in table.items()}
        observed = xr.Dataset(columns, {"team": table.index.to_numpy(object)})
        add_data(fit, observed, xr.Dataset({"noise_scale": 1.0}))
        # The league's level is the mean of all the teams, so it too knows the one left out.
        others = len(table) - 1
        priors = {
            f"team_effect_{name}": (
                -draws[f"team_effect_{name}"] / others,
                draws[f"sd_team_{name}"][:, None] * np.sqrt(1 + 1 / others),
            )
            for name in PARAMETERS
        }
        new = draws | {name: rng.normal(*prior) for name, prior in priors.items()}
        conditional = pointwise(model, model.observed_RVs, list(priors))
        add_pointwise(
            fit,
            "published_p_k",
            "team",
            UNIT,
            observed=table["p_k"].to_numpy(),
            predicted=published.draw_table(self.spec, new, rng)["p_k"],
            log_likelihood=marginal_log_likelihood(conditional, draws, priors),
        )
