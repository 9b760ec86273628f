"""Each team's habits over the coming half-season, and those that set one team apart.

A measure's log-odds in a match are the sum of the league's level, the team's lasting habit, its
drift on that day, the opponent's effect and the match's own. Drift is a Gaussian process over time,
whose correlation falls by a factor of e in half a season. So recent matches count for more, and the
coming ones are less sure than those that were seen.
"""

from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import expit, logit, roots_hermitenorm

from bayesfoot.inference.intervals import DEFAULT_INTERVAL, estimate, tails
from bayesfoot.inference.logistic import pooled_logistic
from bayesfoot.inference.pooling import DRAWS, Pooling
from bayesfoot.matchday.findings import worded
from bayesfoot.matchday.scouting.measures import MEASURES

HALF_SEASON = 140.0  # days
PATTERNS = 3  # of past drift; what is quicker than these counts as the matches' own
SCALES = np.array([0.5, 0.25, 0.25])  # of the priors of the spreads of teams, opponents and matches
SD_LEVEL = np.array([3.0])
MOST_TRAITS = 3
APART = 0.25  # of the spread between teams: a trait is surely further than this from the league
STATES = {"ahead": 1, "behind": -1}
BY_STATE = ("long_passes", "long_moves", "won_high")  # not shots, which make the score
_ESTIMATE = ["share", "share_low", "share_high", "league"]


class Habits(NamedTuple):
    """`draws` of each team's coming share, and by team the `steps` to it from the count.

    The steps are the count `seen` out `of` so many, and what is added for the `opponents` that
    were met, for the team's `recent` matches, and by `pooling` with the league.
    """

    draws: pd.DataFrame
    steps: pd.DataFrame

    @classmethod
    def of(cls, sides: pd.DataFrame, rng: np.random.Generator) -> "Habits":
        """From a row for each side, with its `team, opponent, date`, and `seen` out `of`."""
        teams = pd.Index(sorted({*sides["team"], *sides["opponent"]}))
        own, met = (np.eye(len(teams))[teams.get_indexer(sides[c])] for c in ("team", "opponent"))
        loadings, coming = _over_time(sides["date"])
        drift = np.hstack([own * column[:, None] for column in loadings.T])
        seen, tries = sides[["seen", "of"]].to_numpy(float).T
        level, units = np.ones((len(sides), 1)), np.arange(len(sides))
        fit = partial(pooled_logistic, seen, tries, terms=level, unit=units, sd_terms=SD_LEVEL)
        # One season says little of a measure's drift, so its prior is as wide as matches differ.
        between_matches = fit([own, met], scales=SCALES).spreads[-1]
        fitted = fit([drift, own, met], scales=np.r_[between_matches, SCALES])
        nodes, weights = roots_hermitenorm(5)
        scatter = np.hypot(*fitted.spreads[-2:]) * nodes

        def share(log_odds: np.ndarray) -> np.ndarray:
            """Averaged over opponents and matches."""
            return expit(log_odds[..., None] + scatter) @ weights / weights.sum()

        others = (1 - np.eye(len(teams))) / (len(teams) - 1)
        as_met, as_usual = (np.c_[drift, own, x, level] @ fitted.mean for x in (met, own @ others))
        # A count weighs its matches by their tries, so the league's total sets the level.
        whole = np.array([seen.sum(), tries @ share(as_met)])
        shift = np.subtract(*logit((whole + 0.5) / (tries.sum() + 1)))
        ahead = coming * np.eye(len(teams), drift.shape[1])
        rows = np.c_[ahead, np.eye(len(teams)), others, np.ones(len(teams))]
        mean, covariance = rows @ fitted.mean + shift, rows @ fitted.covariance @ rows.T
        draws = share(rng.multivariate_normal(mean, covariance, DRAWS, method="cholesky"))

        past = sides.assign(met=tries * share(as_met), usual=tries * share(as_usual))
        totals = past.groupby("team")[["seen", "of", "met", "usual"]].sum()
        totals = totals[totals["of"] > 0]
        latest = past.assign(now=share(as_usual)).sort_values("date").groupby("team")["now"].last()
        draws = pd.DataFrame(draws, columns=teams)[totals.index]
        steps = totals[["seen", "of"]].assign(
            opponents=(totals["usual"] - totals["met"]) / totals["of"],
            recent=latest - totals["usual"] / totals["of"],
        )
        rest = draws.mean() - steps["seen"] / steps["of"] - steps["opponents"] - steps["recent"]
        return cls(draws, steps.assign(pooling=rest))


