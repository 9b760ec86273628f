"""From a league's level and its team, opponent and match effects to a `LengthDistribution`.

The PyMC model, the checks and the simulations all go through `logits_from_effects`.
"""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from bayesfoot.errors import InputError
from bayesfoot.inference.spec import ModelSpec
from bayesfoot.possession.context import FACTORS, state_effect, total_effect
from bayesfoot.possession.lengths.distribution import LengthDistribution

FAMILIES = ("simple", "adjusted", "mixture")
KEEPING = ("p_k", "w")
MOVED = (*KEEPING, "shot_share")  # by the state
LEVELS = ("team", "opponent", "match")
# How far each of them moves the log-odds of the keep rate, for an ordinary team.
KEEP_RATE_SLOPES = {"p_k": 1, "w": 1 / 3}
# Words in the names of the priors that put possessions into a match.
CONTEXT = re.compile(
    "state|reaction|corr_|match_shot|clock|split|control|conversion|finishing|penalty|own_goal"
)


def parameters_of(spec: ModelSpec) -> list[str]:
    """The parameters that have a level for the league."""
    return [name.removeprefix("league_") for name in spec.priors if name.startswith("league_")]


def effects_of(spec: ModelSpec) -> list[tuple[str, str]]:
    """The (level, parameter) pairs that vary in a model: those whose spread has a prior."""
    pairs = [(level, parameter) for parameter in parameters_of(spec) for level in LEVELS]
    return [pair for pair in pairs if "sd_{}_{}".format(*pair) in spec.priors]


def varying_by(spec: ModelSpec, level: str) -> list[str]:
    """The parameters that have effects at one level."""
    return [parameter for its, parameter in effects_of(spec) if its == level]


def shot_steps(spec: ModelSpec) -> list[int]:
    """The actions at which the shot rate may change, starting with the first."""
    steps = [1, *spec.constants.get("shot_steps", [])]
    if steps != sorted(set(steps)):
        raise InputError(f"Model {spec.name}: shot_steps must rise from 2 or more, like [3, 5].")
    return steps


def stateless(spec: ModelSpec) -> ModelSpec:
    """The model with no state or clock, in which a match's two sides are independent."""
    priors = {name: prior for name, prior in spec.priors.items() if not CONTEXT.search(name)}
    return replace(spec, priors=priors)


def without_shots(spec: ModelSpec) -> ModelSpec:
    """The model of length alone, in whose `LengthDistribution` no action is a shot."""
    priors = {name: prior for name, prior in stateless(spec).priors.items() if "shot" not in name}
    return replace(spec, priors=priors, constants={})


def following_control(values: Mapping[str, Any]) -> dict[str, Any]:
    """The effects that go with keeping the ball: a line in each team's control, plus a residual.

    A team's control is how much better it keeps the ball than it lets its opponents keep it.
    """
    names = [name.removeprefix("residual_") for name in values if name.startswith("residual_")]
    if not names:
        return {}
    control = sum(
        slope * (values[f"team_effect_{name}"] - values[f"opponent_effect_{name}"])
        for name, slope in KEEP_RATE_SLOPES.items()
    )
    return {
        name: values[f"residual_{name}"]
        + values[f"control_{name.replace('_effect', '')}"][..., None] * control
        for name in names
    }


def finishing(values: Mapping[str, Any], xp: Any, **index: Any) -> Any:
    """The log-odds that a shot scores at a level score, unless it is a penalty.

    The arguments are those of `logits_from_effects`.
    """
    league = values["conversion"][..., None]
    return xp.log(league) - xp.log1p(-league) + total_effect(values, "finishing", **index)


def finishing_at(values: Mapping[str, Any], lead: np.ndarray) -> Any:
    """What each of these leads adds to `finishing`."""
    return values["finishing_lead"] @ np.equal.outer([*FACTORS["lead"].terms], lead).astype(float)


def logits_from_effects(
    spec: ModelSpec, values: Mapping[str, Any], xp: Any, **index: Any
) -> dict[str, Any]:
    """Each parameter's log-odds, for the teams, opponents and matches that `index` picks out.

    A level that isn't given is average: `team=[0, 1]` alone gives two teams against an average
    opponent in a typical match. The state of the game is neutral. `values` are the model's
    variables, with any leading axes, and `xp` is NumPy or `pytensor.tensor`.
    """
    logits = {}
    for name in parameters_of(spec):
        league = values[f"league_{name}"][..., None]
        logits[name] = xp.log(league) - xp.log1p(-league) + total_effect(values, name, **index)
    return logits


def in_states(
    logits: Mapping[str, Any], values: Mapping[str, Any], matrix: Any, team: Any, lead: Any
) -> dict[str, Any]:
    """Moves log-odds from the neutral state to the rows of a `term_matrix`."""
    moved = {name: logit + state_effect(values, name, matrix) for name, logit in logits.items()}
    if "reaction" in values:
        own = values["reaction"][..., team] * np.asarray(lead, "float32")
        moved |= {name: moved[name] + own for name in KEEPING}
    return moved


def distribution_from_logits(
    spec: ModelSpec, logits: Mapping[str, Any], values: Mapping[str, Any], xp: Any
) -> LengthDistribution:
    def logistic(x: Any) -> Any:
        return 1 / (1 + xp.exp(-x))

    p_k, steps = logistic(logits["p_k"]), shot_steps(spec)
    shares = [0 * p_k]
    if (shot := logits.get("shot_share")) is not None:
        later = [shot + values["shot_step"][..., j, None] for j in range(len(steps) - 1)]
        shares = [logistic(share) for share in (shot, *later)]
    if spec.family == "simple":
        return LengthDistribution.simple(p_k, shares[0])
    b = p_k * logistic(logits["b_ratio"])
    if spec.family == "adjusted":
        return LengthDistribution.adjusted(p_k, b, shares[0])
    return LengthDistribution(p_k, b, logistic(logits["w"]), shares, steps)


def distribution_from_effects(
    spec: ModelSpec, values: Mapping[str, Any], xp: Any, **index: Any
) -> LengthDistribution:
    """The distribution of lengths, for the levels that `logits_from_effects` picks out."""
    return distribution_from_logits(
        spec, logits_from_effects(spec, values, xp, **index), values, xp
    )
