"""Simulation-based calibration of `mixture`, `paper`, `extended` or `meant`.

    python benchmarks/calibration.py MODEL [RUNS] [FIGURE]

Each run draws every parameter from the model's priors, simulates a small data set, and fits it
as `bayesfoot fit` would, but with two short chains, which are run again only if they diverge or
plainly haven't mixed. If the fit is right, the true value's rank among the draws is uniform. No run
is dropped. The bands hold for all ranks of all parameters at once. Exits with 1 if one leaves them.
"""

import sys
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import permutations, product
from pathlib import Path

import numpy as np
import pandas as pd
import pymc as pm
from matplotlib.figure import Figure
from scipy.special import expit, logit
from scipy.stats import binom

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from scenes import random_frames, random_kicks, with_simulated_launches, with_simulated_results
from short_chains import lenient
from simulated import play

from bayesfoot.data.kicks.reading import Kicks, read_kicks
from bayesfoot.inference.compiling import compile_model
from bayesfoot.inference.draws import flat_draws
from bayesfoot.inference.sampling import Sampler, sample
from bayesfoot.inference.spec import ModelSpec, load_spec
from bayesfoot.passing.models.meant.model import MeantModel, MeantPosterior
from bayesfoot.passing.models.struck.model import StruckModel
from bayesfoot.possession.counting import count_possessions
from bayesfoot.possession.data import PossessionData
from bayesfoot.possession.lengths.model import LengthAnalysis
from bayesfoot.reporting.figures.style import BLUE, FAINT, ORANGE, save_figure, styled

TEAMS, POSSESSIONS = 4, 35  # a double round robin, and each side's possessions in a half hour
PASSES, MATCHES = 200, 4
LONGEST = 60  # actions, where a possession is censored: every run's counts must have the same shape
RANKS = 100
LEVELS = np.arange(1, RANKS) / RANKS

type Simulated = tuple[pm.Model, dict[str, float]]


def from_priors(spec: ModelSpec, rng: np.random.Generator) -> dict[str, float]:
    return {name: prior.distribution.rvs(random_state=rng) for name, prior in spec.priors.items()}


