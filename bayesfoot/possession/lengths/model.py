"""The hierarchical PyMC models `simple`, `adjusted` and `mixture`."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pymc as pm
import pytensor.tensor as pt
import xarray as xr

from bayesfoot.data.counts import Counts
from bayesfoot.inference.draws import flat_draws, rounded
from bayesfoot.inference.hierarchy import Pool, add_pools
from bayesfoot.inference.marginal import Draws, marginal_log_likelihood
from bayesfoot.inference.sampling import Sampler, compile_model, sample, top_level
from bayesfoot.inference.spec import ModelSpec
from bayesfoot.possession.groups import (
    SIDE_UNIT,
    add_data,
    add_log_likelihood,
    add_predictive,
    side_rates,
)
from bayesfoot.possession.lengths.design import Design, counts_to_groups
from bayesfoot.possession.lengths.distribution import TEAM_QUANTITIES, LengthDistribution
from bayesfoot.possession.lengths.effects import (
    FAMILIES,
    distribution_from_effects,
    effects_of,
    parameters_of,
    shot_steps,
    total_effect,
)
from bayesfoot.possession.lengths.likelihood import log_likelihood_of, observe
from bayesfoot.possession.lengths.replicates import played_again
from bayesfoot.possession.replicates import LAST_BIN


def build_model(counts: Counts, spec: ModelSpec, longest: int = LAST_BIN) -> pm.Model:
    """The observed variable has room for the data's lengths, and for `longest` at least."""
    design = Design.of(counts)
    with pooled_model(design, spec) as model:
        add_team_quantities(distribution_from_effects(spec, model.named_vars, pt, team=slice(None)))
        sides = distribution_from_effects(spec, model.named_vars, pt, **design.levels())
        observe(sides, *design.histograms(longest))
    return model


def sample_model(counts: Counts, spec: ModelSpec, **settings: float | None) -> xr.DataTree:
    sampler, model = Sampler().given(**settings), build_model(counts, spec)
    fit = sample(compile_model(model), spec, reported_variables(model, spec), sampler)
    # Match effects are nine tenths of the file, and nothing needs their sixth digit.
    for name, values in fit["posterior"].data_vars.items():
        if "side" in values.dims:
            fit["posterior"][str(name)] = rounded(values)
    add_data(fit, *counts_to_groups(counts))

    design = Design.of(counts)
    finished, _ = design.histograms()

    def predictive(draws: Draws, rng: np.random.Generator) -> dict[str, np.ndarray]:
        played = played_again(spec, design, draws, finished.shape[1], rng)
        return _rates(np.concatenate([drawn.astype(finished.dtype) for drawn, _ in played]))

    add_predictive(fit, "side", _rates(finished), predictive)
    pointwise = of_new_matches(design, spec, flat_draws(fit))
    add_log_likelihood(fit, "possessions", "side", pointwise, SIDE_UNIT)
    return fit


def _rates(finished: np.ndarray) -> dict[str, np.ndarray]:
    lengths = finished[..., 0] + finished[..., 1]
    actions = lengths @ np.arange(1, lengths.shape[-1] + 1)
    return side_rates(lengths.sum(axis=-1), actions, finished[..., 0].sum(axis=-1))


def of_new_matches(design: Design, spec: ModelSpec, draws: Draws) -> np.ndarray:
    """The log-likelihood by (draw, side), with each side's match effects integrated out."""
    log_likelihood = log_likelihood_of(*design.histograms(), shot_steps(spec))

    def conditional(values: Draws) -> np.ndarray:
        return log_likelihood(distribution_from_effects(spec, values, np, **design.levels()))

    def priors(values: Draws) -> dict[str, tuple[float, np.ndarray]]:
        varying = [name for level, name in effects_of(spec) if level == "match"]
        return {f"match_effect_{n}": (0, values[f"sd_match_{n}"][:, None]) for n in varying}

    return marginal_log_likelihood(conditional, draws, priors)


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
