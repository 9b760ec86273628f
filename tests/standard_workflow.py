"""What PyMC and ArviZ must be able to do with any possession fit."""

import warnings

import arviz as az
import matplotlib.pyplot as plt
import pymc as pm

import bayesfoot

QUICK = {"progressbar": False, "compile_kwargs": {"mode": "FAST_COMPILE"}}


def through_the_workflow(fit, model, path, variable):
    """Returns the saved fit, and a part of it with PyMC's own predictive draws."""
    fit = bayesfoot.load_fit(bayesfoot.save_fit(fit, path))
    assert {rv.name for rv in model.free_RVs} <= set(fit["posterior"].data_vars)
    assert "integrated out" in fit["log_likelihood"].attrs["unit"]
    az.psense_summary(fit, var_names=[variable])
    az.plot_ppc_dist(fit, num_samples=3)
    az.plot_loo_pit(fit)
    _, found = az.diagnose(fit, var_names=[variable], return_diagnostics=True)
    assert "treedepth" in found
    plt.close("all")

    few = fit.isel(draw=slice(0, None, 8))
    pointwise = pm.compute_log_likelihood(few, model=model, extend_inferencedata=False, **QUICK)
    assert not set(pointwise) & set(fit["log_likelihood"])  # they are different quantities
    total = sum(values.sum(values.dims[2:]) for values in pointwise.values())
    sampled = few["sample_stats"]["total_log_likelihood"]
    assert abs(total - sampled).max() < 0.2 * sampled.std()

    del few["posterior_predictive"]
    with warnings.catch_warnings(action="error", category=UserWarning):  # such as changed data
        pm.sample_posterior_predictive(
            few, model=model, extend_inferencedata=True, random_seed=1, **QUICK
        )
    return fit, few