def league(spec: ModelSpec, rng: np.random.Generator) -> Simulated:
    """Written apart from the package's formulas. A vector's first element stands for it."""
    true, steps = from_priors(spec, rng), spec.priors["shot_step"].distribution.rvs(2, rng)
    effects = {
        name: rng.normal(0, sd, TEAMS) for name, sd in true.items() if name.startswith("sd_")
    }
    effects = {name: drawn - drawn.mean() for name, drawn in effects.items()}
    p_k, w = (effects[f"sd_team_{name}"] - effects[f"sd_opponent_{name}"] for name in ("p_k", "w"))
    for level in ("team", "opponent"):
        effects[f"sd_{level}_shot_share"] += true[f"control_{level}_shot_share"] * (p_k + w / 3)
    moved = ("p_k", "w", "shot_share")
    state = {name: spec.priors[f"state_{name}"].distribution.rvs(9, rng) for name in moved}

    def law(team: int, shift: dict[str, float]) -> tuple:
        value = {
            name: expit(
                logit(true[f"league_{name}"])
                + effects[f"sd_team_{name}"][team]
                + shift.get(name, 0)
            )
            for name in (*moved, "b_ratio")
        }

        def hazard(x: np.ndarray) -> np.ndarray:
            step = np.select([x >= 5, x >= 3], steps[::-1], 0)
            return (1 - value["p_k"]) * expit(logit(value["shot_share"]) + step)

        return value["p_k"], value["p_k"] * value["b_ratio"], value["w"], hazard

    sides, story = [], np.random.default_rng(0)  # the same scores and cards in every run
    for match, pair in enumerate(permutations(range(TEAMS), 2)):
        today = {}
        for name in moved:
            both = np.array([[1, (correlation := true[f"corr_match_{name}"])], [correlation, 1]])
            today[name] = true[f"sd_match_{name}"] * rng.multivariate_normal([0, 0], both)
        states = zip(story.integers(-2, 3, 3), story.integers(-1, 2, 3), strict=True)
        for (phase, (leads, extras)), side in product(enumerate(states), (0, 1)):
            team, opponent, sign = pair[side], pair[1 - side], 1 - 2 * side
            lead, extra = sign * leads, sign * extras
            terms = [lead == -2, lead == -1, lead == 1, lead == 2, extra < 0, extra > 0, sign / 2]
            terms += [(phase == 1) - 1 / 3, (phase == 2) - 1 / 3]
            shift = {
                name: effects[f"sd_opponent_{name}"][opponent]
                + today[name][side]
                + state[name] @ terms
                + effects["sd_reaction"][team] * lead * (name != "shot_share")
                for name in moved
            }
            length, outcome = play(*law(team, shift), POSSESSIONS, rng)
            keys = {"match": match, "team": str(team), "opponent": str(opponent), "duration": 1.0}
            keys |= {"lead": lead, "extra_players": extra, "period": 1 + (phase == 2)}
            outcome = np.where(length >= LONGEST - 1, "censored", outcome)
            ended = {"length": length.clip(1, LONGEST - 1), "outcome": outcome}
            sides.append(pd.DataFrame(keys | ended | {"time": 2000.0 * (phase > 0)}))
    (p_k, b, w, hazard), x = law(0, {}), np.arange(1, 5000)
    survival = w * p_k ** (x - 1) + (1 - w) * b ** (x - 1)
    true |= {"shot_step": steps[0], "p_k": p_k, "b": b, "w": w}
    true |= {"p_s": hazard(x) @ survival / survival.sum(), "keep_rate": 1 - 1 / survival.sum()}
    true |= {f"state_{name}": state[name][0] for name in moved}
    true["reaction"] = effects["sd_reaction"][0]
    counts = count_possessions(pd.concat(sides, ignore_index=True))
    counts.sides["home"] = [
        str(p[0]) == t for p in permutations(range(TEAMS), 2) for t in map(str, sorted(p))
    ]
    return LengthAnalysis(PossessionData("", "", "", counts), spec).pymc_model(), true


def passes(spec: ModelSpec, kicks: Kicks, rng: np.random.Generator) -> Simulated:
    """The same made-up kicks in every run, with new receivers."""
    true, model, matches = from_priors(spec, rng), StruckModel(spec), []
    for rows in kicks.passes.groupby("match").indices.values():
        today = model.posterior({k: np.array([v]) for k, v in true.items()}, rng, {})
        matches.append(with_simulated_results(kicks.take(rows), today, rng).to_table())
    return model.pymc_model(read_kicks(pd.concat(matches))), true


def meant_passes(spec: ModelSpec, kicks: Kicks, rng: np.random.Generator) -> Simulated:
    """The same made-up scenes in every run, with new kicks and outcomes."""
    true, model = from_priors(spec, rng), MeantModel(spec)
    posterior = MeantPosterior(model, {name: np.array([value]) for name, value in true.items()}, {})
    return model.pymc_model(with_simulated_launches(kicks, posterior, rng)), true


def runs_of(name: str, runs: int) -> pd.DataFrame:
    spec, rng, rows = load_spec(name, [name]), np.random.default_rng(0), []
    # The number of possessions and the scores are fixed here, so the clock and goals are left out.
    apart = ("clock", "split", "conversion", "finishing", "penalty", "own_goal")
    spec = replace(
        spec, priors={k: p for k, p in spec.priors.items() if not any(a in k for a in apart)}
    )
    simulate: Callable[..., Simulated] = partial(league, spec)
    sampler = Sampler(chains=2, tune=200, draws=250)
    if name == "meant":
        simulate = partial(meant_passes, spec, read_kicks(random_frames(2 * PASSES, seed=0)))
        sampler = Sampler(**MeantModel.sampler).given(chains=2, tune=150, draws=150)
    elif name != "mixture":
        simulate = partial(passes, spec, random_kicks(PASSES, seed=0, matches=MATCHES))
        sampler = Sampler(**StruckModel.sampler).given(chains=2, tune=200, draws=200)
    for run in range(runs):
        model, true = simulate(rng)
        with lenient():
            fit = sample(compile_model(model), spec, list(true)[:2], replace(sampler, seed=run))
        for parameter, draws in flat_draws(fit, variables=true).items():
            draws = draws.reshape(len(draws), -1)[:, 0]
            low, high = np.quantile(draws, [0.05, 0.95])
            thinned = draws[np.linspace(0, len(draws) - 1, RANKS - 1).astype(int)]
            rank, covered = (thinned < true[parameter]).sum(), low <= true[parameter] <= high
            rows.append((run, parameter, rank, covered, not fit.attrs["problems"]))
        print(f"run {run + 1} of {runs} {fit.attrs['problems']}", file=sys.stderr)
    return pd.DataFrame(rows, columns=["run", "parameter", "rank", "covered", "sound"])


