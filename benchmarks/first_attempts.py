"""Fits the five leagues with three seeds each and no retries, beside a release's fits.

    python benchmarks/first_attempts.py FOLDER [SEED...]

FOLDER has that release's fit of each league, as LEAGUE.nc. The time is the processor's, from the
counts to the posterior, and the ESS is the least in bulk of the teams' p_k and of the spreads.
"""

import sys
import time
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

import bayesfoot
from bayesfoot.data.leagues import COUNTED_LEAGUES
from bayesfoot.inference.compiling import compile_model
from bayesfoot.inference.diagnostics import convergence
from bayesfoot.inference.draws import flat_draws
from bayesfoot.inference.sampling import Sampler, sample
from bayesfoot.possession.fitting import analysis_of
from bayesfoot.possession.lengths.distribution import TEAM_QUANTITIES


def summary(fit) -> np.ndarray:
    """Each team quantity's mean, sd, and the width of its 90% interval."""
    draws = np.hstack(list(flat_draws(fit, variables=TEAM_QUANTITIES).values()))
    return np.array([draws.mean(0), draws.std(0), np.ptp(np.quantile(draws, [0.05, 0.95], 0), 0)])


def main(folder: str, *seeds: str) -> None:
    print(
        "| league | seed | R-hat | ESS | ESS a second | furthest mean, in sds | widths | problems |"
    )
    print("|---" * 8 + "|")
    for league in COUNTED_LEAGUES:
        mean, sd, width = summary(bayesfoot.load_fit(Path(folder, f"{league}.nc")))
        for seed in map(int, seeds or (1, 2, 3)):
            start, analysis = time.process_time(), analysis_of(None, league)
            model = analysis.pymc_model()
            sampler = Sampler(**analysis.sampler_settings(), seed=seed, retry=False)
            fit = sample(compile_model(model), analysis.spec, analysis.reported(model), sampler)
            seconds, table, ours = time.process_time() - start, convergence(fit), summary(fit)
            ess = table.loc[table["variable"].str.match("p_k$|sd_"), "ess_bulk"].min()
            widths = ours[2] / width
            print(
                f"| `{league}` | {seed} | {table['r_hat'].max():.3f} | {ess:.0f} "
                f"| {ess / seconds:.0f} | {abs((ours[0] - mean) / sd).max():.2f} "
                f"| {widths.min():.2f} to {widths.max():.2f} | {fit.attrs['problems'] or 'none'} |",
                flush=True,
            )


if __name__ == "__main__":
    with threadpool_limits(1, "blas"):
        main(*sys.argv[1:])
