from functools import cache

import arviz as az
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pymc as pm
import pytensor
import pytensor.tensor as pt
import pytest
from scenes import TRUE_VALUES, posterior_at, random_table, with_simulated_results
from scipy.stats import linregress

import bayesfoot
from bayesfoot import passes
from bayesfoot.data.kicks.reading import read_kicks
from bayesfoot.errors import InputError
from bayesfoot.inference.draws import flat_draws
from bayesfoot.inference.spec import load_spec
from bayesfoot.passing.fits import FAMILIES, PUBLISHED_FIT, pass_model
from bayesfoot.passing.fitting import PassAnalysis
from bayesfoot.passing.models.observed import UNCOMPILED, blocks_of
from bayesfoot.passing.models.struck.likelihood import _Standardising
from bayesfoot.passing.models.struck.model import StruckPosterior
from bayesfoot.passing.prediction import predict, predictions
from bayesfoot.passing.scoring import held_out_posteriors
from bayesfoot.passing.selection import judged_passes
from bayesfoot.passing.situations import contenders


def simulated_kicks(family, passes, matches):
    kicks = read_kicks(random_table(passes, seed=1, matches=matches))
    return with_simulated_results(kicks, posterior_at(family), np.random.default_rng(1))


@cache
def fitted(family):
    """Simulated passes of two matches, which are the hardest to sample, and a short fit of them."""
    kicks = simulated_kicks(family, passes=700, matches=2)
    return kicks, PassAnalysis(kicks, pass_model(family)).sample(chains=2, draws=500, seed=1)


FITTED = pytest.mark.parametrize(
    "family", ["extended", pytest.param("paper", marks=pytest.mark.slow)]
)


@FITTED
def test_nuts_recovers_the_parameters_of_simulated_passes(family):
    _, fit = fitted(family)
    assert fit.attrs["problems"] == ""
    for name, true in TRUE_VALUES[family].items():
        low, high = fit.posterior[name].quantile([0.005, 0.995])
        assert low < true < high, name
    assert fit.posterior["sigma"].std() < 0.4 * fit.prior["sigma"].std()


@pytest.mark.filterwarnings("error:.*implicitly frozen")
def test_arviz_and_pymc_work_on_a_saved_fit(tmp_path):
    kicks, fit = fitted("extended")
    fit = bayesfoot.load_fit(bayesfoot.save_fit(fit, tmp_path / "fit.nc"))
    assert "sigma" in az.summary(fit).index
    assert "sigma" in az.psense_summary(fit, var_names=["sigma"]).index
    az.diagnose(fit, show_diagnostics=False)
    plt.close(az.plot_ppc_dist(fit, backend="matplotlib").viz["figure"].item())
    loo = az.loo(fit, pointwise=True)
    assert loo.n_data_points == 100
    assert (loo.pareto_k < 0.7).mean() > 0.95
    assert 8 < loo.p < 23  # it has 23 parameters, and the priors hold some
    assert all(len(kicks) not in group.sizes.values() for group in fit.subtree)

    model, some = passes.pymc_model(kicks), fit.isel(draw=slice(40))
    quick = {"progressbar": False, "compile_kwargs": {"mode": UNCOMPILED}}
    by_pass = pm.compute_log_likelihood(some, model=model, extend_inferencedata=False, **quick)
    by_block = by_pass["receiver"].groupby(by_pass["kick"] % 100).sum()
    np.testing.assert_allclose(by_block, some.log_likelihood["completed"], atol=0.02)
    drawn = pm.sample_posterior_predictive(some, model=model, random_seed=1, progressbar=False)
    rate = fit.posterior_predictive["completed"].sum("block").mean().item() / len(kicks)
    assert (drawn.posterior_predictive["receiver"] > 0).mean().item() == pytest.approx(
        rate, abs=0.01
    )


@FITTED
def test_predictive_draws_agree_with_the_posterior(family):
    kicks, fit = fitted(family)
    p = np.empty((fit.posterior["sigma"].size, len(kicks)))  # short chains may have been lengthened
    for match, rows in kicks.passes.groupby("match").indices.items():
        posterior = StruckPosterior(pass_model(family), flat_draws(fit.sel(match=[match])))
        p[:, rows] = posterior.chances(kicks.take(rows)).complete
    block, drawn = np.arange(len(kicks)) % 100, fit.posterior_predictive["completed"]
    error = drawn.mean(["chain", "draw"]) - np.bincount(block, p.mean(axis=0))
    z = error / np.sqrt(np.bincount(block, (p * (1 - p)).mean(axis=0)) / len(p))
    assert abs(z.mean()) < 0.35
    assert z.std() == pytest.approx(1, abs=0.25)
    # Draw by draw too: the slope is 1, and would be 0 if the parameters were drawn again.
    line = linregress(p.sum(axis=1), drawn.sum("block").data.ravel())
    assert abs(line.slope - 1) < 3.5 * line.stderr < 1
    assert fit.observed_data["completed"].sum() == (kicks.passes["outcome"] == "complete").sum()


