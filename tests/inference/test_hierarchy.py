import numpy as np
import pymc as pm
import pytest
from pymc.initial_point import make_initial_point_expression
from scipy import stats

from bayesfoot.inference.hierarchy import Pool, add_pools, evidence_from, top_level
from bayesfoot.inference.spec import load_spec

pytestmark = pytest.mark.filterwarnings("error")


def pooled():
    with pm.Model(coords={"row": range(2), "unit": range(4)}) as model:
        level, spread = pm.Normal("level"), pm.HalfNormal("spread")
        add_pools(
            [
                Pool("plain", spread, "unit"),
                Pool("zero_sum", spread, ("row", "unit"), True, np.array([[0.2], [30.0]])),
                Pool("summed", spread, "unit", added_to=lambda: level + np.arange(4)),
            ]
        )
    return model


def test_the_effects_are_normal_whatever_evidence_shapes_the_space():
    """The density of what NUTS sees is the prior's, times a Jacobian found by differences."""
    model, rng = pooled(), np.random.default_rng(0)
    shapes = {"plain": (4,), "zero_sum": (2, 4), "summed": (4,)}
    draws = {name: rng.normal(rng.normal(size=n), 0.5, (60, *n)) for name, n in shapes.items()}
    draws["zero_sum"] -= draws["zero_sum"].mean(axis=-1, keepdims=True)
    for name, evidence in evidence_from(model, draws).items():
        transform = model.rvs_to_transforms[model[name.removesuffix("_evidence")]]
        transform.evidence = pm.math.constant(evidence)
    point = {name: rng.normal(size=start.shape) for name, start in model.initial_point().items()}
    for name in shapes:
        outputs = [*model.replace_rvs_by_values([model[name]]), model.logp([model[name]])]
        options = {"inputs": model.value_vars, "mode": "FAST_COMPILE", "on_unused_input": "ignore"}
        evaluate, seen = model.compile_fn(outputs, **options), f"{name}_standardised__"
        effects, log_density = evaluate(point)
        steps = np.eye(point[seen].size).reshape(-1, *point[seen].shape)
        moves = np.array([evaluate(point | {seen: point[seen] + s})[0] - effects for s in steps])
        moves = moves.reshape(len(steps), -1)
        spread = np.exp(point["spread_log__"])
        normal = -(effects**2).sum() / 2 / spread**2 + len(steps) * stats.norm.logpdf(0, 0, spread)
        assert log_density == pytest.approx(normal + np.linalg.slogdet(moves @ moves.T)[1] / 2)
        assert np.allclose(effects.sum(axis=-1), 0) == (name == "zero_sum")


def test_the_evidence_is_that_of_a_normal_likelihood():
    model, rng = pooled(), np.random.default_rng(0)
    information, estimate = np.array([0, 1, 4, 100]), np.array([0, 2, -1, 1.1])
    variance = 1 / (1 + information)  # these effects have a mean square of about 1
    drawn = rng.normal(estimate * information * variance, np.sqrt(variance), (100_000, 4))
    draws = {"plain": drawn, "summed": drawn, "zero_sum": np.zeros((100, 2, 4))}
    score, found, _ = evidence_from(model, draws)["plain_evidence"]
    np.testing.assert_allclose(found, information, rtol=0.05, atol=0.15)
    np.testing.assert_allclose(score, information * estimate, rtol=0.05, atol=0.05)


def test_a_uniform_prior_is_normal_to_the_sampler():
    with pm.Model() as model:
        top_level(load_spec("mixture", ["mixture"]), "corr_match_w")
    found = model.compile_logp(mode="FAST_COMPILE")({"corr_match_w_probit__": 0.7})
    assert found == pytest.approx(stats.norm.logpdf(0.7, 0, 0.5**0.5))


def test_the_start_draws_nothing_and_so_needs_no_c_compiler():
    model = pooled()
    start = make_initial_point_expression(
        free_rvs=model.free_RVs, rvs_to_transforms=model.rvs_to_transforms, initval_strategies={}
    )
    assert not pm.pytensorf.rvs_in_graph(start)
