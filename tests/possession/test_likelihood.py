from math import log

import numpy as np
import pymc as pm
import pytensor
import pytest
from scipy.special import logsumexp
from simulated import LEAGUE, SHOT_STEPS, side_parameters, simulated_league

from bayesfoot.inference.spec import load_spec
from bayesfoot.possession.counting import count_possessions
from bayesfoot.possession.lengths.design import Design
from bayesfoot.possession.lengths.effects import (
    FAMILIES,
    distribution_from_effects,
    effects_of,
    shot_steps,
)
from bayesfoot.possession.lengths.likelihood import log_likelihood_of
from bayesfoot.possession.lengths.model import build_model, of_new_matches


@pytest.mark.parametrize("family", FAMILIES)
def test_the_likelihood_on_counts_is_the_sum_over_possessions(family):
    rng = np.random.default_rng(1)
    possessions, _ = simulated_league("mixture", seed=2, teams=3, possessions=60)
    possessions.loc[::17, "outcome"] = "censored"
    counts, spec = count_possessions(possessions), load_spec(family, FAMILIES)
    design = Design.of(counts)
    model = build_model(counts, spec)

    values = {f"league_{name}": np.array(level) for name, level in LEAGUE.items()}
    values["shot_step"] = np.array([*SHOT_STEPS.values()])
    for level, name in effects_of(spec):
        values[f"{level}_effect_{name}"] = rng.normal(0, 0.3, 12 if level == "match" else 3)
    given = {model[name]: value for name, value in values.items() if name in model.named_vars}
    density = pm.logp(model["possessions"], model["finished_counts"])
    by_side = pytensor.function(list(given), density, mode="FAST_COMPILE")

    expected = np.zeros(12)
    for side, (_, rows) in enumerate(possessions.groupby(["match", "team"])):
        index = {"match": side} | {
            level: design.teams.index(rows[level].iloc[0]) for level in ("team", "opponent")
        }
        effect = dict.fromkeys(LEAGUE, 0.0)
        for level, name in effects_of(spec):
            effect[name] += values[f"{level}_effect_{name}"][index[level]]
        p_k, b, w, hazard = side_parameters(family, effect.get)
        for x, outcome in zip(rows["length"], rows["outcome"], strict=True):
            reach = w * p_k ** (x - 1) + (1 - w) * b ** (x - 1)
            end = w * (1 - p_k) * p_k ** (x - 1) + (1 - w) * (1 - b) * b ** (x - 1)
            shot = hazard(np.array(x)) * reach
            expected[side] += log({"shot": shot, "loss": end - shot, "censored": reach}[outcome])
    assert by_side(*given.values()) == pytest.approx(expected, rel=1e-10)

    weights, point = rng.normal(size=12), list(given.values())
    slopes = pytensor.grad(weights @ density, list(given))
    found = pytensor.function(list(given), slopes, mode="FAST_COMPILE")(*point)
    for i, slope in enumerate(found):
        step = 1e-6 * rng.normal(size=slope.shape)
        up, down = (by_side(*point[:i], point[i] + s, *point[i + 1 :]) for s in (step, -step))
        assert (slope * step).sum() == pytest.approx(weights @ (up - down) / 2, rel=1e-5)


@pytest.mark.parametrize("family", ["mixture", "adjusted"])
def test_integrating_the_match_effects_out_agrees_with_a_fine_grid(family):
    possessions, _ = simulated_league("mixture", seed=2, teams=2)
    design, spec = Design.of(count_possessions(possessions)), load_spec(family, FAMILIES)
    fixed = {f"league_{name}": np.array([level]) for name, level in LEAGUE.items()}
    fixed["shot_step"] = np.array([[*SHOT_STEPS.values()]])
    fixed |= {f"{lv}_effect_{n}": np.zeros((1, 2)) for lv, n in effects_of(spec) if lv != "match"}
    spreads = {"p_k": 0.2, "w": 0.4} if family == "mixture" else {"p_k": 0.2}
    fixed |= {f"sd_match_{name}": np.array([sd]) for name, sd in spreads.items()}

    grid = np.reshape(np.meshgrid(*[np.linspace(-6, 6, 61)] * len(spreads)), (len(spreads), -1))
    effects = {
        f"match_effect_{n}": sd * z for (n, sd), z in zip(spreads.items(), grid, strict=True)
    }
    on_grid = fixed | {name: np.tile(values[:, None], 4) for name, values in effects.items()}
    sides = distribution_from_effects(spec, on_grid, np, **design.levels())
    prior = -(grid**2).sum(axis=0)[:, None] / 2
    joint = log_likelihood_of(*design.histograms(), shot_steps(spec))(sides) + prior
    exact = logsumexp(joint, axis=0) - logsumexp(prior)

    rng, posterior = np.random.default_rng(0), np.exp(joint - logsumexp(joint, axis=0))
    picked = np.column_stack([rng.choice(len(joint), 2000, p=side) for side in posterior.T])
    draws = {name: values.repeat(2000, axis=0) for name, values in fixed.items()}
    found = of_new_matches(design, spec, draws | {k: v[picked] for k, v in effects.items()})
    assert found.std(axis=0).max() < 0.25  # given the effects, it is about 1
    assert np.log(2000) - logsumexp(-found, axis=0) == pytest.approx(exact, abs=0.01)
