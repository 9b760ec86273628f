import numpy as np
import pymc as pm
import pytest

from bayesfoot.errors import UnsoundFitError
from bayesfoot.inference.laplace import Laplace


def draws_of(logp):
    with pm.Model() as model:
        pm.Potential("density", logp(pm.Flat("x")))
    return Laplace(model).draws(4000, np.random.default_rng(0))["x"]


def test_a_normal_posterior_is_found_exactly():
    x = draws_of(lambda x: -(((x - 3) / 0.5) ** 2) / 2)
    assert (x.mean(), x.std()) == pytest.approx((3, 0.5), abs=0.02)


@pytest.mark.parametrize(
    ("logp", "message"),
    [
        # It rises up to a cliff at 1, so the search stops where the slope is still steep.
        (lambda x: -((x - 5) ** 2) - 100 * (x > 1), "didn't converge"),
        (lambda x: x**2, "no clear mode"),
        (lambda x: pm.math.log(x - 1), "isn't finite"),
    ],
)
@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_it_refuses_where_it_has_found_no_mode(logp, message):
    with pytest.raises(UnsoundFitError, match=message):
        draws_of(logp)
