"""The PyMC model `meant`. See docs/meant.md."""

import numpy as np
import pymc as pm
import pytensor
import pytensor.tensor as pt

from bayesfoot.data.kicks.reading import Kicks
from bayesfoot.inference.sampling import top_level
from bayesfoot.inference.spec import ModelSpec
from bayesfoot.passing.models.meant.lanes import Lanes
from bayesfoot.passing.models.meant.launches import TAILS, Launches, UsualKick
from bayesfoot.passing.models.meant.races import prepare
from bayesfoot.passing.models.meant.terms import coefficients, with_second_balls
from bayesfoot.passing.op import arrival_chances

_SURE = 1 - 1e-6  # the kernel's float32 may round a chance up to 1


def build_model(kicks: Kicks, lanes: Lanes, shares: np.ndarray, spec: ModelSpec) -> pm.Model:
    """`shares` is, for each of the `lanes`, the chance that its pass was meant to go down it."""
    prepared, launches = prepare(lanes, spec.constants), Launches.of(kicks, lanes)
    is_tracked = np.bincount(lanes.kick, prepared.is_tracked, len(kicks)) > 0
    with pm.Model(coords={"pass": range(len(kicks))}) as model:
        values = {name: top_level(spec, name) for name in spec.priors}
        weights = coefficients(values, pt)
        won = arrival_chances(prepared.races, weights)[_data("place", prepared.place)]
        won = pt.zeros(len(kicks))[_data("kick", lanes.kick)].inc(
            _data("share", shares * _SURE) * won
        )
        complete = (kicks.passes["outcome"] == "complete").to_numpy()
        p = with_second_balls(won, values, _data("tracked", is_tracked), pt)
        pm.Bernoulli("complete", p, observed=_data("complete", complete.astype(int)), dims="pass")

        # Where the kick was measured and its target is known, it shows how players strike it.
        if len(measured := np.flatnonzero(np.isfinite(launches.speed) & (shares > _SURE))):
            model.add_coord("measured_pass", lanes.kick[measured])
            seen = launches.take(measured)
            parts = UsualKick.features(prepared.features[measured], seen.is_lofted)
            usual = UsualKick(
                *(_data(name, part) @ weights for name, part in parts._asdict().items())
            )
            of_kicks = {"dims": "measured_pass"}
            pm.Bernoulli(
                "lofted",
                logit_p=usual.log_odds_of_loft,
                observed=_data("lofted", seen.is_lofted.astype(int)),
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
                    observed=_data(name, observed),
                    **of_kicks,
                )
    return model


def _data(name: str, values: np.ndarray) -> pt.TensorVariable:
    # As shared variables the data stay out of the compiled code, which can then be cached.
    return pytensor.shared(values, f"meant_{name}", borrow=True)
