"""Effective samples a second on epl-2017: the likelihood on counts, against a term per possession.

Both models have the same hierarchy, with no state, and the same sampler, settings and seed.
The time is the sampler's CPU, with
tuning and without compiling. The ESS is the median bulk ESS of the team quantities.
"""

import time

import arviz as az
import numpy as np
import nutpie
import pymc as pm
import pytensor.tensor as pt

from bayesfoot.data.counts import OUTCOMES
from bayesfoot.data.leagues import league_counts
from bayesfoot.inference.compiling import compile_model
from bayesfoot.inference.sampling import tuned_centring
from bayesfoot.inference.spec import load_spec
from bayesfoot.possession.lengths.design import Design, partners
from bayesfoot.possession.lengths.distribution import TEAM_QUANTITIES
from bayesfoot.possession.lengths.effects import distribution_from_effects, stateless
from bayesfoot.possession.lengths.model import add_team_quantities, build_model, pooled_model
from bayesfoot.possession.lengths.segments import Segments

SETTINGS = {"chains": 2, "tune": 200, "draws": 300, "seed": 1, "progress_bar": False}


def per_possession_model(counts, spec) -> pm.Model:
    design = Design.of(counts)
    with pooled_model(Segments.whole(design), spec, partners(counts.sides)) as model:
        add_team_quantities(distribution_from_effects(spec, model.named_vars, pt, team=slice(None)))
    sides = distribution_from_effects(spec, model.named_vars, pt, **design.levels())
    counts = np.stack([getattr(design, outcome) for outcome in OUTCOMES], axis=1)
    cell, outcome = np.divmod(np.repeat(np.arange(counts.size), counts.ravel()), len(OUTCOMES))
    side, x = design.side[cell], design.length[cell]
    step = np.searchsorted(sides.steps, x, side="right") - 1
    p_k, b, w = sides.p_k[side], sides.b[side], sides.w[side]
    settled = w * pt.exp((x - 1) * pt.log(sides.p_k)[side])
    scrappy = (1 - w) * pt.exp((x - 1) * pt.log(sides.b)[side])
    shot = (1 - p_k) * pt.stack(sides.shot_shares, 1).ravel()[side * 3 + step] * (settled + scrappy)
    loss = settled * (1 - p_k) + scrappy * (1 - b) - shot
    chance = pt.where(outcome == 0, shot, pt.where(outcome == 1, loss, settled + scrappy))
    with model:
        pm.Potential("possessions", pt.log(chance).sum())
    return model


def main() -> None:
    counts, spec = league_counts("epl-2017"), stateless(load_spec("mixture", ["mixture"]))
    models = build_model(counts, spec), per_possession_model(counts, spec)
    rng = np.random.default_rng(0)
    point = {name: rng.normal(at, 0.1) for name, at in models[0].initial_point().items()}
    np.testing.assert_allclose(*(model.compile_logp()(point) for model in models))
    on_counts, plain = map(compile_model, models)

    centring, rates = tuned_centring(on_counts, seed=1), []
    for name, compiled in (("counts", on_counts), ("a term per possession", plain)):
        start = time.process_time()
        trace = nutpie.sample(compiled.with_data(centring=centring), **SETTINGS)
        seconds = time.process_time() - start
        ess = np.median(az.ess(trace, var_names=list(TEAM_QUANTITIES)).dataset.to_dataarray())
        rates.append(ess / seconds)
        print(f"{name:22} {seconds:6.1f} s  ESS {ess:5.0f}  {rates[-1]:6.2f} a second")
    print(f"ratio {rates[0] / rates[1]:.1f}")


if __name__ == "__main__":
    main()
