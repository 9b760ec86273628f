"""The matches to come, and the final table that they lead to."""

import re
from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from itertools import permutations
from pathlib import Path

import numpy as np
import pandas as pd

from bayesfoot.data.notices import tell
from bayesfoot.data.tables.columns import Column
from bayesfoot.data.tables.dates import read_dates
from bayesfoot.errors import InputError, unknown
from bayesfoot.inference.fits import FitSource
from bayesfoot.inference.intervals import DEFAULT_INTERVAL, tails
from bayesfoot.possession.answers.positions import TableRule, read_teams, results_of
from bayesfoot.possession.answers.teams import rank_chances
from bayesfoot.possession.dates import spells_in, without_spell
from bayesfoot.possession.simulation.forecaster import Forecaster
from bayesfoot.possession.simulation.play import Rates
from bayesfoot.text import counted

type FixtureList = str | Path | pd.DataFrame

SIDES = ["home", "away"]
COLUMNS = (*(Column(side, "text", required=True) for side in SIDES), Column("date", "text"))
DRAWS, REPLAYS = 1000, 8  # each draw of the posterior plays the season so many times
MOST_FIXTURES = 2000


@dataclass(frozen=True)
class Forecast:
    """The matches to come, each played 8,000 times. Make one with `Forecast.of`.

    Attributes
    ----------
    fixtures : DataFrame
        `home, away`, and `date` if the list had one.
    goals : ndarray
        By (home or away, simulated season, fixture). A season is played by one posterior draw.
    """

    forecaster: Forecaster
    fixtures: pd.DataFrame
    goals: np.ndarray

    @classmethod
    def of(
        cls, fit: FitSource, fixtures: FixtureList | None = None, seed: int | None = None
    ) -> "Forecast":
        """Play the matches to come.

        Parameters
        ----------
        fit, fixtures, seed
            As for `forecast`.

        Returns
        -------
        Forecast
            For its `matches`, `table` and `places`, or for `plot_forecast`.
        """
        forecaster = Forecaster.of(fit)
        teams = _latest_spells(forecaster)
        coming = _still_to_play(forecaster) if fixtures is None else _listed(fixtures, list(teams))
        if not 0 < len(coming) <= MOST_FIXTURES:
            cause = f"needs 1 to {MOST_FIXTURES:,} matches, and there are {len(coming):,}"
            raise InputError(f"A forecast {cause}.", see=["fixtures"])
        venue = "home" if forecaster.played.at_home.any() else "neutral"
        if venue == "neutral":
            tell("The fit doesn't know who was at home, so these matches are on neutral ground.")
        if forecaster.caveat:
            tell(forecaster.caveat)
        rng = np.random.default_rng(forecaster.fit.attrs["seed"] if seed is None else seed)
        goals = np.empty((2, DRAWS * REPLAYS, len(coming)), "int16")
        for i, (home, away) in enumerate(coming[SIDES].to_numpy()):
            match = forecaster.new_match(teams[home], teams[away], venue, DRAWS, rng)
            goals[..., i] = Rates.of(match, rng).play_goals(rng, replays=REPLAYS)[0]
        return cls(forecaster, coming, goals)

    @property
    def title(self) -> str:
        """What is forecast, and from what."""
        coming = counted(len(self.fixtures), "match")
        return f"{coming} to come, simulated from {self.forecaster.title}"

    def matches(self) -> pd.DataFrame:
        """Give each fixture's chances, and its mean goals.

        Returns
        -------
        pandas.DataFrame
            `home, away, p_home, p_draw, p_away, home_goals, away_goals`.
        """
        home, away = self.goals
        drawn = {"p_home": home > away, "p_draw": home == away, "p_away": home < away}
        drawn |= {"home_goals": home, "away_goals": away}
        return self.fixtures.assign(**{name: one.mean(axis=0) for name, one in drawn.items()})

    def table(
        self, top: int = 4, bottom: int = 3, interval: float = DEFAULT_INTERVAL
    ) -> pd.DataFrame:
        """Give the final table, as far as it can be told.

        Parameters
        ----------
        top, bottom, interval
            As for `forecast`.

        Returns
        -------
        pandas.DataFrame
            `team, played, points, final_points` with its interval, `p_first, p_top, p_bottom`.
        """
        so_far, points, places = self._seasons
        if min(top, bottom) < 1:
            raise InputError("The top and the bottom need a place each.", see=["top", "bottom"])
        low, high = np.quantile(points, tails(interval), axis=0, method="nearest")
        table = so_far.assign(
            final_points=points.mean(axis=0),
            final_points_low=low,
            final_points_high=high,
            p_first=(places == 1).mean(axis=0),
            p_top=(places <= top).mean(axis=0),
            p_bottom=(places > len(so_far) - bottom).mean(axis=0),
        )
        return table.sort_values("final_points", ascending=False, ignore_index=True)

    def places(self) -> pd.DataFrame:
        """Give the chance that each team finishes in each place.

        Returns
        -------
        pandas.DataFrame
            A row for each team, in the order of `table`, and a column for each place.
        """
        so_far, _, places = self._seasons
        table = rank_chances(places, so_far["team"]).rename_axis(columns="place")
        return table.loc[self.table()["team"]]

    @cached_property
    def _seasons(self) -> tuple[pd.DataFrame, np.ndarray, np.ndarray]:
        """Each team's matches and points so far, and its final points and place by season."""
        teams, results = pd.Index(_latest_spells(self.forecaster)), _results(self.forecaster)
        is_new = ~_are_played(self.fixtures, results)
        if not is_new.all():
            tell(f"The fit has the results of {counted((~is_new).sum(), 'listed match')} already.")
        every = pd.concat([results[SIDES], self.fixtures.loc[is_new, SIDES]])
        if (missing := len(teams) * (len(teams) - 1) - len(every)) > 0:
            short = f"{counted(missing, 'match')} short of a double round robin"
            tell(f"The table is the one after the listed matches, {short}.")
        sides = np.array([teams.get_indexer(every[side]) for side in SIDES])
        scores = results[["home_goals", "away_goals"]].to_numpy("int16").T[:, None]
        seasons = [scores.repeat(self.goals.shape[1], axis=1), self.goals[..., is_new]]
        rule, before = TableRule.of(self.forecaster.fit), sides[:, : len(results)]
        so_far = {"team": teams, "played": np.bincount(before.ravel(), minlength=len(teams))}
        so_far["points"] = rule.table(before, scores, len(teams))[0][0]
        return pd.DataFrame(so_far), *rule.table(sides, np.concatenate(seasons, -1), len(teams))


