"""The intervals of the `events` model and of pooling, against NUTS on the models they stand for.

    python benchmarks/approximate_intervals.py DATA [events] [pooling]

For `events`, the reference has the exact likelihood of every pass, and samples the difficulty's
coefficients too. For pooling, it has the same priors and every member's own effect.
"""

import sys
from pathlib import Path

import numpy as np
import pymc as pm
import pytensor.sparse as ps
from scipy.sparse import csr_matrix

from bayesfoot import read_events, read_kicks
from bayesfoot.inference.draws import flat_draws
from bayesfoot.inference.hierarchy import top_level
from bayesfoot.inference.pooling import Pooling
from bayesfoot.inference.spec import load_spec
from bayesfoot.passing.fits import meant_posterior
from bayesfoot.passing.measures import by_player
from bayesfoot.passing.measures.efficiency import count_columns, tally_receptions
from bayesfoot.passing.measures.value.model import state_value
from bayesfoot.passing.measures.value.table import pass_values
from bayesfoot.passing.models.events import difficulty
from bayesfoot.passing.models.events.fitting import EventAnalysis
from bayesfoot.passing.prediction import predictions
from bayesfoot.passing.selection import judged_passes
from bayesfoot.passing.situations import contenders

MATCHES = 20  # of events: few, since the shortcuts matter most then
NUTS = {"draws": 500, "tune": 300, "chains": 2, "random_seed": 1, "progressbar": False}


def nuts(**settings):
    fit = pm.sample(nuts_sampler="nutpie", compute_convergence_checks=False, **NUTS | settings)
    print(f"  NUTS had {int(fit['sample_stats']['diverging'].sum())} divergences")
    return flat_draws(fit)


def compare(name, ours, exact):
    widths = [np.diff(np.quantile(x, [0.05, 0.95], axis=0), axis=0)[0] for x in (ours, exact)]
    ratio, apart = np.divide(*widths), abs(ours.mean(axis=0) - exact.mean(axis=0)) / exact.std(0)
    low, middle, high = np.quantile(ratio, [0.05, 0.5, 0.95])
    print(
        f"  {name}, {len(ratio)} members: means {apart.mean():.2f} sd apart on average; "
        f"widths {middle:.2f} of NUTS's ({low:.2f} to {high:.2f} for nine in ten)"
    )


def events(data):
    logged = read_events(data / "wyscout" / "epl-2017.zip")
    first = logged.drop_duplicates("match").nsmallest(MATCHES, "date")["match"]
    analysis = EventAnalysis.of(logged[logged["match"].isin(first)])
    passes, spec, appearances = analysis.passes, analysis.spec, analysis.hierarchy.appearances
    print(f"events, {len(passes):,} passes")
    ours = flat_draws(analysis.sample(seed=1))
    design = (difficulty.design(passes) * difficulty.prior_spreads(passes, spec)).astype(float)
    with analysis.prior_model() as model:
        standard = pm.Normal("standard", shape=(design.shape[1], 1))
        total = ps.structured_dot(ps.as_sparse(csr_matrix(design)), standard)
        beyond = total[:, 0] - spec.constants["bend_at"]
        log_odds = total[:, 0] + spec.constants["bend"] * (beyond + (1 + beyond**2) ** 0.5) / 2
        shift = appearances.shift(model)[appearances.of_pass]
        pm.Bernoulli(
            "complete", logit_p=log_odds + shift - shift.mean(), observed=passes["complete"]
        )
        exact = nuts()
    for name in ("passer_effect", "team_effect", "opponent_effect", "sd_passer"):
        compare(name, ours[name], exact[name])


def pooling(data):
    kicks = read_kicks(sorted((data / "worldcup-2022").glob("*.parquet"))[:16])
    kicks, spec = judged_passes(kicks), load_spec("pooling", ["pooling"])
    meant = meant_posterior().mean()
    print("pooling, the World Cup's midfielders, with no effects of matches")

    rows = by_player.passers_of(kicks).join(pass_values(kicks, meant, state_value())["gain"])
    rows = rows[rows["position"] == "midfielder"]
    pool, sd = Pooling.of(rows, ["player", "team"]), rows["gain"].std()
    with pm.Model():
        own = pm.Normal("own", shape=len(pool.members)) * top_level(spec, "sd_mean")
        mean = pm.Deterministic("mean", pm.Flat("level") + own)
        pm.Normal("gain", mean[pool.member], 1, observed=rows["gain"] / sd)
        compare("mean gain", pool.means(rows["gain"], 1, sd**2), sd * nuts(draws=2000)["mean"])

    chances = contenders(kicks).join(predictions(kicks, meant).players[["match", "p"]])
    chances = chances[(chances["position"] == "midfielder") & (chances["role"] == "opponent")]
    chances = chances[(chances["p"] > 0.005) | chances["received"]]
    tallies = tally_receptions(chances).drop(columns="match")
    ours = Pooling.of(tallies, by_player.WHO).ratios(tallies[count_columns("intercepted")])
    member = Pooling.of(chances, by_player.WHO).member
    with pm.Model():
        shape = top_level(spec, "sd_ratio") ** -2
        own = pm.Gamma("own", shape, shape, shape=ours.shape[1])
        ratio = pm.Deterministic("ratio", np.exp(top_level(spec, "log_ratio")) * own)
        p = pm.math.minimum(ratio[member] * chances["p"].to_numpy(), 0.999)
        pm.Bernoulli("intercepted", p, observed=chances["received"])
        compare("interception ratio", ours, nuts(draws=1000, target_accept=0.9)["ratio"])


if __name__ == "__main__":
    for part in sys.argv[2:] or ("events", "pooling"):
        {"events": events, "pooling": pooling}[part](Path(sys.argv[1]))
