"""Posterior predictive checks of a possession fit, in place of the paper's Pearson tests."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr
from scipy.special import expit, logit

from bayesfoot.inference.checks import CHECK_DRAWS, discrepancy_check, statistic_check
from bayesfoot.inference.draws import flat_draws
from bayesfoot.inference.storage import spec_of
from bayesfoot.possession.automata.replicates import replicate_automaton
from bayesfoot.possession.lengths.published import is_of_table, table_error, table_of
from bayesfoot.possession.lengths.replicates import Histograms, Replicates, replicate

LONG = 20  # actions
FEWEST_MATCHES = 3
COLUMNS = ["team", "check", "observed", "expected", "expected_low", "expected_high"]
COLUMNS += ["p_value", "verdict", "reading"]

type Row = tuple[str | None, str, dict[str, Any]]


def check(fit: xr.DataTree, replicates: Replicates | None = None) -> pd.DataFrame:
    """A row for each check of the league (`team` is missing) and of each team.

    `verdict` is passes, doubtful, rejected or untested, and `reading` says why.
    """
    if is_of_table(fit):
        rows = _table_checks(fit)
    else:
        rows = _count_checks(replicates or replicates_of(fit))
    records = [{"team": team, "check": name, **result} for team, name, result in rows]
    return pd.DataFrame(records, columns=COLUMNS)


def replicates_of(fit: xr.DataTree) -> Replicates:
    return replicate_automaton(fit) if fit.attrs["kind"] == "automaton" else replicate(fit)


def _count_checks(replicates: Replicates) -> Iterator[Row]:
    for team, members in replicates.groups():
        lengths, shots = replicates.lengths.of(members), replicates.shots.of(members)
        yield team, "length histogram", _shape(lengths, _freeman_tukey, "the histogram")
        yield team, "one action", _share(lengths, slice(1), "the share of one-action possessions")
        long_ones = f"the share of possessions of {LONG} actions or more"
        yield team, "long tail", _share(lengths, slice(LONG - 1, None), long_ones)
        yield team, "shot within x", _shape(shots, _widest_gap, "the chance of a shot")
        yield team, "spread between matches", _spread(replicates, members)


def _freeman_tukey(counts: np.ndarray, expected: np.ndarray) -> np.ndarray:
    """Unlike Pearson's statistic, this isn't ruled by the nearly empty bins of the tail."""
    return ((np.sqrt(counts) - np.sqrt(expected)) ** 2).sum(axis=-1)


def _widest_gap(shots: np.ndarray, expected: np.ndarray) -> np.ndarray:
    """Between the two cumulative curves; square roots make the noise alike at every x."""
    return np.abs(np.sqrt(shots.cumsum(axis=-1)) - np.sqrt(expected.cumsum(axis=-1))).max(axis=-1)


def _shape(histograms: Histograms, distance: Callable[..., np.ndarray], what: str) -> dict:
    observed = distance(histograms.observed, histograms.expected)
    return discrepancy_check(observed, distance(histograms.replicated, histograms.expected), what)


def _share(lengths: Histograms, bins: slice, what: str) -> dict[str, Any]:
    total = max(lengths.observed.sum(), 1)
    replicated = lengths.replicated[:, bins].sum(axis=1) / total
    return statistic_check(lengths.observed[bins].sum() / total, replicated, what)


def _spread(replicates: Replicates, members: list[int]) -> dict[str, Any]:
    """The standard deviation of a team's keep rate over its matches; pooled, for the league."""
    played = np.isfinite(replicates.observed_keep_rate)
    seasons = [(replicates.design.team == team) & played for team in members]
    seasons = [sides for sides in seasons if sides.sum() >= FEWEST_MATCHES]
    if not seasons:
        return {"verdict": "untested", "reading": f"needs {FEWEST_MATCHES} matches of a team"}

    def spread(rates: np.ndarray) -> Any:
        return np.sqrt(np.mean([rates[..., sides].var(-1, ddof=1) for sides in seasons], axis=0))

    return statistic_check(
        spread(replicates.observed_keep_rate),
        spread(replicates.replicated_keep_rate),
        "the spread of the keep rate between matches",
    )


def _table_checks(fit: xr.DataTree) -> Iterator[Row]:
    """Sets the published table against the tables of new leagues drawn from the hierarchy."""
    table, new = table_of(fit), _new_tables(fit)
    seen = {name: table[name].to_numpy() for name in new}

    def correlation(t: dict[str, np.ndarray]) -> Any:
        p_k, p_s = (t[name] - t[name].mean(-1, keepdims=True) for name in ("p_k", "p_s"))
        return (p_k * p_s).sum(-1) / np.sqrt((p_k**2).sum(-1) * (p_s**2).sum(-1))

    def curvature(t: dict[str, np.ndarray]) -> Any:
        # b is replicated at the published p_k, as the model's line is fitted.
        return np.polyfit(seen["p_k"] - seen["p_k"].mean(), t["b"].T, 2)[0]

    statistics: dict[str, Callable[[dict[str, np.ndarray]], Any]] = {
        "spread of p_k": lambda t: t["p_k"].std(-1, ddof=1),
        "range of p_k": lambda t: np.ptp(t["p_k"], axis=-1),
        "spread of p_s": lambda t: t["p_s"].std(-1, ddof=1),
        "correlation of p_k and p_s": correlation,
        "curvature of b in p_k": curvature,
    }
    for name, statistic in statistics.items():
        yield None, name, statistic_check(statistic(seen), statistic(new), f"the {name}")
    for i, team in enumerate(table.index):
        for name in new:
            what = f"the published {name}"
            yield team, name, statistic_check(seen[name][i], new[name][:, i], what)


def _new_tables(fit: xr.DataTree) -> dict[str, np.ndarray]:
    """New team effects, since the fitted ones were drawn towards the very entries on trial."""
    rng = np.random.default_rng(fit.attrs["seed"])
    spec, published_p_k = spec_of(fit), table_of(fit)["p_k"].to_numpy()
    draws = {name: values[..., None] for name, values in flat_draws(fit, CHECK_DRAWS).items()}
    shape = (len(draws["league_p_k"]), len(published_p_k))

    def new_teams(parameter: str) -> np.ndarray:
        effects = rng.normal(0, draws[f"sd_team_{parameter}"], shape)
        effects -= effects.mean(axis=1, keepdims=True)
        return expit(logit(draws[f"league_{parameter}"]) + effects)

    p_k = new_teams("p_k")
    line = draws["line_height"] + draws["line_slope"] * (published_p_k - published_p_k.mean())
    return {
        "p_k": rng.normal(p_k, table_error(spec, "p_k")),
        "p_s": rng.normal((1 - p_k) * new_teams("shot_share"), table_error(spec, "p_s")),
        "b": rng.normal(line, draws["line_scatter"]),
    }
