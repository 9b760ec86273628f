"""The PyMC model `meant`. See docs/pass-models.md."""

from functools import partial

import numpy as np
import pymc as pm
import pytensor.tensor as pt

from bayesfoot.data.kicks.reading import Kicks
from bayesfoot.inference.hierarchy import top_level
from bayesfoot.passing.models.meant import terms
from bayesfoot.passing.models.meant.model import MeantModel
from bayesfoot.passing.models.meant.races import prepare
from bayesfoot.passing.models.meant.targets import meant_lanes
from bayesfoot.passing.op import arrival_chances
from bayesfoot.passing.situations import Scenes

_SURE = 1 - 1e-6  # the kernel's float32 may round a chance up to 1


def build_model(kicks: Kicks, meant: MeantModel, matches_differ: bool) -> pm.Model:
    """All matches are alike in this model."""
    scenes, spec = Scenes.of(kicks), meant.spec
    lanes, shares = meant_lanes(kicks, scenes, meant.targets(kicks, scenes))
    prepared, launches = prepare(lanes, spec.constants), terms.Launches.of(kicks, lanes)
    is_tracked = np.bincount(lanes.kick, prepared.is_tracked, len(kicks)) > 0
    with pm.Model(coords={"pass": range(len(kicks))}) as model:
        values = {name: top_level(spec, name) for name in spec.priors}
        weights = terms.coefficients(values, pt)
        won = arrival_chances(prepared.races, weights)[prepared.place]
        won = pt.zeros(len(kicks))[lanes.kick].inc(won * shares * _SURE)
        complete = (kicks.passes["outcome"] == "complete").to_numpy()
        p = terms.with_second_balls(won, values, is_tracked, pt)
        pm.Bernoulli("complete", p, observed=complete.astype(int), dims="pass")

        # Where the kick was measured and its target is known, it shows how players strike it.
        if len(measured := np.flatnonzero(np.isfinite(launches.speed) & (shares > _SURE))):
            model.add_coord("measured_pass", lanes.kick[measured])
            seen = launches.take(measured)
            parts = terms.UsualKick.features(prepared.features[measured], seen.is_lofted)
            usual = terms.UsualKick(*(pt.dot(part, weights) for part in parts))
            student = partial(pm.StudentT, nu=terms.TAILS, dims="measured_pass")
            is_lofted, loft = seen.is_lofted.astype(int), usual.log_odds_of_loft
            pm.Bernoulli("lofted", logit_p=loft, observed=is_lofted, dims="measured_pass")
            pace_error, aim_error = pt.exp(usual.log_pace_error), pt.exp(usual.log_aim_error)
            student("log_speed", mu=usual.log_pace, sigma=pace_error, observed=np.log(seen.speed))
            student("angle", mu=0, sigma=aim_error, observed=seen.angle)
    return model
