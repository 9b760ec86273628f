"""Does `mixture` predict the lengths in new matches better than the negative binomial?

    python benchmarks/lengths_held_out.py [LEAGUE ...]

`compare` leaves out one possession, and knows the rest of its match. Here both models are fitted
to the first half of a season, and score each match of the second half whole, with that match's own
effects integrated out. The standard error is by match.
"""

import sys
from itertools import product

import numpy as np
import pandas as pd
from scipy.special import logsumexp

from bayesfoot.data.counts import of_matches
from bayesfoot.data.leagues import league_counts
from bayesfoot.inference.compiling import compile_model
from bayesfoot.inference.draws import flat_draws
from bayesfoot.inference.sampling import Sampler, sample
from bayesfoot.inference.spec import load_spec
from bayesfoot.possession.lengths.comparison import (
    LENGTH_FAMILIES,
    finished_lengths,
    length_model,
    log_probability,
)
from bayesfoot.possession.lengths.effects import effects_of, without_shots

MODELS = ("mixture", "negative-binomial")
SAMPLER = Sampler().given(seed=1, chains=2, draws=500)
DRAWS, NODES = 100, 7


def scores_by_match(name, first, second):
    spec = without_shots(load_spec(name, LENGTH_FAMILIES))
    seen, new = finished_lengths(first), finished_lengths(second)
    assert seen.teams == new.teams
    judged = [f"team_effect_{p}" for level, p in effects_of(spec) if level == "team"]
    fit = sample(compile_model(length_model(seen, spec)), spec, judged, SAMPLER)
    print(f"  {name}: {fit.attrs['problems'] or 'sound'}", flush=True)

    draws = flat_draws(fit, DRAWS)
    varying = [parameter for level, parameter in effects_of(spec) if level == "match"]
    levels = new.levels(new.segment) | {"match": np.zeros_like(new.segment)}
    nodes, weights = np.polynomial.hermite_e.hermegauss(NODES)
    by_node = []
    for at in product(range(NODES), repeat=len(varying)):
        effects = {
            f"match_effect_{p}": nodes[i] * draws[f"sd_match_{p}"][:, None]
            for p, i in zip(varying, at, strict=True)
        }
        cells = new.loss * log_probability(spec, draws | effects, levels, new.length)
        weight = np.log(weights[list(at)] / weights.sum()).sum()
        by_node.append(weight + np.array([new.total(draw) for draw in cells]))
    sides = pd.DataFrame(logsumexp(by_node, axis=0).T)
    matches = sides.groupby(second.sides["match"]).sum()
    return logsumexp(matches, axis=1) - np.log(matches.shape[1])


for league in sys.argv[1:] or ["epl-2017", "laliga-2017"]:
    counts = league_counts(league)
    matches = counts.sides.sort_values(["date", "match"])["match"].unique()
    first, second = (of_matches(counts, half) for half in np.array_split(np.array(matches), 2))
    ours, theirs = (scores_by_match(name, first, second) for name in MODELS)
    gap = ours - theirs
    error = gap.std(ddof=1) * len(gap) ** 0.5
    print(
        f"{league}: {len(gap)} matches; mixture {ours.sum():,.0f}, negative binomial "
        f"{theirs.sum():,.0f}; difference {gap.sum():+.0f} ± {error:.0f}"
        f"; mixture is better in {(gap > 0).sum()}",
        flush=True,
    )