def _over_time(dates: pd.Series) -> tuple[np.ndarray, float]:
    """Write the drift on each date as a sum of independent parts, and return their loadings.

    The first part is its mean over the half-season after the last date, whose sd is
    returned too. An undated match is taken to be from the middle of the last half-season.
    """
    age = (dates.max() - dates).dt.days.astype(float).fillna(HALF_SEASON / 2)
    days, day = np.unique(age, return_inverse=True)
    ahead = np.linspace(0, HALF_SEASON, 20)

    def correlation(first: np.ndarray, second: np.ndarray) -> np.ndarray:
        return np.exp(-np.abs(first[:, None] - second) / HALF_SEASON)

    coming = np.sqrt(correlation(ahead, ahead).mean())
    shared = correlation(-days, ahead).mean(axis=1) / coming
    variances, patterns = np.linalg.eigh(correlation(days, days) - np.outer(shared, shared))
    rest = (patterns * np.sqrt(variances.clip(0)))[:, -PATTERNS:]
    return np.c_[shared, rest][day], coming


def league_changes(
    play: pd.DataFrame, trials: pd.DataFrame, rng: np.random.Generator
) -> dict[tuple[str, str], pd.DataFrame]:
    """For a state and a measure, draw every team's change from when it is level.

    The change is taken within each match, since a side is ahead mostly against weak opponents.
    """
    spells = trials[list(BY_STATE)].groupby([np.sign(play["lead"]), play["team"], play["match"]])
    shares, tries, changes = spells.mean(), spells.count(), {}
    for state, sign in STATES.items():
        for name in BY_STATE if {0, sign} <= set(shares.index.unique("lead")) else ():
            change = (shares.loc[sign, name] - shares.loc[0, name]).dropna().astype(float)
            if len(change) and (variance := float(trials[name].var())) > 0:
                count = (1 / (1 / tries.loc[sign, name] + 1 / tries.loc[0, name]))[change.index]
                pooling = Pooling.of(change.index.to_frame(index=False), ["team"], rng=rng)
                draws = pooling.means(count * change, count, variance)
                changes[state, name] = pd.DataFrame(draws, columns=pooling.members["team"])
    return changes


def against_league(pooled: dict[Any, pd.DataFrame], team: str) -> pd.DataFrame:
    """Return a row for each of `pooled`, with the team's `share` and the others' mean, `league`.

    `direction` is 1 or −1 where the interval of their difference leaves out 0. `apart` is that
    interval's nearer end, in spreads between teams. `least` and `most` are the league's extremes.
    """
    rows = {}
    for name, draws in pooled.items():
        if team not in draws or draws.shape[1] < 2:
            continue
        own, league, means = draws[team], draws.drop(columns=team).mean(axis=1), draws.mean()
        gap = (own - league) / draws.std(axis=1).clip(lower=1e-9)
        low, high = gap.quantile(list(tails(DEFAULT_INTERVAL)))
        rows[name] = (
            *map(float, estimate("share", own, DEFAULT_INTERVAL).values()),
            *(league.mean(), means.min(), means.max()),
            *(int(low > 0) - int(high < 0), max(low, -high, 0)),
        )
    columns = [*_ESTIMATE, "least", "most", "direction", "apart"]
    return pd.DataFrame(list(rows.values()), pd.Index(list(rows)), columns)


def leading_traits(shares: pd.DataFrame) -> pd.DataFrame:
    """Return the measures furthest from the league, one to a topic, each with its `trait`."""
    found = shares[shares.index.isin(list(MEASURES)) & (shares["apart"] > APART)]
    found = found.sort_values("apart", ascending=False)
    topics = pd.Index([MEASURES[name].topic for name in found.index])
    found = found[~topics.duplicated()].head(MOST_TRAITS)
    words = [worded(MEASURES[str(name)].trait, way > 0) for name, way in found["direction"].items()]
    return found.assign(trait=[f"They {one}" for one in words])[["trait", *_ESTIMATE, "direction"]]
