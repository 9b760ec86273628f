"""The cached C functions against PyMC's own, and the digest by which they are found."""

import ctypes

import numpy as np
import pymc as pm
import pytensor
import pytensor.tensor as pt
import pytest
from scipy import stats

from bayesfoot.inference import sampling
from bayesfoot.inference.compiling import compile_model
from bayesfoot.inference.graph_digest import graph_digest

HEIGHTS = np.array([[1.0, 2.5, 0.5], [2.0, 1.5, 3.0]])


def model_of(heights=HEIGHTS, middle=0.0):
    with pm.Model(coords={"place": ["a", "b", "c"]}) as model:
        mean = pm.Normal("mean", pm.Data("middle", middle), 2, dims="place")
        spread = pm.HalfNormal("spread", 1)
        pm.Deterministic("wider", pm.Data("times", 2.0) * spread)
        counted = pytensor.shared(np.array([True, False]), "counted")
        rows = pm.logp(pm.Normal.dist(mean, spread), pytensor.shared(heights, "heights")).sum(1)
        pm.Potential("rows", (rows * counted).sum())
    return model


def log_density(compiled, point):
    gradient, logp = np.empty_like(point), np.empty(1)
    call = ctypes.CFUNCTYPE(ctypes.c_int64, ctypes.c_uint64, *[ctypes.c_void_p] * 4)
    arrays = (one.ctypes.data for one in (point, gradient, logp, compiled.user_data))
    status = call(compiled.compiled_logp_func.address)(len(point), *arrays)
    return status, logp[0], gradient


def by_hand(point, rows, middle=0.0):
    mean, spread = point[:3], np.exp(point[3])
    prior = stats.norm.logpdf(mean, middle, 2).sum() + stats.halfnorm.logpdf(spread) + point[3]
    return prior + stats.norm.logpdf(rows, mean, spread).sum()


@pytest.fixture(scope="module")
def compiled():
    return compile_model(model_of(), ["times"])


def test_the_log_density_and_its_gradient_are_the_models(compiled):
    point = np.full(4, 0.3)  # alike, as the order of the variables is PyMC's affair
    status, logp, gradient = log_density(compiled, point)
    assert (status, logp) == (0, pytest.approx(by_hand(point, HEIGHTS[0])))
    slopes = [(by_hand(point + step, HEIGHTS[0]) - logp) / 1e-7 for step in 1e-7 * np.eye(4)]
    np.testing.assert_allclose(np.sort(gradient), np.sort(slopes), atol=1e-4)
    assert log_density(compiled, np.full(4, np.nan))[0] > 0


def test_data_can_be_replaced_by_more_and_leave_the_first_model_alone(compiled):
    more, point = np.arange(9.0).reshape(3, 3).T, np.full(4, 0.3)
    other = compiled.with_data(heights=more, counted=[False, True, True])
    assert log_density(other, point)[1] == pytest.approx(by_hand(point, more[1:]))
    assert log_density(compiled, point)[1] == pytest.approx(by_hand(point, HEIGHTS[0]))


def test_draws_are_labelled_and_untransformed(compiled):
    fit = sampling._run(compiled.with_data(times=3), sampling.Sampler(20, 20, 2, seed=1))
    drawn = fit["posterior"].to_dataset()
    assert set(drawn) == {"mean", "spread", "wider"}
    assert list(drawn["mean"]["place"]) == ["a", "b", "c"]
    np.testing.assert_allclose(drawn["wider"], 3 * drawn["spread"])
    rows = stats.norm.logpdf(HEIGHTS[0], drawn["mean"], drawn["spread"].values[..., None])
    np.testing.assert_allclose(fit["sample_stats"]["total_log_likelihood"], rows.sum(axis=-1))


def test_a_model_is_compiled_once_but_never_taken_for_another(compiled):
    point = np.full(4, 0.3)
    again = compile_model(model_of(HEIGHTS + 1), ["times"])
    assert again.compiled_logp_func.cache_hits == again.compiled_expand_func.cache_hits == 1
    assert log_density(again, point)[1] == pytest.approx(by_hand(point, HEIGHTS[0] + 1))
    moved = compile_model(model_of(middle=1.0), ["times"])
    assert log_density(moved, point)[1] == pytest.approx(by_hand(point, HEIGHTS[0], 1.0))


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
