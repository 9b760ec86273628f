"""The last part of every fit's report: ArviZ's diagnostics, and where the fit came from."""

import json
from math import ceil
from typing import Any

import arviz as az
import matplotlib.pyplot as plt
import pandas as pd
import xarray as xr
from matplotlib.figure import Figure

from bayesfoot.inference import diagnostics
from bayesfoot.inference.storage import spec_of
from bayesfoot.reporting.figures.style import styled

PANELS_ACROSS = 4


def sampler_section(fit: xr.DataTree) -> dict[str, Any]:
    """What the template `sampler.html` needs."""
    spec, convergence = spec_of(fit), diagnostics.convergence(fit)
    top_level = [str(name) for name in fit["prior"].data_vars]
    sensitivity = diagnostics.prior_sensitivity(fit)
    sensitivity.columns = ["variable", "to the priors", "to the likelihood", "reading"]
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
        "ranks": _panels(az.plot_rank, fit, top_level, thin=True, visuals={"xlabel": False}),
        "energy": _energy(fit),
        "prior_and_posterior": _panels(az.plot_prior_posterior, fit, top_level),
    }


@styled
def _panels(plot: Any, fit: xr.DataTree, variables: list[str], **options: Any) -> Figure:
    panels = sum(fit.posterior[name][0, 0].size for name in variables)
    size = (10, 0.4 + 1.7 * ceil(panels / PANELS_ACROSS))
    return _figure_of(
        plot(
            fit,
            var_names=variables,
            backend="matplotlib",
            col_wrap=PANELS_ACROSS,
            figure_kwargs={"figsize": size},
            **options,
        )
    )


@styled
def _energy(fit: xr.DataTree) -> Figure:
    return _figure_of(az.plot_energy(fit, backend="matplotlib", figure_kwargs={"figsize": (10, 3)}))


def _figure_of(collection: Any) -> Figure:
    figure = collection.viz["figure"].item()
    plt.close(figure)  # ArviZ draws through pyplot, which would otherwise keep and show it
    return figure
