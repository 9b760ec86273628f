"""From a league's level and its team, opponent and match effects to a `LengthDistribution`.

The PyMC model, the checks and the simulations all go through `distribution_from_effects`.
"""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from bayesfoot.errors import InputError
from bayesfoot.inference.spec import ModelSpec
from bayesfoot.possession.lengths.distribution import LengthDistribution

FAMILIES = ("simple", "adjusted", "mixture")
LEVELS = ("team", "opponent", "match")


def parameters_of(spec: ModelSpec) -> list[str]:
    """The parameters that have a level for the league."""
    return [name.removeprefix("league_") for name in spec.priors if name.startswith("league_")]


def effects_of(spec: ModelSpec) -> list[tuple[str, str]]:
    """The (level, parameter) pairs that vary in a model: those whose spread has a prior."""
    pairs = [(level, parameter) for parameter in parameters_of(spec) for level in LEVELS]
    return [pair for pair in pairs if "sd_{}_{}".format(*pair) in spec.priors]


def shot_steps(spec: ModelSpec) -> list[int]:
    """The actions at which the shot rate may change, starting with the first."""
    steps = [1, *spec.constants.get("shot_steps", [])]
    if steps != sorted(set(steps)):
        raise InputError(f"Model {spec.name}: shot_steps must rise from 2 or more, like [3, 5].")
    return steps


def total_effect(spec: ModelSpec, values: Mapping[str, Any], parameter: str, **index: Any) -> Any:
    """The sum of a parameter's effects at the levels that `index` picks from."""
    return sum(
        values[f"{level}_effect_{parameter}"][..., chosen]
        for level, chosen in index.items()
        if (level, parameter) in effects_of(spec)
    )


def without_shots(spec: ModelSpec) -> ModelSpec:
    """The model of length alone, in whose `LengthDistribution` no action is a shot."""
    priors = {name: prior for name, prior in spec.priors.items() if "shot" not in name}
    return replace(spec, priors=priors, constants={})


def distribution_from_effects(
    spec: ModelSpec, values: Mapping[str, Any], xp: Any, **index: Any
) -> LengthDistribution:
    """The distribution of the teams, opponents and matches that `index` picks out, by level.

    A level that isn't given is average: `team=[0, 1]` alone gives two teams against an average
    opponent in a typical match. `values` are the model's variables, with any leading axes, and
    `xp` is NumPy or `pytensor.tensor`.
    """

    def logit(parameter: str) -> Any:
        league = values[f"league_{parameter}"][..., None]
        return xp.log(league) - xp.log1p(-league) + total_effect(spec, values, parameter, **index)

    def logistic(x: Any) -> Any:
        return 1 / (1 + xp.exp(-x))

    p_k, steps = logistic(logit("p_k")), shot_steps(spec)
    shares = [0 * p_k]
    if "shot_share" in parameters_of(spec):
        shot = logit("shot_share")
        later = [shot + values["shot_step"][..., j, None] for j in range(len(steps) - 1)]
        shares = [logistic(share) for share in (shot, *later)]
    if spec.family == "simple":
        return LengthDistribution.simple(p_k, shares[0])
    b = p_k * logistic(logit("b_ratio"))
    if spec.family == "adjusted":
        return LengthDistribution.adjusted(p_k, b, shares[0])
    return LengthDistribution(p_k, b, logistic(logit("w")), shares, steps)
