import numpy as np
import pandas as pd
import pytest
from scenes import TRUE_VALUES, posterior_at, random_table, with_simulated_results
from short_chains import lenient

from bayesfoot.data.kicks.reading import read_kicks
from bayesfoot.errors import InputError
from bayesfoot.inference.sampling import compile_model, sample
from bayesfoot.inference.spec import load_spec
from bayesfoot.passing.fits import PUBLISHED_FIT
from bayesfoot.passing.fitting import default_sampler
from bayesfoot.passing.models.struck.hierarchy import build_model
from bayesfoot.passing.models.struck.pass_model import FAMILIES, PassModel
from bayesfoot.passing.prediction import predict, predictions
from bayesfoot.passing.scoring.held_out import held_out_predictions
from bayesfoot.passing.selection import judged_passes
from bayesfoot.passing.situations import contenders


def simulated_kicks(family, passes, matches):
    kicks = read_kicks(random_table(passes, seed=1, matches=matches))
    return with_simulated_results(kicks, posterior_at(family), np.random.default_rng(1))


@pytest.mark.parametrize("family", ["extended", pytest.param("paper", marks=pytest.mark.slow)])
def test_nuts_recovers_the_parameters_of_simulated_passes(family):
    spec, kicks = load_spec(family, FAMILIES), simulated_kicks(family, passes=700, matches=4)
    compiled = compile_model(build_model(kicks, PassModel(spec)))
    with lenient():
        sampler = default_sampler().given(chains=2, tune=200, draws=300, seed=1)
        fit = sample(compiled, spec, ["sigma"], sampler, pilot=False)
    assert fit.attrs["problems"] == ""
    for name, true in TRUE_VALUES[family].items():
        low, high = fit.posterior[name].quantile([0.005, 0.995])
        assert low < true < high, name
    assert fit.posterior["sigma"].std() < 0.4 * fit.prior["sigma"].std()


def test_a_held_out_match_has_no_say_in_its_own_predictions():
    kicks, formula = simulated_kicks("paper", 300, matches=2), posterior_at("paper").formula
    first = (kicks.passes["match"] == "m0").to_numpy()
    before = held_out_predictions(kicks, formula).passes["p"]
    kicks.passes.loc[first, "outcome"] = "intercepted"
    moved = abs(held_out_predictions(kicks, formula).passes["p"] - before)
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
    found = scores(kicks, held_out_predictions(kicks, posterior_at("extended").formula))
    assert len(kicks) == 3032
    assert found["log_loss"] < 0.335
    assert found["auc"] >= 0.9
    assert found["receiver"] >= 0.75
    assert abs(found["bias"]) < 0.02


def test_the_published_values_give_the_papers_kind_of_result(shared_data):
    published = posterior_at("paper", sigma=0.45, lam=4.3)
    kicks = judged_passes(shared_data / "aleague", published.formula.spec)
    found = scores(kicks, predictions(kicks, published))
    assert len(kicks) == 2279
    assert found["accuracy"] == pytest.approx(0.805, abs=0.03)
    assert found["receiver"] == pytest.approx(0.679, abs=0.06)
    assert found["bias"] < -0.1


def test_the_papers_filter_needs_its_columns():
    with pytest.raises(InputError, match="`duration` and `curvature`"):
        judged_passes(simulated_kicks("paper", 5, matches=1), load_spec("paper", FAMILIES))
