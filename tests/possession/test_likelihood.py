from math import log

import arviz as az
import numpy as np
import pymc as pm
import pytensor
import pytest
from scipy.special import logsumexp
from scipy.stats import multivariate_normal
from simulated import LEAGUE, SHOT_STEPS, side_parameters, simulated_league

import bayesfoot
from bayesfoot.inference.hierarchy import Pairs, add_paired
from bayesfoot.inference.spec import load_spec
from bayesfoot.possession.counting import count_possessions
from bayesfoot.possession.data import PossessionData
from bayesfoot.possession.lengths.design import Design
from bayesfoot.possession.lengths.effects import (
    FAMILIES,
    effects_of,
    stateless,
)
from bayesfoot.possession.lengths.model import LengthAnalysis
from bayesfoot.possession.model import of_sides


def model_of(counts, spec):
    return LengthAnalysis(PossessionData("", "", "", counts), spec).pymc_model()


@pytest.mark.parametrize("family", FAMILIES)
def test_the_likelihood_on_counts_is_the_sum_over_possessions(family):
    rng = np.random.default_rng(1)
    possessions, _ = simulated_league("mixture", seed=2, teams=3, possessions=60)
    possessions.loc[::17, "outcome"] = "censored"
    possessions["lead"] = rng.choice([-3, 0, 1], len(possessions))
    counts, spec = count_possessions(possessions), load_spec(family, FAMILIES)
    design = Design.of(counts)
    model = model_of(counts, spec)

    values = {f"league_{name}": np.array(level) for name, level in LEAGUE.items()}
    values["shot_step"] = np.array([*SHOT_STEPS.values()])
    for level, name in effects_of(spec):
        values[f"{level}_effect_{name}"] = rng.normal(0, 0.3, 12 if level == "match" else 3)
    moved = ("p_k", "w", "shot_share") if family == "mixture" else ()
    values |= {f"state_{name}": rng.normal(0, 0.3, 4) for name in moved}
    values["reaction"] = rng.normal(0, 0.1, 3)
    given = {model[name]: value for name, value in values.items() if name in model.named_vars}
    density = pm.logp(model["possessions"], model.rvs_to_values[model["possessions"]])
    by_side = pytensor.function(list(given), density, mode="FAST_COMPILE")

    expected = np.zeros(12)
    for side, (_, rows) in enumerate(possessions.groupby(["match", "team"])):
        index = {"match": side} | {
            level: design.teams.index(rows[level].iloc[0]) for level in ("team", "opponent")
        }
        effect = dict.fromkeys(LEAGUE, 0.0)
        for level, name in effects_of(spec):
            effect[name] += values[f"{level}_effect_{name}"][index[level]]
        for x, outcome, lead in zip(rows["length"], rows["outcome"], rows["lead"], strict=True):
            now = dict(effect)
            for name in moved if lead else ():
                now[name] += values[f"state_{name}"][{-3: 0, 1: 2}[lead]]
                now[name] += values["reaction"][index["team"]] * max(lead, -2) * (name in moved[:2])
            p_k, b, w, hazard = side_parameters(family, now.get)
            reach = w * p_k ** (x - 1) + (1 - w) * b ** (x - 1)
            end = w * (1 - p_k) * p_k ** (x - 1) + (1 - w) * (1 - b) * b ** (x - 1)
            shot = hazard(np.array(x)) * reach
            expected[side] += log({"shot": shot, "loss": end - shot, "censored": reach}[outcome])
    assert by_side(*given.values()) == pytest.approx(expected, rel=1e-6)

    weights, point = rng.normal(size=12), list(given.values())
    slopes = pytensor.grad(weights @ density, list(given), consider_constant=list(given))
    found = pytensor.function(list(given), slopes, mode="FAST_COMPILE")(*point)
    for i, slope in enumerate(found):
        step = 3e-3 * rng.normal(size=slope.shape)
        up, down = (by_side(*point[:i], point[i] + s, *point[i + 1 :]) for s in (step, -step))
        assert (slope * step).sum() == pytest.approx(weights @ (up - down) / 2, rel=1e-3, abs=2e-4)


@pytest.mark.parametrize("family", ["mixture", "adjusted"])
def test_integrating_the_match_effects_out_agrees_with_a_fine_grid(family):
    possessions, _ = simulated_league("mixture", seed=2, teams=2)
    counts, spec = count_possessions(possessions), stateless(load_spec(family, FAMILIES))
    model = model_of(counts, spec)
    fixed = {f"league_{name}": np.array([level]) for name, level in LEAGUE.items()}
    fixed["shot_step"] = np.array([[*SHOT_STEPS.values()]])
    fixed |= {f"{lv}_effect_{n}": np.zeros((1, 2)) for lv, n in effects_of(spec) if lv != "match"}
    spreads = {"p_k": 0.2, "w": 0.4} if family == "mixture" else {"p_k": 0.2}
    fixed |= {f"sd_match_{name}": np.array([sd]) for name, sd in spreads.items()}

    grid = np.reshape(np.meshgrid(*[np.linspace(-6, 6, 61)] * len(spreads)), (len(spreads), -1))
    effects = {
        f"match_effect_{n}": sd * z for (n, sd), z in zip(spreads.items(), grid, strict=True)
    }
    on_grid = {name: values.repeat(grid.shape[1], axis=0) for name, values in fixed.items()}
    on_grid |= {name: np.tile(values[:, None], 4) for name, values in effects.items()}
    prior = -(grid**2).sum(axis=0)[:, None] / 2
    joint = of_sides(model, [])(on_grid)[0] + prior
    exact = logsumexp(joint, axis=0) - logsumexp(prior)

    rng, posterior = np.random.default_rng(0), np.exp(joint - logsumexp(joint, axis=0))
    picked = np.column_stack([rng.choice(len(joint), 2000, p=side) for side in posterior.T])
    draws = {name: values.repeat(2000, axis=0) for name, values in fixed.items()}
    draws |= {name: values[picked] for name, values in effects.items()}
    sampled = az.from_dict({"posterior": {name: values[None] for name, values in draws.items()}})
    integrated = bayesfoot.integrate_match_effects(sampled, model)["log_likelihood"]
    found = integrated["actions_per_possession"].to_numpy()[0].astype(float)
    assert found.std(axis=0).max() < 0.25  # given the effects, it is about 1
    assert np.log(2000) - logsumexp(-found, axis=0) == pytest.approx(exact, abs=0.01)


def test_paired_effects_are_bivariate_normal_whatever_space_is_sampled():
    rng, pairs = np.random.default_rng(0), Pairs(np.array([2, 1, 0]))
    mean, sd, seen = rng.normal(size=3), rng.uniform(0.5, 2, 3), rng.normal(size=3)
    with pm.Model(coords={"side": range(3)}) as model:
        effects = add_paired("effects", pairs, 0.4, -0.6, mean, sd, dims="side")
    covariance = 0.4**2 * np.array([[1, 0, -0.6], [0, 1, 0], [-0.6, 0, 1]])
    back = pytensor.function(
        model.value_vars, model.replace_rvs_by_values([effects])[0], mode="FAST_COMPILE"
    )
    stretch = np.linalg.det([back(axis) - back(0 * axis) for axis in np.eye(3)])
    expected = multivariate_normal(cov=covariance).logpdf(back(seen)) + np.log(abs(stretch))
    found = model.compile_logp(mode="FAST_COMPILE")({"effects_standardised__": seen})
    assert found == pytest.approx(expected)
    drawn = pm.draw(effects, 2000, random_seed=1, mode="FAST_COMPILE")
    np.testing.assert_allclose(np.cov(drawn.T), covariance, atol=0.015)
