"""Which distribution describes possessions' lengths best? The paper's Figures 1 and 5, scored.

Markov and classical distributions are fitted as models of length alone, and scored by PSIS-LOO.
The possessions of one cell are exchangeable, so leaving out any of them gives the same score.
A season's 11,500 cells then stand for its 127,000 possessions, and go to ArviZ a chunk at a time.
"""

import gc
import logging
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import arviz as az
import numpy as np
import pandas as pd
import pymc as pm
import pytensor.tensor as pt
import xarray as xr

from bayesfoot.data.counts import OUTCOMES, Counts
from bayesfoot.data.events.fixtures import Fixtures
from bayesfoot.data.events.reading import EventSources
from bayesfoot.errors import InputError, UnsoundFitError
from bayesfoot.inference.compiling import compile_model
from bayesfoot.inference.diagnostics import reported
from bayesfoot.inference.draws import flat_draws
from bayesfoot.inference.sampling import Sampler, sample
from bayesfoot.inference.spec import ModelSpec, load_spec
from bayesfoot.inference.storage import spec_of
from bayesfoot.possession.context import total_effect
from bayesfoot.possession.data import PossessionData, gather_data
from bayesfoot.possession.dates import Dates, Day
from bayesfoot.possession.lengths.classical import CLASSICAL, CUT_OFF
from bayesfoot.possession.lengths.design import Design
from bayesfoot.possession.lengths.effects import (
    FAMILIES,
    distribution_from_effects,
    effects_of,
    parameters_of,
    without_shots,
)
from bayesfoot.possession.lengths.model import add_hierarchy, observe_possessions
from bayesfoot.text import counted

LENGTH_FAMILIES = (*FAMILIES, *CLASSICAL)
CHUNK = 1_000_000  # draws times cells
log = logging.getLogger(__name__)

LENGTHS = np.arange(1, CUT_OFF + 1)
CURVE_DRAWS = 200
COLUMNS = ["model", "elpd", "elpd_diff", "dse", "pareto_k", "high_k"]


def finished_lengths(counts: Counts) -> Design:
    """The possessions that every distribution can score: finished, and within the cut-off.

    How they ended is forgotten, so all of them count as losses.
    """
    cells = counts.cells.assign(loss=lambda c: c["shot"] + c["loss"], shot=0, censored=0)
    kept = cells[(cells["loss"] > 0) & (cells["length"] <= CUT_OFF)]
    return Design.of(replace(counts, cells=kept))


def length_model(design: Design, spec: ModelSpec) -> pm.Model:
    """For a design from `finished_lengths`, and a specification `without_shots`."""
    with pm.Model(coords={"team": design.teams, "side": range(len(design.team))}) as model:
        add_hierarchy(design, spec)
        values, levels = model.named_vars, design.levels()
        if spec.family in CLASSICAL:
            pm.Potential("lengths", _classical(spec, values, pt, levels).log_likelihood(design))
        else:
            observe_possessions(design, spec)
    return model


def log_probability(
    spec: ModelSpec, draws: Mapping[str, np.ndarray], levels: Mapping[str, Any], x: Any
) -> np.ndarray:
    """Of the lengths `x`, which broadcast against (draw, side), for the sides in `levels`."""
    with np.errstate(divide="ignore"):  # far enough into a tail, a probability rounds to 0
        if spec.family in CLASSICAL:
            return _classical(spec, draws, np, levels).log_probability(x)
        return np.log(distribution_from_effects(spec, draws, np, **levels).length_probability(x))


def _classical(
    spec: ModelSpec, values: Mapping[str, Any], xp: Any, levels: Mapping[str, Any]
) -> Any:
    """These distributions' parameters are positive, so their effects act on the log scale."""

    def parameter(name: str) -> Any:
        effect = total_effect(values, name, **levels)
        return values[f"league_{name}"][..., None] * xp.exp(effect)

    return CLASSICAL[spec.family](**{name: parameter(name) for name in parameters_of(spec)})


@dataclass(frozen=True)
class CellScores:
    """For one possession of each cell. A Pareto k above `good_k` marks a doubtful `elpd`."""

    elpd: np.ndarray
    pareto_k: np.ndarray
    good_k: float

    @classmethod
    def exact(cls, log_probabilities: np.ndarray) -> "CellScores":
        """Of a distribution without parameters, which learns nothing from any possession."""
        return cls(log_probabilities, np.full(len(log_probabilities), np.nan), np.inf)


