"""The hierarchical PyMC models `simple`, `adjusted` and `mixture`."""

from dataclasses import replace
from functools import partial
from typing import Any

import pymc as pm
import pytensor.tensor as pt

from bayesfoot.inference.hierarchy import Pool, add_pools
from bayesfoot.inference.sampling import top_level
from bayesfoot.inference.spec import ModelSpec
from bayesfoot.possession.lengths.design import Design
from bayesfoot.possession.lengths.distribution import TEAM_QUANTITIES, LengthDistribution
from bayesfoot.possession.lengths.effects import (
    FAMILIES,
    distribution_from_effects,
    effects_of,
    parameters_of,
    shot_steps,
    total_effect,
)
from bayesfoot.possession.lengths.likelihood import log_likelihood


def build_model(design: Design, spec: ModelSpec) -> pm.Model:
    model, sides = hierarchy(design, spec)
    with model:
        pm.Potential("possessions", log_likelihood(sides, design, scrappy=spec.family != "simple"))
    return model


def hierarchy(design: Design, spec: ModelSpec) -> tuple[pm.Model, LengthDistribution]:
    """The model without its likelihood, and the law of each team in each match."""
    with pooled_model(design, spec) as model:
        add_team_quantities(distribution_from_effects(spec, model.named_vars, pt, team=slice(None)))
        sides = {
            name: pm.Data(f"side_{name}", getattr(design, name)) for name in ("team", "opponent")
        }
    return model, distribution_from_effects(spec, model.named_vars, pt, **design.levels() | sides)


def pooled_model(design: Design, spec: ModelSpec) -> pm.Model:
    """The league's level of each parameter, and its team, opponent and match effects."""
    with pm.Model(coords={"team": design.teams, "side": range(len(design.team))}) as model:
        for parameter in parameters_of(spec):
            top_level(spec, f"league_{parameter}")
        if later_steps := shot_steps(spec)[1:]:
            model.add_coord("from_action", later_steps)
            top_level(spec, "shot_step", dims="from_action")
        pools = []
        for level, parameter in effects_of(spec):
            pools.append(pool(spec, level, parameter))
            # One match says too little of each of the mixture's two effects to need this.
            if level == "match" and spec.family != "mixture":
                pools[-1] = replace(pools[-1], added_to=partial(_fixture, design, spec, parameter))
        add_pools(pools)
    return model


def _fixture(design: Design, spec: ModelSpec, parameter: str) -> Any:
    """What each side's match effect is added to: the league's level, its team and its opponent."""
    values = pm.modelcontext(None).named_vars
    link = pm.math.logit if spec.family in FAMILIES else pt.log
    lasting = total_effect(spec, values, parameter, team=design.team, opponent=design.opponent)
    return link(values[f"league_{parameter}"]) + lasting


def pool(spec: ModelSpec, level: str, parameter: str) -> Pool:
    """Teams and opponents are measured from their own mean; a match is one of many to come."""
    spread = top_level(spec, f"sd_{level}_{parameter}")
    name = f"{level}_effect_{parameter}"
    return (
        Pool(name, spread, "side")
        if level == "match"
        else Pool(name, spread, "team", zero_sum=True)
    )


def add_team_quantities(teams: LengthDistribution) -> None:
    for name in TEAM_QUANTITIES:
        pm.Deterministic(name, getattr(teams, name), dims="team")


def reported_variables(model: pm.Model, spec: ModelSpec) -> list[str]:
    """The team quantities that the family leaves free, and the top of the hierarchy."""
    fixed = {"simple": ("b", "w"), "adjusted": ("w",), "mixture": ()}[spec.family]
    teams = [name for name in TEAM_QUANTITIES if name not in fixed]
    return teams + [name for name in spec.priors if name in model.named_vars]