def forecast(
    fit: FitSource,
    fixtures: FixtureList | None = None,
    *,
    by: str = "match",
    top: int = 4,
    bottom: int = 3,
    interval: float = DEFAULT_INTERVAL,
    seed: int | None = None,
) -> pd.DataFrame:
    """Forecast the matches to come, or the final table. `Forecast` has both, and every season.

    Parameters
    ----------
    fit
        A fit of possession to the season so far, or its path.
    fixtures
        A table or file with `home` and `away`, and optionally `date`. By default, what is left of
        a double round robin.
    by
        A row for each `match`, or for each `team`.
    top, bottom
        How many places `p_top` and `p_bottom` are of.
    interval
        The probability that the interval of the final points holds.
    seed
        By default, the fit's own.

    Returns
    -------
    pandas.DataFrame
        By match: `home, away, p_home, p_draw, p_away, home_goals, away_goals`. By team: `team,
        played, points, final_points` with its interval, and `p_first, p_top, p_bottom`.

    Examples
    --------
    >>> bayesfoot.forecast(bayesfoot.fit("epl-2017", until="2017-12-31"), by="team")
    """
    if by not in ("match", "team"):
        raise unknown("grouping", by, ("match", "team"))
    found = Forecast.of(fit, fixtures, seed)
    return found.matches() if by == "match" else found.table(top, bottom, interval)


def _latest_spells(forecaster: Forecaster) -> dict[str, str]:
    """Each team, and what the fit calls it now: a team that was split plays as its last spell."""
    spells = spells_in(forecaster.teams)
    return {team: spells.get(team, [team])[0] for team in map(without_spell, forecaster.teams)}


def _results(forecaster: Forecaster) -> pd.DataFrame:
    """The season so far, for work that needs all of it."""
    results = results_of(forecaster.fit, see="fixtures")
    results[SIDES] = results[SIDES].map(without_spell)
    played, days = results[SIDES].stack().value_counts(), pd.to_datetime(results["date"])
    if re.search(r", since \d{4}-", forecaster.title):
        cause = "lacks the season's first matches"
    elif played.max() > 2 * played.median():
        cause = f"has {played.max()} matches of {played.idxmax()} and far fewer of most teams"
    elif days.max() - days.min() > pd.Timedelta(days=365):
        cause = "spans more than a year"
    else:
        return results
    raise InputError(
        f"{forecaster.title} {cause}, so it can forecast only a list of fixtures, match by match.",
        see=["fixtures"],
    )


def _still_to_play(forecaster: Forecaster) -> pd.DataFrame:
    results, title = _results(forecaster), forecaster.title
    played = set(results[SIDES].itertuples(index=False, name=None))
    coming = [pair for pair in permutations(_latest_spells(forecaster), 2) if pair not in played]
    if not results["knows_home"].all():
        cause = "doesn't say who was at home in every match"
    elif len(played) < len(results):
        cause = "has a team at home to another twice, so it is no double round robin"
    elif not coming:
        cause = "is a whole season, with no match left, unless you fit it until an earlier day"
    else:
        return pd.DataFrame(coming, columns=SIDES)
    advice = "Give the matches to come: a table with the columns home and away."
    raise InputError(f"{title} {cause}. {advice}", see=["fixtures"])


def _listed(fixtures: FixtureList, teams: list[str]) -> pd.DataFrame:
    table = read_teams(fixtures, COLUMNS, teams)
    table.check(table.rows["home"] == table.rows["away"], "{home} can't play itself")
    rows = table.rows[SIDES].assign(date=read_dates(table)).reset_index(drop=True)
    return rows.dropna(axis="columns", how="all")


def _are_played(fixtures: pd.DataFrame, results: pd.DataFrame) -> np.ndarray:
    """Each result stands for one listed match of the same sides, unless that is dated later.

    If the results don't say who was at home, only dates can tell a match from its return. Without
    them, two teams are taken to meet twice.
    """
    knows_home = results["knows_home"].all()
    listed, met = (
        one[SIDES].apply(tuple if knows_home else frozenset, axis="columns")
        for one in (fixtures, results)
    )
    meetings = listed.map(Counter(met).__getitem__)
    days = pd.to_datetime(fixtures.reindex(columns=["date"])["date"])
    last = pd.to_datetime(results["date"]).max()
    if not knows_home and (pd.isna(last) or days.hasnans):
        meetings = meetings.clip(upper=meetings + listed.map(Counter(listed).__getitem__) - 2)
    earlier = days.groupby(pd.factorize(listed)[0]).rank(method="first", na_option="bottom") - 1
    return ((earlier < meetings) & ~(days > last)).to_numpy()
