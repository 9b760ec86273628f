"""The PyMC models `paper` and `extended`. See docs/pass-models.md."""

import numpy as np
import pandas as pd
import pymc as pm
import pytensor.tensor as pt

from bayesfoot.data.kicks import Kicks
from bayesfoot.inference.diagnostics import TOTAL_LOG_LIKELIHOOD
from bayesfoot.inference.hierarchy import Pool, add_pools
from bayesfoot.inference.sampling import top_level
from bayesfoot.passing.formula import Formula
from bayesfoot.passing.op import reception_log_likelihood
from bayesfoot.passing.situations import OPPONENT, OUT, TEAMMATE, Situations, contenders
from bayesfoot.physics.reception import GROUP, TARGET

ENDS_WITH = {"complete": TEAMMATE, "intercepted": OPPONENT, "out": OUT}
IMPOSSIBLE = 1e-9  # the least probability of an outcome, which keeps its logarithm finite


def build_model(kicks: Kicks, formula: Formula) -> pm.Model:
    """Its data `fitted` has a 1 for each match; a 0 there holds that match out."""
    situations, spec = Situations.of(kicks), formula.spec
    match, matches = pd.factorize(kicks.passes["match"])
    ending = kicks.passes["outcome"].map(ENDS_WITH).to_numpy(int)
    courses, contest, _ = formula.prepare(situations)
    contest.players[:, GROUP] = 2 * match[situations.kick] + situations.side
    # The paper asks only which side got the ball. Asking who did says far more about σ and λ.
    whole_side = situations.side == ending[situations.kick]
    contest.players[:, TARGET] = whole_side if formula.is_paper else contenders(kicks)["received"]

    with pm.Model(coords={"match": list(matches), "side": ["teammate", "opponent"]}) as model:
        for name in spec.priors:
            top_level(spec, name)
        lam_dims = "match" if formula.is_paper else ("match", "side")
        add_pools(
            [
                Pool("match_effect_sigma", model["sd_match_sigma"], "match"),
                Pool("match_effect_lam", model["sd_match_lam"], lam_dims),
            ]
        )
        skills = formula.skills(model.named_vars, pt)
        strays = formula.strays(model.named_vars, situations, pt)
        # A stray ball is as likely to reach one player of a side as another.
        observed = (ending[:, None] == np.arange(3)) / np.maximum(situations.takers, 1)
        fitted = pm.Data("fitted", np.ones(len(matches)), dims="match")[match]
        total = reception_log_likelihood(
            courses,
            contest,
            (ending == OUT).astype(np.int64),
            **{name: value.ravel() for name, value in skills.items()},
            clean=fitted * (1 - strays.sum(axis=-1)),
            floor=fitted * ((strays * observed).sum(axis=-1) + IMPOSSIBLE) + (1 - fitted),
        )
        pm.Potential("passes", total)
        pm.Deterministic(TOTAL_LOG_LIKELIHOOD, total)
    return model
