"""Holds the two normal approximations of possession against NUTS.

    python benchmarks/possession_intervals.py fits/epl-2017.nc

One pools the losses in a zone for the match report. The other gives `simple` and `adjusted` the
clock of a match, which the given fit of `mixture` has sampled.
"""

import sys

import numpy as np
import pymc as pm

import bayesfoot
from bayesfoot.data.leagues import find_league
from bayesfoot.inference.compiling import compile_model
from bayesfoot.inference.draws import flat_draws
from bayesfoot.inference.hierarchy import Pool, add_pools
from bayesfoot.inference.logistic import pooled_logistic
from bayesfoot.inference.sampling import Sampler, sample
from bayesfoot.inference.spec import ModelSpec
from bayesfoot.possession.automata.bundled import built_in, league_transitions
from bayesfoot.possession.lengths.design import counts_of
from bayesfoot.possession.simulation.forecaster import completed

SCALES = {"team": 0.4, "opponent": 0.25, "side": 0.25}


def report(what: str, mean: np.ndarray, sd: np.ndarray, exact: np.ndarray) -> None:
    apart = abs(mean - exact.mean(axis=0)) / exact.std(axis=0)
    widths = 2 * 1.645 * sd / np.ptp(np.quantile(exact, [0.05, 0.95], axis=0), axis=0)
    print(f"{what}: means {apart.max():.2f} sd apart at most", end=", ")
    print(f"and intervals {widths.min():.2f} to {widths.max():.2f} times as wide")


def zone(name: str = "own left") -> None:
    """Each team's log-odds of losing the ball there."""
    data = league_transitions(find_league("epl-2017"), built_in("zones"))
    context, fates = data.context, data.fates.sum(axis=1)[:, data.states.index(name)]
    lost, actions, teams = fates[:, -1], fates.sum(axis=1), len(data.teams)
    index = {
        "team": context.team,
        "opponent": context.opponent,
        "side": np.arange(len(context.team)),
    }
    index = {level: by_side[context.side] for level, by_side in index.items()}
    terms, sds = np.c_[np.ones(len(lost)), context.matrix], np.r_[2.4, [0.4] * len(context.terms)]
    pools = [np.eye(teams)[index[level]] for level in ("team", "opponent")]
    found = pooled_logistic(
        lost, actions, pools, terms, context.side, sd_terms=sds, scales=np.array([*SCALES.values()])
    )
    with pm.Model(coords={level: range(at.max() + 1) for level, at in index.items()}) as model:
        slopes = pm.Normal("slopes", 0, sds)
        add_pools([Pool(f"of_{n}", pm.HalfNormal(f"sd_{n}", sd), n) for n, sd in SCALES.items()])
        odds = terms @ slopes + sum(model[f"of_{level}"][at] for level, at in index.items())
        pm.Potential("losses", (odds * lost - pm.math.log1pexp(odds) * actions).sum())
        pm.Deterministic("usual", slopes[0] + model["of_team"])
    fit = sample(
        compile_model(model), ModelSpec("", "", "", {}, {}), ["usual"], Sampler(tune=200, seed=1)
    )
    rows = np.eye(len(found.mean))[:teams] + np.eye(len(found.mean))[2 * teams]
    sd = np.sqrt(np.vecdot(rows @ found.covariance, rows))
    report(
        f"losses in {name} {fit.attrs['problems']}", rows @ found.mean, sd, flat_draws(fit)["usual"]
    )


def clock(path: str) -> None:
    draws = flat_draws(fit := bayesfoot.load_fit(path))
    names = ["clock_level", "clock_slope", "split_slope", "split_home"]
    ours, exact = (
        np.column_stack([one[n] for n in names])
        for one in (completed(fit, counts_of(fit), draws)[1], draws)
    )
    report("the clock", ours.mean(axis=0), ours.std(axis=0), exact)


if __name__ == "__main__":
    clock(sys.argv[1])
    zone()
