"""Which distribution describes possessions' lengths best? The paper's Figures 1 and 5, scored."""

import gc
import logging
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from bayesfoot.data.counts import OUTCOMES, Counts
from bayesfoot.data.events.fixtures import Fixtures
from bayesfoot.data.events.reading import EventSources
from bayesfoot.errors import InputError, UnsoundFitError
from bayesfoot.inference.compiling import compile_model
from bayesfoot.inference.draws import flat_draws
from bayesfoot.inference.sampling import Sampler, sample
from bayesfoot.inference.spec import ModelSpec, load_spec
from bayesfoot.possession.data import PossessionData, gather_data
from bayesfoot.possession.dates import Dates, Day
from bayesfoot.possession.lengths import scoring
from bayesfoot.possession.lengths.classical import CUT_OFF
from bayesfoot.possession.lengths.design import Design
from bayesfoot.possession.lengths.effects import effects_of, parameters_of, without_shots
from bayesfoot.possession.lengths.scoring import LENGTH_FAMILIES, CellScores, log_probability
from bayesfoot.text import counted

log = logging.getLogger(__name__)

LENGTHS = np.arange(1, CUT_OFF + 1)
CURVE_DRAWS = 200
COLUMNS = ["model", "elpd", "elpd_diff", "dse", "pareto_k", "high_k"]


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
            gap = scoring.total_and_error(scores.elpd - scored[order[0]].elpd, counts)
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
    design, sampler = scoring.finished_lengths(_counts(data)), Sampler(tune=200).given(**settings)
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
    model = scoring.length_model(design, spec)
    judged = [name for name in spec.priors if name in model.named_vars]
    judged += [f"team_effect_{name}" for level, name in effects_of(spec) if level == "team"]
    fit = sample(compile_model(model), spec, judged, sampler)
    if fit.attrs["problems"]:
        return ScoredDistribution(spec, fit.attrs["problems"])
    draws, weights = flat_draws(fit, CURVE_DRAWS), design.total(design.loss) / design.loss.sum()
    shares = [np.exp(log_probability(spec, draws, design.levels(), x)) @ weights for x in LENGTHS]
    return ScoredDistribution(spec, "", scoring.leave_one_out(fit, design), np.mean(shares, axis=1))


def _counts(data: PossessionData) -> Counts:
    if not isinstance(data.observed, Counts):
        raise InputError(
            f"{data.name} is a published table of estimates, and comparing models needs events.",
            see=["events"],
        )
    return data.observed