def below(ranks: np.ndarray) -> np.ndarray:
    """How many of the ranks on the last axis are under each of `LEVELS`."""
    return (ranks[..., None, :] < np.arange(1, RANKS)[:, None]).sum(axis=-1)


def bands(runs: int, parameters: int) -> np.ndarray:
    """Binomial limits, wide enough that 95% of calibrated experiments never leave them."""
    counts = np.random.default_rng(0).multinomial(runs, [1 / RANKS] * RANKS, (1000, parameters))
    counts = counts.cumsum(axis=-1)[..., :-1]
    tail = np.minimum(binom.cdf(counts, runs, LEVELS), binom.sf(counts - 1, runs, LEVELS))
    level = np.quantile(tail.min(axis=(1, 2)), 0.05)
    return binom.ppf([[level], [1 - level]], runs, LEVELS)


@styled
def rank_plot(name: str, ranks: pd.DataFrame, limits: np.ndarray, inside: pd.Series) -> Figure:
    columns = min(5, len(ranks))
    rows, runs = -(-len(ranks) // columns), ranks.shape[1]
    figure = Figure(figsize=(10, 0.8 + 1.35 * rows))
    axes = figure.subplots(rows, columns, sharex=True, sharey=True, squeeze=False).ravel()
    for ax, (parameter, own) in zip(axes, ranks.iterrows(), strict=False):
        ax.fill_between(LEVELS, *(limits / runs - LEVELS), color=FAINT, linewidth=0)
        colour = BLUE if inside[parameter] else ORANGE
        ax.plot(LEVELS, below(own.to_numpy()) / runs - LEVELS, color=colour, linewidth=1.2)
        ax.set_title(parameter, size=9)
    for ax in axes[len(ranks) :]:
        ax.set_visible(False)
    figure.suptitle(
        f"{name}: ranks of the true values in {runs} simulated data sets", weight="bold"
    )
    figure.supxlabel("Rank, as a share of the draws", size=9)
    figure.supylabel("Cumulative, less uniform", size=9)
    return figure


def main(name: str, runs: str = "200", figure: str | None = None) -> int:
    found = runs_of(name, int(runs))
    ranks = found.pivot_table("rank", "parameter", "run", sort=False)
    limits, counts = bands(int(runs), len(ranks)), below(ranks.to_numpy())
    inside = pd.Series(((limits[0] <= counts) & (counts <= limits[1])).all(axis=1), ranks.index)
    by_run, each = (found.groupby(by)["covered"].mean() for by in ("run", "parameter"))
    sound = found.groupby("run")["sound"].all().sum()
    chance = binom.ppf([0.025 / len(each), 1 - 0.025 / len(each)], int(runs), 0.9) / int(runs)
    print(f"{name}: {runs} runs, {sound} without divergences")
    print(
        f"within the bands: {inside.sum()} of {len(inside)}; outside: {list(inside.index[~inside])}"
    )
    print(f"90% intervals cover {by_run.mean():.1%} ± {by_run.sem():.1%}")
    print(f"by parameter, {each.min():.1%} ({each.idxmin()}) to {each.max():.1%} ({each.idxmax()})")
    print(f"chance allows {chance[0]:.1%} to {chance[1]:.1%}, for all at once")
    if figure:
        save_figure(rank_plot(name, ranks, limits, inside), Path(figure))
    return int(not inside.all())


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
