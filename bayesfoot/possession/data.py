"""What a possession model is fitted to: a bundled league or a user's events."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any
from zlib import crc32

import pandas as pd

from bayesfoot.data.counts import OUTCOMES, Counts
from bayesfoot.data.events.fixtures import Fixtures
from bayesfoot.data.events.possessions import cut_possessions
from bayesfoot.data.events.reading import EventSources, read_events
from bayesfoot.data.leagues import League, find_league, league_counts, published_table
from bayesfoot.data.sources import listed_sources
from bayesfoot.errors import InputError
from bayesfoot.inference.storage import table_hash
from bayesfoot.possession.automata.chain import START, STATES
from bayesfoot.possession.counting import count_events
from bayesfoot.possession.dates import ALL_DATES, Dates, Day
from bayesfoot.text import counted

LONGEST_SLUG = 60  # a file is named after it


@dataclass(frozen=True)
class PossessionData:
    """`observed` is counts of possessions or of transitions, or a published table of estimates."""

    name: str
    title: str
    source: str
    observed: Any  # which of the three is known from the analysis

    @cached_property
    def data_hash(self) -> str:
        seen = self.observed
        return table_hash(seen if isinstance(seen, pd.DataFrame) else seen.cells)

    def within(self, dates: Dates) -> "PossessionData":
        """The chosen matches with the spells as teams, under a name and a title that say so."""
        if dates == ALL_DATES:
            return self
        if isinstance(self.observed, pd.DataFrame):
            raise InputError(
                f"{self.name} is a published table for a whole season, with no matches or dates.",
                see=["events"],
            )
        seen, labels = dates.chosen(self.observed)
        words = re.findall(r"\w+", " ".join(labels).lower().replace(" split at ", " split "))
        if len(slug := "-".join(words)) > LONGEST_SLUG:
            slug = f"{slug[:LONGEST_SLUG]}-{crc32(slug.encode()):08x}"
        title = ", ".join([self.title, *labels])
        return PossessionData(f"{self.name}-{slug}", title, self.source, seen)

    @property
    def sentence(self) -> str:
        seen = self.observed
        if isinstance(seen, pd.DataFrame):
            return (
                "The evidence is the published table (López Peña 2014, Table 1), not events, "
                "and the size of its errors is assumed."
            )
        matches = counted(seen.sides["match"].nunique(), "match")
        if isinstance(seen, Counts):
            total = counted(seen.cells[list(OUTCOMES)].to_numpy().sum(), "possession")
            return f"The evidence is {total} in {matches}."
        sentence = (
            f"The evidence is {counted(seen.counts[:, :, STATES].sum(), 'action')} of "
            f"{counted(seen.counts[:, START].sum(), 'possession')} in {matches}."
        )
        if skipped := seen.sides["skipped"].sum():
            sentence += f" It passes over {counted(skipped, 'more action')} that matched no state."
        return sentence


def gather(
    league: str | None,
    events: EventSources | None,
    provider: str | None,
    fixtures: Fixtures | None,
    *,
    bundled: Callable[[League], Any],
    count: Callable[[list[Any]], Any],
) -> PossessionData:
    """What is `bundled` for a league, or the `count` of a user's events, which `league` names."""
    if events is not None:
        sources = listed_sources(events)
        paths = [source.resolve() for source in sources if isinstance(source, Path)]
        places = [path.name for path in paths] + ["memory"] * (len(paths) < len(sources))
        credit = f"Events in {', '.join(places[:3])}"
        credit += f" and {len(places) - 3} more" if len(places) > 3 else ""
        name = league or (paths[0].stem if paths else "events")
        return PossessionData(name, name, credit, count(sources))
    if provider is not None:
        raise InputError(
            "A provider says whose events these are, so give some events.",
            see=["provider", "events"],
        )
    if fixtures is not None:
        raise InputError("Fixtures are for your own events, and a bundled league has its own.")
    if league is None:
        raise InputError(
            "Name a bundled league, or give your own events.", see=["league", "events"]
        )
    found = find_league(league)
    return PossessionData(found.name, found.title, found.source, bundled(found))


def gather_data(
    league: str | None = None,
    events: EventSources | None = None,
    provider: str | None = None,
    fixtures: Fixtures | None = None,
) -> PossessionData:
    """Counts of possessions, or for a league that has none, its published table."""

    def bundled(found: League) -> Counts | pd.DataFrame:
        return league_counts(found.name) if found.evidence == "counts" else published_table()

    def count(sources: list[Any]) -> Counts:
        return count_events(read_events(sources, provider, fixtures=fixtures))

    data = gather(league, events, provider, fixtures, bundled=bundled, count=count)
    if isinstance(data.observed, Counts) and data.observed.cells.empty:
        raise InputError(f"{data.source} hold no possession.")
    return data


def possessions(
    events: EventSources,
    provider: str | None = None,
    *,
    fixtures: Fixtures | None = None,
    since: Day | None = None,
    until: Day | None = None,
) -> pd.DataFrame:
    """Cut events into possessions, by the rule of López Peña (2014).

    Parameters
    ----------
    events
        Files, folders, zips, DataFrames or kloppy datasets.
    provider
        Whose format they are in. By default it is recognised.
    fixtures
        A table of `match, date, home`, for events that don't give those.
    since, until
        Take only the matches from and up to these days, both included, such as "2018-01-01".

    Returns
    -------
    pandas.DataFrame
        A row for each possession: `match, period, time, duration, team, opponent, length, outcome`;
        `lead, extra_players` when it began; its `ending`, which is `shot`, `turnover`, `restart` or
        `censored`; and for a turnover `lost_x, lost_y`, where the opponent got the ball.

    Examples
    --------
    >>> bayesfoot.possessions("events.csv").groupby("team")["length"].mean()
    """
    dates = Dates.of(since, until)
    return cut_possessions(dates.rows_of(read_events(events, provider, fixtures=fixtures)))
