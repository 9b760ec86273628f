"""What `sample` does when the diagnostics fail, on made-up chains."""

import arviz as az
import numpy as np
import pytest
from scipy.signal import lfilter

from bayesfoot.inference import diagnostics, sampling
from bayesfoot.inference.spec import ModelSpec


@pytest.fixture
def sample(monkeypatch):
    def with_chains(memory=0.0, apart=0.0, diverges=lambda run: False, retry=True):
        asked, sampler = [], sampling.Sampler(seed=1, pilot=False, retry=retry)

        def run(_, sampler, earlier):
            asked.append(sampler)
            noise = np.random.default_rng(sampler.seed).normal(size=(4, 500 + sampler.draws))
            x = lfilter([1], [1, -memory], noise)[:, 500:] + apart * np.arange(4)[:, None]
            diverging = np.zeros(x.shape, bool)
            diverging[0, 1] = diverges(len(asked))
            return az.from_dict({"posterior": {"x": x}, "sample_stats": {"diverging": diverging}})

        monkeypatch.setattr(sampling, "_run", run)
        spec = ModelSpec("m", "m", "", {}, {})
        return sampling.sample(None, spec, ["x"], sampler), asked

    return with_chains


def test_slow_chains_are_lengthened_until_they_pass_and_then_thinned(sample):
    fit, asked = sample(memory=0.96)  # 3,000 draws a chain would give an ESS of 245
    assert fit.attrs["problems"] == ""
    assert diagnostics.problems(fit) == []
    assert sum(one.draws for one in asked) > 3000 >= fit["posterior"].sizes["draw"]
    assert len({one.seed for one in asked[-3:]}) == 3


def test_chains_that_disagree_get_three_attempts_and_fail(sample):
    fit, asked = sample(apart=1)
    assert "R-hat" in fit.attrs["problems"]
    assert [one.target_accept for one in asked] == [0.85, 0.95, 0.99]


def test_a_run_that_diverged_is_not_kept(sample):
    fit, _ = sample(diverges=lambda run: run == 1)
    assert (fit.attrs["problems"], fit["posterior"].sizes["draw"]) == ("", 2000)


def test_thinning_hides_no_divergence(sample):
    fit, _ = sample(memory=0.96, diverges=lambda run: run >= 3)
    assert "divergent" in fit.attrs["problems"]


def test_lengthening_has_an_end(sample):
    fit, asked = sample(apart=0.17)  # an R-hat of 1.02, however long they run
    assert "R-hat 1.0" in fit.attrs["problems"]
    assert sum(one.draws for one in asked) <= 60_000


@pytest.mark.parametrize("fault", [{"memory": 0.96}, {"apart": 1}])
def test_without_retries_there_is_one_attempt(sample, fault):
    fit, asked = sample(**fault, retry=False)
    assert fit.attrs["problems"]
    assert len(asked) == 1
