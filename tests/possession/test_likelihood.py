from math import log

import numpy as np
import pytensor
import pytest
from simulated import LEAGUE, SHOT_STEPS, side_parameters, simulated_league

from bayesfoot.inference.spec import load_spec
from bayesfoot.possession.counting import count_possessions
from bayesfoot.possession.lengths.design import Design
from bayesfoot.possession.lengths.effects import FAMILIES, effects_of
from bayesfoot.possession.lengths.model import build_model


@pytest.mark.parametrize("family", FAMILIES)
def test_the_likelihood_on_counts_is_the_sum_over_possessions(family):
    rng = np.random.default_rng(1)
    possessions, _ = simulated_league("mixture", seed=2, teams=3, possessions=60)
    possessions.loc[::17, "outcome"] = "censored"
    counts, spec = count_possessions(possessions), load_spec(family, FAMILIES)
    design = Design.of(counts)
    model = build_model(design, spec)

    values = {f"league_{name}": np.array(level) for name, level in LEAGUE.items()}
    values["shot_step"] = np.array([*SHOT_STEPS.values()])
    for level, name in effects_of(spec):
        values[f"{level}_effect_{name}"] = rng.normal(0, 0.3, 12 if level == "match" else 3)
    given = {model[name]: value for name, value in values.items() if name in model.named_vars}
    total = pytensor.function(list(given), model["possessions"], mode="FAST_COMPILE")

    expected = 0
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
            expected += log({"shot": shot, "loss": end - shot, "censored": reach}[outcome])
    assert total(*given.values()) == pytest.approx(expected, rel=1e-10)
