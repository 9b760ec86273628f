import numpy as np
import pymc as pm
import pytest
from scipy import stats

from bayesfoot.inference.hierarchy import Pool, add_pools

pytestmark = pytest.mark.filterwarnings("error")


def pooled():
    with pm.Model(coords={"row": range(2), "unit": range(4)}) as model:
        level, spread = pm.Normal("level"), pm.HalfNormal("spread")
        add_pools(
            [
                Pool("plain", spread, "unit"),
                Pool("zero_sum", spread, ("row", "unit"), True, np.array([[0.2], [1.0]])),
                Pool("summed", spread, "unit", added_to=lambda: level + np.arange(4)),
            ]
        )
    return model


@pytest.mark.parametrize("centring", [0.0, 0.4, 1.0])
def test_the_centring_moves_the_sampler_and_leaves_the_effects_normal(centring):
    model, rng = pooled(), np.random.default_rng(0)
    model.set_data("centring", np.full(3, centring))
    shapes = {"level": (), "spread_log__": (), "plain_centred__": 4, "summed_centred__": 4}
    point = {k: rng.normal(size=n) for k, n in (shapes | {"zero_sum_centred__": (2, 3)}).items()}
    pools = [model[name] for name in ("plain", "zero_sum", "summed")]
    outputs = [*model.replace_rvs_by_values(pools), *model.logp(pools, sum=False)]
    values = model.compile_fn(outputs, inputs=model.value_vars, mode="FAST_COMPILE")(point)
    plain, zero_sum, summed, *logps = values

    spread, level = np.exp(point["spread_log__"]), point["level"] + np.arange(4)
    scale, row_scale = spread**centring, spread ** (centring * np.array([[0.2], [1.0]]))
    assert plain == pytest.approx(point["plain_centred__"] * spread / scale)
    assert summed == pytest.approx((point["summed_centred__"] - centring * level) * spread / scale)
    assert zero_sum.sum(axis=1) == pytest.approx(0)
    assert logps[0] == pytest.approx(stats.norm.logpdf(point["plain_centred__"], 0, scale).sum())
    assert logps[1] == pytest.approx(
        stats.norm.logpdf(point["zero_sum_centred__"], 0, row_scale).sum(axis=1)
    )
    assert logps[2] == pytest.approx(
        stats.norm.logpdf(point["summed_centred__"], centring * level, scale).sum()
    )
