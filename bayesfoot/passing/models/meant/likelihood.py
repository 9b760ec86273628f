"""The PyMC model `meant`. See docs/pass-models.md."""

import numpy as np
import pymc as pm
import pytensor.tensor as pt

from bayesfoot.data.kicks.reading import Kicks
from bayesfoot.inference.hierarchy import top_level
from bayesfoot.inference.spec import ModelSpec
from bayesfoot.passing.models.meant.lanes import Lanes
from bayesfoot.passing.models.meant.races import prepare
from bayesfoot.passing.models.meant.terms import (
    TAILS,
    Launches,
    UsualKick,
    coefficients,
    with_second_balls,
)
from bayesfoot.passing.op import arrival_chances

_SURE = 1 - 1e-6  # the kernel's float32 may round a chance up to 1


def build_model(kicks: Kicks, lanes: Lanes, shares: np.ndarray, spec: ModelSpec) -> pm.Model:
    """`shares` is, for each of the `lanes`, the chance that its pass was meant to go down it."""
    prepared, launches = prepare(lanes, spec.constants), Launches.of(kicks, lanes)
    is_tracked = np.bincount(lanes.kick, prepared.is_tracked, len(kicks)) > 0
    with pm.Model(coords={"pass": range(len(kicks))}) as model:
        values = {name: top_level(spec, name) for name in spec.priors}
        weights = coefficients(values, pt)
        won = arrival_chances(prepared.races, weights)[prepared.place]
        won = pt.zeros(len(kicks))[lanes.kick].inc(won * shares * _SURE)
        complete = (kicks.passes["outcome"] == "complete").to_numpy()
        p = with_second_balls(won, values, is_tracked, pt)
        pm.Bernoulli("complete", p, observed=complete.astype(int), dims="pass")

        # Where the kick was measured and its target is known, it shows how players strike it.
        if len(measured := np.flatnonzero(np.isfinite(launches.speed) & (shares > _SURE))):
            model.add_coord("measured_pass", lanes.kick[measured])
            seen = launches.take(measured)
            parts = UsualKick.features(prepared.features[measured], seen.is_lofted)
            usual = UsualKick(*(pt.dot(part, weights) for part in parts))
            of_kicks = {"dims": "measured_pass"}
            pm.Bernoulli(
                "lofted",
                logit_p=usual.log_odds_of_loft,
                observed=seen.is_lofted.astype(int),
                **of_kicks,
            )
            for name, centre, log_spread, observed in (
                ("log_speed", usual.log_pace, usual.log_pace_error, np.log(seen.speed)),
                ("angle", 0, usual.log_aim_error, seen.angle),
            ):
                pm.StudentT(
                    name,
                    TAILS,
                    mu=centre,
                    sigma=pt.exp(log_spread),
                    observed=observed,
                    **of_kicks,
                )
    return model