def leave_one_out(fit: xr.DataTree, design: Design, chunk: int = CHUNK) -> CellScores:
    spec, draws, sizes = spec_of(fit), flat_draws(fit), fit["posterior"].sizes
    samples = sizes["chain"] * sizes["draw"]
    ess = az.ess(fit["posterior"].to_dataset()[reported(fit)], method="mean")
    efficiency = np.hstack([values.to_numpy().ravel() for values in ess.values()]).mean() / samples
    elpd, pareto_k, width = [], [], max(1, chunk // samples)
    for start in range(0, len(design.segment), width):
        cells = slice(start, start + width)
        levels = design.levels(design.segment[cells])
        values = log_probability(spec, draws, levels, design.length[cells])
        by_chain = values.reshape(sizes["chain"], sizes["draw"], -1)
        tree = az.from_dict({"log_likelihood": {"length": by_chain}})
        # ArviZ would warn of high Pareto k for each chunk; the comparison's table counts them.
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            scores = az.loo(tree, pointwise=True, reff=efficiency)
        elpd.append(scores.elpd_i.to_numpy())
        pareto_k.append(scores.pareto_k.to_numpy())
    return CellScores(np.concatenate(elpd), np.concatenate(pareto_k), scores.good_k)


def total_and_error(by_cell: np.ndarray, counts: np.ndarray) -> tuple[float, float]:
    """The sum over possessions, and its standard error as ArviZ defines it."""
    total = counts @ by_cell
    return float(total), float(np.sqrt(counts @ (by_cell - total / counts.sum()) ** 2))


@dataclass(frozen=True)
class ScoredDistribution:
    """`shares` is the expected share of possessions at each of `LENGTHS`.

    A model with sampling `problems` has neither those nor scores.
    """

    spec: ModelSpec
    problems: str = ""
    scores: CellScores | None = None
    shares: np.ndarray | None = None


@dataclass(frozen=True)
class Comparison:
    """Models that were all fitted to, and scored on, the possessions of one `design`."""

    data: PossessionData
    design: Design
    models: list[ScoredDistribution]
    seed: int

    @property
    def table(self) -> pd.DataFrame:
        """`model, elpd, elpd_diff, dse, pareto_k, high_k`, best first.

        `pareto_k` is the largest, and `high_k` counts the possessions for which it is too large.
        A model that failed its diagnostics comes last, without numbers.
        """
        counts = self.design.loss
        scored = {
            model.spec.name: model.scores for model in self.models if model.scores is not None
        }
        order = sorted(scored, key=lambda name: -(counts @ scored[name].elpd))
        rows: list[tuple] = []
        for name in order:
            scores = scored[name]
            gap = total_and_error(scores.elpd - scored[order[0]].elpd, counts)
            doubtful = counts[scores.pareto_k > scores.good_k].sum()
            rows.append((name, counts @ scores.elpd, *gap, scores.pareto_k.max(), doubtful))
        rows += [(name, *[np.nan] * (len(COLUMNS) - 1)) for name in self.problems]
        return pd.DataFrame(rows, columns=COLUMNS).astype({"high_k": "Int64"})

    @property
    def shares(self) -> pd.DataFrame:
        """The share of possessions with each `length`: `observed`, and by each sound model."""
        seen = np.bincount(self.design.length - 1, self.design.loss, CUT_OFF)
        expected = {
            model.spec.name: model.shares for model in self.models if model.shares is not None
        }
        columns = {"observed": seen / seen.sum(), **expected}
        return pd.DataFrame(columns, index=pd.Index(LENGTHS, name="length"))

    @property
    def problems(self) -> dict[str, str]:
        return {model.spec.name: model.problems for model in self.models if model.problems}

    @property
    def sentence(self) -> str:
        """What was scored, and what was left out."""
        cells, scored = _counts(self.data).cells, self.design.loss.sum()
        censored = cells["censored"].sum()
        too_long = cells[list(OUTCOMES)].to_numpy().sum() - censored - scored
        return (
            f"Every model is fitted to the lengths of the same {counted(scored, 'possession')}. "
            f"Left out of all: {censored:,} cut short by the end of a period, "
            f"and {too_long:,} of more than {CUT_OFF} actions."
        )

    def require_sound(self) -> None:
        if self.problems:
            failures = ", ".join(f"{name} ({found})" for name, found in self.problems.items())
            raise UnsoundFitError(
                f"These models failed their diagnostics, and aren't ranked: {failures}. "
                "Compare again with more draws and tuning, or firmer priors.",
                see=["draws", "tune"],
            )


def compare(
    league: str | None = None,
    *,
    events: EventSources | None = None,
    provider: str | None = None,
    fixtures: Fixtures | None = None,
    since: Day | None = None,
    until: Day | None = None,
    models: Sequence[str | Path] | None = None,
    **settings: float | None,
) -> pd.DataFrame:
    """Rank distributions of possession length by how well they predict a left-out possession.

    Raises `UnsoundFitError` if any of them fails its diagnostics.

    Parameters
    ----------
    league
        A bundled league, as `leagues` lists them. With `events`, it is only a name for them.
    events
        Your own events: files, folders, zips, DataFrames or kloppy datasets.
    provider
        Whose format the events are in. By default it is recognised.
    fixtures
        A table of `match, date, home`, for events that don't give those.
    since, until
        Take only the matches from and up to these days, both included, such as "2018-01-01".
    models
        Built-in names or your own TOML files. By default, all seven.
    **settings
        `seed`, `draws`, `tune` and `chains`, as for `fit`.

    Returns
    -------
    pandas.DataFrame
        `model, elpd, elpd_diff, dse, pareto_k, high_k`, best first.

    Examples
    --------
    >>> bayesfoot.compare("epl-2017", models=["mixture", "negative-binomial"])
    """
    data = gather_data(league, events, provider, fixtures).within(Dates.of(since, until))
    comparison = compare_distributions(data, models, **settings)
    comparison.require_sound()
    return comparison.table


def compare_distributions(
    data: PossessionData, models: Sequence[str | Path] | None = None, **settings: float | None
) -> Comparison:
    """Fits and scores all seven models, or `models`: built-in names or edited TOML files.

    `settings` are those of `Sampler`, like `seed` and `draws`.
    """
    design, sampler = finished_lengths(_counts(data)), Sampler(tune=200).given(**settings)
    if not design.loss.sum():
        raise InputError(f"{data.name} has no finished possession to compare the models on.")
    specs = [without_shots(load_spec(one, LENGTH_FAMILIES)) for one in models or LENGTH_FAMILIES]
    names = [spec.name for spec in specs]
    if len(names) < 2 or len({*names, "observed"}) <= len(names):
        raise InputError(
            "A comparison needs two models or more, each with a name of its own "
            f"(not 'observed'), and these are {', '.join(names)}."
        )
    scored = []
    for number, spec in enumerate(specs, start=1):
        log.info(f"Model {number} of {len(specs)}: {spec.name}")
        scored.append(_score(spec, design, sampler))
        gc.collect()  # a DataTree is a cycle, and would keep its draws through the next fit
    return Comparison(data, design, scored, sampler.seed)


def _score(spec: ModelSpec, design: Design, sampler: Sampler) -> ScoredDistribution:
    if not parameters_of(spec):
        logs = log_probability(spec, {}, {}, LENGTHS)
        return ScoredDistribution(spec, "", CellScores.exact(logs[design.length - 1]), np.exp(logs))
    model = length_model(design, spec)
    judged = [name for name in spec.priors if name in model.named_vars]
    judged += [f"team_effect_{name}" for level, name in effects_of(spec) if level == "team"]
    fit = sample(compile_model(model), spec, judged, sampler)
    if fit.attrs["problems"]:
        return ScoredDistribution(spec, fit.attrs["problems"])
    draws, weights = flat_draws(fit, CURVE_DRAWS), design.total(design.loss) / design.loss.sum()
    shares = [np.exp(log_probability(spec, draws, design.levels(), x)) @ weights for x in LENGTHS]
    return ScoredDistribution(spec, "", leave_one_out(fit, design), np.mean(shares, axis=1))


def _counts(data: PossessionData) -> Counts:
    if not isinstance(data.observed, Counts):
        raise InputError(
            f"{data.name} is a published table of estimates, and comparing models needs events.",
            see=["events"],
        )
    return data.observed
