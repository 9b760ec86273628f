"""The hierarchical PyMC models `simple`, `adjusted` and `mixture`."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pymc as pm
import pytensor.tensor as pt
import xarray as xr

from bayesfoot.data.counts import Counts
from bayesfoot.inference.compiling import compile_model
from bayesfoot.inference.draws import flat_draws, rounded
from bayesfoot.inference.hierarchy import Pairs, Pool, add_pools
from bayesfoot.inference.marginal import Draws, marginal_log_likelihood
from bayesfoot.inference.sampling import Sampler, sample, top_level
from bayesfoot.inference.spec import ModelSpec
from bayesfoot.possession.groups import (
    SIDE_UNIT,
    add_data,
    add_log_likelihood,
    add_predictive,
    side_rates,
)
from bayesfoot.possession.lengths.clock import Played, scatter
from bayesfoot.possession.lengths.design import Design, counts_to_groups, partners
from bayesfoot.possession.lengths.distribution import TEAM_QUANTITIES, LengthDistribution
from bayesfoot.possession.lengths.effects import (
    FAMILIES,
    distribution_from_effects,
    effects_of,
    parameters_of,
    shot_steps,
    total_effect,
    varying_by,
)
from bayesfoot.possession.lengths.likelihood import log_likelihood_of, observe
from bayesfoot.possession.lengths.match_effects import SUMMARY, add_match_effects
from bayesfoot.possession.lengths.replicates import side_totals
from bayesfoot.possession.lengths.segments import MOVED, Segments
from bayesfoot.possession.replicates import LAST_BIN
from bayesfoot.possession.state import FACTOR_OF

# Its match effects are sampled so well that fewer draws do.
MIXTURE_SAMPLER = {"draws": 750, "tune": 300}


def build_model(counts: Counts, spec: ModelSpec, longest: int = LAST_BIN) -> pm.Model:
    """The observed variable has room for the data's lengths, and for `longest` at least."""
    segments = segments_for(counts, spec)
    with pooled_model(segments, spec, partners(counts.sides)) as model:
        add_team_quantities(distribution_from_effects(spec, model.named_vars, pt, team=slice(None)))
        observe(segments, spec, longest)
        if "sd_clock" in spec.priors:
            _observe_matches(counts, spec)
    return model


def segments_for(counts: Counts, spec: ModelSpec) -> Segments:
    """With the terms that the model has, and the counts can show."""
    if "state_p_k" in spec.priors and (segments := Segments.of(counts)).terms:
        return segments
    return Segments.whole(Design.of(counts))


def _observe_matches(counts: Counts, spec: ModelSpec) -> None:
    played = Played.of(counts)
    for name, line in played.lines().items():
        mean = sum(top_level(spec, term) * column for term, column in line.terms.items())
        pm.Normal(name, mean, scatter(top_level(spec, f"sd_{name}")), observed=line.observed)
    conversion = top_level(spec, "conversion")
    if "goals" in counts.sides and (shots := counts.cells["shot"].sum()):
        # Not binomial, because an own goal needs no shot.
        pm.Poisson("goals", conversion * shots, observed=[counts.sides["goals"].sum()])


