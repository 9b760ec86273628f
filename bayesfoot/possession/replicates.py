"""Observed matches beside the same matches played again, and the checks that compare them."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from bayesfoot.inference.checks import discrepancy_check, statistic_check

LAST_BIN = 40  # histograms have the lengths 1 to 39, and 40 on
X = np.arange(1, LAST_BIN)
LONG = 20  # actions
FEWEST_MATCHES = 3

type Check = tuple[str | None, str, dict[str, Any]]  # team, name, result
type Curve = tuple[str | None, str, np.ndarray | float, np.ndarray]  # team, name, observed, draws


@dataclass(frozen=True)
class Histograms:
    """Possessions by length, as observed, and by draw as replicated and expected."""

    observed: np.ndarray
    replicated: np.ndarray
    expected: np.ndarray


@dataclass(frozen=True)
class Replicates:
    """Each side has as many possessions as it really finished; censored ones are left aside.

    Endings are by (team, bin, shot or loss), after the draw if there is one.
    """

    teams: list[str]
    team: np.ndarray  # by side, like the next two
    possessions: np.ndarray
    actions: np.ndarray
    replicated_actions: np.ndarray  # by draw and side, in new matches
    endings: np.ndarray
    replicated_endings: np.ndarray
    expected_endings: np.ndarray

    def checks(self) -> Iterator[Check]:
        long_ones = f"the share of possessions of {LONG} actions or more"
        for team, members, lengths, shots in self._groups():
            yield team, "length histogram", _shape(lengths, _freeman_tukey, "the histogram")
            lone = _share(lengths, slice(1), "the share of one-action possessions")
            yield team, "one action", lone
            yield team, "long tail", _share(lengths, slice(LONG - 1, None), long_ones)
            yield team, "shot within x", _shape(shots, _widest_gap, "the chance of a shot")
            yield team, "spread between matches", self._spread(members)

    def curves(self) -> Iterator[Curve]:
        for team, _, lengths, shots in self._groups():
            total = max(lengths.observed.sum(), 1)
            for curve, observed, replicated in (
                ("length", lengths.observed, lengths.replicated),
                ("shot", shots.observed.cumsum(), shots.replicated.cumsum(axis=1)),
            ):
                yield team, curve, observed[:-1] / total, replicated[:, :-1] / total

    def _groups(self) -> Iterator[tuple[str | None, list[int], Histograms, Histograms]]:
        """The league (None) and then each team: its teams, their lengths, and their shots."""
        groups: dict[str | None, list[int]] = {None: list(range(len(self.teams)))}
        for name, members in (groups | {t: [i] for i, t in enumerate(self.teams)}).items():
            parts = (self.endings, self.replicated_endings, self.expected_endings)
            totals = [part[..., members, :, :].sum(axis=-3) for part in parts]
            lengths = Histograms(*(total.sum(axis=-1) for total in totals))
            yield name, members, lengths, Histograms(*(total[..., 0] for total in totals))

    def _spread(self, members: list[int]) -> dict[str, Any]:
        """The standard deviation of a team's keep rate over its matches; pooled, for the league."""
        seasons = [(self.team == team) & (self.possessions > 0) for team in members]
        seasons = [sides for sides in seasons if sides.sum() >= FEWEST_MATCHES]
        if not seasons:
            return {"verdict": "untested", "reading": f"needs {FEWEST_MATCHES} matches of a team"}

        def spread(actions: np.ndarray) -> Any:
            rates = [1 - self.possessions[sides] / actions[..., sides] for sides in seasons]
            return np.sqrt(np.mean([rate.var(axis=-1, ddof=1) for rate in rates], axis=0))

        what = "the spread of the keep rate between matches"
        return statistic_check(spread(self.actions), spread(self.replicated_actions), what)


def binned(team: np.ndarray, length: Any, endings: Any, teams: int) -> np.ndarray:
    """Adds up rows of (shots, losses) by team and bin."""
    totals = np.zeros((teams, LAST_BIN, 2))
    np.add.at(totals, (team, np.minimum(length, LAST_BIN) - 1), endings)
    return totals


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
