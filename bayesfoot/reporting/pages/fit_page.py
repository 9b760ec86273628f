"""What every fit's report has: its model, the checks' thresholds, and ArviZ's diagnostics."""

import json
from typing import Any

import pandas as pd
import xarray as xr

from bayesfoot.inference import diagnostics
from bayesfoot.inference.checks import DOUBT_BELOW, REJECT_BELOW
from bayesfoot.inference.storage import spec_of
from bayesfoot.possession.answers.teams import noise_sensitivity
from bayesfoot.possession.replicates import LONG
from bayesfoot.reporting.figures import sampler as figures
from bayesfoot.reporting.pages.page import render


def render_fit(template: str, fit: xr.DataTree, interval: float, **context: Any) -> str:
    """For a template that extends `fit.html`."""
    return render(
        template,
        fit=fit.attrs,
        spec=spec_of(fit),
        interval=interval,
        thresholds={"reject": REJECT_BELOW, "doubt": DOUBT_BELOW, "long": LONG},
        sampler=_sampler_section(fit),
        **context,
    )


def _sampler_section(fit: xr.DataTree) -> dict[str, Any]:
    """What the template `sampler.html` needs."""
    spec, convergence = spec_of(fit), diagnostics.convergence(fit)
    top_level = [str(name) for name in fit["prior"].data_vars]
    sensitivity = diagnostics.prior_sensitivity(fit)
    sensitivity.columns = ["variable", "to the priors", "to the likelihood", "reading"]
    if "other_noise" in fit:  # the likelihood of a published table is itself an assumption
        moves = sensitivity["variable"].map(noise_sensitivity(fit))
        sensitivity.insert(3, "to the assumed errors", moves)
        readings = sensitivity["reading"].replace("the data decide", "the table, at these errors")
        sensitivity["reading"] = readings.mask(moves > 1, "the assumed errors decide")
    return {
        "limits": {"r_hat": diagnostics.MAX_R_HAT, "ess": diagnostics.MIN_ESS},
        "settings": json.loads(fit.attrs["sampler"]),
        "versions": json.loads(fit.attrs["versions"]),
        "divergences": int(fit["sample_stats"]["diverging"].sum()),
        "convergence": pd.DataFrame(
            {
                "variable": convergence["variable"],
                "R-hat": convergence["r_hat"].map("{:.3f}".format),
                "bulk ESS": convergence["ess_bulk"].map("{:,.0f}".format),
                "tail ESS": convergence["ess_tail"].map("{:,.0f}".format),
            }
        ),
        "sensitivity": sensitivity,
        "priors": pd.DataFrame(
            {"variable": top_level, "prior": [spec.priors[n] for n in top_level]}
        ),
        "constants": spec.constants,
        "ranks": figures.plot_chain_ranks(fit),
        "energy": figures.plot_energy(fit),
        "prior_and_posterior": figures.plot_prior_and_posterior(fit),
    }
