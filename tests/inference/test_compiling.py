"""The cached C functions against PyMC's own, and the digest by which they are found."""

import numpy as np
import pymc as pm
import pytensor
import pytensor.tensor as pt
import pytest
from scipy import stats

from bayesfoot.inference import compiling, sampling
from bayesfoot.inference.compiling import compile_model
from bayesfoot.inference.graphs import graph_digest

HEIGHTS = np.array([[1.0, 2.5, 0.5], [2.0, 1.5, 3.0]])
POINT = np.array([0.3, -0.2, 0.9, 0.1])


def model_of(heights=HEIGHTS, middle=0.0, width=2.0):
    """Its data are of every sort: `pm.Data`, a shared variable, an array, and a size."""
    rows, places = heights.shape
    with pm.Model(coords={"place": list("abcdefg")[:places]}) as model:
        mean = pm.Normal("mean", pm.Data("middle", middle), width, dims="place")
        spread = pm.HalfNormal("spread", 1)
        pm.Deterministic("wider", pm.Data("times", 2.0) * spread)
        counted = pytensor.shared(np.arange(rows) != 1, "counted")
        by_row = pm.logp(pm.Normal.dist(pt.full(places, spread) * 0 + mean, spread), heights).sum(1)
        pm.Potential("rows", (by_row * counted).sum())
    return model


def by_hand(point, rows, middle=0.0, width=2.0):
    mean, spread = point[:-1], np.exp(point[-1])
    prior = stats.norm.logpdf(mean, middle, width).sum() + stats.halfnorm.logpdf(spread)
    return prior + point[-1] + stats.norm.logpdf(rows, mean, spread).sum()


@pytest.fixture(scope="module")
def compiled():
    return compile_model(model_of())


def test_the_log_density_and_its_gradient_are_the_models(compiled):
    logp, gradient = compiled.log_density(POINT)
    assert logp == pytest.approx(by_hand(POINT, HEIGHTS[0]))
    slopes = [(by_hand(POINT + step, HEIGHTS[0]) - logp) / 1e-7 for step in 1e-7 * np.eye(4)]
    np.testing.assert_allclose(gradient, slopes, atol=1e-4)
    assert compiled.log_density(np.full(4, np.nan))[0] == -np.inf


def test_whitening_is_a_linear_change_of_coordinates(compiled):
    dense, root, mixing = np.array([3, 1]), np.array([[2.0, 0.5], [0.5, 1.0]]), np.eye(4)
    mixing[np.ix_(dense, dense)] = root
    logp, gradient = compiled.whitened(dense, root).log_density(POINT)
    plain, slopes = compiled.log_density(mixing @ POINT)
    assert logp == pytest.approx(plain)
    np.testing.assert_allclose(gradient, slopes @ mixing)


def test_data_can_be_replaced_and_leave_the_first_model_alone(compiled):
    other = compiled.with_data(middle=1, counted=[False, True])
    assert other.log_density(POINT)[0] == pytest.approx(by_hand(POINT, HEIGHTS[1], middle=1))
    assert compiled.log_density(POINT)[0] == pytest.approx(by_hand(POINT, HEIGHTS[0]))


def test_draws_are_labelled_and_untransformed(compiled):
    sampler = sampling.Sampler(20, 20, 2, seed=1)
    fit = sampling._run(compiled.with_data(times=3), sampler, sampling._run(compiled, sampler))
    drawn = fit["posterior"].to_dataset()
    assert set(drawn) == {"mean", "spread", "wider"}
    assert list(drawn["mean"]["place"]) == ["a", "b", "c"]
    np.testing.assert_allclose(drawn["wider"], 3 * drawn["spread"])
    rows = stats.norm.logpdf(HEIGHTS[0], drawn["mean"], drawn["spread"].values[..., None])
    np.testing.assert_allclose(fit["sample_stats"]["total_log_likelihood"], rows.sum(axis=-1))


def test_other_data_of_other_sizes_use_the_same_code(compiled):
    more, point = np.random.default_rng(0).normal(size=(6, 5)), np.linspace(0, 1, 6)
    again = compile_model(model_of(more, middle=0.7))
    assert again.function.cache_hits == 1
    assert again.log_density(point)[0] == pytest.approx(by_hand(point, np.delete(more, 1, 0), 0.7))


def test_a_model_is_never_taken_for_another(compiled):
    wider = compile_model(model_of(width=2.5))
    assert wider.log_density(POINT)[0] == pytest.approx(by_hand(POINT, HEIGHTS[0], width=2.5))


def test_a_damaged_cache_is_compiled_again_and_gives_the_same_draws(tmp_path, monkeypatch):
    monkeypatch.setattr("pytensor.link.numba.cache.NUMBA_CACHE_PATH", tmp_path)

    def run():
        compiled = compile_model(model_of())
        fit = sampling._run(compiled, sampling.Sampler(20, 20, 2, seed=1))
        return compiled.function.cache_hits, fit["posterior"]["spread"].values.tolist()

    compiling._copier()
    (cold, first), (warm, second) = run(), run()
    for file in tmp_path.glob("*.nbc"):
        file.write_bytes(b"")
    damaged, third = run()
    assert (cold, warm, damaged) == (0, 1, 0)
    assert first == second == third


def test_graphs_that_differ_anywhere_have_different_digests():
    def inner(function):
        z = pt.dmatrix()
        return pytensor.compile.builders.OpFromGraph([z], [function(z)])

    def digests():
        x, y, long = pt.dmatrix(), pt.dmatrix(), np.zeros(5000)
        graphs = [x - y, y - x, x + y, x.sum(0), x.sum(1), x[1:], x[:1], x * 2, x * 2.5, x.T]
        graphs += [x + long, x + np.where(np.arange(5000) == 2500, 1e-12, long)]
        graphs += [inner(f)(x) for f in (pt.exp, pt.log, lambda z: z + 1, lambda z: z + 2)]
        graphs += [pt.linalg.cholesky(x[None], lower=lower) for lower in (True, False)]
        return [graph_digest([x, y], [graph]) for graph in graphs]

    assert len(set(digests())) == len(digests())
    assert digests() == digests()
