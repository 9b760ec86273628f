"""The PyMC models `paper` and `extended`. See docs/pass-models.md."""

import numpy as np
import pandas as pd
import pymc as pm
import pytensor.tensor as pt

from bayesfoot.data.kicks.reading import Kicks
from bayesfoot.inference.hierarchy import Pool, add_pools
from bayesfoot.inference.sampling import top_level
from bayesfoot.passing.models.struck.pass_model import PassModel
from bayesfoot.passing.op import reception_log_likelihood
from bayesfoot.passing.situations import OPPONENT, OUT, TEAMMATE, Situations, contenders
from bayesfoot.physics.reception import GROUP, TARGET

ENDS_WITH = {"complete": TEAMMATE, "intercepted": OPPONENT, "out": OUT}
IMPOSSIBLE = 1e-9  # the least probability of an outcome, which keeps its logarithm finite


def build_model(kicks: Kicks, formula: PassModel, *, matches_differ: bool = True) -> pm.Model:
    """The model's data `fitted` has a 1 for each match; a 0 there holds that match out."""
    situations, spec = Situations.of(kicks), formula.spec
    match, matches = pd.factorize(kicks.passes["match"])
    ending = kicks.passes["outcome"].map(ENDS_WITH).to_numpy(int)
    courses, contest, _ = formula.prepare(situations)
    contest.players[:, GROUP] = 2 * match[situations.kick] + situations.side
    # The paper asks only which side got the ball. Asking who did says far more about σ and λ.
    whole_side = situations.side == ending[situations.kick]
    contest.players[:, TARGET] = whole_side if formula.is_paper else contenders(kicks)["received"]

    with pm.Model(coords={"match": list(matches), "side": ["teammate", "opponent"]}) as model:
        values = {name: top_level(spec, name) for name in formula.parameters}
        dims = {"sigma": ("match",), "lam": ("match",) if formula.is_paper else ("match", "side")}
        if matches_differ:
            spreads = {name: top_level(spec, f"sd_match_{name}") for name in dims}
            add_pools([Pool(f"match_effect_{name}", spreads[name], dims[name]) for name in dims])
        for name, over in dims.items():
            none = np.zeros([len(model.coords[dim]) for dim in over])
            values[f"match_effect_{name}"] = model.named_vars.get(f"match_effect_{name}", none)
        skills, strays = formula.skills(values, pt), formula.strays(values, situations, pt)
        # A stray ball is as likely to reach one player of a side as another.
        each = (ending[:, None] == np.arange(3)) / np.maximum(situations.takers, 1)
        observed = pm.Data("share_of_strays", each)
        fitted = pm.Data("fitted", np.ones(len(matches)), dims="match")[match]
        total = reception_log_likelihood(
            courses,
            contest,
            ending == OUT,
            **{name: value.ravel() for name, value in skills.items()},
            clean=fitted * (1 - strays.sum(axis=-1)),
            floor=fitted * ((strays * observed).sum(axis=-1) + IMPOSSIBLE) + (1 - fitted),
        )
        pm.Potential("passes", total)
    return model
