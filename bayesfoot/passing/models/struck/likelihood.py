"""The PyMC models `paper` and `extended`. See docs/pass-models.md."""

from typing import Any

import numpy as np
import pandas as pd
import pymc as pm
import pytensor.tensor as pt
from pytensor.graph import Constant

from bayesfoot.data.kicks.reading import Kicks
from bayesfoot.inference.hierarchy import Pool, add_pools
from bayesfoot.inference.laplace import UNCOMPILED
from bayesfoot.inference.sampling import top_level
from bayesfoot.passing.models.struck.physics import StruckPhysics, loft
from bayesfoot.passing.op import OutcomeProbability, ReceiverProbability, reception_data, safe_log
from bayesfoot.passing.situations import OUT, TEAMMATE, Situations, contenders
from bayesfoot.physics.likelihood import IMPOSSIBLE
from bayesfoot.physics.reception import GROUP, TARGET

SIGNS = {"complete": 1, "intercepted": -1, "out": 0}  # in the order of the strays
SKILLS = OutcomeProbability.parameters


def build_model(kicks: Kicks, struck: StruckPhysics, matches_differ: bool) -> pm.Model:
    situations, spec = Situations.of(kicks), struck.spec
    match, matches = pd.factorize(kicks.passes["match"])
    coords = {"match": list(matches), "side": ["teammate", "opponent"], "kick": range(len(kicks))}
    with pm.Model(coords=coords) as model:
        values = {name: top_level(spec, name) for name in struck.parameters}
        by_side = ("side",) if struck.variant.sides_differ else ()
        dims = {"sigma": ("match",), "lam": ("match", *by_side)}
        if matches_differ:
            spreads = {name: top_level(spec, f"sd_match_{name}") for name in dims}
            add_pools([Pool(f"match_effect_{name}", spreads[name], dims[name]) for name in dims])
        for name, over in dims.items():
            none = np.zeros([len(model.coords[dim]) for dim in over])
            values[f"match_effect_{name}"] = model.named_vars.get(f"match_effect_{name}", none)
        skills = [pt.as_tensor(x).ravel() for x in struck.skills(values, pt).values()]
        strays = pt.stack(struck.strays(values, loft(situations), situations.takers, pt), axis=-1)
        _add_receivers(kicks, struck, situations, match, skills, strays)
    return model


def _add_receivers(
    kicks: Kicks,
    struck: StruckPhysics,
    s: Situations,
    match: np.ndarray,
    skills: list[Any],
    strays: Any,
) -> None:
    """Adds `receiver`: 1, 2, … for a pass's team-mates, −1, −2, … for its opponents, 0 for out.

    The paper asks only which side got the ball, and so everyone on a side has the same number.
    """
    number = np.where(s.side == TEAMMATE, 1, -1)
    observed = kicks.passes["outcome"].map(SIGNS).to_numpy(int, copy=True)
    if struck.variant.names_receiver:
        number *= 1 + pd.Series(s.side).groupby([s.kick, s.side]).cumcount().to_numpy()
        received = contenders(kicks)["received"].to_numpy()
        observed[s.kick[received]] = number[received]
    grid, contest, _ = struck.prepare(s)
    contest.players[:, GROUP] = 2 * match[s.kick] + s.side
    contest.players[:, TARGET] = number == observed[s.kick]
    most, takers = abs(number).max(), np.maximum(s.takers, 1)

    arrays = reception_data(grid, contest, observed == 0)

    def share_of_strays(value: Any) -> Any:
        """A stray ball is as likely to reach one player of a side as another."""
        return pt.eq(pt.sign(value)[:, None], list(SIGNS.values())) / takers

    def logp(value: Any, strays: Any, each: Any, *inputs: Any) -> Any:
        skills, data = inputs[:SKILLS], dict(zip(arrays, inputs[SKILLS:], strict=True))
        # The data are ready for what was observed, which saves each gradient the work.
        if not (isinstance(value, Constant) and np.array_equal(value.data, observed)):
            each, data["went_out"] = share_of_strays(value), pt.eq(value, 0).astype("int64")
            data["players"] = data["players"][:, TARGET].set(pt.eq(number, value[s.kick]))
        floor = (strays * each).sum(axis=-1) + IMPOSSIBLE
        chance = OutcomeProbability()(*skills, *data.values())[0]
        return safe_log((1 - strays.sum(axis=-1)) * chance + floor)

    def dist(strays: Any, _: Any, *inputs: Any) -> Any:
        received, out = ReceiverProbability()(*inputs[:-1])  # the last is PyMC's `size`
        clean, each = 1 - strays.sum(axis=-1), strays / takers
        p = pt.zeros((len(s), 2 * most + 1))[:, most].set(clean * out + each[:, OUT])
        p = p[s.kick, most + number].inc(clean[s.kick] * received + each[s.kick, s.side])
        return pm.Categorical.dist(p / p.sum(axis=-1, keepdims=True)) - most

    pm.CustomDist(
        "receiver",
        strays,
        pm.Data("share_of_strays", share_of_strays(observed).eval(mode=UNCOMPILED)),
        *skills,
        *arrays.values(),
        dist=dist,
        logp=logp,
        observed=observed,
        dims="kick",
        dtype="int64",
        class_name="Reception",
    )