@pytest.mark.parametrize(("family", "outcomes"), [("paper", 1), ("extended", 7)])
def test_the_receivers_density_adds_up_to_one_and_is_that_of_its_draws(family, outcomes):
    kicks = simulated_kicks(family, passes=6, matches=1)
    model = pass_model(family).pymc_model(kicks, matches_differ=False)
    receiver = pm.do(model, TRUE_VALUES[family])["receiver"]
    value, numbers = receiver.type(), np.arange(-outcomes, outcomes + 1)
    logp = pytensor.function([value], pm.logp(receiver, value), mode=UNCOMPILED)
    p = np.exp([logp(np.full(6, number)) for number in numbers])
    np.testing.assert_allclose(p.sum(axis=0), 1, atol=1e-4)
    drawn = pm.draw(receiver, 2000, random_seed=0, mode=UNCOMPILED)
    np.testing.assert_allclose((drawn == numbers[:, None, None]).mean(axis=1), p, atol=0.04)
    if family == "extended":
        received = posterior_at(family).chances(kicks).received.reshape(6, 2, 7)
        np.testing.assert_allclose([p[8:].T, p[6::-1].T], received.swapaxes(0, 1), atol=1e-4)


@pytest.mark.parametrize(
    ("count", "matches", "blocks"), [(3, 1, 1), (50, 1, 12), (450, 1, 100), (54_000, 64, 128)]
)
def test_blocks_are_few_and_hide_single_passes(count, matches, blocks):
    sizes = np.bincount(blocks_of(count, matches))
    assert len(sizes) == blocks
    assert sizes.min() >= min(count, 4)


def test_the_sampled_scale_of_the_match_effects_has_its_true_jacobian():
    transform, spread = _Standardising(np.array([[40.0, 9], [300, 70], [2, 1]])), 0.3
    sampled, at = pt.matrix(), np.random.default_rng(0).normal(size=(3, 2))
    effects = transform.backward(sampled, spread)
    outputs = [effects, transform.forward(effects, spread), transform.log_jac_det(sampled, spread)]
    evaluate = pytensor.function([sampled], outputs, mode=UNCOMPILED)
    columns = [evaluate(unit.reshape(3, 2))[0].ravel() for unit in np.eye(6)]  # it is linear
    np.testing.assert_allclose(evaluate(at)[1], at)
    assert evaluate(at)[2].sum() == pytest.approx(np.linalg.slogdet(columns).logabsdet)


def test_a_held_out_match_has_no_say_in_its_own_predictions():
    kicks, model = simulated_kicks("paper", 300, matches=2), posterior_at("paper").model
    first = (kicks.passes["match"] == "m0").to_numpy()
    before = predictions(kicks, held_out_posteriors(kicks, model)).passes["p"]
    kicks.passes.loc[first, "outcome"] = "intercepted"
    moved = abs(predictions(kicks, held_out_posteriors(kicks, model)).passes["p"] - before)
    assert moved[first].max() < 0.01 < 0.05 < moved[~first].max()


def test_a_prediction_reads_nothing_that_is_known_only_afterwards():
    kicks = simulated_kicks("extended", 20, matches=1)
    blind = kicks.to_table().drop(columns=["received", "outcome"])
    pd.testing.assert_frame_equal(predict(kicks, PUBLISHED_FIT), predict(blind, PUBLISHED_FIT))


def test_intervals_include_the_variation_between_matches():
    kicks = read_kicks(random_table(30, seed=2))
    table = predict(kicks, PUBLISHED_FIT)
    at = [predictions(kicks, posterior_at("paper", sigma=0.45, lam=lam)) for lam in (3.2, 5.4)]
    swing = abs(at[0].passes["p"] - at[1].passes["p"])  # λ one published spread either way
    assert swing.max() > 0.05
    assert ((table["p_high"] - table["p_low"]) >= swing).all()


def scores(kicks, predicted):
    p, complete = predicted.passes["p"], kicks.passes["outcome"] == "complete"
    players = contenders(kicks)
    likeliest = players.loc[predicted.players["p"].groupby(players["kick"]).idxmax(), "received"]
    return {
        "log_loss": -np.log(np.where(complete, p, 1 - p).clip(1e-9)).mean(),
        "auc": (p[complete].to_numpy()[:, None] > p[~complete].to_numpy()).mean(),
        "accuracy": ((p > 0.5) == complete).mean(),
        "receiver": likeliest.sum() / players["received"].sum(),
        "bias": p.mean() - complete.mean(),
    }


def test_extended_beats_boosted_trees_on_held_out_real_matches(shared_data):
    kicks = judged_passes(shared_data / "aleague")
    found = scores(
        kicks, predictions(kicks, held_out_posteriors(kicks, posterior_at("extended").model))
    )
    assert len(kicks) == 3032
    assert found["log_loss"] < 0.335
    assert found["auc"] >= 0.9
    assert found["receiver"] >= 0.75
    assert abs(found["bias"]) < 0.02


def test_the_published_values_give_the_papers_kind_of_result(shared_data):
    published = posterior_at("paper", sigma=0.45, lam=4.3)
    kicks = judged_passes(shared_data / "aleague", published.model.spec)
    found = scores(kicks, predictions(kicks, published))
    assert len(kicks) == 2279
    assert found["accuracy"] == pytest.approx(0.805, abs=0.03)
    assert found["receiver"] == pytest.approx(0.679, abs=0.06)
    assert found["bias"] < -0.1


def test_the_papers_filter_needs_its_columns():
    with pytest.raises(InputError, match="`duration` and `curvature`"):
        judged_passes(simulated_kicks("paper", 5, matches=1), load_spec("paper", FAMILIES))
