"""From a league's level and its team, opponent and match effects to a `Law`.

The PyMC model, the checks and the simulations all go through `law_from_effects`.
"""

from collections.abc import Mapping
from typing import Any

from bayesfoot.errors import InputError
from bayesfoot.inference.spec import ModelSpec
from bayesfoot.possession.law import Law

FAMILIES = ("simple", "adjusted", "mixture")
PARAMETERS = ("p_k", "w", "b_ratio", "shot_share")
LEVELS = ("team", "opponent", "match")


def effects_of(spec: ModelSpec) -> list[tuple[str, str]]:
    """The (level, parameter) pairs that vary in a model: those whose spread has a prior."""
    pairs = [(level, parameter) for parameter in PARAMETERS for level in LEVELS]
    return [pair for pair in pairs if "sd_{}_{}".format(*pair) in spec.priors]


def shot_steps(spec: ModelSpec) -> list[int]:
    """The actions at which the shot rate may change, starting with the first."""
    steps = [1, *spec.constants.get("shot_steps", [])]
    if steps != sorted(set(steps)):
        raise InputError(f"Model {spec.name}: shot_steps must rise from 2 or more, like [3, 5].")
    return steps


def law_from_effects(spec: ModelSpec, values: Mapping[str, Any], xp: Any, **index: Any) -> Law:
    """The law of the teams, opponents and matches that `index` picks out, by level.

    A level that isn't given is average: `team=[0, 1]` alone gives two teams against an average
    opponent in a typical match. `values` are the model's variables, with any leading axes, and
    `xp` is NumPy or `pytensor.tensor`.
    """

    def logit(parameter: str) -> Any:
        league = values[f"league_{parameter}"][..., None]
        total = xp.log(league) - xp.log1p(-league)
        for level, chosen in index.items():
            if (level, parameter) in effects_of(spec):
                total = total + values[f"{level}_effect_{parameter}"][..., chosen]
        return total

    def logistic(x: Any) -> Any:
        return 1 / (1 + xp.exp(-x))

    p_k, shot = logistic(logit("p_k")), logit("shot_share")
    if spec.family == "simple":
        return Law.simple(p_k, logistic(shot))
    b = p_k * logistic(logit("b_ratio"))
    if spec.family == "adjusted":
        return Law.adjusted(p_k, b, logistic(shot))
    steps = shot_steps(spec)
    later = [logistic(shot + values["shot_step"][..., j, None]) for j in range(len(steps) - 1)]
    return Law(p_k, b, logistic(logit("w")), [logistic(shot), *later], steps)