def sample_model(counts: Counts, spec: ModelSpec, **settings: float | None) -> xr.DataTree:
    sampler = Sampler().given(**MIXTURE_SAMPLER if spec.family == "mixture" else {})
    model, segments = build_model(counts, spec), segments_for(counts, spec)
    reported = reported_variables(model, spec)
    fit = sample(compile_model(model), spec, reported, sampler.given(**settings))
    # Match effects are nine tenths of the file, and nothing needs their sixth digit.
    for name, values in fit["posterior"].data_vars.items():
        if "side" in values.dims:
            fit["posterior"][str(name)] = rounded(values)
    add_data(fit, *counts_to_groups(counts))
    if "match_summary" in model.named_vars:  # or PyMC would take it for changed data
        summary = model["match_summary"].get_value()
        fit["constant_data"]["match_summary"] = xr.DataArray(
            summary, {"summary": list(SUMMARY)}, ("summary", "side")
        )
    design, finished = segments.sides, segments.by_side(segments.possessions)

    def predictive(draws: Draws, rng: np.random.Generator) -> dict[str, np.ndarray]:
        return side_rates(finished, *side_totals(segments, spec, draws, rng))

    ended = design.shot + design.loss
    seen = side_rates(*map(design.by_side, (ended, ended * design.length, design.shot)))
    add_predictive(fit, "side", seen, predictive)
    pointwise = of_new_matches(segments, partners(counts.sides), spec, flat_draws(fit))
    add_log_likelihood(fit, "possessions", "side", pointwise, SIDE_UNIT)
    return fit


def of_new_matches(
    segments: Segments, partner: np.ndarray, spec: ModelSpec, draws: Draws
) -> np.ndarray:
    """The log-likelihood by (draw, side), with each side's match effects integrated out."""

    def priors(values: Draws) -> dict[str, tuple[np.ndarray, np.ndarray]]:
        """Given the other side's."""
        found = {}
        for name in varying_by(spec, "match"):
            correlation = values.get(f"corr_match_{name}", np.zeros(1))[:, None]
            correlation = correlation * (partner != np.arange(len(partner)))
            found[f"match_effect_{name}"] = (
                correlation * values[f"match_effect_{name}"][:, partner],
                values[f"sd_match_{name}"][:, None] * np.sqrt(1 - correlation**2),
            )
        return found

    return marginal_log_likelihood(log_likelihood_of(segments, spec), draws, priors)


def pooled_model(
    segments: Segments, spec: ModelSpec, partner: np.ndarray | None = None
) -> pm.Model:
    """The league's level of each parameter, and its team, opponent, state and match effects.

    `partner` is the row of each side's opponent, for a model in which their effects go together.
    """
    design, is_mixture = segments.sides, spec.family == "mixture"
    with pm.Model(coords={"team": design.teams, "side": range(len(design.team))}) as model:
        for parameter in parameters_of(spec):
            top_level(spec, f"league_{parameter}")
        if later_steps := shot_steps(spec)[1:]:
            model.add_coord("from_action", later_steps)
            top_level(spec, "shot_step", dims="from_action")
        pools = []
        if segments.terms:
            model.add_coord("term", segments.terms)
            for name in MOVED:
                top_level(spec, f"state_{name}", dims="term")
        if "lead" in map(FACTOR_OF.get, segments.terms):
            pools.append(Pool("reaction", top_level(spec, "sd_reaction"), "team", zero_sum=True))
        for level, parameter in effects_of(spec):
            if level != "match":
                pools.append(pool(spec, level, parameter))
            elif not is_mixture:
                added_to = partial(_fixture, design, spec, parameter)
                pools.append(replace(pool(spec, level, parameter), added_to=added_to))
        add_pools(pools)
        if is_mixture:
            pairs = Pairs(np.arange(len(design.team)) if partner is None else partner)
            add_match_effects(segments, pairs, spec)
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
    if level == "match":
        return Pool(name, spread, "side")
    return Pool(name, spread, "team", zero_sum=True)


def add_team_quantities(teams: LengthDistribution) -> None:
    for name in TEAM_QUANTITIES:
        pm.Deterministic(name, getattr(teams, name), dims="team")


def reported_variables(model: pm.Model, spec: ModelSpec) -> list[str]:
    """The team quantities that the family leaves free, and the top of the hierarchy."""
    fixed = {"simple": ("b", "w"), "adjusted": ("w",), "mixture": ()}[spec.family]
    teams = [name for name in TEAM_QUANTITIES if name not in fixed]
    teams += ["reaction"] if "reaction" in model.named_vars else []
    return teams + [name for name in spec.priors if name in model.named_vars]
