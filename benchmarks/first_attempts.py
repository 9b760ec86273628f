"""Fits the five leagues with three seeds each and no retries, beside a release's fits.

    python benchmarks/first_attempts.py FOLDER [SEED...]

FOLDER has that release's fit of each league, as LEAGUE.nc. The time is the processor's, from the
counts to the posterior, and the ESS is the least in bulk of the teams' p_k and of the spreads. The
other columns give the furthest mean in sds, and the ratios of the intervals' widths. The seed 0
holds the links with control at nil, which leaves 0.2.0's model of keeping and shooting.
"""

import sys
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

import bayesfoot
from bayesfoot.data.leagues import COUNTED_LEAGUES
from bayesfoot.inference.compiling import compile_model
from bayesfoot.inference.diagnostics import convergence
from bayesfoot.inference.draws import flat_draws
from bayesfoot.inference.sampling import Sampler, sample
from bayesfoot.inference.spec import Prior
from bayesfoot.possession.fitting import analysis_of
from bayesfoot.possession.lengths.distribution import TEAM_QUANTITIES

KEEPING = [name for name in TEAM_QUANTITIES if name != "p_s"]


def compared(fit, other, names: list[str]) -> str:
    """The furthest mean in the other's sds, and the ratios of the 90% intervals' widths."""
    ours, theirs = (np.hstack([*flat_draws(one, variables=names).values()]) for one in (fit, other))
    apart = abs(ours.mean(axis=0) - theirs.mean(axis=0)) / theirs.std(axis=0)
    widths = np.divide(*(np.ptp(np.quantile(one, [0.05, 0.95], 0), 0) for one in (ours, theirs)))
    return f"{apart.max():.2f}, {widths.min():.2f} to {widths.max():.2f}"


def main(folder: str, *seeds: str) -> None:
    print("| league | seed | R-hat | ESS | ESS a second | keeping | p_s | problems |")
    print("|---" * 8 + "|")
    for league in COUNTED_LEAGUES:
        theirs = bayesfoot.load_fit(Path(folder, f"{league}.nc"))
        for seed in map(int, seeds or (0, 1, 2, 3)):
            start, analysis = time.process_time(), analysis_of(None, league)
            if seed == 0:
                nil = Prior("Normal", {"mu": 0.0, "sigma": 0.001})
                priors = {k: nil if "control" in k else v for k, v in analysis.spec.priors.items()}
                analysis = replace(analysis, spec=replace(analysis.spec, priors=priors))
            model = analysis.pymc_model()
            sampler = Sampler(**analysis.sampler_settings(), seed=seed, retry=False)
            fit = sample(compile_model(model), analysis.spec, analysis.reported(model), sampler)
            seconds, table = time.process_time() - start, convergence(fit)
            ess = table.loc[table["variable"].str.match("p_k$|sd_"), "ess_bulk"].min()
            print(
                f"| `{league}` | {seed} | {table['r_hat'].max():.3f} | {ess:.0f} "
                f"| {ess / seconds:.0f} | {compared(fit, theirs, KEEPING)} "
                f"| {compared(fit, theirs, ['p_s'])} | {fit.attrs['problems'] or 'none'} |",
                flush=True,
            )


if __name__ == "__main__":
    with threadpool_limits(1, "blas"):
        main(*sys.argv[1:])
