"""A team's shares, pooled with its league's, and those that set it apart."""

from typing import Any

import numpy as np
import pandas as pd

from bayesfoot.inference.intervals import DEFAULT_INTERVAL, estimate, tails
from bayesfoot.inference.pooling import Pooling
from bayesfoot.matchday.scouting.measures import MEASURES

MOST_TRAITS = 3
APART = 0.25  # of the spread between teams: a trait is surely further than this from the league
STATES = {"ahead": 1, "behind": -1}
BY_STATE = ("long_passes", "long_moves", "won_high")  # not shots, which make the score
_ESTIMATE = ["share", "share_low", "share_high", "league"]


def pool_shares(hits: pd.Series, tries: pd.Series, rng: np.random.Generator) -> pd.DataFrame:
    """By (draw, member), the long-run share, from counts by (member, match)."""
    hits, tries = hits[tries > 0], tries[tries > 0]
    keys = [str(name) for name in hits.index.names if name != "match"]
    draws = Pooling.of(hits.index.to_frame(index=False), keys, rng=rng).shares(hits, tries)
    return pd.DataFrame(draws, columns=hits.groupby(keys).size().index)


def league_shares(
    play: pd.DataFrame, trials: pd.DataFrame, rng: np.random.Generator
) -> dict[str, pd.DataFrame]:
    """For each measure that the events show, every team's draws."""
    sides = trials.groupby([play["team"], play["match"]])
    hits, tries = sides.sum(), sides.count()
    return {name: pool_shares(hits[name], tries[name], rng) for name in hits if hits[name].any()}


def league_changes(
    play: pd.DataFrame, trials: pd.DataFrame, rng: np.random.Generator
) -> dict[tuple[str, str], pd.DataFrame]:
    """For a state and a measure, every team's draws of the change from when it is level.

    The change is taken within each match, since a side is ahead mostly against weak opponents.
    """
    spells = trials[list(BY_STATE)].groupby([np.sign(play["lead"]), play["team"], play["match"]])
    shares, tries, changes = spells.mean(), spells.count(), {}
    for state, sign in STATES.items():
        if not {0, sign} <= set(shares.index.unique("lead")):
            continue
        for name in BY_STATE:
            change = (shares.loc[sign, name] - shares.loc[0, name]).dropna().astype(float)
            sd = float(trials[name].std())
            if change.empty or not sd > 0:
                continue
            count = (1 / (1 / tries.loc[sign, name] + 1 / tries.loc[0, name]))[change.index]
            pooling = Pooling.of(change.index.to_frame(index=False), ["team"], rng=rng)
            draws = pooling.means(count * change, count, sd**2)
            changes[state, name] = pd.DataFrame(draws, columns=pooling.members["team"])
    return changes


def against_league(pooled: dict[Any, pd.DataFrame], team: str) -> pd.DataFrame:
    """A row for each of `pooled`, with the team's `share` and the other teams' mean, `league`.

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
    """The measures that are furthest from the league, one to a topic, each with its `trait`."""
    found = shares[shares.index.isin(list(MEASURES)) & (shares["apart"] > APART)]
    found = found.sort_values("apart", ascending=False)
    topics = pd.Index([MEASURES[name].topic for name in found.index])
    found = found[~topics.duplicated()].head(MOST_TRAITS)
    words = [
        f"They {MEASURES[name].more if direction > 0 else MEASURES[name].less}"
        for name, direction in zip(found.index, found["direction"], strict=True)
    ]
    return found.assign(trait=words)[["trait", *_ESTIMATE, "direction"]]
