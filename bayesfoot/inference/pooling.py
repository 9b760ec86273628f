"""Partial pooling of players or teams, integrated on a grid: no sampler, and nothing to compile.

Each member's own effect is conjugate, so only a group's level and spread need the grid. The priors
are in `pooling.toml`.
"""

from dataclasses import dataclass, replace

import numpy as np
import numpy.typing as npt
import pandas as pd
from scipy.special import gammaln, softmax

from bayesfoot.inference.spec import load_spec

DRAWS = 4_000
_LEVELS = np.linspace(-8, 8, 161)  # in standard errors
_NEARLY_NORMAL = 1.0  # the least variance of a count that can show how matches differ


@dataclass(frozen=True)
class Pooling:
    """The members to whom a table's rows belong, and the groups within which they are pooled.

    `means` and `ratios` take columns of the table, and return posterior draws by (draw,
    member). If the table has a `match`, the draws are of the long run: they allow for good and bad
    matches, so many observations in one match count for less than as many in ten.
    """

    members: pd.DataFrame
    member: np.ndarray  # of each row
    match: np.ndarray | None  # of each row
    group: np.ndarray  # of each member
    rng: np.random.Generator

    @classmethod
    def of(
        cls,
        rows: pd.DataFrame,
        keys: list[str],
        within: str | None = None,
        rng: np.random.Generator | None = None,
    ) -> "Pooling":
        """A member is a value of the columns `keys`. Without `within`, all are in one group."""
        member = rows.groupby(keys, dropna=False).ngroup().to_numpy()
        first = rows.iloc[np.unique(member, return_index=True)[1]].reset_index(drop=True)
        labels = first[within] if within else np.zeros(len(first))
        group = pd.factorize(labels, sort=True, use_na_sentinel=False)[0]
        match = pd.factorize(rows["match"], use_na_sentinel=False)[0] if "match" in rows else None
        return cls(first[keys], member, match, group, rng or np.random.default_rng(0))

    def groups(self) -> list[np.ndarray]:
        """Return the numbers of each group's members."""
        return [np.flatnonzero(self.group == code) for code in np.unique(self.group)]

    def total(self, values: npt.ArrayLike = 1) -> np.ndarray:
        """Sum a column by member. By default, count the rows."""
        return np.bincount(self.member, np.broadcast_to(values, self.member.shape).astype(float))

    def group_mean(self, values: np.ndarray, weights: npt.ArrayLike) -> np.ndarray:
        """Put the weighted mean of each member's group in place of its value, on the last axis."""
        shares = np.eye(self.group.max() + 1)[self.group] * (np.asarray(weights)[:, None] + 1e-9)
        return (values @ (shares / shares.sum(axis=0)))[..., self.group]

    def means(
        self, total: npt.ArrayLike, count: npt.ArrayLike, variance: npt.ArrayLike
    ) -> np.ndarray:
        """Draw each member's mean, from a normal population whose level has a flat prior.

        A row has the `total` of `count` observations. `variance` is that of one, by member.
        """
        variance = np.broadcast_to(variance, len(self.members))
        noise = variance * self._design_effect(total, count, variance) / self.total(count)
        typical = self.group_mean(variance, self.total(count))
        return self._normal(self.total(total) / self.total(count), noise, typical)

    def ratios(self, columns: pd.DataFrame) -> np.ndarray:
        """Draw each member's ratio of events to those expected, from a gamma population.

        The three `columns` are a count of Bernoulli trials' hits, and its mean and variance at a
        ratio of 1.
        """
        within, whole = self.count_variances(columns)
        sums = np.array([self.total(column) for column in columns.to_numpy(float).T])
        as_one = np.arange(self.group.max() + 1)
        by_group = replace(self, member=self.group[self.member], group=as_one)
        draws = np.empty((DRAWS, len(self.members)))
        for rows, variance in zip(self.groups(), by_group.count_variances(columns)[1], strict=True):
            count, mean, spread = (sums * within / whole)[:, rows]
            draws[:, rows] = _gamma_poisson(count, mean, spread, self.rng)
            # A whole group has good and bad matches too.
            shared = max(variance - whole[rows].sum(), 0) ** 0.5 / (sums[0, rows].sum() + 1)
            if self.match is not None:
                draws[:, rows] *= self.rng.lognormal(-(shared**2) / 2, shared, (DRAWS, 1))
        return draws

    def count_variances(self, columns: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
        """Return the variance of each member's count: for independent trials, and as they are.

        A match moves the log-odds of all its trials, and so the count by its variance times that.
        """
        member, (seen, mean, variance) = self._by_match(*columns.to_numpy(float).T)
        ratio = ((np.bincount(member, seen) + 1) / (np.bincount(member, mean) + 1))[member]
        variance = variance * np.minimum(ratio, 1) + 1e-9
        rows = variance >= _NEARLY_NORMAL
        alike = self._match_variance(member[rows], (seen - ratio * mean)[rows], variance[rows])
        return np.bincount(member, variance), np.bincount(member, variance + alike * variance**2)

    def _by_match(self, *columns: npt.ArrayLike) -> tuple[np.ndarray, np.ndarray]:
        """Return the member of each member's match, and the columns' sums in those matches."""
        sums = pd.DataFrame(np.column_stack(np.broadcast_arrays(self.member, *columns)[1:]))
        sums = sums.groupby([self.member, self.member if self.match is None else self.match]).sum()
        return sums.index.get_level_values(0).to_numpy(), sums.to_numpy(float).T

    def _design_effect(
        self, total: npt.ArrayLike, count: npt.ArrayLike, variance: np.ndarray
    ) -> np.ndarray:
        """Return how many times the matches' effects multiply the variance of a member's mean."""
        member, (sums, counts) = self._by_match(total, count)
        alike = self._match_variance(member, sums / np.sqrt(variance[member]), counts)
        return 1 + alike * np.bincount(member, counts**2) / np.bincount(member, counts)

    def _match_variance(self, member: np.ndarray, total: np.ndarray, count: np.ndarray) -> float:
        """Estimate the variance of a mean between matches, from observations with variance 1."""
        if self.match is None:
            return 0.0
        counts = np.bincount(member := pd.factorize(member)[0], count)
        mean, size = np.bincount(member, total) / counts, np.bincount(member, count**2) / counts
        scatter, freedom = count @ (total / count - mean[member]) ** 2, len(member) - len(counts)
        shares, log_mass = _grid("sd_match")
        scale = 1 + shares**2 * (counts - size).sum() / max(freedom, 1)  # of a chi-squared scatter
        return softmax(log_mass - (freedom * np.log(scale) + scatter / scale) / 2) @ shares**2

    def _normal(self, mean: np.ndarray, noise: np.ndarray, typical: np.ndarray) -> np.ndarray:
        """Pool means of variance `noise`. The `typical` variance of one case scales the prior."""
        (shares, log_mass), draws = _grid("sd_mean"), np.empty((DRAWS, len(mean)))
        for rows in self.groups():
            between = typical[rows[0]] * shares[:, None] ** 2
            weights = 1 / (noise[rows] + between)
            precision = weights.sum(axis=1)
            centre = weights @ mean[rows] / precision
            misfit = (weights * (mean[rows] - centre[:, None]) ** 2 - np.log(weights)).sum(axis=1)
            log_posterior = log_mass - (misfit + np.log(precision)) / 2
            drawn = self.rng.choice(len(shares), DRAWS, p=softmax(log_posterior))
            level = self.rng.normal(centre[drawn], precision[drawn] ** -0.5)[:, None]
            own = (between * weights)[drawn]  # the share of a member's own mean in its estimate
            shrunk = own * mean[rows] + (1 - own) * level
            draws[:, rows] = self.rng.normal(shrunk, np.sqrt(own * noise[rows]))
        return draws


def _gamma_poisson(
    count: np.ndarray, expected: np.ndarray, variance: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """Draw one group's ratios. The Poisson likelihood is scaled to the counts' smaller variance."""
    overall = (count.sum() + 0.5) / (expected.sum() + 0.5)
    typical_chance = 1 - variance / np.maximum(expected, 1e-12)
    # Above a ratio of 1 the chances saturate, so the variance isn't taken to shrink further.
    dispersion = np.clip(1 - min(overall, 1) * typical_chance, 0.1, 1)
    count, expected = count / dispersion, expected / dispersion

    spreads, log_mass = _grid("sd_ratio")
    level_prior = load_spec("pooling", ["pooling"]).priors["log_ratio"].distribution
    shapes, prior_precision = spreads**-2, 1 / level_prior.var()
    log_levels, log_posterior = np.empty((2, len(shapes), len(_LEVELS)))
    for row, shape in enumerate(shapes):
        weight = 1 / (1 + overall * expected / shape)
        centre = np.log((weight @ count + 0.5) / (weight @ expected + 0.5))
        error = (weight @ count + prior_precision) ** -0.5
        log_levels[row] = centre + error * _LEVELS
        rate = shape / np.exp(log_levels[row])[:, None]
        negative_binomial = gammaln(shape + count) - gammaln(shape) - count * np.log(rate)
        negative_binomial -= (shape + count) * np.log1p(expected / rate)
        log_posterior[row] = negative_binomial.sum(axis=1) + log_mass[row] + np.log(error)
    log_posterior += level_prior.logpdf(log_levels)

    cells = rng.choice(log_posterior.size, DRAWS, p=softmax(log_posterior).ravel())
    level, shape = np.exp(log_levels.ravel()[cells]), shapes[cells // len(_LEVELS), None]
    return rng.gamma(shape + count, 1 / (shape / level[:, None] + expected))


def _grid(name: str) -> tuple[np.ndarray, np.ndarray]:
    """Return values of a spread, closer together near zero, and the log of their prior masses."""
    prior = load_spec("pooling", ["pooling"]).priors[name].distribution
    edges = 5 * prior.moment(2) ** 0.5 * np.linspace(0, 1, 101) ** 2
    spreads = (edges[1:] + edges[:-1]) / 2
    return spreads, np.log(np.diff(edges)) + prior.logpdf(spreads)
